"""Static timing over a routed design's delays, with one clock period for all registers.

nextpnr names only its single worst path and skips some cells. This finds every endpoint's.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .design import BuildError
from .sdf import Arc, Delays, Pin

# nextpnr holds a block RAM's inputs to the slow corner's hold time, against a flip-flop's fastest
# output, and has no way to lengthen a wire: neighbouring cells always seem a little too fast.
RAM_HOLD_ALLOWANCE = 250


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """A sampled input: the shortest period it allows and its hold slack, in picoseconds."""

    pin: Pin
    period: int
    hold_slack: int


def ring_period(delays: Delays, ring: Sequence[str]) -> int:
    """A ring oscillator's period in picoseconds. Raises BuildError if it is not routed as one."""
    outputs = {
        cell: [arc for port in ("O5", "O6") for arc in delays.wires.get((cell, port), ())]
        for cell in ring
    }
    lap = 0
    for before, cell in zip([ring[-1], *ring[:-1]], ring, strict=True):
        hops = [
            wire.most + inner.most
            for wire in outputs[before]
            if wire.sink[0] == cell
            for inner in delays.paths.get(wire.sink, ())
        ]
        if not hops:
            raise BuildError(f"a ring oscillator did not survive routing: {before} misses {cell}")
        lap += max(hops)
    if all(wire.sink[0] in ring for wire in outputs[ring[-1]]):
        raise BuildError(f"a ring oscillator did not survive routing: nothing samples {ring[-1]}")
    return 2 * lap


class Timing:
    """Arrival times from every register. No path leads through the cells named in `cut`."""

    def __init__(self, delays: Delays, cut: Sequence[str] = ()) -> None:
        self._delays, self._cut = delays, set(cut)
        clocks = {check.clock for check in delays.checks.values()}
        wires = (arc for arcs in delays.wires.values() for arc in arcs)
        self._skew = {arc.sink: arc.most for arc in wires if arc.sink in clocks}
        self._latest, self._earliest = dict(self._skew), dict(self._skew)
        self._cause: dict[Pin, Pin] = {}
        self._propagate()
        self.endpoints = sorted(self._endpoints(), key=lambda end: (-end.period, end.pin))
        if not self.endpoints:
            raise BuildError("the router timed no path from one register to another")

    def _arcs(self, pin: Pin) -> list[Arc]:
        arcs = self._delays.wires.get(pin, []) + self._delays.paths.get(pin, [])
        return [a for a in arcs if a.sink not in self._skew and a.sink[0] not in self._cut]

    def _propagate(self) -> None:
        arcs = {pin: self._arcs(pin) for pin in (*self._delays.wires, *self._delays.paths)}
        waiting = Counter(arc.sink for outgoing in arcs.values() for arc in outgoing)
        ready = [pin for pin in arcs if pin not in waiting]
        while ready:
            pin = ready.pop()
            for sink, least, most in arcs.get(pin, ()):
                if pin in self._latest:
                    early, late = self._earliest[pin] + least, self._latest[pin] + most
                    self._earliest[sink] = min(early, self._earliest.get(sink, early))
                    if late > self._latest.get(sink, -1):
                        self._latest[sink], self._cause[sink] = late, pin
                waiting[sink] -= 1
                if not waiting[sink]:
                    ready.append(sink)
        if stuck := [cell for (cell, _), count in waiting.items() if count]:
            example = min(stuck, key=lambda cell: (cell.startswith("$"), cell))
            raise BuildError(f"a combinational loop leaves paths untimed, at or before {example}")

    def _endpoints(self) -> Iterator[Endpoint]:
        for pin, (clock, setup, hold) in self._delays.checks.items():
            if pin in self._latest and clock in self._skew:
                yield Endpoint(
                    pin=pin,
                    period=self._latest[pin] + setup - self._skew[clock],
                    hold_slack=self._earliest[pin] - hold - self._skew[clock],
                )

    @property
    def fmax_mhz(self) -> float:
        return 1e6 / self.endpoints[0].period

    @property
    def hold_slack(self) -> int:
        return min(end.hold_slack for end in self.endpoints)

    def check_hold(self) -> None:
        for end in self.endpoints:
            ram = self._delays.kinds[end.pin[0]].startswith("RAMB")
            if end.hold_slack < -RAM_HOLD_ALLOWANCE * ram:
                raise BuildError(
                    f"{'.'.join(end.pin)} misses its hold time by {-end.hold_slack} ps, which no "
                    "slower clock cures: try another seed"
                )

    def path(self, end: Endpoint) -> list[Pin]:
        """The pins of the slowest way to an endpoint, from the launching clock on."""
        pins = [end.pin]
        while pins[-1] in self._cause:
            pins.append(self._cause[pins[-1]])
        return pins[::-1]

    def describe(self, clock_hz: float, *, paths: int = 100) -> str:
        """For people: the worst slack of each module, then the worst path to each signal."""
        period = 1e12 / clock_hz
        modules: dict[str, list[Endpoint]] = {}
        signals: dict[str, Endpoint] = {}
        for end in self.endpoints:
            modules.setdefault(_module(end.pin[0]), []).append(end)
            signals.setdefault(re.sub(r"\d+", "", end.pin[0]), end)
        lines = [
            f"Clock {clock_hz / 1e6:g} MHz, routed {self.fmax_mhz:.1f} MHz. Times are in ns.",
            "",
            "  slack    MHz  failing endpoints  module: its worst path",
        ]
        for module, ends in modules.items():
            worst, failing = ends[0], sum(end.period > period for end in ends)
            lines.append(
                f"{(period - worst.period) / 1000:7.2f} {1e6 / max(worst.period, 1):6.0f} "
                f"{failing:8} {len(ends):9}  {module}: {self._ends(worst)}"
            )
        for end in list(signals.values())[:paths]:
            lines += ["", f"slack {(period - end.period) / 1000:.2f}: {self._ends(end)}"]
            lines += self._steps(end)
        return "\n".join(lines) + "\n"

    def _ends(self, end: Endpoint) -> str:
        return f"{self.path(end)[0][0]} -> {'.'.join(end.pin)}"

    def _steps(self, end: Endpoint) -> Iterator[str]:
        yield "  total   cell   wire  loads  cell"
        pins = self.path(end)
        times = [(self._latest[pin] - self._latest[pins[0]]) / 1000 for pin in pins]
        entered = 0.0
        for index, pin in enumerate(pins[:-1]):
            if loads := len(self._delays.wires.get(pin, ())):
                left, arrived = times[index : index + 2]
                kind = self._delays.kinds[pin[0]].removeprefix("SLICE_").split("_")[0]
                name = f"({kind})" if pin[0].startswith("$") else pin[0]
                inside, wire = left - entered, arrived - left
                yield f"{arrived:7.2f} {inside:6.2f} {wire:6.2f} {loads:6}  {name}"
                entered = arrived


def _module(cell: str) -> str:
    """The instance path of a cell, with numbered siblings as one."""
    named = re.sub(r"\$flatten|\\|(\.\d+)+(/.*)?$", "", cell).split("$")[0]
    return re.sub(r"\d+", "*", named.rpartition(".")[0]) or "(top)"
