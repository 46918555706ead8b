"""Builds two copies of a circuit side by side, and has ABC prove that their outputs agree.

The copies share each register that is claimed to be public, and the claim becomes one more thing
to prove: both copies must compute the same next value for it. By induction over time, that is the
same as proving two whole copies equal, and it leaves the solver far less to discover.
"""

import re
from dataclasses import dataclass

from bike_hdl.tools.programs import find, run

# What a deleted RAM or an undefined value drove becomes a new free input in every cycle.
_SCRIPT = """
read_verilog dut.v; hierarchy -top dut; proc -norom; flatten; memory_collect
rename -hide w:* t:$dff %co:+[Q] %d
delete t:$mem_v2 {kept} %d; delete -output {ignored}; opt_clean
memory_map; techmap; setundef -anyseq; delete t:$anyseq; aigmap
write_aiger -ascii -symbols dut.aag
"""
_FALSE, _TRUE = ("zero", 0), ("zero", 1)


@dataclass
class Circuit:
    """An and-inverter graph. A literal is twice a node's number, plus one if it is negated."""

    inputs: dict[int, str]
    registers: dict[int, tuple[int, int]]  # the next value's literal, and the first value
    names: dict[int, list[str]]
    gates: dict[int, tuple[int, int]]
    outputs: dict[str, int]


