"""The dense multiplier in plain Python. A polynomial is an int with x^0 at bit 0."""


def word_product(a: int, b: int) -> int:
    """The carry-less product, bit by bit."""
    product = 0
    for shift in range(b.bit_length()):
        if b >> shift & 1:
            product ^= a << shift
    return product


def comba(a: int, b: int, width: int) -> int:
    """The product, summed by columns of `width`-bit words."""
    count = -(-max(a, b).bit_length() // width)
    x, y = ([p >> (n * width) & (2**width - 1) for n in range(count)] for p in (a, b))
    product = 0
    for k in range(2 * count - 1):
        column = 0
        for n in range(max(0, k - count + 1), min(k, count - 1) + 1):
            column ^= word_product(x[n], y[k - n])
        product ^= column << (k * width)
    return product


def karatsuba(a: int, b: int, depth: int, width: int) -> int:
    """The product, by `depth` splits into even and odd coefficients and then `comba`."""
    if depth == 0:
        return comba(a, b, width)
    a0, a1, b0, b1 = _even(a), _even(a >> 1), _even(b), _even(b >> 1)
    p0, p1, ps = (
        _at_x_squared(karatsuba(x, y, depth - 1, width))
        for x, y in ((a0, b0), (a1, b1), (a0 ^ a1, b0 ^ b1))
    )
    return p0 ^ ((p0 ^ p1 ^ ps) << 1) ^ (p1 << 2)


def dense_product(a: int, b: int, r: int, *, depth: int = 1, width: int = 64) -> int:
    """a b modulo x^r - 1. Bits of the operands from x^r up are ignored."""
    mask = 2**r - 1
    product = karatsuba(a & mask, b & mask, depth, width)
    return (product & mask) ^ (product >> r)


def _even(p: int) -> int:
    return int(f"{p:b}"[::-2][::-1], 2)


def _at_x_squared(p: int) -> int:
    return int("0".join(f"{p:b}"), 2)
