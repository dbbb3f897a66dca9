"""`ufet clean`: give back the space of what a dataset keeps but does not use."""

import os
from typing import NamedTuple

from pipelines.dataset.cache import Cache
from pipelines.dataset.folder import BuildFolder, remove_work
from schemas import files
from schemas.lock import lock_folder
from schemas.manifest import Manifest

_KEPT = {
    "shelved": "teacher rows that were set aside",
    "answers": "a language model's answers",
    "build": "an unfinished build",
    "teach": "unfinished teaching",
}


class Freed(NamedTuple):
    what: str
    files: int
    size: int  # in bytes


def clean(dataset: str | os.PathLike[str], dry_run: bool = False) -> list[Freed]:
    """Nothing outside the folder goes, and no mining that another dataset reads from it."""
    folder = BuildFolder(os.fspath(dataset))
    Manifest.read(folder.path)  # before the lock, which would leave a trace in any folder
    with lock_folder(folder.path):
        manifest = Manifest.read(folder.path)
        if not dry_run:
            folder.sweep(manifest)
        unused = folder.cache.unused(set(manifest.mined_keys))
        found = {"mining of inputs that are not in use": unused}
        found |= {what: files.files_under(f"{folder.private}/{name}") for name, what in _KEPT.items()}
        sizes = {what: files.at_once(files.size, paths) for what, paths in found.items()}
        if not dry_run:
            files.remove_all(path for path in unused if path.endswith(".json"))  # markers first
            files.remove_all(unused)
            for name in _KEPT:
                remove_work(f"{folder.private}/{name}")
            borrowed = manifest.settings.get("cache")
            if borrowed and files.files_under(borrowed):
                Cache(borrowed).claim(folder.path, manifest.mined_keys, only_these=True)
    # What is left of a record whose rows were taken up again is not worth a line.
    return [
        Freed(what, len(each), sum(each))
        for what, each in sizes.items()
        if each and (what != _KEPT["shelved"] or any(path.endswith(".parquet") for path in found[what]))
    ]
