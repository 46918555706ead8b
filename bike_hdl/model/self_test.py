"""The answers that the driver's self-test expects."""

from ..params import SECRET_BYTES, Code
from . import kem


def _counting(length: int) -> bytes:
    return bytes(k % 256 for k in range(length))


def answers(code: Code, *, has_keys: bool) -> dict[str, bytes]:
    """Shared secrets, by name. A core without keys encapsulates to a pattern of bytes."""
    message = _counting(SECRET_BYTES)
    if not has_keys:
        return {"sent": kem.encaps(code, _counting(code.polynomial_bytes), message)[1]}
    keys = kem.keygen(code, _counting(2 * SECRET_BYTES))
    ct, sent = kem.encaps(code, keys.pk, message)
    return {
        "sent": sent,
        # The same, unless a toy code fails to decode.
        "received": kem.decaps(code, keys.sk, ct),
        "rejected": kem.decaps(code, keys.sk, bytes([ct[0] ^ 1]) + ct[1:]),
    }
