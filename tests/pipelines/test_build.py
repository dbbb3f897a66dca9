"""What `ufet build` makes of its inputs."""

import json
import random
import re
import unicodedata
from collections import defaultdict

import pyarrow.parquet as pq
import pytest

from schemas.registry import SPLITS
from schemas.tables import SHARD
from schemas.vocabulary import FINE, GENERAL, read_types

OSLO = {"Oslo": "'''Oslo''' is a city in Norway."}
JOBS = ["The surgeon thanked the nurse.", "A senator opened the bridge.", "The dog ate a sandwich."]


def test_each_source_comes_from_its_corpus(demo_build):
    assert {(row["source"], row["corpus"]) for row in demo_build.rows} == {
        ("head_word", "gigaword"),
        ("wiki_definition", "wikipedia"),
        ("crowd", "crowd"),
    }
    assert demo_build.types(source="head_word")["The mayor"] == ["mayor"]
    assert "river" in demo_build.types(entity="Seine")["Seine"]
    assert all(row["doc_id"].startswith("DEMO_ENG_") for row in demo_build.select(source="head_word"))


def test_a_mined_document_lies_in_one_split(demo_build):
    splits = defaultdict(set)
    for row in demo_build.select(source="head_word") + demo_build.select(source="wiki_definition"):
        splits[row["corpus"], row["doc_id"]].add(row["split"])
    assert sorted(set(map(tuple, splits.values()))) == sorted((split,) for split in SPLITS)


@pytest.mark.parametrize("split", ["train", "dev"])
def test_crowd_rows_pass_through_in_order(demo_build, demo, split):
    given = map(json.loads, (demo / "crowd" / f"{split}.json").read_text().splitlines())
    rows = demo_build.select(source="crowd", split=split)
    assert [(row["doc_id"], row["types"]) for row in rows] == [(g["annot_id"], g["y_str"]) for g in given]


def test_rows_are_sound(demo_build):
    assert len({row["id"] for row in demo_build.rows}) == len(demo_build.rows)
    for row in demo_build.rows:
        assert 0 <= row["start"] < row["end"] <= len(row["text"])
        assert row["types"] and set(row["types"]) <= set(demo_build.manifest.types)
        assert not re.search(r"\[\[|\{\{|<\w|'''|\n", row["text"])
        if row["source"] != "crowd":
            assert row["start"] <= row["head_start"] < row["head_end"] <= row["end"]


def test_shards_are_even_and_as_the_manifest_says(demo_build):
    sizes = defaultdict(list)
    for shard in demo_build.manifest.shards:
        table = pq.ParquetFile(demo_build.folder / shard.path).read()
        assert table.schema == SHARD
        assert 0 < len(table) == shard.rows == sum(shard.corpora.values()) <= 200
        sizes[shard.source, shard.split].append(shard.rows)
    assert len(sizes["crowd", "train"]) == 2
    assert all(max(rows) - min(rows) <= 1 for rows in sizes.values())
    assert not demo_build.strays()


def test_every_mined_mention_is_a_row_or_a_counted_drop(run_build, demo, out, write):
    types = write.text("types.txt", "mayor\ncity\nplan\ncompany\n")
    built = run_build(out, "--gigaword", demo / "news", "--types", types, "--max-per-type", 2)
    nominals = pq.read_table(out / "mentions", filters=[("kind", "=", "nominal")])
    drops = {name: count for name, count in built.drops.items() if name != "gigaword: gigaword_advis"}
    assert len(nominals) == len(built.rows) + sum(drops.values())
    assert drops["gigaword: type_cap"] and re.search(r"not_in_vocabulary +\d+", built.output)


