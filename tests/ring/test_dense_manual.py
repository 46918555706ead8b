import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "dense-units.md"


def test_the_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["dut"].config == names["config"]
