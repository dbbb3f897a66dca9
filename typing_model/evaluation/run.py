"""`evaluate` and `score`, as functions that return their reports."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from schemas.errors import UfetError
from schemas.example import Example
from schemas.outputs import AnyPath, Output, claim
from typing_model.evaluation import judging, metrics, names, saved
from typing_model.evaluation.comparison import compare
from typing_model.evaluation.gold import (
    Gold,
    labels_to_score,
    name_of,
    path_of,
    read_gold,
    read_tuning,
    respell,
    within,
)
from typing_model.evaluation.page import PAGE, write_page
from typing_model.evaluation.result import Result
from typing_model.locate import model_file
from typing_model.prediction.loading import Model, Types, load_predictor, read_labels

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor


def evaluate(
    models: Model | Iterable[Model],
    gold: Gold,
    *,
    types: Types | None = None,
    threshold: float | None = None,
    tune_on: Gold | None = None,
    predictions: AnyPath | None = None,
    scores: AnyPath | None = None,
    html: AnyPath | None = None,
    **loading: Any,
) -> dict[str, Any]:
    """Score one model or several on labelled mentions. `loading` is for `Predictor.load`."""
    if threshold is not None and tune_on is not None:
        raise UfetError("give a threshold or mentions to tune one on, not both")
    given = _listed(models)
    titles = [path_of(model) or f"model {number}" for number, model in enumerate(given, 1)]
    names.refuse_repeats(titles)
    located = [model_file(path) if (path := path_of(model)) else model for model in given]
    examples = read_gold(gold)
    tuning = [] if tune_on is None else read_tuning(tune_on, examples)
    if labels := read_labels(types):
        examples = within(examples, list(labels), name_of(gold))
        tuning = [] if tune_on is None else within(tuning, list(labels), name_of(tune_on))

    wanted = [(path, saved.PREDICTIONS) for path in names.path_for_each(path_of(predictions), titles)]
    wanted += [(path, saved.SCORES) for path in names.path_for_each(path_of(scores), titles)]
    inputs = [path_of(source) for source in (gold, tune_on, types, *located)]
    with claim((html, PAGE), *wanted, inputs=inputs) as (page, *each):
        results = {}
        for number, (title, model) in enumerate(zip(titles, located, strict=True)):
            to_predictions, to_scores = each[number :: len(titles)]
            predictor = load_predictor(model, labels, threshold, **loading)
            if not labels and (paths := labels_to_score(predictor, examples, name_of(gold))):
                predictor = predictor.with_types(paths)
            if tuning:
                tuned = judging.tune_threshold(predictor, _judged(predictor, tuning))
                predictor = load_predictor(predictor, threshold=tuned)
            results[title] = Result.of(predictor, _judged(predictor, examples, to_scores))
            del predictor  # before the next one loads
            if to_predictions:
                saved.write_predictions(to_predictions, results[title])
        reports = {title: result.report() for title, result in results.items()}
        report = compare(reports, {title: result.outcomes for title, result in results.items()})
        if page:
            write_page(page, report, results)
    return report


def score(predictions: AnyPath | Iterable[AnyPath]) -> dict[str, Any]:
    """Score one file or several of predictions in Choi's format."""
    paths = list(map(os.fspath, _listed(predictions)))
    names.refuse_repeats(paths)
    outcomes = saved.read_paired(paths)
    return compare({path: metrics.summarise(each) for path, each in outcomes.items()}, outcomes)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _judged(
    predictor: Predictor, examples: Sequence[Example], output: Output | None = None
) -> list[judging.Judged]:
    mentions = tqdm(respell(examples, predictor.types), unit=" mentions", disable=None, leave=False)
    scored = predictor.scored(mentions)
    return judging.judge(
        predictor, saved.saving_scores(output, predictor.types, scored) if output else scored
    )
