"""Building into a folder again: what is noticed, what is reused, and what is never touched."""

import os
import shutil
from dataclasses import replace

import pytest

from pipelines.build import inputs
from pipelines.build import run as build
from pipelines.build.steps import mine
from pipelines.dataset.folder import BuildFolder
from schemas import files

NURSE, PILOT, JUDGE = "The nurse smiled.", "The pilot waved.", "The judge left."


@pytest.fixture
def corpus(write):
    write.documents("a.jsonl", NURSE)
    write.documents("b.jsonl", PILOT)
    return ["--text", write.folder]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.glob("[!.]*/**/*.parquet")}


def test_the_same_command_changes_nothing(run_build, out, corpus, write):
    first, before = run_build(out, *corpus), snapshot(out)
    os.utime(write.folder / "a.jsonl", (0, 0))
    again = run_build(out, *corpus)
    assert (first.parsed, again.parsed) == (2, 0) and "is up to date" in again.output
    assert snapshot(out) == before and again.manifest == first.manifest


def test_changed_added_and_removed_inputs_are_noticed(run_build, out, corpus, write):
    run_build(out, *corpus)
    path = write.folder / "a.jsonl"
    times = path.stat()
    write.documents("a.jsonl", NURSE.replace("nurse", "mayor"))  # of the same size, and then the same time
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    changed = run_build(out, *corpus)
    assert (sorted(changed.mentions()), changed.parsed) == (["The mayor", "The pilot"], 1)
    write.documents("c.jsonl", JUDGE)
    added = run_build(out, *corpus)
    assert (len(added.rows), added.parsed) == (3, 1)
    path.unlink()
    removed = run_build(out, *corpus)
    assert (sorted(removed.mentions()), removed.parsed) == (["The judge", "The pilot"], 0)
    assert not removed.strays() and len(list(out.glob("mentions/*.parquet"))) == 2


def test_another_vocabulary_ontology_or_filter_parses_nothing(run_build, out, corpus, write, tmp_path):
    fingerprints = {run_build(out, *corpus).manifest.fingerprint}
    types = tmp_path / "types.txt"
    for content, flags in [
        ("nurse", ["--types", types]),
        ("pilot", ["--types", types]),
        ("", ["--ontology", "figer"]),
        ("", ["--dev-share", 0.5]),
    ]:
        types.write_text(content)
        built = run_build(out, *corpus, *flags)
        assert built.parsed == 0 and not built.strays()
        assert not content or built.mentions() == [f"The {content}"]
        fingerprints.add(built.manifest.fingerprint)
    assert len(fingerprints) == 5


def test_another_parser_or_rule_version_parses_again(run_build, out, corpus, monkeypatch):
    assert run_build(out, *corpus).manifest.parser["arithmetic"] == "int16"
    stock = run_build(out, *corpus, "--parser-arithmetic", "fp32")
    assert (stock.parsed, stock.manifest.parser["arithmetic"]) == (2, "fp32")
    for module in ("pipelines.build.run", "pipelines.build.inputs"):
        monkeypatch.setattr(f"{module}.mining_version", lambda: "a later release")
    assert run_build(out, *corpus, "--parser-arithmetic", "fp32").parsed == 2


def test_datasets_share_a_cache(run_build, corpus, write, tmp_path):
    cache = ["--cache", tmp_path / "cache"]
    whole = run_build(tmp_path / "whole", *corpus, *cache)
    part = run_build(tmp_path / "part", "--text", write.folder / "a.jsonl", *cache)
    assert (whole.parsed, part.parsed, part.mentions()) == (2, 0, ["The nurse"])
    assert not (tmp_path / "part" / "mentions").exists()
    assert "up to date" in run_build(tmp_path / "whole", *corpus, *cache).output
    shutil.rmtree(tmp_path / "cache")  # `teach` would need it
    assert run_build(tmp_path / "whole", *corpus, *cache).parsed == 2


