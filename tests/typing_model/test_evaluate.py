import json
import shutil

import lxml.html
import pyarrow.parquet as pq
import pytest

from schemas.errors import UfetError
from typing_model.evaluation.run import evaluate, score
from typing_model.prediction.predictor import Predictor


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def gold(toy, tmp_path):
    return write_lines(tmp_path / "dev.json", toy.rows(30, seed=5))


def test_evaluate_writes_predictions_that_score_the_same(trained, gold, toy, run, tmp_path):
    outputs = ["--predictions", tmp_path / "choi.json", "--scores", tmp_path / "scores.parquet"]
    report = json.loads(run("evaluate", trained("bilstm"), gold, "--threshold", 0, "--json", *outputs).stdout)
    scored = json.loads(run("score", tmp_path / "choi.json", "--json").stdout)
    assert report["recall"] == 1 and 0 < report["precision"] < 1 and report["threshold"] == 0
    # The three gold types lead; any that tie take the worst of their places.
    assert 0.333 < report["mrr"] < 0.612
    for part in ("general", "fine", "ultra_fine"):
        assert scored[part]["f1"] == report[part]["f1"]
    assert (scored["f1"], scored["micro_f1"]) == (report["f1"], report["micro_f1"])
    table = pq.read_table(tmp_path / "scores.parquet")
    assert json.loads(table.schema.metadata[b"types"]) == toy.types
    assert [len(row) for row in table["scores"].to_pylist()] == [len(toy.types)] * 30
    rows = toy.rows(30, seed=5)
    for saved in (table.to_pylist(), json.loads((tmp_path / "choi.json").read_text()).values()):
        assert [(row["text"], row["mention"]) for row in saved] == [
            (row["text"], row["text"][row["start"] : row["end"]]) for row in rows
        ]


def test_the_threshold_is_tuned_on_the_file_given(trained, gold, toy, run, tmp_path):
    generous = write_lines(tmp_path / "all.json", toy.rows(10, label=lambda noun: toy.types))
    own, tuned = (
        json.loads(run("evaluate", trained("bilstm"), gold, "--json", *more).stdout)
        for more in ([], ["--tune-on", generous])
    )
    assert own["f1"] > 0.95 and tuned["threshold"] < own["threshold"] and tuned["precision"] < 0.5
    assert "ultra-fine" in run("evaluate", trained("bilstm"), gold).stdout


def test_tuning_leaves_out_the_sentences_of_the_gold_file(trained, gold, toy, run, tmp_path):
    leaked = toy.rows(10, seed=5, label=lambda noun: toy.types)
    command = ["evaluate", trained("bilstm"), gold, "--json", "--tune-on", tmp_path / "tune.json"]
    write_lines(tmp_path / "tune.json", leaked)
    assert "all of its sentences" in run(*command, status=1).stderr
    write_lines(tmp_path / "tune.json", leaked + toy.rows(10, seed=6))
    result = run(*command)
    assert "left out 1" in result.stderr and json.loads(result.stdout)["precision"] > 0.9


def test_an_ultra_fine_model_is_scored_on_ontonotes_through_the_mapping(trained, toy, run, tmp_path):
    paths = {"singer": ["/person", "/person/artist", "/person/artist/music"], "card": ["/other"]}
    rows = [row for row in toy.rows(30, label=paths.get) if row["types"] == paths["singer"]]
    report = json.loads(
        run("evaluate", trained("bilstm"), write_lines(tmp_path / "g.json", rows), "--json").stdout
    )
    assert report["recall"] == report["ultra_fine"]["recall"] == 1 and report["accuracy"] > 0.5


