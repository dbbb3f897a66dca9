"""Which device and which arithmetic to use, and how to share out a CPU."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from schemas.errors import UfetError

_MOST_LANES = 8  # more would queue for the interpreter


def choose_device(name: str | torch.device | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        if device.type not in ("cpu", "cuda"):  # mps lacks operations that the models use
            raise UfetError(f"device {name}: ufet runs on cpu or cuda")
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UfetError(f"device {name}: cannot be used ({str(error).splitlines()[0]})") from error
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16; emulating it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def has_int8(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def autocast(device: torch.device, precision: str) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16")


def to_device(inputs: dict, device: torch.device) -> dict:
    return {
        name: value.to(device, non_blocking=True) if isinstance(value, torch.Tensor) else value
        for name, value in inputs.items()
    }


def run_batches(run: Callable[[list[int]], None], batches: Sequence[list[int]], side_by_side: bool) -> None:
    """Side by side, each core takes whole batches: a short batch's small operations divide badly."""
    threads = torch.get_num_threads()
    lanes = min(threads, len(batches), _MOST_LANES) if side_by_side else 1
    if lanes <= 1:
        for batch in batches:
            run(batch)
        return
    try:
        with ThreadPoolExecutor(
            lanes, initializer=torch.set_num_threads, initargs=(threads // lanes,)
        ) as pool:
            list(pool.map(run, batches))
    finally:
        torch.set_num_threads(threads)  # or threads that the caller starts later would inherit a lane's
