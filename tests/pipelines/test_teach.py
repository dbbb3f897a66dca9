import json
import random
import re
import shutil
from collections import Counter
from itertools import groupby

import numpy as np
import pyarrow as pa
import pytest

from pipelines.teach.likeness import Likeness
from pipelines.teach.sample import KIND_SHARES, MOST_IN_A_SENTENCE, choose
from pipelines.teach.scoring import LEAST_SCORE, join_views
from pipelines.teach.teachers import Panel
from schemas.example import Example
from schemas.tokens import sentence_key
from typing_model import Predictor


@pytest.fixture(scope="module")
def teacher(ufet, demo_build, tmp_path_factory):
    """A small BiLSTM over random word vectors, which has learnt the sample's crowd rows."""
    folder, chance = tmp_path_factory.mktemp("teacher"), random.Random(0)
    words = sorted({word for row in demo_build.rows for word in re.findall(r"\w+", row["text"].lower())})
    vectors = "".join(f"{w} {' '.join(f'{chance.gauss():.2f}' for _ in range(24))}\n" for w in words)
    (folder / "vectors.txt").write_text(vectors)
    options = [
        "--vectors",
        folder / "vectors.txt",
        "--max-steps=50",
        "--batch-size=16",
        "--learning-rate=0.02",
    ]
    ufet("train", "--shards", demo_build.folder, "--model=bilstm", "--out", folder / "model", *options)
    return folder / "model"


@pytest.fixture
def shards(demo_build, tmp_path):
    return shutil.copytree(demo_build.folder, tmp_path / "shards")


def test_teaching_adds_rows_of_every_kind_and_changes_no_other(ufet, teacher, shards, demo_build, read_build):
    ufet("teach", "--teacher", teacher, "--shards", shards, "--rows", 120)
    built = read_build(shards)
    taught = built.select(source="teacher")
    assert [row for row in built.rows if row["source"] != "teacher"] == demo_build.rows
    assert len({row["id"] for row in taught}) == len(taught) == 120
    assert {row["kind"] for row in taught} == set(KIND_SHARES)
    runs = [text for text, _ in groupby(row["text"] for row in taught)]
    assert len(runs) == len(set(runs)) < 70
    held_out = {sentence_key(row["text"]) for row in demo_build.rows if row["split"] != "train"}
    for row in taught:
        assert row["split"] == "train" and sentence_key(row["text"]) not in held_out
        assert row["corpus"] in ("gigaword", "wikipedia") and row["text"][row["start"] : row["end"]]
        assert len(row["types"]) == len(row["scores"]) > 0
        assert row["scores"] == sorted(row["scores"], reverse=True)
    names = built.select(source="teacher", kind="name")
    predictor = Predictor.load(teacher)
    scored = predictor.score([Example(row["text"], row["start"], row["end"]) for row in names])
    for row, scores in zip(names, scored, strict=True):
        assert row["types"][0] == predictor.types[scores.argmax()]
        assert row["scores"] == pytest.approx(scores[[predictor.columns[t] for t in row["types"]]], abs=1e-4)


def test_teacher_rows_stay_until_what_they_rest_on_changes(
    ufet, teacher, shards, demo_flags, read_build, run_build, write
):
    command = ["teach", "--teacher", teacher, "--shards", shards, "--rows"]
    ufet(*command, 40)
    assert "up to date" in ufet(*command, 40)
    ufet(*command, 30)
    taught = read_build(shards).select(source="teacher")
    assert len(taught) == 30 and not read_build(shards).strays()

    assert run_build(shards, *demo_flags, "--max-per-type", 3).select(source="teacher") == taught
    rebuilt = run_build(shards, *demo_flags, "--exclude", write.text("out.txt", taught[0]["text"]))
    assert not rebuilt.select(source="teacher") and not rebuilt.strays()
    assert "Run `ufet teach` again" in rebuilt.output


def test_a_teacher_labels_with_the_vocabulary_of_the_shards(
    ufet, teacher, run_build, read_build, demo, write, out
):
    types = ["person", "city", "company", "ferry_terminal"]
    run_build(out, "--gigaword", demo / "news", "--types", write.text("types.txt", "\n".join(types)))
    ufet("teach", "--teacher", teacher, "--shards", out, "--rows", 30)
    used = {name for row in read_build(out).select(source="teacher") for name in row["types"]}
    assert "person" in used and used <= set(types)


def test_what_cannot_be_taught_is_named(ufet, teacher, shards, run_build, demo, out):
    assert "no model here" in ufet("teach", "--teacher", out, "--shards", shards, fails=True)
    assert "no manifest.json" in ufet("teach", "--teacher", teacher, "--shards", out, fails=True)
    run_build(out, "--crowd", demo / "crowd")
    assert "no mined mentions" in ufet("teach", "--teacher", teacher, "--shards", out, fails=True)


