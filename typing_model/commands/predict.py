"""The `predict` command."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

import click

from schemas.errors import UfetError
from typing_model.commands.common import json_option, predictor_options


@click.command()
@click.argument("model")
@click.argument("sentences", nargs=-1)
@click.option("--input", "inputs", multiple=True, metavar="P", help="A file, folder or glob. It may repeat.")
@click.option("--out", metavar="FILE", help="Write .jsonl, .parquet, .csv or .html.")
@click.option("--find-mentions", is_flag=True, help="Find the names, noun phrases and pronouns in documents.")
@click.option("--skip-broken", is_flag=True, help="With --find-mentions: list broken records, and go on.")
@predictor_options
@json_option
@click.pass_obj
def predict(
    finder: str | None,
    model: str,
    sentences: tuple[str, ...],
    inputs: tuple[str, ...],
    out: str | None,
    find_mentions: bool,
    skip_broken: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Type each {mention} in SENTENCES, or in the files of --input.

    A file has a text with braces on each line, or JSON lines with `text` and either braces or `start` and
    `end`. With --find-mentions, it is anything that `build --text` or `build --web` reads.
    """
    if inputs and sentences:
        raise click.UsageError(
            f"{sentences[0][:80]!r} stands beside --input. Give each path its own --input."
        )
    if not inputs and not sentences:
        raise click.UsageError("Give MODEL, such as ready, and then sentences or --input.")
    if skip_broken and not find_mentions:
        raise click.UsageError("--skip-broken goes with --find-mentions.")
    if find_mentions and finder is None:
        raise UfetError("--find-mentions needs a parser: run it as `ufet predict`")
    from typing_model.mentions import names_a_file
    from typing_model.prediction.loading import load_predictor
    from typing_model.prediction.marked import Marked
    from typing_model.prediction.results import Results

    if path := next(filter(names_a_file, sentences), None):
        raise click.UsageError(f"{path} is a path, not a sentence. Write --input {path}")
    if finder and find_mentions:
        source = resolve_name(finder)(sentences, inputs, skip_broken)
    else:
        source = Marked(sentences, inputs)
    results = Results(source, partial(load_predictor, model, **options), options["types"])
    if out is not None or as_json:
        results.save("-" if out is None else out)
    else:
        results.print()
