"""Turns an Amaranth component into Verilog."""

import os
from pathlib import Path

from amaranth import Signal, Value
from amaranth.back import rtlil, verilog
from amaranth.lib import wiring

from .cache import cached
from .programs import locate


def ports_of(component: wiring.Component) -> dict[str, Signal]:
    """The ports by their names in Verilog: their paths, joined by two underscores.

    A stream's constant `ready` or `valid` is no port, and Amaranth would refuse it as one.
    """
    members = component.signature.flatten(component)
    ports = {"__".join(map(str, path)): Value.cast(port) for path, _, port in members}
    return {name: port for name, port in ports.items() if isinstance(port, Signal) and len(port)}


def to_verilog(component: wiring.Component, name: str) -> str:
    """Verilog with top module `name`."""
    # Amaranth would miss a private Yosys and fall back on its slower WebAssembly one.
    if yosys := locate("yosys"):
        os.environ.setdefault("YOSYS", yosys)
    ports = [(label, port, None) for label, port in ports_of(component).items()]
    netlist = rtlil.convert(component, name=name, ports=ports, emit_src=False)

    def convert(folder: Path) -> None:
        # The public `verilog.convert` would elaborate the design a second time.
        (folder / "design.v").write_text(verilog._convert_rtlil_text(netlist))

    return (cached("verilog", [netlist], convert) / "design.v").read_text()
