import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text()))
    assert listed == {f"docs/{page.name}" for page in PAGES[1:]}


def test_the_examples_of_the_units_run(capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/units.md").read_text(), re.DOTALL)
    for example in examples:
        exec(example, {})
    assert len(capsys.readouterr().out.splitlines()) == len(examples) == 2
