"""Sends four polynomials round through a divstep array and RAM until Euclid's algorithm ends."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..hdl import delayed, delayed_strobe
from ..params import Ring
from .divstep_array import ArrayShape, DivstepArray, gated

_READ_LATENCY = 2


@dataclass(frozen=True, kw_only=True)
class LoopConfig:
    """Euclid's algorithm from z = the input, v = 0, and the given `f` and `u` (bit p: position p).

    If `folded`, the state is the upper half of a symmetric polynomial. The lower half comes in,
    as the mirror images of the state's words; the lower and then the upper half go out.
    """

    shape: ArrayShape
    f: int
    u: int
    folded: bool

    @property
    def period(self) -> int:
        """Cycles per pass: a word must be back in RAM before the next pass reads it."""
        return max(self.shape.interval, _READ_LATENCY + self.shape.latency + 1)

    @property
    def o_words(self) -> int:
        return self.shape.words * (2 if self.folded else 1)

    def latency(self) -> int:
        """From the last word in to the first word out."""
        last_pass = _READ_LATENCY + self.shape.latency + self.shape.words
        return (self.shape.passes - 1) * self.period + last_pass + 2

    def wipe_cycles(self) -> int:
        return _READ_LATENCY + self.shape.flush_cycles + self.shape.words + 4


class DivstepLoop(wiring.Component):
    """Takes z and gives the final v.

    Members
    -------
    i : In(stream.Signature(width))
    o : Out(stream.Signature(width))
    coprime : Out(1)
        Valid with `o`: whether f and z had no common factor.
    wipe : In(1)
        Flushes the array with the start values and z = 0, and fills the RAM from it.
    """

    def __init__(self, config: LoopConfig, array: type[DivstepArray]) -> None:
        self.config, self._array = config, array
        words = stream.Signature(config.shape.width)
        super().__init__({"i": In(words), "o": Out(words), "coprime": Out(1), "wipe": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        c, shape, i, o = self.config, self.config.shape, self.i, self.o
        m.submodules.array = array = self._array(shape)
        last_word = shape.words - 1
        load_from, load_to = (last_word, 0) if c.folded else (0, last_word)

        tick = Signal(range(c.period))  # the read address, while below the number of words
        passes_left = Signal(range(shape.passes), init=shape.passes - 1)
        fresh = Signal(init=1)  # the first pass reads start values
        running = Signal()
        address = Signal(range(max(shape.words, 2)), init=load_from)
        loading = Signal(init=1)
        storing = Signal()
        unloading = Signal()
        mirroring = Signal(init=c.folded)
        wiping = delayed_strobe(m, self.wipe)

        m.d.comb += i.ready.eq(loading)
        with m.If(loading & i.valid):
            m.d.sync += address.eq(address + (-1 if c.folded else 1))
            with m.If(address == load_to):
                m.d.sync += [address.eq(0), loading.eq(0), running.eq(1)]

        with m.If(storing):
            m.d.sync += address.eq(address + 1)
            with m.If(address == last_word):
                m.d.sync += [address.eq(0), storing.eq(0)]
                with m.If(~running):
                    m.d.sync += [unloading.eq(1), tick.eq(load_from)]

        with m.If(running):
            m.d.sync += tick.eq(tick + 1)
            with m.If(tick == c.period - 1):
                m.d.sync += [tick.eq(0), fresh.eq(0), passes_left.eq(passes_left - 1)]
            with m.If(tick == _READ_LATENCY + shape.latency - 1):
                m.d.sync += storing.eq(1)
                with m.If(passes_left == 0):
                    m.d.sync += running.eq(0)
        # Each step takes one from the sum of the degrees, so the gap tells the degree of f.
        final_gap = shape.passes * shape.steps - 2 * shape.degree
        m.d.sync += self.coprime.eq(array.gap_o.half == final_gap // 2 - 1)

        advance = ~o.valid | o.ready
        mirrored = Signal()
        with m.If(advance):
            m.d.sync += [o.valid.eq(unloading), mirrored.eq(mirroring)]
        with m.If(advance & unloading):
            with m.If(mirroring if c.folded else 0):
                with m.If(tick == 0):
                    m.d.sync += mirroring.eq(0)
                with m.Else():
                    m.d.sync += tick.eq(tick - 1)
            with m.Else():
                m.d.sync += tick.eq(tick + 1)
                with m.If(tick == last_word):
                    m.d.sync += unloading.eq(0)

        finished = o.valid & o.ready & ~unloading
        with m.If(finished | wiping):
            for register in tick, passes_left, fresh, running, unloading, mirroring, o.valid:
                m.d.sync += register.eq(register.init)
            m.d.sync += [loading.eq(~self.wipe), storing.eq(self.wipe)]
            with m.If(~self.wipe):
                m.d.sync += address.eq(load_from)

        starting = delayed(m, fresh | wiping)
        first = delayed(m, running & (tick == 0) | wiping)
        last = delayed(m, running & (tick == last_word) | wiping)
        no_gap = shape.gap.const({"half": -1, "closed": 1})
        m.d.comb += [
            array.first.eq(delayed(m, first)),
            array.last.eq(delayed(m, last)),
            array.gap_i.eq(Mux(delayed(m, starting), no_gap, array.gap_o)),
        ]

        def ram(name: str, written: Value, upper: list[int] | None = None) -> Any:
            """The read port of one polynomial's RAM. The first pass reads `upper`, a ROM."""
            depth = 2 ** len(address)
            init = [0] * depth + (upper or [])
            m.submodules[name] = store = memory.Memory(
                shape=shape.width, depth=len(init), init=init
            )
            write, read = store.write_port(), store.read_port()
            m.d.comb += [
                write.addr.eq(address),
                write.data.eq(written),
                write.en.eq(storing | loading if name == "z" else storing),
                read.addr.eq(Cat(tick[: len(address)], fresh)),
            ]
            return read

        loaded = i.payload[::-1] if c.folded else i.payload
        z = ram("z", Mux(loading, loaded, array.o.z))
        m.d.comb += array.i.z.eq(delayed(m, Mux(wiping, 0, z.data)))

        for name, start in ("f", c.f), ("v", 0), ("u", c.u):
            words = Ring(r=shape.degree + 1, width=shape.width).split(start)
            if len(set(words[1:-1])) > 1:
                read = ram(name, getattr(array.o, name), words)
                word = read.data
            else:
                read = ram(name, getattr(array.o, name))
                word = Mux(starting, _plain(words, shape.width, first, last), read.data)
            m.d.comb += getattr(array.i, name).eq(delayed(m, word))
            if name == "v":
                m.d.comb += read.en.eq(advance)
                m.d.comb += o.payload.eq(
                    Mux(mirrored, read.data[::-1], read.data) if c.folded else read.data
                )
        return m


def _plain(words: list[int], width: int, first: Value, last: Value) -> Value:
    """Spells out words that are all alike but for the first and the last."""
    usual = words[len(words) // 2]
    return Const(usual, width) ^ gated(words[0] ^ usual, first) ^ gated(words[-1] ^ usual, last)
