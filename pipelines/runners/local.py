"""Beam's FnApiRunner on this machine, with a worker process for each core."""

import logging
import os
import queue
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import apache_beam as beam
import grpc
import psutil
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from pipelines.runners import graph
from pipelines.runners.options import cores
from pipelines.runners.step import Step
from schemas.errors import UfetError

_WORKER_MODULE = "pipelines.runners.local_worker"
_ThreadHook = Callable[[threading.ExceptHookArgs], object]


def run(job: Any, steps: Sequence[Step], arguments: Sequence[str], tasks: int) -> None:
    options = PipelineOptions(list(arguments))
    direct = options.view_as(DirectOptions)
    given = {argument.partition("=")[0] for argument in arguments}
    if "--direct_num_workers" not in given:
        direct.direct_num_workers = min(cores(), tasks)
    environment = None
    default_mode = "--direct_running_mode" not in given and direct.direct_num_workers != 1
    if default_mode or direct.direct_running_mode == "multi_processing":
        # Any other mode would replace this command by Beam's own. -P keeps the working folder off the path.
        direct.direct_running_mode = "in_memory"
        command = shlex.join([sys.executable, "-P", "-m", _WORKER_MODULE, str(os.getpid())])
        # Beam starts it through a shell, which would otherwise stay and print "Killed" after Ctrl-C.
        environment = SubprocessSDKEnvironment.from_command_string(f"exec {command}")
    pipeline = beam.Pipeline(FnApiRunner(default_environment=environment), options)
    graph.add_steps(pipeline, job, steps, is_remote=False)
    with _quiet(), _loopback_only():
        _run_watched(pipeline)


def _run_watched(pipeline: beam.Pipeline) -> None:
    """The runner would wait for ever on a worker that died, and would not heed Ctrl-C."""
    outcome: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def run_pipeline() -> None:
        try:
            pipeline.run().wait_until_finish()
            outcome.put(None)
        except BaseException as error:
            outcome.put(error)

    def on_thread_error(arguments: threading.ExceptHookArgs) -> None:
        if arguments.thread and arguments.thread.name == "run_worker":
            cause = f"A worker died ({arguments.exc_value})."
            outcome.put(
                UfetError(f"{cause} If memory ran out, lower --direct_num_workers. The same command resumes.")
            )

    earlier_threads = set(threading.enumerate())
    later_hook, threading.excepthook = threading.excepthook, on_thread_error
    try:
        threading.Thread(target=run_pipeline, daemon=True).start()
        if error := outcome.get():
            raise error
    except BaseException:
        _end_workers()
        later_hook = _mute(set(threading.enumerate()) - earlier_threads, later_hook)
        raise
    finally:
        threading.excepthook = later_hook


def _end_workers() -> None:
    killed = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if _WORKER_MODULE in child.cmdline():
                child.kill()
                killed.append(child)
    psutil.wait_procs(killed)


def _mute(threads: set[threading.Thread], hook: _ThreadHook) -> _ThreadHook:
    """Silence these threads' logs, and return a `hook` that passes over their errors.

    A stopped runner's threads report the loss of its workers whenever they notice it. Some never end, so they
    cannot be waited for.
    """
    for handler in filter(None, [*logging.root.handlers, logging.lastResort]):
        handler.addFilter(lambda _: threading.current_thread() not in threads)
    return lambda arguments: None if arguments.thread in threads else hook(arguments)


@contextmanager
def _quiet() -> Iterator[None]:
    """Beam logs to the root logger, with a traceback for each failure that it then also raises."""
    earlier = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(earlier)


@contextmanager
def _loopback_only() -> Iterator[None]:
    """Beam opens its control and file servers, which ask for no credentials, to the whole network."""
    make_server = grpc.server

    def loopback_server(*arguments: Any, **keywords: Any) -> grpc.Server:
        server = make_server(*arguments, **keywords)
        add_port = server.add_insecure_port
        server.add_insecure_port = lambda address: add_port(address.replace("[::]", "localhost"))
        return server

    grpc.server = loopback_server
    try:
        yield
    finally:
        grpc.server = make_server
