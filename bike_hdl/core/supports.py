"""A readable copy of the key's two lists of positions. The engine's own copy is busy decoding."""

from amaranth import Cat, Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..hdl import delayed, sweep
from ..params import Code
from .commands import Support


def entry_signature(code: Code) -> stream.Signature:
    """One entry of a list. Of the error's, only those in e1 are `enabled`."""
    fields = {
        "support": 2,
        "slot": range(max(code.d, code.t)),
        "position": code.r.bit_length(),
        "enabled": 1,
    }
    return stream.Signature(data.StructLayout(fields), always_ready=True)


def row_layout(code: Code) -> data.StructLayout:
    return data.StructLayout({"support": 1, "slot": range(code.d)})


class KeySupports(wiring.Component):
    """`position` follows `row` by two cycles."""

    def __init__(self, code: Code) -> None:
        self.code = code
        super().__init__(
            {
                "entry": In(entry_signature(code)),
                "row": In(row_layout(code)),
                "position": Out(code.r.bit_length()),
                "wipe": In(1),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        rows, entry = 2 * self.code.d, self.entry.payload
        m.submodules.ram = ram = Memory(shape=len(self.position), depth=rows, init=[])
        write, read = ram.write_port(), ram.read_port()
        row = Cat(entry.support[0], entry.slot)
        m.d.comb += [
            write.en.eq(self.entry.valid & (entry.support != Support.ERROR) | self.wipe),
            write.addr.eq(Mux(self.wipe, sweep(m, self.wipe, rows), row)),
            write.data.eq(Mux(self.wipe, 0, entry.position)),
            read.addr.eq(self.row),
            self.position.eq(delayed(m, read.data, name="position")),
        ]
        return m
