"""Download one file so that it appears whole and checked, or not at all; unpack it if it is an archive."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple

from filelock import FileLock
from huggingface_hub.file_download import http_get

from schemas import files
from schemas.errors import UfetError


class MissingError(UfetError):
    """The server says that it has no such page."""


class Download(NamedTuple):
    url: str
    name: str
    checksum: tuple[str, str] | None = None  # algorithm and hexadecimal digest
    member: str | None = None  # the file or folder to keep from an archive
    contact: str | None = None  # how to reach the user, for a publisher that asks


def read_page(url: str, contact: str | None = None) -> str:
    """A small text, such as a publisher's list of checksums."""
    with tempfile.TemporaryFile() as stream:
        _get(url, stream, contact)
        stream.seek(0)
        return files.decode(stream.read())


def download(item: Download, folder: Path) -> Path:
    """The finished file or folder. One that is there already is checked, and never replaced."""
    path, result = folder / item.name, folder / (item.member or item.name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".fetch.lock"):
            if item.member and result.exists():
                return result
            if not path.exists():
                _transfer(item, path)
            elif fault := _fault(item, path):
                raise UfetError(f"{path}: exists, but {fault}. Move or delete it, and fetch again.")
            if item.member:
                _unpack(path, result)
    except OSError as error:
        raise UfetError(f"{folder}: cannot be written ({error.strerror or error})") from error
    return result


def _transfer(item: Download, path: Path) -> None:
    # Hidden, so that a build that is given the folder does not read half a file.
    partial = path.with_name(f".{path.name}.part")
    partial.touch()
    with partial.open("r+b") as stream:
        # Asking for the last byte again keeps the range valid when the whole file had already arrived.
        stream.truncate(stream.seek(max(partial.stat().st_size - 1, 0)))
        _get(item.url, stream, item.contact, item.name)
    if fault := _fault(item, partial):
        partial.unlink()
        raise UfetError(f"{item.url}: {fault}. Fetch again, or save the file from a browser as {path}.")
    os.replace(partial, path)


def _user_agent(contact: str | None) -> str:
    """In the form of https://foundation.wikimedia.org/wiki/Policy:User-Agent_policy."""
    comment = f" ({contact})" if contact else ""
    return f"ufet-bot/{version('ufet')}{comment} huggingface_hub/{version('huggingface_hub')}"


def _get(url: str, stream: IO[bytes], contact: str | None, label: str | None = None) -> None:
    # A byte range of a recompressed body could not be resumed.
    headers = {"User-Agent": _user_agent(contact), "Accept-Encoding": "identity"}
    try:
        http_get(url, stream, resume_size=stream.tell(), headers=headers, displayed_filename=label)  # type: ignore[arg-type]
    except Exception as error:  # the library's HTTP client, and so its errors, change between releases
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        is_missing = getattr(getattr(error, "response", None), "status_code", None) == 404
        raise (MissingError if is_missing else UfetError)(
            f"{url}: could not be fetched ({cause}). Run the command again to go on where it stopped, "
            "or name another server with --mirror."
        ) from error


def _fault(item: Download, path: Path) -> str | None:
    with path.open("rb") as stream:
        head = stream.read(256).lstrip().lower()
        if not head or head.startswith((b"<!doctype html", b"<html")):
            return "it is a web page, not the data" if head else "it is empty"
        stream.seek(0)
        if item.checksum and hashlib.file_digest(stream, item.checksum[0]).hexdigest() != item.checksum[1]:
            return f"its {item.checksum[0]} checksum is not the publisher's"
    return None


def _unpack(archive: Path, result: Path) -> None:
    # Only the one expected member leaves the scratch folder, so an archive can replace nothing else.
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".unpacking-") as scratch:
        # tarfile's `data` filter refuses links and paths that lead outside; zip members cannot have them.
        options = {} if archive.suffix == ".zip" else {"filter": "data"}
        try:
            shutil.unpack_archive(archive, scratch, **options)  # type: ignore[arg-type]
        except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError, zlib.error) as error:
            raise UfetError(f"{archive}: cannot be unpacked ({error}). Delete it and fetch again.") from error
        member = Path(scratch, result.name)
        if not member.exists():
            raise UfetError(f"{archive}: holds no {result.name}; the publisher may have changed its layout")
        os.replace(member, result)
