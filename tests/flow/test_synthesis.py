from copy import deepcopy

import pytest

from soc.flow import synthesis
from soc.flow.design import BuildError
from tests.flow.designs import TINY, edited


@pytest.fixture(scope="module")
def cells():
    return synthesis.read_cells(synthesis.synthesise(TINY))


def test_block_ram_is_of_the_timed_kind_and_registers_keep_their_names(cells):
    rams = [cell["type"] for cell in cells.values() if cell["type"].startswith("RAMB")]
    assert rams == ["RAMB18E1"] * 2
    assert synthesis.area(cells).bram36 == 1
    assert cells["address[8]_reg"]["type"] == "FDRE"
    synthesis.check_timeable(cells)
    with pytest.raises(BuildError, match="delay is a SRL16E"):
        synthesis.check_timeable({**cells, "delay": {"type": "SRL16E"}})


def test_a_ring_survives_and_each_way_of_losing_it_is_noticed(cells):
    synthesis.check_rings(TINY, cells)
    harms = {
        "ring1 is gone": lambda c: c.pop("ring1"),
        "ring0 does not drive ring1": lambda c: c["ring1"]["connections"].update(I0=["0"]),
        "even number": lambda c: c["ring1"]["parameters"].update(INIT="10"),
        "ring0 is constant": lambda c: c["ring0"]["parameters"].update(INIT="1111"),
        "no flip-flop": lambda c: c.pop("caught_reg"),
    }
    for cause, harm in harms.items():
        harmed = deepcopy(cells)
        harm(harmed)
        with pytest.raises(BuildError, match=cause):
            synthesis.check_rings(TINY, harmed)


def test_a_change_outside_a_block_leaves_the_block_alone(monkeypatch):
    results, yosys = [], synthesis._yosys
    monkeypatch.setattr(synthesis, "_yosys", lambda *a: results.append(yosys(*a)) or results[-1])
    for design in TINY, edited("address + 1", "address + 3"):
        synthesis.synthesise(design)
    assert sorted(path.name for path in set(results)) == [
        *("netlist.json", "netlist.json", "store.il", "tiny.il", "tiny.il")
    ]
