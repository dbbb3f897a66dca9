"""The user's own types, names and labelling functions."""

import gzip
import re
from dataclasses import replace

import pytest

from pipelines.build.knowledge import Mention
from pipelines.build.knowledge.gazetteer import ENTRY, Gazetteer, read_entries
from pipelines.build.plan import Plan
from pipelines.build.settings import BuildSettings
from schemas import files, parquet
from schemas.code import ROOT
from schemas.ontology import load_ontology

TEXT = [
    "Turkey joined the alliance.",
    "The cook roasted a turkey.",
    "Intel hired Ann Lee.",
    "She left New York City.",
    "The surgeon operated on the boy.",
]
FUNCTIONS = """\
from pathlib import Path

VERBS = set(Path(__file__).with_name("verbs.txt").read_text().split())

def helper(mention):
    return mention.after.split()[0]

def label_by_verb(mention):
    return helper(mention) in VERBS and ["Medical Doctor", "person"]

def label_by_head(mention):
    if "surgeon" in mention.nouns or mention.text == "She":
        return "person"
"""


@pytest.fixture
def corpus(write):
    return ["--text", write.documents("a.jsonl", *TEXT), "--dev-share", 0, "--test-share", 0]


def givers(built, source):
    rows = built.select(source=source)
    by_type = (dict(zip(row["types"], row["given_by"], strict=True)) for row in rows)
    return dict(zip(built.mentions(source=source), by_type, strict=True))


def test_types_that_no_head_word_has_leave_a_folder_to_teach(run_build, out, corpus, write):
    flags = [*corpus, "--types", write.text("mine.txt", "medic: a doctor or a nurse\nbenefit program\n")]
    built = run_build(out, *flags)
    assert built.rows == [] and "`ufet teach` labels them" in built.output
    assert built.manifest.descriptions == {"medic": "a doctor or a nurse"} and built.manifest.mention_files
    assert "is up to date" in run_build(out, *flags).output


def test_gazetteers_label_whole_mentions_without_parsing(run_build, out, corpus, write):
    run_build(out, *corpus)
    places = write.text(
        "places.tsv", "Turkey\tcountry, Member State\nNew York\tstate\nShe\tfilm\nlee\tside\n"
    )
    more = write.text("more.csv", "Turkey,country\nIntel,chip maker\nturkey,bird\n")
    built = run_build(out, *corpus, "--gazetteer", places, more)
    assert built.parsed == 0 and {"member_state", "chip_maker"} <= set(built.manifest.types)
    assert givers(built, "gazetteer") == {
        "Turkey": {"country": ["more.csv", "places.tsv"], "member_state": ["places.tsv"]},
        "a turkey": {"bird": ["more.csv"]},
        "Intel": {"chip_maker": ["more.csv"]},
    }
    coverage = [(entry["name"], entry["labelled"], entry["offered"]) for entry in built.manifest.coverage]
    assert coverage == [("more.csv", 3, 10), ("places.tsv", 1, 10)] and "30.0%" in built.output

    built = run_build(out, *corpus, "--gazetteer", more, "--types", write.text("types.txt", "country\n"))
    assert built.types() == {"Turkey": ["country"]}
    assert built.manifest.unknown_labels == {str(more): {"chip_maker": 1, "bird": 1}}
    built = run_build(
        out, *corpus, "--gazetteer", more, "--ontology", "figer", "--exclude", write.text("x.txt", TEXT[1])
    )
    assert built.types(source="gazetteer") == {"Turkey": ["/location", "/location/country"]}


def matches(path, *marked):
    """Each is a kind, and a sentence with its {mention}."""
    with parquet.table_writer(f"{path}.parquet", ENTRY) as writer:
        for table in read_entries(str(path), lambda place, reason: pytest.fail(f"{place}: {reason}")):
            writer.write(table)
    mentions = []
    for kind, text in marked:
        start, end, sentence = text.index("{"), text.index("}") - 1, re.sub("[{}]", "", text)
        mentions.append(Mention(sentence[start:end], "", kind, (), sentence, start, end, "text", ""))
    return dict(Gazetteer("", "", f"{path}.parquet").label(mentions))


@pytest.mark.parametrize(
    "content",
    [
        b"Paris, Texas\tcity, place\nL'Or\xc3\xa9al\tcompany\n",
        gzip.compress(
            '\ufeff# Mine\r\nName,Type,Id\r\n"Paris, Texas","City, Place",1\r\n'
            "\r\nL’Ore\u0301al ,COMPANY,2".encode()
        ),
        "label;name\ncity;Paris,  Texas\nplace;Paris, Texas\ncompany;L'Oréal\n".encode("utf-16"),
    ],
)
def test_a_gazetteer_however_it_is_saved(write, content):
    found = matches(
        write.text("names", content), ("name", "{Paris, Texas} grew."), ("name", "{L’Oréal} grew.")
    )
    assert found == {0: ["city", "place"], 1: ["company"]}


