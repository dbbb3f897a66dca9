import gzip
import random
from compression import zstd

import brotli
import pytest

from extractors.readers import web
from extractors.records import Broken, Document, Link, Original, Skipped, WrongFormatError
from schemas.errors import UfetError

SENTENCE = "The café is in Oslo, by the sea."
PROSE = '<p>The café is in<a href="https://en.wikipedia.org/wiki/Oslo"> <b>Oslo</b></a>, by\nthe sea.</p>'
LINK = Link(SENTENCE, 15, 19, "Oslo")


def html(body=PROSE, head=""):
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>"


def record(kind, url, content_type, block, compress=False):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Type: {content_type}\r\n"
    data = f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"
    return gzip.compress(data) if compress else data


def warc(responses, compress=False):
    data = b""
    for url, status, headers, body in responses:
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        block = f"HTTP/1.1 {status}\r\n{head}\r\n".encode() + body
        data += record("response", url, "application/http; msgtype=response", block, compress)
        data += record("metadata", url, "application/warc-fields", b"ms: 3", compress)
    return data


def response(url="http://a.example/", status="200 OK", kind="text/html", body=None, **headers):
    return url, status, {"Content-Type": kind, **headers}, body or html().encode()


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav><p>This is the way to the shop.</p></nav>",
        '<div class="cookie-banner">We use cookies on this site.</div>',
        '<p style="display: none">This is not to be seen.</p>',
        '<div class="bar">By staying you agree to our use of cookies.</div>',
        '<div role="alertdialog">This is the day to join the club.</div>',
        '<p style="visibility:hidden">It is not seen.</p><p class="sr-only">It is only heard.</p>',
        "<noscript><p>This is a page for another browser.</p></noscript>",
        '<p style="position:absolute;left:-9999px">It is off the screen.</p>',
        '<p><a href="/b">This is the rest of the story.</a></p>',
        "<script>It is a line of code.</script><!-- It is a note to self. -->",
        "<h1>This is the title of it.</h1><pre>It is a listing of code.</pre>",
        '<ul><li><a href="/b">This is the next story.</a></li><li>Home and away</li></ul>',
    ],
)
def test_only_main_text_is_read(save, read, chrome):
    [document] = read("web", save("a.html", html(chrome + PROSE + chrome)))
    assert (document.paragraphs, document.links) == ([SENTENCE], (LINK,))


def test_a_wrapper_is_not_taken_for_the_sidebar_it_names(save, read):
    page = html(f'<div class="layout sidebar-right">{PROSE * 3}<div id="sidebar">It is an ad.</div></div>')
    assert read("web", save("a.html", page))[0].paragraphs == [SENTENCE]


@pytest.mark.parametrize(
    "wrapper",
    [
        '<p>It is a line above the post.</p><div class="entry has-comments comments-closed">{}</div>',
        '<p>It is a line above the post.</p><div id="sidebar"><h1>Title</h1>{}</div>',
        '<p>It is a line above the post.</p><div class="story comments share">{}</div>',
        '<div class="footer">{}</div>',
        '<div id="app"></div><noscript>Please enable JavaScript to use it.<div>{}</div></noscript>',
    ],
)
def test_prose_is_not_lost_to_its_wrapper(save, read, wrapper):
    [document] = read("web", save("a.html", html(wrapper.format(PROSE))))
    assert (document.paragraphs[-1], document.links) == (SENTENCE, (LINK,))
    assert "JavaScript" not in document.paragraphs[0]


@pytest.mark.parametrize(
    ("marked", "seen"),
    [
        ("It is a <x-term>fossil</x-term> in the <i>r</i>ock.", "It is a fossil in the rock."),
        ("It is the mill<sup>12</sup> by the dam.<sup>[a]</sup>", "It is the mill by the dam."),
        (
            'It is the mill<a href="#n"><sup>1</sup></a> of part <a href="#p">2</a>.',
            "It is the mill of part 2.",
        ),
        ("It is the 2<sup>nd</sup> lake of 9 km<sup>2</sup>.", "It is the 2nd lake of 9 km²."),
        ("It is the sum <math><mi>x</mi></math> of it. It is the end<br>\n of it.", "It is the end of it."),
        ("It is the &#1;7&#2;mill&#3; by the dam.", "It is the 7 mill by the dam."),
        ("It was the <label>clerk</label> at <time>noon</time>.", "It was the clerk at noon."),
        ("You can keep the cookies in a tin.", "You can keep the cookies in a tin."),
    ],
)
def test_sentences_are_as_a_reader_sees_them(save, read, marked, seen):
    assert read("web", save("a.html", html(f"<p>{marked}</p>")))[0].paragraphs == [seen]


