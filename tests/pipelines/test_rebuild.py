"""Building into a folder again: what is noticed, what is reused, and what is never touched."""

import json
import os
import runpy
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from pipelines.build.plan import Plan
from pipelines.build.run import build_dataset, steps
from pipelines.build.settings import BuildSettings
from pipelines.dataset.clean import clean
from pipelines.runners.launch import run_job
from schemas.errors import UfetError
from schemas.lock import lock_folder
from schemas.manifest import Manifest
from ufet.commands.clean import clean as clean_command

NURSE, PILOT, JUDGE = "The nurse smiled.", "The pilot waved.", "The judge left."
RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def corpus(write):
    write.documents("a.jsonl", NURSE)
    write.documents("b.jsonl", PILOT)
    return ["--text", write.folder]


def snapshot(folder):
    paths = list(folder.glob("[!.]*/**/*.parquet"))
    assert paths
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


def ufet_clean(*arguments):
    return CliRunner().invoke(clean_command, list(map(str, arguments)), catch_exceptions=False).output


def laid_out(out, **options):
    """A job as the launcher hands it to a runner."""
    plan = Plan(BuildSettings.of(out=out, **options))
    return plan.lay_out(plan.folder.manifest()).job


@pytest.fixture
def teach(ufet, read_build, tmp_path):
    """With the stored model of the first release."""
    released = runpy.run_path(RELEASED / "test_stored_files.py")
    teacher = released["write_model"](json.loads((RELEASED / "models-1/bilstm.json").read_text()), tmp_path)

    def run(out, *flags):
        ufet("teach", "--teacher", teacher, "--shards", out, *flags)
        rows = read_build(out).select(source="teacher")
        assert rows
        return rows

    return run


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
    assert not removed.strays()


def test_mining_outlasts_a_forgotten_input_until_the_user_cleans(run_build, out, corpus, write):
    run_build(out, *corpus)
    only_a = ["--text", write.folder / "a.jsonl"]
    assert run_build(out, *only_a).mentions() == ["The nurse"]
    assert run_build(out, *corpus).parsed == 0
    assert "nothing to free" in ufet_clean(out)

    run_build(out, *only_a)
    before = snapshot(out)
    assert "Would free" in ufet_clean(out, "--dry-run") and snapshot(out) == before
    sizes = {path: path.stat().st_size for path in out.rglob("*") if path.is_file()}
    (freed,) = clean(out)
    gone = [size for path, size in sizes.items() if not path.exists()]
    assert (freed.files, freed.size) == (len(gone), sum(gone))
    assert "is up to date" in run_build(out, *only_a).output
    assert run_build(out, *corpus).parsed == 1


def test_teacher_rows_outlast_a_forgotten_input_until_the_user_cleans(run_build, teach, out, write):
    one = ["--text", write.documents("a.jsonl", "The nurse smiled at the man with the old dog.")]
    both = [*one, write.documents("b.jsonl", "The pilot waved at the girl in the red coat.")]
    run_build(out, *both)
    teach(out, "--rows", 1)
    taught = teach(out, "--rows", 2)
    forgotten = run_build(out, *one)
    assert "set aside" in forgotten.output
    assert not forgotten.select(source="teacher") and not forgotten.strays()
    back = run_build(out, *both)
    assert (back.select(source="teacher"), back.strays(), back.manifest.notes) == (taught, set(), [])
    assert run_build(out, *both, "--shard-rows", 50).select(source="teacher") == taught

    run_build(out, *one)
    assert "teacher rows that were set aside" in ufet_clean(out)
    assert not run_build(out, *both).select(source="teacher")


