"""Plain bit flipping, for any number of blocks."""

from collections.abc import Callable, Sequence

from .ring import at_least, counters, sparse_product


def bit_flip(
    supports: Sequence[Sequence[int]],
    syndrome: int,
    r: int,
    thresholds: Sequence[Callable[[int], int]],
) -> tuple[int, ...]:
    """The estimate's blocks after one pass for each rule from syndrome weight to threshold."""
    estimate = [0] * len(supports)
    for rule in thresholds:
        threshold = rule(syndrome.bit_count())
        flips = [at_least(counters(block, syndrome, r), threshold, r) for block in supports]
        for number, (block, flipped) in enumerate(zip(supports, flips, strict=True)):
            estimate[number] ^= flipped
            syndrome ^= sparse_product(block, flipped, r)
    return tuple(estimate)
