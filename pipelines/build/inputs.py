"""Find the files that a build names, notice changes to them, and cut them into units."""

import hashlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import xxhash

from extractors.parsers import ParserSettings
from extractors.readers import READERS
from extractors.records import Unit, WrongFormatError
from pipelines.build.job import Piece
from pipelines.build.settings import CORPORA, LABELLED, BuildSettings
from pipelines.versions import mining_version
from schemas import files, labelled
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.labelled.written import PACKAGED, PACKAGED_FILES

_LINKING_CORPORA = ("wikipedia", "wikilinks", "web")


@dataclass(frozen=True)
class Input:
    corpus: str
    path: str
    argument: str  # as the user gave it: this file, or a folder or glob that holds it
    split: str | None
    stamp: str = ""  # cheap to get, and changes whenever the file is touched
    digest: str = ""  # of the content, so that a copied or touched file is not mined again


def find_inputs(
    settings: BuildSettings, is_output: Callable[[str], bool], earlier: list[dict[str, Any]]
) -> list[Input]:
    found: dict[tuple[str, str, str | None], Input] = {}
    for corpus, arguments in settings.inputs.items():
        for argument in arguments:
            pattern, split = labelled.split_of(argument) if corpus in LABELLED else (argument, None)
            if corpus == "written":
                pattern, split = PACKAGED_FILES if pattern == PACKAGED else pattern, split or "train"
            pattern = files.absolute(pattern)
            paths = [path for path in files.expand(pattern) if path == pattern or not is_output(path)]
            if not paths:
                raise UfetError(f"{pattern}: holds only the files of this build")
            for path in paths:
                own_split = (split or labelled.split_in_name(path)) if corpus in LABELLED else None
                found.setdefault((corpus, path, own_split), Input(corpus, path, pattern, own_split))
    known = {(entry["path"], entry["stamp"]): entry["digest"] for entry in earlier}

    def identified(entry: Input) -> Input:
        stamp = stamp_of(entry.path)
        return replace(entry, stamp=stamp, digest=known.get((entry.path, stamp)) or digest_of(entry.path))

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(identified, found.values()))


def stamp_of(path: str) -> str:
    if not files.is_local(path):
        return files.stored_checksum(path)
    try:
        status = os.stat(files.absolute(path))
    except OSError as error:
        raise UfetError(f"{path}: cannot be read ({error.strerror})") from error
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def digest_of(path: str) -> str:
    """An object store keeps a checksum of its own, which spares the download."""
    if not files.is_local(path):
        return stamp_of(path)
    with files.open_raw(path) as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()  # type: ignore[call-overload]


@dataclass
class Plan:
    pieces: list[Piece]
    skipped: list[str]  # files of another format, each with the cause
    unreadable: list[str]  # these fail the build, once the other files are mined


def plan_pieces(inputs: list[Input], settings: BuildSettings, parser: ParserSettings | None) -> Plan:
    plan = Plan([], [], [])
    pieces: dict[str, Piece] = {}
    refusals: dict[tuple[str, str], list[str]] = {}
    served = set()
    for entry in sorted(inputs, key=lambda entry: (entry.corpus, entry.path)):
        try:
            found = list(_pieces(entry, settings, parser))
        except (WrongFormatError, labelled.NotLabelledError) as error:
            if entry.path == entry.argument:
                raise
            refusals.setdefault((entry.corpus, entry.argument), []).append(str(error))
            plan.skipped.append(str(error))
            continue
        except _UnclearInputError:
            raise
        except UfetError as error:
            plan.unreadable.append(str(error))
            found = []
        served.add((entry.corpus, entry.argument))
        if found and found[0].key in pieces:
            plan.skipped.append(f"{entry.path}: the same content as {pieces[found[0].key].path}")
        else:
            pieces.update((piece.key, piece) for piece in found)
    for (corpus, argument), causes in refusals.items():
        if (corpus, argument) not in served:
            raise UfetError(f"{argument}: holds no file for --{corpus} ({causes[0]})")
    plan.pieces = list(pieces.values())
    return plan


class _UnclearInputError(UfetError):
    """The command has to change, so nothing is mined first."""


def _pieces(entry: Input, settings: BuildSettings, parser: ParserSettings | None) -> Iterator[Piece]:
    units = [Unit(entry.path, weight=files.size(entry.path))]
    source = None
    depends_on: list[Any] = []
    if entry.corpus in CORPORA:
        units = READERS[entry.corpus].plan(entry.path)
        depends_on = [
            parser and replace(parser, model=""),
            settings.links or entry.corpus not in _LINKING_CORPORA,
        ]
    elif entry.corpus in LABELLED:
        source = _labelled_source(entry, settings)
        depends_on = [entry.split, source, settings.freebase_map and digest_of(settings.freebase_map)]
    for unit in units:
        key = fingerprint(mining_version(), entry.corpus, entry.digest, unit.start, unit.stop, depends_on)
        yield Piece(key, entry.corpus, entry.path, unit.start, unit.stop, unit.weight, source, entry.split)


def _labelled_source(entry: Input, settings: BuildSettings) -> str:
    with suppress(StopIteration):
        next(labelled.read_labelled(entry.path, settings.freebase_map, lambda place, reason: None))
    if entry.split is None:
        raise _UnclearInputError(
            f"{entry.path}: its name does not say whether it is train, dev or test. "
            f"Give it as --{entry.corpus} {entry.path}:train (or :dev, :test)."
        )
    if entry.corpus == "written":
        return "written"
    return (labelled.release_source(entry.path) or "crowd") if entry.corpus == "crowd" else "kb"
