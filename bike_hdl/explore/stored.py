"""Measurements that take too long to repeat on every run, kept as JSON beside this code."""

import json
from pathlib import Path
from typing import Any

from ..host import safe_write

FORMAT = 1
FOLDER = Path(__file__).parent


def read(name: str) -> dict[str, Any]:
    path = FOLDER / f"{name}.json"
    content = json.loads(path.read_text(encoding="utf-8"))
    if content.get("format") != FORMAT:
        raise ValueError(f"{path} has format {content.get('format')}, but we read only {FORMAT}")
    return content


def write(name: str, content: dict[str, Any]) -> None:
    text = json.dumps({**content, "format": FORMAT}, indent=1, sort_keys=True)
    safe_write.write({FOLDER / f"{name}.json": f"{text}\n".encode()}, replace=True)
