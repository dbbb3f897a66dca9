"""Beam's FnApiRunner on this machine, which leaves the program that calls it as it found it.

One worker runs its tasks on the caller's thread. Several run under a child process, which a failure or Ctrl-C
ends whole. Beam promises no stability for the classes used here; tests/pipelines/test_stopping.py and
test_host.py check each thing that is assumed of them.
"""

import sys
from collections.abc import Sequence
from typing import Any

from pipelines.runners.options import cores, value_of
from pipelines.runners.step import Step
from schemas.errors import UfetError


def run(job: Any, steps: Sequence[Step], arguments: Sequence[str], tasks: int) -> None:
    workers = _workers(arguments, tasks)
    arguments = [*arguments, f"--direct_num_workers={workers}"]
    if workers == 1:
        from pipelines.runners.local import inline

        inline.run(job, steps, [*arguments, "--direct_running_mode=in_memory"])
    else:
        from pipelines.runners.local import child

        child.run(job, steps, arguments)


def _workers(arguments: Sequence[str], tasks: int) -> int:
    asked = value_of("--direct_num_workers", arguments)
    workers = max(min(cores(), tasks), 1) if asked is None else int(asked) or cores()
    if workers < 0:
        raise UfetError(f"--direct_num_workers {asked}: give 1 or more, or 0 for a worker on each core")
    if workers > 1 and sys.platform == "win32":
        cause = "ufet cannot start several local workers on Windows. Use WSL, or a Dask cluster."
        if asked:
            raise UfetError(f"--direct_num_workers {asked}: {cause}")
        print(f"Running on one core: {cause}", file=sys.stderr)
        return 1
    return workers
