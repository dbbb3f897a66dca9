import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from schemas.lock import lock_folder
from typing_model import Predictor
from typing_model.settings import Settings
from typing_model.training import run as training
from typing_model.training import trainer


@pytest.fixture
def bilstm(shards, glove):
    return ["train", "--shards", shards, "--model", "bilstm", "--vectors", glove, "--batch-size", 4]


def weights(path):
    return {name: value for name, value in load_file(path).items() if name != "card"}


def assert_same_weights(one, other, tolerance=0):
    torch.testing.assert_close(weights(one), weights(other), rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("model", "stop"), [("compact", 3), ("compact", 11), ("adapter", 5), ("bilstm", 12), ("lite", 5)]
)
def test_an_interrupted_run_resumes_to_the_same_weights(
    model, stop, shards, backbone, glove, trained, tmp_path, monkeypatch, capsys
):
    options = {
        "compact": {"backbone": backbone("bert", ""), "pretrain_rows": 400},
        "adapter": {"backbone": backbone("roberta", "ForMaskedLM")},
        "bilstm": {"vectors": glove},
        "lite": {
            "backbone": backbone("roberta", "ForSequenceClassification"),
            "shortlist": trained("bilstm"),
        },
    }
    settings = Settings(model, max_steps=12 + (model == "bilstm"), batch_size=4, **options[model])
    training.train(shards, f"{tmp_path}/whole", settings)
    steps = trainer.Trainer.steps

    def interrupted(self, done):
        for result in steps(self, done):
            if result.step > stop:
                raise KeyboardInterrupt
            yield result

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer.Trainer, "steps", interrupted)
        training.train(shards, f"{tmp_path}/resumed", settings, checkpoint_seconds=0)
    half_written = tmp_path / "resumed" / ".last.safetensors.0123abcd.ufet-partial"
    half_written.touch()
    training.train(shards, f"{tmp_path}/resumed", settings)
    assert f"Resuming after step {stop}" in capsys.readouterr().err and not half_written.exists()
    for name in ("model.safetensors", "last.safetensors"):
        assert_same_weights(tmp_path / "whole" / name, tmp_path / "resumed" / name)
    assert (tmp_path / "whole/metrics.jsonl").read_text() == (tmp_path / "resumed/metrics.jsonl").read_text()


