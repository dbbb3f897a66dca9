"""The `build` command. Nothing heavy is imported until it runs."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from pipelines.build.settings import BuildSettings, Filters
from ufet.commands.beam import BeamCommand

_INPUTS = {
    "gigaword": "Files in Gigaword's layout.",
    "text": "Plain text, or JSON lines or Parquet with `text` and an optional `id`.",
    "wikipedia": "XML dumps or exports.",
    "wikilinks": "The UMass release's Thrift shards.",
    "web": "HTML files or WARC archives.",
    "figer": "Files with FIGER's labels; P:train, P:dev or P:test if the name does not say.",
    "ontonotes": "Files with OntoNotes' labels, split likewise.",
    "crowd": "The UFET release's JSON lines, split likewise.",
    "written": "Model-written sentences with {mention|types}; `packaged` names ufet's own set.",
    "exclude": "Labelled files or text whose sentences must stay out.",
}
_SHARE = click.FloatRange(0, 1)
_FILTERS = {
    "max_per_type": (click.IntRange(0), "Mined rows of one type from each source; 0 for no cap."),
    "max_per_mention": (click.IntRange(0), "Mined rows with the same mention; 0 for no cap."),
    "other_share": (click.FloatRange(0, 1, max_open=True), "Share of /other negatives, with --ontology."),
    "dev_share": (_SHARE, "Share of mined documents in the dev split."),
    "test_share": (_SHARE, "Share of mined documents in the test split."),
    "vocabulary_size": (click.IntRange(1), "Types in a mined vocabulary."),
    "max_broken_share": (_SHARE, "Share of a file's records that may be broken."),
    "shard_rows": (click.IntRange(1), "Most rows in a shard."),
}


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, (kind, text) in reversed(_FILTERS.items()):
        flag, default = f"--{name.replace('_', '-')}", getattr(Filters, name)
        command = click.option(flag, type=kind, default=default, show_default=True, help=text)(command)
    return command


def _input_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, text in reversed(_INPUTS.items()):
        command = click.option(f"--{name}", multiple=True, metavar="P", help=text)(command)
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
@click.option("--ontology", default="ufet", show_default=True, metavar="ufet|ontonotes|figer|FILE")
@click.option("--freebase-map", metavar="FILE", help="FIGER's types.map, for its protobuf files.")
@click.option("--no-links", is_flag=True, help="Take no mentions from links.")
@click.option("--cache", metavar="DIR", help="Keep the mined mentions here, to share them between datasets.")
@parser_options
@_filter_options
@click.pass_context
def build(ctx: click.Context, /, no_links: bool, **options: Any) -> None:
    """Mine and label a corpus into Parquet shards.

    P is a file, folder or glob, local, gs:// or s3://, plain or compressed. Flags repeat.
    Beam's own options, such as --runner, pass through.
    """
    from pipelines.build.run import build as run_build
    from ufet.commands.summary import print_summary

    inputs = {name: options.pop(name) for name in _INPUTS}
    filters = Filters(**{field.name: options.pop(field.name) for field in fields(Filters)})
    result = run_build(
        BuildSettings(
            inputs=inputs, links=not no_links, filters=filters, beam_options=tuple(ctx.args), **options
        )
    )
    counts, rows = result.manifest.counts, sum(shard.rows for shard in result.manifest.shards)
    print_summary(
        result.manifest,
        f"{options['out']} {'is up to date' if result.was_up_to_date else 'is built'}: "
        f"{rows:,} rows, {len(result.manifest.types):,} types, {counts.get('entities', 0):,} entities. "
        f"Parsed {result.parsed_units:,} of {counts.get('units', 0):,} units.",
    )
