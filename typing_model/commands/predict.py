"""The `predict` command."""

from typing import Any

import click

from schemas.errors import UfetError
from typing_model.commands.common import json_option, load_predictor, predictor_options


@click.command()
@click.argument("model")
@click.argument("sentences", nargs=-1)
@click.option("--input", "inputs", multiple=True, metavar="P", help="A sentence or JSON object a line.")
@click.option("--out", metavar="FILE", help="Write JSON lines here.")
@click.option(
    "--find-mentions", is_flag=True, help="Find the names, noun phrases and pronouns in plain text."
)
@predictor_options
@json_option
@click.pass_obj
def predict(
    finder: Any,
    model: str,
    sentences: tuple[str, ...],
    inputs: tuple[str, ...],
    out: str | None,
    find_mentions: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Type each {mention} in SENTENCES, or in the files of --input."""
    if bool(sentences) == bool(inputs):
        raise click.UsageError("Give sentences or --input, one of the two.")
    if find_mentions and finder is None:
        raise UfetError("--find-mentions needs a parser: run it as `ufet predict`")
    from typing_model import mentions
    from typing_model.prediction import output

    output.protect_inputs([out], [*inputs, options["types"]])
    examples = mentions.read_mentions(sentences, inputs, finder if find_mentions else None)
    output.write_predictions(load_predictor(model, **options).stream(examples), out, as_json)
