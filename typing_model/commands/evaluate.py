"""The `evaluate` and `score` commands."""

from typing import Any

import click
import orjson

from typing_model.commands.common import json_option, predictor_options

OUTPUTS = ("predictions", "scores", "html")


@click.command()
@click.argument("model", nargs=-1, required=True)
@click.argument("gold")
@click.option("--tune-on", metavar="P", help="Choose the threshold on these labelled mentions.")
@click.option("--predictions", metavar="FILE", help="Write the predictions in Choi's format.")
@click.option("--scores", metavar="FILE", help="Write every type's score, as Parquet.")
@click.option("--html", metavar="FILE", help="Write one page with plots, each type's scores and errors.")
@predictor_options
@json_option
def evaluate(model: tuple[str, ...], gold: str, as_json: bool, **options: Any) -> None:
    """Score each MODEL on the labelled mentions in GOLD, and compare them if there are several."""
    if options["tune_on"] and options["threshold"] is not None:
        raise click.UsageError("Give --threshold or --tune-on, not both.")
    from typing_model.evaluation import run

    is_stdout_taken = any(options[name] in ("-", "/dev/stdout") for name in OUTPUTS)
    _show(run.evaluate(model, gold, **options), as_json, to_stderr=is_stdout_taken)


@click.command()
@click.argument("predictions", nargs=-1, required=True)
@json_option
def score(predictions: tuple[str, ...], as_json: bool) -> None:
    """Score files of PREDICTIONS in Choi's format, and compare them if there are several."""
    from typing_model.evaluation import run

    _show(run.score(predictions), as_json)


def _show(report: dict[str, Any], as_json: bool, to_stderr: bool = False) -> None:
    if as_json:
        click.echo(orjson.dumps(report, option=orjson.OPT_INDENT_2), err=to_stderr)
    else:
        from typing_model.evaluation.tables import print_report

        print_report(report, to_stderr)
