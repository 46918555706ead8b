"""Arithmetic modulo x^r - 1 over GF(2). A polynomial is an int with x^i at bit i."""

from collections.abc import Iterable


def support(a: int) -> list[int]:
    """The exponents whose coefficient is 1, lowest first."""
    return [k for k, digit in enumerate(reversed(f"{a:b}")) if digit == "1"]


def from_support(positions: Iterable[int]) -> int:
    """The sum of x^k over `positions`, so a position given twice cancels."""
    a = 0
    for k in positions:
        a ^= 1 << k
    return a


def reduce(a: int, r: int) -> int:
    """Adds each coefficient from x^r up, such as a padding bit, to the one r places below it."""
    while high := a >> r:
        a = (a & ((1 << r) - 1)) ^ high
    return a


def rotate(a: int, k: int, r: int) -> int:
    """a * x^k, for any integer k."""
    return reduce(a << k % r, r)


def sparse_product(support: Iterable[int], a: int, r: int) -> int:
    """a times the polynomial with this support."""
    total = 0
    for k in support:
        total ^= a << k % r
    return reduce(total, r)


def product(a: int, b: int, r: int) -> int:
    lighter, heavier = sorted((a, b), key=int.bit_count)
    return sparse_product(support(lighter), heavier, r)


def mirror(a: int, r: int) -> int:
    """a(1/x)."""
    return rotate(int(f"{reduce(a, r):0{r}b}"[::-1], 2), 1, r)


def inverse(a: int, r: int) -> int | None:
    """1/a by Euclid's algorithm, or None if there is no inverse."""
    # Throughout, f = u * a and g = v * a.
    f, u, g, v = (1 << r) | 1, 0, reduce(a, r), 1
    while g:
        while (shift := f.bit_length() - g.bit_length()) >= 0:
            f, u = f ^ g << shift, u ^ v << shift
        f, u, g, v = g, v, f, u
    return reduce(u, r) if f == 1 else None


def counters(support: Iterable[int], syndrome: int, r: int) -> list[int]:
    """For every j at once, the sum of syndrome[(j + k) mod r] over k in `support`.

    Bit j of plane n is bit n of counter j. There are as many planes as the size of `support`
    has bits.
    """
    positions = list(support)
    planes = [0] * len(positions).bit_length()
    for k in positions:
        carry = rotate(syndrome, -k, r)
        for n, plane in enumerate(planes):
            planes[n], carry = plane ^ carry, plane & carry
    return planes


def at_least(planes: list[int], threshold: int, r: int) -> int:
    """The polynomial with a 1 wherever the counter in `planes` reaches `threshold`."""
    if threshold >= 1 << len(planes):
        return 0
    reached = (1 << r) - 1
    for n, plane in enumerate(planes):
        reached = reached & plane if max(threshold, 0) >> n & 1 else reached | plane
    return reached
