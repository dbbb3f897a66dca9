"""Which source gave each label of a row, and whether the teacher bears it out."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemas import keys


def mention_keys(batch: pa.RecordBatch) -> keys.Keys:
    texts = keys.text_keys(batch["text"].to_pylist())
    return keys.mix(texts, batch["start"].to_numpy(), batch["end"].to_numpy())


def _type_keys(names: Any) -> keys.Keys:
    coded = pc.dictionary_encode(names)
    return keys.text_keys(coded.dictionary.to_pylist())[coded.indices.to_numpy()]


def _given(batch: pa.RecordBatch) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """For each label that has a named giver: its row, its type and that name."""
    if "given_by" not in batch.schema.names:  # format 1
        return np.empty(0, int), pa.array([], pa.string()), pa.array([], pa.string())
    rows = np.flatnonzero(batch["given_by"].is_valid().to_numpy(zero_copy_only=False))
    types, givers = batch["types"].take(rows), batch["given_by"].take(rows).flatten()
    labels = pc.list_parent_indices(givers).to_numpy()
    return (
        rows[pc.list_parent_indices(types).to_numpy()[labels]],
        types.flatten().take(labels),
        givers.flatten(),
    )


def _labelled(batch: pa.RecordBatch) -> tuple[np.ndarray, pa.Array]:
    return pc.list_parent_indices(batch["labels"]).to_numpy(), batch["labels"].flatten()


class TeacherLabels:
    """The teacher's rows as hashes: eight bytes for each row and for each label."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        mentions, labels = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
        for batch in batches:
            mentions.append(mention_keys(batch))
            stored, lent = (
                keys.mix(mentions[-1][rows], _type_keys(types))
                for rows, types, *_ in (_labelled(batch), _given(batch))
            )
            labels.append(np.setdiff1d(stored, lent))  # what a source lent the teacher proves nothing
        self._mentions, self._labels = np.sort(np.concatenate(mentions)), np.sort(np.concatenate(labels))

    def verdicts(self, source: str, batch: pa.RecordBatch) -> pa.Table:
        """For each row and giver: whether the teacher typed the mention, and gave none of those types."""
        rows, types, givers = _given(batch)
        if not len(rows):
            rows, types = _labelled(batch)
            givers = pa.repeat(source, len(rows))
        is_taught = agrees = np.zeros(len(rows), bool)
        if len(self._mentions):
            mentions = mention_keys(batch)[rows]
            is_taught = keys.find(self._mentions, mentions) >= 0
            agrees = keys.find(self._labels, keys.mix(mentions, _type_keys(types))) >= 0
        labels = pa.table({"row": rows, "giver": givers, "is_taught": is_taught, "agrees": agrees})
        found = labels.group_by(["row", "giver", "is_taught"]).aggregate([("agrees", "any")])
        conflicts = pc.and_not(found["is_taught"], found["agrees_any"])
        return found.select(["row", "giver", "is_taught"]).append_column("conflicts", conflicts)

    def conflicting(self, source: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        if source == "teacher":
            return batch[:0]
        rows = self.verdicts(source, batch).filter(pc.field("conflicts"))["row"]
        return batch.take(np.unique(rows.to_numpy()))