def test_a_finished_model_is_replaced_only_on_request(bilstm, run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    command = [*bilstm, "--out", tmp_path, "--max-steps", 3]
    run(*command)
    first = (tmp_path / "model.safetensors").read_bytes()
    assert "up to date" in run(*command).stderr
    assert "finished model with another --seed" in run(*command, "--seed", 1, status=1).stderr
    assert "starts from" in run(*command, "--init", tmp_path, "--overwrite", status=1).stderr
    with lock_folder(str(tmp_path)):
        assert "another ufet job" in run(*command, "--seed", 1, "--overwrite", status=1).stderr
    assert "up to date" in run(*command, "--overwrite").stderr
    assert (tmp_path / "model.safetensors").read_bytes() == first
    assert "up to date" not in run(*command, "--seed", 1, "--overwrite").stderr
    assert (tmp_path / "model.safetensors").read_bytes() != first
    assert (tmp_path / "notes.txt").read_text() == "mine"
    lines = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [line["step"] for line in lines] == [1, 2, 3, 3] and "dev_f1" in lines[-1]
    assert any(b"dev_f1" in path.read_bytes() for path in (tmp_path / "tensorboard").iterdir())


def test_teaching_leaves_the_teacher_up_to_date(toy, glove, run, tmp_path):
    parts = {("crowd", "train"): toy.rows(16)}
    command = [
        "train",
        "--shards",
        tmp_path,
        "--out",
        tmp_path / "m",
        "--model",
        "bilstm",
        "--vectors",
        glove,
    ]
    toy.build(tmp_path, parts)
    assert "the threshold 0.5" in run(*command).stderr
    toy.build(tmp_path, parts | {("teacher", "train"): toy.rows(8)}, teacher={"rows": 8})
    assert "up to date" in run(*command).stderr


def test_another_programs_model_is_never_replaced(bilstm, run, tmp_path):
    (tmp_path / "model.safetensors").write_text("precious")
    assert "ufet did not write" in run(*bilstm, "--out", tmp_path, "--overwrite", status=1).stderr
    assert (tmp_path / "model.safetensors").read_text() == "precious"


def test_another_vocabulary_is_refused_by_name(toy, trained, glove, run, tmp_path):
    other = toy.build(tmp_path / "build", {("crowd", "train"): toy.rows(8)}, types=[*toy.types, "yeti"])
    command = ["train", "--shards", other, "--max-steps", 1]
    bilstm = [*command, "--model", "bilstm", "--vectors", glove]
    used = shutil.copytree(trained("bilstm"), tmp_path / "used")
    for refused in (
        [*bilstm, "--init", used, "--out", tmp_path / "new"],
        [*command, "--model", "lite", "--shortlist", used, "--out", tmp_path / "new"],
    ):
        message = run(*refused, status=1).stderr
        assert f"{used} has another vocabulary" in message and "yeti" in message
    assert "--overwrite" in run(*bilstm, "--out", used, status=1).stderr
    run(*bilstm, "--out", used, "--overwrite")
    assert Predictor.load(used).types[-1] == "yeti"


def test_init_starts_from_a_models_weights(bilstm, trained, run, tmp_path):
    run(*bilstm, "--init", trained("bilstm"), "--max-steps", 0, "--out", tmp_path)
    assert_same_weights(tmp_path / "model.safetensors", f"{trained('bilstm')}/model.safetensors")


def test_the_best_model_is_kept_beside_the_last(toy, glove, run, tmp_path):
    # The dev rows have only the type that the names give at the start, so more training does harm.
    dev = toy.rows(10, label=lambda noun: [noun])
    train = toy.rows(64, label=lambda noun: ["event"])
    folder = toy.build(tmp_path / "build", {("crowd", "train"): train, ("crowd", "dev"): dev})
    options = ["--model", "attentive", "--vectors", glove, "--max-steps", 150, "--batch-size", 4]
    run("train", "--shards", folder, "--out", tmp_path / "m", *options, "--learning-rate", 0.0005)
    lines = [json.loads(line) for line in (tmp_path / "m/metrics.jsonl").read_text().splitlines()]
    scores = {line["step"]: line["dev_f1"] for line in lines if "dev_f1" in line}
    best = json.loads((tmp_path / "m/training.json").read_text())["best"]
    assert list(scores) == [50, 100, 150] and best["f1"] == max(scores.values()) > scores[150]
    kept, last = (weights(tmp_path / "m" / name) for name in ("model.safetensors", "last.safetensors"))
    assert not torch.equal(kept["weights.types.bias"], last["weights.types.bias"])


def test_teacher_scores_are_soft_targets(toy, backbone, run, tmp_path):
    rows = [row | {"types": ["river", "event"], "scores": [0.8, 0.3]} for row in toy.rows(64)]
    folder = toy.build(tmp_path / "build", {("teacher", "train"): rows})
    options = [
        "--backbone",
        backbone("bert", ""),
        "--max-steps",
        60,
        "--batch-size",
        4,
        "--learning-rate",
        0.01,
    ]
    run("train", "--shards", folder, "--out", tmp_path / "m", *options)
    predictor = Predictor.load(tmp_path / "m")
    predictor.threshold = 0.1
    assert predictor.predict("we saw {the card}")[0].types == pytest.approx(
        {"river": 0.8, "event": 0.3}, abs=0.05
    )


@pytest.mark.parametrize(("source", "head_rate"), [("teacher", 5), ("crowd", 1)])
def test_compacts_head_learns_faster_only_with_a_teacher(source, head_rate, toy, backbone, tmp_path):
    """Adam's first step moves each weight by its learning rate."""
    rows = [row | {"scores": [0.9] * 3 if source == "teacher" else None} for row in toy.rows(16)]
    folder = toy.build(tmp_path / "build", {(source, "train"): rows})
    for steps in (0, 1):
        settings = Settings(backbone=backbone("bert", ""), max_steps=steps, learning_rate=0.001)
        training.train(folder, f"{tmp_path}/{steps}", settings, precision="fp32")
    before, after = (weights(tmp_path / name / "model.safetensors") for name in "01")
    moves = {name: (after[name] - before[name]).abs().max().item() for name in before}
    encoder_move = max(move for name, move in moves.items() if "reader." in name and "pull" not in name)
    (head_move,) = (move for name, move in moves.items() if name.endswith("types.weight"))
    assert (encoder_move, head_move) == pytest.approx((0.001, 0.001 * head_rate), rel=0.05)


def test_an_ontologys_labelled_rows_train_it_and_tune_its_threshold(toy, glove, run, tmp_path):
    paths = {"singer": ["/person", "/person/artist"], "village": ["/location"]}
    rows = toy.rows(64, corpus="ontonotes", label=lambda noun: paths.get(noun, ["/other"]))
    types = ["/person", "/person/artist", "/location", "/other"]
    folder = toy.build(
        tmp_path, {("kb", "train"): rows, ("kb", "dev"): rows[:20]}, types, ontology="ontonotes"
    )
    options = [
        "--model",
        "bilstm",
        "--vectors",
        glove,
        "--batch-size",
        8,
        "--epochs",
        8,
        "--learning-rate",
        0.01,
    ]
    assert "dev F1 100.0%" in run("train", "--shards", folder, "--out", tmp_path / "m", *options).stdout
    assert Predictor.load(tmp_path / "m").model.bins is None


def test_shards_and_models_need_not_be_local(toy, glove, run):
    folder = toy.build("memory://typing-model/build", {("crowd", "train"): toy.rows(16)})
    out = "memory://typing-model/out"
    run(
        "train",
        "--shards",
        folder,
        "--out",
        out,
        "--model",
        "attentive",
        "--vectors",
        glove,
        "--max-steps",
        2,
    )
    assert Predictor.load(out).types == toy.types


def test_loader_workers_change_nothing(bilstm, run, tmp_path):
    for workers in (0, 1):
        run(*bilstm, "--max-steps", 20, "--workers", workers, "--out", tmp_path / str(workers))
    assert_same_weights(tmp_path / "0/model.safetensors", tmp_path / "1/model.safetensors")


def test_two_processes_train_the_model_that_one_does(shards, backbone, run, tmp_path):
    folder = shutil.copytree(backbone("bert", ""), tmp_path / "backbone")
    config = json.loads((folder / "config.json").read_text()) | {"hidden_dropout_prob": 0.0}
    (folder / "config.json").write_text(json.dumps(config))
    command = ["train", "--shards", shards, "--backbone", folder, "--max-steps", 8, "--batch-size", 5]
    command += ["--device", "cpu", "--precision", "fp32"]
    run(*command, "--out", tmp_path / "one")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    arguments = [sys.executable, *launch, "-m", "typing_model", *command, "--out", tmp_path / "two"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(list(map(str, arguments)), check=True, env=os.environ | loopback)
    one, two = (
        weights(tmp_path / name / "model.safetensors")["weights.types.weight"] for name in ("one", "two")
    )
    torch.testing.assert_close(one, two, rtol=0, atol=2e-5)


def test_rule_rows_alone_keep_a_users_own_types_apart(toy, glove, run, tmp_path):
    """Company is one of the paper's fine types, and the others are not."""
    rows = toy.rows(200, corpus="text", label=lambda noun: ["company" if noun == "firm" else noun])
    types = ["company", "singer", "boxer", "village", "card"]
    shards = toy.build(tmp_path / "build", {("head_word", "train"): rows}, types)
    options = [
        "--model=bilstm",
        "--vectors",
        glove,
        "--max-steps=80",
        "--batch-size=16",
        "--learning-rate=0.01",
    ]
    run("train", "--shards", shards, "--out", tmp_path / "model", *options)
    typed = run("predict", tmp_path / "model", "{the singer} met {the firm} .", "--json").stdout.splitlines()
    assert [json.loads(line)["types"] for line in typed] == [["singer"], ["company"]]


def test_a_student_takes_its_teachers_threshold_and_may_give_no_type(toy, backbone, run, tmp_path):
    rows = [
        row | {"types": ["singer"], "scores": [0.9 if "singer" in row["text"] else 0.01]}
        for row in toy.rows(96)
    ]
    teacher = {"threshold": 0.4, "always_answers": False}
    folder = toy.build(tmp_path / "build", {("teacher", "train"): rows}, ["singer", "river"], teacher=teacher)
    options = [
        "--backbone",
        backbone("bert", ""),
        "--max-steps=60",
        "--batch-size=8",
        "--learning-rate=0.003",
    ]
    run("train", "--shards", folder, "--out", tmp_path / "m", *options, "--precision=fp32")
    student = Predictor.load(tmp_path / "m")
    assert student.threshold == 0.4
    for predictor in (student, student.with_types(["Singer", "river"])):
        assert [
            list(p.types) for p in predictor.predict(["we met {the singer} .", "we saw {the card} ."])
        ] == [["singer"], []]
