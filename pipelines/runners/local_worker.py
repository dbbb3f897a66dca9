"""A local worker process: Beam's own harness, on one thread of arithmetic, that ends with its launcher."""

import os
import signal
import sys
import threading
import time

import psutil

from pipelines.runners.options import THREAD_VARIABLES


def _end_with(launcher_id: int) -> None:
    try:
        launcher = psutil.Process(launcher_id)
        while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the launcher answers it
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    for name in THREAD_VARIABLES:
        os.environ[name] = "1"
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])
    os._exit(0)  # all work is in closed files, and taking the interpreter apart takes most of a second


if __name__ == "__main__":
    main()
