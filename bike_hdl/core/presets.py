"""The configurations that the boards use."""

from ..params import LEVELS
from ..ring.palindromic import PalindromicConfig
from .config import CoreConfig

# Lanes, then the inverter's width and steps.
_SIZES = {
    ("large", 1): (36, 64, 64),
    ("large", 3): (26, 64, 64),
    ("large", 5): (20, 64, 64),
    ("compact", 1): (9, 32, 32),
    ("compact", 3): (4, 32, 32),
    ("compact", 5): (2, 32, 32),
}


def preset(size: str, level: int) -> CoreConfig:
    """ "large" fits an Artix-7 100T beside the CPU, and "compact" a 35T."""
    if (size, level) not in _SIZES:
        raise ValueError(f"There is no {size} accelerator for level {level}")
    lanes, width, steps = _SIZES[size, level]
    code = LEVELS[level]
    inverter = PalindromicConfig(r=code.r, width=width, steps=steps)
    return CoreConfig(code=code, lanes=lanes, inverter=inverter)
