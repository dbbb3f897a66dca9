import json
import random
import re
import shutil
from collections import Counter
from itertools import groupby

import numpy as np
import pyarrow as pa
import pytest

from pipelines.teach import plan
from pipelines.teach.choosing.likeness import Likeness
from pipelines.teach.choosing.sample import KIND_SHARES, MOST_IN_A_SENTENCE, choose
from pipelines.teach.labels import LEAST_SCORE, Labeller
from pipelines.teach.run import teach
from pipelines.teach.teachers.panel import Panel
from schemas import code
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
        assert row["file"] and (row["place"] or row["kind"] == "link")
        assert len(row["types"]) == len(row["scores"]) > 0
        assert row["scores"] == sorted(row["scores"], reverse=True)
    names = built.select(source="teacher", kind="name")
    predictor = Predictor.load(teacher)
    scored = predictor.score([Example(row["text"], row["start"], row["end"]) for row in names])
    for row, scores in zip(names, scored, strict=True):
        assert row["types"][0] == predictor.types[scores.argmax()]
        assert row["scores"] == pytest.approx(scores[[predictor.columns[t] for t in row["types"]]], abs=1e-4)


def test_teacher_rows_are_never_taught_twice(ufet, teacher, shards, demo_flags, read_build, run_build, write):
    command = ["teach", "--teacher", teacher, "--shards", shards, "--rows"]
    ufet(*command, 40)
    first = read_build(shards).select(source="teacher")
    assert "up to date" in ufet(*command, 40)
    ufet(*command, 30)
    taught = read_build(shards).select(source="teacher")
    assert len(taught) == 30 and not read_build(shards).strays()
    assert run_build(shards, *demo_flags, "--max-per-type", 3).select(source="teacher") == taught

    # Eight words from its middle, in another sentence, hold it out.
    text = max((row["text"] for row in taught), key=len)
    excluded = write.text("out.txt", f"So {' '.join(text.split()[2:11])} and so on.")
    rebuilt = run_build(shards, *demo_flags, "--exclude", excluded)
    assert not rebuilt.select(source="teacher") and not rebuilt.strays() and "set aside" in rebuilt.output
    ufet(*command, 5_000)
    assert text not in {row["text"] for row in read_build(shards).select(source="teacher")}

    assert run_build(shards, *demo_flags).select(source="teacher") == taught
    assert "up to date" in ufet(*command, 40)
    assert read_build(shards).select(source="teacher") == first and not read_build(shards).strays()


def test_a_stopped_job_resumes_even_after_another_has_run(ufet, teacher, shards, read_build, monkeypatch):
    monkeypatch.setitem(plan._CHUNK_ROWS, "cpu", 10)
    asked, score = [], Panel.score

    def stopping_once(panel, examples, counts):
        asked.append(len(examples))
        if len(asked) == 3:
            raise KeyboardInterrupt
        return score(panel, examples, counts)

    monkeypatch.setattr(Panel, "score", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        teach(shards, teacher, rows=40, device="cpu")
    teach(shards, teacher, rows=5, device="cpu")
    monkeypatch.setattr(Likeness, "between", None)
    assert not teach(shards, [teacher], rows=40, device="cpu").was_up_to_date
    assert asked == [10, 10, 10, 5, 10, 10] and len(read_build(shards).select(source="teacher")) == 40


def test_the_key_follows_the_code_that_decides_the_rows(tmp_path, monkeypatch):
    for package in code.PACKAGES:
        shutil.copytree(
            code.ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("data", "__py*")
        )
    monkeypatch.setattr(code, "ROOT", tmp_path)

    def changes(path, added="\nLIMIT = 2\n"):
        before = [plan.teaching_version(asks_endpoint) for asks_endpoint in (False, True)]
        (tmp_path / path).write_text((tmp_path / path).read_text() + added)
        return [plan.teaching_version(asks) != version for asks, version in enumerate(before)]

    for name in ("labels", "choosing/seeking", "choosing/likeness", "../dataset/held_out"):
        assert changes(f"pipelines/teach/{name}.py") == [True, True]
    assert changes("typing_model/models/compact.py") == [True, False]
    assert changes("pipelines/teach/teachers/questions.py") == [False, True]
    assert changes("pipelines/teach/labels.py", "# A remark.\n") == [False, False]
    assert changes("pipelines/teach/run.py") == changes("typing_model/training/plan.py") == [False, False]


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


def test_a_rule_label_is_lifted_only_where_the_teacher_is_weak_and_ranks_it_high():
    view, counts = np.linspace(0.9, 0, 1000, dtype=np.float32) ** 60, Counter()
    view[:2] = 0.9, 0.8
    labeller = Labeller([*map(str, range(1000))], {"10", "60", "900"}, 0.3, counts)
    labels = labeller.label(view, ["1", "10", "11", "900"], "head_word", {})
    assert view[10] < LEAST_SCORE and labels.types == ["0", "1", "10"]
    assert labels.scores[1:] == pytest.approx([0.8, 0.6]) and labels.given_by == [[], [], ["head_word"]]
    assert counts == {"rare rule labels lifted": 1, "rare rule labels contradicted": 1}
    view = np.linspace(0.9, 0.1, 1000, dtype=np.float32)
    assert labeller.label(view, ["60"], "head_word", {})[1:] == (view[:100].tolist(), None)


def test_a_mention_of_no_type_keeps_its_low_scores_and_the_users_labels_win():
    label = Labeller(["animal", "company", "car"], set(), 0.5, Counter()).label
    assert label(np.array([0.25, 0.001, 0.125]), ["car"], "head_word", {}) == (
        ["animal", "car"],
        [0.25, 0.125],
        None,
    )
    assert label(np.array([0.9, 0.1, 0.2]), [], "", {"company": ["firms"]}) == (["company"], [1], [["firms"]])
    assert label(np.array([0, 0.6, 0.7]), [], "", {"company": ["firms"]}) == (
        ["company", "car"],
        [1, 0.7],
        None,
    )


def test_several_teachers_give_the_mean_of_their_log_odds(teacher):
    first, second = Predictor.load(teacher), Predictor.load(teacher)
    for weights in second.model.parameters():
        weights.data *= 0.7
    first.threshold, second.threshold = 0.1, 0.5
    types, examples = dict.fromkeys(reversed(first.types), ""), [Example("She sang a song.", 0, 3)]
    panel = Panel([first, second], types)
    odds = np.sqrt(np.prod([(s := m.score(examples)) / (1 - s) for m in (first, second)], axis=0))
    assert panel.score(examples, Counter())[:, ::-1] == pytest.approx(odds / (1 + odds), abs=1e-5)
    assert panel.threshold == pytest.approx(0.25)
    assert "person" not in panel.weak_types and panel.weak_types
    second.always_answers = False
    assert not Panel([first, second], types).weak_types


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
