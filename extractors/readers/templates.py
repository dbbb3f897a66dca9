"""What the templates that stand inside sentences say. Any other leaves a hole."""

import re
from collections.abc import Callable
from functools import lru_cache

from extractors.readers.prose import word_set
from extractors.readers.sentences import HOLE

SOUND = "\x06"  # stands where a pronunciation was

SYMBOL = HOLE + "\x07"  # a hole that held a formula, and so hides no noun

Renderer = Callable[[list[str], dict[str, str]], str]  # from positional and named arguments

# Notes, requests to editors and page settings: the sentence is whole without them.
_SILENT = re.compile(
    r"sfn\w*|harv|harvnb|efn(?:-\w+)?|refn|r|rp|ref(?: label)?|note(?:tag| label)?|#tag:ref|gr|cn|fact"
    r"|citation needed.*|.* (?:needed|inline|missing)|.*-inline|clarify(?:me)?|dubious|vague|dead link|or|dn"
    r"|(?:when|who|whom|which|where|why|how|by whom|according to whom)\??|failed verification|verify \w+"
    r"|unreliable.*|better source|update after|specify|anchor|shy|wbr|zwj|lrm|rlm|clear|-|toc.*|use .*"
    r"|pp(?:-.*)?|short description|italic ?title|lowercase(?: title)?|(?:displaytitle|defaultsort):.*"
    r"|infobox.*|taxobox"
)
_SOUND = re.compile(r"ipa.*|pron.*|respell|audio.*|listen|en-ipa")
_FIXED = {
    **dict.fromkeys(["nbsp", "sp", "space", "spaces", "thinsp", "hsp", "nbs", "br"], " "),
    **dict.fromkeys(["snd", "snds", "spnd", "sndash", "spaced ndash", "spaced en dash", "dash"], " – "),
    **dict.fromkeys(["ndash", "en dash", "endash", "--"], "–"),
    **dict.fromkeys(["mdash", "em dash", "emdash", "mdashb"], "—"),
    **dict.fromkeys(["'", "`"], "&#39;"),
    "'s": "&#39;s",
    "' \"": '&#39;"',
    "\" '": '"&#39;',
    "nbhyph": "-",
    "okina": "ʻ",
    "pi": "π",
}
_RANGE_WORDS = word_set("to and or by x × - – +/- to(-) and(-)")
_UNITS = {"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "sqmi": "sq mi", "sqft": "sq ft",
          "sqkm": "km²", "cuft": "cu ft", "acre": "acres", "LT": "long tons", "ST": "short tons"}  # fmt: skip
# Any other code is the template's own ("e6m3", "impgal"), and not what a reader sees.
_UNITS |= {unit: unit for unit in word_set("""
    mm cm m km in ft yd mi nmi mg g kg t oz lb ha acres km² m² °C °F K ml l L cc m/s ft/s km/h mph kn knots
    W kW MW hp bhp ihp shp PS kN lbf psi kPa mbar AU ly
""")}  # fmt: skip
_MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
           "November", "December")  # fmt: skip
_NUMBER = re.compile(r"[-−+]?[\d.,+/]+")
_SHIP_PREFIXES = word_set("uss hms hmas hmcs hmnzs sms ss rms mv ms usns uscgc ins")


def _grouped(number: str) -> str:
    return f"{int(number):,}" if number.isdecimal() else number


def _convert(values: list[str], named: dict[str, str]) -> str:
    """The quantity as given, without its conversion."""
    words, rest = [_grouped(values[0])], values[1:]
    while len(rest) > 2 and rest[0] in _RANGE_WORDS:
        words += rest[0].removesuffix("(-)").replace("-", "to"), _grouped(rest[1])
        rest = rest[2:]
    words.append(_UNITS[rest[0]])
    if rest[0] == "acre" and (named.get("adj") == "on" or values[0] == "1"):
        words[-1] = "acre"
    if len(rest) > 2 and _NUMBER.fullmatch(rest[1]) and rest[2] in ("in", "oz", "lb"):
        words += rest[1:3]
    return " ".join(words)


def _nihongo(values: list[str], named: dict[str, str]) -> str:
    english, japanese, romanised = [*values, "", ""][:3]
    first, *others = filter(None, [english or romanised, japanese, english and romanised, *values[3:4]])
    return f"{first} ({', '.join(others)})" if others else first


