"""From mentions to their types, through Beam's RunInference."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, RunInference

from pipelines.transforms.rows import NAMESPACE, Row, count
from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled.layouts import json_record
from schemas.vocabulary import described_types, read_described_types
from typing_model.locate import READY, is_public, model_file

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

_BATCH_ROWS = 1024  # the predictor sorts these by length, and cuts them into batches of its own
# One batch at a time in a process: it already keeps the cores or the GPU busy.
_turn = threading.Lock()


class TypeMentions(beam.PTransform):
    """Sets `types` and `scores`, best first, on dicts with `text`, `start` and `end`. Other keys stay.

    `model` is any name that `ufet predict` takes. Each worker process loads it once, for all of its threads.
    `types` is a list of labels, or a file of them.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = READY,
        *,
        types: str | os.PathLike[str] | Iterable[str] | Mapping[str, str] | None = None,
        threshold: float | None = None,
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        super().__init__()
        name = os.fspath(model)
        path = model_file(name)  # so that a slip shows before the pipeline starts
        if threshold is not None and not 0 <= threshold <= 1:
            raise UfetError(f"threshold {threshold}: must be from 0 to 1")
        if isinstance(types, str | os.PathLike):
            types = read_described_types(os.fspath(types))
        labels = None if types is None else described_types(types)
        on_workers = name if is_public(name) else files.absolute(path)
        self._handler = _Handler(on_workers, labels, threshold, device, precision)

    def expand(self, mentions: beam.PCollection) -> beam.PCollection:
        return mentions | RunInference(self._handler, metrics_namespace=NAMESPACE).with_output_types(
            dict[str, Any]
        )


class _Handler(ModelHandler[Any, Any, Any]):
    def __init__(
        self,
        model: str,
        labels: dict[str, str] | None,
        threshold: float | None,
        device: str | None,
        precision: str,
    ) -> None:
        super().__init__(min_batch_size=_BATCH_ROWS, max_batch_size=_BATCH_ROWS)
        self._loading, self._labels, self._threshold = (model, device, precision), labels, threshold

    def load_model(self) -> Predictor:
        from typing_model.prediction.predictor import Predictor

        predictor = Predictor.load(*self._loading)
        if self._labels is not None:
            predictor = predictor.with_types(self._labels)
        if self._threshold is not None:
            predictor.threshold = self._threshold
        return predictor

    def run_inference(self, batch: Sequence[Row], model: Predictor, inference_args: Any = None) -> list[Row]:
        examples = list(map(_example, batch))
        with _turn:
            predictions = model.predict(examples)
        count("mentions_with_no_type", sum(not prediction.types for prediction in predictions))
        return [
            {**row, "types": list(prediction.types), "scores": list(prediction.types.values())}
            for row, prediction in zip(batch, predictions, strict=True)
        ]


def _example(row: Row) -> Example:
    keys = ("text", "start", "end")
    if not isinstance(row, Mapping) or not row.keys() >= set(keys):
        raise UfetError(f"TypeMentions takes dicts with `text`, `start` and `end`, and got {row!r:.100}")
    if row.get("head_start") is not None:  # mined: a parser may rightly cut a word, such as "lets"
        return Example(*(row[key] for key in keys))
    try:
        return json_record({key: row[key] for key in keys})[0]
    except ValueError as error:
        raise UfetError(f"TypeMentions, {row['text']!r:.100}: {error}") from error
