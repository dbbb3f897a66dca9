"""The `evaluate` and `score` commands."""

from typing import Any

import click

from typing_model.commands.common import json_option, load_predictor, predictor_options


@click.command()
@click.argument("model")
@click.argument("gold")
@click.option("--tune-on", metavar="P", help="Choose the threshold on these labelled mentions.")
@click.option("--predictions", metavar="FILE", help="Write the predictions in Choi's format.")
@click.option("--scores", metavar="FILE", help="Write every type's score, as Parquet.")
@predictor_options
@json_option
def evaluate(
    model: str,
    gold: str,
    tune_on: str | None,
    predictions: str | None,
    scores: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score MODEL on the labelled mentions in GOLD."""
    if tune_on and options["threshold"] is not None:
        raise click.UsageError("Give --threshold or --tune-on, not both.")
    from schemas import files
    from typing_model.evaluation import judging
    from typing_model.prediction import output

    output.protect_inputs([predictions, scores], [gold, tune_on, options["types"]])
    examples = judging.read_gold(gold)
    tuning = judging.read_tuning(tune_on, examples) if tune_on else []
    predictor = load_predictor(model, **options)
    if not options["types"] and (labels := judging.labels_to_score(predictor, examples, gold)):
        predictor = predictor.with_types(labels)
    if tuning:
        scored = predictor.scored(output.progress(judging.respell(tuning, predictor.types)))
        predictor.threshold = judging.tune_threshold(predictor, judging.judge(predictor, scored))
    scored = predictor.scored(output.progress(judging.respell(examples, predictor.types)))
    if scores:
        scored = output.saving_scores(scores, predictor.types, scored)
    judged = judging.judge(predictor, scored)
    if predictions:
        files.write_json(predictions, judging.choi_predictions(predictor, judged))
    output.print_metrics(judging.report(predictor, judged), as_json)


@click.command()
@click.argument("predictions")
@json_option
def score(predictions: str, as_json: bool) -> None:
    """Score a file of PREDICTIONS in Choi's format."""
    from typing_model.evaluation import judging, metrics
    from typing_model.prediction import output

    output.print_metrics(metrics.summarise(list(judging.read_predictions(predictions))), as_json)
