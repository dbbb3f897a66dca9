"""HTML as text: what any page needs before its words can be read."""

import re

import webencodings
from lxml import etree
from resiliparse.extract.html2text import extract_plain_text

MAX_DEPTH = 2048  # libxml2's
TOO_DEEP = f"elements nested more than {MAX_DEPTH:,} deep"
_META_CHARSET = re.compile(rb"""<meta[^<>]+charset\s*=\s*["']?([\w-]+)""", re.I)


def decode(body: bytes, charset: str | None) -> str:
    """Labels are often wrong, but text that reads as UTF-8 hardly ever is anything else."""
    text = webencodings.decode(body, "utf-8")[0]
    bad = text.count("\ufffd")
    if not bad or len(text) - len(text.encode("ascii", "ignore")) > 2 * bad:
        return text
    meta = _META_CHARSET.search(body, 0, 4096)
    label = webencodings.lookup(charset or (meta[1].decode() if meta else ""))
    return webencodings.decode(body, label if label and not label.name.startswith("utf") else "cp1252")[0]


def is_too_deep(html: str) -> bool:
    """An HTML5 parser's time grows with the square of the depth. libxml2 stops at its limit instead."""
    if html.count("<") - html.count("</") <= MAX_DEPTH:
        return False
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    etree.fromstring(html.encode(), parser)
    return any("depth" in error.message for error in parser.error_log.filter_from_fatals())


def all_text(html: str) -> str:
    return extract_plain_text(html, list_bullets=False, alt_texts=False)
