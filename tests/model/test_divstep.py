import random

import pytest

from bike_hdl.model import ring
from bike_hdl.model.divstep import bernstein_yang_inverse, palindromic_inverse
from bike_hdl.params import LEVELS


@pytest.mark.parametrize("r", [3, 7, 9, 11])
def test_bernstein_yang_agrees_with_long_division_on_every_element(r):
    for a in range(2**r):
        assert bernstein_yang_inverse(a, r) == ring.inverse(a, r)


@pytest.mark.parametrize("r", [3, 5, 11, 13, 15, 17, 19])
def test_palindromic_agrees_with_long_division_on_every_symmetric_element(r):
    for half in range(2 ** (r // 2 + 1)):
        b = half | ring.mirror(half, r)
        assert palindromic_inverse(b, r) == ring.inverse(b, r)


def test_both_invert_a_level_1_key():
    r, d = LEVELS[1].r, LEVELS[1].d
    h0 = ring.from_support(random.Random(1).sample(range(r), d))
    mirrored = ring.mirror(h0, r)
    inverse = ring.product(mirrored, palindromic_inverse(ring.product(h0, mirrored, r), r), r)
    assert ring.product(h0, inverse, r) == 1
    assert bernstein_yang_inverse(h0, r) == inverse
