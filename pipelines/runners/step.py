"""What every job is made of."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Step:
    """Tasks that can run side by side. Each leaves its result in files, and is skipped if they are there."""

    name: str
    plan: Callable[[Any], Iterable[Any]]  # from the job to its tasks
    run: Callable[[Any, Any], Mapping[str, int] | None]  # takes the job and one task; may give counters
