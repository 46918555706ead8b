import random

import pytest

from bike_hdl.model import ring

LENGTHS = [3, 11, 64, 101]


def polynomials(r):
    rng = random.Random(r)
    return [0, 1, 1 << r - 1, 2**r - 1, *(rng.getrandbits(r) for _ in range(8))]


def bits(a, r):
    return [a >> i & 1 for i in range(r)]


@pytest.mark.parametrize("r", LENGTHS)
def test_a_product_is_the_cyclic_convolution(r):
    for a, b in zip(polynomials(r), reversed(polynomials(r)), strict=True):
        x, y = bits(a, r), bits(b, r)
        expected = sum(sum(x[i] & y[k - i] for i in range(r)) % 2 << k for k in range(r))
        assert ring.product(a, b, r) == expected
        assert ring.sparse_product(ring.support(a), b, r) == expected


@pytest.mark.parametrize("r", LENGTHS)
def test_rotation_and_mirror_move_each_coefficient(r):
    for a in polynomials(r):
        assert ring.mirror(a, r) == sum(bit << -i % r for i, bit in enumerate(bits(a, r)))
        for k in 0, 1, -1, r, 2 * r + 1:
            expected = sum(bit << (i + k) % r for i, bit in enumerate(bits(a, r)))
            assert ring.rotate(a, k, r) == expected


def test_supports():
    assert ring.support(0b101001) == [0, 3, 5]
    assert ring.support(0) == []
    assert ring.from_support([5, 0, 4, 3, 4]) == 0b101001


def test_padding_bits_fold_onto_the_lowest_coefficients():
    assert ring.reduce(0b101_00000000011, 11) == 0b110
    assert ring.reduce(0b11_000_001, 3) == 0b010


@pytest.mark.parametrize("r", [3, 7, 8])
def test_an_inverse_is_found_exactly_where_there_is_one(r):
    for a in range(2**r):
        expected = next((b for b in range(2**r) if ring.product(a, b, r) == 1), None)
        assert ring.inverse(a, r) == expected


@pytest.mark.parametrize("r", LENGTHS)
def test_counters_and_their_comparison(r):
    rng = random.Random(1)
    for syndrome in polynomials(r):
        support = rng.sample(range(r), rng.randint(1, r))
        counts = [sum(syndrome >> (j + k) % r & 1 for k in support) for j in range(r)]
        planes = ring.counters(support, syndrome, r)
        assert planes == [
            sum((count >> n & 1) << j for j, count in enumerate(counts))
            for n in range(len(support).bit_length())
        ]
        for threshold in range(-1, 2 * len(support) + 2):
            expected = sum((count >= threshold) << j for j, count in enumerate(counts))
            assert ring.at_least(planes, threshold, r) == expected
