"""The model card, models named by their id on a Hub that runs on loopback, and the ONNX export."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard, constants

from schemas.errors import UfetError
from schemas.example import Example
from schemas.manifest import Manifest
from tests.manual import run_page
from typing_model.card import write_card
from typing_model.locate import model_file
from typing_model.onnx_export import export_onnx
from typing_model.prediction.predictor import Predictor
from typing_model.store import load_model, save_model


@pytest.fixture
def card_of(trained, shards):
    def write(name, folder, **changed):
        record = json.loads(Path(trained(name), "training.json").read_text())
        record["settings"] |= changed
        write_card(str(folder), load_model(trained(name))[1], record, Manifest.read(shards))
        return (folder / "README.md").read_text(), record

    return write


def test_the_card_gives_scores_data_and_terms_but_no_path(card_of, tmp_path):
    text, record = card_of("bilstm", tmp_path, init=str(tmp_path / "first"))
    card = ModelCard(text)
    scores = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert scores["f1"] == pytest.approx(record["best"]["f1"], abs=1e-4) and card.data.library_name == "ufet"
    assert "| `gigaword` | `head_word` | 100 |" in text and "Linguistic Data Consortium" in text
    assert "starting weights (a local model)" in text and str(tmp_path.parent) not in text
    assert "(`ready`)" in card_of("bilstm", tmp_path, init="ready")[0]


def test_the_card_replaces_only_an_unedited_card(card_of, tmp_path, capsys):
    first, _ = card_of("bilstm", tmp_path)
    assert "`attentive`" in card_of("attentive", tmp_path)[0]
    for own in ("# Mine\n", first.replace("license: other", "license: mit"), f"{first}More.\n"):
        (tmp_path / "README.md").write_text(own)
        assert card_of("attentive", tmp_path)[0] == own and "is your own" in capsys.readouterr().err


@pytest.fixture
def hub(trained, tmp_path, monkeypatch):
    """It has OWNER/NAME, on the branch main and the tag v1."""
    weights, asked = Path(trained("bilstm"), "model.safetensors").read_bytes(), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(f"{self.command} {self.path}")
            repo, _, rest = self.path.partition("/resolve/")
            found = repo == "/OWNER/NAME", rest in ("main/model.safetensors", "v1/model.safetensors")
            self.send_response(200 if all(found) else 404)
            self.send_header("Content-Length", len(weights) * all(found))
            if all(found):
                self.send_header("X-Repo-Commit", "a" * 40)
                self.send_header("ETag", f'"{hashlib.sha256(weights).hexdigest()}"')
            else:
                self.send_header("X-Error-Code", "RevisionNotFound" if found[0] else "RepoNotFound")
            self.end_headers()
            if all(found) and self.command == "GET":
                self.wfile.write(weights)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        settings = {"ENDPOINT": endpoint, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        settings |= {"HF_HUB_CACHE": str(tmp_path / ".cache"), "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}
        settings["HF_HUB_DISABLE_TELEMETRY"] = True
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(asked=asked)
        server.shutdown()


def test_a_hub_id_names_a_model_that_is_downloaded_once(hub, trained, run, monkeypatch):
    expected = run("predict", trained("bilstm"), "we saw {the boxer}").stdout
    for name in ("OWNER/NAME", "hf://OWNER/NAME", "OWNER/NAME@v1"):
        assert run("predict", name, "we saw {the boxer}").stdout == expected
    assert sum(request.startswith("GET /OWNER") for request in hub.asked) == 1
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert run("predict", "OWNER/NAME", "we saw {the boxer}").stdout == expected


def test_what_the_hub_lacks_is_one_clear_error(hub, monkeypatch):
    for name, cause in (("OWNER/else", "has none of that name"), ("OWNER/NAME@v2", "no revision v2")):
        with pytest.raises(UfetError, match=f"{name}: no model here, and the .* {cause}"):
            model_file(name)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UfetError, match="cannot be reached"):
        model_file("OWNER/NAME")


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, trained):
    shutil.copytree(trained("bilstm"), "trials/first")
    shutil.copytree(trained("bilstm"), "OWNER/NAME")
    names = "typer ./a/b /a/b ~/b a/b/ a/b/c a/b.safetensors trials/frist trails/first out/model My-Models/a"
    for name in names.split():
        with pytest.raises(UfetError, match=r"no model here\. Name ready"):
            model_file(name)
    assert model_file("OWNER/NAME") == "OWNER/NAME/model.safetensors" and not hub.asked


WITHOUT_UFET = """
import json, sys
sys.modules.update(dict.fromkeys(["ufet", "typing_model", "schemas", "torch", "transformers"]))
from predict import Typer
typer, asked = Typer(), json.load(sys.stdin)
print(json.dumps([[typer.score(*each).tolist(), typer.predict(*each)] for each in asked]))
"""
SEVERAL = "we saw\tthe singer <mask> near the  village and the firm , the card , the boxer ."
ASKED = [
    ("it", [(0, 2)]),
    (SEVERAL, [(0, 2), (7, 17), (11, 17), (30, 42), (47, 55), (58, 66), (69, 78)]),
    ("a " * 300 + "the boxer" + " a" * 100, [(600, 609), (0, 609)]),  # many pieces
    ("again " * 300 + "the card" + " today" * 200, [(1800, 1808), (0, 1808)]),  # many characters
]


def assert_same_answers(folder, predictor):
    command = [sys.executable, "-c", WITHOUT_UFET]
    printed = subprocess.check_output(command, input=json.dumps(ASKED).encode(), cwd=folder)
    for (text, spans), (scores, answers) in zip(ASKED, json.loads(printed), strict=True):
        expected = predictor.score([Example(text, *span) for span in spans])
        np.testing.assert_allclose(scores, expected, atol=1e-4)
        assert list(map(list, answers)) == [list(predictor.decide(row)) for row in expected]
    graph = Path(folder, "model.onnx").read_bytes()
    assert not any(path.encode() in graph for path in (str(Path(__file__).parents[2]), sys.prefix))


def test_the_manuals_examples_and_compacts_export(hub, trained, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    printed, variables = run_page("sharing.md", tmp_path, monkeypatch, trained("compact"))
    assert next(iter(printed.values())).startswith("They: ") and len(variables["answers"]) == 2
    assert_same_answers(tmp_path / "exported", Predictor.load(trained("compact"), precision="fp32"))


def test_an_adapters_export_judges_a_list_of_types_the_same(trained, tmp_path):
    # The toy build has no verdicts to teach it to judge, as the ready model does.
    model, header, _ = load_model(trained("adapter"))
    torch.manual_seed(0)
    torch.nn.init.normal_(model.truth.name_bias.weight)
    save_model(path := str(tmp_path / "judge.safetensors"), model, header)
    types = ["/person", "/person/singer", "village: a city", "stream"]
    (tmp_path / "mine.txt").write_text("\n".join(types))
    export_onnx(path, str(tmp_path / "out"), str(tmp_path / "mine.txt"))
    predictor = Predictor.load(path, precision="fp32").with_types(types)
    assert not predictor.always_answers
    assert_same_answers(tmp_path / "out", predictor)


def test_an_export_is_refused_before_anything_is_written(trained, tmp_path):
    with pytest.raises(UfetError, match="a bilstm model has no ONNX form"):
        export_onnx(trained("bilstm"), str(tmp_path))
    (tmp_path / "types.txt").write_text("mine\n")
    for types, cause in ((None, "not replaced"), (str(tmp_path / "types.txt"), "is also an input")):
        with pytest.raises(UfetError, match=cause):
            export_onnx(trained("compact"), str(tmp_path), types)
    assert [path.name for path in tmp_path.iterdir()] == ["types.txt"]
