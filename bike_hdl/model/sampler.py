"""BIKE's fixed-weight sampler, which draws the same number of words whatever they hold."""

import hashlib
import struct
from collections.abc import Sequence

from ..params import Code


def shake_draws(seed: bytes, count: int) -> list[int]:
    """The first `count` 32-bit numbers of the stream SHAKE256(seed)."""
    return list(struct.unpack(f"<{count}I", hashlib.shake_256(seed).digest(4 * count)))


def sample(n: int, draws: Sequence[int]) -> list[int]:
    """One distinct position below n for each 32-bit draw, by slot. The first draw goes last."""
    slots: list[int] = []
    for i, draw in zip(reversed(range(len(draws))), draws, strict=True):
        candidate = i + (draw * (n - i) >> 32)
        slots.append(i if candidate in slots else candidate)
    return slots[::-1]


def key_supports(code: Code, seed: bytes) -> tuple[list[int], list[int]]:
    """The positions of h0 and h1, by slot."""
    draws = shake_draws(seed, 2 * code.d)
    return sample(code.r, draws[: code.d]), sample(code.r, draws[code.d :])


def error_positions(code: Code, m: bytes) -> list[int]:
    """The positions of the error, by slot. Those from r up lie in e1."""
    return sample(2 * code.r, shake_draws(m, code.t))
