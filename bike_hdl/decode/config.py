"""What a bit-flipping decoder does, product by product, and how long it takes."""

from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from ..params import Code
from ..ring.engine_config import EngineConfig
from .threshold import ThresholdRule, threshold_latency

WRITE_BACK_LATENCY = 2
"""From the engine's result until the decoder's word."""


class Candidates(Enum):
    """The positions that a pass may flip."""

    ALL = 0
    BLACK = 1
    """Those that are set in the estimate."""
    GRAY = 2
    """Those that the first pass left, though their counters were within the gray gap."""


@dataclass(frozen=True)
class Pass:
    """All counters are taken before any flip. Without a `threshold`, the rule gives it."""

    candidates: Candidates = Candidates.ALL
    threshold: int | None = None


def black_gray_flip(code: Code) -> tuple[Pass, ...]:
    masked = [Pass(kind, code.masked_threshold) for kind in (Candidates.BLACK, Candidates.GRAY)]
    return (Pass(), *masked, *[Pass()] * code.passes)[: code.passes]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One job of the engine: it `counts` for a block, or adds a product to the syndrome.

    A step that is `fresh` starts from a zero estimate or syndrome. One that `publishes` hands
    out the estimate or, as an update, gives the syndrome to the lanes for the next pass.
    """

    support: int
    counts: bool
    fresh: bool
    publishes: bool
    rule: Pass


@dataclass(frozen=True, kw_only=True)
class DecoderConfig:
    """A bit-flipping decoder on a lane engine whose first lists are the blocks' supports.

    The first syndrome is the engine's buffer 0 times list `syndrome_support`.
    """

    engine: EngineConfig
    blocks: int
    passes: tuple[Pass, ...]
    threshold: ThresholdRule
    gray_gap: int = 0
    syndrome_support: int = 0

    def __post_init__(self) -> None:
        engine = self.engine
        if not 2 <= self.blocks <= min(4, len(engine.weights)):
            raise ValueError(f"Blocks must be from 2 to 4, each with a list, not {self.blocks}")
        if not self.passes:
            raise ValueError("The decoder needs at least one pass")
        if engine.buffers != 2 or engine.counted_weight < max(engine.weights[: self.blocks]):
            raise ValueError("The decoder needs an engine with two buffers and exact counters")
        thresholds = [one.threshold for one in self.passes if one.threshold is not None]
        least = min(*thresholds, *map(self.threshold, range(engine.ring.r + 1)))
        if not 0 <= self.gray_gap < least:
            raise ValueError(
                f"Every threshold must be above the gray gap, {self.gray_gap}, but one is {least}"
            )

    @property
    def has_gray(self) -> bool:
        return any(one.candidates is Candidates.GRAY for one in self.passes)

    def steps(self) -> list[Step]:
        first = self.syndrome_support
        steps = [Step(support=first, counts=False, fresh=True, publishes=True, rule=Pass())]
        for number, rule in enumerate(self.passes):
            final = number == len(self.passes) - 1
            for block in range(self.blocks):
                steps.append(
                    Step(support=block, counts=True, fresh=number == 0, publishes=final, rule=rule)
                )
                if not final:
                    last = block == self.blocks - 1
                    steps.append(
                        Step(support=block, counts=False, fresh=False, publishes=last, rule=rule)
                    )
        return steps

    @property
    def threshold_wait(self) -> int:
        """Cycles from a syndrome's last word until counting may start. Positive only where the
        engine is quicker to its first counter than the threshold is."""
        return max(1, threshold_latency(self.engine.ring) + 2 - self.engine.latency)

    def cycles(self) -> int:
        """From `start` until the estimate's last word, the operand being stored already."""
        engine, steps = self.engine, self.steps()
        total = 1 + engine.staging_cycles
        for step, _ in pairwise(steps):
            pause = self.threshold_wait
            if step.counts != step.publishes:
                pause = max(pause, engine.load_tail(step.support))
            rested = engine.last_round(step.support) + engine.period(engine.segment_lengths[-1])
            staged = engine.last_round(step.support) + 1 + engine.staging_cycles
            total += max(engine.cycles(step.support) + WRITE_BACK_LATENCY + pause, rested, staged)
        return total + engine.cycles(steps[-1].support) + WRITE_BACK_LATENCY

    def wipe_cycles(self) -> int:
        """The engine, wiped alongside, must be flushed too."""
        rows = self.blocks * self.engine.ring.words
        flush = self.engine.wipe_cycles() - self.engine.lane_rows
        return max(rows, flush, threshold_latency(self.engine.ring)) + 8
