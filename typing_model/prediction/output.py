"""What the commands print and write."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
import numpy as np
import orjson
from rich.console import Console
from rich.table import Table
from tqdm import tqdm

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.vocabulary import BINS

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Prediction

_HEADINGS = {"precision": "P", "recall": "R", "f1": "F1", "mrr": "MRR"}
_TOTALS = {"accuracy": "strict accuracy", "micro_f1": "micro F1", "calibration_error": "calibration error"}
_SCORE_ROWS_A_GROUP = 512


def progress[T](mentions: Iterable[T]) -> Iterable[T]:
    return tqdm(mentions, unit=" mentions", disable=None, leave=False)


def protect_inputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    read = {path for pattern in inputs if pattern for path in files.expand(pattern)}
    for path in outputs:
        if path and files.absolute(path) in read:
            raise UfetError(f"{path}: is also an input; write to another file")


def print_metrics(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(orjson.dumps(report, option=orjson.OPT_INDENT_2))
        return
    shown = [name for name in _HEADINGS if name in report]
    table = Table("", box=None)
    for name in shown:
        table.add_column(_HEADINGS[name], justify="right")
    rows = {"all": report} | {name.replace("_", "-"): report[name] for name in BINS}
    rows |= {f"{kind}s": scores for kind, scores in report.get("by_kind", {}).items()}
    rows |= {f"{often} in training": scores for often, scores in report.get("by_frequency", {}).items()}
    for title, scores in rows.items():
        if title == "all" or any(scores.values()):  # a class that is neither gold nor predicted is left out
            table.add_row(
                title, *(f"{scores[n]:.3f}" if n == "mrr" else f"{100 * scores[n]:.1f}" for n in shown)
            )
    Console().print(table)
    totals = [f"{title} {100 * report[name]:.1f}" for name, title in _TOTALS.items() if name in report]
    if "threshold" in report:
        totals.append(f"threshold {report['threshold']:.3f}")
    click.echo(f"{report['examples']:,} mentions; {', '.join(totals)}")


def saving_scores(
    path: str, types: list[str], scored: Iterator[tuple[Example, np.ndarray]]
) -> Iterator[tuple[Example, np.ndarray]]:
    """Pass the rows on, and write them as Parquet. Its metadata has the types, in the scores' order."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {"id": pa.string(), "gold": pa.list_(pa.string()), "scores": pa.list_(pa.float32())}
    schema = pa.schema(columns, metadata={"types": orjson.dumps(types)})
    with files.write_atomically(path) as stream, pq.ParquetWriter(stream, schema) as writer:
        while rows := list(islice(scored, _SCORE_ROWS_A_GROUP)):
            examples, scores = zip(*rows, strict=True)
            writer.write_table(
                pa.table([[e.id for e in examples], [e.types for e in examples], scores], schema)
            )
            yield from rows


def _json_line(prediction: Prediction) -> bytes:
    record = {
        "text": prediction.text,
        "start": prediction.start,
        "end": prediction.end,
        "mention": prediction.mention,
        "types": list(prediction.types),
        "scores": [round(score, 4) for score in prediction.types.values()],
    }
    return orjson.dumps({"id": prediction.id, **record} if prediction.id else record) + b"\n"


def write_predictions(predictions: Iterable[Prediction], out: str | None, as_json: bool) -> None:
    if out:
        with files.write_atomically(out) as stream:
            for prediction in progress(predictions):
                stream.write(_json_line(prediction))
        return
    for prediction in predictions:
        if as_json:
            click.echo(_json_line(prediction), nl=False)
        else:
            types = ", ".join(f"{name} {score:.2f}" for name, score in prediction.types.items())
            click.echo(f"{click.style(prediction.mention, bold=True)}: {types or '(no type)'}")
