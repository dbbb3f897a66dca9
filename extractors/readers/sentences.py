"""Sentence boundaries by rule, for text that is never parsed."""

import re
from collections.abc import Iterator

from extractors.readers.prose import word_set

# Marks that a reader leaves in its text until offsets are known. A link is LINK, its number, ANCHOR,
# its words, END. A hole stands where words could not be rendered.
LINK, ANCHOR, END, BOLD, HOLE = "\x01", "\x02", "\x03", "\x04", "\x05"

_CLOSERS = f"\"'”’)\\]{END}{BOLD}"
_STOP = re.compile(
    rf"[.!?][{_CLOSERS}]{{0,6}} (?=[\"'“‘(\[{BOLD}]{{0,4}}(?:{LINK}\d+{ANCHOR})?"
    rf"[\"“{BOLD}]?([^\W_]{{1,12}}\.?|{HOLE}))"
)
_FINAL_STOP = re.compile(rf"[.!?] ?[{_CLOSERS}]*$")
_NOT_IN_WORD = re.compile(r"[^\w.'’°]")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]|(?:[^\W\d]{1,2}\.)+[^\W\d]{2}")
_NEVER_LAST = word_set("Mr Mrs Ms Messrs Dr Prof Rev Hon Mt v vs e.g i.e cf viz lit")
_ABBREVIATIONS = word_set("""
    St Ste Sts Jr Sr Esq Fr Br Gen Col Lt Lieut Maj Capt Cpt Sgt Cpl Pvt Adm Cmdr Cdr Brig Gov Sen Rep Pres
    Rt Inc Ltd Co Corp Bros Pty Plc Pvt Bhd Mfg Dept Univ Assn Ave Blvd Rd Ft Pt No Nos Vol Op Fig Ch Sec
    Art Md Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Calif Fla Mass Conn Penn Pa Va Ga Ky Ill Mich
    Wash Wm Chas Lat Gr Ger Heb Skt Eng Sp Ltda Mme Mlle Msgr Smt Ph Ing Hr no nos vol vols op pp ca approx
    est fl etc al ed eds ft sq pop abbr pl sing var subsp sp spp syn fem masc trans pron esp incl aka bap
    bapt
""")
# Words that begin a sentence rather than go on with a name.
_OPENERS = word_set("""
    The A An It Its He She They We His Her Their This That These Those There In On At As By For From With
    After Before During Since When While Although However But If Some Many Most Both Other Today
""")
_LONGEST_ASIDE = 600


def _word_before(text: str, stop: int) -> str:
    word = text[max(0, stop - 16) : stop].rpartition(" ")[2]
    return word if word.isalpha() else _NOT_IN_WORD.split(word)[-1]


def _is_abbreviation(word: str) -> bool:
    if word in _ABBREVIATIONS or word in _NEVER_LAST:
        return True
    return (len(word) == 1 or "." in word) and bool(_INITIALS.fullmatch(word))


def _is_boundary(text: str, start: int, stop: re.Match[str]) -> bool:
    following, end = stop[1], stop.end()
    if following[0].islower():
        return False
    # A bracket that is never closed must not swallow the rest of the paragraph.
    so_far = text[max(start, end - _LONGEST_ASIDE) : end]
    if so_far.rfind(LINK) > so_far.rfind(END):
        return False
    if (
        "(" in so_far
        and so_far.count("(") > so_far.count(")")
        and text.find(")", end, end + _LONGEST_ASIDE) >= 0
    ):
        return False
    if BOLD in so_far and so_far.count(BOLD) % 2 and text.find(BOLD, end, end + _LONGEST_ASIDE) >= 0:
        return False
    if text[stop.start()] != ".":
        # "Yahoo! Mail", "Oklahoma! (1943)"
        return following in _OPENERS or (stop[0][1] not in (END, BOLD) and text[end] != "(")
    word = _word_before(text, stop.start())
    return not _is_abbreviation(word) or (following in _OPENERS and word not in _NEVER_LAST)


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of a paragraph with single spaces. None ends inside brackets, a link or bold type."""
    start = 0
    for stop in _STOP.finditer(text):
        if _is_boundary(text, start, stop):
            yield text[start : stop.end() - 1]
            start = stop.end()
    if start < len(text):
        yield text[start:]


def is_opener(word: str) -> bool:
    return word in _OPENERS


def has_final_stop(text: str) -> bool:
    return bool(_FINAL_STOP.search(text[-8:]))


def ends_in_abbreviation(text: str) -> bool:
    return text.endswith(".") and _is_abbreviation(_word_before(text, len(text) - 1))
