"""The `explain` command."""

from typing import Any

import click

from ufet.commands import build


@click.command()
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
