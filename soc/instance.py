"""Places an Amaranth component in a LiteX design."""

from collections.abc import Mapping
from typing import Any

from amaranth.lib import wiring
from migen import Instance

from bike_hdl.tools.cache import cached
from bike_hdl.tools.verilog import to_verilog


def instantiate(
    platform: Any, component: wiring.Component, name: str, ports: Mapping[str, Any]
) -> Instance:
    """Adds the component's Verilog to the platform. `ports` are named as Migen does: i_x, o_y."""
    text, file = to_verilog(component, name), f"{name}.v"
    folder = cached("sources", [file, text], lambda folder: (folder / file).write_text(text))
    platform.add_source(str(folder / file))
    return Instance(name, **ports)
