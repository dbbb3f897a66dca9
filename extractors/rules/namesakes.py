"""Links that reach a namesake of what they mean: "honey" or "born in Pittsburgh" leading to a film."""

import re
from collections.abc import Iterable

from extractors.records import Link
from extractors.rules.nouns import word_set

# What has a page of its own and is one of these nearly always has a name, written with a capital.
_WORKS = word_set("""
    album single song ep film movie episode serial sitcom novel novella book play opera poem magazine
    newspaper video_game television_series ship
""")
_PLACES = word_set("city town village municipality commune")
_BEARERS = word_set("""
    band duo project company label character superhero supervillain station racehorse singer rapper musician
    wrestler
""")
_NAMED = _WORKS | _PLACES | _BEARERS
# Wikipedia prints their names in italics or quotation marks. The added ones also define common nouns.
_TITLED = _WORKS | word_set("""
    comedy drama thriller musical documentary painting manga anime warship battleship cruiser destroyer
    frigate corvette sloop gunboat submarine steamer steamship liner barque schooner yacht
""")
# These often borrow the name of a place, but nothing happens in them.
_NO_PLACES = _BEARERS | word_set("brand automobile car typeface horse")
# The bare name means what these retell or stand for.
_DERIVED = word_set("film_adaptation television_adaptation screen_adaptation remake trademark")

_MAYBE_IN_A_PLACE = re.compile(r"\b(?:[Ii]n|near|throughout|around|outside) $")
_IN_A_PLACE = re.compile(
    r"\b(?:(?:born|died|raised|lived|lives|based|held|located|founded|built|settled|arrived|school) (?:in|at)"
    r"|(?:moved|relocated|travell?ed|sailed|flew|fled|north|south|east|west) (?:to|from|of)"
    r"|(?:[Cc]ity|town|port|isle|island|siege|mayor|native|outskirts) of|near|downtown) $"
)
_PREPOSITION = re.compile(r"\b(?:[Ii]n|at|of|to|from) $")
_REGION = re.compile(r", [A-Z]\w+(?: [A-Z]\w+)?(?:[.;)]|,? (?!and |or )[a-z])")  # "Sofia, Bulgaria, where"
_LONGEST_CUE = 20


def leads_to_namesake(link: Link, types: Iterable[str]) -> bool:
    """Whether the anchor's print or its place in the sentence rules out an entity of these types."""
    text, start, end = link[:3]
    anchor, kinds = text[start:end], set(types)
    if anchor.islower():
        return not kinds.isdisjoint(_NAMED)
    if link.target.endswith(")"):  # whoever wrote "Pittsburgh (film)" chose among the namesakes
        return False
    if not kinds.isdisjoint(_DERIVED):
        return True
    if not kinds.isdisjoint(_PLACES):
        return bool(link.is_italic)
    is_titled = not kinds.isdisjoint(_TITLED)
    if (
        (not is_titled and kinds.isdisjoint(_NO_PLACES))
        or link.is_italic
        or text[start - 1 : start] in ('"', "“")
    ):
        return False
    if is_titled and link.is_italic is False:
        return True
    before = text[max(0, start - _LONGEST_CUE) : start]
    if text.startswith(("'s", "’s"), end):
        return False
    if _IN_A_PLACE.search(before) or (_PREPOSITION.search(before) and _REGION.match(text, end)):
        return True
    return not is_titled and _MAYBE_IN_A_PLACE.search(before) is not None
