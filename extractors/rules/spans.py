"""Where a phrase starts and ends, and whether the tree shows that the parser got it wrong.

A doubtful phrase is never clipped to a safe one: a mention is the whole phrase or it is not used.
"""

import re

from extractors.rules.nouns import head_first_end, word_set
from extractors.rules.sentence import COMMON_NOUNS, FINITE_VERBS, NOUNS, Sentence

MAX_TOKENS = 40
_LONG, _LONG_IF_BARE = 12, 8
_BEFORE = word_set("det predet poss amod compound nummod nmod quantmod advmod")
_AFTER = word_set("prep relcl acl appos amod advmod nummod npadvmod nmod flat")
_ROLES = word_set("nsubj nsubjpass dobj pobj attr dative conj appos poss npadvmod ROOT")
_LINKS = word_set("pobj prep conj appos")
_ASIDES = word_set(": -LRB- NFP .")  # tags of marks after which the phrase does not go on
_NO_ENDING = word_set(", . : HYPH NFP `` -LRB- CC '' -RRB- _SP")
_NO_MODIFIER = word_set("PRP : NFP . -LRB- -RRB- VB VBZ VBP MD WRB UH")
_OPENS_A_PHRASE = word_set("DT PRP$ PDT WP$")
_WOULD_BE_A_MODIFIER = NOUNS | word_set("JJ DT CD PRP$ POS -RRB-")
_PAIRS = (("``", "''", '"”'), ("-LRB-", "-RRB-", ")]"))
_PAIRED = word_set("`` '' -LRB- -RRB-")
_FLOATING_ENDS = word_set("JJ RB RP DT")
_DAYS = word_set("today tonight yesterday tomorrow")
_TIMES = _DAYS | word_set("day night morning afternoon evening week weekend month year decade century")
_IN_A_WORD = re.compile(r"(?<=\w)-?\w|(?<=\w-)\w")
_DASH = re.compile(r"[-–](?:-|(?<=\D .)(?= )|(?<=[a-z]–)(?=[a-z]))|[—―]")
_CAUSATIVES = word_set("have get keep want need see find")
# These seldom modify a verb.
_OF_NOUNS = word_set("of about between against per toward towards regarding")
_GOVERNED = {
    "for": word_set("""
        need reason demand support request call plan search candidate proposal responsibility potential
        opportunity desire basis case market respect recipe excuse explanation argument term name word
        preparation appetite room hope evidence justification model formula standard spokesman substitute
    """),
    "in": word_set("increase decrease change interest role rise decline drop difference belief faith expert"),
    "on": word_set("effect impact attack ban report information tax emphasis focus book article influence"),
    "to": word_set("""
        access answer approach response solution threat key right way visit trip letter reference link
        alternative contribution commitment reaction tie opposition danger challenge obstacle barrier
        exposure resistance objection reply amendment introduction return exception sequel tribute road
    """),
    "with": word_set("relationship problem interview meeting contact experience deal agreement affair"),
    "from": word_set("letter message quote excerpt"),
}


def bounds(sentence: Sentence, head: int) -> tuple[int, int]:
    """The first and last word of the phrase, without the conjuncts that are phrases of their own."""
    labels, tags = sentence.labels, sentence.tags
    first = last = head
    for child in sentence.children[head]:
        label = labels[child]
        if child < head:
            if first == head and label in _BEFORE:
                first = sentence.first[child]
        elif label in _AFTER:
            if _is_an_aside(sentence, child):
                break
            last = sentence.last[child]
        elif label != "punct" or tags[child] in _ASIDES:
            break
    if head in sentence.joined:
        last = max(last, head_first_end(sentence, head))
    if first == last or last - first >= MAX_TOKENS:
        return first, last
    while last > head and tags[last] in _NO_ENDING:
        last -= 1
    while first < head and tags[first] in _NO_ENDING:
        first += 1
    inside = tags[first : last + 1]
    if not _PAIRED.isdisjoint(inside):  # take back the other half of a pair
        for opener, closer, marks in _PAIRS:
            unclosed = inside.count(opener) - inside.count(closer)
            if unclosed > 0 and (tags[last + 1] == closer or sentence.lower[last + 1] in tuple(marks)):
                last += 1
            elif unclosed < 0 and tags[first - 1] == opener:
                first -= 1
    return first, last


def _is_an_aside(sentence: Sentence, modifier: int) -> bool:
    """Whether it is said beside the phrase. After a comma, only a name or a relative clause is part of it."""
    tags, label = sentence.tags, sentence.labels[modifier]
    opening = sentence.first[modifier]
    if tags[opening] in _ASIDES:  # UD hangs the mark from the aside, and spaCy from the noun
        return True
    if tags[opening] == "," or tags[opening - 1] == ",":
        return label != "relcl" and (label != "appos" or tags[modifier] not in ("NNP", "NNPS"))
    return False


