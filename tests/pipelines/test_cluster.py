"""A Dask scheduler and two worker processes on loopback, with input and output in an object store."""

import signal
import subprocess

import pytest
from distributed import Client

from pipelines.runners import graph
from schemas import files, lock
from typing_model.groups import RowStream

# Dask's own worker. Once there is a file named `doom`, the first to finish a labelling task dies before
# it can write that task's marker. Each leaves a file to show that it worked.
WORKER = """
import os, signal
from distributed.cli.dask_worker import main
from schemas import files

def write_json(path, value, write=files.write_json):
    open(f"worked-{os.getpid()}", "w").close()
    if "/labelled/" in path:
        try:
            os.remove("doom")
            os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
    write(path, value)

files.write_json = write_json
main()
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, command_line):
        self.folder, address_file = folder, str(folder / "scheduler.json")
        self.flags = [
            "--runner",
            "DaskRunner",
            "--dask_scheduler_file",
            address_file,
            "--dask_npartitions",
            4,
        ]

        def start(launcher, *flags):
            command = command_line(*LOOPBACK, "--scheduler-file", address_file, *flags, launcher=launcher)
            command["env"]["UFET_CACHE"] = str(folder / "cache")  # so the parser has to come from the store
            return subprocess.Popen(**command, cwd=folder)

        self.scheduler = start(["-m", "distributed.cli.dask_scheduler"], "--port", 0)
        self.workers = [start(["-c", WORKER], "--nthreads", 1, "--no-nanny") for _ in range(2)]


@pytest.fixture(scope="module")
def cluster(store, command_line, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), command_line)
    try:
        with Client(scheduler_file=str(cluster.folder / "scheduler.json"), timeout=300) as client:
            client.wait_for_workers(2, timeout=300)
        yield cluster
    finally:
        for process in [cluster.scheduler, *cluster.workers]:
            process.kill()
            process.wait()


def test_the_same_rows_with_two_workers_and_with_one_killed(
    cluster, store, stored_flags, run_build, demo_build
):
    whole = run_build(f"{store}/whole", *stored_flags, *cluster.flags)
    assert (whole.rows, whole.drops, whole.strays()) == (demo_build.rows, demo_build.drops, set())
    assert len(list(cluster.folder.glob("worked-*"))) == 2
    assert list(cluster.folder.glob("cache/staged/*/*/config.cfg"))
    assert "is up to date" in run_build(f"{store}/whole", *stored_flags, *cluster.flags).output

    shards = whole.manifest.select("head_word", "train")
    read = RowStream(whole.folder, shards, seed=0).read(0, sum(shard.rows for shard in shards))
    expected = demo_build.select(source="head_word", split="train")
    assert sorted(read["text"].to_pylist()) == sorted(row["text"] for row in expected)

    (cluster.folder / "doom").touch()
    survived = run_build(f"{store}/survived", *stored_flags, *cluster.flags)
    assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}
    assert (survived.rows, survived.drops, survived.strays()) == (demo_build.rows, demo_build.drops, set())


def test_workers_with_other_code_refuse(cluster, store, run_build, monkeypatch):
    monkeypatch.setattr(graph, "code_version", lambda: "newer")
    error = run_build(f"{store}/other", "--crowd", f"{store}/demo/crowd", *cluster.flags, fails=True)
    assert "has other ufet code" in error and "than the launcher (newer)" in error
    assert not files.files_under(f"{store}/other/mentions")


def test_a_second_job_is_kept_out_of_a_stored_folder_until_the_claim_ends(store, run_build, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 6)
    out, flags = f"{store}/claimed", ["--crowd", f"{store}/demo/crowd/dev.json"]
    with lock.lock_folder(out):
        assert "another ufet job is writing here" in run_build(out, *flags, fails=True)
    assert run_build(out, *flags).rows


def test_a_stored_input_is_known_by_its_content(store, run_build):
    filesystem, inner = files.locate(f"{store}/changing/a.txt")
    filesystem.pipe_file("bucket/changing/", b"")
    for noun, parsed in [("nurse", 1), ("nurse", 0), ("pilot", 1)]:
        filesystem.pipe_file(inner, f"The {noun} waved.".encode())
        built = run_build(f"{store}/changed", "--text", f"{store}/changing")
        assert (built.mentions(), built.parsed) == ([f"The {noun}"], parsed)


def test_a_missing_bucket_is_named(store, run_build, out, demo):
    assert "s3://nowhere/in: cannot be read" in run_build(out, "--text", "s3://nowhere/in", fails=True)
    error = run_build("s3://nowhere/out", "--crowd", demo / "crowd", fails=True)
    assert "s3://nowhere/out/" in error and "cannot be written" in error
