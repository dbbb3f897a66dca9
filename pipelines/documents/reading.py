"""Files and a program's own strings, through the readers of `build --text` and `--web`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from extractors.readers import prose, text
from extractors.records import Broken, Original, Skipped, WrongFormatError
from schemas import files
from schemas.errors import UfetError
from typing_model.mentions import plain_key, text_of

type Text = str | Mapping[str, Any]
type Tell = Callable[[str], None]


def from_text(given: Text, number: int) -> Original:
    place = f"text {number}"
    record = {"text": given} if isinstance(given, str) else given
    if not isinstance(record, Mapping):
        raise UfetError(f"{place}: give a string or a dict with `text`, not a {type(given).__name__}")
    spelt = {plain_key(key): key for key in record}
    try:
        content = text_of({name: record[key] for name, key in spelt.items()})
    except UfetError as error:
        raise UfetError(f"{place}: {error}") from error
    if len(content) > prose.MAX_DOCUMENT_CHARACTERS:
        raise UfetError(f"{place}: {prose.TOO_LONG}")
    if files.has_bad_bytes(content):
        raise UfetError(f"{place}: {files.NOT_UTF8}")
    fields = {key: value for key, value in record.items() if key != spelt["text"]}
    return Original(place, content, 0, text.paragraphs_of(content), fields)


def from_files(pattern: str, skip_broken: bool, tell: Tell) -> Iterator[tuple[str, bool, Original]]:
    """Each document, after its file's name and whether it is a web page. `tell` hears what is left out."""
    paths = files.expand(pattern, lambda cause: tell(f"Skipped {cause}"))
    has_read = False
    for path in paths:
        name, is_html = _as_the_user_spells(path, pattern), _is_web(path)
        try:
            for original in _whole_records(path, is_html, skip_broken, tell):
                yield name, is_html, original
        except WrongFormatError as error:
            if path == files.absolute(pattern):
                raise
            tell(f"Skipped {error}")
        else:
            has_read = True
    if not has_read:
        raise UfetError(f"{pattern}: none of these files is text or a web page")


def _as_the_user_spells(path: str, pattern: str) -> str:
    is_relative = (
        os.path.isabs(path) and not os.path.isabs(os.path.expanduser(pattern)) and "://" not in pattern
    )
    return os.path.relpath(path) if is_relative else path


def _is_web(path: str) -> bool:
    from extractors.readers import web

    try:
        return bool(web.plan(path))
    except WrongFormatError:
        return False


def _whole_records(path: str, is_html: bool, skip_broken: bool, tell: Tell) -> Iterator[Original]:
    from extractors.readers import web

    skipped = Counter[str]()
    for record in (web if is_html else text).originals(path):
        match record:
            case Original():
                yield record
            case Skipped():
                skipped[record.reason.replace("_", " ")] += record.count
            case Broken() if skip_broken:
                tell(f"Skipped {path}, {record.place}: {record.reason}")
            case Broken():
                raise UfetError(
                    f"{path}, {record.place}: {record.reason}. Mend it, or pass over it with --skip-broken."
                )
    if skipped:
        tell(f"Skipped in {path}: {', '.join(f'{count:,} ({reason})' for reason, count in skipped.items())}")
