"""The examples of the pages on evaluation, recipes and tools."""

import json
import re
from dataclasses import replace

from tests.manual import run_page
from typing_model.settings import MODELS


def test_evaluating(trained, tmp_path, monkeypatch):
    (tmp_path / "ready-large").symlink_to(trained("attentive"))
    printed, variables = run_page("evaluating.md", tmp_path, monkeypatch, trained("bilstm"))
    _, _, own_types, *compared = printed.values()
    assert "1 of no type" in own_types and "first type or none" in own_types
    assert all("Paired bootstrap against" in output for output in compared)
    assert list(variables["report"]["runs"]) == ["ready", "ready-large"]


def test_recipes(trained, backbone, toy, tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "compact", replace(MODELS["compact"], backbone=backbone("bert", "")))
    (tmp_path / "labels").mkdir()
    for seed, name in enumerate(["train.json", "dev.json"]):
        (tmp_path / "labels" / name).write_text("\n".join(map(json.dumps, toy.rows(20, seed))))
    printed, _ = run_page("recipes.md", tmp_path, monkeypatch, trained("bilstm"))
    seeds, stages = printed.values()
    assert re.search(r"out/seeds/model +2 +[\d.]+ ± ", seeds) and "bootstrap against out/mine/first" in stages
    assert {path.name for path in tmp_path.glob("out/seeds/p*")} == {
        f"predictions.seed-{n}.json" for n in "01"
    }


def test_tools(trained, ufet, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    printed, _ = run_page("tools.md", tmp_path, monkeypatch, trained("bilstm"))
    _, _, whole, found, _, _, explained, exported = printed.values()
    assert "gazetteer names.csv" in whole and "gazetteer_train.json" in exported
    assert "Lisbon" not in found and f"{tmp_path}/notes.txt, line 3" in found
    assert "notes.txt, line 1: In fact" in explained and "no row, idiom" in explained
    row = re.search(r"gazetteer row (\w+)", ufet("explain", "flew to Lisbon", "--shards", "data"))[1]
    assert "flew to {Lisbon}" in ufet("inspect", "data", "--row", row)
    assert "No mention was mined" in ufet("explain", "The moon rose.", "--shards", "data")
