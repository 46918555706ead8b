"""The two builds of nextpnr that route an Artix-7, each with its Project X-Ray."""

import os
import re
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from bike_hdl.tools.cache import cached
from bike_hdl.tools.programs import ToolError, find, locate, run

from . import debian, fasm
from .design import PINS
from .progress import say

NAMES = "himbaechel", "openxc7"
FASM = "routed.fasm"
_FRAMES = "routed.frames"
_SNAP = "/snap/openxc7/current/opt/nextpnr-xilinx"


class Router(ABC):
    """The tools for one part. Making one raises ToolError if they cannot be had."""

    def __init__(self, part: str, *, nextpnr: str, packer: str, database: Path) -> None:
        # Project X-Ray knows no industrial grades: xc7a35ticsg324-1L is its xc7a35tcsg324-1.
        self.part = re.sub(r"(?<=\dt)i(.*-\d)L?$", r"\1", part)
        self.nextpnr, self._packer, self.database = nextpnr, packer, database
        if not (database / self.part).is_dir():
            raise ToolError(f"Project X-Ray has no part {self.part} in {database}")

    @abstractmethod
    def options(self) -> list[str | Path]:
        """What makes nextpnr read `PINS` and write `FASM` for this part."""

    @abstractmethod
    def _write_frames(self, folder: Path) -> None: ...

    def versions(self) -> dict[str, str]:
        banner = run(self.nextpnr, "--version").strip()
        return {Path(self.nextpnr).name: banner.rpartition("(")[2].strip(")").split()[-1]}

    def pack(self, bitstream: Path) -> None:
        """Makes a bitstream of the `FASM` beside it."""
        self._write_frames(bitstream.parent)
        run(
            *(self._packer, "--part_name", self.part),
            *("--part_file", self.database / self.part / "part.yaml"),
            *("--frm_file", _FRAMES, "--output_file", bitstream.name),
            cwd=bitstream.parent,
        )
        (bitstream.parent / _FRAMES).unlink()


def install_himbaechel() -> Path:
    """Unpacks upstream nextpnr and Project X-Ray, unless they are there, and returns `usr`."""
    packages = "nextpnr-himbaechel-xilinx", "prjxray", "prjxray-database"
    try:
        return debian.unpack(packages, ["nextpnr-himbaechel-xilinx", "xc7frames2bit"])
    except ToolError as error:
        raise ToolError(
            f"nextpnr and Project X-Ray could not be installed: {error}\n"
            "Otherwise, put openXC7's nextpnr-xilinx or Vivado on PATH, or build in a Debian "
            "container."
        ) from None


class Himbaechel(Router):
    """Upstream nextpnr, installed privately on first use."""

    def __init__(self, part: str) -> None:
        usr = install_himbaechel()
        super().__init__(
            part,
            nextpnr=str(usr / "bin/nextpnr-himbaechel-xilinx"),
            packer=str(usr / "bin/xc7frames2bit"),
            database=usr / "share/prjxray/database/artix7",
        )
        self._chip = usr / f"share/nextpnr/himbaechel/xilinx/chipdb-{fasm.die_of(self.part)}.bin"

    def options(self) -> list[str | Path]:
        return [
            *("--device", self.part, "--chipdb", self._chip),
            *("-o", f"xdc={PINS}", "-o", f"fasm={FASM}"),
            # The default placer does not finish on ten thousand LUTs.
            *("--placer", "static"),
        ]

    def _write_frames(self, folder: Path) -> None:
        with (folder / FASM).open() as lines:
            frames = fasm.to_frames(lines, database=self.database, part=self.part)
        (folder / _FRAMES).write_text(frames)


class OpenXC7(Router):
    """A user's own openXC7, found through PATH and the variables that LiteX uses for it."""

    def __init__(self, part: str) -> None:
        database = os.environ.get("PRJXRAY_DB_DIR") or f"{_SNAP}/external/prjxray-db"
        super().__init__(
            part,
            nextpnr=find("nextpnr-xilinx"),
            packer=find("xc7frames2bit"),
            database=Path(database).absolute() / "artix7",
        )
        self._assembler = find("fasm2frames")
        self._chip = self._chip_database()

    def _chip_database(self) -> Path:
        name = f"{self.part.partition('-')[0]}.bin"
        if (folder := os.environ.get("CHIPDB")) and Path(folder, name).exists():
            return Path(folder, name).absolute()
        scripts = os.environ.get("NEXTPNR_XILINX_PYTHON_DIR") or f"{_SNAP}/python"
        exporter = Path(scripts, "bbaexport.py").absolute()
        if not exporter.exists():
            raise ToolError(f"$CHIPDB holds no {name}, and there is no {exporter} to make it")

        def export(folder: Path) -> None:
            say(f"Making openXC7's database of {self.part}, once")
            python = locate("pypy3") or sys.executable
            run(python, exporter, "--device", self.part, "--bba", "chip.bba", cwd=folder)
            run(find("bbasm"), "-l", "chip.bba", name, cwd=folder)
            (folder / "chip.bba").unlink()

        return cached("openxc7", [self.part, *self.versions().values()], export) / name

    def options(self) -> list[str | Path]:
        return ["--chipdb", self._chip, "--xdc", PINS, "--fasm", FASM]

    def _write_frames(self, folder: Path) -> None:
        part = "--part", self.part, "--db-root", self.database
        run(self._assembler, *part, FASM, _FRAMES, cwd=folder)


def choose(part: str, name: str | None = None) -> Router:
    """The named router; without a name, openXC7 where it is installed whole."""
    if name == "openxc7":
        return OpenXC7(part)
    if name is None and locate("nextpnr-xilinx"):
        try:
            return OpenXC7(part)
        except ToolError as error:
            say(f"Not using openXC7: {error}")
    return Himbaechel(part)
