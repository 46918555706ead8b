"""Keccak-f[1600], one round per cycle."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hdl import delayed

LANE_BITS = 64
LANES = 25
ROUNDS = 24

_CONSTANT_BITS = [2**j - 1 for j in range(7)]
"""The only bits that are ever set in a round constant."""


def _round_constants() -> list[int]:
    """Each round's constant, packed into seven bits: FIPS 202's shift register, seven at a time."""
    register, constants = 1, [0] * ROUNDS
    for step in range(7 * ROUNDS):
        constants[step // 7] |= (register & 1) << step % 7
        register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return constants


def _rho_pi(lanes: Sequence[Value]) -> list[Value]:
    moved = list(lanes)
    x, y = 1, 0
    for step in range(1, LANES):
        lane = lanes[x + 5 * y].rotate_left(step * (step + 1) // 2)
        x, y = y, (2 * x + 3 * y) % 5
        moved[x + 5 * y] = lane
    return moved


def _named(m: Module, name: str, values: Sequence[Value]) -> list[Value]:
    """Puts each value on a wire, so that its users share it rather than copy its expression."""
    wires = [Signal(len(value), name=f"{name}{n}") for n, value in enumerate(values)]
    m.d.comb += [wire.eq(value) for wire, value in zip(wires, values, strict=True)]
    return wires


def _round(m: Module, state: Sequence[Value]) -> list[Value]:
    """Theta, rho, pi and chi."""
    parity = _named(m, "parity", [reduce(xor, state[x::5]) for x in range(5)])
    effect = _named(m, "effect", [parity[x - 1] ^ parity[x - 4].rotate_left(1) for x in range(5)])
    theta = _named(m, "theta", [lane ^ effect[n % 5] for n, lane in enumerate(state)])
    moved = _named(m, "moved", _rho_pi(theta))
    rows = [moved[n : n + 5] for n in range(0, LANES, 5)]
    return [row[x] ^ (~row[x - 4] & row[x - 3]) for row in rows for x in range(5)]


class Permutation(wiring.Component):
    """The Keccak state, and the rounds that move it.

    A block is XORed in by the last round of the permutation before it, so absorbing takes no cycle
    of its own. The commands fan out to the whole state and so are registered: one given in cycle
    n shows on `closing` in cycle n + 1, reads `block` then, and shows on `state` in cycle n + 2.

    Members
    -------
    clear : In(1)
        Zeroes the state. The next step is then a closing one that leaves it zero but for a block.
    step : In(1)
        Runs the next round.
    absorb : In(1)
        With `step`: XORs `block` into the round's result.
    closing : Out(1)
        The next step is the last of a permutation.
    block : In(64).array(rate)
    state : Out(64).array(25)
        Lane (x, y) is at x + 5y.
    """

    LATENCY = 2

    def __init__(self, *, rate: int) -> None:
        if not 0 < rate < LANES:
            raise ValueError(f"The rate must be from 1 to {LANES - 1} lanes, not {rate}")
        super().__init__(
            {
                "clear": In(1),
                "step": In(1),
                "absorb": In(1),
                "closing": Out(1),
                "block": In(LANE_BITS).array(rate),
                "state": Out(LANE_BITS).array(LANES),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        # A round without a constant maps zero to zero: number ROUNDS is such a round.
        number = Signal(range(ROUNDS + 1))
        with m.If(self.clear):
            m.d.sync += [number.eq(ROUNDS), self.closing.eq(1)]
        with m.Elif(self.step):
            m.d.sync += number.eq(Mux(self.closing, 0, number + 1))
            m.d.sync += self.closing.eq(number == ROUNDS - 2)

        packed = Signal(len(_CONSTANT_BITS), reset_less=True)
        m.d.sync += packed.eq(0)
        with m.Switch(number):
            for n, value in enumerate(_round_constants()):
                with m.Case(n):
                    m.d.sync += packed.eq(value)
        constant = Signal(LANE_BITS)
        m.d.comb += Cat(constant[bit] for bit in _CONSTANT_BITS).eq(packed)

        clear = delayed(m, self.clear, name="clearing")
        step = delayed(m, self.step, name="stepping")
        absorb = delayed(m, self.absorb, name="absorbing")

        state = [Signal(LANE_BITS, reset_less=True, name=f"lane{n}") for n in range(LANES)]
        result = _round(m, state)
        result[0] ^= constant
        for n, lane in enumerate(self.block):
            result[n] ^= Mux(absorb, lane, 0)
        for lane, port, value in zip(state, self.state, result, strict=True):
            m.d.comb += port.eq(lane)
            with m.If(clear):
                m.d.sync += lane.eq(0)
            with m.Elif(step):
                m.d.sync += lane.eq(value)

        return m
