"""Turns FASM, a list of enabled features, into configuration frames for `xc7frames2bit`.

Debian's Project X-Ray has the database but not this step.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .design import BuildError

FRAME_WORDS = 101

_LINE = re.compile(
    r"(?P<tile>\w+)\.(?P<feature>[\w.]+)(?:\[(?:\d+:)?(?P<low>\d+)\])?"
    r"(?:\s*=\s*(?:\d*'(?P<base>[bhd]))?(?P<digits>\w+))?"
)
_BASES = {"b": 2, "h": 16}


class _Bit(NamedTuple):
    bus: str
    frame: int
    position: int
    value: bool


def die_of(part: str) -> str:
    """The 35T is the die of the 50T."""
    return re.sub(r"(?<=\dt).*", "", part).replace("xc7a35t", "xc7a50t")


def features(lines: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    """The tile, feature and index of every bit that is set."""
    for line in filter(None, (line.partition("#")[0].strip() for line in lines)):
        if not (match := _LINE.fullmatch(line)):
            raise BuildError(f"not a line of FASM: {line[:80]}")
        value = int(match["digits"] or "1", _BASES.get(match["base"], 10))
        for offset in range(value.bit_length()):
            if value >> offset & 1:
                yield match["tile"], match["feature"], int(match["low"] or 0) + offset


def _rows(file: Path) -> list[list[str]]:
    lines = file.read_text().splitlines() if file.exists() else []
    return [line.split() for line in lines if line.strip()]


@cache
def _tile_bits(database: Path, kind: str) -> dict[tuple[str, int], list[_Bit]]:
    """The bits behind each feature of a kind of tile. A connection that is always on has none."""
    table = {}
    for bus, suffix in ("CLB_IO_CLK", ""), ("BLOCK_RAM", ".block_ram"):
        for name, *bits in _rows(database / f"segbits_{kind.lower()}{suffix}.db"):
            feature, _, index = name.partition(".")[2].rstrip("]").partition("[")
            places = [(bit.lstrip("!").split("_"), bit[0] != "!") for bit in bits]
            table[feature, int(index or 0)] = [
                _Bit(bus, int(frame), int(position), value) for (frame, position), value in places
            ]
    for name, *_ in _rows(database / f"ppips_{kind.lower()}.db"):
        table[name.partition(".")[2], 0] = []
    return table


class _Frames:
    def __init__(self, database: Path, part: str) -> None:
        self._database, self._part = database, part
        self._grid = json.loads((database / die_of(part) / "tilegrid.json").read_text())
        self._bits: dict[tuple[int, int], bool] = {}

    def enable(self, tile: str, feature: str, index: int = 0) -> None:
        if tile not in self._grid:
            raise BuildError(f"{self._part} has no tile {tile}")
        kind, buses = self._grid[tile]["type"], self._grid[tile]["bits"]
        bits, skipped = _tile_bits(self._database, kind).get((feature, index)), 0
        # Half-height tiles at the edge of a bank borrow the bits of a whole one.
        if bits != [] and (alias := buses.get("CLB_IO_CLK", {}).get("alias")):
            site, dot, rest = feature.partition(".")
            borrowed = alias["sites"].get(site, site) + dot + rest
            bits = _tile_bits(self._database, alias["type"]).get((borrowed, index))
            skipped = alias["start_offset"]
        if bits is None:
            raise BuildError(f"Project X-Ray does not know {tile}.{feature}[{index}]")
        for bit in bits:
            segment = buses[bit.bus]
            position = 32 * (segment["offset"] - skipped) + bit.position
            place = int(segment["baseaddr"], 16) + bit.frame, position
            inside = 0 <= position < 32 * FRAME_WORDS
            if inside and self._bits.setdefault(place, bit.value) != bit.value:
                raise BuildError(f"{tile}.{feature}[{index}] contradicts an earlier feature")

    def step_down(self, pads: set[tuple[str, str, str]]) -> None:
        """A low-voltage pad needs STEPDOWN on its bank's idle pads and clock tile as well."""
        package = self._database / self._part
        pins = csv.DictReader((package / "package_pins.csv").read_text().splitlines())
        banks = {pin["tile"]: pin["bank"] for pin in pins if "IOB33" in pin["tile"]}
        clock_tiles = json.loads((package / "part.json").read_text())["iobanks"]
        used = {(tile, site) for tile, site, _ in pads}
        for bank, setting in {(banks[t], s) for t, _, s in pads if "STEPDOWN" in s}:
            self.enable(f"HCLK_IOI3_{clock_tiles[bank]}", "STEPDOWN")
            for tile in (tile for tile in banks if banks[tile] == bank):
                for site in (f"IOB_Y{int(name[-1]) % 2}" for name in self._grid[tile]["sites"]):
                    if (tile, site) not in used:
                        self.enable(tile, f"{site}.{setting}")

    def text(self) -> str:
        frames = {
            int(segment["baseaddr"], 16) + frame: [0] * FRAME_WORDS
            for tile in self._grid.values()
            for segment in tile.get("bits", {}).values()
            for frame in range(segment["frames"])
        }
        for (address, position), value in self._bits.items():
            frames[address][position // 32] |= value << position % 32
        return "".join(
            f"0x{address:08X} {','.join(f'0x{word:08X}' for word in words)}\n"
            for address, words in sorted(frames.items())
        )


def to_frames(lines: Iterable[str], *, database: Path, part: str) -> str:
    """`database` is Project X-Ray's folder for the family, and `part` is named as it is there."""
    frames, pads = _Frames(database, part), set()
    for tile, feature, index in features(lines):
        frames.enable(tile, feature, index)
        if "IOB33" in tile:
            site, _, setting = feature.partition(".")
            pads.add((tile, site, setting))
    frames.step_down(pads)
    return frames.text()