def test_outputs_replace_only_their_own_kind(trained, gold, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["evaluate", shutil.copytree(trained("bilstm"), "m"), gold]
    for _ in range(2):
        run(*command, "--predictions", "p.json", "--scores", "s", "--html", "page.html")
    (tmp_path / "theirs.json").write_text(json.dumps({"1": {"gold": ["a"], "pred": ["a"]}}, indent=2))
    (tmp_path / "mine.html").write_text("<p>mine")
    (tmp_path / "link.json").symlink_to(gold)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for arguments, cause in [
        (["--predictions", "link.json"], "is also an input"),
        (["--predictions", "theirs.json"], "not replaced"),
        (["--predictions", "m/training.json"], "not replaced"),
        (["--predictions", "s"], "not replaced"),
        (["--html", "mine.html"], "not replaced"),
        (["--scores", "m/model.safetensors"], "use .parquet"),
        (["--scores", "both", "--html", "both"], "the same file"),
    ]:
        assert cause in run(*command, *arguments, status=1).stderr
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_predictions_on_standard_output_stay_one_json_object(trained, gold, run):
    result = run("evaluate", trained("bilstm"), gold, "--predictions", "-")
    assert len(json.loads(result.stdout)) == 30 and "strict accuracy" in result.stderr


def test_with_a_list_of_types_the_other_mentions_have_none(trained, toy, capsys):
    rows, predictor = toy.rows(40, seed=5), Predictor.load(trained("bilstm"))
    own = predictor.threshold
    others = sum(not {"singer", "boxer"} & set(row["types"]) for row in rows)
    silent, generous = (evaluate(predictor, rows, types=["Singer", "boxer"], threshold=t) for t in (1, 0))
    assert silent["typeless_examples"] == others > 0 and "list of types lacks" in capsys.readouterr().err
    assert generous["typeless_accuracy"] == 0 and generous["first_type_accuracy"] == (40 - others) / 40
    assert predictor.threshold == own
    with pytest.raises(UfetError, match="is in the list of types"):
        evaluate(predictor, rows, types=["river"])


def test_types_that_training_never_had_are_scored_apart(trained, toy):
    rows = toy.rows(10, label=lambda noun: [noun, "river"])
    report = evaluate(trained("bilstm"), rows, threshold=0)["by_frequency"]
    assert report["never"]["recall"] == 1 and report["never"]["precision"] == pytest.approx(1 / 3)


def test_several_models_get_files_of_their_own_that_compare_the_same(trained, toy, run, tmp_path):
    gold = write_lines(tmp_path / "g.json", toy.rows(30, label=lambda noun: [noun, "person"]))
    models = [
        shutil.copytree(trained(name), tmp_path / folder)
        for name, folder in [("bilstm", "a/seed-0"), ("attentive", "a/seed-1"), ("attentive", "b")]
    ]
    options = ["--predictions", tmp_path / "p.json", "--threshold", 0.02]
    report = json.loads(run("evaluate", *models, gold, *options, "--json").stdout)
    paths = [tmp_path / f"p.{name}.json" for name in ("a-seed-0", "a-seed-1", "b")]
    scored = score(paths)
    assert [len(system["runs"]) for system in scored["systems"].values()] == [2, 1]
    assert len({run["f1"] for run in report["runs"].values()}) == 2
    for ours, theirs in zip(report["comparisons"], scored["comparisons"], strict=True):
        assert (ours["difference"], ours["interval"]) == (theirs["difference"], theirs["interval"])
    assert "Paired bootstrap against" in run("score", *paths).stdout


def test_the_page_shows_errors_as_text_and_loads_nothing(trained, toy, tmp_path):
    rows = toy.rows(10, seed=5)
    rows[3] |= {"text": rows[3]["text"] + " <script>1 & 2</script>", "types": ["<b>yeti"]}
    evaluate([trained("bilstm"), trained("attentive")], rows, html=tmp_path / "page.html")
    page = lxml.html.fromstring((tmp_path / "page.html").read_bytes())
    assert not page.xpath("//script | //link | //*[@src or @href]") and len(page.xpath("//polyline")) == 4
    sentence, gold, _ = page.xpath("(//table[@class='errors'])[1]/tr[2]/td")
    assert (sentence.text_content(), gold.text_content()) == (rows[3]["text"], "<b>yeti")
    assert page.xpath("(//tr[td[1]='<b>yeti'])[1]/td/text()")[1:] == ["0", "1", "0", "0.0", "0.0", "0.0"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "MODEL", "missing.json"], "missing.json: no such file"),
        (["evaluate", "MODEL", "strange.json"], "such as yeti"),
        (["evaluate", "MODEL", "MODEL", "strange.json"], "is named twice"),
        (["evaluate", "MODEL", "strange.json", "strange.json"], "strange.json: no model here"),
        (["score", "strange.json"], 'needs "gold" and "pred"'),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(arguments, cause, trained, run, tmp_path, monkeypatch):
    arguments = [trained("bilstm") if argument == "MODEL" else argument for argument in arguments]
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "strange.json", [{"text": "it", "start": 0, "end": 2, "types": ["yeti"]}])
    assert cause in run(*arguments, status=1).stderr.splitlines()[-1]
