"""What a local job does to the program that runs it, and to the machine."""

import json
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from pipelines.runners import gpus, local
from pipelines.runners.launch import run_job
from pipelines.runners.step import Step
from schemas.errors import OutageError, UfetError


def three_tasks(folder):
    return range(3)


def fail_first(folder, task):
    logging.getLogger("host").error("still heard")
    (folder / str(task)).touch()
    if len(list(folder.iterdir())) == 1:
        raise {"bad": UfetError, "outage": OutageError, "bug": KeyError}[folder.name]("the cause")


def interrupt(folder, task):
    (folder / str(task)).touch()
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(30)


def hooks():
    handlers = [*logging.root.handlers, logging.lastResort]
    filters = [list(each.filters) for each in [logging.root, *handlers]]
    levels = logging.root.manager.disable, logging.getLogger("apache_beam").level
    return threading.excepthook, handlers, filters, levels


@pytest.mark.parametrize(
    ("name", "error", "tasks_run"), [("bad", UfetError, 3), ("outage", UfetError, 1), ("bug", KeyError, 1)]
)
def test_a_failed_job_leaves_nothing_behind(tmp_path, caplog, name, error, tasks_run):
    """Bad data lets the other tasks finish. An outage fails its bundle, which a service then retries."""
    (tmp_path / name).mkdir()
    before = hooks()
    with pytest.raises(error, match=r"^'?the cause'?$"):
        run_job(tmp_path / name, [Step(title, three_tasks, fail_first) for title in "AB"], [], tasks=1)
    assert hooks() == before and caplog.messages == ["still heard"] * tasks_run


def test_a_program_that_had_not_set_up_logging_still_can(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    run_job(tmp_path, [], [], tasks=1)
    assert not logging.root.handlers


def test_ctrl_c_stops_the_task_in_hand_and_starts_no_other(tmp_path):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            run_job(tmp_path, [Step(title, three_tasks, interrupt) for title in "AB"], [], tasks=1)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert caught.traceback[-1].name == "interrupt" and len(list(tmp_path.iterdir())) == 1


def look_around(folder, task):
    print("A task may print.")
    runner = psutil.Process().parent()
    listening = [c.laddr.ip for c in runner.net_connections() if c.status == psutil.CONN_LISTEN]
    (folder / f"{task}.json").write_text(json.dumps([os.getpid(), runner.pid, listening]))
    raise UfetError("the cause")


def test_several_workers_listen_on_loopback_and_end_with_a_failed_job(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    before, threads = hooks(), threading.active_count()
    with pytest.raises(UfetError, match=r"^the cause$"):
        run_job(tmp_path, [Step("A", three_tasks, look_around)], ["--direct_num_workers", "2"], tasks=1)
    assert hooks() == before and threading.active_count() <= threads
    workers, runners, listening = zip(*(json.loads(p.read_text()) for p in tmp_path.iterdir()), strict=True)
    assert len(set(workers)) == 2 and not any(map(psutil.pid_exists, [*workers, *runners]))
    assert listening[0] and {ip.removeprefix("::ffff:") for ip in listening[0]} <= {"127.0.0.1", "::1"}


def test_on_windows_one_worker_runs_and_several_are_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(local, "sys", SimpleNamespace(platform="win32", stderr=sys.stderr))
    monkeypatch.setattr(local, "cores", lambda: 8)
    with pytest.raises(UfetError, match="several local workers on Windows"):
        run_job(tmp_path, [], ["--direct_num_workers=2"], tasks=8)
    (tmp_path / "bug").mkdir()
    with pytest.raises(KeyError):  # only a task in this very process raises its own error
        run_job(tmp_path / "bug", [Step("A", three_tasks, fail_first)], [], tasks=8)
    assert "Running on one core" in capsys.readouterr().err


def test_tasks_side_by_side_get_a_gpu_each(monkeypatch, request):
    request.addfinalizer(gpus._idle_gpus.cache_clear)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    with pytest.raises(UfetError, match="finds none"), gpus.borrow("cuda"):
        pass
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    for _ in range(2):
        with gpus.borrow("cuda") as first, gpus.borrow("cuda") as second, gpus.borrow("cpu") as third:
            assert (first, second, third) == ("cuda:0", "cuda:1", "cpu")
