"""The `build` command. Nothing heavy is imported until it runs."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from pipelines.build.settings import INPUTS, Filters, flag_of
from ufet.commands.beam import BeamCommand


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for each in reversed(fields(Filters)):
        kind = (click.IntRange if each.type is int else click.FloatRange)(*each.metadata["range"])
        command = click.option(
            flag_of(each.name), type=kind, default=each.default, show_default=True, help=each.metadata["help"]
        )(command)
    return command


def _input_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, text in reversed(INPUTS.items()):
        command = click.option(flag_of(name), multiple=True, metavar="P", help=text)(command)
    return command


def parser_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--parser-arithmetic",
            type=click.Choice(["int16", "fp32"]),
            help="fp32 takes stock spaCy in place of the fast path.",
        ),
        click.option("--parser-device", type=click.Choice(["cpu", "cuda"]), help="Where the parser runs."),
        click.option(
            "--parser-model", metavar="NAME|DIR", help="A spaCy pipeline, or a folder of Stanza models."
        ),
        click.option(
            "--parser",
            type=click.Choice(["spacy", "stanza"], case_sensitive=False),
            default="spacy",
            show_default=True,
        ),
    ):
        command = option(command)
    return command


@click.command(cls=BeamCommand)
@click.option("--out", required=True, metavar="DIR", help="The folder to write, or to bring up to date.")
@_input_options
@click.option("--types", metavar="FILE", help="The vocabulary, one type a line. Without it, one is mined.")
@click.option("--functions", metavar="FILE", help="A Python file whose label_… functions type mentions.")
@click.option("--ontology", default="ufet", show_default=True, metavar="ufet|ontonotes|figer|FILE")
@click.option("--freebase-map", metavar="FILE", help="FIGER's types.map, for its protobuf files.")
@click.option("--no-links", is_flag=True, help="Take no mentions from links.")
@click.option("--cache", metavar="DIR", help="Keep the mined mentions here, to share them between datasets.")
@parser_options
@_filter_options
@click.pass_context
def build(ctx: click.Context, /, **options: Any) -> None:
    """Mine and label a corpus into Parquet shards.

    P is a file, folder or glob, local, gs:// or s3://, plain or compressed. Flags repeat.
    Beam's own options, such as --runner, pass through.
    """
    from pipelines.build.run import build_dataset
    from ufet.commands.summary import print_summary

    result = build_dataset(**options, beam_options=ctx.args)
    counts, rows = result.manifest.counts, sum(shard.rows for shard in result.manifest.shards)
    print_summary(
        result.manifest,
        f"{options['out']} {'is up to date' if result.was_up_to_date else 'is built'}: "
        f"{rows:,} rows, {len(result.manifest.types):,} types, {counts.get('entities', 0):,} entities. "
        f"Parsed {result.parsed_units:,} of {counts.get('units', 0):,} units.",
    )
