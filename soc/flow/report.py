"""The output folder of a build: `report.json` always, the bitstream only after success."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bike_hdl.tools.programs import ToolError

from .design import Design

Report = dict[str, Any]

WORK = "gateware"
"""The subfolder with the sources, scripts and logs."""

PATHS = "timing.txt"


@contextmanager
def exclusive(output: Path) -> Iterator[None]:
    """Keeps a second build from changing the files of one that is running."""
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / ".lock").acquire(blocking=False)
    except Timeout:
        raise ToolError(f"another build is using {output}") from None
    with lock:
        yield


def clear(output: Path, name: str) -> None:
    """Removes the last build's results, which would pass for those of one that fails."""
    for stale in f"{name}.bit", f"{WORK}/{name}.bit", PATHS, "report.json":
        (output / stale).unlink(missing_ok=True)
    (output / WORK).mkdir(parents=True, exist_ok=True)


@contextmanager
def reporting(design: Design, output: Path, facts: Mapping[str, Any]) -> Iterator[Report]:
    """Clears the last build's results, and yields the report for a flow to fill in.

    The flow leaves its bitstream in the work folder. It moves up only if nothing was raised.
    """
    draft = output / WORK / f"{design.name}.bit"
    clear(output, design.name)
    report: Report = {
        "ok": False,
        **facts,
        "part": design.part,
        "clock_mhz": round(design.clock_hz / 1e6, 6),
        **dict.fromkeys(("fmax_mhz", "lut", "ff", "bram36", "dsp")),
        "tools": {},
    }
    start = time.monotonic()
    try:
        yield report
        draft.rename(output / draft.name)
        report["ok"] = True
    except BaseException as error:
        draft.unlink(missing_ok=True)
        report["error"] = str(error) or type(error).__name__
        raise
    finally:
        report["seconds"] = round(time.monotonic() - start)
        (output / "report.json").write_text(json.dumps(report, indent=2) + "\n")