def test_one_dataset_never_removes_the_files_of_another(run_build, out, write, tmp_path):
    a, b = (["--text", write.documents(f"{n}.jsonl", text)] for n, text in enumerate([NURSE, PILOT]))
    others = {out / "shards": b, tmp_path / "two": [*b, "--cache", out]}
    for folder, flags in others.items():
        run_build(folder, *flags)
    run_build(out, *a)
    assert clean(out) == []
    for folder, flags in others.items():
        assert "is up to date" in run_build(folder, *flags).output

    run_build(tmp_path / "two", *a, "--cache", out)
    assert clean(out) == clean(tmp_path / "two") == []  # the second gives up its claim
    assert len(clean(out)) == 1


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


def test_another_parser_parses_again(run_build, out, corpus):
    assert run_build(out, *corpus).manifest.parser["arithmetic"] == "int16"
    stock = run_build(out, *corpus, "--parser-arithmetic", "fp32")
    assert (stock.parsed, stock.manifest.parser["arithmetic"]) == (2, "fp32")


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
    assert after.strays() and all(path.startswith(".ufet/") for path in after.strays())


def test_a_file_that_changes_while_it_is_read_is_not_trusted(run_build, out, write):
    path = write.documents("a.jsonl", NURSE)
    job = laid_out(out, text=path)
    write.documents("a.jsonl", f"{PILOT} {JUDGE}")
    with pytest.raises(UfetError, match=r"a\.jsonl: changed while it was read"):
        run_job(job, steps(), (), 1)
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
    with lock_folder(str(out)):
        assert "another ufet job is writing here" in run_build(out, *corpus, fails=True)
        assert not list(out.glob("[!.]*"))
    assert len(run_build(out, *corpus).rows) == 2


def test_tasks_that_run_twice_do_not_double_rows(read_build, out, demo, demo_build):
    """As when a worker is lost just before it writes a task's marker, and the runner tries the task again."""
    inputs = {"gigaword": demo / "news", "wikipedia": demo / "wikipedia.xml", "crowd": demo / "crowd"}
    job = laid_out(out, **inputs, shard_rows=200, dev_share=0.2, test_share=0.2)
    for step in steps():
        tasks = list(step.plan(job))
        for task in tasks:
            earlier = set(out.rglob("*.json"))
            step.run(job, task)
            markers = set(out.rglob("*.json")) - earlier
            assert markers
            for marker in markers:
                marker.unlink()
            step.run(job, task)
            step.run(job, task)
            assert list(step.plan(job)) == tasks  # a runner may also plan again, when some are done
    built = read_build(out)
    assert (built.rows, built.drops) == (demo_build.rows, demo_build.drops)


def test_the_pipeline_commits_without_its_launcher_but_not_over_a_later_build(
    run_build, read_build, out, write
):
    a, b = write.documents("a.jsonl", NURSE), write.documents("b.jsonl", PILOT)
    run_build(out, "--text", a)
    first, late = laid_out(out, text=b), laid_out(out, text=[a, b])
    run_job(first, steps(), (), 1)
    assert read_build(out).mentions() == ["The pilot"] and len(list(out.glob("shards/*/*/*"))) == 1
    with pytest.raises(UfetError, match="another job built here"):
        run_job(late, steps(), (), 1)
    assert "is up to date" in run_build(out, "--text", b).output and not read_build(out).strays()


def test_python_takes_the_commands_options_as_keywords(run_build, out, corpus, write):
    result = build_dataset(out, text=write.folder, dev_share=0, types=None)
    assert (result.manifest, result.parsed_units) == (Manifest.read(str(out)), 2)
    assert "is up to date" in run_build(out, *corpus, "--dev-share", 0).output
    for options, message in [
        ({"max_per_typ": 1}, "Did you mean max_per_type"),
        ({"shard_rows": 0}, "--shard-rows takes a whole number of 1 or more"),
        ({"dev_share": "0.1"}, "--dev-share takes a number from 0 to 1"),
        ({"beam_options": ["--runer=Dask"]}, "Did you mean --runner"),
    ]:
        with pytest.raises(UfetError, match=message):
            build_dataset(out, text=write.folder, **options)
