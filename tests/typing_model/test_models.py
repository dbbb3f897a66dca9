from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

from schemas.errors import UfetError
from schemas.example import Example
from typing_model import Predictor
from typing_model.evaluation.metrics import Outcome, macro_scores
from typing_model.hardware import has_int8
from typing_model.mentions import parse_braces
from typing_model.models.interface import Task
from typing_model.models.parts.encoder import packed_states
from typing_model.models.parts.implications import Implications, count_implications
from typing_model.models.parts.subwords import padded
from typing_model.prediction.int8 import Int8Linear
from typing_model.settings import MODELS, Settings
from typing_model.store import load_model, model_class

every_model = pytest.mark.parametrize("name", MODELS)
needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="int8 needs an x86 CPU")


def examples(toy, count=20):
    return [Example(row["text"], row["start"], row["end"]) for row in toy.rows(count, seed=9)]


@every_model
def test_a_model_learns_the_toy_task(name, trained, toy):
    predictions = Predictor.load(trained(name)).predict(examples(toy, 50))
    golds = (frozenset(toy.nouns[p.mention.removeprefix("the ")]) for p in predictions)
    outcomes = [Outcome(gold, frozenset(p.types)) for gold, p in zip(golds, predictions, strict=True)]
    # Taking the whole of its shortlist, lite would get 0.67; it starts from no names, and learns slowly.
    assert macro_scores(outcomes)["f1"] > (0.75 if name == "lite" else 0.95)


@every_model
@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_a_row_does_not_depend_on_its_batch(name, precision, trained, toy):
    predictor = Predictor.load(trained(name), "cpu", precision)
    rows = [*examples(toy, 8), *parse_braces("old " * 90 + "{the new old graphics card} met " * 9)[:1]]
    rows += parse_braces("{it}")
    alone = np.concatenate([predictor.score([row]) for row in rows])
    np.testing.assert_allclose(predictor.score(rows), alone, atol=1e-4)


@every_model
def test_a_mention_survives_any_length_of_context(name, trained):
    predictor = Predictor.load(trained(name), precision="fp32")
    singer, village = (
        parse_braces(f"{'we saw ' * 5000}{{the {n}}}{' again' * 5000}") for n in ("singer", "village")
    )
    scores = predictor.score(singer + village)[:, predictor.columns["person"]]
    assert scores[0] > scores[1]
    assert np.isfinite(
        predictor.score([Example("the card " * 2000, 0, 17_000), Example("a \u200b b", 2, 3)])
    ).all()


@every_model
def test_any_list_of_labels_can_be_scored(name, trained, toy):
    predictor = Predictor.load(trained(name), precision="fp32")
    other = predictor.with_types(["stream", "person", "/location", "/location/village"])
    rows = parse_braces("we met {the singer} near {the village} .")
    scores = other.score(rows)
    assert scores.shape == (2, 4) and predictor.types == toy.types
    own = predictor.score(rows)[0, predictor.columns["person"]]
    np.testing.assert_allclose(scores[0, 1], own, atol=0.02 if name == "tuned" else 1e-4)  # it has offsets
    assert scores[1, 2] >= scores[1, 3] > scores[0, 3]


def test_a_new_name_scores_like_the_known_type_with_the_same_vector(trained):
    predictor = Predictor.load(trained("bilstm")).with_types(["singer_singer", "village_village"])
    scores = predictor.score(parse_braces("we met {the singer} near {the village} ."))
    assert scores.argmax(1).tolist() == [0, 1]


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_packing_gives_the_states_that_transformers_does(architecture, backbone):
    model = transformers.AutoModel.from_pretrained(backbone(architecture, "")).eval()
    ids, present = padded([[0, 7, 8, 9, 10, 2], [0, 11, 2], [0, 12, 13, 2]], fill=1, multiple=16)
    wanted = present & (ids % 2 == 1)
    expected = model(input_ids=ids, attention_mask=present.long()).last_hidden_state[wanted]
    torch.testing.assert_close(packed_states(model, ids, present, wanted), expected)


@pytest.mark.parametrize(
    ("name", "architecture", "task"),
    [
        ("base", "bert", "ForMaskedLM"),
        ("base", "distilbert", "ForMaskedLM"),
        ("bracketed", "distilbert", ""),
        ("compact", "roberta", ""),
        ("adapter", "bert", "ForMaskedLM"),
        ("lite", "distilbert", "ForSequenceClassification"),
    ],
)
def test_other_backbones_train_and_load(name, architecture, task, backbone, shards, run, toy, tmp_path):
    options = ["--model", name, "--backbone", backbone(architecture, task), "--max-steps", 2]
    run("train", "--shards", shards, "--out", tmp_path, *options)
    scores = Predictor.load(tmp_path).score(examples(toy, 3))
    assert scores.shape == (3, len(toy.types)) and 0 < scores.min() < scores.max() <= 1


def test_base_starts_from_the_language_models_own_guess(backbone, toy):
    folder = backbone("roberta", "ForMaskedLM")
    model = model_class("base").create(Task(toy.types), Settings("base", backbone=folder), examples(toy))
    inputs = model.encode(examples(toy, 2))
    original = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()
    guesses = original(input_ids=inputs["ids"], attention_mask=inputs["present"].long()).logits[
        inputs["wanted"]
    ]
    guesses = guesses.view(2, -1, guesses.shape[-1]).mean(1)
    singer, boxer = (model.encode.pieces.of(word)[0] for word in ("singer", "boxer"))
    logits = model.logits(inputs)
    lead = logits[:, toy.types.index("singer")] - logits[:, toy.types.index("boxer")]
    torch.testing.assert_close(lead, guesses[:, singer] - guesses[:, boxer])


