"""The rules over the default parser, on model-written sentences."""

import re

import pytest

from extractors.records import Article
from extractors.rules.definitions import define
from extractors.rules.mentions import find_mentions


def mentions(parser, text):
    (trees,) = parser.parse([text])
    return {tree.text[m.start : m.end]: m for tree in trees for m in find_mentions(tree)}


def article(marked, title=""):
    """The subject stands between asterisks."""
    subject = (marked.index("*"), marked.rindex("*") - 1) if "*" in marked else None
    return Article("1", title, 0, marked.replace("*", ""), subject)


@pytest.mark.parametrize(
    ("text", "phrase", "candidates"),
    [
        ("The graphics card overheated.", "The graphics card", ("card", "graphics_card")),
        ("She wrote a number of short stories.", "a number of short stories", ("story", "short_story")),
        ("They found a species of bird.", "a species of bird", ("bird",)),
        ("The women who run the mill have left.", "The women who run the mill", ("woman",)),
        ("The mayor, Jane Smith, resigned.", "The mayor, Jane Smith", ("mayor",)),
        ('He read the word "peace" aloud to the "experts".', 'the "experts"', ("expert",)),
        ("The head of state resigned.", "The head of state", ("head_of_state",)),
        ("He ate a hot dog.", "a hot dog", ("hot_dog",)),
        ("They shipped the goods.", "the goods", ("goods",)),
        ("The media ignored him.", "The media", ("media",)),
        ("These species are rare.", "These species", ("species",)),
        ("We paid our taxes.", "our taxes", ("tax",)),
        ("Many people stayed.", "Many people", ("person",)),
        ("They got a flood of complaints.", "a flood of complaints", ("complaint",)),
        ("He left the office today.", "the office", ("office",)),
        ("He runs a non-profit school.", "a non-profit school", ("school", "non_profit_school")),
        ("The runners-up got a medal.", "The runners-up", ("runner_up",)),
        ("A passer-by saw it.", "A passer-by", ("passer_by",)),
        ("They met his brother-in-law.", "his brother-in-law", ("brother_in_law",)),
        ("The cease-fire held.", "The cease-fire", ("cease_fire",)),
        ("She lost her self-esteem.", "her self-esteem", ("esteem", "self_esteem")),
        ("The surgeon general resigned.", "The surgeon general", ("surgeon", "surgeon_general")),
        ("The army general resigned.", "The army general", ("general", "army_general")),
        ("They met the poet laureate.", "the poet laureate", ("poet", "poet_laureate")),
    ],
)
def test_a_phrase_is_typed_by_its_head(real_parser, text, phrase, candidates):
    mention = mentions(real_parser, text)[phrase]
    assert (mention.kind, mention.candidates, mention.doubt) == ("nominal", candidates, None)


@pytest.mark.parametrize(
    ("text", "phrase", "doubt"),
    [
        ("In addition, he sang.", "addition", "idiom"),
        ("On the other hand, he sang.", "the other hand", "idiom"),
        ("The matter is in her hands.", "her hands", "idiom"),
        ("She washed the wool with her hands.", "her hands", None),
        ("They took the lion's share.", "the lion's share", "idiom"),
        ("The Los Angeles Times fronts Albright.", "The Los Angeles Times fronts Albright", "verb_like"),
        ("Zel is a machine learning algorithm.", "a machine learning algorithm", "unsure_attachment"),
        ("He burned the other hand.", "the other hand", None),
        ("Floods hit parts of the capital.", "parts of the capital", "partitive"),
        ("She heard something.", "something", "non_referring"),
        ("It is clear that he lied.", "It", "expletive"),
        ("It rained.", "It", "expletive"),
        ("It seems to work.", "It", None),
        ("It sold its mill.", "It", None),
    ],
)
def test_doubts(real_parser, text, phrase, doubt):
    assert mentions(real_parser, text)[phrase].doubt == doubt


@pytest.mark.parametrize(
    "text",
    [
        "The boy saw an owl,--a bird with a mouse,--in the barn.",
        "It led to the fatal shooting--12 bullets in all.",
        "They lost the letter² and the ﬁle.",
        "Life has its ups and downs.",
        "They hope to re-examine the case, and to cross-check it.",
    ],
)
def test_no_type_is_a_piece_of_a_word_and_no_mention_spans_a_dash(real_parser, text):
    for phrase, mention in mentions(real_parser, text).items():
        if not mention.doubt:
            assert "--" not in phrase
            assert all(re.fullmatch("[a-z_]+", name) for name in mention.candidates)
            assert not {"up", "down", "re", "cross"} & set(mention.candidates)


