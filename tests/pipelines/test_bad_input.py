"""Broken records, broken files and slips in the command."""

import gzip
import json
import sys
import zipfile

import pytest

GOOD = "".join(json.dumps({"text": f"The nurse smiled {n} times."}) + "\n" for n in range(2, 60))


def test_broken_records_are_set_aside_up_to_a_share(run_build, out, write):
    path = write.text("a.jsonl", GOOD + '{"text": 7}\n{"text\n')
    crowd = write.text("dev.json", '{"text": "He ran.", "start": 0, "end": 99, "types": []}\n')
    built = run_build(out, "--text", path, "--crowd", crowd)
    listed = list(map(json.loads, (out / "broken.jsonl").read_text().splitlines()))
    places = [(str(crowd), "line 1"), (str(path), "line 59"), (str(path), "line 60")]
    assert [(entry["file"], entry["place"]) for entry in listed] == places
    assert f"Set aside {crowd}, line 1: " in built.output and "99" in listed[0]["reason"]
    assert (built.drops["text: broken_record"], built.drops["crowd: broken_record"]) == (2, 1)

    error = run_build(out, "--text", path, "--max-broken-share", 0.02, fails=True)
    assert f"{path}: 2 of 60 records are broken, more than the 2%" in error and "line 59" in error
    path.write_text(GOOD)
    run_build(out, "--text", path)
    assert not (out / "broken.jsonl").exists()


@pytest.mark.parametrize("documents", [1, 3_000], ids=["seen when planning", "seen when mining"])
def test_a_cut_file_fails_the_build_and_other_work_is_kept(run_build, ufet, out, write, documents):
    write.documents("a.jsonl", "The pilot waved.")
    lines = (json.dumps({"id": f"{number:040}", "text": "The judge left."}) for number in range(documents))
    whole = gzip.compress("\n".join(lines).encode())
    cut = write.text("b.jsonl.gz", whole[:-12])
    assert f"{cut}: the file is cut short" in run_build(out, "--text", write.folder, fails=True)
    assert "no manifest.json" in ufet("train", "--shards", out, "--out", out / "model", fails=True)
    cut.write_bytes(whole)
    mended = run_build(out, "--text", write.folder)
    assert (sorted(mended.mentions()), mended.parsed) == (["The judge", "The pilot"], 1)


def test_input_that_gives_nothing_says_why(run_build, out, write):
    error = run_build(out, "--text", write.documents("a.jsonl", "Run away!"), fails=True)
    assert "a.jsonl: gave no example and no entity. No noun phrase" in error
    flags = ["--text", write.documents("b.jsonl", "The pilot waved."), "--types", write.text("t.txt", "city")]
    error = run_build(out, *flags, "--exclude", flags[1], fails=True)
    assert "All was dropped: text: held_out_sentence (1)" in error
    assert not (out / "manifest.json").exists()


def test_one_odd_entry_does_not_fail_a_folder_but_is_refused_by_name(run_build, out, write, tmp_path):
    write.text("r\udce9sum\udce9.txt", "The pilot waved.")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "b.txt").write_text("The judge left.")
    (write.folder / "more").symlink_to(tmp_path / "elsewhere")
    (write.folder / "gone.txt").symlink_to(tmp_path / "nowhere")
    with zipfile.ZipFile(write.folder / "minutes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("minutes.txt", "The clerk wept.")
    letter = "The waiter left the café.\n\n" * 9
    write.text("letter.txt", letter.encode("cp1252"))
    write.text("late.txt", (("-" * 9_000 + "\n\n") * 9 + letter).encode("cp1252"))
    built = run_build(out, "--text", write.folder)
    assert sorted(built.mentions()) == ["The judge", "The pilot"]
    for name in ("gone.txt", "minutes.zip", "letter.txt", "late.txt"):
        assert name in built.output and name in run_build(out, "--text", write.folder / name, fails=True)


def test_other_files_in_a_folder_are_skipped_and_listed(run_build, out, write):
    write.labelled("train.json", ("{She} ran.", "person"))
    licence = write.text("LICENSE", "Use it as you please.")
    assert f"Skipped {licence}" in run_build(out, "--crowd", write.folder).output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Nothing to build from"),
        ("--text nowhere", "nowhere: no such file or folder"),
        ("--text *.csv", "*.csv: no such file or folder"),
        ("--text nfs4://host/a", "nfs4://host/a: Protocol not known"),
        ("--wikipedia a.jsonl", "a.jsonl: not a"),
        ("--gigaword .", "holds no file for --gigaword"),
        ("--crowd gold.json", "gold.json:train (or :dev, :test)"),
        ("--text a.jsonl --types nowhere", "nowhere: no such file"),
        ("--text a.jsonl --ontology onto", "onto: no such file; the built-in ontologies are"),
        ("--text a.jsonl --dev-share 0.6 --test-share 0.6", "add up to more than 1"),
        ("--text a.jsonl --out a.jsonl", "a.jsonl: is a file, where a folder is needed"),
        ("--text a.jsonl --out a.jsonl/below", "below: cannot be written"),
        ("--text a.jsonl --cache a.jsonl", "cannot be written"),
        ("--text a.jsonl --no-links gold.json", "gold.json: no option takes this"),
        ("--text a.jsonl --dev-share 0 gold.json", "gold.json: no option takes this"),
        ("--text a.jsonl --direct_num_workers=1 gold.json", "gold.json: neither ufet nor Beam"),
        ("--text=a.jsonl nowhere", "nowhere: no such file or folder"),
        ("--text a.jsonl --types a.txt --types b.txt", "--types takes one file"),
        ("--wikipeda a.jsonl", "Did you mean --wikipedia?"),
        ("--text a.jsonl --direct_num_worker=2", "Did you mean --direct_num_workers?"),
        ("--text a.jsonl --direct_num_workers two", "invalid int value"),
        ("--text a.jsonl --runner Dataflwo", "Beam refused its options"),
        ("--text a.jsonl --runner DataflowRunner", "Dataflow's workers cannot reach a local path"),
    ],
)
def test_a_slip_gets_one_clear_line(run_build, out, write, monkeypatch, arguments, message):
    write.documents("a.jsonl", "The pilot waved.")
    write.labelled("gold.json", ("{She} ran.", "person"))
    monkeypatch.chdir(write.folder)
    assert message in run_build(out, *arguments.split(), fails=True)


def test_dask_is_needed_only_by_its_runner(run_build, out, write, monkeypatch):
    for name in [name for name in sys.modules if ".runners.dask" in name]:
        monkeypatch.delitem(sys.modules, name)
    for name in ("dask", "dask.bag", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    flags = ["--text", write.documents("a.jsonl", "The pilot waved.")]
    assert "ufet[dask]" in run_build(out, *flags, "--runner", "DaskRunner", fails=True)
    assert run_build(out, *flags, "--direct_num_workers", 1).mentions() == ["The pilot"]
