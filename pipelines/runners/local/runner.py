"""The process that schedules several workers. It is ufet's own, so it may set hooks and patch gRPC."""

import logging
import os
import pickle
import queue
import shlex
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

import psutil

from pipelines.runners.local import child
from pipelines.runners.options import value_of
from schemas.errors import UfetError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the workers inherit this
    logging.disable()  # Beam logs a traceback for each failure that it then also raises
    answer = os.dup(1)
    os.dup2(2, 1)  # so that nothing that a task prints is taken for the answer
    outcomes: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def on_thread_error(failed: threading.ExceptHookArgs) -> None:
        # The runner would wait for ever on a worker that died.
        if failed.thread and failed.thread.name == "run_worker":
            outcomes.put(UfetError(child.DIED.format(failed.exc_value)))

    def watch_launcher() -> None:
        os.read(0, 1)
        outcomes.put(UfetError("The job was stopped."))

    def run_job() -> None:
        try:
            job = pickle.load(sys.stdin.buffer)
            threading.Thread(target=watch_launcher).start()
            _run(*job)
            outcomes.put(None)
        except BaseException:
            outcomes.put(RuntimeError(traceback.format_exc()))

    threading.excepthook = on_thread_error
    threading.Thread(target=run_job).start()
    try:
        outcome = outcomes.get()
        _end_workers()
        with open(answer, "wb") as stream:
            pickle.dump(outcome, stream)
    finally:
        os._exit(0)  # some of a stopped runner's threads never end


def _run(job: Any, steps: Any, arguments: list[str]) -> None:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import SubprocessSDKEnvironment

    from pipelines.runners import graph

    _listen_on_loopback_only()
    # Beam starts it through a shell, which would otherwise stay and print "Killed".
    environment = SubprocessSDKEnvironment.from_command_string(f"exec {shlex.join(child.command('worker'))}")
    if value_of("--direct_running_mode", arguments) == "multi_processing":
        arguments.append("--direct_running_mode=in_memory")  # or Beam would put its own command in that place
    pipeline = beam.Pipeline(FnApiRunner(default_environment=environment), PipelineOptions(arguments))
    graph.add_steps(pipeline, job, steps, is_remote=False)
    pipeline.run().wait_until_finish()


def _listen_on_loopback_only() -> None:
    """Beam opens its control and file servers, which ask for no credentials, to the whole network."""
    import grpc

    make_server = grpc.server

    def loopback_server(*arguments: Any, **keywords: Any) -> grpc.Server:
        server = make_server(*arguments, **keywords)
        add_port = server.add_insecure_port
        server.add_insecure_port = lambda address: add_port(address.replace("[::]", "localhost"))
        return server

    grpc.server = loopback_server


def _end_workers() -> None:
    """No worker may write once the launcher has given up the folder's lock."""
    workers = psutil.Process().children(recursive=True)
    for worker in workers:
        with suppress(psutil.Error):
            worker.kill()
    psutil.wait_procs(workers, timeout=10)


if __name__ == "__main__":
    main()
