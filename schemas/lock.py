"""One writer at a time for a folder or a file, on a disk or in an object store."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from schemas import files
from schemas.errors import UfetError

LEASE_SECONDS = 30.0
_RENEWALS_A_LEASE = 6

# Raises if the lock was lost, as when a laptop sleeps past its lease. Call it just before a commit.
type Confirm = Callable[[], None]


def lock_folder(folder: str) -> AbstractContextManager[Confirm]:
    """Keep other jobs out of `folder`, or refuse if one is in. Its hidden `.ufet` holds the lock."""
    folder = files.absolute(folder).rstrip("/")
    if not files.is_local(folder):
        return _leased(folder, f"{folder}/.ufet/leases")
    if files.has_bad_bytes(files.locate(folder)[1]):
        raise UfetError(f"{folder}: the folder's name is not UTF-8; write elsewhere")
    if os.path.isfile(folder):
        raise UfetError(f"{folder}: is a file, where a folder is needed")
    return _flocked(folder, f"{folder}/.ufet/lock")


@contextmanager
def lock_file(path: str) -> Iterator[Confirm]:
    """As `lock_folder`, for one file. The lock is a hidden neighbour that goes when the job ends."""
    is_local = files.is_local(path)
    folder, name = (files.locate(path)[1] if is_local else files.absolute(path)).rsplit("/", 1)
    place = f"{folder}/.{name}.ufet-lock"
    with (_flocked if is_local else _leased)(path, place) as confirm:
        try:
            yield confirm
        finally:
            if is_local:
                # Removed while it is held: filelock starts again if the file that it opened has gone.
                with suppress(OSError):
                    os.remove(place)


def _busy(path: str) -> UfetError:
    return UfetError(f"{path}: another ufet job is writing here. Wait for it, or write elsewhere.")


@contextmanager
def _flocked(path: str, place: str) -> Iterator[Confirm]:
    """The operating system frees this lock when its process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(place, blocking=False, thread_local=False)
    try:
        os.makedirs(os.path.dirname(place), exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise _busy(path) from error
    except OSError as error:
        raise UfetError(f"{path}: cannot be written ({error.strerror})") from error
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _leased(path: str, place: str) -> Iterator[Confirm]:
    """An object store has no locks, so the job that writes keeps renewing a claim of its own.

    Each job claims first and looks second, so of two that start together at most one goes on.
    """
    own = f"{place}/{uuid.uuid4().hex}.json"
    finished, lost = threading.Event(), threading.Event()

    def renew() -> None:
        while not (finished.wait(LEASE_SECONDS / _RENEWALS_A_LEASE) or lost.is_set()):
            with suppress(UfetError):  # the next renewal may get through
                confirm()
                files.write_json(own, uuid.uuid4().hex)

    def confirm() -> None:
        if lost.is_set() or not files.exists(own):
            lost.set()
            raise UfetError(f"{path}: another ufet job took over while this one was paused. Run it again.")

    files.write_json(own, "")
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        _outlast(path, [c for c in files.files_under(place) if c != own and c.endswith(".json")])
        yield confirm
    finally:
        finished.set()
        renewer.join()
        with suppress(UfetError):  # a claim that stays only delays the next job
            files.remove(own)


def _outlast(path: str, claims: list[str]) -> None:
    """Refuse if a claim is renewed. One that stands still for a whole lease was left by a killed job.

    Watching for a change needs no agreement between two machines' clocks.
    """
    deadline = time.monotonic() + LEASE_SECONDS
    first = _contents(claims)
    while standing := _contents(list(first)):
        if any(content != first[claim] for claim, content in standing.items()):
            raise _busy(path)
        if time.monotonic() > deadline:
            files.remove_all(standing)
            return
        time.sleep(LEASE_SECONDS / 30)


def _contents(claims: list[str]) -> dict[str, bytes]:
    return {claim: content for claim in claims if (content := files.read_if_present(claim)) is not None}
