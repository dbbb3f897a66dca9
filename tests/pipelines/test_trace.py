"""From a row back to its input, and from a sentence to what became of it."""

import json
from pathlib import Path

from extractors.readers import units
from pipelines.build.why import REASONS, why_no_row
from pipelines.dataset.trace import origin_of


def test_a_row_leads_back_to_its_line_in_any_unit(run_build, out, write, monkeypatch):
    monkeypatch.setattr(units, "UNIT_BYTES", 400)
    lines = [json.dumps({"text": f"The pilot waved at gate {number}."}) for number in range(30)]
    lines[25] = "{broken"
    write.text("notes/2024/a.jsonl", "\n".join(lines))
    write.text("notes/2025/a.txt", "".join(f"The nurse left ward {number}.\n\n" for number in range(40)))
    crowd = write.labelled("train.json", ("{She} ran.", "person"), ("{He} sat.", "person"))
    built = run_build(out, "--text", write.folder / "notes", "--crowd", crowd)
    assert built.parsed > 4
    assert {row["file"] for row in built.rows} == {"2024/a.jsonl", "2025/a.txt", "train.json"}
    for row in built.rows:
        path, place = origin_of(built.manifest, row)
        assert row["text"] in Path(path).read_text().splitlines()[int(place.removeprefix("line ")) - 1]
    assert json.loads((out / "broken.jsonl").read_text())["place"] == "line 26"
    (fate,) = (
        fate for fate in why_no_row(str(out), "The nurse left ward 39.") if fate.mention == "The nurse"
    )
    assert (fate.path, fate.place) == (str(write.folder / "notes/2025/a.txt"), "line 79")


def test_each_mention_has_its_reason(run_build, out, write):
    judges = [f"{who} smiled {n} times." for who in ("The judge", "A judge", "One judge") for n in (2, 3)]
    sentences = [*judges, "She fed the dog in fact.", "The clerk wept.", *["The nurse left."] * 2]
    flags = [
        "--types",
        write.text("types.txt", "judge\nnurse\nclerk"),
        "--max-per-mention",
        1,
        "--max-per-type",
        2,
    ]
    flags += ["--exclude", write.text("secret.txt", "The clerk wept.")]
    run_build(out, "--text", write.documents("a.jsonl", *sentences), *flags)

    def reasons(sentence):
        fates = why_no_row(str(out), sentence)
        assert all(fate.reason in REASONS for fate in fates)
        return sorted((fate.mention, fate.reason) for fate in fates)

    assert reasons("she fed the dog, in fact") == [
        ("She", "no_rule"),
        ("fact", "idiom"),
        ("the dog", "not_in_vocabulary"),
    ]
    assert reasons("It rained. The clerk wept.") == [("The clerk", "held_out_sentence")]
    assert reasons("nurse left") == [("The nurse", "duplicate"), ("The nurse", "row")]
    capped = sorted(reason for mention, reason in reasons("judge smiled") if "judge" in mention)
    assert capped == ["mention_cap"] * 2 + ["row"] * 2 + ["type_cap"] * 2
    assert reasons("Nobody mined this.") == []


def test_a_folder_of_the_first_format_has_reasons_but_no_places():
    fates = why_no_row(str(Path(__file__).parents[1] / "released" / "shards-1"), "e")
    assert "row" in {fate.reason for fate in fates} and {(fate.path, fate.place) for fate in fates} == {
        (None, None)
    }
