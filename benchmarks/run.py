"""Time each part of ufet, small and large, beside its peer, with peak memory. Figures are in docs/speed.md.

    python benchmarks/run.py --gigaword P --wikipedia P --text P --web P --wikilinks P
    python benchmarks/run.py --shards DIR --model MODEL --model MODEL [--device cuda]

Each side of each case runs in a process of its own. Use an idle machine.
"""

import multiprocessing
import re
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import click
import corpus_cases
from rich import box
from rich.console import Console
from rich.table import Column, Table

from schemas import files
from schemas.registry import MINED

Rate = Callable[[], float]


class Case(NamedTuple):
    name: str
    unit: str
    own: Rate
    peer: Rate
    peer_name: str


def corpus_work(corpora: dict[str, str], scratch: str) -> Iterator[Case]:
    for corpus, pattern in corpora.items():
        paths = sorted(files.expand(pattern), key=files.size)
        for size, chosen in (("first records", paths[:1]), ("all", paths)):
            limit = None if size == "all" else 20
            own, peer = (
                partial(f, corpus, chosen, limit) for f in (corpus_cases.read, corpus_cases.read_peer)
            )
            yield Case(f"read {corpus}, {size}", "records", own, peer, corpus_cases.READ_PEERS[corpus])
        if corpus in ("gigaword", "text"):
            for size, chosen in (("one file", paths[:1]), ("all", paths)):
                out = f"{scratch}/{corpus}-{size}"
                own = partial(corpus_cases.build, corpus, chosen, out)
                peer = partial(corpus_cases.parse_with_spacy, corpus, chosen)
                yield Case(f"build {corpus}, {size}", "words", own, peer, "spaCy, parsing alone")
                own = partial(corpus_cases.label_again, corpus, chosen, out)
                peer = partial(corpus_cases.label_with_duckdb, out)
                yield Case(f"label {corpus}, {size}", "words", own, peer, "one DuckDB query")


def model_work(shards: str, models: tuple[str, ...], device: str | None, rows: int) -> Iterator[Case]:
    import model_cases

    for model in models:
        name = model.rstrip("/").rpartition("/")[2]
        for task, own, peer, peer_name, sizes in (
            ("load", model_cases.load, model_cases.load_peer, "a plain DataLoader", (16, 1000)),
            ("train", model_cases.train, model_cases.train_peer, "padded fp32", (8, 32)),
            ("predict", model_cases.predict, model_cases.predict_peer, "padded fp32", (1, rows)),
        ):
            for size in sizes:
                arguments = model_cases.Setting(shards, model, device, size)
                yield Case(
                    f"{task} {name}, {size} at once",
                    "rows",
                    *(partial(f, arguments) for f in (own, peer)),
                    peer_name,
                )


def with_peak(rate: Rate) -> tuple[float, float]:
    """The rate, and the most megabytes that the process, or the largest of its children, held."""
    value = rate()
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return value, peak / (1e6 if sys.platform == "darwin" else 1e3)


def alone(rate: Rate) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(with_peak, rate).result()


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    for corpus in MINED:
        command = click.option(f"--{corpus}", metavar="P")(command)
    return command


@click.command(help=__doc__)
@corpus_options
@click.option("--shards", metavar="DIR", help="A build with head words and crowd rows, for the models.")
@click.option("--model", "models", multiple=True, help="A model trained on those shards.")
@click.option("--device")
@click.option("--rows", default=1000, show_default=True, help="Mentions in the large prediction.")
@click.option("--only", default="", metavar="REGEX", help="Run the cases whose names match.")
def main(
    shards: str | None, models: tuple[str, ...], device: str | None, rows: int, only: str, **corpora: str
) -> None:
    if bool(shards) != bool(models):
        raise click.UsageError("--shards and --model go together.")
    numbers = (Column(title, justify="right") for title in ("ufet", "peer", "ratio", "ufet MB", "peer MB"))
    table = Table("case", "a second", *numbers, "the peer", box=box.MARKDOWN)
    with tempfile.TemporaryDirectory() as scratch:
        cases = list(corpus_work({name: path for name, path in corpora.items() if path}, scratch))
        cases += model_work(shards, models, device, rows) if shards else []
        for case in filter(lambda case: re.search(only, case.name), cases):
            print(case.name, file=sys.stderr)
            (own, own_peak), (peer, peer_peak) = alone(case.own), alone(case.peer)
            figures = (
                f"{value:,.{(value < 100) + (value < 10)}f}"
                for value in (own, peer, own / peer, own_peak, peer_peak)
            )
            table.add_row(case.name, case.unit, *figures, case.peer_name)
    Console(width=160).print(table)


if __name__ == "__main__":
    main()