def test_names_and_pronouns_are_kept_untyped(real_parser):
    found = mentions(real_parser, "She told Maria Lopez about them herself.")
    assert {text: (m.kind, m.candidates, m.doubt) for text, m in found.items()} == {
        "She": ("pronoun", (), None),
        "Maria Lopez": ("name", (), None),
        "them": ("pronoun", (), None),
    }


@pytest.mark.parametrize(
    ("marked", "heads"),
    [
        ("*Ana Ruiz* (born 1950 (or 1951)) is a Chilean poet, actor and singer.", "poet actor singer"),
        ("*Is It a Dream* is a novel by Ana Ruiz.", "novel"),
        ("*Tom Oak* is a film and television actor.", "actor"),
        ("*Tom Oak* is a professor of physics and chemistry.", "professor"),
        ("*Tom Oak* was one of the first pilots in Peru.", "pilot"),
        ("*Tom Oak* was King of Norway.", "king"),
        ("In mathematics, a *quiver* is a directed graph.", "graph"),
        ("A *skipper* is any of various small butterflies.", "butterfly"),
        ("*Drift* usually refers to the movement of ice.", "movement"),
        ("*Tarn* is a term used to describe a lake in the mountains.", "lake"),
        ("*Zela* is a genus of moths.", "genus moth"),
        ("*Zela alba* is a species of the genus Zela.", "species"),
        ("The town of *Elm* is a port in Wales.", "port"),
        ("*Elm* is a canyon, about 40 miles long.", "canyon"),
        ("*Tom Oak*, whose father was a baker, was a painter.", "painter"),
        ("*Tom Oak* was born in Leeds and was a painter.", "painter"),
        ("*Zel* is a statistical machine learning algorithm for ranking.", "algorithm"),
        ("*Zel* is a company selling software.", "company"),
        ("*Tom Oak* is an English football forward.", "forward"),
        ("*Tom Oak* was a Canadian ice hockey left winger who played in Leeds.", "winger"),
        ("*Zel* is a football club in Leeds.", "club"),
        ("*Zel* is the title of a poem by Ana Ruiz.", "poem"),
        ("The *zel* is an amphibious, mammalian carnivore native to South America.", "carnivore"),
        ("Oslo is a city in Norway.", "city"),
        ("*Elm* also spelt as Ellem is a dessert from Wales.", "dessert"),
        ("*Tom Oak* was a Union Army general.", "general"),
        ("*Tom Oak* is a professor emeritus of law.", "professor"),
        ("*Tom Oak* was an Irish school-teacher and poet.", "teacher poet"),
        ("*Zel* was a Duke of York-class cruiser.", "cruiser"),
        ("*Zel* is a 7 km long river in Italy.", "river"),
        ("*Zel* is a […] river in Italy.", "river"),
    ],
)
def test_definitions(real_parser, marked, heads):
    ((types, doubt),) = define([article(marked)], real_parser)
    assert ([name for name in types if "_" not in name], doubt) == (heads.split(), None)


def test_a_batch_keeps_its_order_and_gives_reasons(real_parser):
    cases = [
        (article(""), "no_definition"),
        (article("*Tom Oak* grew up in Leeds, where his father was a baker."), "no_copula"),
        (article("*Tom Oak*'s father was a baker."), "other_subject"),
        (article("(only a bracket)"), "no_definition"),
        (article("In *France*, the capital is a large city."), "other_subject"),
        (article("Peru is a country in South America.", "History of Peru"), "other_subject"),
        (article("Peru is a country in South America.", "Peru (state)"), None),
        (article("*Peru* is a country with few railways.", "Transport in Peru"), "other_subject"),
        (article("The *zel* is a member of the horse family."), "no_type_noun"),
        (article("*Elm* is located in a valley."), "no_type_noun"),
        (article("*Elm* is not a town."), "no_type_noun"),
        (article("*Zel* was a steam […] built in 1911."), "no_type_noun"),
        (article("*Zel* is a sailing […], launched in 1911."), "no_type_noun"),
        (article("*Elm* is part of the county."), "no_type_noun"),
    ]
    found = define([case for case, _ in cases], real_parser)
    assert [(doubt, bool(types)) for types, doubt in found] == [(doubt, not doubt) for _, doubt in cases]
