"""The one rule for output files: ufet replaces only its own output of the same kind, and never an input.

PREDICTIONS = Kind("predictions", json_lines("mention", "types", "scores"), parquet("types", "scores"))

with claim((out, PREDICTIONS), inputs=[notes, types_file]) as (output,):
    ...                              # the slow work comes after the checks, under the lock
    with output.open() as stream:    # `output.format.name` says what to write
        ...
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, Any

import orjson
from xopen import xopen

from schemas import files, lock
from schemas.errors import OutageError, UfetError

type AnyPath = str | os.PathLike[str]

_COMPRESSIONS: dict[str, Any] = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_OPEN_DESCRIPTOR = re.compile(r"/dev/(?:stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool]  # whether ufet wrote the file at this path; an error means no
    may_be_compressed: bool = True


class Kind:
    """What a command writes, such as "predictions". A path with no suffix gets the first format."""

    def __init__(self, name: str, *formats: Format) -> None:
        self.name, self.formats = name, formats

    def recognises(self, path: str) -> bool:
        for format in self.formats:
            try:
                if format.recognises(path):
                    return True
            except OutageError:
                raise
            except UfetError, ValueError, LookupError, TypeError, AttributeError, StopIteration:
                continue
        return False


def json_lines(*keys: str) -> Format:
    """JSON lines, known by a first object that has these keys."""

    def recognises(path: str) -> bool:
        first = next(files.read_lines(path), None)
        return first is None or orjson.loads(first).keys() >= set(keys)

    return Format("jsonl", (".jsonl", ".json", ".ndjson"), recognises)


def parquet(*columns: str) -> Format:
    """Parquet, known by having these columns."""

    def recognises(path: str) -> bool:
        import pyarrow.parquet as pq

        with files.open_raw(path) as stream:
            return set(pq.read_schema(stream).names) >= set(columns)

    return Format("parquet", (".parquet",), recognises, may_be_compressed=False)


class Output:
    """A place that has passed the rule. `claim` makes these."""

    def __init__(self, path: AnyPath, kind: Kind) -> None:
        self.path, self.kind = os.fspath(path), kind
        self.target = self.path if self.path == "-" else files.absolute(self.path)
        self.is_stream = _is_stream(self.target)
        if not self.is_stream:
            self.target = _resolved(self.target)
        if self.path.endswith(("/", os.sep)) or os.path.isdir(self.target):
            raise UfetError(f"{self.path}: is a folder, where a file is needed")
        self.format, self._compression = self._format_by_suffix()
        self._confirm: lock.Confirm = lambda: None

    def _format_by_suffix(self) -> tuple[Format, Any]:
        name = PurePath(self.path.lower())
        if compression := _COMPRESSIONS.get(name.suffix):
            name = name.with_suffix("")
        for format in self.kind.formats:
            is_meant = name.suffix in format.suffixes or not name.suffix
            if is_meant and (format.may_be_compressed or not compression):
                return format, compression
        known = ", ".join(suffix for format in self.kind.formats for suffix in format.suffixes)
        raise UfetError(f"{self.path}: ufet cannot write {self.kind.name} with this suffix; use {known}")

    def _refuse_to_replace_another_file(self) -> None:
        if files.exists(self.target) and files.size(self.target) and not self.kind.recognises(self.target):
            raise UfetError(
                f"{self.path}: exists and holds no {self.kind.name} that ufet wrote, so it is not replaced. "
                "Remove it, or write to another file."
            )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A file appears whole or not at all, compressed as its suffix says. A pipe is simply written to."""
        with self._open_stream() if self.is_stream else files.write_atomically(self.target) as raw:
            if self._compression:
                with xopen(raw, "wb", format=self._compression, threads=0) as compressed:
                    yield compressed
            else:
                yield raw
            if not self.is_stream:  # hours may have passed since the checks
                self._confirm()
                self._refuse_to_replace_another_file()

    @contextmanager
    def _open_stream(self) -> Iterator[IO[bytes]]:
        try:
            # Appending, because the shell may have made /dev/stdout a file with `>>`.
            with nullcontext(sys.stdout.buffer) if self.target == "-" else open(self.target, "ab") as stream:
                yield stream
                stream.flush()
        except BrokenPipeError:
            raise  # the reader has had enough, and click ends quietly
        except OSError as error:
            raise UfetError(f"{self.path}: cannot be written ({error.strerror})") from error


@contextmanager
def claim(
    *wanted: tuple[AnyPath | None, Kind], inputs: Iterable[AnyPath | None] = ()
) -> Iterator[list[Output | None]]:
    """Check and lock each output, before any slow work. A path of None gives None.

    `inputs` are the files, folders and globs that the job reads, a model's files among them.
    """
    outputs = [None if path is None else Output(path, kind) for path, kind in wanted]
    asked = [output for output in outputs if output]
    _refuse_sharing(asked, inputs)
    with ExitStack() as locks:
        for output in asked:
            if not output.is_stream:
                output._refuse_to_replace_another_file()
                output._confirm = locks.enter_context(lock.lock_file(output.target))
        yield outputs


def _refuse_sharing(outputs: list[Output], inputs: Iterable[AnyPath | None]) -> None:
    taken: dict[object, Output] = {}
    for output in outputs:
        if (identity := _identity(output.target)) and taken.setdefault(identity, output) is not output:
            both = f"{taken[identity].kind.name} and {output.kind.name}"
            raise UfetError(f"{output.path}: the same file cannot hold both {both}")
    if not any(files.exists(output.target) for output in outputs):
        return
    for pattern in filter(None, inputs):
        paths = [os.fspath(pattern)]
        with suppress(UfetError):  # an input that is missing is for its reader to report
            paths += files.expand(paths[0], on_skip=lambda cause: None)
        for path in paths:
            if path != "-" and (clash := taken.get(_identity(path))):
                raise UfetError(f"{clash.path}: is also an input; write to another file")


def _resolved(path: str) -> str:
    return files.absolute(os.path.realpath(files.locate(path)[1]) if files.is_local(path) else path)


def _identity(path: str) -> object:
    """Equal for two names of one file. None for a terminal or /dev/null, which anything may share."""
    try:
        found = os.stat(files.locate(path)[1] if files.is_local(path) else path)
    except OSError:
        return os.path.normcase(_resolved(path))
    return None if stat.S_ISCHR(found.st_mode) else (found.st_dev, found.st_ino)


def _is_stream(path: str) -> bool:
    if path == "-" or _OPEN_DESCRIPTOR.fullmatch(path):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
