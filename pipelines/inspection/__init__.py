"""`ufet inspect`: what a build holds, gathered as its shards stream by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from extractors.readers.prose import tidy
from pipelines.dataset.rows import labelled_batches
from pipelines.dataset.trace import origin_of
from pipelines.inspection.conflicts import TeacherLabels
from schemas.errors import UfetError
from schemas.manifest import Manifest, Shard
from schemas.registry import SOURCES, SPLITS
from schemas.vocabulary import BINS, bin_of, normalise_type


class Sample(NamedTuple):
    before: str
    mention: str
    after: str
    types: list[str]
    corpus: str
    doc_id: str | None
    id: str
    split: str
    givers: list[str]  # the gazetteers and functions that gave its types
    path: str | None
    place: str | None
    taught: list[str] | None = None  # the teacher's types, where they conflict


@dataclass
class Labeller:
    """A source of labels, or one of a source's gazetteers or functions."""

    source: str
    name: str
    share: float | None  # of the build's mined mentions that it labelled, before duplicates and caps
    rows: int = 0
    taught: int = 0  # rows whose mention the teacher typed too
    conflicts: int = 0  # those where the teacher gave none of its types


@dataclass(frozen=True)
class Inspection:
    """Everything but `drops`, `notes` and a labeller's `share` counts only the rows that pass the filters."""

    filters: list[str]
    rows: dict[str, dict[str, int]]  # by source, then split
    corpora: dict[str, int]
    drops: dict[str, int]
    notes: list[str]
    bins: dict[str, tuple[int, int]]  # types with an example, and all types
    top_types: dict[str, int]
    coverage: dict[str, list[float]]  # by source: the share of its labels that the top 1, 2, … types make up
    labellers: list[Labeller]
    samples: dict[str, list[Sample]]


class _SourceTally:
    """Counts for one source, in memory that does not grow with its rows."""

    def __init__(self, sample_size: int, seed: int) -> None:
        self.rows = dict.fromkeys(SPLITS, 0)
        self.corpora: Counter[str] = Counter()
        self.types: Counter[str] = Counter()
        self.weights: defaultdict[str, float] = defaultdict(float)
        self.drawn: list[tuple[float, dict[str, Any]]] = []
        self._sample_size = sample_size
        self._random = np.random.default_rng(seed)

    def add(self, split: str, batch: pa.RecordBatch) -> None:
        self.rows[split] += len(batch)
        self.corpora.update(
            {pair["values"]: pair["counts"] for pair in batch["corpus"].value_counts().to_pylist()}
        )
        labels = batch["labels"]
        owners = pc.list_parent_indices(labels).to_numpy()
        # As in the paper's figure 2, each of a row's n types counts 1/n.
        flat = pa.table({"type": labels.flatten(), "weight": 1 / np.bincount(owners)[owners]})
        for group in flat.group_by("type").aggregate([("weight", "sum"), ("weight", "count")]).to_pylist():
            self.types[group["type"]] += group["weight_count"]
            self.weights[group["type"]] += group["weight_sum"]
        # The rows with the lowest random lots are a uniform sample.
        lots = self._random.random(len(batch))
        lowest = np.argsort(lots)[: self._sample_size]
        rows = (row | {"split": split} for row in batch.take(lowest).to_pylist())
        self.drawn += zip(lots[lowest], rows, strict=True)
        self.drawn = sorted(self.drawn, key=lambda pair: pair[0])[: self._sample_size]

    def coverage(self) -> list[float]:
        weights = np.sort(list(self.weights.values()))[::-1]
        return (weights.cumsum() / weights.sum()).tolist()