def test_a_rare_rule_label_is_lifted_if_the_teacher_ranks_it_high_and_else_left_as_it_is():
    scores = np.linspace(0.9, 0, 1000, dtype=np.float32) ** 60
    scores[:2] = 0.9, 0.8
    counts = Counter()
    columns, joined = join_views(scores, [10, 900], 0.3, counts)
    assert scores[10] < LEAST_SCORE and columns == [0, 1, 10] and joined[2] > 0.3
    assert counts == {"rare rule labels lifted": 1, "rare rule labels contradicted": 1}
    scores = np.linspace(0.9, 0.1, 1000, dtype=np.float32)
    assert join_views(scores, [60], 0.3, counts) == ([*range(100)], scores[:100].tolist())


def test_several_teachers_give_the_mean_of_their_log_odds(teacher):
    first, second = Predictor.load(teacher), Predictor.load(teacher)
    for weights in second.model.parameters():
        weights.data *= 0.7
    first.threshold, second.threshold = 0.1, 0.5
    types, examples = dict.fromkeys(reversed(first.types), ""), [Example("She sang a song.", 0, 3)]
    panel = Panel([first, second], types)
    odds = np.sqrt(np.prod([(s := m.score(examples)) / (1 - s) for m in (first, second)], axis=0))
    assert panel.score(examples)[:, ::-1] == pytest.approx(odds / (1 + odds), abs=1e-5)
    assert panel.threshold == pytest.approx(0.25)
    assert "person" not in panel.weak_types and panel.weak_types
    assert not Panel([first], {"person": "", "ferry_terminal": ""}).weak_types


def made_up_pool(size, chance, in_a_sentence=1):
    return {
        "span_key": chance.integers(1 << 63, size=size, dtype=np.uint64),
        "group": np.where(chance.random(size) < 0.9, 0, chance.integers(1, 50, size)).astype(np.uint64),
        "sentence_key": np.arange(size, dtype=np.uint64) // in_a_sentence,
        "kind": chance.choice(list(KIND_SHARES), size, p=[0.15, 0.55, 0.25, 0.05]),
        "types": [["thing"]] * size,
        "sentence_weight": np.zeros(size, np.float32),
        "mention_weight": np.zeros(size, np.float32),
    }


def test_the_sample_is_of_full_sentences_near_the_kinds_shares_and_leans_to_rare_types():
    columns = made_up_pool(40_000, np.random.default_rng(0), in_a_sentence=8)
    rows = choose(pa.table(columns), 1000, seed=0)
    shares = {kind: np.mean(columns["kind"][rows] == kind) for kind in KIND_SHARES}
    assert len(rows) == 1000 and shares == pytest.approx(KIND_SHARES, abs=0.05)
    assert np.mean(columns["group"][rows] == 0) < 0.75
    sizes = Counter(columns["sentence_key"][rows]).values()
    assert max(sizes) == MOST_IN_A_SENTENCE and len(sizes) <= 260
    assert list(rows) != list(choose(pa.table(columns), 1000, seed=1))


@pytest.mark.parametrize("weight", ["sentence_weight", "mention_weight"])
def test_thrice_the_weight_is_thrice_as_likely_or_more(weight):
    columns = made_up_pool(40_000, np.random.default_rng(0))
    columns["group"][:] = 0
    columns[weight][::2] = np.log(3)
    assert 0.72 < np.mean(choose(pa.table(columns), 1000, seed=0) % 2 == 0) < 0.9


def first_words(*texts):
    return pa.Table.from_pylist([{"text": text, "start": 0, "end": text.index(" ")} for text in texts])


def test_likeness_favours_the_labelled_rows_sentences_and_mentions():
    labelled = first_words(*["He scored 2 goals", "He told you so"] * 20)
    mined = first_words(*["He scored 14 goals", "You told him so", "He stirred the soup"] * 20)
    weigh = Likeness.between(labelled, mined).log_weights
    match, soup = weigh(first_words("He SCORED 3 goals", "He stirred the soup"))[0]
    he, you = weigh(first_words("He told you", "You told he"))[1]
    assert match > soup and he > you
    assert not np.any(Likeness.between(mined, mined).log_weights(mined))


def test_teaching_favours_mentions_like_the_crowds_unless_unweighted(
    ufet, teacher, run_build, read_build, write, out
):
    scenes = ["scored a goal for the team in match", "stirred the soup with a spoon on day"]
    text = "\n\n".join(f"Then she {scene} {number}." for number in range(60) for scene in scenes)
    row = {"left_context_token": [], "mention_span": "He", "y_str": ["person"]}
    crowd = (row | {"right_context_token": f"{scenes[0]} {n}".split()} for n in range(100, 130))
    labelled = write.text("train.json", "\n".join(map(json.dumps, crowd)))
    run_build(out, "--text", write.text("news.txt", text), "--crowd", labelled)

    def share_of_sport(*flags):
        ufet("teach", "--teacher", teacher, "--shards", out, "--rows", 40, *flags)
        return np.mean(["goal" in row["text"] for row in read_build(out).select(source="teacher")])

    assert share_of_sport() > 0.85 and share_of_sport("--unweighted") < 0.6
