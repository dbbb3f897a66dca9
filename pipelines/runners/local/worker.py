"""A local worker process: Beam's own harness, on one thread of arithmetic, that ends with its launcher."""

import logging
import os
import threading

from pipelines.runners.options import THREAD_VARIABLES


def _end_with_launcher() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    logging.disable()  # the runner would only throw the records away
    for name in THREAD_VARIABLES:
        os.environ[name] = "1"
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])
    os._exit(0)  # all work is in closed files, and taking the interpreter apart takes most of a second


if __name__ == "__main__":
    main()
