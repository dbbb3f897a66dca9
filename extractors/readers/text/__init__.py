"""A user's own text: plain, Markdown, mail, WikiExtractor's output, JSON lines or Parquet."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from extractors.readers import prose, units
from extractors.readers.text import extracted, mail, markdown, plain, tables
from extractors.readers.text.plain import paragraphs_of as paragraphs_of
from extractors.records import (
    Broken,
    Document,
    Found,
    LineCount,
    Original,
    Record,
    Skipped,
    Unit,
    WrongFormatError,
)
from schemas import files

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_OTHER_SUFFIXES = prose.word_set("""
    .csv .tsv .xml .html .htm .toml .yaml .yml .ini .py .sh .ipynb .rtf .tex .conllu .map .md5 .parquet
""")
_PAPERWORK = re.compile(r"(?:licen[cs]e|readme|copying|notice|changelog|md5sums?|sha\d+sums?)(?:\.|$)")
_OTHER_FORMATS = {
    r"<DOC\s+id": "a Gigaword file; use --gigaword",
    r"(?:<\?xml[^>]*>\s*)?<mediawiki": "a Wikipedia dump; use --wikipedia",
    r"<!doctype html|<html|WARC/\d": "a web page or archive; use --web",
    r"""\[\s*(?:\{\s*"|"[^"\n]*"\s*[,\]])""": 'a JSON array; write one {"text": ...} object on each line',
    r"%PDF-": "a PDF file; save it as plain text",
    r"PK\x03\x04": "a zip archive or an office document; unpack it, or save it as plain text",
}

type _Format = Callable[[Unit, units.Head], Iterator[Found]]


def plan(path: str) -> list[Unit]:
    head = units.head_of(path)
    read_format = _format(path, head)
    if read_format is tables.read_parquet:
        return tables.plan_parquet(path, head)
    if read_format in (plain.read, markdown.read) and _PAPERWORK.match(_name(path).name):
        raise WrongFormatError(f"{path}: named like a licence or a readme; rename it if it is text to mine")
    if read_format in (markdown.read, mail.read_message):  # no line of these can be understood by itself
        return [Unit(path, weight=units.text_size(path, head))]
    return units.content_units(path, head)


def read(unit: Unit, links: bool = True) -> Iterator[Record]:
    head = units.head_of(unit.path)
    for found in _format(unit.path, head)(unit, head):
        yield _document(found) if isinstance(found, Original) else found


def originals(path: str) -> Iterator[Original | Skipped | Broken]:
    """The documents of a whole file, each with the text that it came from and its record's other fields."""
    head = units.head_of(path)
    if (read_format := _format(path, head)) is tables.read_parquet:
        found = tables.read_parquet(Unit(path), head, all_columns=True)
    else:
        found = read_format(Unit(path), head)
    return (item for item in found if not isinstance(item, LineCount))


def _document(original: Original) -> Document:
    identifier = original.fields.get(tables.key_named("id", original.fields) or "id")
    if isinstance(identifier, float):  # pandas writes 7 as 7.0 in a column with gaps, and a gap as NaN
        identifier = str(identifier).removesuffix(".0").removeprefix("nan")
    name = "" if identifier is None else str(identifier).strip()
    return Document(name or prose.content_id(original.paragraphs), original.paragraphs, place=original.place)


def _name(path: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"\.(?:gz|bz2|xz|zst)$", "", path.lower()))


def _format(path: str, head: units.Head) -> _Format:
    suffix, start = _name(path).suffix, head.text.lstrip()
    if head.data.startswith(b"PAR1"):
        return tables.read_parquet
    if mail.is_mailbox(start):
        return mail.read_mailbox
    if mail.is_message(start, suffix):
        return mail.read_message
    is_extracted = extracted.begins(start)
    for pattern, description in _OTHER_FORMATS.items():
        if re.match(pattern, start, re.I) and not is_extracted:
            raise WrongFormatError(f"{path}: this is {description}")
    _require_utf8(path, head)
    if is_extracted:
        return extracted.read
    if suffix in _JSON_SUFFIXES or re.match(r'\{\s*"', start):
        tables.require_text_key(path, head)
        return tables.read_json_lines
    if suffix in _OTHER_SUFFIXES:
        raise WrongFormatError(f"{path}: not plain text, JSON lines or Parquet (a {suffix} file)")
    return markdown.read if suffix in markdown.SUFFIXES else plain.read


def _require_utf8(path: str, head: units.Head) -> None:
    """Refuse another encoding at once. A stray byte among sound ones costs only its record."""
    if head.text.count("\0") * 200 > len(head.text):
        raise WrongFormatError(f"{path}: not text, JSON lines or Parquet; if it is text, save it as UTF-8")
    if not head.is_utf16 and "\ufffd" in head.text:
        lines = head.data.splitlines()[: None if head.is_whole_file else -1]  # the last may be cut
        accented = {n: files.decode(line) for n, line in enumerate(lines, 1) if not line.isascii()}
        bad = [number for number, line in accented.items() if files.has_bad_bytes(line)]
        if 2 * len(bad) > len(accented):
            raise WrongFormatError(f"{path}, line {bad[0]}: {files.NOT_UTF8}")