def test_a_mined_vocabulary_has_the_fixed_types_the_labels_and_the_frequent_nouns(run_build, out, write):
    cards = [f"The {who} sold a graphics card." for who in ("clerk", "vendor", "dealer")]
    text = write.documents("a.jsonl", *cards, "The clerk lost a library card.")
    crowd = write.labelled("train.json", ("{She} sang.", "soprano"))
    built = run_build(out, "--text", text, "--crowd", crowd, "--vocabulary-size", 30)
    assert built.manifest.types == read_types(str(out / "types.txt"))
    assert built.manifest.types[:131] == [*GENERAL, *FINE, "soprano"]
    assert built.manifest.types[131:] == ["card", "graphics_card", "clerk"]
    assert built.types()["a graphics card"] == ["card", "graphics_card"]
    assert built.types()["a library card"] == ["card"]


def test_a_given_vocabulary_is_kept_and_binds_every_source(run_build, out, write):
    crowd = write.labelled("train.json", ("{She} cut.", "surgeon", "woman"), ("{It} fell.", "leaf"))
    types = write.text("types.txt", "Unicorn\nsurgeon\n")
    built = run_build(out, "--text", write.documents("a.jsonl", *JOBS), "--crowd", crowd, "--types", types)
    assert built.manifest.types == ["unicorn", "surgeon"]
    assert built.types() == {"The surgeon": ["surgeon"], "She": ["surgeon"]}
    assert built.drops == {"text: not_in_vocabulary": 5, "crowd: no_known_label": 1}
    assert built.manifest.unknown_labels == {str(crowd): {"woman": 1, "leaf": 1}}


def test_a_crowd_row_with_no_type_stays_as_a_negative(run_build, out, write):
    crowd = write.labelled("train.json", ("{She} cut.", "surgeon"), ("{It} fell.",))
    assert run_build(out, "--crowd", crowd).types() == {"She": ["surgeon"], "It": []}


def test_knowledge_base_labels_become_nouns(run_build, out, write):
    figer = write.labelled("figer.json", *[("{Ann} acted.", "/person/actor", "/wizard")] * 2)
    ontonotes = write.labelled("dev.json", ("{Rome} fell.", "/location/city"), ("{It} did.", "/other"))
    built = run_build(out, "--figer", f"{figer}:train", "--ontonotes", ontonotes)
    assert built.mentions(source="kb", corpus="figer", split="train") == ["Ann"]
    assert built.mentions(source="kb", corpus="ontonotes", split="dev") == ["Rome"]
    assert {"actor", "person"} <= set(built.types()["Ann"])
    assert {"city", "location"} <= set(built.types()["Rome"])
    assert built.drops == {"figer: duplicate": 1, "ontonotes: no_known_label": 1}
    assert "unknown labels were left out: /wizard (2)" in built.output


@pytest.mark.parametrize("ontology", ["ontonotes", "figer"])
def test_an_ontology_labels_nouns_and_passes_its_own_rows_through(run_build, out, write, ontology):
    gold = write.labelled("dev.json", *[("{Rome} fell.", "/location/city", "/wizard")] * 2)
    text = write.documents("a.jsonl", *JOBS)
    built = run_build(out, "--text", text, f"--{ontology}", gold, "--ontology", ontology)
    assert built.manifest.ontology == ontology
    assert built.types()["The surgeon"] == ["/person", "/person/doctor"]
    assert [row["types"] for row in built.select(source="kb", split="dev")] == [["/location/city"]] * 2
    assert built.manifest.unknown_labels == {str(gold): {"/wizard": 2}}


@pytest.mark.parametrize(("share", "negatives"), [(0, 0), (0.5, 2), (0.9, 4)])
def test_an_own_ontology_and_its_share_of_negatives(run_build, out, write, share, negatives):
    table = write.text("clinic.tsv", "/staff/doctor\tdoctor\tsurgeon\n/staff/nurse\n")
    flags = ["--ontology", table, "--other-share", share, "--dev-share", 0, "--test-share", 0]
    built = run_build(out, "--text", write.documents("a.jsonl", *JOBS), *flags)
    assert built.manifest.types == ["/staff", "/staff/doctor", "/staff/nurse", "/other"]
    assert built.mentions(types=["/staff", "/staff/doctor"]) == ["The surgeon"]
    assert len(built.select(types=["/other"])) == negatives == len(built.rows) - 2
    assert built.drops.get("text: other_share", 0) == 4 - negatives


