"""Wikipedia: each article's first sentence and its links, and the redirects."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from extractors.links import entity_name, normalise_title
from extractors.readers import dump, trimming, wikitext
from extractors.readers.anchors import MAX_SENTENCE_CHARACTERS, Anchors, unmarked
from extractors.readers.dump import plan as plan
from extractors.readers.sentences import BOLD, HOLE, has_final_stop, split_sentences
from extractors.readers.templates import SYMBOL
from extractors.records import Article, Broken, Link, Record, Redirect, Skipped, Unit
from extractors.rules.definitions import GAP

_REDIRECT = re.compile(r"\s*#REDIRECT\s*+:?\s*\[\[([^\[\]|]*)", re.I)
_DISAMBIGUATION = re.compile(
    r"\{\{ *(?:(?:[\w-]{1,20} ){0,3}disambig(?:uation)?(?:[ -]cleanup)?|dab|disamb"
    r"|(?:hn|geo|number|road|school)dis|surname|given name|sia|set ?index(?: article)?"
    r"|(?:ship|mountain|lake) ?index) *[|}]",
    re.I,
)
_MAY_REFER = re.compile(
    r"\b(?:may|can|could|might) (?:\w+ )?(?:refer to|mean|stand for|be)(?: \w+){0,5} ?:$|\bmay refer to\W*$"
)
_LIST_TITLE = re.compile(r"(?:Lists?|Outline|Glossary|Timeline) of |Index of .* articles")
_LIST_OPENING = re.compile(
    r"(?:Th(?:is|e following|e table)|Below|Here)(?: \w+){0,2} (?:lists|(?:is|are) (?:\w+,? ){0,4}lists?) "
)
_HATNOTE = re.compile(
    r"''(?!')(?:.*''\.?$|(?:For|This|See|Not to|Main|Note)\b)"
    r"|(?:For other|This (?:article|page) is about|See also)\b"
)
_NAMELESS = re.compile(rf"[{BOLD}{HOLE} ]*(?=(?:\([^()]*\) )?(?:is|was|are|were) )")
# Square brackets hold a gloss or a pronunciation; the rest is punctuation that has lost its words.
_REMNANT = re.compile(rf" ?\[[^\[\]{BOLD}]*\]|[, ]?{HOLE}(?=,)| ?,(?= ?{HOLE}? ?,)|\([,; {HOLE}]+(?=\()")
# Where a descriptive title is spread over the sentence, the topic is its common noun and not the subject:
# "'Peru' is a leader in 'fishing'".
_SPREAD_TITLE = re.compile(
    rf"[^{BOLD}]*{BOLD}[A-Z][^{BOLD}]*{BOLD} (?:is|was|are|were) [^{BOLD},;]* (?:in|for) (?:the |its )?"
    rf"(?={BOLD}[a-z][^{BOLD}]*{BOLD})"
)
_DEFINING_VERB = re.compile(r"\b(?:is|was|are|were|refers?|means|denotes)\b")
_HIDDEN_WORD = re.compile(rf"(?<=[ -])(?!{SYMBOL}){HOLE}")
_GAP_MARK = "\x08"
_LEFTOVER = re.compile(r"[{}|]|\[\[|\]\]|://")
_ITALICS = re.compile(r"''(?<!''')(?:''')?(?!')")
_ITALIC_LINK = re.compile(r"\[\[(?<=''\[\[)(?:(?<!'''\[\[)|(?<='''''\[\[))([^\[\]|]++)")
_ITALIC_ANCHOR = re.compile(r"\[\[([^\[\]|]++)\|[^\[\]|']*+''")
_OPENING_PARAGRAPHS = 3


def read(unit: Unit, links: bool = True) -> Iterator[Record]:
    for page in dump.pages(unit):
        if isinstance(page, Broken):
            yield page
            continue
        try:
            yield from _records(page, links)
        except trimming.NestingError as error:
            yield Broken(_place(page), str(error))


def _place(page: dump.Page) -> str:
    return f"page {page.title!r}"


def _records(page: dump.Page, links: bool) -> Iterator[Record]:
    title = normalise_title(page.title) or (page.title if page.namespace == "0" else None)
    if page.namespace not in ("0", None) or not title:
        yield Skipped("other_namespace")
    elif (match := _REDIRECT.match(page.text)) or page.redirect:
        # Only the text tells whether it leads to a section.
        written = match[1] if match else ""
        target = normalise_title(page.redirect or written)
        to_section = bool(written.partition("#")[2].strip())
        yield Redirect(title, page.revision, target, to_section) if target else Skipped("other_namespace")
    elif _LIST_TITLE.match(title):
        yield Skipped("list_page")
    elif (
        title.endswith("(disambiguation)") or "__DISAMBIG__" in page.text or _DISAMBIGUATION.search(page.text)
    ):
        yield Skipped("disambiguation_page")
    else:
        yield from _article(page, title, links)


def _article(page: dump.Page, title: str, links: bool) -> Iterator[Record]:
    lead, body = trimming.lead_and_body(page.text)
    anchors = Anchors(title)
    opening = (wikitext.render(p, anchors) for p in trimming.paragraphs(lead) if not _HATNOTE.match(p))
    rendered = list(opening) if links else []
    definition, subject = _definition(chain(rendered, opening), title)
    if _MAY_REFER.search(definition):
        yield Skipped("disambiguation_page")
    elif _LIST_OPENING.match(definition):
        yield Skipped("list_page")
    else:
        if links:
            rendered += (wikitext.render(p, anchors) for p in trimming.paragraphs(body) if "[[" in p)
        for paragraph in rendered:
            anchors.collect(paragraph)
        yield Article(
            page.id,
            title,
            page.revision,
            definition,
            subject,
            tuple(_with_italics(anchors.links, page.text)),
            _place(page),
        )
        yield from anchors.skipped()


def _with_italics(links: list[Link], markup: str) -> Iterable[Link]:
    """Plain type says that a link is no title only on a page whose writers use italics."""
    if not links or not _ITALICS.search(markup):
        return links
    written = {*_ITALIC_LINK.findall(markup), *_ITALIC_ANCHOR.findall(markup)}
    italic = set(map(normalise_title, written))
    return (Link(*link[:5], is_italic=link.target in italic) for link in links)


def _definition(paragraphs: Iterable[str], title: str) -> tuple[str, tuple[int, int] | None]:
    """The first sentence, and the bold name in it. Stray captions and notes may stand before it."""
    sentences = (next(split_sentences(paragraph), "") for paragraph in paragraphs)
    plain = ""
    for sentence in islice(filter(_is_readable, sentences), _OPENING_PARAGRAPHS):
        sentence = _with_gaps(sentence)
        if nameless := _NAMELESS.match(sentence):  # a template that is not rendered gave the name
            sentence = f"{BOLD}{entity_name(title)}{BOLD} {sentence[nameless.end() :]}"
        if sentence.count(BOLD) >= 2:
            return _with_subject(sentence)
        if not plain and has_final_stop(sentence):
            plain = sentence
    return _with_subject(plain)


def _with_gaps(sentence: str) -> str:
    """After the verb, a hole that stands as a word may have been the noun that defines."""
    verb = _DEFINING_VERB.search(sentence)
    at = verb.end() if verb else len(sentence)
    return (sentence[:at] + _HIDDEN_WORD.sub(_GAP_MARK, sentence[at:])).replace(SYMBOL, HOLE)


def _is_readable(sentence: str) -> bool:
    text = unmarked(sentence)
    is_title = sentence.startswith(BOLD) and sentence.endswith(BOLD) and sentence.count(BOLD) == 2
    return (
        text.count(" ") >= 2
        and len(text) <= MAX_SENTENCE_CHARACTERS
        and not (is_title or _LEFTOVER.search(text))
    )


def _with_subject(sentence: str) -> tuple[str, tuple[int, int] | None]:
    sentence = _REMNANT.sub("", sentence).replace(_GAP_MARK, GAP)
    if spread := _SPREAD_TITLE.match(sentence):
        sentence = spread[0].replace(BOLD, "") + sentence[spread.end() :]
    parts = [unmarked(part) for part in sentence.split(BOLD, 2)]
    text = " ".join("".join(parts).split())
    name = " ".join(parts[1].split()).strip(" ,;:") if len(parts) == 3 else ""
    if not name:
        return text, None
    start = text.index(name, len(" ".join(parts[0].split())))
    return text, (start, start + len(name))
