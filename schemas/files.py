"""Paths that may be local, `gs://` or `s3://`, and files that may be compressed."""

import io
import lzma
import os
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from glob import has_magic
from typing import IO, Any, cast

import fsspec
import orjson
import webencodings
from fsspec.implementations.local import LocalFileSystem
from isal import isal_zlib
from xopen import xopen

from schemas.errors import UfetError

PARTIAL_SUFFIX = ".ufet-partial"
MAX_LINE_CHARACTERS = 64_000_000
_CHUNK_BYTES = 1 << 20
_READ_AHEAD_BYTES = 4 << 20  # about one unit of input; s3fs alone would fetch 50 MB for any read
_PARALLEL_REQUESTS = 16
# Their errors share no base class, and they are optional imports.
_CLOUD_CLIENTS = ("botocore", "aiobotocore", "aiohttp", "gcsfs", "google.auth", "google.api_core")
_CODEC_ERRORS: Any = (zlib.error, isal_zlib.error, lzma.LZMAError)


def locate(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system that holds `path`, and the path as that file system spells it."""
    try:
        # Listings are not cached because other workers write to the same folders.
        filesystem, inner = fsspec.core.url_to_fs(str(path), use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UfetError(f"{path}: {error}. gs:// needs ufet's `gcp` extra, s3:// its `aws` extra.") from error
    return filesystem, inner


def is_local(path: str) -> bool:
    return isinstance(locate(path)[0], LocalFileSystem)


def _spell(filesystem: fsspec.AbstractFileSystem, inner: str) -> str:
    return inner if isinstance(filesystem, LocalFileSystem) else filesystem.unstrip_protocol(inner)


def absolute(path: str) -> str:
    """`path` in a form that means the same in any worker's working folder."""
    return _spell(*locate(path))


@contextmanager
def _reaching(path: str, failure: str = "cannot be read") -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
    """As `locate`. What the disk or the cloud client refuses becomes an error that names the path."""
    try:
        yield locate(path)
    except Exception as error:
        if isinstance(error, OSError) or type(error).__module__.startswith(_CLOUD_CLIENTS):
            raise UfetError(f"{path}: {failure} ({getattr(error, 'strerror', None) or error})") from error
        raise


def exists(path: str) -> bool:
    with _reaching(path) as (filesystem, inner):
        return filesystem.exists(inner)


def size(path: str) -> int:
    with _reaching(path) as (filesystem, inner):
        return filesystem.size(inner)


def stored_checksum(path: str) -> str:
    """What an object store knows of a file's content without reading it."""
    with _reaching(path) as (filesystem, inner):
        known = filesystem.info(inner)
        checksum = known.get("md5Hash") or known.get("crc32c") or known.get("ETag") or filesystem.ukey(inner)
        return f"{known['size']}-" + checksum.strip('"')


def files_under(folder: str) -> list[str]:
    """Every file below `folder`, sorted; none if it does not exist."""
    with _reaching(folder) as (filesystem, inner):
        return [_spell(filesystem, name) for name in filesystem.find(inner)]


def expand(pattern: str) -> list[str]:
    """The files that a user means by a file, a folder or a glob, sorted. Hidden files are left out."""
    with _reaching(pattern) as (filesystem, inner):
        is_glob = has_magic(inner) and not filesystem.exists(inner)
        found: set[str] = set()
        for match in filesystem.glob(inner) if is_glob else [inner]:
            names = filesystem.find(match)
            # A store's web console marks a folder by an empty object whose name ends in a slash.
            found.update(n for n in names if "/." not in n.removeprefix(match) and not n.endswith("/"))
        if not found:
            cause = "the folder holds no files" if filesystem.exists(inner) else "no such file or folder"
            raise UfetError(f"{pattern}: {cause}")
        return [_spell(filesystem, name) for name in sorted(found)]


def remove(path: str) -> None:
    with _reaching(path, "cannot be removed") as (filesystem, inner), suppress(FileNotFoundError):
        filesystem.rm_file(inner)


def remove_all(paths: Iterable[str]) -> None:
    at_once(remove, paths)


def remove_tree(folder: str) -> None:
    with _reaching(folder, "cannot be removed") as (filesystem, inner), suppress(FileNotFoundError):
        filesystem.rm(inner, recursive=True)


def at_once[Result](function: Callable[[str], Result], paths: Iterable[str]) -> list[Result]:
    """The result for each path, in order. An object store answers slowly, but many requests at a time."""
    paths = list(paths)
    if not paths or is_local(paths[0]):
        return list(map(function, paths))
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return list(pool.map(function, paths))


def move(source: str, target: str) -> None:
    """Rename within one file system, replacing `target` in one step."""
    with _reaching(target, "cannot be written") as (filesystem, inner):
        if isinstance(filesystem, LocalFileSystem):
            os.makedirs(os.path.dirname(inner), exist_ok=True)
            os.replace(locate(source)[1], inner)
        else:
            filesystem.cp_file(locate(source)[1], inner)
            remove(source)


def read_range(path: str, start: int, stop: int) -> bytes:
    with _reaching(path) as (filesystem, inner):
        return filesystem.cat_file(inner, start=start, end=stop) if stop > start else b""


def read_if_present(path: str) -> bytes | None:
    with _reaching(path) as (filesystem, inner), suppress(FileNotFoundError):
        return filesystem.cat_file(inner)
    return None


@contextmanager
def open_raw(path: str) -> Iterator[IO[bytes]]:
    """The stored bytes, seekable. A failure to read or decompress them becomes an error naming the file."""
    with _reaching(path) as (filesystem, inner):
        try:
            with filesystem.open(inner, "rb", block_size=_READ_AHEAD_BYTES) as stream:
                yield stream
        except FileNotFoundError as error:
            raise UfetError(f"{path}: no such file") from error
        except EOFError as error:
            raise UfetError(f"{path}: the file is cut short ({error})") from error
        except _CODEC_ERRORS as error:
            raise UfetError(f"{path}: cannot be read ({error})") from error


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """The content, decompressed if it is gzip, bzip2, xz or zstd, whatever the file is called."""
    with open_raw(path) as raw, xopen(io.BufferedReader(cast(Any, raw)), "rb", threads=0) as stream:
        yield stream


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
            raise UfetError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8") from error
    if rest:
        yield rest.removesuffix("\n")


@contextmanager
def write_atomically(path: str) -> Iterator[IO[bytes]]:
    """A stream whose content appears at `path` whole, or not at all."""
    folder, name = absolute(path).rsplit("/", 1)
    # The leading dot hides the unfinished file from Parquet readers that scan the folder.
    partial_path = f"{folder}/.{name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}"
    with _reaching(path, "cannot be written") as (filesystem, _):
        try:
            if isinstance(filesystem, LocalFileSystem):
                os.makedirs(folder, exist_ok=True)
            with filesystem.open(locate(partial_path)[1], "wb") as stream:
                yield stream
            move(partial_path, path)
        except BaseException:
            with suppress(UfetError):
                remove(partial_path)
            raise


def read_json(path: str) -> Any:
    try:
        return orjson.loads("\n".join(read_lines(path)))
    except orjson.JSONDecodeError as error:
        raise UfetError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error


def write_json(path: str, value: Any) -> None:
    with write_atomically(path) as stream:
        stream.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
