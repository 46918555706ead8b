"""Outside test vectors, which are not part of this repository."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("BIKE_VECTORS") or Path(__file__).parents[2] / "shared/bike/vectors")


def path(level, name):
    file = FOLDER / f"L{level}" / name
    if not file.exists():
        pytest.skip(f"outside vectors are absent: no {name} for level {level} in {FOLDER}")
    return file


def cases(level, name):
    """The cases of edge.json or decoder.json."""
    return json.loads(path(level, name).read_text())["cases"]
