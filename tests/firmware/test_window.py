import pytest

from bike_hdl.tools.programs import run
from tests.firmware.host import DRIVER, HERE, compile_c

WAYS = {"words": [], "plain C99": ["-U__BYTE_ORDER__"], "DMA": ["-DBIKE_PORT_HAS_DMA"]}


@pytest.mark.parametrize("way", WAYS)
def test_copies_are_exact_at_every_alignment_and_length(way, tmp_path, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    sanitizers = "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
    sources = HERE / "copies.c", DRIVER / "bike_window.c"
    assert run(compile_c(tmp_path / "copies", *sanitizers, *WAYS[way], *sources)) == "440 copies\n"
