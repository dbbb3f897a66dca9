"""The examples of the pages on prediction and on the Python API."""

import json
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from tests.manual import run_page
from typing_model.settings import MODELS
from ufet import UfetError, train


def test_typing_text(trained, tmp_path, monkeypatch):
    printed, _ = run_page("predicting.md", tmp_path, monkeypatch, trained("bilstm"))
    first, found, *_, escaped = printed.values()
    assert first.startswith("They: ") and "Lisbon: " in found and escaped.startswith("The teacher: ")
    rows = {row["mention"]: row for row in pq.read_table("typed.parquet").to_pylist()}
    assert rows["the captain"]["file"] == "notes/ferry.txt" and rows["The airline"]["author"] == "desk"


def test_python_and_spacy(trained, backbone, tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "compact", replace(MODELS["compact"], backbone=backbone("bert", "")))
    _, variables = run_page("python.md", tmp_path, monkeypatch, trained("bilstm"))
    assert (variables["prediction"].mention, variables["result"]["desk"]) == ("Lisbon", "business")
    assert variables["report"]["examples"] == 1 and variables["span"].label_ in variables["page"]
    assert len(variables["nlp"]("She left.").spans["ufet"]) == 1


def test_train_takes_and_checks_the_commands_options(shards, glove, tmp_path):
    options = {"model": "BiLSTM", "vectors": glove, "without": "linking", "weights": {"head_word": 0.5}}
    record = train(shards, tmp_path, max_steps=2, **options)
    assert record["best"] == json.loads((tmp_path / "training.json").read_text())["best"]
    assert (list(record["settings"]["without"]), record["settings"]["weights"]) == (
        ["linking"],
        {"head_word": 0.5},
    )
    with pytest.raises(UfetError, match=r"batch_size: 0 is not in the range"):
        train(shards, tmp_path, batch_size=0)
    with pytest.raises(TypeError, match="max_step"):
        train(shards, tmp_path, max_step=2)
