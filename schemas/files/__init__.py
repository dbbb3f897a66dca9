"""Paths that may be local, `gs://` or `s3://`, and files that may be compressed.

Bytes that are not UTF-8 are never guessed at and never reach a row. In a corpus they make their record a
broken one (`decode`, `has_bad_bytes`, `NOT_UTF8`); any other file is refused by its line (`read_lines`).
"""

import io
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, cast

import orjson
import webencodings
from xopen import xopen

from schemas.errors import UfetError
from schemas.files.listing import expand as expand
from schemas.files.places import absolute as absolute
from schemas.files.places import is_local as is_local
from schemas.files.places import locate as locate
from schemas.files.places import reaching, retried, spell

NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"
PARTIAL_SUFFIX = ".ufet-partial"
MAX_LINE_CHARACTERS = 64_000_000
_CHUNK_BYTES = 1 << 20
_READ_AHEAD_BYTES = 4 << 20  # about one unit of input; s3fs alone would fetch 50 MB for any read
_PARALLEL_REQUESTS = 16
# xopen chooses among these by platform, and their errors share no base class.
_CODECS = ("zlib", "isal", "igzip_lib", "_lzma", "compression.zstd")
_BAD_BYTE = re.compile("[\ud800-\udfff]")


def _ask(path: str, request: str, failure: str = "cannot be read", **options: Any) -> Any:
    """One request to the file system, repeated while a store fails for a cause that may pass."""
    with reaching(path, failure) as (filesystem, inner):
        method = getattr(filesystem, request)
        return (method if is_local(path) else retried(method))(inner, **options)


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except UfetError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise


def exists(path: str) -> bool:
    return _ask(path, "exists")


def size(path: str) -> int:
    return _ask(path, "size")


def stored_checksum(path: str) -> str:
    """What an object store knows of a file's content without reading it."""
    known = _ask(path, "info")
    checksum = known.get("md5Hash") or known.get("crc32c") or known.get("ETag") or _ask(path, "ukey")
    return f"{known['size']}-" + checksum.strip('"')


def files_under(folder: str) -> list[str]:
    """Every file below `folder`, sorted; none if it does not exist."""
    filesystem, _ = locate(folder)
    return [spell(filesystem, name) for name in _ask(folder, "find")]


def remove(path: str) -> None:
    with _unless_missing():
        _ask(path, "rm_file", "cannot be removed")


def remove_all(paths: Iterable[str]) -> None:
    at_once(remove, paths)


def remove_tree(folder: str) -> None:
    with _unless_missing():
        _ask(folder, "rm", "cannot be removed", recursive=True)


def at_once[Result](function: Callable[[str], Result], paths: Iterable[str]) -> list[Result]:
    """The result for each path, in order. An object store answers slowly, but many requests at a time."""
    paths = list(paths)
    if not paths or is_local(paths[0]):
        return list(map(function, paths))
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return list(pool.map(function, paths))


def move(source: str, target: str) -> None:
    """Rename within one file system, replacing `target` in one step."""
    with reaching(target, "cannot be written") as (filesystem, inner):
        if is_local(target):
            os.makedirs(os.path.dirname(inner), exist_ok=True)
            os.replace(locate(source)[1], inner)
        else:
            retried(filesystem.cp_file)(locate(source)[1], inner)
            remove(source)


def read_range(path: str, start: int, stop: int) -> bytes:
    return _ask(path, "cat_file", start=start, end=stop) if stop > start else b""


def read_if_present(path: str) -> bytes | None:
    with _unless_missing():
        return _ask(path, "cat_file")
    return None


@contextmanager
def open_raw(path: str) -> Iterator[IO[bytes]]:
    """The stored bytes, seekable. A failure to read or decompress them becomes an error naming the file."""
    with reaching(path) as (filesystem, inner):
        try:
            if is_local(path):
                stream = filesystem.open(inner, "rb")
            else:
                # A read that fails leaves this cache and the position as they were, so it can be repeated.
                stream = retried(filesystem.open)(inner, "rb", _READ_AHEAD_BYTES, cache_type="readahead")
                stream.read = retried(stream.read)
            with stream:
                yield stream
        except FileNotFoundError as error:
            raise UfetError(f"{path}: no such file") from error
        except EOFError as error:
            raise UfetError(f"{path}: the file is cut short ({error})") from error
        except Exception as error:
            if not type(error).__module__.startswith(_CODECS):
                raise
            raise UfetError(f"{path}: cannot be read ({error})") from error


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """The content, decompressed if it is gzip, bzip2, xz or zstd, whatever the file is called."""
    with open_raw(path) as raw, xopen(io.BufferedReader(cast(Any, raw)), "rb", threads=0) as stream:
        yield stream


def decode(data: bytes) -> str:
    """UTF-8, with a mark for each bad byte. Ask `has_bad_bytes` of a record before any of it is used."""
    return data.decode("utf-8", "surrogateescape")


def has_bad_bytes(text: str) -> bool:
    return not text.isascii() and bool(_BAD_BYTE.search(text))


def glimpse(head: bytes) -> str:
    """The start of a file, which may end inside a character: to tell its format by, and for nothing else."""
    return webencodings.decode(head, "utf-8")[0]


def read_lines(path: str) -> Iterator[str]:
    """Lines without their endings, from UTF-8 or, given a byte order mark, UTF-16."""
    decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, rest = 1, ""
    with open_bytes(path) as stream:
        try:
            for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
                *lines, rest = (rest + newlines.decode(decoder.decode(chunk))).split("\n")
                yield from lines
                number += len(lines)
                if len(rest) > MAX_LINE_CHARACTERS:
                    raise UfetError(f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters")
            rest += newlines.decode(decoder.decode(b"", final=True), final=True)
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)
            raise UfetError(f"{path}, line {number}: {NOT_UTF8}") from error
    if rest:
        yield rest.removesuffix("\n")


@contextmanager
def write_atomically(path: str) -> Iterator[IO[bytes]]:
    """A stream whose content appears at `path` whole, or not at all."""
    with reaching(path, "cannot be written") as (filesystem, inner):
        if is_local(path):
            with _replacing(inner) as stream:
                yield stream
            return
        # An upload is atomic in itself, and one from a file can be repeated.
        with tempfile.NamedTemporaryFile(prefix="ufet-", delete_on_close=False) as spool:
            yield spool
            spool.close()
            retried(filesystem.put_file)(spool.name, inner)


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    folder, name = os.path.split(path)
    # The leading dot hides the unfinished file from Parquet readers that scan the folder.
    partial_path = f"{folder}/.{name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}"
    try:
        os.makedirs(folder, exist_ok=True)
        with open(partial_path, "wb") as stream:
            with suppress(OSError):  # a file that its owner made private stays so
                shutil.copymode(path, partial_path)
            yield stream
        os.replace(partial_path, path)
    except BaseException:
        with suppress(OSError):
            os.remove(partial_path)
        raise


def read_json(path: str) -> Any:
    try:
        return orjson.loads("\n".join(read_lines(path)))
    except orjson.JSONDecodeError as error:
        raise UfetError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error


def write_json(path: str, value: Any) -> None:
    with write_atomically(path) as stream:
        stream.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
