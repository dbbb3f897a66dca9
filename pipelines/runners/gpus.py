"""GPUs on workers: how many the options ask for, and which one a task may use."""

import queue
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from schemas.errors import UfetError

_counting = threading.Lock()


def asked_for(arguments: Sequence[str]) -> int:
    """The GPUs of each Dataflow worker, by the service option `worker_accelerator`."""
    for argument in arguments:
        if accelerator := re.search(r"worker_accelerator=([^,]*)", argument):
            count = re.search(r"count:(\d+)", accelerator[1])
            return int(count[1]) if count else 1
    return 0


@contextmanager
def borrow(device: str) -> Iterator[str]:
    """For "cuda", a GPU that no other task of this process is using, such as "cuda:1"; else the same."""
    if device != "cuda":
        yield device
        return
    with _counting:
        idle = _idle_gpus()
    taken = idle.get()
    try:
        yield taken
    finally:
        idle.put(taken)


@cache
def _idle_gpus() -> queue.LifoQueue[str]:
    """The last one back goes out first, so that a lone thread loads its model on one GPU only."""
    import torch

    if not torch.cuda.device_count():
        raise UfetError("A worker was asked to use a GPU, but PyTorch finds none there")
    idle: queue.LifoQueue[str] = queue.LifoQueue()
    for number in reversed(range(torch.cuda.device_count())):
        idle.put(f"cuda:{number}")
    return idle
