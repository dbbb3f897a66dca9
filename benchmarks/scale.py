"""How the time and memory of `ufet build` grow with its input. Figures are in docs/scaling.md.

    python benchmarks/scale.py corpus SCRATCH --gigaword P --wikipedia P [--types FILE] [--times 10]
    python benchmarks/scale.py join SCRATCH [--entities 7000000]

`corpus` builds from one copy of the data and then from many, all with their own sentences and titles.
`join` runs everything after mining on a made-up cache in which half of all links have one target.
"""

import itertools
import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil
import pyarrow as pa

from extractors import mining
from extractors.records import Document, Link
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.settings import Filters
from pipelines.dataset.cache import Cache
from schemas import files, parquet
from schemas.keys import text_keys
from schemas.manifest import Manifest
from schemas.tables import MENTION, PAGE
from schemas.vocabulary import FINE

SENTENCE_END = re.compile(r"""(?<=[a-z\])]{3})(?=[.?!](?:["')]|&quot;)*(?:[\s<]|&lt;ref))""")
TITLE = re.compile(r'(?<=<title>)[^<:]+(?=</title>)|(?<=<redirect title=")[^":]+')
LINK = re.compile(r"\[\[([^\[\]|:#\n]+)(#[^\[\]|\n]*)?(\|?)")
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
PAGES_IN_UNIT, LINKS_IN_UNIT = 100_000, 50_000


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.cpu_seconds:,.0f} CPU s, {self.wall_seconds:,.0f} s, {self.peak_bytes / 1e9:.2f} GB"


def measure(command: Sequence[object]) -> Cost:
    """CPU time and the peak of resident memory, summed over a command's processes ten times a second."""
    began, peak = time.monotonic(), 0
    seconds: dict[int, float] = {}
    launcher = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while launcher.poll() is None:
        resident = 0
        with suppress(psutil.NoSuchProcess):
            for process in [launcher, *launcher.children(recursive=True)]:
                resident += process.memory_info().rss
                seconds[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, resident)
        time.sleep(0.1)
    if launcher.returncode:
        raise click.ClickException("the measured command failed")
    return Cost(sum(seconds.values()), time.monotonic() - began, peak)


def distinct_copy(text: str, copy: int, names: Iterator[str]) -> str:
    """Each sentence ends in a name that is new to the parser, and each title and id is this copy's own."""

    def retitled(title: str) -> str:
        # The link policy ignores one qualifier, so anchors still match their titles.
        return f"{title[:-1]} {copy})" if title.endswith(")") else f"{title} ({copy})"

    text = SENTENCE_END.sub(lambda _: f" in {next(names)}", text)
    text = TITLE.sub(lambda title: retitled(title[0]), text)
    text = LINK.sub(lambda link: f"[[{retitled(link[1])}{link[2] or ''}|{'' if link[3] else link[1]}", text)
    return text.replace('<DOC id="', f'<DOC id="{copy}-').replace("<id>", f"<id>{copy + 1}0000")


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("scratch", type=click.Path(path_type=Path))
@click.option("--gigaword", multiple=True)
@click.option("--wikipedia", multiple=True)
@click.option("--types")
@click.option("--times", default=10)
def corpus(scratch: Path, types: str | None, times: int, **corpora: tuple[str, ...]) -> None:
    scratch.mkdir(parents=True)
    names = ("".join(parts).title() for parts in itertools.product(SYLLABLES, repeat=4))
    for flag, patterns in corpora.items():
        for number, path in enumerate(path for pattern in patterns for path in files.expand(pattern)):
            with files.open_bytes(path) as stream:
                text = stream.read().decode(errors="replace")
            for copy in range(times):
                with files.write_atomically(f"{scratch}/input/{copy}/{flag}/{number}") as stream:
                    stream.write(distinct_copy(text, copy, names).encode())

    costs = []
    for label, copies in (("1x", "0"), (f"{times}x", "*")):
        command = [sys.executable, "-m", "ufet", "build", "--out", scratch / label]
        command += [f"--{flag}={scratch}/input/{copies}/{flag}" for flag in corpora if corpora[flag]]
        command += [f"--types={types}"] * bool(types)
        costs.append(measure(command))
        print(f"{label}: {costs[-1]}\n  {describe(scratch / label)}", flush=True)
        # The caps leave the larger build fewer rows for its input, so the last steps are also tried without.
        uncapped = measure([*command, "--max-per-type=0", "--max-per-mention=0"])
        print(f"{label}, labelled again without caps: {uncapped}\n  {describe(scratch / label)}", flush=True)
    cpu, _, memory = np.divide(costs[1], costs[0])
    print(f"CPU time {cpu:.2f}x, memory {memory:.2f}x")
    shutil.rmtree(scratch)


