"""BIKE's three hash functions: H, L and K."""

import hashlib

from ..params import SECRET_BYTES, Code
from .ring import from_support
from .sampler import error_positions


def to_bytes(code: Code, polynomial: int) -> bytes:
    return polynomial.to_bytes(code.polynomial_bytes, "little")


def hash_h(code: Code, m: bytes) -> tuple[int, int]:
    """The error (e0, e1) that a message stands for."""
    e1, e0 = divmod(from_support(error_positions(code, m)), 1 << code.r)
    return e0, e1


def hash_l(code: Code, e0: int, e1: int) -> bytes:
    """The mask that hides the message in a ciphertext."""
    return hashlib.sha3_384(to_bytes(code, e0) + to_bytes(code, e1)).digest()[:SECRET_BYTES]


def hash_k(m: bytes, ct: bytes) -> bytes:
    """The shared secret."""
    return hashlib.sha3_384(m + ct).digest()[:SECRET_BYTES]
