"""Which of a wiki's dumps to fetch: the newest that is finished, and from then on that same one."""

import os
import re
from pathlib import Path

import orjson

from downloads.http import Download, MissingError, read_page
from schemas.errors import UfetError

SERVER = "https://dumps.wikimedia.org"
_ENDINGS = ("pages-articles-multistream.xml.bz2", "pages-articles-multistream-index.txt.bz2")


def dump_files(wiki: str, mirror: str | None, folder: Path) -> list[Download]:
    held = _date_in(folder, wiki)
    if held and all((folder / name).exists() for name in _names(wiki, held)):
        return [Download("", name) for name in _names(wiki, held)]  # the server keeps a dump for months only
    base, contact = f"{mirror or SERVER}/{wiki}", None if mirror else _contact()
    dates = [held] if held else set(re.findall(r'href="[^"]*?(\d{8})/?"', read_page(f"{base}/", contact)))
    for date in sorted(dates, reverse=True):
        checksums, names = _finished_files(f"{base}/{date}/dumpstatus.json", contact), _names(wiki, date)
        if checksums.keys() >= set(names):
            return [Download(f"{base}/{date}/{n}", n, ("md5", checksums[n]), contact=contact) for n in names]
    if held:
        raise UfetError(
            f"{folder}: holds a part of the dump of {held}, which {base} does not offer. "
            "Move the folder away to fetch a newer one."
        )
    raise UfetError(f"{base}/: lists no finished dump. Try later, or name another server with --mirror.")


def _names(wiki: str, date: str) -> list[str]:
    return [f"{wiki}-{date}-{ending}" for ending in _ENDINGS]


def _date_in(folder: Path, wiki: str) -> str | None:
    """Of the dump that the folder holds, whole or in part. A build would read a second one as well."""
    found = (re.match(rf"\.?{wiki}-(\d{{8}})-pages-articles", path.name) for path in folder.glob("*"))
    dates = sorted({match[1] for match in found if match})
    if len(dates) > 1:
        raise UfetError(f"{folder}: holds the dumps of {' and '.join(dates)}. Move all but one away.")
    return dates[0] if dates else None


def _finished_files(url: str, contact: str | None) -> dict[str, str]:
    """Names and checksums. Which job makes the whole file depends on the wiki's size."""
    try:
        jobs = orjson.loads(read_page(url, contact))["jobs"].values()
        done = (job.get("files", {}) for job in jobs if job["status"] == "done")
        return {name: facts["md5"] for files in done for name, facts in files.items() if "md5" in facts}
    except MissingError:
        return {}  # a run that has only just begun
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UfetError(f"{url}: not the status of a dump; the publisher may have changed it") from error


def _contact() -> str:
    contact = os.environ.get("UFET_CONTACT", "").strip()
    if not re.fullmatch(r"[ -'*-~]+", contact):
        raise UfetError(
            "Wikimedia asks each program to say how its user can be reached. Set UFET_CONTACT to your e-mail "
            "address or web page (in ASCII, without brackets), or name another server with --mirror."
        )
    return contact
