import dataclasses
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from downloads.spacy_models import spacy_model_folder
from extractors.parsers import ParserSettings, load_parser, resolve_parser
from extractors.parsers.batches import pieces
from extractors.parsers.stock import StockSpacy, is_universal, tree_of
from schemas.errors import UfetError


@pytest.fixture(params=["fast", "stock"])
def parser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def copied_model(tmp_path):
    return shutil.copytree(spacy_model_folder("en_core_web_sm"), tmp_path / "model")


def test_each_paragraph_gets_its_sentences(parser, prose, assert_sound):
    paragraphs = ["", *prose, " \n", "  The river\r\n rose.\xa0It   fell. ", ""]
    parsed = list(parser.parse(iter(paragraphs)))
    for paragraph, trees in zip(paragraphs, parsed, strict=True):
        assert_sound(paragraph, trees)
    assert [tree.text for tree in parsed[-2]] == ["The river\r\n rose.", "It   fell."]


def test_lemmas(parser):
    text = "The children were paying taxes on two species of leaves, and they’re selling ashes to cities."
    ((tree,),) = parser.parse([text])
    expected = "the child be pay tax on two species of leaf , and they be sell ash to city ."
    assert tree.lemmas == expected.split()


def test_a_long_paragraph_is_cut_between_sentences(fast, assert_sound):
    sentence = "The ferry that Mr. Okafor sold has left the harbour."
    paragraph = " ".join([sentence] * 2500)
    before, trees, after = fast.parse(["Before.", paragraph, "After."])
    assert [tree.text for tree in trees] == [sentence] * 2500
    assert (before[0].text, after[0].text) == ("Before.", "After.")


@pytest.mark.parametrize("unit", ["word ", "x", "It rained. ", " "])
def test_pieces_are_bounded_and_lose_nothing(unit):
    paragraph = unit * (10_000_000 // len(unit))
    cut = list(pieces(paragraph, 10_000))
    assert all(0 < len(piece) <= 10_000 for piece in cut) and len(cut) <= 2001
    assert "".join(cut).replace(" ", "") == paragraph.replace(" ", "")


@pytest.mark.parametrize("unit", ["a", "!", "(:"])
def test_a_long_run_without_spaces_is_not_taken_apart(parser, assert_sound, unit):
    paragraph = unit * (1_000_000 // len(unit))
    (trees,) = parser.parse([paragraph])
    assert_sound(paragraph, trees)
    assert sum(len(tree.words) for tree in trees) == 100


def test_threads_share_one_parser(fast, prose):
    texts = [[f"{text} Item {thread}x{i}." for i, text in enumerate(prose)] for thread in range(8)]
    with ThreadPoolExecutor(4) as pool:
        parsed = list(pool.map(lambda batch: list(load_parser(resolve_parser()).parse(batch)), texts))
    assert load_parser(resolve_parser()) is fast
    assert parsed == [list(fast.parse(batch)) for batch in texts]


def test_settings_travel():
    settings = resolve_parser()
    assert ParserSettings(**json.loads(json.dumps(dataclasses.asdict(settings)))) == settings
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert settings.model == "en_core_web_sm"  # a worker elsewhere fetches it by name


def test_a_changed_pipeline_is_noticed_and_left_to_spacy(copied_model):
    before = resolve_parser(model=str(copied_model))
    assert before.arithmetic == "int16"
    with (copied_model / "config.cfg").open("a") as config:
        config.write("\n")
    with pytest.raises(UfetError, match="not the model that the build was started with"):
        load_parser(before)
    assert isinstance(load_parser(resolve_parser(model=str(copied_model))), StockSpacy)


def test_a_pipeline_that_cannot_parse_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(UfetError, match="no tagger and no parser"):
        load_parser(resolve_parser(model=str(tmp_path)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parser": "corenlp"}, "choose from spacy, stanza"),
        ({"device": "tpu"}, "no such device"),
        ({"arithmetic": "fp8"}, "no such arithmetic"),
        ({"device": "cuda", "arithmetic": "int16"}, "on the CPU"),
        ({"parser": "stanza", "model": "no/such/folder"}, "no such folder"),
        ({"parser": "stanza", "model": "."}, "not a folder of Stanza models"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(UfetError, match=message):
        resolve_parser(**options)


def test_a_span_of_the_users_own_pipeline_becomes_a_tree(stock):
    nlp = spacy.load(spacy_model_folder("en_core_web_sm"), exclude=["ner"])
    doc = nlp("It rained. The old ferry left.")
    assert not is_universal(nlp)
    assert [tree_of(sentence, False) for sentence in doc.sents] == next(stock.parse([doc.text]))
    assert tree_of(doc[3:6], False).heads == [2, 2, 2]  # "ferry" has lost its verb
    nlp.get_pipe("parser").add_label("obj")
    assert is_universal(nlp)
