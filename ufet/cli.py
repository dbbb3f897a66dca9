"""The `ufet` command."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from typing_model import commands as model_commands
from ufet.commands import build, teach, tools

if TYPE_CHECKING:
    from schemas.example import Example


def _find_mentions(texts: Iterable[str]) -> Iterator[list[Example]]:
    """Handed to `predict`, whose own package may not import a parser."""
    from extractors.typeable import find_examples

    return find_examples(texts)


@click.group(cls=model_commands.Commands, context_settings={"obj": _find_mentions, "max_content_width": 110})
@click.version_option(package_name="ufet")
def ufet() -> None:
    """Ultra-fine entity typing: from a corpus to Parquet shards to a trained model."""


@ufet.command()
@click.argument("recipe", metavar="RECIPE.toml")
@click.option("--out", metavar="DIR", help="In place of the recipe's own `out`.")
@click.pass_context
def run(ctx: click.Context, recipe: str, out: str | None) -> None:
    """Build, teach, train and evaluate, as a recipe says.

    Steps that are up to date are skipped.
    """
    from ufet.recipe import run_recipe

    run_recipe(recipe, out, ufet, ctx)


@ufet.command()
@click.option("--out", metavar="DIR", default="out/demo", show_default=True)
@click.pass_context
def demo(ctx: click.Context, out: str) -> None:
    """Run the whole way on a small built-in sample."""
    from pathlib import Path

    ctx.invoke(run, recipe=str(Path(__file__).parent / "data" / "demo" / "demo.toml"), out=out)


@ufet.command()
@click.argument("sentence")
@click.option("--types", metavar="FILE", help="Also say which types this vocabulary lacks.")
@build.parser_options
def explain(sentence: str, types: str | None, **parser: Any) -> None:
    """Show what each rule takes from a sentence or drops, and why."""
    from extractors.parsers import load_parser, resolve_parser
    from pipelines.explain import explain_text, print_findings
    from schemas.vocabulary import read_types

    vocabulary = set(read_types(types)) if types else None
    settings = resolve_parser(*(parser[f"parser{name}"] for name in ("", "_model", "_device", "_arithmetic")))
    print_findings(explain_text(sentence, load_parser(settings), vocabulary))


for _command in (
    *(build.build, teach.teach),
    *model_commands.main.commands.values(),
    *(tools.fetch, tools.inspect, tools.export),
):
    ufet.add_command(_command)


def main() -> None:
    ufet.run_as_program()
