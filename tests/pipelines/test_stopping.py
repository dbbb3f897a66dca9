"""Real processes, stopped at chosen moments. benchmarks/kills.py tries many more."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

# Loaded by every Python process of the job. It sends the signal just before a file gets its final name.
STOPPER = """
import os, re, sys
def stop(event, arguments):
    if event == "os.rename" and re.search({pattern!r}, str(arguments[1])):
        os.kill({victim}, {number})
sys.addaudithook(stop)
"""


@pytest.fixture
def stopped_build(command_line, demo_flags, out, tmp_path):
    def run(pattern, number, *flags, victim="0"):
        (tmp_path / "sitecustomize.py").write_text(
            STOPPER.format(pattern=pattern, victim=victim, number=number)
        )
        command = command_line("build", "--out", out, *demo_flags, *flags)
        command["env"]["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"

        def as_in_a_terminal():
            os.setsid()
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        return subprocess.run(**command, capture_output=True, preexec_fn=as_in_a_terminal)

    return run


def test_kill_while_mining_keeps_the_finished_units(stopped_build, run_build, demo_build, demo_flags, out):
    assert stopped_build("mentions/_pages/", signal.SIGKILL).returncode == -signal.SIGKILL
    assert not (out / "manifest.json").exists() and list(out.rglob("*.ufet-partial"))
    resumed = run_build(out, *demo_flags)
    assert (resumed.parsed, resumed.rows, resumed.drops) == (1, demo_build.rows, demo_build.drops)
    assert not resumed.strays() and not list(out.rglob("*.ufet-partial"))


def test_kill_just_before_the_manifest(stopped_build, run_build, read_build, demo_build, demo_flags, out):
    shutil.copytree(demo_build.folder, out)
    types = (out / "types.txt").read_text()
    killed = stopped_build(f"^{out}/manifest.json", signal.SIGKILL, "--ontology", "figer")
    assert killed.returncode == -signal.SIGKILL and (out / "types.txt").read_text() != types
    assert read_build(out).rows == demo_build.rows
    restored = run_build(out, *demo_flags)  # not the command that was killed, but the one before it
    assert (restored.rows, restored.strays()) == (demo_build.rows, set())
    assert (out / "types.txt").read_text() == types


def test_ctrl_c_with_one_worker(stopped_build, out):
    result = stopped_build("mentions/", signal.SIGINT, "--direct_num_workers", 1)
    assert (result.returncode, result.stderr.strip()) == (1, "Aborted!")
    assert not list(out.rglob("*.ufet-partial"))


def test_ctrl_c_with_two_workers(stopped_build, run_build, demo_build, demo_flags, out):
    result = stopped_build("/kept/.*json", signal.SIGINT, "--direct_num_workers", 2)
    assert (result.returncode, result.stderr.strip()) == (1, "Aborted!")
    # The workers had mined and labelled everything, so this compares their rows with one process's.
    resumed = run_build(out, *demo_flags)
    assert (resumed.parsed, resumed.rows, resumed.drops) == (0, demo_build.rows, demo_build.drops)


def test_a_worker_that_dies_ends_the_build(stopped_build, demo_build, out):
    shutil.copytree(demo_build.folder / "mentions", out / "mentions")
    flags = "--direct_num_workers", 2
    result = stopped_build("/labelled/00000.json", signal.SIGKILL, *flags, victim="os.getpid()")
    assert result.returncode == 1 and "A worker died" in result.stderr and "Traceback" not in result.stderr


def test_a_full_disk(command_line, run_build, demo_build, demo_flags, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    command = command_line("build", "--out", out, *demo_flags)
    result = subprocess.run(**command, capture_output=True, preexec_fn=limit)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and line.count(".parquet: cannot be written (File too large)") == 1
    assert not (out / "manifest.json").exists() and not list(out.rglob("*.ufet-partial"))
    assert run_build(out, *demo_flags).rows == demo_build.rows
