"""Inspect, export and the dataset card, on one small build that is written directly."""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import astuple
from pathlib import Path

import duckdb
import lxml.html
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from pipelines.dataset.card import dataset_card
from pipelines.export import export_ufet
from pipelines.inspection import inspect_build
from schemas.errors import UfetError
from schemas.labelled import read_labelled, release_source, split_in_name
from schemas.manifest import Manifest, Shard
from schemas.tables import SHARD
from schemas.vocabulary import read_types
from ufet.commands import tools as tool_commands

TYPES = ["person", "location", "city", "doctor", "surgeon", "graphics_card"]
MARKUP = "<script>alert(1)</script> [bold]\x1b[2J"


def row(marked, types, corpus, scores=None):
    start, end = marked.index("{"), marked.index("}") - 1
    text = marked.replace("{", "").replace("}", "")
    return {"text": text, "start": start, "end": end, "types": types, "corpus": corpus, "scores": scores}


ROWS = {
    ("head_word", "train"): [
        row("{The surgeon} can't  come\u00a0( yet ).", ["surgeon"], "gigaword"),
        row(f"{MARKUP} said {{a doctor}}.", ["doctor"], "text"),
        row("An ex-{doctor}’s 🙂 -LRB- note\u2028ends.", ["doctor"], "text"),
    ],
    ("head_word", "dev"): [row("{A graphics card} failed.", ["graphics_card"], "gigaword")],
    ("wiki_definition", "train"): [row("{Paris}ians left.", ["city"], "wikipedia")],
    ("kb", "train"): [row("He saw {Rome}.", ["city", "location"], "figer")],
    ("crowd", "test"): [row("{She} operated.", ["person", "doctor", "surgeon"], "crowd")],
    ("teacher", "train"): [
        row("{He} healed.", ["person", "doctor", "city"], "text", [0.9, 0.7, 0.1]),
        row("{It} fell.", ["city"], "text", [0.2]),
    ],
}


@pytest.fixture
def build(tmp_path):
    return write_build(tmp_path / "build", ROWS)


def write_build(folder, parts, **more):
    shards = []
    for (source, split), rows in parts.items():
        path = f"shards/source={source}/split={split}/part-0.parquet"
        (folder / path).parent.mkdir(parents=True)
        numbered = [{**each, "id": f"{source}-{split}-{number}"} for number, each in enumerate(rows)]
        pq.write_table(pa.Table.from_pylist(numbered, SHARD), folder / path)
        shards.append(Shard(path, source, split, len(rows), dict(Counter(each["corpus"] for each in rows))))
    teacher = {"threshold": 0.7, "files": [shards[-1].path]}
    manifest = Manifest(TYPES, shards, drops={"gigaword: idiom": 7}, teacher=teacher, **more)
    manifest.write(str(folder))
    (folder / "README.md").write_text(dataset_card(manifest))
    return str(folder)


def test_inspect_counts_labels_not_soft_targets(build):
    inspection = inspect_build(build, examples=2)
    assert inspection.rows["head_word"] == {"train": 3, "dev": 1, "test": 0}
    assert list(inspection.top_types.items())[:2] == [("doctor", 4), ("city", 2)]
    assert inspection.bins == {"general": (2, 2), "fine": (2, 2), "ultra_fine": (2, 2)}
    assert inspection.coverage["head_word"] == [0.5, 0.75, 1.0]
    assert inspection.drops == {"gigaword: idiom": 7}
    assert len(inspection.samples["head_word"]) == 2


def test_inspect_filters_and_samples_by_seed(build):
    inspection = inspect_build(build, type_name="Graphics Card")
    assert inspection.corpora == {"gigaword": 1}
    assert inspection.bins["general"] == (0, 2)
    assert inspect_build(build, type_name="city", source="teacher").rows == {}
    drawn = {
        inspect_build(build, None, "head_word", 1, seed=n).samples["head_word"][0].mention for n in range(30)
    }
    assert len(drawn) == 4
    with pytest.raises(UfetError, match="did you mean doctor"):
        inspect_build(build, type_name="docter")


