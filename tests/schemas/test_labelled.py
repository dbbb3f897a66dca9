import gzip
import json

import pytest

from schemas.errors import UfetError
from schemas.labelled import (
    NotLabelledError,
    labelled_texts,
    read_labelled,
    release_source,
    split_in_name,
    split_of,
)

TOKENS = ["Marie", "Curie", "did", "n't", "leave", "Paris", "."]
SPANS = [(0, 2, ["/person", "/person/author"]), (5, 6, ["/location/city"])]
TEXT = "Marie Curie didn't leave Paris."
EXPECTED = [(TEXT, "Marie Curie", ("/person", "/person/author")), (TEXT, "Paris", ("/location/city",))]
RELEASE = [
    {
        "left_context_token": TOKENS[:start],
        "mention_span": " ".join(TOKENS[start:end]),
        "right_context_token": TOKENS[end:],
        "y_str": labels,
    }
    for start, end, labels in SPANS
]
LAYOUTS = {
    "release": "\n".join(map(json.dumps, RELEASE)),
    "array": json.dumps(RELEASE, indent=2),
    "afet": json.dumps(
        {"tokens": TOKENS, "mentions": [{"start": s, "end": e, "labels": y} for s, e, y in SPANS]}
    ),
    "nfgec": "\n".join(f"{s}\t{e}\t{' '.join(TOKENS)}\t{' '.join(y)}\tFEATURE" for s, e, y in SPANS),
    "tagged": "Marie\tB-/person,/person/author\nCurie\tI-/person/author,/person\ndid\tO\nn't\tO\nleave\tO\n"
    "Paris\tB-/location/city\n.\tO\n\t\nNothing\tO\nhere\tO",
    "ernie": json.dumps(
        [
            {"sent": " ".join(TOKENS), "start": s, "end": e, "labels": y, "ents": [["Q90", 26, 31, 0.5]]}
            for (s, e), (_, _, y) in zip([(0, 11), (26, 31)], SPANS, strict=True)
        ]
    ),
    "pandas": "\n".join(
        json.dumps({"text": TEXT, "start": s, "end": e, "types": None, "labels": y})
        for (s, e), (_, _, y) in zip([(0.0, 11.0), (25.0, 30.0)], SPANS, strict=True)
    ),
    "written": "# A remark\n{Marie Curie|/person /person/author} didn't leave {Paris|/location/city}.",
    "natural": "\n".join(
        json.dumps({"text": TEXT, "start": TEXT.index(m), "end": TEXT.index(m) + len(m), "types": y})
        for _, m, y in EXPECTED
    ),
}
SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: f"\n{text}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="labelled"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return save


def read(*arguments, **options):
    return [(each.text, each.mention, each.types) for each in read_labelled(*arguments, **options)]


def figer_message(start, end, labels):
    """Encoded from the published field numbers, apart from the reader's own description of them."""
    fields = [*((3, token) for token in TOKENS), (4, "NNP"), *((8, label) for label in labels), (10, "file")]
    body = bytes([1 << 3, start, 2 << 3, end])
    body += b"".join(bytes([number << 3 | 2, len(value)]) + value.encode() for number, value in fields)
    return bytes([len(body)]) + body


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_examples(save, layout, saved_as):
    assert read(save(SAVED_AS[saved_as](LAYOUTS[layout]))) == EXPECTED


def test_protobuf_labels_go_through_the_map_and_unmapped_ones_stay(save):
    data = save(gzip.compress(figer_message(0, 2, ["/people/person", "/base/odd"]) + figer_message(5, 6, [])))
    mapping = save("/people/person\t/person\r\n", "types.map")
    assert read(data, mapping) == [(TEXT, "Marie Curie", ("/person", "/base/odd")), (TEXT, "Paris", ())]
    with pytest.raises(UfetError, match="--freebase-map"):
        read(data)
    with pytest.raises(UfetError, match=r"bad\.map, line 1"):
        read(data, save("/people/person,/person", "bad.map"))


def test_a_cut_protobuf_file_is_an_error(save):
    with pytest.raises(UfetError, match="message 2: the file is cut short"):
        read(save((figer_message(0, 2, ["/person"]) * 2)[:-9]))


def test_ids_are_the_inputs_own_or_stable_and_distinct(save):
    path = save("\n".join(map(json.dumps, [{**RELEASE[0], "annot_id": 0}, RELEASE[1], RELEASE[1]])))
    ids = [example.id for example in read_labelled(path)]
    assert ids[0] == "0"
    assert len(set(ids)) == 3
    assert ids == [example.id for example in read_labelled(path)]


