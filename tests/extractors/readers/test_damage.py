"""Damaged files give records or a clear error.

UFET_FUZZ_ROUNDS=20000 makes a long run.
"""

import os
import random

import pytest

from extractors.records import Document
from schemas.errors import UfetError

ROUNDS = int(os.environ.get("UFET_FUZZ_ROUNDS", 100))


def string(number, value):
    return b"\x0b\x00%c" % number + len(value).to_bytes(4) + value


CONTEXT = string(1, b"We drove to the port of") + string(2, b". It was cold.") + string(3, b"Oslo") + b"\0"
MENTION = string(1, b"http://en.wikipedia.org/wiki/Oslo") + b"\x0c\x00\x04" + CONTEXT + b"\0"
PAGE = b"""HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html><body class="has-nav"><h1>A</h1>
<ul id=a><li>It is in <a href="http://en.wikipedia.org/wiki/Oslo">Oslo<sup>1</sup></a> by the sea.</ul>"""
SAMPLES = {
    (
        "gigaword",
        "a",
    ): b'<DOC id="A.1" type="story" >\n<TEXT>\n<P>\nBOSTON (AP) _ The mayor &amp; (MORE) his\n'
    b"wife left.\n</P>\n</TEXT>\n</DOC>\n",
    ("wikilinks", "a"): b"\x08\x00\x01\0\0\0\x07\x0f\x00\x05\x0c\0\0\0\x02" + MENTION * 2 + b"\0",
    ("web", "a"): b"WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http\r\n"
    b"Content-Length: %d\r\n\r\n%s\r\n\r\n" % (len(PAGE), PAGE),
    ("web", "a.html"): PAGE,
    (
        "text",
        "a",
    ): b"> The doc-\n> tor left **the** town[1] and\n\n7\n\fA Head\ncame back.\n- An item\n",
    ("text", "a.md"): b"---\na: b\n---\n# A\n\n> 1. The *dog* [ran](a)\n\n|a|b|\n|-|-|\n|c|d|\n```\nx\n```\n",
    ("text", "a.jsonl"): b'{"id": 1.0, "text": "A caf\\u00e9 \\ud83d\\nshut.", "more": [{}]}\n',
    ("text", "wiki_00"): b'<doc id="1" url="?a=1" title="A">\nA\n\nIt is a town.\n</doc>\n',
    ("text", "a.eml"): b'From: "A" <a@b.example>\nDate: 1 Jan 2024 10:00\nSubject: =?utf-8?q?A?=\n'
    b'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/plain; charset=utf-8\n'
    b"Content-Transfer-Encoding: quoted-printable\n\nThe dog r=\nan.\n--b--\n",
}


def damaged(data, draw):
    for _ in range(draw.randint(1, 4)):
        start = draw.randrange(len(data) + 1)
        other = draw.randrange(len(data) + 1)
        noise = [b"", draw.randbytes(1), b"\xff" * 4, b"\x7f", b"\0", b"\n", data[other : other + 30] * 3]
        data = data[:start] + draw.choice(noise) + data[start + draw.choice([0, 1, 1, 4, 30, len(data)]) :]
    return data


@pytest.mark.parametrize(("source", "name"), SAMPLES)
def test_damage_gives_records_or_a_clear_error(tmp_path, read, source, name):
    path, draw, sample = tmp_path / name, random.Random(0), SAMPLES[source, name] * 2
    path.write_bytes(sample)
    assert {type(record) for record in read(source, str(path))} == {Document}
    for _ in range(ROUNDS):
        path.write_bytes(damaged(sample, draw))
        try:
            documents = [record for record in read(source, str(path)) if isinstance(record, Document)]
        except UfetError as error:
            assert str(path) in str(error)
            continue
        for document in documents:
            for text in (document.id, *document.paragraphs, *(link.text for link in document.links)):
                assert text.encode()  # not empty, and with no mark of a bad byte
            assert all(0 <= link.start < link.end <= len(link.text) for link in document.links)
