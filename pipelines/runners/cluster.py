"""Submit a job to Dask, or to a service such as Dataflow, and wait for it."""

import sys
import tempfile
from collections.abc import Sequence
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
    TestOptions,
)

from pipelines.runners import dataflow, gpus, graph
from pipelines.runners.options import load_dask_runner, runner_name
from pipelines.runners.step import Step
from schemas.errors import UfetError

_MOST_DASK_PARTITIONS = 128  # its shuffle makes tasks faster than the partitions grow


def _pipeline(options: PipelineOptions) -> beam.Pipeline:
    try:
        return beam.Pipeline(options=options)
    except (ValueError, ImportError) as error:
        raise UfetError(f"Beam refused its options: {error}") from error


def run_on_service(job: Any, steps: Sequence[Step], arguments: Sequence[str], needs_torch: bool) -> None:
    options, is_dataflow = PipelineOptions(list(arguments)), runner_name(arguments) == "dataflow"
    with tempfile.TemporaryDirectory() as scratch:
        if is_dataflow:
            dataflow.prepare(options, scratch, needs_torch, gpus.asked_for(arguments))
        pipeline = _pipeline(options)
        graph.add_steps(pipeline, job, steps)
        result: Any = pipeline.run()
    if is_dataflow:
        if options.view_as(TestOptions).dry_run or options.view_as(GoogleCloudOptions).template_location:
            print("The Dataflow job was prepared and not started.", file=sys.stderr)
            raise SystemExit(0)  # as after --help: nothing failed, and nothing can follow
        print(f"Started Dataflow job {result.job_id()}. Ctrl-C cancels it.", file=sys.stderr)
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        result.cancel()  # or it would go on, at a price
        raise
    if state not in (None, "DONE"):
        raise UfetError(f"The Beam job ended in state {state}. The same command resumes it.")


def run_on_dask(job: Any, steps: Sequence[Step], arguments: Sequence[str], tasks: int) -> None:
    module = load_dask_runner()
    options = PipelineOptions(list(arguments))
    options.view_as(StandardOptions).runner = f"{module.__name__}.DaskRunner"
    dask = options.view_as(module.DaskOptions)
    # A bag keeps the number of partitions that it starts with, and Beam's default would make it one.
    lanes = dask.npartitions or min(2 * tasks, _MOST_DASK_PARTITIONS)
    if not dask.partition_size:
        dask.npartitions = lanes
    pipeline = _pipeline(options)
    graph.add_steps(pipeline, job, steps, lanes)
    try:
        result: Any = pipeline.run()
    except OSError as error:
        raise UfetError(f"Dask's scheduler cannot be reached: {error}") from error
    with result.client:
        result.wait_until_finish()
