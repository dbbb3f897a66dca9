"""`ufet inspect`: what a build holds, gathered in one pass over its shards."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from pipelines.dataset.rows import labelled_batches
from schemas.errors import UfetError
from schemas.manifest import Manifest
from schemas.tables import SOURCES, SPLITS
from schemas.vocabulary import BINS, bin_of, normalise_type


class Sample(NamedTuple):
    before: str
    mention: str
    after: str
    types: list[str]
    corpus: str
    doc_id: str | None


@dataclass(frozen=True)
class Inspection:
    """Everything but `drops` and `notes` counts only the rows that pass the filters."""

    filters: list[str]
    rows: dict[str, dict[str, int]]  # by source, then split
    corpora: dict[str, int]
    drops: dict[str, int]
    notes: list[str]
    bins: dict[str, tuple[int, int]]  # types with an example, and all types
    top_types: dict[str, int]
    coverage: dict[str, list[float]]  # by source: the share of its labels that the top 1, 2, … types make up
    samples: dict[str, list[Sample]]


class _SourceTally:
    """Counts for one source, in memory that does not grow with its rows."""

    def __init__(self, sample_size: int, seed: int) -> None:
        self.rows = dict.fromkeys(SPLITS, 0)
        self.corpora: Counter[str] = Counter()
        self.types: Counter[str] = Counter()
        self.weights: defaultdict[str, float] = defaultdict(float)
        self.drawn: list[tuple[float, Sample]] = []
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
        for lot, row in zip(lots[lowest], batch.take(lowest).to_pylist(), strict=True):
            text, start, end = row["text"], row["start"], row["end"]
            parts = text[:start], text[start:end], text[end:]
            self.drawn.append((lot, Sample(*parts, row["labels"], row["corpus"], row["doc_id"])))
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
) -> Inspection:
    """Counts, coverage and `examples` random rows of each source, optionally of one type or source only."""
    manifest = Manifest.read(folder)
    type_name = _known_type(type_name, manifest) if type_name is not None else None
    tallies = {name: _SourceTally(examples, seed) for name in SOURCES}
    for shard in tqdm(manifest.select(source), desc="inspect", unit="shard", leave=False, disable=None):
        for batch in labelled_batches(folder, manifest, shard):
            tallies[shard.source].add(shard.split, _with_label(batch, type_name) if type_name else batch)
    tallies = {name: tally for name, tally in tallies.items() if tally.corpora}
    types: Counter[str] = sum((tally.types for tally in tallies.values()), Counter())
    return Inspection(
        filters=[f"{name} {value}" for name, value in (("type", type_name), ("source", source)) if value],
        rows={name: tally.rows for name, tally in tallies.items()},
        corpora=_ranked(sum((tally.corpora for tally in tallies.values()), Counter())),
        drops=_ranked(manifest.drops),
        notes=manifest.notes,
        bins=_bins(manifest, types),
        top_types=dict(list(_ranked(types).items())[:top]),
        coverage={name: tally.coverage() for name, tally in tallies.items() if tally.weights},
        samples={
            name: [sample for _, sample in tally.drawn] for name, tally in tallies.items() if tally.drawn
        },
    )


def _known_type(written: str, manifest: Manifest) -> str:
    name = normalise_type(written)
    if name not in manifest.types:
        advice = "".join(f"; did you mean {close}?" for close in get_close_matches(name, manifest.types, n=1))
        raise UfetError(f"{written!r} is not one of this build's types{advice}")
    return name


def _with_label(batch: pa.RecordBatch, name: str) -> pa.RecordBatch:
    labels = batch["labels"]
    return batch.take(pc.list_parent_indices(labels).filter(pc.equal(labels.flatten(), name)).unique())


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
