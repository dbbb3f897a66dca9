"""A build's folder: one writer at a time, and no harm to any file that ufet did not write."""

import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import xxhash
from filelock import FileLock, Timeout

from schemas import files, parquet
from schemas.errors import UfetError
from schemas.manifest import FILE_NAME, Manifest
from schemas.vocabulary import types_text

_OWN_FOLDERS = ("shards", "entities", "mentions", "held_out")
_OWN_NAME = re.compile(r"ufet-[0-9a-f]{16}(?:-\d+)?\.(?:parquet|json)")
SIDE_FILES = ("types.txt", "README.md", "broken.jsonl")
_LEASE_SECONDS = 60


class BuildFolder:
    def __init__(self, path: str) -> None:
        self.path = files.absolute(path).rstrip("/")
        self.private = f"{self.path}/.ufet"
        if files.is_local(self.path) and os.path.isfile(self.path):
            raise UfetError(f"{self.path}: is a file, where a folder is needed")

    def manifest(self) -> Manifest | None:
        return Manifest.read(self.path) if files.exists(f"{self.path}/{FILE_NAME}") else None

    def holds(self, path: str) -> bool:
        """Whether ufet wrote this file. An input folder may well have the output folder inside it."""
        folder, _, name = path.rpartition("/")
        if folder == self.path and name in (FILE_NAME, *SIDE_FILES):
            return name == FILE_NAME or self.may_write(name)
        return bool(_OWN_NAME.fullmatch(name))

    def has_all(self, manifest: Manifest) -> bool:
        """Whether every file of the build is there, uncut, with the `types.txt` that belongs to it."""
        mentions = [self.resolve(entry["path"]) for entry in manifest.mention_files]
        if not all(files.at_once(parquet.is_whole, sorted(self._listed(manifest).union(mentions)))):
            return False
        return (
            not self.may_write("types.txt") or self._read("types.txt") == types_text(manifest.types).encode()
        )

    def _listed(self, manifest: Manifest) -> set[str]:
        names = [*(shard.path for shard in manifest.shards), *manifest.entity_files, manifest.held_out_file]
        mentions = [entry["path"] for entry in manifest.mention_files]
        return {f"{self.path}/{name}" for name in [*names, *filter(_is_relative, mentions)] if name}

    def resolve(self, path: str) -> str:
        return f"{self.path}/{path}" if _is_relative(path) else path

    def may_write(self, name: str) -> bool:
        """Whether a side file is absent, or still as ufet wrote it."""
        content = self._read(name)
        return content is None or files.exists(self._receipt(content))

    def _read(self, name: str) -> bytes | None:
        if not files.exists(f"{self.path}/{name}"):
            return None
        with files.open_raw(f"{self.path}/{name}") as stream:
            return stream.read()

    def commit(self, manifest: Manifest, work: str, names: list[str], side_files: dict[str, str]) -> None:
        """All is written in `work` first, so that a full disk stops the job before the folder changes.

        A side file with no text is removed. One that is the user's stays as it is.
        """
        texts = {name: text for name, text in side_files.items() if self.may_write(name)}
        written = [name for name, text in texts.items() if text]
        for name in written:
            files.write_json(self._receipt(texts[name].encode()), name)
            with files.write_atomically(f"{work}/{name}") as stream:
                stream.write(texts[name].encode())
        manifest.write(work)
        self.publish(work, [*names, *written])
        files.remove_all(f"{self.path}/{name}" for name in texts if name not in written)
        self.publish(work, [FILE_NAME])

    def _receipt(self, content: bytes) -> str:
        return f"{self.private}/written/{xxhash.xxh3_64_hexdigest(content)}"

    def publish(self, work: str, names: Iterable[str]) -> None:
        """Move finished files into place. Their names are new, so an earlier build stays whole."""
        for name in names:
            if files.exists(f"{work}/{name}"):
                files.move(f"{work}/{name}", f"{self.path}/{name}")
            elif not files.exists(f"{self.path}/{name}"):
                remove_work(work)
                raise UfetError(f"{work}/{name}: was removed while the job ran. Run the same command again.")

    def sweep(self, manifest: Manifest, work: str, mined_keys: set[str] | None = None) -> None:
        """Remove what ufet wrote and the manifest no longer needs. The cache stays unless keys are given."""
        remove_work(work)
        receipts = files.files_under(f"{self.private}/written")
        files.remove_all(path for path in receipts if path.endswith(files.PARTIAL_SUFFIX))
        listed = self._listed(manifest)
        for name in _OWN_FOLDERS:
            if name == "mentions" and mined_keys is None:
                continue
            for path in files.files_under(f"{self.path}/{name}"):
                file_name = path.rpartition("/")[2]
                is_needed = file_name[5:21] in (mined_keys or ()) if name == "mentions" else path in listed
                if path.endswith(files.PARTIAL_SUFFIX) or (_OWN_NAME.fullmatch(file_name) and not is_needed):
                    files.remove(path)
                    self._remove_empty_partition(path.rpartition("/")[0])
        if files.is_local(self.path):
            for name in _OWN_FOLDERS[:2]:
                os.makedirs(f"{self.path}/{name}", exist_ok=True)

    def _remove_empty_partition(self, folder: str) -> None:
        with suppress(OSError):
            while files.is_local(folder) and "=" in folder.removeprefix(self.path):
                os.rmdir(folder)
                folder = os.path.dirname(folder)

    @contextmanager
    def locked(self, owner: str) -> Iterator[None]:
        """Keep other jobs out. `owner` names the job, and is the same when it is run again."""
        if not files.is_local(self.path):
            with self._leased(owner):
                yield
            return
        lock = FileLock(f"{self.private}/lock", blocking=False)
        try:
            os.makedirs(self.private, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise self._busy() from error
        except OSError as error:
            raise UfetError(f"{self.path}: cannot be written ({error.strerror})") from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _leased(self, owner: str) -> Iterator[None]:
        """An object store has no locks, so the job that writes keeps renewing a dated claim.

        Each job claims first and looks second, so of two that start together at most one goes on.
        """
        path = f"{self.private}/leases/{owner}.json"
        finished = threading.Event()

        def claim() -> None:
            files.write_json(path, time.time() + _LEASE_SECONDS)

        def renew() -> None:
            while not finished.wait(_LEASE_SECONDS / 4):
                with suppress(UfetError):
                    claim()

        claim()
        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            for other in files.files_under(f"{self.private}/leases"):
                if other != path and other.endswith(".json") and files.read_json(other) > time.time():
                    raise self._busy()
            yield
        finally:
            finished.set()
            renewer.join()
            files.remove(path)

    def _busy(self) -> UfetError:
        return UfetError(
            f"{self.path}: another ufet job is writing here. Wait for it, or use another folder."
        )


def remove_work(work: str) -> None:
    """Markers go first, so that a job that is stopped here leaves none that vouches for a missing file."""
    files.remove_all(path for path in files.files_under(work) if path.endswith(".json"))
    files.remove_tree(work)


def _is_relative(path: str) -> bool:
    return not (os.path.isabs(path) or "://" in path)
