"""Compiles parts of the firmware for this machine."""

from pathlib import Path

from bike_hdl.tools.programs import find, run
from soc.firmware import SOURCES, WARNINGS

HERE = Path(__file__).parent
DRIVER = SOURCES / "driver"


def compile_c(output, *arguments):
    includes = (f"-I{folder}" for folder in (output.parent, HERE, DRIVER))
    run(find("cc"), "-std=c99", "-O2", *WARNINGS, *includes, *arguments, "-o", output)
    return output
