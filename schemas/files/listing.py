"""The files that a user means by a file, a folder or a glob."""

import glob
import logging
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import fsspec

from schemas.errors import UfetError
from schemas.files.places import is_local, reaching, retried, spell

type OnSkip = Callable[[str], object]


def _warn(cause: str) -> None:
    logging.getLogger("ufet").warning("Skipped %s", cause)


def expand(pattern: str, on_skip: OnSkip = _warn) -> list[str]:
    """Sorted, and without hidden files. Links are followed, and no folder is read twice.

    `on_skip` is told "path: cause" for each entry that is no readable file or folder.
    """
    with reaching(pattern) as (filesystem, inner):
        if is_local(pattern):
            found = set(_on_disk(inner, lambda path, cause: on_skip(f"{spell(filesystem, path)}: {cause}")))
        else:
            found = retried(_in_store)(filesystem, inner)
        if not found:
            cause = "the folder holds no files" if filesystem.exists(inner) else "no such file or folder"
            raise UfetError(f"{pattern}: {cause}")
        return [spell(filesystem, name) for name in sorted(found)]


def _in_store(filesystem: fsspec.AbstractFileSystem, inner: str) -> set[str]:
    is_glob = glob.has_magic(inner) and not filesystem.exists(inner)
    return {
        name
        for match in (filesystem.glob(inner) if is_glob else [inner])
        for name in filesystem.find(match)
        # A store's web console marks a folder by an empty object whose name ends in a slash.
        if "/." not in name.removeprefix(match) and not name.endswith("/")
    }


def _on_disk(pattern: str, skip: Callable[[str, str], object]) -> Iterator[str]:
    if os.path.exists(pattern):
        if not (os.path.isfile(pattern) or os.path.isdir(pattern)):
            raise OSError("a pipe or a device, where a file is needed")
        return _walk([pattern], skip)
    # Brackets in the name of a folder that exists, such as the working folder, are no glob.
    root = (
        next((folder for folder in Path(pattern).parents if folder.exists()), Path()).as_posix().rstrip("/")
    )
    rest = pattern.removeprefix(root)
    pattern = glob.escape(root) + rest
    if "/**" not in rest:
        return _walk([Path(match).as_posix() for match in sorted(glob.glob(pattern))], skip)
    # Python's own ** would follow a loop of links round and round.
    tops = glob.glob(glob.escape(root) + (rest.partition("/**")[0] or "/"))
    wanted = re.compile(glob.translate(pattern, recursive=True, seps="/"))
    return (
        path
        for path in _walk([Path(top).as_posix() for top in sorted(tops)], skip)
        if any(wanted.match(part.as_posix()) for part in (Path(path), *Path(path).parents))
    )


def _walk(tops: list[str], skip: Callable[[str, str], object]) -> Iterator[str]:
    """Links wait at the back of the queue, so that a folder with two names is read under its own."""
    waiting, seen = deque(tops), set()
    while waiting:
        path = waiting.popleft()
        if os.path.isfile(path):
            yield path
        elif not os.path.isdir(path):
            skip(path, "not a plain file" if os.path.exists(path) else "a link that leads nowhere")
        elif (real := Path(path).resolve()) not in seen:
            seen.add(real)
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name)
            except OSError as error:
                skip(path, f"cannot be read ({error.strerror})")
                continue
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                child = f"{path.rstrip('/')}/{entry.name}"
                if not entry.is_symlink():
                    waiting.appendleft(child)
                elif not real.is_relative_to(os.path.realpath(child)):  # else it leads up, and round again
                    waiting.append(child)
