import gzip
import json
import subprocess
import sys

import pytest

from typing_model.mentions import parse_braces


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_help_needs_no_heavy_library():
    script = "import sys, typing_model.commands; print({'torch', 'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_predict_types_every_braced_mention(trained, run):
    sentence = "we met {the singer} near { the village }."
    assert run("predict", trained("bilstm"), sentence).stdout.startswith("the singer: ")
    first, second = map(json.loads, run("predict", trained("bilstm"), sentence, "--json").stdout.splitlines())
    assert second["text"][second["start"] : second["end"]] == second["mention"] == "the village"
    assert "person" in first["types"] and first["scores"] == sorted(first["scores"], reverse=True)


def test_predict_takes_a_list_of_types_as_people_save_it(trained, run, tmp_path):
    (tmp_path / "types.txt").write_bytes("Graphics Card\r\n\r\nperson\r\n".encode("utf-8-sig"))
    result = run("predict", trained("bilstm"), "{the card}", "--types", tmp_path / "types.txt", "--json")
    assert json.loads(result.stdout)["types"] == ["graphics_card"]


def test_files_stream_in_order(trained, toy, run, tmp_path):
    nouns = list(toy.nouns) * 250
    lines = "".join(f"{'old ' * (n % 7)}{{the {noun}}}\r\n\r\n" for n, noun in enumerate(nouns))
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    records = [{"id": 7, "text": "{the firm} saw"}, {"text": "{a} card", "start": 4, "end": 8}]
    inputs = ["--input", tmp_path / "a.txt.gz", "--input", write_lines(tmp_path / "b.jsonl", records)]
    run("predict", trained("attentive"), *inputs, "--out", tmp_path / "out.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    for record, noun in zip(written, [*nouns, "firm", "card"], strict=True):
        assert record["mention"].endswith(noun) and noun in record["types"]
    assert written[-2]["id"] == "7"


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_not_taken_for_a_text_with_braces(indent, trained, run, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps([{"text": "it", "start": 0, "end": 2}], indent=indent))
    result = run("predict", trained("bilstm"), "--input", tmp_path / "in.json", status=1)
    assert "line 1: JSON inside an array" in result.stderr


def test_find_mentions_needs_the_whole_command(trained, run):
    assert "`ufet predict`" in run("predict", trained("bilstm"), "a b", "--find-mentions", status=1).stderr


def test_a_backslash_keeps_a_brace_in_the_text():
    (example,) = parse_braces(r"a\b \{1\} c:\\{the \{x\} card} d")
    assert (example.text, example.mention) == (r"a\b {1} c:\the {x} card d", "the {x} card")


def test_records_keep_their_other_fields(trained, run, tmp_path):
    record = {"Text": "the card", "start": 0.0, "end": 8.0, "id": 7.0, "types": ["gold"], "By": {"a": [1]}}
    source = write_lines(tmp_path / "in.jsonl", [record, {"text": "{it}", "start": None, "end": None}])
    first, second = map(
        json.loads, run("predict", trained("bilstm"), "--input", source, "--json").stdout.splitlines()
    )
    assert "card" in first.pop("types") and first.pop("scores") and second["mention"] == "it"
    located = {"id": "7", "text": "the card", "start": 0, "end": 8, "mention": "the card"}
    assert first == located | {"input_types": ["gold"], "By": {"a": [1]}}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "She left.", "start": 3, "end": 4}', "space"),
        ('{"text": "She left.", "start": 0, "end": 2}', "`end` is inclusive"),
        ('{"text": "😀😀 She left.", "start": 5, "end": 8}', "UTF-16"),
        ('{"sentence": "She left.", "start": 0, "end": 3}', "no `text`"),
        ('{"text": "{She} left.", "end": 3}', "no `start`"),
        ('{"text": "{She} left.", "id": NESTED}', "`id` must be"),
        ('{"text": "{She} left.", "note": NESTED}', "nested too deeply"),
    ],
)
def test_a_bad_last_record_is_refused_before_the_model_loads(line, cause, run, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "{it}"}\n' + line.replace("NESTED", "[" * 900 + "]" * 900))
    error = run("predict", "nowhere", "--input", tmp_path / "in.jsonl", status=1).stderr
    assert "in.jsonl, line 2: " in error and cause in error


def test_a_stray_path_is_refused_by_name(run):
    assert "'b.txt' stands beside" in run("predict", "m", "--input", "a.txt", "b.txt", status=2).stderr
    assert "--input a.txt" in run("predict", "m", "a.txt", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "MODEL", "no mention"], "{braces}"),
        (["predict", "MODEL", "a {b {c}}"], "do not pair up"),
        (["predict", "MODEL", "a { } b"], "from 1 to 1,000 characters"),
        (["predict", "MODEL", "--input", "bad.txt"], "bad.txt, line 2: 'none'"),
        (["predict", "MODEL", "--input", "cut.jsonl"], "cut.jsonl, line 1: not a whole JSON object"),
        (["predict", "MODEL", "--input", "cut.jsonl", "--out", "cut.jsonl"], "is also an input"),
        (["predict", "MODEL", "{a}", "--out", "strange.json"], "holds no predictions"),
        (["predict", "MODEL", "{a}", "--out", "typed.xlsx"], "use .jsonl"),
        (["predict", "MODEL", "{a}", "--device", "abacus"], "device abacus"),
        (["predict", "MODEL", "{a}", "--precision", "int8"], "precision int8 needs"),
        (["predict", "nowhere", "{a}"], "nowhere: no model here"),
        (["predict", "cut.safetensors", "{a}"], "cut.safetensors: damaged"),
        (["train", "--shards", ".", "--out", "m"], "no manifest.json"),
        (["train", "--shards", "SHARDS", "--out", "m", "--vectors", "bad.txt"], "--vectors does not apply"),
        (
            ["train", "--shards", "SHARDS", "--out", "m", "--model", "bilstm", "--vectors", "bad.txt"],
            "line 1",
        ),
        (["train", "--shards", "SHARDS", "--out", "m", "--backbone", "."], "--backbone .: cannot be loaded"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(
    arguments, cause, trained, shards, run, tmp_path, monkeypatch
):
    known = {"MODEL": trained("bilstm"), "SHARDS": shards}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.txt").write_text("{one} here\nnone\n")
    (tmp_path / "cut.jsonl").write_text('{"text": "a {b')
    (tmp_path / "cut.safetensors").write_bytes(b"\x10" * 20)
    write_lines(tmp_path / "strange.json", [{"text": "it", "start": 0, "end": 2, "types": ["yeti"]}])
    result = run(*(known.get(argument, argument) for argument in arguments), status=1)
    assert cause in result.stderr.splitlines()[-1]
