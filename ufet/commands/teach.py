"""The `teach` command. Nothing heavy is imported until it runs."""

from typing import Any

import click

from ufet.commands.beam import BeamCommand


@click.command(cls=BeamCommand)
@click.option("--shards", required=True, metavar="DIR", help="A folder that `ufet build` wrote.")
@click.option(
    "--teacher",
    multiple=True,
    default=["ready"],
    metavar="MODEL",
    help="ready (the default), ready-large, or a model that `ufet train` wrote. Repeat it for their mean.",
)
@click.option(
    "--rows", type=click.IntRange(1), help="How many mentions to label. The run prints its default."
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="By default a GPU where there is one.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Picks another sample.")
@click.option("--unweighted", is_flag=True, help="Do not favour mentions that read like the crowd rows.")
@click.pass_context
def teach(ctx: click.Context, /, **options: Any) -> None:
    """Give mined mentions their full set of types.

    Adds source=teacher shards beside the others. Beam's own options pass through.
    """
    from pipelines.teach.run import teach as run_teach
    from ufet.commands.summary import print_summary

    manifest, was_up_to_date = run_teach(beam_options=tuple(ctx.args), **options)
    assert manifest.teacher
    counts = ", ".join(f"{count:,} {name}" for name, count in manifest.teacher["counts"].items())
    state = "are up to date" if was_up_to_date else "are written"
    print_summary(manifest, f"The teacher shards {state}: {counts}.", with_drops=False)
