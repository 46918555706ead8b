import random

import pytest

from bike_hdl.model.fermat import fermat_inverse, power_of_two
from bike_hdl.model.ring import inverse, product


def test_the_papers_example_of_a_fourth_power():
    assert power_of_two(0b11000001011, 2, 11) == 0b00010011011


@pytest.mark.parametrize("r", [3, 12, 63, 101])
def test_a_power_is_repeated_squaring(r):
    f = square = random.Random(r).getrandbits(r)
    for k in range(12):
        assert power_of_two(f, k, r) == square
        square = product(square, square, r)


@pytest.mark.parametrize("r", [3, 5, 11])
def test_fermat_and_euclid_agree_on_every_element(r):
    assert [fermat_inverse(a, r) for a in range(2**r)] == [inverse(a, r) for a in range(2**r)]
