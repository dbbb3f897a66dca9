"""Cache keys follow what decides the rows, and nothing else. Each test edits a copy of the source."""

import shutil
from importlib import metadata

import pytest

from pipelines.versions import labelling_version, mining_version
from schemas import code

FLAGS = ("text", "gigaword", "crowd", "exclude")


@pytest.fixture
def edit(tmp_path, monkeypatch):
    for package in code.PACKAGES:
        ignored = shutil.ignore_patterns("__pycache__", "written", "demo", "*.safetensors")
        shutil.copytree(code.ROOT / package, tmp_path / "source" / package, ignore=ignored)
    monkeypatch.setattr(code, "ROOT", tmp_path / "source")

    def change(name, how):
        path = code.ROOT / name
        assert how(path.read_text()) != path.read_text()
        path.write_text(how(path.read_text()))

    return change


def versions():
    return {flag: mining_version(flag, "spacy") for flag in FLAGS} | {"labelling": labelling_version()}


def changed_since(before):
    return {name for name, version in versions().items() if version != before[name]}


def with_a_constant(source):
    return f"{source}\n_RATE = 0.5\n"


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("extractors/rules/spans.py", {"text", "gigaword"}),
        ("extractors/parsers/fast/network.py", {"text", "gigaword"}),
        ("extractors/readers/gigaword.py", {"gigaword"}),
        ("extractors/parsers/stanza_parser.py", set()),
        ("extractors/rules/namesakes.py", {"labelling"}),
        ("schemas/vocabulary.py", {"crowd", "exclude", "labelling"}),
        ("schemas/data/figer.tsv", {"labelling"}),
        ("pipelines/build/steps/vocabulary.py", {"labelling"}),
        ("pipelines/build/steps/thin.py", {"labelling"}),
        ("pipelines/build/settings.py", {"labelling"}),
        ("pipelines/runners/graph.py", set()),
        ("typing_model/settings.py", set()),
    ],
)
def test_a_change_of_code_reaches_what_that_code_decides(edit, name, changed):
    before = versions()
    edit(name, with_a_constant)
    assert changed_since(before) == changed


def test_another_release_of_a_library_counts_only_if_it_decides_rows(monkeypatch):
    before, version = versions(), metadata.version
    for library, changed in (("pyarrow", set()), ("spacy", {"text", "gigaword"})):
        monkeypatch.setattr(
            metadata, "version", lambda name, newer=library: version(name) + "1" * (name == newer)
        )
        monkeypatch.setattr(code, "_library_version", code._library_version.__wrapped__)
        assert changed_since(before) == changed
        monkeypatch.undo()


def test_a_build_parses_again_after_a_new_rule_and_not_after_new_wording(edit, run_build, out, write):
    flags = ["--text", write.documents("a.jsonl", "The nurse smiled.")]
    run_build(out, *flags)
    for name in ("extractors/rules/mentions.py", "pipelines/build/steps/label.py"):
        edit(name, lambda source: source.replace('"""', '"""Reworded. ', 1))
        edit(name, lambda source: source.replace("\ndef ", "\n\n# A remark.\ndef  ").replace(" = ", "=", 1))
    assert "is up to date" in run_build(out, *flags).output
    edit("pipelines/build/steps/label.py", with_a_constant)
    relabelled = run_build(out, *flags)
    assert "is built" in relabelled.output and relabelled.parsed == 0
    edit("extractors/rules/mentions.py", with_a_constant)
    assert run_build(out, *flags).parsed == 1
