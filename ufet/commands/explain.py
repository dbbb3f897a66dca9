"""The `explain` command."""

from typing import Any

import click

from ufet.commands import build

_PLACES_SHOWN = 10


@click.command()
@click.argument("sentence")
@click.option("--types", metavar="FILE", help="Also say which types this vocabulary lacks.")
@click.option("--shards", metavar="DIR", help="Say what this build made of the sentence, and why.")
@build.parser_options
def explain(sentence: str, types: str | None, shards: str | None, **parser: Any) -> None:
    """Show what each rule takes from a sentence or drops, and why."""
    if shards:
        if types:
            raise click.UsageError("A build has its own types: give --shards or --types, not both.")
        _explain_in_build(sentence, shards)
        return
    from extractors.parsers import load_parser, resolve_parser
    from pipelines.explain import explain_text, print_findings
    from schemas.vocabulary import read_types

    vocabulary = set(read_types(types)) if types else None
    settings = resolve_parser(*(parser[f"parser{name}"] for name in ("", "_model", "_device", "_arithmetic")))
    print_findings(explain_text(sentence, load_parser(settings), vocabulary))


def _explain_in_build(sentence: str, shards: str) -> None:
    from pipelines.explain import explain_in_build, print_findings

    found = explain_in_build(sentence, shards)
    for title, findings in list(found.items())[:_PLACES_SHOWN]:
        print_findings(findings, title)
    if len(found) > _PLACES_SHOWN:
        click.echo(f"And in {len(found) - _PLACES_SHOWN:,} more places.")
    if not found:
        click.echo(
            "No mention was mined from this sentence: it is in no mined input, a reader passed over it, "
            "or the rules found none. `ufet explain` without --shards shows the rules; "
            "`ufet inspect --phrase` finds labelled rows too."
        )
