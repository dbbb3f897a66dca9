"""Install ufet as a user would today, with no constraints file, and run a job with each extra.

    python benchmarks/installs.py SCRATCH [EXTRA...]

Each extra gets a new environment under SCRATCH: minutes and gigabytes each. `plain` is ufet alone.
It also says whether Beam has a build for the next Python. The exit status is 1 if a job failed.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

ROOT = Path(__file__).resolve().parents[1]
# Any of these would hide what a plain `pip install` does.
_UNSET = ("PIP_CONSTRAINT", "PYTHONPATH")


class Extra(NamedTuple):
    modules: str  # must import before the tests' own libraries are there to stand in for a missing one
    tests: str  # run the extra's job, from the checkout, on the new libraries
    helpers: tuple[str, ...] = ()


_STORE = ("moto[server]", "s3fs")
EXTRAS = {
    "stanza": Extra("extractors.parsers.stanza_parser, peft", "tests/extractors/parsers/test_stanza.py"),
    "llm": Extra("openai", "tests/pipelines/test_teach_endpoint.py"),
    "onnx": Extra("onnxscript", "tests/typing_model/test_sharing.py", ("onnxruntime",)),
    "aws": Extra("s3fs", "tests/pipelines/test_outages.py", _STORE),
    "dask": Extra(
        "apache_beam.runners.dask.dask_runner, distributed", "tests/pipelines/test_cluster.py", _STORE
    ),
    "gcp": Extra(
        "gcsfs, apache_beam.runners.dataflow.internal.apiclient",
        "tests/pipelines/test_dataflow.py",
        (*_STORE, "setuptools"),
    ),
}


def commands(name: str, folder: Path) -> list[list[str]]:
    """They run in `folder`, outside the checkout."""
    python = str(folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python")
    create, install = [sys.executable, "-m", "venv", str(folder / "venv")], [python, "-m", "pip", "install"]
    if name == "plain":
        return [create, [*install, str(ROOT)], [python, "-m", "ufet", "demo"]]
    extra = EXTRAS[name]
    return [
        create,
        [*install, f"{ROOT}[{name}]"],
        [python, "-c", f"import {extra.modules}"],
        [*install, "pytest", *extra.helpers],
        [python, "-m", "pytest", str(ROOT / extra.tests)],
    ]


def first_failure(steps: Iterable[list[str]], folder: Path, log: Path) -> list[str] | None:
    settings = {name: value for name, value in os.environ.items() if name not in _UNSET}
    with log.open("w") as stream:
        for step in steps:
            if subprocess.run(step, cwd=folder, env=settings, stdout=stream, stderr=stream).returncode:
                return step
    return None


def beam_build_for(python: str) -> str | None:
    """The newest Beam with a wheel for that Python on this platform."""
    ask = ["index", "versions", "apache-beam", "--json", "--only-binary=:all:", f"--python-version={python}"]
    answer = subprocess.run([sys.executable, "-m", "pip", *ask], capture_output=True, text=True)
    return None if answer.returncode else json.loads(answer.stdout)["latest"]


def news_of_beam(python: str) -> str:
    major, minor = python.split(".")
    following = f"{major}.{int(minor) + 1}"
    if version := beam_build_for(following):
        return f"Beam {version} has a build for Python {following}: move up once Dataflow runs it."
    if beam_build_for(python):
        return f"Beam has no build for Python {following} yet."
    return "pip found no build of Beam at all, so nothing is known of the next Python."


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(["plain", *EXTRAS]))
def main(scratch: Path, names: tuple[str, ...]) -> None:
    click.echo(news_of_beam((ROOT / ".python-version").read_text().strip()))
    scratch.mkdir(parents=True, exist_ok=True)
    has_failed = False
    for name in names or ["plain", *EXTRAS]:
        log = scratch / f"{name}.log"
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            failed = first_failure(commands(name, Path(folder)), Path(folder), log)
        click.echo(f"{name}: failed at `{' '.join(failed[1:])}`; see {log}" if failed else f"{name}: works")
        has_failed |= bool(failed)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
