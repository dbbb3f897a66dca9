"""The user's cache of downloads."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from schemas.errors import OutageError, UfetError


def cache_folder() -> Path:
    """The user's cache of downloads. UFET_CACHE overrides its place."""
    return Path(os.environ.get("UFET_CACHE") or platformdirs.user_cache_dir("ufet")).expanduser().absolute()


def make_once(target: Path, make: Callable[[Path], Path]) -> Path:
    """Make `target` appear whole or not at all, however many processes ask for it at once.

    `make` is given an empty folder, and returns the folder inside it that becomes `target`.
    """
    if target.exists():
        return target
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=target.parent) as work:
                os.replace(make(Path(work)), target)
    return target


def fetch_once(what: str, target: Path, download: Callable[[Path], Path], advice: str) -> Path:
    """As `make_once`, for something that comes over the network."""

    def announced(work: Path) -> Path:
        print(f"Fetching {what} into {target}", file=sys.stderr)
        return download(work)

    try:
        return make_once(target, announced)
    except OutageError:
        raise
    except Exception as error:  # the downloaders' errors share no narrower base class
        raise UfetError(
            f"{what} could not be fetched ({error}). Check the network and that {target.parent} can be "
            f"written (UFET_CACHE moves it), or {advice}."
        ) from error
