"""Stop `ufet build` and `ufet teach` at many moments, and check what the same command then makes of it.

    python benchmarks/kills.py build SCRATCH [--small-disk DIR]
    python benchmarks/kills.py teach SCRATCH --teacher MODEL [--small-disk DIR]

A moment is a share of the job's changes to its folder (each file opened, renamed or removed, in any
process), or a share of its time. DIR is on a file system of a few megabytes that the script may fill.
"""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from click.testing import CliRunner
from scale import SYLLABLES, distinct_copy

from pipelines.versions import ROOT
from schemas import files, parquet
from schemas.manifest import Manifest
from ufet.cli import ufet

DEMO = ROOT / "ufet" / "data" / "demo"
# Loaded by every process of the job. They count their changes together, in the size of one file.
COUNTER = """
import os, sys
log, stop_at = os.open(os.environ["CHANGES"], os.O_WRONLY | os.O_APPEND), int(os.environ["STOP_AT"])
def count(event, arguments):
    if event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_WRONLY):
        path = str(arguments[0])  # within a tree that is being removed, a bare name
        if path.startswith(os.environ["FOLDER"]) or (event == "os.remove" and "/" not in path):
            os.write(log, b".")
            if os.lseek(log, 0, os.SEEK_CUR) == stop_at:
                with open(os.environ["CHANGES"] + ".last", "w") as last:
                    last.write(f"{event} {path.removeprefix(os.environ['FOLDER'])}")
                os.kill(0, int(os.environ["SIGNAL"]))
sys.addaudithook(count)
"""
MARKERS = ("mentions/_done/*.json", ".ufet/*/*/labelled/*.json", ".ufet/*/*/taught/*.json")


class Stop(NamedTuple):
    how: str  # kill or ctrl-c
    share: float  # of the changes, or the time, that an unbroken run takes
    workers: int = 1
    by_time: bool = False


def stops(kills: int) -> Iterator[Stop]:
    yield from (Stop("kill", share) for share in np.linspace(0.02, 1, kills))
    yield from (Stop("kill", share, by_time=True) for share in (0.6, 0.85))
    yield from (Stop("ctrl-c", share) for share in (0.15, 0.5, 0.8))
    yield from (Stop("kill", 0.2, workers=2), Stop("ctrl-c", 0.3, workers=2))


