"""Type names, their three bins, and files that list them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from schemas import files
from schemas.errors import UfetError

BINS = ("general", "fine", "ultra_fine")
SHORT_LIST = 300  # up to so many types are a user's own list, of which most mentions have none

# The general and fine types of Choi et al. (2018). Every other type is ultra-fine.
GENERAL = ("person", "group", "organization", "location", "entity", "time", "object", "event", "place")
_FINE_NAMES = """
    accident actor agency airline airplane airport animal architect army art artist athlete attack author
    award biology body_part bridge broadcast broadcast_station building car cemetery chemistry city coach
    company computer conflict country county currency degree department director disease doctor drug
    education election engineer ethnic_group facility film finance food game geography god government
    health heritage holiday hospital hotel institution instrument internet island language law lawyer
    league legal leisure library living_thing mass_transit medicine military mobile_phone monarch mountain
    music musician music_school natural_disaster news news_agency other park planet play political_party
    politician product programming_language protest province rail railway religion religious_leader
    restaurant road scientific_method ship sign society software soldier spacecraft sport stage
    stock_exchange structure subway team television_channel television_network television_program theater
    title train transit transportation treatment water weapon website writing
"""
FINE = tuple(_FINE_NAMES.split())
# Signs of a table, JSON, a bulleted or numbered list, a count or a trailing comment.
_NOT_ONE_TYPE = re.compile(r'[\x00-\x1f,;|"\[\]{}]|^(?:[-*•]|\d+[.)])\s|\s(?:#|\d+$)')
_COLON = re.compile(r":(?:\s+|$)")
_BIN_BY_TYPE = dict.fromkeys(GENERAL, "general") | dict.fromkeys(FINE, "fine")


def bin_of(type_name: str) -> str:
    return _BIN_BY_TYPE.get(type_name, "ultra_fine")


def normalise_type(name: str) -> str:
    """The stored spelling of a type: lower case, with `_` between words."""
    return "_".join(unicodedata.normalize("NFC", name).lower().split())


def split_description(entry: str) -> tuple[str, str]:
    """The stored name in `name: synonyms, or a description`, and what follows the colon."""
    name, *description = _COLON.split(unicodedata.normalize("NFC", entry), maxsplit=1)
    return normalise_type(name), " ".join("".join(description).split())


def described_types(entries: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    """Each type's stored name and its description, if it has one, from names as a program gives them."""
    if isinstance(entries, str):
        raise UfetError(f"the types must be a list, such as [{entries[:60]!r}]")
    if isinstance(entries, Mapping):
        entries = [f"{name}: {description or ''}" for name, description in entries.items()]
    types: dict[str, str] = {}
    for entry in entries:
        name, description = split_description(entry) if isinstance(entry, str) else ("", "")
        if not name:
            raise UfetError(f"{entry!r} is not the name of a type")
        types[name] = types.get(name) or description
    if not types:
        raise UfetError("the list of types is empty")
    return types


def read_described_types(path: str) -> dict[str, str]:
    """One type a line, in order. Empty lines, repeats and `#` comments are passed over."""
    entries = []
    for number, line in enumerate(files.read_lines(path), 1):
        # A spreadsheet's one column may come with quotes and empty cells.
        entry = line.strip(' \t,;"\ufeff')
        if entry.startswith("#") or not entry.strip():
            continue
        name, *description = _COLON.split(entry, maxsplit=1)
        is_heading_or_count = description and not re.search(r"[^\W\d]", description[0])
        if is_heading_or_count or not name.strip() or _NOT_ONE_TYPE.search(name):
            raise UfetError(
                f"{path}, line {number}: {line[:60]!r} is not one type; write one on each line, "
                "as `name` or `name: synonyms, or a description`"
            )
        entries.append(entry)
    if not entries:
        raise UfetError(f"{path}: holds no types; write one on each line")
    return described_types(entries)


def read_types(path: str) -> list[str]:
    return list(read_described_types(path))


def types_text(types: list[str]) -> str:
    return "".join(f"{name}\n" for name in types)
