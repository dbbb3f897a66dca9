"""Reading a sentence once, the two questions, and what a stored adapter leaves to the Hub."""

import pickle
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from schemas.errors import UfetError
from schemas.example import Example
from typing_model import Predictor
from typing_model.evaluation.judging import Judged
from typing_model.locate import PACKAGED, model_file
from typing_model.mentions import parse_braces
from typing_model.models.parts.pretrained import Pretrained
from typing_model.models.parts.questions import Questions
from typing_model.models.parts.reader import Reader
from typing_model.models.parts.truth import Name
from typing_model.store import load_model, read_header
from typing_model.training.calibration import calibrate

MENTIONS = parse_braces("we met {the singer} near {the village} and {the card} .")
LIST = {"singer": "artist or musician", "boxer": "athlete", "village": "old place: city, village"}


@pytest.fixture(scope="module")
def judge(toy, backbone, run, tmp_path_factory):
    """An adapter that was trained on verdicts."""
    folder, rows = tmp_path_factory.mktemp("judge"), toy.rows(128, corpus="written")
    for row in rows:
        true = LIST.get(row["types"][-1])
        row |= {"true_types": [true] if true else [], "false_types": [t for t in LIST.values() if t != true]}
    shards = toy.build(folder / "build", {("written", "train"): rows})
    options = ["--backbone", backbone("roberta", "ForMaskedLM"), "--precision=fp32", "--learning-rate=0.003"]
    run("train", "--shards", shards, "--out", folder / "m", "--model=adapter", "--max-steps=150", *options)
    return folder / "m"


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_the_reader_computes_what_transformers_does_under_the_same_mask(architecture, backbone):
    pretrained = Pretrained(backbone(architecture, ""))
    questions = Questions(pretrained.tokenizer)
    reader = Reader(pretrained.config, questions.question_ids(), answers=3)
    reader.take_pretrained(pretrained.tensors)
    for layer in reader.layers:
        layer.pull.data.zero_()
    inputs = questions([*parse_braces("{it} met"), *MENTIONS])
    original = transformers.AutoModel.from_pretrained(pretrained.name).eval()
    words, (row, first, stop) = original.get_input_embeddings(), inputs["mentions"][2].tolist()
    sentence = words(inputs["ids"][row][inputs["present"][row]])
    tokens = torch.cat([sentence, sentence[first:stop].mean(0, keepdim=True), words(reader.question)])
    places = torch.tensor([*range(len(sentence)), stop - 1, first - 1, first]) + reader.first_position
    mask = torch.zeros(len(tokens), len(tokens))
    mask[:-3, -3:] = -1e9
    expected = original(
        inputs_embeds=tokens[None], position_ids=places[None], attention_mask=mask[None, None]
    )
    assert len(inputs["ids"]) == 2
    torch.testing.assert_close(reader(**inputs)[2], expected.last_hidden_state[0, -3:], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["adapter", "compact"])
def test_a_mention_does_not_depend_on_the_others_of_its_sentence(name, trained):
    predictor = Predictor.load(trained(name))
    alone = np.concatenate([predictor.score([mention]) for mention in MENTIONS])
    np.testing.assert_allclose(predictor.score(MENTIONS * 3), np.tile(alone, (3, 1)), atol=1e-5)


def test_line_ends_and_runs_of_spaces_read_as_one_space(trained):
    spaced = parse_braces("we  met\n{the\tsinger}\r\n near {the village} and {the card} .")
    predictor = Predictor.load(trained("adapter"))
    np.testing.assert_array_equal(predictor.score(spaced), predictor.score(MENTIONS))


def test_merging_changes_no_score(trained):
    model = load_model(trained("adapter"))[0]
    apart = model.scorer()(model.encode(MENTIONS)).detach().numpy()
    np.testing.assert_allclose(
        Predictor.load(trained("adapter"), precision="fp32").score(MENTIONS), apart, atol=1e-4
    )


def test_a_users_list_gets_the_true_type_or_none(judge):
    predictor = Predictor.load(judge)
    assert all(prediction.types for prediction in predictor.predict(MENTIONS))
    answers = [list(prediction.types) for prediction in predictor.with_types(LIST.values()).predict(MENTIONS)]
    assert answers == [["artist_or_musician"], ["old_place"], []]


