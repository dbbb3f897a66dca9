"""The `ufet` command."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from typing_model import commands as model_commands
from ufet.commands import build, explain, run, teach, tools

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


for _command in (
    *(run.run, run.demo, build.build, teach.teach),
    *model_commands.main.commands.values(),
    *(tools.fetch, tools.inspect, tools.export, explain.explain),
):
    ufet.add_command(_command)


def main() -> None:
    ufet.run_as_program()