def span_doubt(sentence: Sentence, head: int, first: int, last: int) -> str | None:
    tags = sentence.tags
    if last - first >= MAX_TOKENS:
        return "too_long"
    label = sentence.labels[head]
    if label not in _ROLES or (label == "npadvmod" and _is_stray(sentence, head, first, last)):
        return "fragment"
    if tags[head + 1] in COMMON_NOUNS and sentence.lower[head + 1] not in _DAYS:
        return "broken_span"
    is_date = label == "npadvmod" and sentence.lemmas[head] in _TIMES  # "the war [last year]"
    if tags[first] not in _OPENS_A_PHRASE and not is_date and _follows_a_modifier(sentence, first):
        return "unsure_start"
    if last == head and tags[head] == "NN" and _shares_a_later_head(sentence, head):
        return "broken_span"
    if first == last:
        return None
    inside = tags[first : last + 1]
    if not _PAIRED.isdisjoint(inside) and any(inside.count(a) != inside.count(b) for a, b, _ in _PAIRS):
        return "broken_span"
    if first < head and _starts_oddly(sentence, head, first):
        return "unsure_start"
    if (
        last > head
        and (head not in sentence.joined or last != head_first_end(sentence, head))
        and (_ends_oddly(sentence, head, last) or _may_attach_elsewhere(sentence, head, first, last))
    ):
        return "unsure_attachment"
    return None


def print_doubt(text: str, start: int, end: int, head_start: int) -> str | None:
    """Whether a phrase cuts a word or spans a dash. Tokens and tags cannot say: "fox,--a" may be one noun."""
    if _IN_A_WORD.match(text, start) or _IN_A_WORD.match(text, end):
        return "broken_span"
    if dash := _DASH.search(text, start, end):
        return "broken_span" if dash.start() < head_start else "unsure_attachment"
    return None


def _is_stray(sentence: Sentence, noun: int, first: int, last: int) -> bool:
    """Whether an adverbial noun is bare or takes a clause with it: "[this time by a stranger]"."""
    if sentence.tags[noun] not in COMMON_NOUNS or sentence.lower[noun] in _DAYS:
        return False
    return first == last or (last > noun and sentence.lower[noun + 1] != "of")


def _follows_a_modifier(sentence: Sentence, first: int) -> bool:
    """Whether the phrase may start earlier: "social and [moral values]"."""
    before = sentence.tags[first - 1]
    if before == "CC":
        if sentence.tags[first - 2] in ("NN", "NNP") and sentence.labels[first] == "compound":
            return sentence.labels[sentence.heads[first]] == "conj"  # "kidney and [liver trouble]"
        return sentence.tags[first - 2] in ("JJ", "POS", "VBN")
    if before in ("VBG", "RP") and sentence.tags[first] in COMMON_NOUNS:  # "a crop dusting [manual]"
        return sentence.tags[first - 2] in ("NN", "VBN")
    return before in _WOULD_BE_A_MODIFIER


def _shares_a_later_head(sentence: Sentence, noun: int) -> bool:
    """Whether the noun may only modify: "[the business] and regulatory challenges"."""
    tags = sentence.tags
    if tags[noun + 1] == "CC":
        return tags[noun + 2] in ("JJ", "NN", "VBG") and tags[noun + 3] in COMMON_NOUNS
    if tags[noun - 1] in _OPENS_A_PHRASE:
        return False
    if tags[noun + 1] == "JJ" and tags[noun - 1] == "NN":  # "[chicken feed] additive"
        return True
    return tags[noun + 1] in ("JJ", "VBG") and tags[noun + 2] in COMMON_NOUNS


def _starts_oddly(sentence: Sentence, head: int, first: int) -> bool:
    """Whether the words before the head are no plain run of modifiers."""
    before = sentence.tags[first:head]
    if not _NO_MODIFIER.isdisjoint(before) or (before[0] == "DT" and "PRP$" in before):
        return True
    if "DT" in before[1:] and before[0] not in ("PDT", "RB", "DT") and "HYPH" not in before:
        return True
    if before[-1] == "HYPH" and sentence.tags[head] == "NN" and sentence.tags[head - 2] not in NOUNS:
        return True  # it may be an adjective: "pro-life"
    if before[0] == "RB" and sentence.labels[head] == "npadvmod":  # "twice that year"
        return True
    is_root = sentence.labels[head] == "ROOT"
    if before[0] in _OPENS_A_PHRASE:
        return is_root and "RB" in before
    # With no determiner to mark the start, a participle may be the verb, and a mark may part two phrases.
    if before[0] in ("IN", "VBG", "$") or (is_root and before[0] == "CD"):
        return True
    if before[0] == "VBN" and sentence.tags[first - 1] != "IN":
        return True
    return "," in before or ("HYPH" in before and before[0] == "CD")


