"""Cut the inputs into units, each with the key under which its mining is cached."""

from contextlib import suppress
from dataclasses import dataclass, field

from extractors.readers import READERS
from extractors.records import Unit, WrongFormatError
from pipelines.build.inputs import Input
from pipelines.build.job import KeyedUnit
from schemas import files, labelled
from schemas.errors import OutageError, UfetError
from schemas.keys import fingerprint
from schemas.registry import LABELLED, MINED


@dataclass
class Cut:
    units: list[KeyedUnit] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # files of another format, each with the cause
    unreadable: list[str] = field(default_factory=list)  # these fail the build, once the others are mined


class _UnclearInputError(UfetError):
    """The command has to change, so nothing is mined first."""


def cut_inputs(inputs: list[Input], methods: dict[str, str], freebase_map: str | None) -> Cut:
    """`methods` has, for each corpus, a digest of all but a file itself that decides what is cached."""
    cut = Cut()
    first_with: dict[str, str] = {}
    refusals: dict[tuple[str, str], list[str]] = {}
    served = set()
    for entry in sorted(inputs, key=lambda entry: (entry.corpus, entry.path)):
        try:
            found = _units(entry, methods[entry.corpus], freebase_map)
        except (WrongFormatError, labelled.NotLabelledError) as error:
            if entry.path == entry.argument:
                raise
            refusals.setdefault((entry.corpus, entry.argument), []).append(str(error))
            cut.skipped.append(str(error))
            continue
        except _UnclearInputError, OutageError:
            raise
        except UfetError as error:
            cut.unreadable.append(str(error))
            found = []
        served.add((entry.corpus, entry.argument))
        if found and (first := first_with.setdefault(found[0].key, entry.path)) != entry.path:
            cut.skipped.append(f"{entry.path}: the same content as {first}")
        else:
            cut.units += found
    for (corpus, argument), causes in refusals.items():
        if (corpus, argument) not in served:
            raise UfetError(f"{argument}: holds no file for --{corpus} ({causes[0]})")
    return cut


def _units(entry: Input, method: str, freebase_map: str | None) -> list[KeyedUnit]:
    is_mined = entry.corpus in MINED
    units = READERS[entry.corpus].plan(entry.path) if is_mined else [Unit("", weight=files.size(entry.path))]
    source = _labelled_source(entry, freebase_map) if entry.corpus in LABELLED else None
    return [
        KeyedUnit(
            key=fingerprint(method, entry.corpus, entry.digest, unit.start, unit.stop, source, entry.split),
            corpus=entry.corpus,
            path=entry.path,
            file=entry.name,
            is_named=entry.path == entry.argument,
            stamp=entry.stamp,
            start=unit.start,
            stop=unit.stop,
            weight=unit.weight,
            source=source,
            split=entry.split,
        )
        for unit in units
    ]


def _labelled_source(entry: Input, freebase_map: str | None) -> str:
    with suppress(StopIteration):
        next(labelled.read_labelled(entry.path, freebase_map, lambda place, reason: None))
    if entry.split is None:
        raise _UnclearInputError(
            f"{entry.path}: its name does not say whether it is train, dev or test. "
            f"Give it as --{entry.corpus} {entry.path}:train (or :dev, :test)."
        )
    if entry.corpus == "written":
        return "written"
    return (labelled.release_source(entry.path) or "crowd") if entry.corpus == "crowd" else "kb"
