"""Area on a Xilinx 7-series part, as Yosys counts it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from .cache import cached
from .programs import find, run
from .verilog import to_verilog

# Yosys prices a six-input LUT at 5/3 of a five-input one, hoping that small ones get paired, and
# so splits most of the six-input functions that these units are built from. Here all cost the same.
_MAPPING = "+read_lut,equal.lut;&sweep;&synch2;&if,{W},-C,16,-F,3,-A,3;&mfs"
SYNTHESIS_FILES = {"equal.lut": "".join(f"{inputs} 1{' 400' * inputs}\n" for inputs in range(1, 7))}
"""What `SYNTHESIS` reads from the folder that it runs in."""
SYNTHESIS = (
    f'scratchpad -set abc9.script "{_MAPPING}"; '
    "synth_xilinx -flatten -abc9 -arch xc7 -nosrl -nowidelut"
)

# Distributed RAM, shift registers and inverters occupy LUTs as well.
_LUTS_PER_CELL = {
    **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
    **dict.fromkeys(("INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"), 1),
    **dict.fromkeys(("LUT6_2", "RAM32X1D", "RAM64X1D", "RAM128X1S"), 2),
    **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
}


@dataclass(frozen=True, kw_only=True)
class Area:
    lut: int
    ff: int
    bram36: float
    dsp: int

    @classmethod
    def of_cells(cls, cells: Mapping[str, int]) -> "Area":
        return cls(
            lut=sum(count * _LUTS_PER_CELL.get(cell, 0) for cell, count in cells.items()),
            ff=sum(count for cell, count in cells.items() if cell.startswith("FD")),
            bram36=cells.get("RAMB36E1", 0) + cells.get("RAMB18E1", 0) / 2,
            dsp=cells.get("DSP48E1", 0),
        )


def version() -> str:
    return run(find("yosys"), "-V").split()[1]


def count_cells(files: Mapping[str, str], *, top: str) -> dict[str, int]:
    """Synthesises the .v files among `files`, given as text, and counts the cells by type."""
    files = {**files, **SYNTHESIS_FILES}
    design = " ".join(name for name in files if name.endswith(".v"))
    script = f"read_verilog {design}; {SYNTHESIS} -noiopad -top {top}; tee -o stat.json stat -json"

    def synthesise(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)
        run(find("yosys"), "-q", "-p", script, cwd=folder)

    folder = cached("area", [script, run(find("yosys"), "-V"), *files.values()], synthesise)
    return json.loads((folder / "stat.json").read_text())["design"]["num_cells_by_type"]


def area(component: wiring.Component) -> Area:
    return Area.of_cells(count_cells({"unit.v": to_verilog(component, "unit")}, top="unit"))
