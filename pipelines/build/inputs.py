"""Find the files that a build names, and notice changes to them."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import xxhash

from schemas import files, labelled
from schemas.errors import UfetError
from schemas.labelled.written import PACKAGED, PACKAGED_FILES
from schemas.registry import LABELLED


@dataclass(frozen=True)
class Input:
    corpus: str
    path: str
    argument: str  # as the user gave it: this file, or a folder or glob that holds it
    split: str | None
    name: str = ""  # its path below what the corpus's files share: rows get published, and paths are private
    stamp: str = ""  # cheap to get, and changes whenever the file is touched
    digest: str = ""  # of the content, so that a copied or touched file is not mined again


def find_inputs(
    given: dict[str, tuple[str, ...]], is_output: Callable[[str], bool], earlier: list[dict[str, Any]]
) -> tuple[list[Input], list[str]]:
    """With what was passed over in folders, and why. `earlier` spares reading a file that is as it was."""
    skipped: list[str] = []
    found: dict[tuple[str, str, str | None], Input] = {}
    for corpus, arguments in given.items():
        for argument in arguments:
            pattern, split = labelled.split_of(argument) if corpus in LABELLED else (argument, None)
            if corpus == "written":
                pattern, split = PACKAGED_FILES if pattern == PACKAGED else pattern, split or "train"
            pattern = files.absolute(pattern)
            paths = [p for p in files.expand(pattern, skipped.append) if p == pattern or not is_output(p)]
            if not paths:
                raise UfetError(f"{pattern}: holds only the files of this build")
            for path in paths:
                own_split = (split or labelled.split_in_name(path)) if corpus in LABELLED else None
                found.setdefault((corpus, path, own_split), Input(corpus, path, pattern, own_split))
    known = {(entry["path"], entry["stamp"]): entry["digest"] for entry in earlier}
    shared = {corpus: _shared_folder([path for own, path, _ in found if own == corpus]) for corpus in given}

    def identified(entry: Input) -> Input:
        name, stamp = (
            entry.path.removeprefix("file://").removeprefix(shared[entry.corpus]),
            stamp_of(entry.path),
        )
        digest = known.get((entry.path, stamp)) or digest_of(entry.path)
        return replace(entry, name=name, stamp=stamp, digest=digest)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(identified, found.values())), skipped


def _shared_folder(paths: list[str]) -> str:
    folders = [path.removeprefix("file://").split("/")[:-1] for path in paths]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    return "".join(f"{names[0]}/" for names in shared)


def stamp_of(path: str) -> str:
    if not files.is_local(path):
        return files.stored_checksum(path)
    try:
        status = os.stat(files.locate(path)[1])
    except OSError as error:
        raise UfetError(f"{path}: cannot be read ({error.strerror})") from error
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def check_unchanged(path: str, stamp: str) -> None:
    """Else what was read would be cached under the key of another content."""
    if stamp_of(path) != stamp:
        raise UfetError(f"{path}: changed while it was read. Run the same command again.")


def digest_of(path: str) -> str:
    """An object store keeps a checksum of its own, which spares the download."""
    if not files.is_local(path):
        return stamp_of(path)
    with files.open_raw(path) as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()  # type: ignore[call-overload]
