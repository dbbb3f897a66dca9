import numpy as np
import pytest

from typing_model.evaluation.metrics import Outcome, Ranking, summarise
from typing_model.mentions import kind_of
from typing_model.models.parts.vectors import read_glove, read_spacy
from typing_model.prediction.label_sets import LabelSet


def outcome(gold, predicted, ranks=None):
    return Outcome.of(gold.split(), predicted.split(), ranks)


def test_precision_and_recall_are_averaged_over_different_mentions():
    report = summarise(
        [
            outcome("person actor star", "person film", {"person": 1, "actor": 1 / 4}),
            outcome("place", "", {"place": 1 / 2}),
            outcome("event", "event", {"event": 1}),
        ]
    )
    precision, recall = (1 / 2 + 1) / 2, (1 / 3 + 0 + 1) / 3
    assert (report["precision"], report["recall"]) == pytest.approx((precision, recall))
    assert report["f1"] == pytest.approx(2 * precision * recall / (precision + recall))
    assert report["mrr"] == pytest.approx((1.25 / 3 + 0.5 + 1) / 3)
    assert (report["accuracy"], report["micro_f1"]) == pytest.approx((1 / 3, 4 / 8))
    assert report["general"] == pytest.approx({"precision": 1, "recall": 2 / 3, "f1": 0.8, "mrr": 2.5 / 3})
    assert report["fine"]["f1"] == report["ultra_fine"]["f1"] == 0


def test_a_mention_with_no_type_is_right_only_when_it_gets_none():
    typed = [outcome("bank", "bank city"), outcome("city", "bank city"), outcome("city", "")]
    assert "first_type_accuracy" not in summarise(typed)
    report = summarise([*typed, outcome("", ""), outcome("", ""), outcome("", "bank")])
    assert (report["precision"], report["recall"]) == pytest.approx((3 / 5, 4 / 6))
    assert (report["first_type_accuracy"], report["accuracy"]) == pytest.approx((3 / 6, 2 / 6))
    assert (report["typeless_examples"], report["typeless_accuracy"]) == pytest.approx((3, 2 / 3))
    assert report["general"]["f1"] == 0  # having no type of one bin earns nothing there


def ranking(scores, is_gold, has_fallback=False):
    scores, is_gold = np.array(scores), np.array(is_gold, bool)
    fallbacks = np.full(len(scores), has_fallback)
    return Ranking(scores, is_gold, is_gold.sum(1), fallbacks, fallbacks & is_gold[:, 0])


def test_the_threshold_takes_the_fallback_answer_into_account():
    scores, is_gold = [[0.9, 0.6], [0.2, 0.1], [0.2, 0.1]], [[1, 0]] * 3
    assert 0.6 < ranking(scores, is_gold, has_fallback=True).best_threshold() < 0.9
    assert 0.1 < ranking(scores, is_gold).best_threshold() < 0.2


def test_the_threshold_rises_for_mentions_that_have_no_type():
    scores, is_gold = [[0.9], [0.3], [0.4], [0.4]], [[1], [1], [0], [0]]
    assert 0.4 < ranking(scores, is_gold).best_threshold() < 0.9


def test_calibration_error_is_the_gap_between_score_and_share_correct():
    scores, is_gold = [0.75] * 4 + [0.95] * 4 + [0.001] * 99, [1, 1, 1, 0, 1, 1] + [0] * 101
    assert ranking([scores], [is_gold]).calibration_error() == pytest.approx((0 + 0.45) / 2)


def test_a_path_scores_as_the_best_of_its_nouns_and_descendants():
    labels = LabelSet(["/beast", "/beast/yeti", "/other", "sea_serpent"], free_nouns=[])
    assert labels.nouns == ["beast", "sea_serpent", "yeti"]
    assert labels.label_scores(np.array([[0.1, 0.3, 0.8]])).tolist() == [[0.8, 0.8, 0, 0.3]]


def test_kinds_of_mention():
    mentions = ["They", "the Bank of England", "US", "the French team"]
    assert list(map(kind_of, mentions)) == ["pronoun", "name", "name", "nominal"]


def test_glove_text_as_it_is_published(tmp_path):
    (tmp_path / "vectors.txt").write_bytes(
        "3 2\r\nthe 1 2 \r\n. . . 3 4\r\n\r\nthe 5 6\r\n".encode("utf-8-sig")
    )
    words, table = read_glove(str(tmp_path / "vectors.txt"))
    assert words == {"the": 0, ". . .": 1} and table.tolist() == [[1, 2], [3, 4]]


def test_vectors_that_spacy_wrote_are_read_without_it(tmp_path):
    from spacy.vocab import Vocab

    vocabulary, written = Vocab(), ["ox", "eightchr", "naïveté", "internationalisation"]
    for value, word in enumerate(written):
        vocabulary.set_vector(word, np.full(3, value, np.float32))
    vocabulary.to_disk(tmp_path / "vocab")
    words, table = read_spacy(str(tmp_path))
    assert [table[words[word], 0] for word in written] == [0, 1, 2, 3]
