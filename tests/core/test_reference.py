from pathlib import Path

from bike_hdl.core.reference import reference_page


def test_the_page_is_current():
    page = Path(__file__).parents[2] / "docs/registers.md"
    assert page.read_text() == reference_page(), (
        "run: python -m bike_hdl.core.reference > docs/registers.md"
    )


def test_the_page_spells_out_addresses_and_commands():
    page = reference_page()
    assert "| 0x08 | `status` | read |" in page
    assert "| 0xA000 | slot C0 |" in page
    assert "0x00014002  MULTIPLY H0 -> PK mirror" in page
