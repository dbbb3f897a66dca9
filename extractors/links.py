"""Wikipedia titles, and when a link lends its target's types to its anchor."""

import html
import re
import unicodedata
from urllib.parse import unquote

DOUBTS: dict[str, str] = {
    "section_link": "The link leads to a section, whose subject need not be the article's.",
    "self_link": "The link leads to the page that it stands on, so a namesake was meant.",
    "date_anchor": "The anchor is a number, a year or a date, linked by habit and not as an entity.",
    "modifier_anchor": 'The anchor only modifies the next word: "[jazz] singer", "[London]-based".',
    "part_of_name": 'The anchor is a piece of a longer name: "[Harvard] Library", "New [York]".',
    "part_of_word": 'The anchor is a piece of a word: "anti-[war]".',
    "adjectival_anchor": 'The anchor is used as an adjective: "they are [carnivorous]", "96% [White]".',
    "unit_anchor": 'The anchor is the unit of a quantity: "16 [km²]".',
    "verbal_anchor": 'The anchor is used as a verb: "they could [ski]".',
    "quoted_word": 'The sentence speaks of the word, not the thing: "the term [jazz]".',
}

_OTHER_PAGES = (
    "media|special|talk|user|wikipedia|project|wp|wt|file|image|mediawiki|template|help|category|cat|portal"
    "|book|draft|timedtext|module|mos|wikt|wiktionary|commons|meta|mw|species|wikispecies|wikisource|wikiquote"
    "|wikibooks|wikinews|wikiversity|wikivoyage|voy|wikidata|foundation|wmf|doi|arxiv|simple"
)
# Language codes are written small, unlike "Re:Zero". One with a capital only names a page that no dump has.
_PREFIX = re.compile(rf"(?i:(?:{_OTHER_PAGES})(?: talk)?) ?:|[a-z]{{1,3}}(?:-[a-z]{{2,9}}){{0,2}} ?:")
_OWN_PREFIX = re.compile(r"(?:(?:en|w)? ?: ?)+", re.I)
_ILLEGAL = re.compile(r"[<>\[\]{}|\x00-\x1f\ufffd]")
_MAX_TITLE_LENGTH = 255
_PLAIN_TITLE = re.compile(r"[A-Za-z0-9(),.'-]++(?: [A-Za-z0-9(),.'-]++)*+")
_URL = re.compile(
    r"\s*(?:https?:)?(?://)?(?:(?:www\.)?en\.(?:m\.)?wikipedia\.org(?::\d+)?|(?:www\.)?wikipedia\.org"
    r"|secure\.wikimedia\.org/wikipedia/en)/+(?:wiki/([^?]*)|(?:w/)?index\.php\?(?:title=([^&]*)(?:&oldid=\d+)?$))",
    re.I,
)
_URL_DEBRIS = re.compile(r"(?:\||&\w+=).*", re.S)

_WORD = re.compile(r"\w+(?:['’&]\w+)*[+#]*")
_QUALIFIER = re.compile(r" \([^()]*\)$")
_AFTER_HEAD = re.compile(
    r", |: | \(| [-–—] | (?:of|in|on|at|for|from|to|by|with|and|or|upon|under|over|near|against|between|about"
    r"|during|after|before|that|which|who|the|v|vs)\.? "
)
_PLURALS = (("y", "ies"), ("man", "men"), ("f", "ves"), ("fe", "ves"), ("um", "a"), ("us", "i"))
_SUFFIX = re.compile(r"\d+|[IVX]+|Jr|Sr|Inc|Ltd|[A-Z]")


def normalise_title(target: str) -> str | None:
    """The article that a link target names, as a dump spells it, or None for any other kind of page."""
    if _PLAIN_TITLE.fullmatch(target) and len(target) <= _MAX_TITLE_LENGTH:  # nearly all are
        return target[0].upper() + target[1:]
    if "%" in target:
        target = unquote(target)
    if "&" in target and ";" in target:
        target = html.unescape(target)
    title = target.partition("#")[0].replace("_", " ")
    if not title.isascii():
        title = unicodedata.normalize("NFC", title).replace("\u200e", "").replace("\u200f", "")
    title = " ".join(title.split())
    if ":" in title:
        if own := _OWN_PREFIX.match(title):
            title = title[own.end() :]
        if _PREFIX.match(title):
            return None
    if not 0 < len(title) <= _MAX_TITLE_LENGTH or _ILLEGAL.search(title):
        return None
    first = title[0].upper()
    return first + title[1:] if len(first) == 1 else title  # "ß" stays


def target_from_url(url: str) -> str | None:
    """What follows `/wiki/` in an address on English Wikipedia, decoded, with any `#section`."""
    match = _URL.match(url)
    if not match:
        return None
    target = match[1] or (match[2] or "").replace("+", " ")
    for _ in range(3):  # crawled addresses are often escaped again each time they are copied
        target = unquote(target)
    return _URL_DEBRIS.sub("", target).rstrip("/ \t\r\n")


def title_from_url(url: str) -> str | None:
    """The English Wikipedia article at `url`, or None."""
    return normalise_title(target_from_url(url) or "")


def entity_name(title: str) -> str:
    """The title less its "(qualifier)" or ", Place"."""
    return _QUALIFIER.sub("", title).partition(", ")[0]


def _is_form_of(word: str, noun: str) -> bool:
    if word == noun or word in (noun + "s", noun + "es"):
        return True
    return any(noun.endswith(one) and word == noun.removesuffix(one) + many for one, many in _PLURALS)


def _fold(word: str) -> str:
    return word.casefold().replace("’", "'")


def link_head(mention: str, title: str) -> tuple[int, int] | None:
    """The offsets of the mention's head word, if the link passes the policy of Choi et al. (footnote 4).

    The mention must contain the entity's name and the name must contain the mention's head. Words are
    compared whole, in any case, and a plural stands for its singular.
    """
    name = _WORD.findall(_fold(entity_name(title)))
    words = _WORD.findall(_fold(mention))
    if not name or not any(
        all(map(_is_form_of, words[i:], name, strict=False)) for i in range(len(words) - len(name) + 1)
    ):
        return None
    boundary = _AFTER_HEAD.search(mention)
    phrase = list(_WORD.finditer(mention, 0, boundary.start() if boundary else len(mention)))
    while len(phrase) > 1 and _SUFFIX.fullmatch(phrase[-1][0]):
        phrase.pop()
    if phrase and any(_is_form_of(_fold(phrase[-1][0]), noun) for noun in name):
        return phrase[-1].span()
    return None
