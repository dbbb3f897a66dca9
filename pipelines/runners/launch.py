"""Hand a job to the runner that the user's Beam options name, and wait for it."""

import logging
from collections.abc import Sequence
from typing import Any

from pipelines.runners import failures, local
from pipelines.runners.host import logging_left_alone
from pipelines.runners.options import runner_name
from pipelines.runners.step import Step
from schemas.errors import UfetError


def run_job(
    job: Any, steps: Sequence[Step], arguments: Sequence[str], tasks: int, needs_torch: bool = False
) -> None:
    """`tasks` is how many workers the job could keep busy. The job and its steps must survive `pickle`."""
    runner = runner_name(arguments)
    try:
        with logging_left_alone(logging.ERROR if runner in ("local", "dask") else logging.WARNING):
            if runner == "local":
                local.run(job, steps, arguments, tasks)
                return
            from pipelines.runners import cluster

            if runner == "dask":
                cluster.run_on_dask(job, steps, arguments, tasks)
            else:
                cluster.run_on_service(job, steps, arguments, needs_torch)
    except Exception as error:
        if failure := failures.found_in(error):
            raise failure from None
        if runner == "local" or isinstance(error, UfetError):
            raise
        # The cause lies on other machines, so this process's traceback would tell nothing.
        raise UfetError(f"The job failed on {runner}: {error}. The same command resumes it.") from error
