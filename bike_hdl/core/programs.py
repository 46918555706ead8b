"""The KEM as sequences of commands, ordered so that both pipes stay busy."""

from .commands import Cell, Command, Op, Slot, Support

KEYGEN = (
    Command(Op.SEED, Cell.SEED),
    Command(Op.SAMPLE, target=Support.H0),
    Command(Op.STORE, Slot.H0, Slot.H0),
    Command(Op.LOAD, Slot.H0),
    # 1/h0 = h0(1/x) / b, where b = h0(x) h0(1/x) is symmetric and so cheaper to invert.
    Command(Op.MULTIPLY, Support.H0, Slot.PK, mirror=True),
    Command(Op.SAMPLE, target=Support.H1),
    Command(Op.INVERT, Slot.PK, Slot.PK),
    Command(Op.LOAD, Slot.PK),
    Command(Op.STORE, Slot.H1, Slot.H1),
    Command(Op.MULTIPLY, Support.H0, Slot.PK, mirror=True),
    Command(Op.LOAD, Slot.PK),
    Command(Op.MULTIPLY, Support.H1, Slot.PK),
)
"""From cell SEED to slots H0, H1 and PK and supports H0 and H1."""

ENCAPS = (
    Command(Op.LOAD, Slot.PK),
    Command(Op.SEED, Cell.M),
    Command(Op.SAMPLE, target=Support.ERROR),
    Command(Op.STORE, Slot.E0, Slot.C0),
    Command(Op.STORE, Slot.E1, Slot.E1, upper=True),
    Command(Op.MULTIPLY, Support.ERROR, Slot.C0, accumulate=True),
    Command(Op.MASK, Cell.M, Cell.C1),
    Command(Op.DERIVE, target=Cell.SS),
)
"""From slot PK and cell M to slot C0 and cells C1 and SS."""

_REENCRYPT = (
    Command(Op.MASK, Cell.C1, Cell.M),
    Command(Op.SEED, Cell.M),
    Command(Op.SAMPLE, target=Support.ERROR),
    Command(Op.COMPARE, Slot.E0),
    Command(Op.COMPARE, Slot.E1, upper=True),
    Command(Op.DERIVE, target=Cell.SS),
)

DECAPS_REFERENCE = (
    Command(Op.LOAD, Slot.C0),
    Command(Op.SCAN, Slot.H0, Support.H0),
    Command(Op.SCAN, Slot.H1, Support.H1),
    Command(Op.DECODE),
    *_REENCRYPT,
)
"""From slots H0, H1 and C0 and cells SIGMA and C1 to cell SS."""

DECAPS_LIBOQS = (
    Command(Op.LOAD, Slot.C0),
    Command(Op.DECODE),
    Command(Op.MARK, Support.H0),
    Command(Op.CHECK, Slot.H0),
    Command(Op.MARK, Support.H1),
    Command(Op.CHECK, Slot.H1),
    *_REENCRYPT,
)
"""Like DECAPS_REFERENCE, given supports H0 and H1 too, which must agree with the slots."""

PROGRAMS = {
    "keygen": KEYGEN,
    "encaps": ENCAPS,
    "decaps_reference": DECAPS_REFERENCE,
    "decaps_liboqs": DECAPS_LIBOQS,
}
