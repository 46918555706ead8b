"""Reads the delays that nextpnr writes for a routed design."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Pin = tuple[str, str]
"""A cell's name and its port's."""


class Arc(NamedTuple):
    """A wire, or a way through a cell, with its least and greatest delay in picoseconds."""

    sink: Pin
    least: int
    most: int


class Check(NamedTuple):
    """An input that a clock samples, with its setup and hold time in picoseconds."""

    clock: Pin
    setup: int
    hold: int


@dataclass
class Delays:
    kinds: dict[str, str] = field(default_factory=dict)
    wires: defaultdict[Pin, list[Arc]] = field(default_factory=lambda: defaultdict(list))
    paths: defaultdict[Pin, list[Arc]] = field(default_factory=lambda: defaultdict(list))
    checks: dict[Pin, Check] = field(default_factory=dict)


_ESCAPE = re.compile(r"\\(.)")
_TRIPLE = re.compile(r"\((-?[\d.]+):-?[\d.]+:(-?[\d.]+)\)")
_EDGE = re.compile(r"\((?:pos|neg)edge (\S+?)\)")


def _name(escaped: str) -> str:
    return _ESCAPE.sub(lambda match: match[1], escaped)


def _pin(text: str) -> Pin:
    cell, _, port = _name(text).rpartition("/")
    return cell, port


def _ranges(text: str) -> list[tuple[int, int]]:
    return [(round(float(least)), round(float(most))) for least, most in _TRIPLE.findall(text)]


def _arc(sink: Pin, rise_and_fall: str) -> Arc:
    least, most = zip(*_ranges(rise_and_fall), strict=True)
    return Arc(sink, min(least), max(most))


def read(lines: Iterable[str]) -> Delays:
    """Takes the SDF of nextpnr, which puts each entry on a line of its own."""
    delays, kind, cell = Delays(), "", ""
    for line in lines:
        keyword, _, rest = line.strip().partition(" ")
        if keyword == "(INTERCONNECT":
            source, sink, times = rest.split(" ", 2)
            delays.wires[_pin(source)].append(_arc(_pin(sink), times))
        elif keyword == "(IOPATH":
            source, sink, times = rest.split(" ", 2)
            delays.paths[cell, _name(source)].append(_arc((cell, _name(sink)), times))
        elif keyword == "(SETUPHOLD":
            data, clock = map(_name, _EDGE.findall(rest))
            (_, setup), (_, hold) = _ranges(rest)
            delays.checks[cell, data] = Check((cell, clock), setup, hold)
        elif keyword == "(CELLTYPE":
            kind = rest.split('"')[1]
        elif keyword == "(INSTANCE":
            cell = _name(rest[:-1])
            delays.kinds[cell] = kind
    return delays
