"""The cores that `bike-hdl export` writes when it is given no configuration."""

from ..core.config import CoreConfig
from ..core.standalone import as_core
from ..params import LEVELS
from ..ring.palindromic import PalindromicConfig

_SERVER_LANES = 20
# A lane needs more block RAM at the higher levels.
_LANES = {1: 36, 3: 26, 5: 20}


def default_config(core: str, level: int = 1) -> CoreConfig:
    if level not in LEVELS:
        raise ValueError(f"The level must be one of {', '.join(map(str, LEVELS))}, not {level}")
    code = LEVELS[level]
    lanes = _SERVER_LANES if core == "server" else _LANES[level]
    inverter = PalindromicConfig(r=code.r, width=64, steps=64)
    return as_core(CoreConfig(code=code, lanes=lanes, inverter=inverter), core)
