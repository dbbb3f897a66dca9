"""From a path to its file system and back, and what becomes of that file system's errors."""

import errno
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

import fsspec
import tenacity
from fsspec.implementations.local import LocalFileSystem

from schemas.errors import OutageError, UfetError

# On top of the clients' own quick retries, which last a few seconds and leave some errors out.
RETRY_SECONDS = 120.0
_DISK = LocalFileSystem()
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.I)
# These libraries are optional imports, and their errors share no base class, so they are known by name.
_CLOUD_CLIENTS = ("botocore", "aiobotocore", "aiohttp", "gcsfs", "google.auth", "google.api_core", "requests")
_PASSING_NAMES = {
    *("HTTPClientError", "IncompleteReadError", "ResponseParserError"),  # botocore
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("ChecksumError", "TransportError"),  # gcsfs and google.auth
    *("ConnectionError", "TimeoutError"),  # Python's own, and those of botocore and requests
}
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


def locate(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system that holds `path`, and the path as that file system spells it."""
    path = str(path)
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"), errors="surrogateescape")
    if not _URL.match(path):
        return _DISK, os.path.abspath(os.path.expanduser(path)).replace(os.sep, "/")
    url, colons, rest = path.partition("::")  # part of a name here, though fsspec would read a chain of URLs
    try:
        # Listings are not cached because other workers write to the same folders.
        filesystem, inner = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UfetError(f"{path}: {error}. gs:// needs ufet's `gcp` extra, s3:// its `aws` extra.") from error
    return filesystem, inner + colons + rest


def is_local(path: str) -> bool:
    return isinstance(locate(path)[0], LocalFileSystem)


def spell(filesystem: fsspec.AbstractFileSystem, inner: str) -> str:
    """A name that is not UTF-8 becomes a file:// URL, which JSON and Parquet can hold."""
    if not isinstance(filesystem, LocalFileSystem):
        return filesystem.unstrip_protocol(inner)
    return f"file://{quote(os.fsencode(inner))}" if re.search("[\udc80-\udcff]", inner) else inner


def absolute(path: str) -> str:
    """`path` in a form that means the same in any worker's working folder."""
    return spell(*locate(path))


@contextmanager
def reaching(path: str, failure: str = "cannot be read") -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
    """As `locate`. What the disk or the cloud client refuses becomes an error that names the path."""
    try:
        yield locate(path)
    except Exception as error:
        if not (isinstance(error, OSError) or type(error).__module__.startswith(_CLOUD_CLIENTS)):
            raise
        message = f"{path}: {failure} ({getattr(error, 'strerror', None) or error})"
        if _may_pass(error):
            raise OutageError(f"{message}. The store keeps failing; run the same command later.") from error
        raise UfetError(message) from error


def retried[**Arguments, Result](request: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a request that does no harm when it is made twice."""
    return tenacity.retry(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=tenacity.wait_random_exponential(RETRY_SECONDS / 240, RETRY_SECONDS / 4),
        stop=tenacity.stop_after_delay(RETRY_SECONDS),
        reraise=True,
    )(request)


def _may_pass(error: BaseException | None) -> bool:
    if error is None or isinstance(error, UfetError | BrokenPipeError):
        return False
    status = getattr(error, "code", None)
    if isinstance(response := getattr(error, "response", None), dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return (
        status in _PASSING_STATUSES
        or getattr(error, "errno", None) == errno.ESTALE  # a network disk
        or any(base.__name__ in _PASSING_NAMES for base in type(error).__mro__)
        or _may_pass(error.__cause__)  # s3fs turns botocore's errors into OSErrors
    )
