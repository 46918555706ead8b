"""Turns an Amaranth component into Verilog."""

import os
from pathlib import Path

from amaranth.back import rtlil, verilog
from amaranth.lib import wiring

from .cache import cached
from .programs import locate


def to_verilog(component: wiring.Component, name: str) -> str:
    """Verilog with top module `name`. A port's name is its path joined by two underscores."""
    # Amaranth would miss a private Yosys and fall back on its slower WebAssembly one.
    if yosys := locate("yosys"):
        os.environ.setdefault("YOSYS", yosys)
    netlist = rtlil.convert(component, name=name, emit_src=False)

    def convert(folder: Path) -> None:
        # The public `verilog.convert` would elaborate the design a second time.
        (folder / "design.v").write_text(verilog._convert_rtlil_text(netlist))

    return (cached("verilog", [netlist], convert) / "design.v").read_text()