def test_no_training_row_shares_a_sentence_with_evaluation_or_excluded_text(run_build, out, write):
    text = write.documents("a.jsonl", *JOBS)
    dev = write.labelled("dev.json", ("the SURGEON thanked {the nurse} .", "nurse"))
    figer = write.labelled("figer_train.json", ("{The surgeon} thanked the nurse.", "/person"))
    train = write.labelled(
        "train.json", ("{A senator} opened the bridge.", "person"), ("{He} ran.", "person")
    )
    flags = ["--text", text, "--crowd", dev, train, "--figer", figer]
    built = run_build(out, *flags, "--exclude", write.text("secret.txt", f"It rained. {JOBS[1]}\n"))
    assert built.mentions() == ["The dog", "a sandwich", "He", "the nurse"]
    held_out = {"text: held_out_sentence": 4, "figer: held_out_sentence": 1, "crowd: held_out_sentence": 1}
    assert built.drops == held_out
    built = run_build(out, *flags, "--exclude", write.labelled("gold.json", ("{The dog} ate a sandwich.",)))
    assert built.mentions(source="head_word") == ["A senator", "the bridge"]


def test_duplicates_go_across_files_and_corpora(run_build, out, write):
    story = f'<DOC id="A" type="story">\n<TEXT>\n<P>\n{JOBS[0]}\n</P>\n</TEXT>\n</DOC>\n'
    texts = write.documents("a.jsonl", JOBS[0], JOBS[0]), write.documents("b.jsonl", JOBS[0])
    copy = write.text("c.jsonl", texts[0].read_text())
    built = run_build(out, "--text", *texts, copy, "--gigaword", write.text("news", story))
    assert built.mentions() == ["The surgeon", "the nurse"]
    assert sum(built.drops.values()) == 6 and all(name.endswith("duplicate") for name in built.drops)
    assert f"{copy}: the same content as {texts[0]}" in built.output


def test_caps(run_build, out, write):
    sentences = [f"{who} smiled {n} times." for who in ("The judge", "A judge") for n in range(2, 8)]
    flags = ["--text", write.documents("a.jsonl", *sentences), "--types", write.text("types.txt", "judge")]
    assert len(run_build(out, *flags, "--max-per-mention", 0, "--max-per-type", 0).rows) == 12
    by_mention = run_build(out, *flags, "--max-per-mention", 2)
    assert sorted(by_mention.mentions()) == ["A judge"] * 2 + ["The judge"] * 2
    both = run_build(out, *flags, "--max-per-mention", 2, "--max-per-type", 3)
    assert (both.drops["text: mention_cap"], both.drops["text: type_cap"]) == (8, 1)
    assert len(both.rows) == 3 and all(row in by_mention.rows for row in both.rows)


def test_links_are_joined_across_files_under_the_policy(run_build, out, write):
    links = (
        "'''Ann Lee''' is a poet. She lives in [[Christiania|Oslo]]. She loves [[Oslo|the capital]]. "
        "She left [[Atlantis]]. She eats [[honey]] at noon. She knows [[Loop]]. She saw [[Port of Oslo]]."
    )
    old = write.dump("old.xml", {"Oslo": "'''Oslo''' is a village.", "Ann Lee": links})
    redirects = {
        "Christiania": "Kristiania",
        "Kristiania": "Oslo",
        "Loop": "Loop",
        "Port of Oslo": "Oslo#Port",
    }
    pages = {title: f"#REDIRECT [[{target}]]" for title, target in redirects.items()}
    new = write.dump("new.xml", OSLO | pages | {"Honey": "'''Honey''' is a 2003 film."}, revision=2)
    built = run_build(out, "--wikipedia", old, new)
    assert built.types(entity="Oslo", kind="link") == built.types() == {"Oslo": ["city"]}
    reasons = ["anchor_is_not_the_name", "target_not_in_dump", "namesake", "redirect_loop"]
    reasons += ["redirect_to_section", "repeated_page"]
    assert built.drops == {f"wikipedia: {reason}": 1 for reason in reasons}


