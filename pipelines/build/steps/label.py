"""Give a few units' cached mentions their types, and leave a small key for each row that has some."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from extractors.links import link_head
from extractors.mining import places_in_file
from extractors.records import Link
from extractors.rules.namesakes import leads_to_namesake
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.knowledge.rows import Knowledge
from pipelines.build.settings import Filters
from pipelines.build.steps import row_keys
from pipelines.build.steps.entities import NO_ENTITY, load_index
from pipelines.build.steps.gather import held_out_name
from pipelines.build.steps.typer import Typed, Typer, as_typed
from pipelines.dataset.held_out import HeldOut, load_held_out
from schemas import parquet
from schemas.keys import Keys, mix, share_of_range, text_key, text_keys
from schemas.registry import SOURCES, SPLITS
from schemas.tables import SHARD

_RULED_KINDS = pa.array(["nominal", "link"])


class Task(NamedTuple):
    number: int
    units: list[tuple[KeyedUnit, int]]  # each with the lines that stand before it in its file
    buckets: int


def plan(job: BuildJob) -> list[Task]:
    buckets, mined = row_keys.bucket_count(job), job.read("mined")
    return [
        Task(number, [(unit, mined[unit.key]["lines_before"]) for unit in units], buckets)
        for number, units in enumerate(row_keys.unit_groups(job))
    ]


def run(job: BuildJob, task: Task) -> dict[str, int] | None:
    name = row_keys.labelled_name(task.number)
    if job.has(name):
        return None
    labeller = _Labeller(job)
    all_keys = [np.empty(0, row_keys.ROW_KEY)]
    with parquet.table_writer(f"{job.work}/{name}.parquet", SHARD) as writer:
        for unit, lines_before in task.units:
            for rows, keys in labeller.rows(unit, lines_before):
                keys["task"], keys["row"] = task.number, np.arange(writer.rows, writer.rows + len(rows))
                writer.write(rows)
                all_keys.append(keys)
    keys = np.concatenate(all_keys)
    buckets = row_keys.buckets_of(keys, job.filters, task.buckets).astype(np.int16)
    drops = {f"{unit.corpus}: {reason}": count for reason, count in (+labeller.drops).items()}
    result = {
        "buckets": row_keys.write_sorted(f"{job.work}/{name}.keys", keys, buckets),
        "drops": drops,
        "unknown": {unit.path: labeller.unknown, **labeller.knowledge.unknown},
        "offered": labeller.offered,
        "labelled": labeller.knowledge.labelled,
        "types": sorted(labeller.knowledge.types),
    }
    job.write(name, result)
    return drops


def splits_of(doc_keys: Keys, filters: Filters) -> Any:
    """For each document, the index of its split. All its mentions go together."""
    draw = share_of_range(doc_keys)
    return np.select([draw < filters.dev_share, draw >= 1 - filters.test_share], [1, 2], 0)


class _Labeller:
    """Labels one unit after another, and counts across them."""

    unit: KeyedUnit
    lines_before: int

    def __init__(self, job: BuildJob) -> None:
        self.job, self.typer = job, Typer(job.ontology, job.read("vocabulary"), job.read("given_types"))
        self.knowledge = Knowledge(job, self.typer.of_user)
        self.drops: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self.offered = 0  # mentions that no rule doubts and that are not held out

    def rows(self, unit: KeyedUnit, lines_before: int) -> Iterator[tuple[pa.Table, Any]]:
        self.unit, self.lines_before = unit, lines_before
        return self._mined() if unit.is_parsed else self._labelled()

    def _mined(self) -> Iterator[tuple[pa.Table, Any]]:
        for table in parquet.read_groups(self.job.cache.table(self.unit.key, "mentions")):
            # A name or a pronoun is no drop, since no rule would have typed it.
            is_ruled, is_sound = pc.is_in(table["kind"], _RULED_KINDS), table["doubt"].is_null().to_numpy()
            self.drops.update(parquet.value_counts(table["doubt"].filter(is_ruled)))
            is_held = self._held_out().holds(table["text"])
            self.drops["held_out_sentence"] += int((is_held & is_sound & is_ruled.to_numpy()).sum())
            table = table.filter(is_sound & ~is_held)
            self.offered += len(table)
            for source, rows in (
                ("head_word", table.filter(pc.equal(table["kind"], "nominal"))),
                ("wiki_definition", self._joined(table.filter(table["target"].is_valid()))),
                *self.knowledge.rows(table, self.unit.corpus),
            ):
                if len(rows):
                    splits = splits_of(rows["doc_key"].to_numpy(), self.job.filters)
                    typed = (
                        as_typed(rows["types"]) if "types" in rows.column_names else self.typer.mined(rows)
                    )
                    yield self._finish(rows, typed, source, splits, "not_in_vocabulary")

    def _joined(self, links: pa.Table) -> pa.Table:
        """The links that the policy allows, with their entity, its types as candidates, and their head."""
        if not len(links):
            return links
        index = load_index(self.job.work)
        targets = links["target"].combine_chunks().dictionary_encode()
        numbers = index.numbers(text_keys(targets.dictionary.to_pylist()))[targets.indices.to_numpy()]
        self.drops.update({reason: int((numbers == code).sum()) for code, reason in NO_ENTITY.items()})
        links, entities = links.filter(numbers >= 0), index.entities(numbers[numbers >= 0])
        spans = zip(*(links[name].to_pylist() for name in ("text", "start", "end")), strict=True)
        anchors = [text[start:end] for text, start, end in spans]
        heads = [
            head or (0, 0) for head in map(link_head, anchors, entities["title"].to_pylist(), strict=False)
        ]
        offsets = np.array(heads, np.int32).reshape(-1, 2) + links["start"].to_numpy()[:, None]
        changed = {"head_start": offsets[:, 0], "head_end": offsets[:, 1], "candidates": entities["types"]}
        links = pa.table({**_columns(links), **changed, "entity": entities["title"]})
        has_head = offsets[:, 1] > offsets[:, 0]
        links = self._keep(links, has_head, "anchor_is_not_the_name")
        found = map(Link, *(links[name].to_pylist() for name in Link._fields), strict=True)
        types = links["candidates"].to_pylist()
        is_meant = [not leads_to_namesake(link, own) for link, own in zip(found, types, strict=True)]
        return self._keep(links, np.array(is_meant, bool), "namesake")

    def _labelled(self) -> Iterator[tuple[pa.Table, Any]]:
        unit, first = self.unit, 0
        assert unit.source and unit.split
        is_distant = unit.corpus == "crowd" and unit.source != "crowd"
        is_as_given = self.typer.passes_through(unit)
        is_exported_gold = is_distant and unit.source == "kb" and self.job.ontology is not None
        is_own_split = (is_as_given and not is_distant) or is_exported_gold  # as its makers drew it
        for table in parquet.read_groups(self.job.cache.table(unit.key, "labelled")):
            keys = mix(
                text_keys(table["text"].to_pylist()), table["start"], table["end"], SPLITS.index(unit.split)
            )
            if is_as_given:  # its place in the file makes even a repeated row a row of its own
                keys = mix(keys, text_keys(table["doc_id"].to_pylist()), np.arange(first, first + len(table)))
            first += len(table)
            table = pa.table({**_columns(table), "span_key": keys, "doc_key": keys})
            if unit.split == "train":
                is_held = self._held_out(only_excluded=is_own_split).holds(table["text"])
                table = self._keep(table, ~is_held, "held_out_sentence")
            if len(table):
                typed = self.typer.labelled(unit, table["types"], self.unknown)
                scores = self.typer.scores(unit, table["types"], table["scores"])
                table = pa.table({**_columns(table), "scores": scores, "given_by": _givers(table, typed)})
                yield self._finish(table, typed, unit.source, SPLITS.index(unit.split), "no_known_label")

    def _finish(
        self, table: pa.Table, typed: Typed, source: str, splits: Any, reason: str
    ) -> tuple[pa.Table, Any]:
        keys = np.zeros(len(table), row_keys.ROW_KEY)
        keys["id"] = mix(table["span_key"].to_numpy(), text_key(source), typed.type_key)
        origin = {"corpus": self.unit.corpus, "file": self.unit.file}
        origin = {name: pa.repeat(value, len(table)) for name, value in origin.items()}
        if not self.unit.is_parsed:  # the rows of an export keep the id and the origin that they had
            exported_ids = bytes.fromhex("".join(table["id"].drop_null().to_pylist()))
            keys["id"][table["id"].is_valid().to_numpy()] = np.frombuffer(exported_ids, ">u8")
            origin = {
                name: pc.if_else(table["corpus"].is_null(), own, table[name]) for name, own in origin.items()
            }
        elif self.lines_before:
            origin["place"] = places_in_file(table["place"], self.lines_before)
        # The user's own labels overrule the teacher, so no cap may take a name or a verdict away.
        keys["type"], keys["doc"] = keys["id"], table["doc_key"]
        if self.unit.is_parsed and source != "function":
            keys["type"], keys["phrase"] = mix(typed.type_key, text_key(source)), table["phrase_key"]
        if self.unit.is_parsed and source == "gazetteer":
            keys["type"] = mix(keys["type"], keys["phrase"], 0)
        keys["partition"] = list(SOURCES).index(source) * len(SPLITS) + splits
        keys["is_negative"] = typed.is_negative
        columns = {**_columns(table), "types": typed.types, **origin}
        rows = self._keep(shard_rows(keys["id"], columns), typed.has_types, reason)
        return rows, keys[typed.has_types]

    def _held_out(self, only_excluded: bool = False) -> HeldOut:
        return load_held_out(f"{self.job.work}/{held_out_name(self.job)}", only_excluded)

    def _keep(self, table: pa.Table, mask: Any, reason: str) -> pa.Table:
        dropped = len(table) - int(mask.sum())
        self.drops[reason] += dropped
        return table.filter(mask) if dropped else table


def _givers(table: pa.Table, typed: Typed) -> pa.ChunkedArray:
    """Those of an exported row, while they are still in step with its types."""
    in_step = pc.equal(pc.list_value_length(table["given_by"]), pc.list_value_length(typed.types))
    return pc.if_else(in_step, table["given_by"], None)


def shard_rows(ids: Keys, columns: dict[str, Any]) -> pa.Table:
    """A table with the shard schema; columns that are not given are null."""
    digits = pa.py_buffer(ids.astype(">u8").tobytes().hex().encode())
    columns = {
        **columns,
        "id": pa.Array.from_buffers(pa.binary(16), len(ids), [None, digits]).cast(pa.string()),
    }
    return pa.table({f.name: columns.get(f.name, pa.nulls(len(ids), f.type)) for f in SHARD}, SHARD)


def _columns(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))
