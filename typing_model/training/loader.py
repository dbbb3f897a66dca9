"""Training batches. A step's batch depends on the seed and the step alone, so resuming needs no state."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from schemas.errors import UfetError
from schemas.example import Example
from typing_model.groups import RowStream, examples_of
from typing_model.training.plan import RULE_GROUPS, Stage

Inputs = dict[str, Any]
Encode = Callable[[Sequence[Example]], Inputs]
_ROUND_STEPS = 16  # steps whose rows are sorted by length together


class Labels(NamedTuple):
    """A batch's targets, sparse: entry i gives type `types[i]` of row `rows[i]` the value `values[i]`."""

    rows: Tensor
    types: Tensor
    values: Tensor
    by_rule: Tensor  # for each row: a rule labelled it, so it lacks types that hold
    by_teacher: Tensor
    by_writer: Tensor
    verdicts: Sequence[dict[str, bool]] = ()  # for each row, on any short list of types that it was asked


class Batch(NamedTuple):
    inputs: Inputs
    labels: Labels


class StageBatches(Dataset):
    """Item i is one process's share of the batches in the i-th round of a stage."""

    def __init__(
        self,
        stage: Stage,
        streams: dict[str, RowStream],
        used: dict[str, int],
        types: list[str],
        encode: Encode,
        *,
        seed: int = 0,
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        """`used` has the rows of each stream that earlier stages read."""
        self.stage, self.streams, self.used, self.encode = stage, streams, used, encode
        self.seed, self.rank, self.processes = seed, rank, processes
        self.types = pa.array(types, pa.string())
        # A longer round would hold a small group's rows twice, and sorting would put both in one batch.
        steps_in_a_pass = min(streams[group].rows // rows for group, rows in stage.draws.items())
        self.round_steps = max(1, min(_ROUND_STEPS, steps_in_a_pass))

    def __len__(self) -> int:
        return -(-self.stage.steps // self.round_steps)

    def __getitem__(self, index: int) -> list[Batch]:
        first_step = index * self.round_steps
        steps = min(self.round_steps, self.stage.steps - first_step)
        tables, places, offset = [], [], 0
        for group, rows in self.stage.draws.items():
            tables.append(self.streams[group].read(self.used.get(group, 0) + first_step * rows, steps * rows))
            lengths = pc.binary_length(tables[-1]["text"]).to_numpy()
            places.append(offset + np.argsort(lengths, kind="stable").reshape(steps, rows))
            offset += steps * rows
        mine = slice(self.rank, None, self.processes)
        order = np.random.default_rng([self.seed, index]).permutation(steps)
        by_step = np.concatenate(places, axis=1)[order, mine]
        groups = np.repeat(list(self.stage.draws), list(self.stage.draws.values()))[mine]
        return self._batches(
            pa.concat_tables(tables, promote_options="default").take(by_step.ravel()), groups
        )

    def _batches(self, table: pa.Table, groups: np.ndarray) -> list[Batch]:
        names, scores = (table[column].combine_chunks() for column in ("types", "scores"))
        types = pc.index_in(names.flatten(), self.types)
        if types.null_count:
            stranger = names.flatten().filter(types.is_null())[0]
            raise UfetError(f"a shard has the type {stranger}, which the manifest's vocabulary lacks")
        rows = pc.list_parent_indices(names).to_numpy()
        values = np.ones(len(rows), np.float32)
        values[scores.is_valid().to_numpy(zero_copy_only=False)[rows]] = scores.flatten().to_numpy()
        examples, size, ids = examples_of(table, with_types=False), len(groups), types.to_numpy()
        by_rule, by_teacher, by_writer = (
            torch.tensor(np.isin(groups, names)) for names in (RULE_GROUPS, "teacher", "written")
        )
        verdicts = _verdicts(table)
        batches = []
        for start in range(0, len(table), size):
            own = slice(*np.searchsorted(rows, [start, start + size]))
            entries = (
                torch.tensor(rows[own] - start),
                torch.tensor(ids[own]).long(),
                torch.tensor(values[own]),
            )
            labels = Labels(*entries, by_rule, by_teacher, by_writer, verdicts[start : start + size])
            batches.append(Batch(self.encode(examples[start : start + size]), labels))
        return batches

    def from_step(self, step: int, workers: int = 0, pin_memory: bool = False) -> Iterator[Batch]:
        first_round, skipped = divmod(step, self.round_steps)
        rounds = DataLoader(
            self,
            batch_size=None,
            sampler=range(first_round, len(self)),
            collate_fn=list,
            num_workers=workers,
            pin_memory=pin_memory,
            # A forked worker could not use the threads of fsspec's cloud clients.
            multiprocessing_context="spawn" if workers else None,
        )
        return islice(chain.from_iterable(rounds), skipped, None)


def _verdicts(table: pa.Table) -> list[dict[str, bool]]:
    if "true_types" not in table.column_names:
        return [{}] * len(table)
    lists = zip(table["true_types"].to_pylist(), table["false_types"].to_pylist(), strict=True)
    return [dict.fromkeys(false or (), False) | dict.fromkeys(true or (), True) for true, false in lists]