def test_a_phrase_or_an_id_finds_its_rows(build):
    found = inspect_build(build, phrase="A  DOCTOR").samples
    assert [(source, sample.mention) for source in found for sample in found[source]] == [
        ("head_word", "a doctor")
    ]
    assert inspect_build(build, row="kb-train-0").rows == {"kb": {"train": 1, "dev": 0, "test": 0}}
    with pytest.raises(UfetError, match="no row has the id 'kb'"):
        inspect_build(build, row="kb")


def test_each_giver_of_labels_is_set_against_the_teacher(tmp_path):
    def given(marked, *pairs):
        return row(marked, [name for name, _ in pairs], "text") | {"given_by": [by for _, by in pairs]}

    rows = {
        ("head_word", "train"): [
            row("{A doctor} ran.", ["doctor"], "text"),
            row("{A city}.", ["city"], "text"),
        ],
        ("function", "train"): [
            given("{Rome} fell.", ("city", ["a", "b"]), ("person", ["b", "c"])),
            given("{Oslo} won.", ("person", ["a"])),
            given("Oslo won {Rome}.", ("city", ["a"])),
        ],
        ("teacher", "train"): [
            row("{A doctor} ran.", ["person", "doctor"], "text", [0.9, 0.1]),
            row("{Rome} fell.", ["city"], "text", [0.9]),
            given("{Oslo} won.", ("person", ["a"]), ("city", [])) | {"scores": [1, 0.8]},  # lent by a
        ],
    }
    labelled = {"a": 4, "z": 0}
    coverage = [
        {"source": "function", "name": name, "labelled": n, "offered": 10} for name, n in labelled.items()
    ]
    build = write_build(tmp_path, rows, coverage=coverage)
    found = {each.name: astuple(each)[2:] for each in inspect_build(build).labellers}
    assert found == {
        "head_word": (None, 2, 1, 1),
        "a": (0.4, 3, 2, 1),
        "b": (None, 1, 1, 0),
        "c": (None, 1, 1, 1),
        "z": (0, 0, 0, 0),
    }
    page = tmp_path / "page.html"
    arguments = [build, "--conflicts", "--html", str(page)]
    printed = CliRunner().invoke(tool_commands.inspect, arguments, catch_exceptions=False).output
    for text in (printed, page.read_text()):
        assert "teacher: person" in text and "function a" in text and "A city" not in text
        assert "teacher: person, city" not in text


def test_corpus_text_stays_text_on_the_page_and_in_the_terminal(build, tmp_path):
    path = tmp_path / "page.html"
    result = CliRunner().invoke(tool_commands.inspect, [build, "--html", str(path)], catch_exceptions=False)
    assert "[bold]" in result.output
    assert "\x1b" not in result.output
    page = lxml.html.fromstring(path.read_bytes())
    assert not page.xpath("//script | //*[@src or @href]")
    assert "<script>alert(1)</script>" in page.text_content()
    assert "The surgeon" in page.xpath("//mark/text()")
    assert len(page.xpath("//polyline")) == len({source for source, _ in ROWS})


def test_the_page_replaces_only_an_earlier_page(build, tmp_path):
    def inspect_into(path):
        return CliRunner().invoke(tool_commands.inspect, [build, "--html", path])

    assert [inspect_into(str(tmp_path / "page.html")).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "mine.html").write_text("<p>mine")
    assert "not replaced" in str(inspect_into(str(tmp_path / "mine.html")).exception)
    assert "use .html" in str(inspect_into(f"{build}/manifest.json").exception)
    assert Manifest.read(build).types == TYPES and (tmp_path / "mine.html").read_text() == "<p>mine"


def test_a_build_without_rows_can_be_inspected(tmp_path):
    Manifest(TYPES, []).write(str(tmp_path))
    result = CliRunner().invoke(tool_commands.inspect, [str(tmp_path), "--html", str(tmp_path / "page.html")])
    assert (result.exit_code, result.output.splitlines()[0]) == (0, "No rows.")


def test_a_damaged_shard_is_named(build):
    os.truncate(f"{build}/{Manifest.read(build).shards[0].path}", 40)
    with pytest.raises(UfetError, match=r"part-0\.parquet: the shard is damaged"):
        inspect_build(build)


