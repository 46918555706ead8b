"""Writes the problem that problem.h reads: sites, blocks, nets and a graph of delays."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..corrections import LUT_DELAY, RAM_OUTPUT, RAM_SETUP, dsp_delays
from .blocks import Block, Control
from .device import Device, Kind
from .netlist import CARRY, DSP, FLIP_FLOP, LUT, LUT_INPUTS, PLACE, RAM, Cell, Netlist

_LAUNCH, _CAPTURE = 0, 1

# In picoseconds, rounded from nextpnr's.
_MEMORY_SETUP = 600
_LUT_PIN = 200  # between the fastest pin, which the latest input gets, and the others
_FLIP_FLOP_OUTPUT, _FLIP_FLOP_SETUP = 350, 100
_CARRY_ENTRY, _CARRY_THROUGH, _CARRY_EXIT = 520, 120, 320


class Arc(NamedTuple):
    """The time from one of a cell's inputs to an output. None stands for the clock."""

    cell: Cell
    port: str | None
    output: str | None
    delay: int


def _delays(cell: Cell) -> Iterator[tuple[str | None, str | None, int]]:
    if cell.type == LUT:
        for port in cell.inputs:
            if port in LUT_INPUTS:
                yield from ((port, output, LUT_DELAY + _LUT_PIN) for output in cell.outputs)
            else:
                yield port, None, _MEMORY_SETUP
    elif cell.type == CARRY:
        for port in cell.inputs:
            for output in cell.outputs:
                if port == "CIN":
                    yield port, output, _CARRY_THROUGH if output == "CO3" else _CARRY_EXIT
                elif port == "CYINIT" or port[-1] <= output[-1]:
                    yield port, output, _CARRY_ENTRY
    elif cell.type in (FLIP_FLOP, RAM, DSP):
        if cell.type == DSP:
            launch, setup = dsp_delays(cell.entry["parameters"])
        elif cell.type == RAM:
            launch, setup = RAM_OUTPUT, RAM_SETUP
        else:
            launch, setup = _FLIP_FLOP_OUTPUT, _FLIP_FLOP_SETUP
        yield from ((None, output, launch) for output in cell.outputs)
        yield from ((port, None, setup) for port in cell.inputs)


def timing_arcs(netlist: Netlist, blocks: Sequence[Block]) -> Iterator[Arc]:
    signals = set(netlist.signals())
    for cell in (cell for block in blocks for cell in block.parts.values()):
        for port, output, delay in _delays(cell):
            if port is None or cell.inputs[port] in signals:
                yield Arc(cell, port, output, delay)


def describe(device: Device, netlist: Netlist, blocks: Sequence[Block], arcs: Sequence[Arc]) -> str:
    numbers = {block: number for number, block in enumerate(blocks)}
    home = {cell: numbers[block] for block in blocks for cell in block.parts.values()}
    signals = {net: number for number, net in enumerate(netlist.signals(), _CAPTURE + 1)}
    controls: dict[Control | None, int] = {None: -1}

    def block_row(block: Block) -> tuple[int, ...]:
        position = 0, 0
        if block.kind == Kind.FIXED:
            attributes = block.parts[""].attributes
            position = device.position(attributes.get(PLACE) or attributes["BEL"])
        control = controls.setdefault(block.control, len(controls))
        above = numbers[block.above] if block.above else -1
        return int(block.kind), block.rows, block.bypass, control, above, *position

    def nets() -> Iterator[tuple[int, ...]]:
        for net in signals:
            ends = {home[netlist.drivers[net]], *(home[cell] for cell, _ in netlist.users[net])}
            if len(ends) > 1:
                yield len(ends), *sorted(ends)

    def arc_rows() -> Iterator[tuple[int, ...]]:
        for cell, port, output, delay in arcs:
            here, sink = home[cell], signals[cell.outputs[output]] if output else _CAPTURE
            if port is None:
                yield _LAUNCH, sink, here, here, delay
            else:
                # A carry has a wire of its own.
                net = cell.inputs[port]
                origin = here if port == "CIN" else home[netlist.drivers[net]]
                yield signals[net], sink, origin, here, delay

    tables: list[Sequence[tuple[int, ...]]] = [
        [
            (int(s.kind), s.x, s.y, above)
            for s, above in zip(device.sites, device.above(), strict=True)
        ],
        [block_row(block) for block in blocks],
        list(nets()),
        list(arc_rows()),
    ]
    return "".join(
        " ".join(map(str, row)) + "\n" for table in tables for row in [(len(table),), *table]
    )
