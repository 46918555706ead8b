"""`./run` gives scripts the status of the command behind it."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("session", ["demo", "tls", "build"])
def test_a_bad_flag_ends_with_status_2(session):
    command = sys.executable, "-m", "nox", "--session", session, "--", "--board", "zybo"
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 2 and "invalid choice: 'zybo'" in done.stderr
