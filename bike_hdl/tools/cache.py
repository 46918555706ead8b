"""Build products, kept under a digest of all that went into them."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("BIKE_HDL_CACHE") or user_cache_path("bike-hdl")).resolve()


def cache_folder(kind: str) -> Path:
    """Made if need be."""
    folder = cache_root() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot make the cache {folder} ({error.strerror})"
        raise OSError(f"{cause}: set BIKE_HDL_CACHE to another folder") from None
    return folder


def cached(kind: str, inputs: Iterable[str | bytes], build: Callable[[Path], object]) -> Path:
    """The folder that `build` filled for these inputs, now or in an earlier run."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
    folder = cache_folder(kind) / digest.hexdigest()[:20]
    # Written last, so that an interrupted build is never taken for a whole one.
    complete = folder / ".complete"
    with FileLock(folder.with_suffix(".lock")):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            complete.touch()
    return folder