def test_a_sentences_first_capital_and_an_article_are_no_part_of_a_name(write):
    path = write.text(
        "names", "Water\tfilm\naspirin\tdrug\nThe Hague\tcity\nUnited States\tcountry\nMRI\ttest\n"
    )
    found = matches(
        path,
        ("nominal", "{Water} is wet."),
        ("name", "{Aspirin} hired her."),
        ("name", "She saw {Water}."),
        ("nominal", "“{Aspirin} helps.”"),
        ("name", "She left {the Hague}."),
        ("name", "{The United States} agreed."),
        ("nominal", "{MRI} helps."),
    )
    assert found == {2: ["film"], 3: ["drug"], 4: ["city"], 5: ["country"], 6: ["test"]}


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--gazetteer", "Turkey\nIntel\n", "line 1: 'Turkey' is not a gazetteer's line"),
        ("--gazetteer", "Oslo,city\nParis, Texas,city\nRome,7\n", "2 of 3 records are broken"),
        ("--gazetteer", "\n", "holds no names"),
        ("--functions", "def doctor(mention): pass", "no function whose name begins with label_"),
        ("--functions", "x = 1\ndef label_a(:", "line 2: not Python"),
        ("--functions", "import absent_helper", "line 1: ModuleNotFoundError"),
        (
            "--functions",
            "def label_a(m):\n  return m.nouns[0]",
            "line 2: IndexError: list index out of range. It came from label_a, on 'Turkey'",
        ),
        ("--functions", "def label_a(m): return -1", "a list of names, or None, and not -1"),
    ],
)
def test_a_fault_in_the_users_file_is_named(run_build, out, corpus, write, flag, content, message):
    path = write.text("mine", content)
    error = run_build(out, *corpus, flag, path, fails=True)
    assert str(path) in error and message in error


def test_functions_label_mentions_and_are_run_again_when_they_change(run_build, out, corpus, write):
    run_build(out, *corpus)
    write.text("verbs.txt", "operated")
    flags = [*corpus, "--functions", write.text("rules.py", FUNCTIONS)]
    built = run_build(out, *flags)
    assert built.parsed == 0 and givers(built, "function") == {
        "She": {"person": ["label_by_head"]},
        "The surgeon": {"medical_doctor": ["label_by_verb"], "person": ["label_by_verb", "label_by_head"]},
    }
    assert {e["name"]: e["labelled"] for e in built.manifest.coverage} == {
        "label_by_verb": 1,
        "label_by_head": 2,
    }
    write.text("rules.py", f"# A remark.\n{FUNCTIONS}")
    assert "is up to date" in run_build(out, *flags).output
    write.text("verbs.txt", "operated roasted")
    assert "The cook" in run_build(out, *flags).mentions(source="function")
    write.text("rules.py", FUNCTIONS.replace('"She"', '"He"'))
    assert "She" not in run_build(out, *flags).mentions(source="function")


def test_no_cap_takes_away_a_name_or_a_verdict(run_build, out, write):
    text = write.documents("a.jsonl", *(f"{who} hired him." for who in ("Intel", "Nokia")), "Intel paid him.")
    flags = ["--gazetteer", write.text("names.tsv", "Intel\tcompany\nNokia\tcompany\n")]
    flags += ["--functions", write.text("rules.py", "def label_a(m): return m.text == 'him' and 'man'")]
    built = run_build(out, "--text", text, *flags, "--max-per-type", 1, "--max-per-mention", 1)
    assert sorted(built.mentions()) == ["Intel", "Nokia", "him", "him", "him"]


def test_remote_workers_need_none_of_the_launchers_files(store, read_build, write):
    from pipelines.build.run import steps
    from pipelines.runners.launch import run_job

    with files.write_atomically(f"{store}/known.txt") as stream:
        stream.write(TEXT[2].encode())
    local = {
        "gazetteer": write.text("names.tsv", "Intel\tcompany\n"),
        "functions": write.text("rules.py", "def label_a(m): return m.head == 'Lee' and 'person'"),
    }
    options = {"text": f"{store}/known.txt", "beam_options": ["--runner=DataflowRunner"], **local}
    job = Plan(BuildSettings.of(out=f"{store}/known", **options)).lay_out(None).job
    for path in local.values():
        path.unlink()
    run_job(replace(job, parser_copy=None), steps(), (), 1)
    assert read_build(job.out).types() == {"Intel": ["company"], "Ann Lee": ["person"]}


def test_the_manuals_examples(run_build, out, write):
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs" / "knowledge.md").read_text(), re.DOTALL)
    names, rules = (next(block for block in blocks if mark in block) for mark in ("\t", "def label_"))
    text = write.documents("a.jsonl", "Dr. Okafor prescribed a pill.", "Pfizer hired the clerk.")
    flags = ["--gazetteer", write.text("names.tsv", names), "--functions", write.text("rules.py", rules)]
    built = run_build(out, "--text", text, *flags)
    assert built.types(source="gazetteer") == {"Pfizer": ["company", "drug_maker"]}
    assert built.types(source="function") == {"Dr. Okafor": ["doctor", "person"], "a pill": ["drug"]}


def test_a_name_in_an_ontology_table_types_no_common_noun(run_build, out, write):
    table = write.text("t.tsv", "/country\tcountry\tTurkey\n/company\tcompany\tApple\n/program\t\tTV show\n")
    text = write.documents("a.jsonl", "The girl peeled an apple.", TEXT[1], "The company made a TV show.")
    built = run_build(out, "--text", text, "--ontology", table, "--other-share", 1)
    assert built.types()["a turkey"] == built.types()["an apple"] == ["/other"]
    assert (built.types()["The company"], built.types()["a TV show"]) == (["/company"], ["/program"])
    assert "(Turkey, Apple, TV_show)" in built.output


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("/country\tTurkey, France\n/company\tIntel, Apple\n/drug", {"turkey", "france", "intel", "apple"}),
        ("/staff/doctor\tDoctor\tSurgeon, family doctor\n/country\t\tChad", {"chad"}),
        ("/Staff/Doctor\tDoctor\tSurgeon, Phlebotomist\n/drug", set()),
        ("/STAFF/DOCTOR\t\tSURGEON, PHLEBOTOMIST", set()),
    ],
)
def test_capitals_mark_names_unless_they_are_a_tables_habit(write, table, names):
    assert set(load_ontology(str(write.text("t.tsv", table))).names) == names
