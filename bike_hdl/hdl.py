"""Small pieces that most units need."""

from amaranth import Module, Signal, Value


def delayed(m: Module, value: Value, cycles: int = 1, *, name: str = "delayed") -> Value:
    """`value` as it was `cycles` ago, in registers without a reset: zeros flush them."""
    for _ in range(cycles):
        copy = Signal(value.shape(), reset_less=True, name=name)
        m.d.sync += copy.eq(value)
        value = copy
    return value


def delayed_strobe(m: Module, strobe: Value, cycles: int = 1) -> Value:
    """Like `delayed`, for control signals, which a reset must clear."""
    for _ in range(cycles):
        copy = Signal(strobe.shape(), name="strobe")
        m.d.sync += copy.eq(strobe)
        strobe = copy
    return strobe
