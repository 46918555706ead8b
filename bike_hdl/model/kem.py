"""Key generation, encapsulation and decapsulation, on the bytes that go over the wire."""

import struct
from dataclasses import dataclass

from ..params import SECRET_BYTES, Code
from . import ring
from .decoder import decode
from .hashing import hash_h, hash_k, hash_l, to_bytes
from .sampler import key_supports


@dataclass(frozen=True, kw_only=True)
class KeyPair:
    """A public key, and its secret key in NIST's reference layout and in liboqs's."""

    pk: bytes
    sk: bytes
    sk_liboqs: bytes


def keygen(code: Code, random: bytes) -> KeyPair:
    """`random` is 64 bytes: the key seed, then sigma."""
    _check_length("Key generation's randomness", random, 2 * SECRET_BYTES)
    seed, sigma = random[:SECRET_BYTES], random[SECRET_BYTES:]
    support0, support1 = key_supports(code, seed)
    h0, h1 = ring.from_support(support0), ring.from_support(support1)
    inverse = ring.inverse(h0, code.r)
    assert inverse is not None, "Code admits only an r and d that make every h0 invertible"
    pk = to_bytes(code, ring.sparse_product(support1, inverse, code.r))
    lists = struct.pack(f"<{2 * code.d}I", *support0, *support1)
    dense = to_bytes(code, h0) + to_bytes(code, h1)
    return KeyPair(pk=pk, sk=dense + sigma, sk_liboqs=lists + dense + pk + sigma)


def encaps(code: Code, pk: bytes, m: bytes) -> tuple[bytes, bytes]:
    """The ciphertext and the shared secret for 32 random bytes `m`."""
    _check_length("A public key", pk, code.polynomial_bytes)
    _check_length("A message", m, SECRET_BYTES)
    e0, e1 = hash_h(code, m)
    c0 = e0 ^ ring.product(e1, int.from_bytes(pk, "little"), code.r)
    ct = to_bytes(code, c0) + _xor(m, hash_l(code, e0, e1))
    return ct, hash_k(m, ct)


def decaps(code: Code, sk: bytes, ct: bytes) -> bytes:
    """The shared secret. Any ciphertext of the right length has one; see `parse_secret_key`."""
    supports, sigma = parse_secret_key(code, sk)
    _check_length("A ciphertext", ct, code.ciphertext_bytes)
    c0, c1 = int.from_bytes(ct[:-SECRET_BYTES], "little"), ct[-SECRET_BYTES:]
    error = decode(code, supports, ring.sparse_product(supports[0], c0, code.r))
    m = _xor(c1, hash_l(code, *error))
    return hash_k(m if hash_h(code, m) == error else sigma, ct)


def parse_secret_key(code: Code, sk: bytes) -> tuple[list[list[int]], bytes]:
    """The supports of h0 and h1, and sigma, from a key in either layout.

    Raises ValueError if the key is malformed. The public key inside liboqs's layout is not read.
    """
    if len(sk) not in (code.reference_key_bytes, code.liboqs_key_bytes):
        raise ValueError(
            f"A secret key must be {code.reference_key_bytes} or {code.liboqs_key_bytes} bytes "
            f"long, not {len(sk)}"
        )
    size, list_size = code.polynomial_bytes, 4 * code.d
    has_lists = len(sk) == code.liboqs_key_bytes
    supports = []
    for block in range(2):
        start = 2 * list_size * has_lists + block * size
        support = ring.support(int.from_bytes(sk[start : start + size], "little"))
        if len(support) != code.d:
            raise ValueError(f"The weight of h{block} must be {code.d}, not {len(support)}")
        if support[-1] >= code.r:
            raise ValueError(f"A padding bit of h{block} is set")
        if has_lists:
            listed = struct.unpack_from(f"<{code.d}I", sk, block * list_size)
            if sorted(listed) != support:
                raise ValueError(f"The positions listed for h{block} are not those of its ones")
        supports.append(support)
    return supports, sk[-SECRET_BYTES:]


def _check_length(what: str, data: bytes, length: int) -> None:
    if len(data) != length:
        raise ValueError(f"{what} must be {length} bytes long, not {len(data)}")


def _xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))
