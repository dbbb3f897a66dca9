"""Types for mentions, from any saved model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch

from schemas.errors import UfetError
from schemas.example import Example
from schemas.ontology import OTHER
from schemas.vocabulary import described_types
from typing_model.hardware import autocast, choose_device, has_bf16, has_int8, run_batches, to_device
from typing_model.locate import PACKAGED, READY
from typing_model.mentions import Given, examples_of
from typing_model.models.interface import TypingModel
from typing_model.prediction.int8 import quantise
from typing_model.prediction.label_sets import LabelSet, parents
from typing_model.store import Header, load_model

_CHUNK_ROWS = 1024  # sorted by length together; their scores are all that is held at once
_CPU_BATCH, _GPU_BATCH = 64, 256


@dataclass(frozen=True)
class Prediction:
    text: str
    start: int
    end: int
    types: dict[str, float]  # best first
    id: str = ""

    @property
    def mention(self) -> str:
        return self.text[self.start : self.end]


class Predictor:
    def __init__(self, model: TypingModel, header: Header, device: torch.device, precision: str) -> None:
        self.model, self.header, self.device, self.precision = model, header, device, precision
        self._origin: tuple[Any, ...] | None = None  # the arguments that load it again
        self._chosen_threshold: float | None = None
        self._ask(None)

    @property
    def threshold(self) -> float:
        """The caller's, once set. Until then the model's, for the question that it is asked."""
        return self._own_threshold if self._chosen_threshold is None else self._chosen_threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._chosen_threshold = value

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str] = READY,
        device: str | torch.device | None = None,
        precision: str = "auto",
        *,
        exhaustive: bool = False,
    ) -> Predictor:
        """`precision` is auto, fp32, bf16 or int8. `exhaustive` makes LITE pass over its shortlist."""
        chosen = choose_device(device)
        name = os.fspath(folder)
        model, header, _ = load_model(name)
        origin = (
            os.path.abspath(name) if name not in PACKAGED and os.path.exists(name) else name,
            device,
            precision,
            exhaustive,
        )
        if exhaustive:
            model.drop_shortlist()
        model.prepare_to_predict()
        can_quantise = has_int8(chosen) and bool(model.quantisable())
        if precision == "auto":
            fast = model.suits_bf16 and has_bf16(chosen)
            precision = "int8" if can_quantise else "bf16" if fast else "fp32"
        if precision not in ("fp32", "bf16", "int8"):
            raise UfetError(f"precision {precision}: choose auto, fp32, bf16 or int8")
        if precision == "int8":
            if not can_quantise:
                raise UfetError("precision int8 needs an x86 CPU and a BERT or RoBERTa backbone")
            quantise(model)
        predictor = cls(model.to(chosen), header, chosen, precision)
        predictor._origin = origin
        return predictor

    def with_types(self, labels: Iterable[str] | Mapping[str, str]) -> Predictor:
        """The same model for other labels: words, `name: description`, or paths such as /person/artist."""
        other = copy(self)
        other._ask(described_types(labels))
        return other

    def __copy__(self) -> Predictor:
        """It shares the model, which `__reduce__` would load again."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the name of the model and no weights, so its reader must reach that model too."""
        if self._origin is None:
            raise TypeError("only a Predictor from Predictor.load can be pickled")
        return _loaded_again, (*self._origin, self._described, self._chosen_threshold)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        """A row of probabilities for each example, with a column for each of `types`."""
        for example in examples:
            if not 0 <= example.start < example.end <= len(example.text):
                raise UfetError(f"{example.text[:60]!r}: no mention from {example.start} to {example.end}")
        scores = np.empty((len(examples), len(self.types)), np.float32)
        order = sorted(range(len(examples)), key=lambda row: -len(examples[row].text))
        size = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH

        def fill(rows: list[int]) -> None:
            with torch.inference_mode(), autocast(self.device, self.precision):
                inputs = to_device(self.model.encode([examples[row] for row in rows]), self.device)
                found = self._scorer(inputs).float().cpu().numpy()
            scores[rows] = self._label_set.label_scores(found) if self._label_set else found

        batches = [order[start : start + size] for start in range(0, len(order), size)]
        run_batches(fill, batches, side_by_side=self.device.type == "cpu" and self.model.has_short_batches)
        return scores

    def scored(self, examples: Iterable[Example]) -> Iterator[tuple[Example, np.ndarray]]:
        """Each example with its row of `score`, in order and in flat memory."""
        remaining = iter(examples)
        while chunk := list(islice(remaining, _CHUNK_ROWS)):
            yield from zip(chunk, self.score(chunk), strict=True)

    def fallback(self, scores: np.ndarray) -> int | None:
        """The column to answer with when no type passes the threshold."""
        if OTHER in self.columns:
            return self.columns[OTHER]
        return int(scores.argmax()) if self.always_answers else None

    def decide(self, scores: np.ndarray) -> dict[str, float]:
        """The types that one row of scores predicts, best first. A path brings its parents."""
        passed = np.flatnonzero(scores > self.threshold).tolist()
        if not passed and (fallback := self.fallback(scores)) is not None:
            passed = [fallback]
        above = (self.columns.get(parent) for column in passed for parent in parents(self.types[column]))
        chosen = sorted({*passed, *(column for column in above if column is not None)})
        return {
            self.types[column]: float(scores[column]) for column in sorted(chosen, key=lambda c: -scores[c])
        }

    def stream(self, mentions: Given | Iterable[Given]) -> Iterator[Prediction]:
        """A prediction for each example or record, and for each {mention} of each string, in order."""
        given = [mentions] if isinstance(mentions, str | Example | Mapping) else mentions
        for example, scores in self.scored(example for each in given for example in examples_of(each)):
            yield Prediction(example.text, example.start, example.end, self.decide(scores), example.id)

    def predict(self, mentions: Given | Iterable[Given]) -> list[Prediction]:
        return list(self.stream(mentions))

    def _ask(self, described: dict[str, str] | None) -> None:
        """About these types from now on, or about the model's own."""
        self._described, self._label_set, names = described, None, None
        self.types = self.header.types if described is None else list(described)
        self.columns = {name: column for column, name in enumerate(self.types)}
        self._own_threshold = self.header.threshold
        self.always_answers = self.model.always_answers and self.header.always_answers
        if described is not None:
            self._label_set = LabelSet(self.types, self.model.free_names())
            if not (names := self._label_set.nouns):
                raise UfetError(f"the list of types needs a label other than {OTHER}")
            if self.model.judges(names):
                names, self.always_answers = self._label_set.entries(described), False
                self._own_threshold = self.model.first_threshold(names)
        self._scorer = self.model.scorer(names)


def _loaded_again(
    name: str,
    device: Any,
    precision: str,
    exhaustive: bool,
    types: dict[str, str] | None,
    threshold: float | None,
) -> Predictor:
    predictor = Predictor.load(name, device, precision, exhaustive=exhaustive)
    if threshold is not None:
        predictor.threshold = threshold
    return predictor.with_types(types) if types else predictor
