"""The SoC's own C driver, with a port for any memory-mapped core."""

from pathlib import Path

from ..core.config import CoreConfig
from ..core.header import c_header

_FIRMWARE = Path(__file__).parents[2] / "firmware"


def driver_files(config: CoreConfig) -> dict[str, str]:
    """Sources and headers, by file name."""
    paths = [*sorted(_FIRMWARE.glob("driver/*.[ch]")), _FIRMWARE / "mmio/bike_port.h"]
    return {path.name: path.read_text() for path in paths} | {"bike_hw.h": c_header(config)}
