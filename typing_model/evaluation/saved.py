"""Predictions and scores in files."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

import numpy as np
import orjson

from schemas import files, outputs
from schemas.errors import UfetError
from schemas.example import Example
from schemas.vocabulary import normalise_type
from typing_model.evaluation.metrics import Outcome
from typing_model.evaluation.result import Result

_SCORE_ROWS_A_GROUP = 512
_PLACE = ("text", "start", "end", "mention")


def _holds_our_predictions(path: str) -> bool:
    """Another program's file in Choi's format lacks the sentences."""
    with files.open_bytes(path) as stream:
        if not stream.read(5).startswith(b'{\n  "'):  # so that no large file of another kind is read whole
            return False
    return all(entry.keys() == {"gold", "pred", *_PLACE} for entry in files.read_json(path).values())


PREDICTIONS = outputs.Kind("predictions", outputs.Format("json", (".json",), _holds_our_predictions))
SCORES = outputs.Kind("scores", outputs.parquet("id", "gold", "scores"))


def _place(example: Example) -> dict[str, Any]:
    return {name: getattr(example, name) for name in _PLACE}


def write_predictions(output: outputs.Output, result: Result) -> None:
    """Choi's format: ids with their gold and predicted types. An id that is missing or taken is numbered."""
    written: dict[str, Any] = {}
    for number, (example, decision) in enumerate(zip(result.examples, result.decisions, strict=True), 1):
        key = example.id
        while not key or key in written:
            key = f"{key}#{number}"
        written[key] = {"gold": example.types, "pred": list(decision), **_place(example)}
    with output.open() as stream:
        stream.write(orjson.dumps(written, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def read_predictions(path: str) -> dict[str, Outcome]:
    """A file in Choi's format, by id."""
    stored = files.read_json(path)
    if not isinstance(stored, dict) or not stored:
        raise UfetError(f'{path}: expected one JSON object of ids, each with "gold" and "pred" lists')
    outcomes = {}
    for key, entry in stored.items():
        lists = [entry.get(name) if isinstance(entry, dict) else None for name in ("gold", "pred")]
        if not all(isinstance(names, list) and all(isinstance(n, str) for n in names) for names in lists):
            raise UfetError(f'{path}, example {key}: needs "gold" and "pred", each a list of types')
        gold, predicted = (list(map(normalise_type, entry[name])) for name in ("gold", "pred"))
        outcomes[key] = Outcome.of(gold, predicted)
    return outcomes


def read_paired(paths: list[str]) -> dict[str, list[Outcome]]:
    """Each file's outcomes in the first file's order. All must hold the same mentions and gold types."""
    read = {path: read_predictions(path) for path in paths}
    first = read[paths[0]]
    for path, outcomes in read.items():
        if strangers := first.keys() ^ outcomes.keys():
            raise UfetError(
                f"{path} and {paths[0]}: only one has example {min(strangers)}, so they do not pair"
            )
        for key, outcome in outcomes.items():
            if outcome.gold != first[key].gold:
                raise UfetError(f"{path} and {paths[0]}: the gold types of example {key} differ")
    return {path: [outcomes[key] for key in first] for path, outcomes in read.items()}


def saving_scores(
    output: outputs.Output, types: list[str], scored: Iterable[tuple[Example, np.ndarray]]
) -> Iterator[tuple[Example, np.ndarray]]:
    """Pass the rows on, and write them as Parquet. Its metadata has the types, in the scores' order."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, number = pa.string(), pa.int32()
    columns = {"id": text, "text": text, "start": number, "end": number, "mention": text}
    columns |= {"gold": pa.list_(text), "scores": pa.list_(pa.float32())}
    schema = pa.schema(columns, metadata={"types": orjson.dumps(types)})
    with output.open() as stream, pq.ParquetWriter(stream, schema) as writer:
        for rows in batched(scored, _SCORE_ROWS_A_GROUP, strict=False):
            records = [{"id": e.id, **_place(e), "gold": e.types, "scores": scores} for e, scores in rows]
            writer.write_table(pa.Table.from_pylist(records, schema))
            yield from rows
