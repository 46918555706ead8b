"""A UART for 8 data bits, no parity and one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

_FRAME_BITS = 10


class Uart(wiring.Component):
    """`bit_cycles` is the clock's frequency over the baud rate. It drops badly framed bytes."""

    def __init__(self, bit_cycles: int) -> None:
        self.bit_cycles = bit_cycles
        super().__init__(
            {
                "rx": In(1),
                "tx": Out(1, init=1),
                "received": Out(stream.Signature(8, always_ready=True)),
                "send": In(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        self._receiver(m)
        self._transmitter(m)
        return m

    def _receiver(self, m: Module) -> None:
        line = Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        timer = Signal(range(self.bit_cycles))
        left = Signal(range(_FRAME_BITS + 1))
        byte = self.received.payload
        m.d.sync += [timer.eq(timer - 1), self.received.valid.eq(0)]
        with m.If(left == 0):
            m.d.sync += [timer.eq(self.bit_cycles // 2 - 1), byte.eq(0)]
            with m.If(~line):
                m.d.sync += left.eq(_FRAME_BITS)
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self.bit_cycles - 1), left.eq(left - 1)]
            with m.If((left == _FRAME_BITS) & line):
                m.d.sync += left.eq(0)  # a glitch, not a start bit
            with m.Elif(left == 1):
                m.d.sync += self.received.valid.eq(line)
            with m.Else():
                m.d.sync += byte.eq(Cat(byte[1:], line))

    def _transmitter(self, m: Module) -> None:
        timer = Signal(range(self.bit_cycles))
        left = Signal(range(_FRAME_BITS + 1))
        rest = Signal(8)
        m.d.comb += self.send.ready.eq(left == 0)
        m.d.sync += timer.eq(timer - 1)
        with m.If(self.send.valid & self.send.ready):
            m.d.sync += [self.tx.eq(0), rest.eq(self.send.payload)]
            m.d.sync += [timer.eq(self.bit_cycles - 1), left.eq(_FRAME_BITS)]
        with m.Elif(~self.send.ready & (timer == 0)):
            m.d.sync += Cat(self.tx, rest).eq(Cat(rest, 1))
            m.d.sync += [timer.eq(self.bit_cycles - 1), left.eq(left - 1)]
