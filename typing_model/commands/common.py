"""What the commands share."""

import gc
import sys
from collections.abc import Callable
from typing import Any

import click

from schemas.errors import UfetError


class Commands(click.Group):
    """Shows a UfetError as one line on stderr, with exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UfetError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error

    def run_as_program(self, name: str | None = None) -> None:
        """With settings that suit a process of ufet's own, and that a library may not force on its host."""
        # ufet compiles no kernels, but torch would load their compiler all the same.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        # Beam and torch make millions of objects as they load; the default would sweep them over and over.
        gc.set_threshold(100_000)
        try:
            self(prog_name=name)
        finally:
            gc.freeze()  # and once more on the way out


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


device_option = click.option("--device", help="cpu, cuda, cuda:1...  [default: cuda if there is one]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def predictor_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--types", metavar="FILE", help="Labels to use, one a line: any words, or /paths."),
        click.option("--threshold", type=click.FloatRange(0, 1), help="[default: the model's own]"),
        click.option("--exhaustive", is_flag=True, help="lite: score every type, not just the shortlist."),
        click.option("--precision", type=choice("auto", "fp32", "bf16", "int8"), default="auto"),
        device_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command