def test_a_page_with_very_many_links_and_items(save, read):
    items = "".join(f'<li>It is item {n} of the list.<a href="#n">1</a></li>' for n in range(3000))
    [document] = read("web", save("a.html", html(f"<ul>{items}</ul>")))
    assert document.paragraphs == [f"It is item {n} of the list." for n in range(3000)]


def test_originals_hold_the_page_itself(save):
    page = html(head="<title>Oslo - Wikipedia</title>")
    assert list(web.originals(save("a.warc", warc([response(body=page.encode())])))) == [
        Original("record 1", page, 0, [SENTENCE], {"url": "http://a.example/"})
    ]


@pytest.mark.parametrize(
    ("header", "value", "encode"),
    [
        ("Content-Encoding", "br", brotli.compress),
        ("Content-Encoding", "zstd", zstd.compress),
        ("Content-Encoding", "gzip", bytes),  # stored decoded
        ("Transfer-Encoding", "chunked", lambda data: b"%x\r\n%s\r\n0\r\n\r\n" % (len(data), data)),
    ],
)
def test_encoded_bodies(save, read, header, value, encode):
    damaged, sound = (
        response(body=body, **{header: value}) for body in (b"\xff" * 9, encode(html().encode()))
    )
    broken, document = read("web", save("a.warc", warc([damaged, sound])))
    assert (type(broken), document.paragraphs) == (Broken, [SENTENCE])


def test_a_wet_file(save, read):
    page = f"Oslo\nHome | Shop | About us | Help\n{SENTENCE}\nWe use cookies to count you.".encode()
    urls = ["http://a.example/", "https://en.wikipedia.org/wiki/Oslo"]
    path = save("a.wet.gz", b"".join(record("conversion", url, "text/plain", page) for url in urls))
    assert read("web", path) == [Document(urls[0], [SENTENCE], (), "record 1"), Skipped("wikipedia_page")]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "utf-16"),
        ("", "utf-8-sig"),
        ("", "cp1252"),
        ('<meta charset="latin1">', "latin-1"),
        ('<meta charset="latin1">', "utf-8"),
        ('<meta charset="utf-8">', "cp1252"),
        ('<meta charset="macintosh">', "mac-roman"),
    ],
)
def test_encodings(save, read, head, encoding):
    assert read("web", save("a.htm.gz", html(head=head).encode(encoding))) == read("web", save("b", html()))


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (html("<p>Der Hund ist nicht in der Stadt, und das ist gut.</p>"), "not_english"),
        (html("<p>Собака живёт в большом городе у моря.</p>"), "not_english"),
        (html(head="<title>Oslo - Wikipedia</title>"), "wikipedia_page"),
        (html("<img src=a.png>"), "no_main_text"),
    ],
)
def test_pages_that_give_nothing(save, read, page, reason):
    assert read("web", save("a.html", page)) == [Skipped(reason)]


@pytest.mark.parametrize("compress", [False, True])
def test_a_crawl(save, read, compress):
    responses = [
        response(kind="text/html; charset=iso-8859-1", body=html().encode("latin-1")),
        response("http://b.example/", body=gzip.compress(html().encode()), **{"Content-Encoding": "gzip"}),
        response("https://en.wikipedia.org/wiki/Oslo"),
        response(status="404 Not Found"),
        response(kind="image/png"),
    ]
    path = save("a.warc", warc(responses, compress))
    expected = [
        Document(f"http://{host}.example/", [SENTENCE], (LINK,), f"record {n}") for host, n in ("a1", "b3")
    ]
    expected += map(Skipped, ["wikipedia_page", "http_error", "not_html"])
    assert read("web", path) == expected
    assert sorted(read("web", path, 100), key=repr) == sorted(expected, key=repr)
    assert read("web", path, links=False)[0].links == ()


@pytest.mark.parametrize("compress", [False, True])
def test_a_cut_crawl_is_an_error(save, read, compress):
    # The first record is long, so that the cut is met in reading and not in planning.
    first = warc([response(kind="image/png", body=random.Random(0).randbytes(300_000))], compress)
    second = warc([response()], compress)
    for length in range(3, len(warc([response()], compress)) - (110 if compress else 140), 7):
        with pytest.raises(UfetError, match=r"cut\.warc"):
            read("web", save("cut.warc", first + second[:length]))


def test_pages_past_a_limit_are_set_aside(save, read, monkeypatch):
    assert read("web", save("a.html", html("<div>" * 200 + PROSE)))[0].paragraphs == [SENTENCE]
    [deep] = read("web", save("a.html", html("<div>" * 50_000 + PROSE)))
    monkeypatch.setattr(web, "MAX_PAGE_BYTES", 50)
    [large] = read("web", save("a.html", html()))
    assert (type(deep), type(large)) == (Broken, Broken)


def test_other_files_are_refused(save, read):
    with pytest.raises(WrongFormatError, match="neither"):
        read("web", save("style.css", "p { margin: 0 }"))
