"""Runs a board's whole design under Verilator, as source or as netlist, on its real pins."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bike_hdl.tools.verilator import build_simulator
from soc.flow import synthesis

HERE = Path(__file__).parent
READY, BUSY, FAULT = 1, 2, 4

# All that LiteX instantiates beside the PLL, so that the source needs no Yosys to run.
_PRIMITIVES = """
module BUFG (input I, output O); assign O = I; endmodule
module FDCE (input C, CE, CLR, D, output reg Q = 0);
  always @(posedge C, posedge CLR) if (CLR) Q <= 0; else if (CE) Q <= D;
endmodule
module FDPE #(parameter INIT = 1) (input C, CE, PRE, D, output reg Q = INIT);
  always @(posedge C, posedge PRE) if (PRE) Q <= 1; else if (CE) Q <= D;
endmodule
"""


def _build(design, verilog):
    files = {**verilog, **{name: (HERE / name).read_text() for name in ("board.v", "terminal.cpp")}}
    return build_simulator(files, top=design.top, flags=["-Wno-COMBDLY"])


def from_source(design):
    files = {name: design.files[name] for name in design.sources}
    top = f"{design.top}.v"
    files[top] = re.sub(r"(?m)^LUT[12] #", "ring_stage #", files[top])
    return _build(design, {**files, "primitives.v": _PRIMITIVES})


def from_netlist(design):
    """The very netlist that nextpnr routes."""
    module = json.loads(synthesis.synthesise(design).read_text())["modules"][design.top]
    rings = {name for ring in design.rings for name in ring}
    cells = [_for_simulation(cell, name in rings) for name, cell in sorted(module["cells"].items())]
    ours = (HERE / "cells.v").read_text()
    library = (synthesis.data_folder() / "xilinx/cells_sim.v").read_text()
    theirs = [
        re.search(rf"(?ms)^module {kind}\b.*?^endmodule\n", library)[0]
        for kind in sorted({kind for kind, _, _ in cells})
        if kind not in ("LUT", "RAMB18E1", "PLLE2_ADV", "ring_stage")
    ]
    netlist = _structural(design.top, module["ports"], cells)
    return _build(design, {"netlist.v": netlist, "cells.v": ours + "".join(theirs)})


def _for_simulation(cell, in_ring):
    kind, parameters, pins = cell["type"], dict(cell["parameters"]), cell["connections"]
    if in_ring:
        kind = "ring_stage"
    elif kind.startswith("LUT"):
        kind, pins = "LUT", {f"I{index}": ["0"] for index in range(6)} | pins
    elif kind == "RAMB18E1":
        for joined, prefix, rows in ("DATA", "INIT", 64), ("PARITY", "INITP", 8):
            parts = [parameters.pop(f"{prefix}_{row:02X}", "0" * 256) for row in range(rows)]
            parameters[joined] = "".join(reversed(parts))
    return kind, parameters, pins


def _structural(top, ports, cells):
    def net(bits):
        names = [f"n{bit}" if isinstance(bit, int) else f"1'b{int(bit == '1')}" for bit in bits]
        return "{" + ", ".join(reversed(names)) + "}"

    def value(text):
        is_number = re.fullmatch("[01x]+", text)
        return f"{len(text)}'b{text.replace('x', '0')}" if is_number else json.dumps(text)

    declared = ", ".join(f"{port['direction']} {name}" for name, port in ports.items())
    used = {bit for _, _, pins in cells for bits in pins.values() for bit in bits}
    lines = [f"module {top} ({declared});"]
    lines += [f"wire n{bit};" for bit in sorted(bit for bit in used if isinstance(bit, int))]
    for name, port in ports.items():
        sides = [name, net(port["bits"])][:: 1 if port["direction"] == "output" else -1]
        lines.append(f"assign {' = '.join(sides)};")
    for index, (kind, parameters, pins) in enumerate(cells):
        settings = ", ".join(f".{name}({value(text)})" for name, text in parameters.items())
        wiring = ", ".join(f".{name}({net(bits)})" for name, bits in pins.items() if bits)
        lines.append(f"{kind} #({settings}) c{index} ({wiring});")
    return "\n".join([*lines, "endmodule\n"])


@dataclass
class Session:
    replies: list[str]
    leds: list[int]

    def values(self, index):
        return dict(re.findall(r"(?m)^(\w+) = (\S+)", self.replies[index]))


def paste(simulator, design, lines, *, baud, folder, max_cycles):
    """Sends the lines without a pause, and returns one reply for each."""
    design.write(folder)
    done = subprocess.run(
        [simulator, str(design.clock_hz / baud), str(len(lines) + 1), str(max_cycles)],
        input="".join(f"{line}\r" for line in lines),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-300:] + done.stdout[-300:]
    leds = [int(state) for state in re.findall(r"leds (\d)", done.stderr)]
    return Session(done.stdout.split("bike> ")[1:-1], leds)
