"""A progress bar for work that other processes, or other machines, do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

from schemas import files
from schemas.errors import UfetError


@contextmanager
def watch(title: str, folder: str, awaited: dict[str, int], unit: str) -> Iterator[None]:
    """`awaited` has the files that will appear in `folder`, and the amount of work that each stands for."""
    finished = threading.Event()

    def follow(bar: tqdm) -> None:
        while not finished.wait(1 if files.is_local(folder) else 15):
            with suppress(UfetError):
                bar.update(sum(awaited.get(path, 0) for path in files.files_under(folder)) - bar.n)

    total = sum(awaited.values())
    with tqdm(
        desc=title, total=total, unit=unit, unit_scale=True, leave=False, disable=None if total else True
    ) as bar:
        if not bar.disable:
            threading.Thread(target=follow, args=[bar], daemon=True).start()
        try:
            yield
        finally:
            finished.set()