def test_a_description_changes_the_question(judge):
    plain, described = (Predictor.load(judge).with_types([entry]) for entry in ("place", "place: village"))
    assert plain.types == described.types and not np.allclose(
        plain.score(MENTIONS), described.score(MENTIONS)
    )


@pytest.mark.parametrize(
    ("entry", "heads"),
    [
        ("castle_or_palace", {"castle", "palace"}),
        ("head of state", {"head"}),
        ("doctor: physician, army medic", {"doctor", "physician", "medic"}),
        ("carrier: a company that moves freight", {"carrier"}),
        ("_", {"_"}),
    ],
)
def test_a_names_heads(entry, heads):
    assert set(Name.of(entry).heads) == heads


def test_tuning_starts_from_the_scores_of_the_list_and_learns_a_new_meaning(judge, toy, run, tmp_path):
    types = ["athlete", "old_place"]
    rows = toy.rows(40, label=lambda noun: {"boxer": types[:1], "card": types[1:]}.get(noun, []))
    shards = toy.build(
        tmp_path / "build", {("crowd", "train"): rows}, types, descriptions={"old_place": "city"}
    )
    for steps in (0, 60):
        options = ["--max-steps", steps, "--learning-rate=0.002", "--precision=fp32"]
        run("train", "--shards", shards, "--init", judge, "--out", tmp_path / str(steps), *options)
    asked = Predictor.load(judge, precision="fp32").with_types(["athlete", "old place: city"])
    untrained, tuned = (Predictor.load(tmp_path / name, precision="fp32") for name in ("0", "60"))
    np.testing.assert_allclose(untrained.score(MENTIONS), asked.score(MENTIONS), atol=1e-5)
    assert untrained.threshold == asked.threshold
    answers = tuned.predict(["we saw {the village} .", "we saw {the card} ."])
    assert [list(answer.types) for answer in answers] == [[], ["old_place"]]


def test_a_backbone_from_the_hub_is_pinned_and_not_stored(backbone, shards, run, tmp_path, monkeypatch):
    commit, repository = "a" * 40, tmp_path / "hub" / "models--someone--tiny"
    shutil.copytree(backbone("roberta", "ForMaskedLM"), repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    options = ["--model=adapter", "--backbone=someone/tiny", "--max-steps=3"]
    run("train", "--shards", shards, "--out", tmp_path / "m", *options)
    stored = load_file(tmp_path / "m" / "model.safetensors")
    assert not [name for name in stored if "frozen" in name or "words" in name]
    assert stored["weights.type_bias"].dtype == torch.half
    (repository / "refs" / "main").write_text("b" * 40)
    assert np.isfinite(Predictor.load(tmp_path / "m").score(MENTIONS)).all()
    shutil.rmtree(repository)
    with pytest.raises(UfetError, match="backbone someone/tiny cannot be loaded"):
        Predictor.load(tmp_path / "m")


def test_the_packaged_models_are_small_and_pinned(request):
    assert sum((request.config.rootpath / model_file(name)).stat().st_size for name in PACKAGED) <= 30e6
    for header in map(read_header, PACKAGED):
        assert len(header.spec["revision"]) == 40 and len(header.types) == 10_331


def test_a_predictor_pickles_with_its_types_and_threshold(judge):
    predictor = Predictor.load(judge)
    predictor.threshold = 0.01
    predictor = predictor.with_types(LIST.values())
    pickled = pickle.dumps(predictor)
    assert len(pickled) < 2000 and predictor.threshold == 0.01
    assert pickle.loads(pickled).predict(MENTIONS) == predictor.predict(MENTIONS)


def test_calibration_recovers_the_true_probabilities():
    chance = np.random.default_rng(0)
    logits = chance.normal(-1, 1.5, (2000, 4))
    golds = chance.random(logits.shape) < 1 / (1 + np.exp(-logits))
    overconfident = 1 / (1 + np.exp(-(2 * logits + 1)))
    types = np.array(list("abcd"))
    judged = [
        Judged(Example("x", 0, 1, tuple(types[gold])), np.arange(4), scores, {})
        for gold, scores in zip(golds, overconfident, strict=True)
    ]
    fitted, rows = calibrate(judged, list(types))
    assert fitted == pytest.approx([0.5, -0.5], abs=0.08)
    assert rows[0].scores == pytest.approx(1 / (1 + np.exp(-logits[0])), abs=0.03)