def _ends_oddly(sentence: Sentence, head: int, last: int) -> bool:
    """Whether the modifiers after the head run over a break, or stop in a list or a run of nouns."""
    tags = sentence.tags
    after = tags[head + 2 : last]
    if ":" in after or "." in after or (tags[last] in NOUNS and tags[last + 1] in NOUNS):
        return True
    is_noun_next = tags[head + 1] == "VBG" and tags[head + 2] in ("NN", "NNP")
    if tags[head] == "NN" and is_noun_next and sentence.tree.words[head + 2].islower():
        return True  # the true head may come later: "a machine learning algorithm"
    if last == head + 1 and tags[last].startswith(("RB", "JJ", "VB")):
        return True  # a lone word after its noun is seldom a modifier: "the hands together"
    if tags[last] == "IN" and tags[last + 1] not in (".", ",", "") and FINITE_VERBS.isdisjoint(after):
        return True  # its object was cut off
    return tags[last + 1] == "," and "," in after


def _may_attach_elsewhere(sentence: Sentence, head: int, first: int, last: int) -> bool:
    """After the verb, a modifier that the noun does not call for may be the verb's."""
    lower, tags, labels, heads = sentence.lower, sentence.tags, sentence.labels, sentence.heads
    top = head
    while labels[top] in _LINKS and head - MAX_TOKENS < heads[top] < top:
        top = heads[top]
    if labels[top] == "ROOT" and tags[top] in NOUNS and not FINITE_VERBS.isdisjoint(tags[head : last + 1]):
        return True  # the main verb, taken for a relative clause
    modifiers = [child for child in sentence.children[head] if head < child <= last]
    for child in modifiers:
        is_closed_name = tags[child] in ("NNP", "NNPS") and tags[last + 1] in (",", ".", "VBD", "VBZ")
        if labels[child] == "appos" and not is_closed_name:
            return True
    if labels[top] in ("nsubj", "nsubjpass") and heads[top] > last:
        return False
    if labels[head] == "attr" and tags[last + 1] == "." and "," not in tags[head:last]:
        return False  # "to be" takes few modifiers of its own
    free = [
        word
        for word in range(head + 1, last)
        if labels[word] == "prep"
        and lower[word] not in _OF_NOUNS
        and sentence.lemmas[word - 1] not in _GOVERNED.get(lower[word], ())
    ]
    is_bare = tags[first] not in _OPENS_A_PHRASE
    if first and any(_may_be_the_verbs(sentence, head, word, word in free, is_bare) for word in modifiers):
        return True
    if tags[last] in COMMON_NOUNS and sentence.child(head, ("conj",)) is not None:
        return True  # "the treatment of workers and children"
    if tags[last] in _FLOATING_ENDS or "RP" in tags[head:last] or len(free) > (1 if is_bare else 2):
        return True
    if free and (tags[last + 1] == "IN" or (is_bare and last - first > _LONG_IF_BARE)):
        return True  # one of a row of adverbials
    if free and _strays_from_the_noun(sentence, modifiers, free, last):
        return True
    if "advcl" in labels[head:last] and "mark" in labels[head:last]:
        return True  # "because" or "if" may as well qualify the main clause
    # A long phrase may stop short of a comma, and a comma inside one may mark its true end.
    return last - first > _LONG and "," in tags[head + 2 : last + 2]


def _strays_from_the_noun(sentence: Sentence, modifiers: list[int], free: list[int], last: int) -> bool:
    """Whether a free preposition stands after another modifier, or looks back to the clause's subject."""
    if any(word in free for word in modifiers[1:]) and sentence.labels[modifiers[0]] == "prep":
        return True  # "the rule of law in a lawless place"
    return free[-1] != modifiers[0] and "PRP$" in sentence.tags[free[-1] : last]


def _may_be_the_verbs(sentence: Sentence, head: int, modifier: int, is_free: bool, is_bare: bool) -> bool:
    label, is_object = sentence.labels[modifier], sentence.labels[head] == "dobj"
    if label == "prep":
        if is_object and sentence.lemmas[sentence.heads[head]] == "have":
            return False  # "has little appetite for war"
        if is_object and sentence.first[head] == head and sentence.tags[head] == "NN":
            return True  # "tell fact from fiction"
        return is_free and (is_object or is_bare)
    if label == "relcl":
        if sentence.first[head] == head and sentence.tags[head + 1] == "PRP":
            return True  # with no determiner and no "that", a new clause may start here
        return is_object and sentence.tags[sentence.first[modifier]] == "TO"  # "got a visa to study"
    if label == "acl" and is_object and sentence.lemmas[sentence.heads[head]] in _CAUSATIVES:
        return sentence.tags[modifier] != "VB"  # "have the programme printed"
    return label in ("advmod", "npadvmod", "nummod") or (label == "acl" and sentence.tags[modifier] == "VBG")
