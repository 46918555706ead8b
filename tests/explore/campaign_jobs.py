"""Jobs for the campaign tests, in a module that worker processes can import."""

import os
import time


def held_square(job):
    """Leaves its process's number in a folder. From the fifth on, waits there for `go`."""
    folder, number = job
    (folder / f"started-{number}-{os.getpid()}").touch()
    while number >= 4 and not (folder / "go").exists():
        time.sleep(0.02)
    return {"square": number**2, "pid": os.getpid()}


def close_own_worker(_):
    """For good: after `sys.exit`, chance decides whether Dask starts the worker again."""
    from distributed import get_worker

    worker = get_worker()
    worker.loop.add_callback(worker.close, executor_wait=False)
    time.sleep(600)