def describe(folder: Path) -> str:
    manifest = Manifest.read(str(folder))
    counts = {name: manifest.counts.get(name, 0) for name in ("units", "words", "articles", "entities")}
    counts["duplicates"] = sum(count for name, count in manifest.drops.items() if name.endswith("duplicate"))
    counts["rows"] = sum(shard.rows for shard in manifest.shards)
    sizes = Counter(shard.rows for shard in manifest.select("head_word", "train"))
    stored = {
        name: sum(map(files.size, files.files_under(f"{folder}/{name}"))) for name in ("mentions", "shards")
    }
    return f"{json.dumps(counts)}; head_word train shards by size {dict(sizes)}; bytes {stored}"


@main.command()
@click.argument("scratch", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--entities", default=7_000_000)
@click.option("--redirects", default=10_000_000)
@click.option("--links", default=4_000_000)
def join(scratch: Path, entities: int, redirects: int, links: int) -> None:
    scratch.mkdir(parents=True)
    job = join_job(scratch)
    units = []
    tables = itertools.chain(made_up_pages(entities, redirects), made_up_links(entities, redirects, links))
    for number, table in enumerate(tables):
        name = "mentions" if table.schema == MENTION else "pages"
        units.append(KeyedUnit(key := f"{number:016x}", "wikipedia", "made-up"))
        parquet.write_table(job.cache.table(key, name), table)
        files.write_json(job.cache.marker(key), {**vars(mining.Tally()), "tables": {name: len(table)}})
    job.write("units", list(map(asdict, units)))
    job.write("knowledge", {"gazetteers": [], "functions": None})
    job.write("given_types", dict.fromkeys(FINE, ""))

    cost = measure([sys.executable, __file__, "run-join", scratch])
    joined = [
        parquet.read_table(str(path), ["entity"])[0] for path in Path(job.work).glob("labelled/*.parquet")
    ]
    targets = sum((Counter(parquet.value_counts(column)) for column in joined), Counter[str]())
    kept = sum(shard["rows"] for shard, *_ in job.read("shards")["tasks"])
    print(f"{entities:,} entities, {redirects:,} redirects, {links:,} links: {cost}")
    print(f"  joined {targets.total():,}, the most to one target {max(targets.values()):,}; kept {kept:,}")
    shutil.rmtree(scratch)


@main.command(hidden=True)
@click.argument("scratch", type=click.Path(path_type=Path))
def run_join(scratch: Path) -> None:
    from pipelines.build.run import steps
    from pipelines.runners.launch import run_job

    run_job(join_job(scratch), steps()[1:-1], (), tasks=len(join_job(scratch).units()))


def join_job(scratch: Path) -> BuildJob:
    return BuildJob("0" * 16, str(scratch), Cache(f"{scratch}/mentions"), Filters())


def title_of(number: int) -> str:
    return f"Lower Example{number}"


def made_up_pages(entities: int, redirects: int) -> Iterator[pa.Table]:
    """Pages past the entities are redirects, and lead to each of those in turn."""
    type_lists = pa.array([[first, second] for first, second in itertools.pairwise(FINE)])
    for first in range(0, entities + redirects, PAGES_IN_UNIT):
        numbers = np.arange(first, min(first + PAGES_IN_UNIT, entities + redirects))
        titles, is_redirect = list(map(title_of, numbers.tolist())), numbers >= entities
        columns = {
            "title": titles,
            "title_key": text_keys(titles),
            "revision": numbers,
            "definition": [
                f"{title} is a small town on the river, known for its market." for title in titles
            ],
            "types": type_lists.take(pa.array(numbers % len(type_lists), mask=is_redirect)),
            "doubt": pa.nulls(len(titles), pa.string()),
            "target_key": pa.array(
                text_keys(map(title_of, (numbers % entities).tolist())), mask=~is_redirect
            ),
        }
        yield pa.table(columns, PAGE)


def made_up_links(entities: int, redirects: int, links: int) -> Iterator[pa.Table]:
    chance = np.random.default_rng(0)
    for first in range(0, links, LINKS_IN_UNIT):
        size = min(LINKS_IN_UNIT, links - first)
        targets = np.where(np.arange(size) % 2, chance.integers(entities + redirects, size=size), 0)
        found = []
        for number, target in enumerate(targets.tolist(), first):
            anchor = title_of(target % entities)
            found.append(Link(f"{anchor} stands in sentence {number}.", 0, len(anchor), title_of(target)))
        yield from mining.mine([Document(str(first), [], tuple(found))], no_parser, mining.Tally())


def no_parser() -> mining.Parser:
    raise AssertionError("links are not parsed")


if __name__ == "__main__":
    main()
