"""The sizes of the KEM's values, and the two layouts of a secret key."""

import struct

from ..model.hashing import to_bytes
from ..model.kem import parse_secret_key
from ..model.ring import from_support, sparse_product
from ..model.sampler import key_supports
from ..params import LEVELS, SECRET_BYTES, Code

LAYOUTS = "reference", "liboqs"

TITLES = {
    "pk": "a public key",
    "sk": "a secret key",
    "ct": "a ciphertext",
    "ss": "a shared secret",
    "m": "a message",
    "random": "key generation's randomness",
}


def sizes(name: str, code: Code) -> tuple[int, ...]:
    """The lengths in bytes that the value of this name in `TITLES` can have."""
    return {
        "pk": (code.polynomial_bytes,),
        "sk": (code.reference_key_bytes, code.liboqs_key_bytes),
        "ct": (code.ciphertext_bytes,),
        "ss": (SECRET_BYTES,),
        "m": (SECRET_BYTES,),
        "random": (2 * SECRET_BYTES,),
    }[name]


def levels_of(name: str, length: int) -> list[int]:
    """The levels at which the value can have this length."""
    return [level for level, code in LEVELS.items() if length in sizes(name, code)]


def spell_sizes(name: str, *levels: int) -> str:
    """As in "3114 or 5223", for these levels or for all."""
    *others, last = sorted({n for level in levels or LEVELS for n in sizes(name, LEVELS[level])})
    return f"{', '.join(map(str, others))} or {last}" if others else str(last)


def checked(name: str, value: bytes, level: int) -> bytes:
    """The value as bytes. Raises ValueError if its length is wrong, naming any level that fits."""
    value = bytes(memoryview(value))
    fitting = levels_of(name, len(value))
    if level in fitting:
        return value
    if fitting:
        raise ValueError(f"this is {TITLES[name]} of level {fitting[0]}, not of level {level}")
    raise ValueError(
        f"{TITLES[name]} at level {level} has {spell_sizes(name, level)} bytes, not {len(value)}"
    )


def check_level(level: int) -> None:
    if level not in LEVELS:
        raise ValueError(f"The level must be 1, 3 or 5, not {level!r}")


def check_pair(code: Code, pk: bytes, sk: bytes) -> None:
    """Raises ValueError unless the secret key is well formed, and the public key is its own."""
    (h0, h1), _ = parse_secret_key(code, sk)
    h = int.from_bytes(pk, "little")
    if h >> code.r or sparse_product(h0, h, code.r) != from_support(h1):
        raise ValueError("The public key is not that of the secret key")


def to_reference(code: Code, sk: bytes) -> bytes:
    """A secret key of either layout as h0, h1, sigma. Raises ValueError if it is malformed."""
    supports, sigma = parse_secret_key(code, sk)
    return b"".join(to_bytes(code, from_support(support)) for support in supports) + sigma


def to_liboqs(code: Code, sk: bytes, pk: bytes, random: bytes | None = None) -> bytes:
    """A secret key of either layout in liboqs's. Raises ValueError if it is malformed.

    The positions are sorted, which liboqs accepts. Given the randomness that made the key, they
    stand in the order of their drawing, as liboqs writes them.
    """
    supports, sigma = parse_secret_key(code, sk)
    if random is not None:
        drawn = list(key_supports(code, random[:SECRET_BYTES]))
        if list(map(sorted, drawn)) == supports:
            supports = drawn
    lists = struct.pack(f"<{2 * code.d}I", *supports[0], *supports[1])
    return lists + to_reference(code, sk)[:-SECRET_BYTES] + pk + sigma
