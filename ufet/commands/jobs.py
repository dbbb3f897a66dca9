"""The commands that run Beam jobs. Nothing heavy is imported until one of them runs."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from pipelines.build.settings import BuildSettings, Filters
from pipelines.teach.settings import TeachSettings

_INPUTS = {
    "gigaword": "Files in Gigaword's layout.",
    "text": "Plain text, or JSON lines or Parquet with `text` and an optional `id`.",
    "wikipedia": "XML dumps or exports.",
    "wikilinks": "The UMass release's Thrift shards.",
    "web": "HTML files or WARC archives.",
    "figer": "Files with FIGER's labels; P:train, P:dev or P:test if the name does not say.",
    "ontonotes": "Files with OntoNotes' labels, split likewise.",
    "crowd": "The UFET release's JSON lines, split likewise.",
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


class BeamCommand(click.Command):
    """Takes Beam's options beside its own, and several paths after one flag, as a shell's glob gives them."""

    allow_extra_args = True
    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from pipelines.runners.options import check_options

        repeatable = {flag for parameter in self.params if parameter.multiple for flag in parameter.opts}
        spread: list[str] = []
        flag = None
        for argument in args:
            if argument.startswith("-"):
                flag = argument if argument in repeatable else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(argument)
        own_flags = [flag for parameter in self.params for flag in parameter.opts + parameter.secondary_opts]
        try:
            return super().parse_args(ctx, list(spread))  # a copy, since click empties it
        finally:
            # Also after a complaint that --out is missing, when the cause is that it was misspelt.
            if "--help" not in args:
                check_options(_foreign(spread, own_flags), own_flags)


def _foreign(arguments: list[str], own_flags: list[str]) -> list[str]:
    """The flags that are not ufet's, with their values."""
    foreign, is_own = [], False
    for argument in arguments:
        if argument.startswith("--"):
            is_own = argument.partition("=")[0] in own_flags
        if not is_own:
            foreign.append(argument)
    return foreign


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


@click.command(cls=BeamCommand)
@click.option("--teacher", required=True, metavar="MODEL", help="A model that `ufet train` wrote.")
@click.option("--shards", required=True, metavar="DIR", help="A folder that `ufet build` wrote.")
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

    manifest, was_up_to_date = run_teach(TeachSettings(beam_options=tuple(ctx.args), **options))
    assert manifest.teacher
    counts = ", ".join(f"{count:,} {name}" for name, count in manifest.teacher["counts"].items())
    state = "are up to date" if was_up_to_date else "are written"
    print_summary(manifest, f"The teacher shards {state}: {counts}.", with_drops=False)
