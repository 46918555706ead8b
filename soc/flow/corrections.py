"""Mends a router's delays: drops the ways that no signal takes, and adds those it left out.

nextpnr times no DSP, and openXC7's may time no block RAM. The values for them, in picoseconds,
are rounded up from the slow corner in Project X-Ray's database.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from string import digits
from typing import Any

from .sdf import Arc, Check, Delays
from .synthesis import Cells

Way = tuple[str, str, int, int, str]
"""A cell, its input, the delay of the wires to it, their switches, and the LUT pins passed."""

LUT_DELAY = 125
LUT_PINS = 520, 510, 345, 285, 115, 5
"""What reaching each of a LUT's inputs takes, on top of the wire to its slice."""
_LUT = "SLICE_LUTX"
_SWITCH_LOAD = 12  # about 1.4 kilohms that drive 8.5 fF
RAM_OUTPUT, RAM_SETUP = 2460, 740
_DSP_P_OUTPUT, _DSP_REGISTER_SETUP = 480, 700
_DSP_PREADDER = 1400
_DSP_MULTIPLIER = 2020  # from A or B to the M register
_DSP_ADDER = 2530  # from the M register, C or the cascade to P


def apply(delays: Delays, cells: Cells) -> None:
    """`cells` are those of the routed design."""
    _drop_idle_lut_inputs(delays, cells)
    for pin in [pin for pin in delays.wires if delays.kinds[pin[0]].startswith("PSEUDO_")]:
        del delays.wires[pin]  # constants, which are no clocks even on a clock's pin
    _add_hard_blocks(delays, cells)


def apply_ways(delays: Delays, ways: Iterable[Way]) -> None:
    """Replaces the delays of the wires with those of the routes taken."""
    routed = {}
    for cell, port, delay, loads, passed in ways:
        pins = [*passed, *re.findall(r"^A(\d)$", port)] if delays.kinds[cell] == _LUT else passed
        slower = loads * _SWITCH_LOAD + len(passed) * LUT_DELAY
        slower += sum(LUT_PINS[int(pin) - 1] for pin in pins)
        routed[cell, port] = Arc((cell, port), delay, delay + slower)
    for arcs in delays.wires.values():
        arcs[:] = (routed.get(arc.sink, arc) for arc in arcs)


def _drop_idle_lut_inputs(delays: Delays, cells: Cells) -> None:
    """Two LUTs that share a site are each listed with the other's inputs as well."""
    for cell, port in list(delays.paths):
        origin = cells[cell]["attributes"]
        is_lut = origin.get("X_ORIG_TYPE", "").startswith("LUT")
        if is_lut and not origin.get(f"X_ORIG_PORT_{port}", "").strip():
            del delays.paths[cell, port]


def _add_hard_blocks(delays: Delays, cells: Cells) -> None:
    timed = {cell for cell, _ in delays.checks}
    blocks = {
        cell
        for cell, kind in delays.kinds.items()
        if kind.startswith(("DSP48", "RAMB18")) and cell not in timed
    }
    inputs, outputs = defaultdict(list), defaultdict(list)
    for (driver, port), arcs in delays.wires.items():
        if driver in blocks:
            outputs[driver].append(port)
        for cell, sink in (arc.sink for arc in arcs if arc.sink[0] in blocks):
            inputs[cell].append(sink)
    for cell in blocks:
        if delays.kinds[cell].startswith("DSP48"):
            _add_dsp(delays, cell, inputs[cell], outputs[cell], cells)
        else:
            _add_ram(delays, cell, inputs[cell], outputs[cell])


def _add_ram(delays: Delays, cell: str, inputs: list[str], outputs: list[str]) -> None:
    clock = cell, "CLKARDCLK"
    delays.paths[clock] += [Arc((cell, port), RAM_OUTPUT, RAM_OUTPUT) for port in outputs]
    for port in inputs:
        if "CLK" not in port:
            delays.checks[cell, port] = Check(clock, RAM_SETUP, 0)


def _dsp_registers(parameters: Mapping[str, Any]) -> set[str]:
    return {name for name in "ABMP" if "1" in str(parameters.get(f"{name}REG", 1))}


def _dsp_multiplier(parameters: Mapping[str, Any]) -> int:
    return _DSP_MULTIPLIER + _DSP_PREADDER * (parameters.get("USE_DPORT") == "TRUE")


def dsp_delays(parameters: Mapping[str, Any]) -> tuple[int, int]:
    """From the clock to a DSP's product, and from its factors to the clock."""
    registers, multiplier = _dsp_registers(parameters), _dsp_multiplier(parameters)
    launch = _DSP_P_OUTPUT if "P" in registers else _DSP_ADDER + multiplier * ("M" not in registers)
    if registers >= {"A", "B"}:
        return launch, _DSP_REGISTER_SETUP
    return launch, multiplier + _DSP_ADDER * ("M" not in registers)


def _add_dsp(
    delays: Delays, cell: str, inputs: list[str], outputs: list[str], cells: Cells
) -> None:
    parameters = cells[cell]["parameters"]
    registers, multiplier = _dsp_registers(parameters), _dsp_multiplier(parameters)
    clock, result = (cell, "CLK"), (cell, "result")
    delays.paths[result] += [Arc((cell, port), 0, 0) for port in outputs]
    launch, _ = dsp_delays(parameters)
    delays.paths[clock].append(Arc(result, launch, launch))
    for port in (port for port in inputs if port != "CLK"):
        multiplied = re.fullmatch(r"([ABD]|[AB]CIN|INMODE)\d+", port)
        through = _DSP_ADDER + (multiplier if multiplied else 0)
        if port.startswith(("CE", "RST")) or port.rstrip(digits) in registers:
            delays.checks[cell, port] = Check(clock, _DSP_REGISTER_SETUP, 0)
        elif multiplied and "M" in registers:
            delays.checks[cell, port] = Check(clock, multiplier, 0)
        elif "P" in registers:
            delays.checks[cell, port] = Check(clock, through, 0)
        else:
            delays.paths[cell, port].append(Arc(result, through, through))
