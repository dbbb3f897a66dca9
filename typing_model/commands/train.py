"""The `train` command."""

from typing import Any

import click

from typing_model.commands.common import choice, device_option
from typing_model.settings import GROUPS, MODELS, TEMPLATES, Settings

_POSITIVE = click.FloatRange(0, 1e6, min_open=True)


def _read_weights(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for text in given:
        group, equals, number = text.partition("=")
        if not equals or group not in GROUPS:
            raise click.BadParameter(f"{text!r}: write GROUP=NUMBER, with one of {', '.join(GROUPS)}")
        weights[group] = click.FloatRange(0, 1000)(number)
    return weights


@click.command()
@click.option("--shards", required=True, metavar="DIR", help="The folder that `ufet build` wrote.")
@click.option("--out", required=True, metavar="MODEL", help="The folder to write the model to.")
@click.option("--model", type=choice(*MODELS), help="[default: that of --init, or compact]")
@click.option("--epochs", type=_POSITIVE, help="Passes over the crowd rows, or else over the largest group.")
@click.option("--max-steps", type=click.IntRange(0), help="Steps in all, in place of --epochs.")
@click.option("--pretrain-rows", type=click.IntRange(0), help="Teacher or rule rows to learn from first.")
@click.option("--batch-size", type=click.IntRange(1), help="Rows a step from a group of weight 1.")
@click.option("--learning-rate", type=_POSITIVE)
@click.option(
    "--weight",
    "weights",
    multiple=True,
    metavar="GROUP=X",
    callback=_read_weights,
    help=f"A group's share of a step: {', '.join(GROUPS)}.",
)
@click.option("--without", multiple=True, metavar="NAME", help="Leave out a group, a source or a corpus.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@click.option("--init", metavar="MODEL", help="Start from this model's weights, such as ready's.")
@click.option("--backbone", metavar="NAME", help="A Hugging Face model or folder to build on.")
@click.option(
    "--context-layers",
    type=click.IntRange(0),
    help="bracketed: layers that work on the context too. Fewer are faster.  [default: all]",
)
@click.option("--vectors", metavar="FILE", help="Word vectors as GloVe text (bilstm, attentive).")
@click.option("--shortlist", metavar="MODEL", help="lite: a one-pass model that proposes the types to rank.")
@click.option("--candidates", type=click.IntRange(1, 1000), help="lite: types in a shortlist.  [default: 32]")
@click.option("--blend", type=click.FloatRange(0, 1), help="lite: the shortlist's share of a score.")
@click.option("--template", type=choice(*TEMPLATES), help="lite  [default: taxonomic]")
@click.option("--margin", type=click.FloatRange(0, 1), help="lite  [default: 0.1]")
@click.option("--dependency-weight", type=click.FloatRange(0, 100), help="lite  [default: 0.05]")
@device_option
@click.option("--precision", type=choice("auto", "fp32", "bf16"), default="auto")
@click.option("--workers", type=click.IntRange(0), help="Loader processes.  [default: 2 on a GPU, else 0]")
@click.option("--checkpoint-seconds", type=click.FloatRange(0), default=300, show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace the model of another run in --out.")
def train(shards: str, out: str, **options: Any) -> None:
    """Train a model on shards. Run again, it resumes, or finds the model up to date."""
    settings = Settings(**{name: options.pop(name) for name in Settings.__dataclass_fields__})
    from typing_model.training import run

    if best := run.train(shards, out, settings, **options)["best"]:
        dev = f"dev F1 {best['f1']:.1%} at " if "f1" in best else ""
        click.echo(f"{out}: {dev}threshold {best['threshold']:.3f}, from step {best['step']:,}")