def _chinese(values: list[str], named: dict[str, str]) -> str:
    return ", ".join(named[key] for key in ("c", "s", "t", "p") if named.get(key)) or values[0]


def _date(values: list[str], named: dict[str, str]) -> str:
    year, month, day = [*values, "", ""][:3]
    name = _MONTHS[int(month) - 1] if month.isdecimal() else month
    return " ".join(filter(None, [day.lstrip("0"), name, year]))


def _as_of(values: list[str], named: dict[str, str]) -> str:
    opening = "" if "bare" in named else "as of " if "lc" in named else "As of "
    return named.get("alt") or opening + _date(values, named)


def _fraction(values: list[str], named: dict[str, str]) -> str:
    *whole, numerator, denominator = values if len(values) > 1 else ["1", values[0]]
    return " ".join([*whole, f"{numerator}/{denominator}"])


def _argument(position: int, before: str = "") -> Renderer:
    return lambda values, named: before + (named.get("text") or values[position])


_FIRST_ARGUMENT = word_set("""
    nowrap nobr nobreak small smaller big larger sup sub em strong var mvar math abbr tooltip smallcaps sc
    noitalic nobold italics iast unicode polytonic vanchor keypress code mono nq nastaliq hebrew linktext
""")
_RENDERERS: dict[str, Renderer] = {
    **dict.fromkeys(_FIRST_ARGUMENT, _argument(0)),
    **dict.fromkeys(["lang", "langx", "rtl-lang", "script", "wikt-lang", "native name"], _argument(1)),
    **dict.fromkeys(["transl", "transliteration", "tlit"], _argument(-1)),
    **dict.fromkeys(["convert", "cvt"], _convert),
    **dict.fromkeys(["nihongo", "nihongo3"], _nihongo),
    **dict.fromkeys(["zh", "lang-zh", "zh-cp", "zh-stp", "zh-tsp", "zh-sp", "zh-tp"], _chinese),
    **dict.fromkeys(["birth date", "death date", "start date", "end date"], _date),
    **dict.fromkeys(["birth date and age", "death date and age"], _date),
    **dict.fromkeys(["frac", "sfrac", "fraction"], _fraction),
    **dict.fromkeys(["circa", "c."], lambda values, _: f"c. {' – '.join(values)}".strip()),
    **dict.fromkeys(
        ["ill", "illm", "interlanguage link"], lambda values, named: named.get("lt") or values[0]
    ),
    **dict.fromkeys(["us$", "usd"], _argument(0, "US$")),
    **dict.fromkeys(["as of", "asof"], _as_of),
    "nihongo2": _argument(0),
    "nihongo foot": _argument(0),
    "oldstyledate": lambda values, _: " ".join(values[:2]),
    "val": lambda values, named: (
        HOLE if "e" in named else f"{values[0]} {named.get('u') or named.get('ul', '')}"
    ),
    "sic": lambda values, _: "".join(values[:2]),
    "chem": lambda values, _: "".join(values),
    **dict.fromkeys(["sclass", "sclass2"], lambda values, _: f"{values[0]}-class {values[1]}"),
    "ship": lambda values, _: " ".join(values[:2]).strip(),
    **{prefix: _argument(0, f"{prefix.upper()} ") for prefix in _SHIP_PREFIXES},
}


def canonical(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split()).removeprefix("template:")


def has_words(name: str) -> bool:
    return name in _RENDERERS or name.startswith(("lang-", "formatnum:"))


@lru_cache(maxsize=4096)
def stand_in(name: str) -> str:
    """What replaces a template whose arguments do not matter."""
    if name in _FIXED:
        return _FIXED[name]
    return "" if _SILENT.fullmatch(name) else SOUND if _SOUND.fullmatch(name) else HOLE


def render(name: str, values: list[str], named: dict[str, str]) -> str:
    if not has_words(name):
        return stand_in(name)
    if name.startswith("formatnum:"):
        return name.partition(":")[2].strip()
    try:
        return _RENDERERS.get(name, _argument(0))(values, named)
    except LookupError, ValueError:  # arguments are missing, or are not what the template takes
        return HOLE
