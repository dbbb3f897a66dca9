"""Several workers: start the runner as a child process, and wait for its word."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pipelines.runners.step import Step
from schemas.errors import UfetError

DIED = "A worker died ({}). If memory ran out, lower --direct_num_workers. The same command resumes."


def command(module: str) -> list[str]:
    """-P keeps the working folder off the path."""
    return [sys.executable, "-P", "-m", f"pipelines.runners.local.{module}"]


def run(job: Any, steps: Sequence[Step], arguments: Sequence[str]) -> None:
    """The runner and its workers all end when their standard input closes, even if this process is killed."""
    request = pickle.dumps((job, steps, arguments))
    # Ctrl-C reaches every process of the terminal, and only this one is to answer. A child inherits the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        runner = subprocess.Popen(command("runner"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    assert runner.stdin and runner.stdout
    try:
        with suppress(BrokenPipeError):
            runner.stdin.write(request)
            runner.stdin.flush()
        outcome = runner.stdout.read()
    finally:
        runner.communicate()
    if not outcome:
        raise UfetError(DIED.format(f"the runner ended with status {runner.returncode}"))
    if error := pickle.loads(outcome):
        raise error
