import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from extractors.records import Document, Link, Skipped, WrongFormatError
from schemas.errors import UfetError

TYPES = {int: TType.I32, str: TType.STRING, bytes: TType.STRING, dict: TType.STRUCT, list: TType.LIST}


def write(protocol, value):
    """Write with Apache Thrift's own protocol. A struct is a dict from field number to value."""
    if isinstance(value, dict):
        for number, field in value.items():
            protocol.writeFieldBegin("", TYPES[type(field)], number)
            write(protocol, field)
        protocol.writeFieldStop()
    elif isinstance(value, list):
        protocol.writeListBegin(TType.STRUCT, len(value))
        for element in value:
            write(protocol, element)
    else:
        {int: protocol.writeI32, str: protocol.writeString, bytes: protocol.writeBinary}[type(value)](value)


def item(number, *mentions, raw=b"\xff<html>"):
    buffer = TMemoryBuffer()
    fields = {1: number, 2: "http://a.example/", 3: {1: raw}, 4: [{1: "rare", 2: 5}], 5: list(mentions)}
    write(TBinaryProtocol(buffer), fields)
    return buffer.getvalue()


def mention(left="We drove to the port of", anchor="Oslo", right=". It was cold.", title="Oslo"):
    context = {1: left, 2: right, 3: anchor}
    return {1: f"http://en.wikipedia.org/wiki/{title}", 2: anchor, 3: 99, 4: context, 5: "/m/05l64"}


def test_a_shard_of_one_gzip_member_for_each_page(save, read):
    bare = {1: "http://en.wikipedia.org/wiki/Oslo", 2: "Oslo", 3: 0}
    members = gzip.compress(item(7, mention(title="oslo%2523/"), mention())) + gzip.compress(item(8, bare))
    path = save("001.gz", members, compress=False)
    sentences = ["We drove to the port of Oslo.", "It was cold."]
    assert read("wikilinks", path) == [
        Document("7", sentences, (Link(sentences[0], 24, 28, "Oslo"),) * 2, "record 1"),
        Skipped("link_without_context", is_record=False),
        Skipped("empty_document"),
    ]
    assert read("wikilinks", path, links=False)[0] == Document("7", sentences, place="record 1")


def test_cut_sentences_give_links_but_no_paragraphs(save, read):
    left = "Smith and " + "the dog and " * 7 + "I saw"
    [document] = read("wikilinks", save("a", item(1, mention(left, right=". It was cold. Then the"))))
    assert document.paragraphs == ["It was cold."]
    assert document.links[0].text == f"{left} Oslo."


@pytest.mark.parametrize(
    ("left", "right", "text"),
    [
        ("It is the capital (", ") of the land.", "It is the capital (Oslo) of the land."),
        ('It is called "', '" by all of us.', 'It is called "Oslo" by all of us.'),
        ("It is", "'s port that we saw.", "It is Oslo's port that we saw."),
        ("The cafÃ© is in", "&amp; shut.", "The café is in Oslo & shut."),
    ],
)
def test_contexts_are_put_together_as_natural_text(save, read, left, right, text):
    assert read("wikilinks", save("a", item(1, mention(left, right=right))))[0].paragraphs == [text]


def test_menus_and_other_namespaces_give_no_link(save, read):
    menu = mention("Home News Sport Weather", right="Contact Login")
    skipped, document = read("wikilinks", save("a", item(1, menu, mention(title="File:Oslo.jpg"))))
    assert (skipped, document.links) == (Skipped("context_not_english_prose", is_record=False), ())


def test_units_take_turns(save, read):
    path = save("001.gz", b"".join(item(i, mention(), raw=bytes(100_000)) for i in range(25)))
    assert sorted(int(record.id) for record in read("wikilinks", path, 3000)) == list(range(25))


@pytest.mark.parametrize(
    "damage",
    [
        item(2, mention())[:-9],
        b"\x0b\x00\x02\x7f\xff\xff\xff",  # a string of 2 GB
        b"\x0b\x00\x09\x7f\xff\xff\xff",  # the same in a field that is skipped
        b"\x0b\x00\x02\xff\xff\xff\xfb",  # a negative length
        b"\x0f\x00\x05\x0c\x7f\xff\xff\xff",  # a list of two billion
        b"\x0c\x00\x03" * 500_000,  # structs within structs
        bytes(100),
    ],
    ids=range(7),
)
def test_a_damaged_shard_is_an_error(save, read, damage):
    with pytest.raises(UfetError, match=r"001\.gz.*record"):
        read("wikilinks", save("001.gz", item(1, mention()) + damage))


@pytest.mark.parametrize(
    ("content", "cause"), [("URL\thttp://a.example\n", "UMass"), ("d41d8 001.gz", "Thrift")]
)
def test_other_files_are_refused(save, read, content, cause):
    with pytest.raises(WrongFormatError, match=cause):
        read("wikilinks", save("a.gz", content))


WORDS = st.text(st.sampled_from("aÉ犬𝒳ßش \xa0\n\x01"), max_size=12)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(WORDS, st.text(st.sampled_from("aÉ犬𝒳ßش"), min_size=1, max_size=5), WORDS)
def test_offsets_hold_in_any_script(save, read, left, anchor, right):
    sound = mention(f"It is {left} and it was the", anchor, f"of the town {right} by the sea.")
    [document] = read("wikilinks", save("a", item(1, sound)))
    [link] = document.links
    assert (link.text[link.start : link.end], link.target) == (anchor, "Oslo")
    assert link.text[: link.start].endswith("it was the ")


def test_a_bad_byte_costs_one_link(save, read):
    skipped, document = read("wikilinks", save("a", item(1, mention(b"We left the caf\xe9 in"), mention())))
    assert skipped == Skipped("context_not_utf8", is_record=False)
    assert [link.text for link in document.links] == ["We drove to the port of Oslo."]