def test_a_mask_token_in_the_text_is_text(trained):
    model = load_model(trained("base"))[0]
    plain, masked = (model.encode(parse_braces(text)) for text in ("we saw {it}", "<mask> saw {<mask>} </s>"))
    assert masked["wanted"].sum() == plain["wanted"].sum()


def test_a_backbone_without_a_language_model_head_is_refused(backbone, toy):
    with pytest.raises(UfetError, match="not trained for MaskedLM"):
        model_class("base").create(Task(toy.types), Settings("base", backbone=backbone("bert", "")), [])


def test_the_character_filters_are_a_convolution(trained):
    model = load_model(trained("bilstm"))[0]
    characters = model.encode(parse_braces("{the singer}"))["characters"].long()
    expected = model.convolution(model.characters(characters).transpose(1, 2)).relu().amax(2)
    torch.testing.assert_close(model._spelling(characters), expected)


@needs_int8
def test_int8_is_close_to_fp32_for_small_and_large_rows_alike():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(256, 64, bias=False), torch.randn(2, 256) * torch.tensor([[1e-3], [1e3]])
    error = (Int8Linear(linear)(inputs) - linear(inputs)).norm(dim=1) / linear(inputs).norm(dim=1)
    assert 0 < error.min() <= error.max() < 0.02


@every_model
def test_bf16_trains_and_predicts(name, trained, shards, toy):
    from schemas.manifest import Manifest
    from typing_model.groups import RowStream, shards_by_group
    from typing_model.training.plan import Stage
    from typing_model.training.trainer import Machine, Trainer

    exact, rounded = (Predictor.load(trained(name), "cpu", precision) for precision in ("fp32", "bf16"))
    difference = np.abs(exact.score(examples(toy, 4)) - rounded.score(examples(toy, 4)))
    assert difference.mean() < 0.02
    streams = {"crowd": RowStream(shards, shards_by_group(Manifest.read(shards), "train")["crowd"], 0)}
    machine = Machine(torch.device("cpu"), "bf16", workers=0)
    trainer = Trainer(exact.model, Settings(name), [Stage("main", 1, {"crowd": 4})], streams, machine)
    assert next(trainer.steps()).loss.isfinite()
    assert all(parameter.isfinite().all() for parameter in trainer.parameters.values())


def test_a_likely_type_raises_those_that_people_wrote_beside_it():
    types = ["senator", "politician", "river", "lake"]
    labelled = [Example("x", 0, 1, ("senator", "politician"))] * 8 + [
        Example("x", 0, 1, ("river", "lake"))
    ] * 8
    table = count_implications(types, labelled)
    assert table[0] == [0, [1], [0.8]]
    logits = torch.tensor([[9.0, -3, -9, -3, -3]])
    _, politician, _, lake, new_name = Implications(len(types), table)(logits)[0].tolist()
    assert politician > -3 > lake == pytest.approx(new_name, abs=1e-3)
    assert torch.equal(Implications(len(types), [])(logits), logits)


@needs_int8
def test_an_outsized_channel_does_not_drown_the_others_in_int8():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 32).requires_grad_(False), torch.randn(50, 64)
    inputs[:, 7] *= 60
    plain, damped = (
        Int8Linear(linear, sizes)(inputs) - linear(inputs) for sizes in (None, inputs.abs().amax(0))
    )
    assert damped.std() < 0.8 * plain.std()


def test_past_the_context_layers_only_the_wanted_tokens_change(backbone):
    config = transformers.AutoConfig.from_pretrained(backbone("bert", ""), num_hidden_layers=4)
    model = transformers.AutoModel.from_config(config).eval()
    rows = [[0, 7, 8, 9, 10, 2], [0, 11, 2]]
    expected = []
    for row in map(torch.tensor, rows):
        states, wanted = model.embeddings(input_ids=row[None]), row % 2 == 1
        for depth, layer in enumerate(model.encoder.layer):
            states = torch.where(wanted[:, None] | (depth < 1), layer(states), states)
        expected.append(states[0, wanted])
    ids, present = padded(rows, fill=1, multiple=16)
    found = packed_states(model, ids, present, present & (ids % 2 == 1), context_layers=1)
    torch.testing.assert_close(found, torch.cat(expected))


@pytest.mark.parametrize("precision", ["auto", "bf16"])
def test_batches_side_by_side_score_as_on_one_core_and_leave_the_threads_as_they_were(
    precision, trained, toy
):
    predictor, rows = Predictor.load(trained("compact"), "cpu", precision), examples(toy, 150)
    alone = predictor.score(rows)
    torch.set_num_threads(2)
    try:
        together = predictor.score(rows)
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    np.testing.assert_array_equal(together, alone)


def test_a_model_keeps_its_context_layers(trained, backbone, shards, run, toy, tmp_path):
    options = ["--shards", shards, "--out", tmp_path, "--context-layers", 0, "--max-steps", 0]
    assert "but to bracketed" in run("train", *options, status=1).output
    options += ["--model", "bracketed"]
    refused = run("train", *options, "--backbone", backbone("distilbert", ""), status=1)
    assert "needs a BERT or RoBERTa backbone" in refused.output
    run("train", *options, "--backbone", backbone("bert", ""), "--init", trained("bracketed"))
    whole, narrow = (Predictor.load(folder, precision="fp32") for folder in (trained("bracketed"), tmp_path))
    assert not np.allclose(whole.score(examples(toy)), narrow.score(examples(toy)), atol=1e-3)
    whole.model.spec["context_layers"] = 0
    np.testing.assert_allclose(whole.score(examples(toy)), narrow.score(examples(toy)), atol=1e-6)
