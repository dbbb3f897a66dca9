"""The `run` and `demo` commands."""

from pathlib import Path
from typing import cast

import click

_overwrite_option = click.option("--overwrite", is_flag=True, help="Replace models that other settings made.")


@click.command()
@click.argument("recipe", metavar="RECIPE.toml")
@click.option("--out", metavar="DIR", help="In place of the recipe's own `out`.")
@_overwrite_option
@click.pass_context
def run(ctx: click.Context, recipe: str, out: str | None, overwrite: bool) -> None:
    """Build, teach, train and evaluate, as a recipe says.

    Steps that are up to date are skipped.
    """
    from ufet.recipe import run_recipe

    run_recipe(recipe, out, cast(click.Group, ctx.find_root().command), ctx, overwrite)


@click.command()
@click.option("--out", metavar="DIR", default="out/demo", show_default=True)
@_overwrite_option
@click.pass_context
def demo(ctx: click.Context, out: str, overwrite: bool) -> None:
    """Run the whole way on a small built-in sample."""
    recipe = Path(__file__).parents[1] / "data" / "demo" / "demo.toml"
    ctx.invoke(run, recipe=str(recipe), out=out, overwrite=overwrite)
