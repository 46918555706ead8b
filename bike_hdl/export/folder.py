"""An output folder, which may hold an earlier export and its user's own files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

REPORT = "report.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Folder:
    """Its report lists a digest of each exported file. Only files that still match may go."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise ValueError(f"{path} is not a folder")
        self.path, self.earlier = path, dict[str, str]()
        if (path / REPORT).exists():
            try:
                listed = dict(json.loads((path / REPORT).read_bytes())["files"])
            except (ValueError, KeyError, TypeError):
                raise self._in_the_way(REPORT) from None
            inside = path.resolve()
            self.earlier = {
                name: digest
                for name, digest in listed.items()
                if (path / name).resolve().is_relative_to(inside)
            }

    def _in_the_way(self, name: str) -> ValueError:
        return ValueError(
            f"{self.path / name} was edited, or is not from an export: "
            "move it away, or choose another folder"
        )

    def replace(self, files: Mapping[str, str], report: Mapping[str, Any]) -> dict[str, Any]:
        contents = {name: text.encode() for name, text in files.items()}
        digests = {name: _digest(content) for name, content in contents.items()}
        for name in self.earlier | digests:
            file, harmless = self.path / name, (self.earlier.get(name), digests.get(name))
            if file.exists() and _digest(file.read_bytes()) not in harmless:
                raise self._in_the_way(name)

        for name in self.earlier:
            (self.path / name).unlink(missing_ok=True)
        # The report goes first, so that an interrupted export is known for one.
        report = {**report, "files": digests}
        contents = {REPORT: json.dumps(report, indent=2).encode() + b"\n", **contents}
        for name, content in contents.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)
        return report
