"""The mentions of a sentence: noun phrases typed by their head words, names and pronouns."""

import re

from extractors.records import Mention
from extractors.rules.nouns import type_names, word_set
from extractors.rules.reference import noun_doubt, pronoun_doubt, referent
from extractors.rules.sentence import Sentence
from extractors.rules.spans import bounds, print_doubt, span_doubt
from extractors.tree import Tree

_KIND_BY_TAG = {"NN": "nominal", "NNS": "nominal", "NNP": "name", "NNPS": "name", "PRP": "pronoun"}
_PRONOUNS = word_set("i me we us you he him she her it they them")
_INSIDE_A_PHRASE = word_set("compound amod nmod nummod quantmod flat fixed det punct case")
_DASH = re.compile("[-–—―]")
_MILD = (None, "unsure_start", "unsure_attachment")


def find_mentions(tree: Tree) -> list[Mention]:
    """Every mention, in the order of the heads. One that a rule distrusts carries the reason."""
    sentence = Sentence(tree)
    text, words, starts, labels, joined = tree.text, tree.words, tree.starts, sentence.labels, sentence.joined
    has_dashes = "-" in text or not text.isascii()
    mentions = []
    for word, tag in enumerate(tree.tags):
        if tag not in _KIND_BY_TAG or labels[word] in _INSIDE_A_PHRASE:
            continue
        kind = _KIND_BY_TAG[tag]
        head = word
        candidates: tuple[str, ...] = ()
        if kind == "pronoun":
            if sentence.lower[word] not in _PRONOUNS:
                continue
            first = last = word
            doubt = pronoun_doubt(sentence, word)
        else:
            first, last = bounds(sentence, word)
            doubt = None
            if kind == "nominal":
                head = referent(sentence, word)
                if not first <= head <= last:
                    head = word
                doubt = noun_doubt(sentence, head)
                candidates = type_names(sentence, head)
            elif labels[word] == "ROOT":  # a heading or a signature, with no context to type it by
                doubt = "fragment"
            doubt = doubt or span_doubt(sentence, word, first, last)
        opening, closing = joined.get(head, (head, head))
        if opening < first or closing > last:
            opening = closing = head
        start, end = starts[first], starts[last] + len(words[last])
        # Without a dash, only a mention that touches the word before it can have cut one: "ca[n't".
        is_suspect = text[start - 1].isalnum() or (has_dashes and _DASH.search(text, start - 1, end + 1))
        if is_suspect and doubt in _MILD and kind != "pronoun":
            doubt = print_doubt(text, start, end, starts[word]) or doubt
        head_end = starts[closing] + len(words[closing])
        mentions.append(Mention(start, end, starts[opening], head_end, kind, candidates, doubt))
    return mentions
