"""A folder of exported files, with a receipt of their digests. Any other content is the user's."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

import xxhash

from schemas import files, outputs


class ExportFolder:
    """The formats are other programs', so a file's content cannot show that ufet wrote it."""

    def __init__(self, path: str, format: str) -> None:
        self._path, self._format = path.rstrip("/"), format
        self._receipt = f"{self._path}/.{format}-export.json"
        self._outputs: dict[str, outputs.Output] = {}

    @contextmanager
    def claim(self, names: Sequence[str], inputs: Iterable[str]) -> Iterator[None]:
        suffixes = tuple({PurePath(name).suffix for name in names})
        kind = outputs.Kind("unedited export", outputs.Format(self._format, suffixes, self._is_ours))
        with outputs.claim(*((f"{self._path}/{name}", kind) for name in names), inputs=inputs) as claimed:
            self._outputs = dict(zip(names, filter(None, claimed), strict=True))
            yield

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        digest = xxhash.xxh3_128()
        with self._outputs[name].open() as stream:
            for chunk in chunks:
                stream.write(chunk)
                digest.update(chunk)
            # Before the file appears, so that an interrupted export can be run again.
            files.write_json(self._receipt, sorted({*self._digests(), digest.hexdigest()}))

    def remove_if_ours(self, name: str) -> None:
        if files.exists(path := f"{self._path}/{name}") and self._is_ours(path):
            files.remove(path)

    def _digests(self) -> list[str]:
        return files.read_json(self._receipt) if files.exists(self._receipt) else []

    def _is_ours(self, path: str) -> bool:
        with files.open_raw(path) as stream:
            return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest() in self._digests()  # type: ignore[call-overload]
