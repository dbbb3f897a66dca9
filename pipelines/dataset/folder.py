"""A build's folder: a commit in one step, and no harm to any file that ufet did not write for it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

import xxhash

from pipelines.dataset.cache import Cache
from pipelines.dataset.shelf import Shelf
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.manifest import FILE_NAME, Manifest
from schemas.vocabulary import types_text

SIDE_FILES = ("types.txt", "README.md", "broken.jsonl")
_OWN_NAME = re.compile(r"ufet-[0-9a-f]{16}(?:-\d+)?\.(?:parquet|json)")
# At these very depths, since another dataset's folder may lie below this one's.
_OWN_PATH = re.compile(
    r"(?:shards/source=\w+/split=\w+|entities|held_out)/"
    rf"(?:{_OWN_NAME.pattern}|[^/]+{re.escape(files.PARTIAL_SUFFIX)})"
)


class BuildFolder:
    def __init__(self, path: str) -> None:
        self.path = files.absolute(path).rstrip("/")
        self.private = f"{self.path}/.ufet"
        self.cache, self.shelf = Cache(f"{self.path}/mentions"), Shelf(self.path)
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
        path = f"{self.path}/{name}"
        return files.read_if_present(path) if files.exists(path) else None

    def commit(
        self, manifest: Manifest, work: str, names: list[str], side_files: dict[str, str], replaces: str = ""
    ) -> None:
        """All is written in `work` first, so that a full disk stops the job before the folder changes.

        A side file with no text is removed. One that is the user's stays as it is.
        `replaces` is the fingerprint of the build that the job began with, if that was another.
        """
        if earlier := self.manifest():
            # A job on a cluster outlives its launcher, and with it the lock.
            if earlier.fingerprint not in (manifest.fingerprint, replaces):
                raise UfetError(f"{self.path}: another job built here meanwhile. Run the same command again.")
            if earlier.teacher != manifest.teacher:
                self.shelf.record(earlier)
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

    def sweep(self, manifest: Manifest, work: str | None = None) -> None:
        """Clear away what the manifest does not list. Mining stays, and teacher rows go to the shelf."""
        if work:
            remove_work(work)
        debris = [*files.files_under(f"{self.private}/written"), *self.cache.unused(())]
        files.remove_all(path for path in debris if path.endswith(files.PARTIAL_SUFFIX))
        found = (files.files_under(f"{self.path}/{name}") for name in ("shards", "entities", "held_out"))
        unlisted = set().union(*found) - self._listed(manifest)
        names = set(filter(_OWN_PATH.fullmatch, (path.removeprefix(f"{self.path}/") for path in unlisted)))
        files.remove_all(f"{self.path}/{name}" for name in names - self.shelf.take(names))
        if files.is_local(self.path):
            for name in names:
                self._remove_empty_partition(os.path.dirname(f"{self.path}/{name}"))
            for name in ("shards", "entities"):
                os.makedirs(f"{self.path}/{name}", exist_ok=True)

    def _remove_empty_partition(self, folder: str) -> None:
        with suppress(OSError):
            while "=" in folder.removeprefix(self.path):
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def remove_work(work: str) -> None:
    """Markers go first, so that a job that is stopped here leaves none that vouches for a missing file."""
    files.remove_all(path for path in files.files_under(work) if path.endswith(".json"))
    files.remove_tree(work)


def _is_relative(path: str) -> bool:
    return not (os.path.isabs(path) or "://" in path)