def test_an_export_reads_back_exactly(build, tmp_path):
    out = tmp_path / "export"
    CliRunner().invoke(
        tool_commands.export, [build, "--format", "ufet", "--out", str(out)], catch_exceptions=False
    )
    assert read_types(str(out / "types.txt")) == TYPES
    read_back = {
        (release_source(str(path)) or "crowd", split_in_name(str(path))): list(read_labelled(str(path)))
        for path in out.glob("[!.]*.json")
    }
    assert read_back.keys() == ROWS.keys()
    for (source, split), examples in read_back.items():
        for number, (example, expected) in enumerate(zip(examples, ROWS[source, split], strict=True)):
            assert example.id == f"{source}-{split}-{number}"
            assert (example.text, example.start, example.end) == (
                expected["text"],
                expected["start"],
                expected["end"],
            )
            assert source == "teacher" or list(example.types) == expected["types"]
    taught = json.loads((out / "teacher_train.json").read_text().splitlines()[0])
    assert (taught["y_str"], taught["types"]) == (["person", "doctor"], ["person", "doctor", "city"])
    assert taught["scores"] == pytest.approx([0.9, 0.7, 0.1])
    assert (taught["mention_span"], taught["right_context_token"]) == ("He", ["healed", "."])


def test_a_corpus_left_out_is_gone_even_from_an_earlier_export(build, tmp_path):
    out = tmp_path / "export"
    export_ufet(build, str(out))
    assert export_ufet(build, str(out), ["Gigaword"])["headword_train.json"] == 2
    assert not (out / "headword_dev.json").exists()
    assert not any(b"gigaword" in path.read_bytes() for path in out.iterdir())
    with pytest.raises(UfetError, match="no corpus is called 'gigawrod'"):
        export_ufet(build, str(out), ["gigawrod"])


def test_export_keeps_the_users_files(build, tmp_path):
    out = tmp_path / "export"
    export_ufet(build, str(out))
    for name in ("dev.json", "test.json"):
        (out / name).write_text("mine")
    with pytest.raises(UfetError, match=r"test\.json: exists"):
        export_ufet(build, str(out))
    export_ufet(build, str(out), ["crowd"])
    assert (out / "dev.json").read_text() == (out / "test.json").read_text() == "mine"


def test_export_leaves_the_build_that_it_reads_alone(build):
    Path(build, "types.txt").write_text("".join(f"{name}\n" for name in TYPES))
    for out, cause in ((build, "is also an input"), (f"{build}/shards", "among the shards")):
        with pytest.raises(UfetError, match=cause):
            export_ufet(build, out)
    assert not list(Path(build).rglob("*train.json"))


def test_the_card_states_the_terms_of_the_corpora_in_use(build):
    card = dataset_card(Manifest.read(build))
    assert "| `gigaword` | 2 |" in card
    assert "do not redistribute" in card
    assert "`wikilinks`" not in card


def test_pandas_and_duckdb_open_the_shards(build):
    expected = {key: len(rows) for key, rows in ROWS.items()}
    frame = pandas.read_parquet(f"{build}/shards")
    assert Counter(zip(frame["source"], frame["split"], strict=True)) == expected
    found = duckdb.execute("select source, split from read_parquet(?)", [f"{build}/shards/*/*/*.parquet"])
    assert Counter(found.fetchall()) == expected


def test_datasets_opens_the_shards_alone_and_through_the_card(build, tmp_path):
    # A process of its own, because `datasets` reads these settings when it is imported.
    script = (
        "import json, sys; from datasets import load_dataset as load; top = sys.argv[1]\n"
        "print(json.dumps([d.num_rows for d in (load(top), load(top, 'kb'), load(top + '/shards'))]))"
    )
    settings = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    output = subprocess.check_output([sys.executable, "-c", script, build], env=settings)
    whole, kb, alone = json.loads(output)
    assert (whole, kb) == ({"train": 7, "dev": 1, "test": 1}, {"train": 1})
    assert sum(alone.values()) == 9