class Trial:
    """One command, always started on a copy of the folder `before`."""

    def __init__(self, scratch: Path, before: Path, arguments: list[object]) -> None:
        self.scratch, self.before, self.arguments = scratch, before, arguments
        (scratch / "sitecustomize.py").write_text(COUNTER)
        self.renamed: list[str] = []
        sys.addaudithook(lambda event, details: event == "os.rename" and self.renamed.append(str(details[1])))
        began = time.monotonic()
        with self.start(scratch / "out") as process:
            errors = process.communicate()[1]
        assert not process.returncode, errors
        self.seconds, self.changes = time.monotonic() - began, (scratch / "changes").stat().st_size
        self.earlier, self.expected = rows_of(before), rows_of(scratch / "out")
        assert self.expected and self.expected != self.earlier
        print(f"Unbroken: {len(self.expected):,} rows, {self.changes} changes.", flush=True)

    def start(
        self, out: Path, stop: Stop | None = None, free_bytes: int | None = None
    ) -> subprocess.Popen[str]:
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(self.before, out)
        if free_bytes is not None:
            (out.parent / "ballast").write_bytes(bytes(shutil.disk_usage(out).free - free_bytes))
        (self.scratch / "changes").write_bytes(b"")
        (self.scratch / "changes.last").write_bytes(b"")
        settings = {
            "PYTHONPATH": f"{ROOT}{os.pathsep}{self.scratch}",
            "CHANGES": self.scratch / "changes",
            "FOLDER": out,
            "STOP_AT": round(stop.share * self.changes) if stop and not stop.by_time else 0,
            "SIGNAL": int(signal.SIGINT if stop and stop.how == "ctrl-c" else signal.SIGKILL),
        }
        workers = f"--direct_num_workers={stop.workers if stop else 1}"
        return subprocess.Popen(
            [sys.executable, "-m", "ufet", *map(str, [*self.arguments, out, workers])],
            env=os.environ | {name: str(value) for name, value in settings.items()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def interrupt(self, stop: Stop) -> bool:
        out = self.scratch / "out"
        with self.start(out, stop) as process:
            if stop.by_time:
                time.sleep(stop.share * self.seconds)
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            errors = process.communicate()[1]
        place = (self.scratch / "changes.last").read_text() or "by the clock"
        return self.resume(out, f"{stop.how}, {stop.workers} workers, {place}", process.returncode, errors)

    def fill(self, disk: Path, free_bytes: int) -> bool:
        with self.start(disk / "out", free_bytes=free_bytes) as process:
            errors = process.communicate()[1]
        (disk / "ballast").unlink()
        place = errors.strip().rpartition("\n")[2].removeprefix(f"Error: {disk}/out")[:90]
        return self.resume(
            disk / "out", f"disk, {free_bytes:,} bytes free, {place}", process.returncode, errors
        )

    def resume(self, out: Path, title: str, status: int, errors: str) -> bool:
        faults = ["a traceback"] * ("Traceback" in errors) + [f"status {status}"] * (status not in (0, 1, -9))
        if rows_of(out) not in (self.earlier, self.expected):
            faults.append("the manifest is neither the earlier nor the new one")
        finished = {str(path) for pattern in MARKERS for path in out.glob(pattern)}
        self.renamed.clear()
        run(*self.arguments, out, "--direct_num_workers=1")
        listed = {f"{out}/{shard.path}" for shard in Manifest.read(str(out)).shards}
        faults += ["other rows"] * (rows_of(out) != self.expected)
        faults += ["finished work was redone"] * bool(finished.intersection(self.renamed))
        faults += ["stray shards"] * (set(files.files_under(f"{out}/shards")) != listed)
        faults += [f"left {path.name}" for path in out.rglob(f"*{files.PARTIAL_SUFFIX}")]
        verdict = "FAULT: " + ", ".join(faults) if faults else "ok" if status else "ended before the stop"
        print(f"{verdict}; kept {len(finished)} tasks; {title}", flush=True)
        return not faults


def run(*arguments: object) -> None:
    result = CliRunner().invoke(ufet, list(map(str, arguments)), catch_exceptions=False)
    assert not result.exit_code, result.output


def rows_of(folder: Path) -> list[tuple[str, str, dict[str, object]]] | None:
    if not (folder / "manifest.json").exists():
        return None
    return [
        (shard.source, shard.split, row)
        for shard in Manifest.read(str(folder)).shards
        for row in parquet.read_table(f"{folder}/{shard.path}").to_pylist()
    ]


@click.command()
@click.argument("job", type=click.Choice(["build", "teach"]))
@click.argument("scratch", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--teacher", help="Any model that `ufet train` wrote. A tiny one is quickest.")
@click.option("--kills", default=16, help="How many are spread evenly over the changes.")
@click.option("--small-disk", type=click.Path(exists=True, path_type=Path, resolve_path=True))
def main(job: str, scratch: Path, teacher: str | None, kills: int, small_disk: Path | None) -> None:
    (scratch / "news").mkdir(parents=True)
    names = ("".join(parts).title() for parts in itertools.product(SYLLABLES, repeat=3))
    for copy in range(4):
        story = distinct_copy(next(DEMO.glob("news/*")).read_text(), copy, names)
        (scratch / "news" / str(copy)).write_text(story)
    crowd = ["build", "--crowd", DEMO / "crowd", "--shard-rows", 1_000]
    whole = [*crowd, "--gigaword", scratch / "news", "--wikipedia", DEMO / "wikipedia.xml"]
    # A build starts from an earlier, smaller one, which has to stay readable until the new one is whole.
    run(*(crowd if job == "build" else whole), "--out", scratch / "before")
    arguments = [*whole, "--out"] if job == "build" else ["teach", "--teacher", teacher, "--shards"]
    trial = Trial(scratch, scratch / "before", arguments)

    passed = [trial.interrupt(stop) for stop in stops(kills)]
    if small_disk:
        for free_bytes in itertools.count(0, 160_000):
            passed.append(trial.fill(small_disk, free_bytes))
            if not trial.renamed:  # there was room for the whole job
                break
        shutil.rmtree(small_disk / "out")
    print(f"{sum(passed)} of {len(passed)} runs ended with the rows of the unbroken one, and no fault.")
    shutil.rmtree(scratch)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
