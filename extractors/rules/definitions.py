"""An entity's types, from the first sentence of its article."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractors.records import Article
from extractors.rules.nouns import type_names, word_set
from extractors.rules.predicates import type_nouns
from extractors.rules.sentence import FINITE_VERBS, Sentence
from extractors.tree import Parser, Tree

GAP = "[…]"  # in a definition, where a template held words that cannot be rendered
MAX_CHARACTERS = 2000  # a defining verb stands well before this
_NAME = "Alex"  # stands for the subject, whose real name may look like any part of speech
_UNKNOWN = "something"  # stands for words that a template hid: a noun to the parser, but no type
_MARK = "\ue000"
_BRACKETS = re.compile(r"\([^()]*\)")
_STRAY_MARKS = re.compile(r'[\[\]"“”]|\)')
_SPACE_BEFORE_MARK = re.compile(r" (?=[,.;:]|'s\b)")
_CLASS_NAME = re.compile(
    r"(?: [A-Z]\S*+(?: of)?){0,3} [A-Z]\S*-class "
)  # "a Duke of York-class cruiser" is no duke
_WORDS = re.compile(r"\w{3,}")

_RELATIVE_TAGS = word_set("WDT WP WP$ WRB")
_SUBORDINATORS = word_set("although though because while whereas if")
_BE = word_set("is are was were be")
_MEANS = word_set("denote mean describe designate signify constitute form become remain")
_DEFINED = word_set(
    "defined described regarded considered classified known seen viewed recognized used served serves"
)
_SUBJECTS = ("nsubj", "nsubjpass", "expl", "csubj")
# "The town of X" is X, where "the mayor of X" is not.
_SAME_AS_ITS_NAME = word_set("""
    city town village borough township county district municipality parish commune island isle state
    province region kingdom republic principality canton department concept notion theory art sport game
""")


class Definition(NamedTuple):
    types: list[str]
    doubt: str | None  # why there are none


def define(articles: Sequence[Article], parser: Parser) -> list[Definition]:
    """One definition for each article, in order."""
    plain = [_simplify(article) for article in articles]
    parsed = parser.parse(text for text, _ in plain if text)
    return [
        _read_article(article, next(parsed), name_at) if text else Definition([], "no_definition")
        for article, (text, name_at) in zip(articles, plain, strict=True)
    ]


def _read_article(article: Article, trees: list[Tree], name_at: int | None) -> Definition:
    if not article.subject:
        return _read_first_clause(trees, name_at, article.title)
    # "Transport in Peru" may open with "Peru is a country", its bold name only a part of the title.
    bold = article.definition[slice(*article.subject)]
    if article.title.partition(" in ")[2].removeprefix("the ") == bold:
        return Definition([], "other_subject")
    return _read_first_clause(trees, name_at, "")


def _simplify(article: Article) -> tuple[str, int | None]:
    """The sentence without brackets and quotation marks, and the offset of the subject's stand-in."""
    text = article.definition[:MAX_CHARACTERS].replace(_MARK, " ")
    if article.subject:
        start, end = article.subject
        text = f"{text[:start]} {_MARK} {text[end:]}"
    for _ in range(4):  # brackets nest
        text = _BRACKETS.sub(" ", text)
    text = (_CLASS_NAME.sub(" ", text) if "-class " in text else text).replace(GAP, _UNKNOWN)
    text = _SPACE_BEFORE_MARK.sub("", " ".join(_STRAY_MARKS.sub("", text).split()))
    return text.replace(_MARK, _NAME), text.index(_MARK) if _MARK in text else None


def _read_first_clause(trees: list[Tree], name_at: int | None, title: str) -> Definition:
    """Initials and abbreviations can make a parser end the sentence before its verb."""
    for tree in trees:
        if not FINITE_VERBS.isdisjoint(tree.tags):
            if name_at is not None and tree is trees[0] and name_at in tree.starts:
                return read_definition(tree, tree.starts.index(name_at))
            return read_definition(tree, title=title)
    return Definition([], "no_copula")


def read_definition(tree: Tree, name: int | None = None, title: str = "") -> Definition:
    """The types that a sentence gives to word number `name` or, without one, to its own subject."""
    sentence = Sentence(tree)
    for word, tag in enumerate(tree.tags):  # taggers take rare nouns for names
        if tag == "NNP" and tree.words[word].islower() and tree.words[word].isascii():
            sentence.tags[word] = "NN"
    if name is not None and (participle := _mistagged_participle(sentence, name)):
        sentence.tags[participle] = "VBN"
    doubt = "no_copula"
    nouns: list[int] = []
    for verb, opens_sentence in _main_verbs(sentence, name):
        start = _predicate_start(sentence, verb)
        if start is None:
            continue
        if not _is_about(sentence, verb, opens_sentence, name, title):
            doubt = "other_subject"
            break  # any later verb may share that subject
        doubt = "no_type_noun"
        if nouns := type_nouns(sentence, start):
            break
    if name is not None and doubt != "other_subject":
        nouns += _appositives(sentence, name)
    types = list(
        dict.fromkeys(
            type_name for noun in nouns for type_name in type_names(sentence, noun, is_literal=True)
        )
    )
    return Definition(types, None if types else doubt)


