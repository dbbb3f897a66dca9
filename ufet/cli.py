"""The `ufet` command."""

import click

from typing_model import commands as model_commands
from ufet.commands import build, clean, explain, run, teach, tools

# Handed to `predict`, whose own package may not import a parser.
_FINDER = "pipelines.documents.finding:Documents"


@click.group(cls=model_commands.Commands, context_settings={"obj": _FINDER, "max_content_width": 110})
@click.version_option(package_name="ufet")
def ufet() -> None:
    """Ultra-fine entity typing: from a corpus to Parquet shards to a trained model."""


for _command in (
    *(run.run, run.demo, build.build, teach.teach, clean.clean),
    *model_commands.main.commands.values(),
    *(tools.fetch, tools.inspect, tools.export, explain.explain),
):
    ufet.add_command(_command)


def main() -> None:
    ufet.run_as_program()
