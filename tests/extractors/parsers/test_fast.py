import random
import subprocess
import sys

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.parser_agreement import agreement
from downloads.spacy_models import spacy_model_folder
from extractors.parsers import resolve_parser
from extractors.parsers.fast import parser as fast_parser
from extractors.parsers.fast.export import exported
from extractors.parsers.fast.network import apply
from extractors.parsers.fast.products import compiled, pack
from extractors.parsers.fast.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def nlp():
    return spacy.load(spacy_model_folder("en_core_web_sm"), exclude=["ner"])


@pytest.fixture(scope="module")
def model():
    return spacy_model_folder("en_core_web_sm"), resolve_parser().digest


def analysed(trees):
    """A paragraph's words in order, with heads as distances."""
    return [
        (tree.words[i], (head - i, tree.labels[i]), tree.tags[i], tree.lemmas[i], i == 0)
        for tree in trees
        for i, head in enumerate(tree.heads)
    ]


def test_it_is_the_default(fast):
    assert isinstance(fast, fast_parser.FastSpacy)


def test_trees_agree_with_spacy(fast, nlp, prose):
    # Shuffled words drive the parser through its rarer moves.
    shuffled = [" ".join(random.Random(0).sample(text.split(), len(text.split()))) for text in prose]
    texts = [*prose, *shuffled, *map(str.lower, prose), *map(str.title, prose), " ".join(prose)]
    ours = [word for trees in fast.parse(texts) for word in analysed(trees)]
    theirs = [
        (word.text, (word.head.i - word.i, word.dep_), word.tag_, word.lemma_.lower(), word.is_sent_start)
        for doc in nlp.pipe(texts)
        for word in doc
    ]
    same = np.mean(
        [[a == b for a, b in zip(*pair, strict=True)] for pair in zip(ours, theirs, strict=True)], 0
    )
    words, arcs, tags, lemmas, sentence_starts = same
    assert len(ours) > 3000 and words == 1
    assert min(arcs, tags, sentence_starts) >= 0.995
    assert lemmas >= 0.98  # some are mended on purpose


def test_crossing_arcs_are_restored(fast, nlp):
    text = "What did she talk about?"
    ((tree,),) = fast.parse([text])
    assert tree.heads == [word.head.i for word in nlp(text)]
    assert (tree.words[tree.heads[0]], tree.labels[0]) == ("about", "pobj")


def test_words_are_split_as_spacy_splits_them(nlp, model):
    tables = exported(*model)[1]
    tokenize = Tokenizer(tables)
    parts = [*".,-()\"'/:$%…—!", "the", "US", "5", "km", "a", "http://example.org", "..."] * 150
    parts += tables["exceptions"]
    chance = random.Random(0)
    for _ in range(3000):
        run = "".join(chance.choices(parts, k=chance.randint(1, 5)))
        assert [text for text, _ in tokenize(run)] == [word.text for word in nlp.tokenizer(run)]


def test_a_paragraph_owes_nothing_to_its_batch_or_the_caches(fast, model, prose, monkeypatch):
    together = list(fast.parse(prose))
    monkeypatch.setattr(fast_parser, "MAX_CACHE_ENTRIES", 50)
    forgetful = fast_parser.FastSpacy(*model)
    alone = [next(forgetful.parse([text])) for text in reversed(prose)]
    assert alone[::-1] == together
    assert len(forgetful._forms) < 150


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" \n\xa0.'a")))
def test_offsets_hold_in_any_script(fast, assert_sound, text):
    assert_sound(text, next(fast.parse([text])))


def test_workers_load_neither_spacy_nor_torch(fast):
    code = (
        "import sys; from extractors.parsers import load_parser, resolve_parser;"
        "settings = resolve_parser(); assert 'numba' not in sys.modules;"
        "load_parser(settings); assert not {'spacy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_damaged_export_is_made_again(model, tmp_path, monkeypatch):
    _, tables = exported(*model)
    monkeypatch.setenv("UFET_CACHE", str(tmp_path))
    exported(*model)
    (path,) = tmp_path.rglob("*.safetensors")
    path.write_bytes(path.read_bytes()[:1000])
    assert exported(*model)[1] == tables
    assert path.stat().st_size > 1000


@pytest.mark.parametrize("rows", [1, 5, 6, 7, 13])
def test_integer_products_match_floats_even_at_the_largest_sums(rows):
    chance = np.random.default_rng(rows)
    weights, bias = chance.normal(size=(50, 96)).astype("f"), chance.normal(size=50).astype("f")
    weights[0] = np.eye(96)[3]
    inputs = weights[:rows] * 1000  # parallel to a column of weights
    exact = inputs @ weights.T + bias
    assert np.abs(apply(pack(weights, bias), inputs)[:, :50] - exact).max() < 3e-4 * np.abs(exact).max()


def test_code_compiles_where_it_cannot_be_cached():
    assert compiled(eval("lambda x: x + 1"))(1) == 2


def test_the_benchmark_counts_each_disagreement(fast):
    ours, theirs = (list(fast.parse(["Dogs chase cats.", "The boat sank."])) for _ in range(2))
    assert set(agreement(ours, theirs).values()) == {100}
    ours[0][0].labels[0] = "dep"
    assert agreement(ours, theirs)["head and label"] == 87.5
    ours[1][0].words[0] = "A"
    assert agreement(ours, theirs)["tag"] == 50
