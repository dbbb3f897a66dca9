"""Seeded random text and trees: offsets hold in any script, and no tree makes a rule fail."""

import random
from pathlib import Path

import pytest

from extractors.records import Article
from extractors.rules import DOUBTS
from extractors.rules.definitions import define, read_definition
from extractors.rules.mentions import find_mentions
from extractors.tree import Tree
from schemas.tables import MENTION_KINDS

SCRIPTS = ["İstanbul", "Straße", "ǅ", "東京", "Москва", "القاهرة", "दिल्ली", "e\u0301te\u0301", "👩‍🔬", "𝔘𝔣"]
WORDS = """
    a the of of and or , , - ( ) " is was refers to used as it I number kind name term member one fact in
    stories part film which that not 's served for
""".split()  # noqa: SIM905
TAGS = "NN NN NN NNS NNP PRP DT IN JJ VBZ VBD VBN VBG RB CC CD , HYPH `` '' -LRB- -RRB- POS WDT"
LABELS = {
    False: "nsubj dobj pobj prep attr conj cc det amod compound appos relcl punct poss dep aux xcomp",
    True: "nsubj obj obl nmod case case cop conj cc det amod compound flat appos acl:relcl punct expl",
}


def random_tree(rng, universal):
    """Any tree at all, crossing arcs included."""
    size = rng.randint(1, 14)
    words = rng.choices(WORDS + SCRIPTS, k=size)
    text, starts = "", []
    for word in words:
        starts.append(len(text))
        text += word + rng.choice([" ", "", "\u00a0", "  "])
    order = rng.sample(range(size), size)
    heads = [0] * size
    for place, word in enumerate(order):
        heads[word] = rng.choice(order[: max(place, 1)])
    labels = rng.choices(LABELS[universal].split(), k=size)
    labels[order[0]] = "root" if universal else "ROOT"
    tags = rng.choices(TAGS.split(), k=size)
    return Tree(text, words, starts, tags, [word.lower() for word in words], heads, labels, universal)


def check_mentions(tree):
    ends = [start + len(word) for start, word in zip(tree.starts, tree.words, strict=True)]
    mentions = find_mentions(tree)
    for mention in mentions:
        assert 0 <= mention.start <= mention.head_start < mention.head_end <= mention.end <= len(tree.text)
        assert mention.start in tree.starts and mention.end in ends
        assert mention.head_start in tree.starts and mention.head_end in ends
        assert len(tree.text[mention.head_start : mention.head_end].split()) <= 1
        assert mention.kind in MENTION_KINDS and bool(mention.candidates) == (mention.kind == "nominal")
        assert mention.doubt is None or mention.doubt in DOUBTS
    return len(mentions)


@pytest.mark.parametrize("universal", [False, True])
def test_any_tree(universal):
    rng = random.Random(7)
    found = 0
    for _ in range(6000):
        tree = random_tree(rng, universal)
        found += check_mentions(tree)
        types, doubt = read_definition(tree, rng.choice([None, rng.randrange(len(tree.words))]))
        assert (doubt is None) if types else (doubt in DOUBTS)
    assert found > 6000


def test_offsets_in_any_script(real_parser):
    rng = random.Random(7)
    gaps = [" ", " ", "\u00a0", "  ", "\t"]
    texts = [
        f"{rng.choice(SCRIPTS)}{rng.choice(gaps)}said that the mayor of {rng.choice(SCRIPTS)} sold a boat."
        for _ in range(100)
    ]
    boats = 0
    for trees in real_parser.parse(texts):
        for tree in trees:
            check_mentions(tree)
            boats += any(tree.text[m.start : m.end] == "a boat" for m in find_mentions(tree))
    assert boats == len(texts)


def test_a_subject_in_any_script(real_parser):
    rng = random.Random(7)
    names = [" ".join(rng.choices(SCRIPTS + WORDS, k=3)) for _ in range(50)]
    articles = [Article("1", name, 0, f"{name} (東京) is a village.", (0, len(name))) for name in names]
    assert {tuple(types) for types, _ in define(articles, real_parser)} == {("village",)}


def test_the_manual_lists_every_doubt():
    manual = (Path(__file__).parents[3] / "docs/rules.md").read_text(encoding="utf-8")
    assert [reason for reason in DOUBTS if f"`{reason}`" not in manual] == []