def inspect_build(
    folder: str,
    type_name: str | None = None,
    source: str | None = None,
    examples: int = 5,
    top: int = 20,
    seed: int = 0,
    *,
    row: str | None = None,
    phrase: str | None = None,
    conflicts: bool = False,
) -> Inspection:
    """Counts, coverage and `examples` random rows of each source, among the rows that pass every filter."""
    manifest = Manifest.read(folder)
    type_name = _known_type(type_name, manifest) if type_name is not None else None
    if conflicts and not manifest.select("teacher"):
        raise UfetError(f"{folder}: has no teacher rows to conflict with. Run `ufet teach` first.")

    def batches(source: str | None) -> Iterator[tuple[Shard, pa.RecordBatch]]:
        for shard in tqdm(manifest.select(source), desc="inspect", unit="shard", leave=False, disable=None):
            yield from ((shard, batch) for batch in labelled_batches(folder, manifest, shard))

    teacher = TeacherLabels(batch for _, batch in batches("teacher"))
    tallies = {name: _SourceTally(examples, seed) for name in SOURCES}
    labellers = {
        (e["source"], e["name"]): Labeller(e["source"], e["name"], e["labelled"] / max(1, e["offered"]))
        for e in manifest.coverage
        if source in (None, e["source"])
    }
    for shard, batch in batches(source):
        batch = _matching(batch, type_name, row, phrase)
        if conflicts:
            batch = teacher.conflicting(shard.source, batch)
        tallies[shard.source].add(shard.split, batch)
        if shard.source != "teacher":
            _count_verdicts(labellers, shard.source, teacher.verdicts(shard.source, batch))
    tallies = {name: tally for name, tally in tallies.items() if tally.corpora}
    if row is not None and not tallies:
        raise UfetError(f"{folder}: no row has the id {row!r}")
    samples = {
        name: [_sample(manifest, row) for _, row in tally.drawn]
        for name, tally in tallies.items()
        if tally.drawn
    }
    if conflicts:
        samples = _with_taught(samples, (batch for _, batch in batches("teacher")))
    filters = {"type": type_name, "source": source, "id": row, "phrase": phrase}
    types: Counter[str] = sum((tally.types for tally in tallies.values()), Counter())
    return Inspection(
        filters=[f"{name} {value!r}" for name, value in filters.items() if value]
        + ["a conflict with the teacher"] * conflicts,
        rows={name: tally.rows for name, tally in tallies.items()},
        corpora=_ranked(sum((tally.corpora for tally in tallies.values()), Counter())),
        drops=_ranked(manifest.drops),
        notes=manifest.notes,
        bins=_bins(manifest, types),
        top_types=dict(list(_ranked(types).items())[:top]),
        coverage={name: tally.coverage() for name, tally in tallies.items() if tally.weights},
        labellers=list(labellers.values()),
        samples=samples,
    )


def _matching(
    batch: pa.RecordBatch, type_name: str | None, row: str | None, phrase: str | None
) -> pa.RecordBatch:
    if row is not None:
        batch = batch.filter(pc.equal(batch["id"], row.strip()))
    if phrase is not None:
        # Mining tidies a text's spaces and quotes, so the user's own copy of it gets the same treatment.
        spellings = (
            pc.match_substring(batch["text"], p, ignore_case=True) for p in (phrase, tidy(phrase) or phrase)
        )
        batch = batch.filter(pc.or_(*spellings))
    if type_name is not None:
        labels = batch["labels"]
        batch = batch.take(
            pc.list_parent_indices(labels).filter(pc.equal(labels.flatten(), type_name)).unique()
        )
    return batch


def _count_verdicts(labellers: dict[tuple[str, str], Labeller], source: str, verdicts: pa.Table) -> None:
    sums = verdicts.group_by("giver").aggregate(
        [("row", "count"), ("is_taught", "sum"), ("conflicts", "sum")]
    )
    for found in sums.to_pylist():
        labeller = labellers.setdefault((source, found["giver"]), Labeller(source, found["giver"], None))
        labeller.rows += found["row_count"]
        labeller.taught += found["is_taught_sum"]
        labeller.conflicts += found["conflicts_sum"]


def _parts(row: dict[str, Any]) -> tuple[str, str, str]:
    text, start, end = row["text"], row["start"], row["end"]
    return text[:start], text[start:end], text[end:]


def _sample(manifest: Manifest, row: dict[str, Any]) -> Sample:
    givers = sorted({name for names in row.get("given_by") or () for name in names})
    about = (row[name] for name in ("labels", "corpus", "doc_id", "id", "split"))
    return Sample._make([*_parts(row), *about, givers, *origin_of(manifest, row), None])


def _own_labels(row: dict[str, Any]) -> list[str]:
    lent = {name for name, givers in zip(row["types"], row.get("given_by") or (), strict=False) if givers}
    return [name for name in row["labels"] if name not in lent]


def _with_taught(
    samples: dict[str, list[Sample]], teacher_batches: Iterable[pa.RecordBatch]
) -> dict[str, list[Sample]]:
    texts = pa.array(["".join(sample[:3]) for drawn in samples.values() for sample in drawn], pa.string())
    taught = {
        _parts(row): _own_labels(row)
        for batch in teacher_batches
        for row in batch.filter(pc.is_in(batch["text"], texts)).to_pylist()
    }
    return {name: [s._replace(taught=taught[s[:3]]) for s in drawn] for name, drawn in samples.items()}


def _known_type(written: str, manifest: Manifest) -> str:
    name = normalise_type(written)
    if name not in manifest.types:
        advice = "".join(f"; did you mean {close}?" for close in get_close_matches(name, manifest.types, n=1))
        raise UfetError(f"{written!r} is not one of this build's types{advice}")
    return name


def _bins(manifest: Manifest, seen: Counter[str]) -> dict[str, tuple[int, int]]:
    if manifest.ontology == "ufet":
        members = {name: [each for each in manifest.types if bin_of(each) == name] for name in BINS}
    else:
        members = {manifest.ontology: manifest.types}
    return {
        name: (sum(each in seen for each in types), len(types)) for name, types in members.items() if types
    }


def _ranked(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
