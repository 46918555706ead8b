import random

import pytest

from bike_hdl.model.karatsuba import dense_product
from bike_hdl.model.ring import product


@pytest.mark.parametrize("seed", range(40))
def test_any_depth_and_width_gives_the_rings_product(seed):
    rng = random.Random(seed)
    r, depth, width = rng.randrange(3, 300), rng.randrange(5), 2 ** rng.randrange(1, 7)
    a, b = rng.getrandbits(r), rng.getrandbits(rng.randrange(r + 1))
    assert dense_product(a | 5 << r, b, r, depth=depth, width=width) == product(a, b, r)
