"""The exponentiator and the Fermat inverter in plain Python. Polynomials are ints."""

from ..params import check_block_length
from .karatsuba import word_product


def power_of_two(f: int, k: int, r: int) -> int:
    """f^(2^k) modulo x^r - 1. Bits of f from x^r up are ignored."""
    factor, power = pow(2, k, r), 0
    for j in range(r):
        if f >> j & 1:
            power ^= 1 << (j * factor % r)
    return power


def fermat_inverse(a: int, r: int) -> int | None:
    """The inverse modulo x^r - 1, or None if there is none. Bits from x^r up are ignored."""
    check_block_length(r)
    mask = 2**r - 1

    def times(x: int, y: int) -> int:
        product = word_product(x, y)
        return (product & mask) ^ (product >> r)

    b = c = a = a & mask
    for i in range(1, (r - 2).bit_length()):
        c = times(power_of_two(c, 2 ** (i - 1), r), c)
        if (r - 2) >> i & 1:
            b = times(power_of_two(b, 2**i, r), c)
    inverse = power_of_two(b, 1, r)
    return inverse if times(a, inverse) == 1 else None