def test_without_links_a_table_of_entities_is_a_success(run_build, demo, out):
    built = run_build(out, "--wikipedia", demo / "wikipedia.xml", "--no-links")
    entities = {entity["title"]: entity for entity in pq.read_table(out / "entities").to_pylist()}
    assert built.rows == [] and len(entities) == built.manifest.counts["entities"]
    assert entities["Seine"]["definition"] == "The Seine is a river in northern France."
    assert entities["Seine"]["types"] == ["river"]


def thrift_item(left, anchor, right):
    def string(number, text):
        return bytes([11, 0, number]) + len(text).to_bytes(4) + text.encode()

    context = b"\x0c\0\4" + string(1, left) + string(2, right) + string(3, anchor) + b"\0"
    mention = string(1, f"http://en.wikipedia.org/wiki/{anchor}") + string(2, anchor) + context + b"\0"
    return b"\x08\0\1\0\0\0\7" + string(2, "http://a.example/") + b"\x0f\0\5\x0c\0\0\0\1" + mention + b"\0"


@pytest.mark.parametrize("corpus", ["wikilinks", "web"])
def test_web_links_need_wikipedia_and_head_words_do_not(run_build, out, write, corpus):
    left, right = "It was late. The captain sailed to", "in the spring. It was cold."
    page = f'<html><body><p>{left} <a href="https://en.wikipedia.org/wiki/Oslo">Oslo</a> {right}</p></html>'
    path = write.text("page", page if corpus == "web" else thrift_item(left, "Oslo", right))
    alone = run_build(out, f"--{corpus}", path)
    assert "The captain" in alone.mentions(corpus=corpus) and not alone.select(source="wiki_definition")
    assert f"--{corpus} gave head words alone" in alone.output
    joined = run_build(out, f"--{corpus}", path, "--wikipedia", write.dump("wiki.xml", OSLO))
    assert joined.types(source="wiki_definition", corpus=corpus) == {"Oslo": ["city"]}
    assert joined.parsed == 1


def test_offsets_hold_in_any_script(run_build, out, write):
    chance = random.Random(8)
    scripts = [(0xE0, 0xF6), (0x3B1, 0x3C1), (0x5D0, 0x5EA), (0x627, 0x63A), (0x905, 0x939), (0x4E00, 0x9FA5)]
    scripts += [(0xAC00, 0xD7A3), (0x1F600, 0x1F64F), (0x20000, 0x2A6D6), (0x130, 0x131), (0x300, 0x304)]

    def word():
        letters = (chr(chance.randint(*chance.choice(scripts))) for _ in range(chance.randint(1, 6)))
        return unicodedata.normalize(chance.choice(["NFC", "NFD"]), "X" + "".join(letters))

    openings = [f"After Ann met {word()} and {word()}," for _ in range(60)]
    text = write.documents("a.jsonl", *(f"{opening} the doctor smiled." for opening in openings))
    linking = {f"Page {n}": f"{opening} she went to [[Oslo]] by train." for n, opening in enumerate(openings)}
    given = [word() for _ in openings]
    crowd = write.labelled(
        "train.json", *((f"{word()} saw {{{name}}} {word()}.", "person") for name in given)
    )
    flags = ["--wikipedia", write.dump("wiki.xml", OSLO | linking), "--max-per-mention", 0]
    built = run_build(out, "--text", text, "--crowd", crowd, *flags)
    assert built.mentions(source="crowd") == given
    assert built.mentions(source="wiki_definition") == ["Oslo"] * 60
    doctors = built.select(types=["doctor"])
    assert len(doctors) > 50  # the parser may stumble over a few
    for row in doctors:
        assert row["text"][row["start"] : row["end"]] == "the doctor"
        assert row["text"][row["head_start"] : row["head_end"]] == "doctor"
