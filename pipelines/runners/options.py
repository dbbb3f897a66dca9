"""Beam's own options: checked for slips, then passed through unchanged."""

import argparse
import difflib
import os
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType

from pipelines.runners.host import logging_left_alone
from schemas.errors import UfetError

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect")


def value_of(flag: str, arguments: Sequence[str]) -> str | None:
    """One option's value, without the second that it takes to import Beam."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(flag, dest="value", nargs="?", const="")
    return parser.parse_known_args(arguments)[0].value


def runner_name(arguments: Sequence[str]) -> str:
    """In lower case, without its module or the word "runner"; "local" for the default."""
    given = value_of("--runner", arguments)
    name = "direct" if given is None else given.rpartition(".")[2].lower().removesuffix("runner")
    return "local" if name in _LOCAL_RUNNERS else name


def load_dask_runner() -> ModuleType:
    try:
        import_module("distributed")
        return import_module("apache_beam.runners.dask.dask_runner")
    except ImportError as error:
        raise UfetError(
            f"Dask is not installed ({error}). Install ufet with its extra: ufet[dask]"
        ) from error


def cores() -> int:
    return os.process_cpu_count() or 1


class _Parser(argparse.ArgumentParser):
    """What Beam's option classes may call. Theirs is private, and lets an unknown flag pass."""

    add_value_provider_argument = argparse.ArgumentParser.add_argument


def check_options(arguments: Sequence[str], own_flags: Iterable[str] = ()) -> None:
    """Beam would pass over a flag that it does not know, and a misspelt one would have no effect."""
    if not arguments:
        return
    with logging_left_alone():
        from apache_beam.options.pipeline_options import PipelineOptions

        if runner_name(arguments) == "dask":
            load_dask_runner()  # which adds its options
    parser = _Parser(add_help=False, allow_abbrev=False, exit_on_error=False, conflict_handler="resolve")
    for options in PipelineOptions.__subclasses__():
        # Despite its name, the documented way for a class to give its flags.
        options._add_argparse_args(parser)  # type: ignore[arg-type]
    try:
        unknown = parser.parse_known_args(arguments)[1]
    except argparse.ArgumentError as error:
        raise UfetError(str(error)) from error
    if unknown:
        flag = unknown[0].partition("=")[0]
        known = [*own_flags, *re.findall(r"--\w+", parser.format_usage())]
        close = difflib.get_close_matches(flag.lower(), known, 1, 0.7)
        advice = f" Did you mean {close[0]}?" if close else ""
        raise UfetError(f"{flag}: neither ufet nor Beam has such an option.{advice}")
