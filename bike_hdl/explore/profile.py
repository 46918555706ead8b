"""Draws which unit is busy when. The times are exact: the tests hold the hardware to them."""

from collections.abc import Iterator

from ..core import timing
from ..core.commands import MEANINGS, Command, Op
from ..core.config import CoreConfig
from ..core.programs import OPERATIONS, Operation

COLUMNS = 50

_UNITS = {
    Op.LOAD: "engine",
    Op.MULTIPLY: "engine",
    Op.INVERT: "inverter",
    Op.DECODE: "decoder",
    Op.SEED: "sponge",
    Op.MASK: "sponge",
    Op.DERIVE: "sponge",
    Op.SCAN: "scanner",
}


def _label(command: Command) -> str:
    meaning = MEANINGS[command.op]
    operands = (meaning.source, command.source), (meaning.target, command.target)
    return " ".join([command.op.name, *(kind(number).name for kind, number in operands if kind)])


def profile(config: CoreConfig, operation: Operation) -> list[dict[str, int | str]]:
    """Each command with its unit, and the cycles in which it starts and is done."""
    return [
        {
            "command": _label(run.command),
            "unit": _UNITS.get(run.command.op, "sampler"),
            "start": run.issued,
            "end": run.done,
        }
        for run in timing.schedule(config, OPERATIONS[operation])
    ]


def draw(config: CoreConfig, operation: Operation) -> Iterator[str]:
    total = config.cycles(OPERATIONS[operation])
    yield f"{operation.name.lower()}: {total:,} cycles"
    for row in profile(config, operation):
        start, end = int(row["start"]), int(row["end"])
        first = start * COLUMNS // total
        bar = " " * first + "#" * max(1, end * COLUMNS // total - first)
        yield f"  {row['unit']:8} {row['command']:17} {end - start:>9,} |{bar:{COLUMNS}}|"