@pytest.mark.parametrize(
    ("pattern", "parsed"), [("shards/*/*/*.parquet", 0), ("mentions/*.parquet", 1), ("types.txt", 0)]
)
def test_a_cut_or_missing_file_is_restored(run_build, out, corpus, pattern, parsed):
    first = run_build(out, *corpus)
    path = next(out.glob(pattern))
    content = path.read_bytes()
    path.write_bytes(content[:-9]) if path.suffix == ".parquet" else path.unlink()
    again = run_build(out, *corpus)
    assert (path.read_bytes(), again.rows, again.parsed) == (content, first.rows, parsed)


def test_a_failed_rebuild_leaves_the_earlier_build(run_build, read_build, out, corpus, write):
    first, types = run_build(out, *corpus), (out / "types.txt").read_text()
    write.documents("a.jsonl", JUDGE)
    write.text("c.jsonl", '{"text": "It is fine."}\n' + "{broken\n" * 3)
    assert "c.jsonl: 3 of 4 records are broken" in run_build(out, *corpus, fails=True)
    after = read_build(out)
    assert (after.manifest, after.rows, (out / "types.txt").read_text()) == (
        first.manifest,
        first.rows,
        types,
    )
    assert not any(path.startswith("shards/") for path in after.strays())


def test_a_file_that_changes_while_it_is_read_is_not_trusted(run_build, out, write, monkeypatch):
    path, plan_pieces = write.documents("a.jsonl", NURSE), inputs.plan_pieces

    def plan_then_edit(*arguments):
        write.documents("a.jsonl", PILOT)
        return plan_pieces(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(inputs, "plan_pieces", plan_then_edit)
        assert "a.jsonl: changed while it was read" in run_build(out, "--text", path, fails=True)
    write.documents("a.jsonl", NURSE)
    assert run_build(out, "--text", path).mentions() == ["The nurse"]


def test_the_users_files_are_never_removed_or_replaced(run_build, out, corpus, write):
    first = run_build(out, *corpus)
    beside_shard = (out / first.manifest.shards[0].path).with_name("part-0.parquet")
    names = ["notes.txt", "README.md", "broken.jsonl", "mentions/mine.parquet", "entities/ufet-1.parquet"]
    own = [beside_shard, *(out / name for name in names)]
    for path in own:
        path.write_text("mine")
    assert run_build(out, "--crowd", write.labelled("dev.json", ("{She} ran.", "person"))).mentions() == [
        "She"
    ]
    assert [path.read_text() for path in own] == ["mine"] * len(own)


@pytest.mark.parametrize(("name", "content"), [("types.txt", "nurse\n"), ("manifest.json", '{"mine": 1}')])
def test_a_file_in_the_way_stops_the_build(run_build, out, corpus, name, content):
    out.mkdir()
    (out / name).write_text(content)
    assert str(out / name) in run_build(out, *corpus, fails=True)
    if name == "types.txt":
        assert run_build(out, *corpus, "--types", out / name).mentions() == ["The nurse"]
    assert (out / name).read_text() == content


def test_the_output_may_lie_inside_an_input_folder(run_build, corpus, write):
    run_build(write.folder / "out", *corpus)
    assert "is up to date" in run_build(write.folder / "out", *corpus).output


def test_a_second_build_is_kept_out_while_one_writes(run_build, out, corpus):
    with BuildFolder(str(out)).locked("the first"):
        assert "another ufet job is writing here" in run_build(out, *corpus, fails=True)
        assert not list(out.glob("[!.]*"))
    assert len(run_build(out, *corpus).rows) == 2


def test_tasks_that_run_twice_do_not_double_rows(run_build, out, demo_build, demo_flags, monkeypatch):
    """As when a worker is lost just before it writes a task's marker, and the runner tries the task again."""

    def twice(step):
        def run(job, task):
            with monkeypatch.context() as patch:
                patch.setattr(files, "write_json", lambda path, value: None)
                step.run(job, task)
            step.run(job, task)
            step.run(job, task)

        def plan(job):
            tasks = list(step.plan(job))
            if step.run is mine.run:  # and plans again, when some are done
                run(job, tasks[0])
            assert list(step.plan(job)) == tasks
            return tasks

        return replace(step, plan=plan, run=run)

    steps = build.steps()
    monkeypatch.setattr(build, "steps", lambda: list(map(twice, steps)))
    built = run_build(out, *demo_flags)
    assert (built.rows, built.drops) == (demo_build.rows, demo_build.drops)
