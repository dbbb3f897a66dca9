"""The `teach` command. Nothing heavy is imported until it runs."""

from typing import Any

import click

from pipelines.teach.settings import DEVICES, KEY_VARIABLE, TeachSettings
from ufet.commands.beam import BeamCommand

_MOST_NAMED = 300


@click.command(cls=BeamCommand)
@click.option("--shards", required=True, metavar="DIR", help="A folder that `ufet build` wrote.")
@click.option(
    "--teacher",
    multiple=True,
    metavar="MODEL",
    help="ready (the default), ready-large, or a model that `ufet train` wrote; repeat it for their mean. "
    "With --endpoint, the server's name for its model.",
)
@click.option(
    "--rows", type=click.IntRange(1), help="How many mentions to ask about. The run prints its default."
)
@click.option("--device", type=click.Choice(DEVICES), help="By default a GPU where there is one.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Picks another sample.")
@click.option("--unweighted", is_flag=True, help="Do not favour mentions that read like the crowd rows.")
@click.option(
    "--endpoint",
    metavar="URL",
    help=f"Send the sentences to this OpenAI-compatible server. Its key is read from {KEY_VARIABLE}.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    default=TeachSettings.concurrency,
    show_default=True,
    help="Requests to the endpoint at a time.",
)
@click.option(
    "--request-fields",
    metavar="JSON",
    default=TeachSettings.request_fields,
    show_default=True,
    help="Further fields of each request.",
)
@click.option(
    "--estimate", is_flag=True, help="Print the tokens that the endpoint would get, and send nothing."
)
@click.pass_context
def teach(ctx: click.Context, /, **options: Any) -> None:
    """Give mined mentions their full set of types.

    Adds source=teacher shards beside the others. Beam's own options pass through.
    """
    from pipelines.teach.run import ENOUGH_ROWS
    from pipelines.teach.run import teach as run_teach
    from ufet.commands.summary import print_summary

    taught = run_teach(beam_options=tuple(ctx.args), **options)
    if options["estimate"]:
        return
    assert taught.manifest.teacher
    counts = ", ".join(f"{count:,} {name}" for name, count in taught.manifest.teacher["counts"].items())
    lines = [f"The teacher shards {'are up to date' if taught.was_up_to_date else 'are written'}: {counts}."]
    if scarce := taught.scarce_types:
        named = ", ".join(f"{name} ({rows})" for name, rows in scarce.items())
        lines.append(
            f"{len(scarce):,} of {len(taught.manifest.types):,} types have under {ENOUGH_ROWS} rows, too few "
            f"to learn from: {named if len(scarce) <= _MOST_NAMED else 'see manifest.json'}. "
            "More text about them, or more --rows, may help."
        )
    print_summary(taught.manifest, "\n".join(lines), with_drops=False)