def test_edited_tokens_win_over_the_text_of_an_export(save):
    assert (
        read(save(json.dumps({**RELEASE[1], "text": "He left Rome.", "start": 8, "end": 12}))) == EXPECTED[1:]
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"mention_span": "Par', "not a whole JSON object"),
        ("[1]", "not a JSON object"),
        (json.dumps({**RELEASE[0], "y_str": "person"}), "`y_str` must be a list"),
        ('{"text": "Oslo", "start": 0, "end": 4, "tags": ["city"]}', r"no `types` .*end, tags\)"),
        ('{"text": "Oslo", "start": 0, "end": 4, "types": null}', "no `types`"),
        ('{"text": "Oslo", "start": 0, "end": 3, "types": []}', "the mention from 0 to 3 cuts a word"),
        ('{"sentence": "Oslo", "start": 0, "end": 4, "types": []}', "no `text`"),
        pytest.param(
            json.dumps(RELEASE[0])[:-1] + f', "id": {"[" * 1010}{"]" * 1010}}}', "`id` must", id="deep"
        ),
        (json.dumps({**RELEASE[0], "mention_span": " "}), "`mention_span` is empty"),
        (
            '{"tokens": ["a"], "mentions": [{"start": 0, "end": 2, "labels": []}]}',
            "the mention .* does not fit",
        ),
    ],
)
def test_a_broken_record_is_an_error_or_handed_over(save, line, cause):
    path = save(f"{line}\n{LAYOUTS['release']}")
    with pytest.raises(UfetError, match=f"labelled, line 1: {cause}"):
        read(path)
    places = []
    assert read(path, on_broken=lambda place, reason: places.append(place)) == EXPECTED
    assert places == ["line 1"]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Licensed under the Apache License.\n",
        "/people/person\t/person\n",
        "0\t/location\t15\n1\t/person\t8\n",
        "person\ngroup\n",
        '{"a": {"gold": ["person"], "pred": []}}',
        'Each line looks like {"mention_span": "He"}.\n',
        bytes(range(256)),
        "The shell expands {a|b} to both.\nThat is all there is to it.\n",
        "'''Lyon''' ({{lang|fr}}) is a city.\n",
        "The set $\\{x|x > 0\\}$ is open.\n",
        '{"text": "Either a|b will do"}\n',
        '[\n"Write {this|that} here"\n]',
        "Notes follow.\n1\t2\tof them\there\nAnd no more.\n",
        "The DT\ndog NN\nbarked VBD\n",
        "The DT B-NP\ndog NN I-NP\n. . O\n",
        "Oslo\t5\nfroze\t0\n",
    ],
)
def test_other_files_are_told_apart(save, content):
    with pytest.raises(NotLabelledError):
        read(save(content))


def test_a_bad_mention_costs_only_itself(save):
    record = json.loads(LAYOUTS["afet"])
    record["mentions"][1:1] = [{"start": -1, "end": -1, "labels": ["/x"]}, {"start": 2, "end": 3}, None]
    reasons = []
    assert read(save(json.dumps(record)), on_broken=lambda place, reason: reasons.append(reason)) == EXPECTED
    assert len(reasons) == 3


def test_the_texts_of_a_file_do_not_depend_on_its_mentions(save):
    assert list(labelled_texts(save(LAYOUTS["tagged"]))) == [TEXT, "Nothing here"]
    assert list(labelled_texts(save('{"text": "Oslo froze.", "start": 0, "end": 3}'))) == ["Oslo froze."]
    assert list(labelled_texts(save(figer_message(0, 2, ["/people/person"])))) == [TEXT]
    assert list(labelled_texts(save("Type {yes|no} here."))) == ["Type {yes|no} here.", "Type yes here."]


def test_what_names_say():
    assert split_of("gs://bucket/a.json:DEV") == ("gs://bucket/a.json", "dev")
    assert split_of("gs://bucket/test") == ("gs://bucket/test", None)
    names = ["g_dev.json", "train.data.gz", "MyTest2.json", "latest.json", "train_dev.json", "train/a.json"]
    assert split_in_name("val.txt") == split_in_name("valid.txt") == "dev"
    assert list(map(split_in_name, names)) == ["dev", "train", "test", None, None, None]
    names = [
        "x/headword_dev.json",
        "el_train.json.gz",
        "el_kb_train.json",
        "el_pais_train.json",
        "train_m.json",
    ]
    assert list(map(release_source, names)) == ["head_word", "wiki_definition", "kb", None, None]