def _mistagged_participle(sentence: Sentence, name: int) -> int | None:
    """The word that opens an aside and was taken for the main verb: "X also spelt as Y is a town"."""
    lower, tags = sentence.lower, sentence.tags
    verb = name + 1
    while tags[verb] in ("RB", ","):
        verb += 1
    if verb == name + 1 or tags[verb] not in ("VBP", "VBD") or sentence.lemmas[verb] in ("be", "have"):
        return None
    copula = next((word for word in range(verb, len(lower)) if lower[word] in _BE), None)
    ends_in_a_name = copula is not None and not sentence.tree.words[copula - 1].islower()
    return verb if ends_in_a_name and lower[verb] not in _DEFINED - {"known"} else None


def _main_verbs(sentence: Sentence, name: int | None) -> Iterator[tuple[int, bool]]:
    """Verbs outside subordinate clauses, each with whether it is in the first main clause.

    Word order decides, since a long list of aliases often leads the parser to a wrong root.
    """
    open_clauses = main_clauses = 0
    in_main_clause = False
    for word in range(0 if name is None else name + 1, len(sentence.heads)):
        tag, form = sentence.tags[word], sentence.lower[word]
        if tag in _RELATIVE_TAGS or form in _SUBORDINATORS or (form == "that" and tag == "IN"):
            open_clauses += 1
        elif _is_finite(sentence, word):
            in_main_clause = not open_clauses
            open_clauses -= not in_main_clause
            main_clauses += in_main_clause
            if in_main_clause:
                yield word, main_clauses == 1
        elif in_main_clause and tag in ("VB", "VBN") and sentence.child(word, ("aux", "auxpass")) is not None:
            yield word, main_clauses == 1


def _is_finite(sentence: Sentence, word: int) -> bool:
    if sentence.tags[word] == "VBD" and sentence.lower[word] not in _BE:
        return sentence.child(word, _SUBJECTS) is not None  # else a participle: "X, also called Y, is"
    return sentence.tags[word] in FINITE_VERBS or sentence.lower[word] in ("refers", "denotes", "meant")


def _predicate_start(sentence: Sentence, verb: int) -> int | None:
    """Where the defining phrase starts, if the verb is one that defines."""
    lower, lemma = sentence.lower, sentence.lemmas[verb]
    if lower[verb] in _BE or (lemma in _MEANS and sentence.child(verb, ("auxpass",)) is None):
        return verb + 1
    after = verb + 1
    while sentence.tags[after] == "RB" or lower[after] in ("either", "both"):
        after += 1
    if lemma == "refer" and lower[after] == "to" and sentence.tags[verb] != "VBN":
        return after + 1
    if lower[verb] in _DEFINED and lower[after] == "as":
        return after + 1
    if lower[verb] == "considered":
        return after
    if lemma == "stand" and lower[after] == "for" and lower[after + 1] in ("a", "an"):
        return after + 1
    if lower[verb] == "used":  # "is used by sailors to refer to"
        for word in range(after, min(after + 8, len(lower) - 2)):
            if lower[word] == "to" and lower[word + 1] in ("refer", "describe", "denote", "mean"):
                return _predicate_start(sentence, word + 1)
    return None


def _is_about(sentence: Sentence, verb: int, opens_sentence: bool, name: int | None, title: str) -> bool:
    """Whether the verb's subject is the entity."""
    lower = sentence.lower
    subject = sentence.child(verb, _SUBJECTS)
    if subject is not None and lower[subject] in ("there", "this", "these", "following"):
        return False
    if not opens_sentence:
        while subject is None and sentence.labels[verb] == "conj" and sentence.heads[verb] < verb:
            verb = sentence.heads[verb]
            subject = sentence.child(verb, _SUBJECTS)
        if subject is not None and lower[subject] not in ("he", "she", "it", "they"):
            before = sentence.tags[: sentence.first[subject]] if name is None else sentence.tags[name:subject]
            if not FINITE_VERBS.isdisjoint(before):
                return False
    if name is None:
        wanted = _WORDS.findall(_BRACKETS.sub("", title).lower())
        said = {form[:4] for form in lower[:verb]}
        return not wanted or 2 * sum(word[:4] in said for word in wanted) > len(wanted)
    if sentence.tags[name + 1] == "POS" and name + 2 < verb:
        return False
    before_name = name - 2 if lower[name - 1] in ("the", "a", "an") else name - 1
    if sentence.tags[before_name] == "IN" and lower[before_name] not in ("as", "to"):
        return lower[before_name] == "of" and lower[before_name - 1] in _SAME_AS_ITS_NAME
    return True


def _appositives(sentence: Sentence, name: int) -> list[int]:
    """The nouns in "X, a tributary of the Rhine, ..."."""
    if sentence.lower[name + 1] == "," and sentence.lower[name + 2] in ("a", "an"):
        return type_nouns(sentence, name + 2)
    return []