def read_circuit(verilog, folder, *, kept_ram, ignored_outputs):
    (folder / "dut.v").write_text(verilog)
    ignored = " ".join(f"o:{name}" for name in ignored_outputs)
    script = _SCRIPT.format(kept=f"c:{kept_ram}", ignored=ignored)
    (folder / "script.ys").write_text(script)
    run(find("yosys"), "-q", "script.ys", cwd=folder)

    header, *lines = (folder / "dut.aag").read_text().split("\nc\n")[0].splitlines()
    rows = iter(lines)
    inputs, registers, outputs, gates = (
        [[*map(int, next(rows).split())] for _ in range(int(count))]
        for count in header.split()[2:6]
    )
    symbols = dict(row.split(" ", 1) for row in rows)
    return Circuit(
        inputs={row[0]: symbols.get(f"i{k}", "") for k, row in enumerate(inputs)},
        registers={row[0]: (row[1], [*row, 0][2]) for row in registers},
        names={row[0]: symbols.get(f"l{k}", "").split() for k, row in enumerate(registers)},
        gates={row[0]: (row[1], row[2]) for row in gates},
        outputs={symbols[f"o{k}"]: row[0] for k, row in enumerate(outputs)},
    )


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Patterns for names. Only the first two are assumptions. The others guide the proof: a wrong
    one can make it fail, but never succeed.

    Attributes
    ----------
    public_inputs : the same in both copies.
    declared : a register and an output. While the output is low, the register is the same in both
        copies; while it is high, anything.
    secret_while : registers that may hold anything in each copy while some public registers have
        these values. Otherwise they are claimed to be public, like all the rest.
    untracked : public registers that may hold anything, but the same in both copies.
    """

    public_inputs: str
    declared: tuple[str, str]
    secret_while: dict[str, dict[str, int]]
    untracked: str


class TwoCopies:
    """Only what can influence the outputs gets built. A value is a net, and 1 if negated."""

    def __init__(self, circuit, roles):
        self._circuit, self._roles, self._constants = circuit, roles, _constants(circuit)
        self._lines, self._free, self._built, self._gates = [], {}, {}, {}
        self._claimed, self._agree = [], _TRUE

        for literal in circuit.outputs.values():
            self._require_equal(literal)
        for node in self._claimed:  # The list grows meanwhile.
            following, first = circuit.registers[node]
            self._require_equal(following, unless=self._is_secret(node, next_cycle=True))
            if f"r{node}" not in self._free:
                self._lines.append(f".latch {self._net(self._value(following))} r{node} {first}")

    def _require_equal(self, literal, unless=None):
        one, other = self._value(literal, "a"), self._value(literal, "b")
        if one != other:
            equal = self._choose(one, other, _negated(other))
            self._agree = self._and(self._agree, self._choose(unless or _FALSE, _TRUE, equal))

    def _is(self, node, pattern):
        return any(re.fullmatch(pattern, name) for name in self._circuit.names[node])

    def _condition(self, node):
        """None if the register is never secret. Empty if it always is."""
        has_first_value = self._circuit.registers[node][1] in (0, 1)
        rules = self._roles.secret_while.items()
        matching = (condition for pattern, condition in rules if self._is(node, pattern))
        return next(matching, None) if has_first_value else {}

    def _is_secret(self, node, *, next_cycle=False):
        condition, secret = self._condition(node), _TRUE
        if condition is None:
            return _FALSE
        for name, level in condition.items():
            (flag,) = (each for each, names in self._circuit.names.items() if name in names)
            value = self._value(self._circuit.registers[flag][0] if next_cycle else flag)
            secret = self._and(secret, value if level else _negated(value))
        return secret

    def _input(self, name):
        return self._free.setdefault(name, (name, 0))

    def _and(self, left, right):
        if (left, right) not in self._gates:
            name = self._gates[left, right] = f"g{len(self._gates)}"
            self._lines.append(f".names {left[0]} {right[0]} {name}\n{1 - left[1]}{1 - right[1]} 1")
        return self._gates[left, right], 0

    def _choose(self, select, if_high, if_low):
        if select == _FALSE:
            return if_low
        high, low = self._and(select, if_high), self._and(_negated(select), if_low)
        return _negated(self._and(_negated(high), _negated(low)))

    def _net(self, value):
        return self._and(value, _TRUE)[0]

    def _value(self, literal, copy="a"):
        if literal in self._constants:
            return _TRUE if self._constants[literal] else _FALSE
        if literal & 1:
            return _negated(self._value(literal - 1, copy))
        if (literal, copy) not in self._built:
            self._built[literal, copy] = self._build(literal, copy)
        return self._built[literal, copy]

    def _build(self, node, copy):
        circuit, roles = self._circuit, self._roles
        if node in circuit.gates:
            return self._and(*(self._value(each, copy) for each in circuit.gates[node]))
        own = self._input(f"i{node}{copy}")
        if node in circuit.inputs:
            public = re.fullmatch(roles.public_inputs, circuit.inputs[node])
            return self._input(f"i{node}") if public else own
        if self._is(node, roles.declared[0]):
            hidden = self._value(circuit.outputs[roles.declared[1]], copy)
            return self._choose(hidden, own, self._input(f"i{node}"))
        if self._condition(node) == {}:
            return own
        if node not in self._claimed:
            self._claimed.append(node)
        shared = self._input(f"r{node}") if self._is(node, roles.untracked) else (f"r{node}", 0)
        return self._choose(self._is_secret(node), own, shared)

    def solve(self, folder, *, seconds):
        """Gives "proved" for all time, "refuted" or, if the time runs out, "unknown"."""
        differ = self._net(_negated(self._agree))
        head = [".model two", f".inputs {' '.join(self._free)}", f".outputs {differ}"]
        (folder / "two.blif").write_text("\n".join([*head, ".names zero", *self._lines, ".end\n"]))
        script = f"read two.blif; strash; zero; scleanup; dc2; scorr; dc2; pdr -T {seconds}"
        log = run(find("yosys-abc"), "-c", script, cwd=folder)
        if "Property proved" in log:
            return "proved"
        return "refuted" if "was asserted in frame" in log else "unknown"


def _constants(circuit):
    """The literals of fixed value. Without these, data would seem to reach control."""
    known = {0: 0, 1: 1}
    for node, operands in circuit.gates.items():
        values = {known.get(operand) for operand in operands}
        if 0 in values or values == {1}:
            known[node], known[node + 1] = (0, 1) if 0 in values else (1, 0)
    return known


def _negated(value):
    return value[0], 1 - value[1]
