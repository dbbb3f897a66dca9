"""Get a model's files to remote workers through the build's own folder, so they need no other network."""

import shutil
from dataclasses import replace
from pathlib import Path

from downloads.cache import cache_folder, fetch_once
from extractors.parsers import ParserSettings, load_parser
from extractors.tree import Parser
from schemas import files


def stage(path: str, target: str) -> str:
    """Copy a file or a folder into `target`, whose last part must be a digest of the content."""
    if not files.exists(f"{target}.json"):
        parent = files.absolute(path).rpartition("/")[0]
        names = [source.removeprefix(f"{parent}/") for source in files.expand(path)]
        for name in names:
            _copy(f"{parent}/{name}", f"{target}/{name}")
        files.write_json(f"{target}.json", names)
    return target


def local_copy(staged: str) -> str:
    """The staged file or folder, downloaded once for each machine."""

    def download(work: Path) -> Path:
        for name in files.read_json(f"{staged}.json"):
            if ".." not in Path(name).parts:
                _copy(f"{staged}/{name}", f"{work}/copy/{name}")
        return work / "copy"

    target = cache_folder() / "staged" / staged.rpartition("/")[2]
    return str(next(fetch_once(staged, target, download, "let the workers read it").iterdir()))


def worker_parser(settings: ParserSettings | None, staged: str | None) -> Parser:
    assert settings is not None
    return load_parser(replace(settings, model=local_copy(staged)) if staged else settings)


def _copy(source: str, target: str) -> None:
    with files.open_raw(source) as reading, files.write_atomically(target) as writing:
        shutil.copyfileobj(reading, writing)
