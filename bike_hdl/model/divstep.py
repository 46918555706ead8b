"""Inverses by division steps, one step at a time, as the two divstep inverters compute them."""

from collections.abc import Callable

from . import ring


def _euclid(
    f: int, g: int, w: int, *, degree: int, lead: int, times_y: Callable[[int], int]
) -> int | None:
    """The final v, or None if f and g have a common factor. Bit `lead` is the leading one."""
    v, gap = 0, 0
    for _ in range(2 * degree):
        if g >> lead & 1:
            if gap > 0:
                f, g, v, w, gap = g, f, w, v, -gap
            g, w = g ^ f, w ^ v
        g, w, gap = times_y(g), times_y(w), gap + 1
    return v if gap == 0 else None


def bernstein_yang_inverse(a: int, r: int) -> int | None:
    """1/a modulo x^r - 1 in 2r steps, or None if there is no inverse."""
    modulus = 1 << r | 1

    def over_x(c: int) -> int:
        return (c ^ modulus if c & 1 else c) >> 1

    return _euclid(modulus, a, 1, degree=r, lead=0, times_y=over_x)


def palindromic_inverse(b: int, r: int) -> int | None:
    """1/b for a symmetric b in r - 1 steps, or None if there is no inverse. r is odd."""
    n, ones = r // 2, (1 << r) - 1

    def times_y(c: int) -> int:
        return ring.sparse_product([1, -1], c, r)

    # Euclid works modulo the all-ones polynomial, and leaves y^n in f. Adding the all-ones
    # polynomial changes nothing there, and makes y^n a unit modulo x^r - 1.
    y_power = 1
    for _ in range(n):
        y_power = times_y(y_power)
    start = ring.inverse(y_power ^ ones, r)
    assert start is not None
    v = _euclid(ones, b, start, degree=n, lead=n, times_y=times_y)
    if v is None or b.bit_count() % 2 == 0:
        return None
    return v if v.bit_count() % 2 else v ^ ones
