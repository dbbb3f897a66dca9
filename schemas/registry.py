"""Every kind of input, and every source of labels. Flags, readers and the dataset card all come from here.

It imports nothing heavy, so that `--help` may read it.
"""

from typing import Literal, NamedTuple

SPLITS = ("train", "dev", "test")


class Corpus(NamedTuple):
    """A kind of input. Its name is its flag, and if it is mined, its module in `extractors.readers`."""

    use: Literal["mined", "labelled"]
    help: str
    origin: str  # these two are for the dataset card
    terms: str
    has_links: bool = False  # to Wikipedia


CORPORA = {
    "gigaword": Corpus(
        "mined",
        help="Files in Gigaword's layout.",
        origin="News in English Gigaword's layout (Parker et al. 2011)",
        terms="Gigaword is licensed by the Linguistic Data Consortium: do not redistribute these rows",
    ),
    "text": Corpus(
        "mined",
        help="Plain text, or JSON lines or Parquet with `text` and an optional `id`.",
        origin="The builder's own text",
        terms="Those of that text",
    ),
    "wikipedia": Corpus(
        "mined",
        help="XML dumps or exports.",
        origin="Wikipedia's contributors",
        terms="CC BY-SA 4.0: give credit and share alike",
        has_links=True,
    ),
    "wikilinks": Corpus(
        "mined",
        help="The UMass release's Thrift shards.",
        origin="Wikilinks (Singh et al. 2012)",
        terms="The links are CC BY 3.0; the sentences belong to each page's owner",
        has_links=True,
    ),
    "web": Corpus(
        "mined",
        help="HTML files or WARC archives.",
        origin="Web pages and crawl archives",
        terms="Those of each page, and of the crawl",
        has_links=True,
    ),
    "figer": Corpus(
        "labelled",
        help="Files with FIGER's labels; P:train, P:dev or P:test if the name does not say.",
        origin="FIGER (Ling and Weld 2012)",
        terms="Those of the FIGER release; its training text is Wikipedia's",
    ),
    "ontonotes": Corpus(
        "labelled",
        help="Files with OntoNotes' labels, split likewise.",
        origin="OntoNotes with the types of Gillick et al. (2014)",
        terms="OntoNotes' text is licensed by the Linguistic Data Consortium",
    ),
    "crowd": Corpus(
        "labelled",
        help="The UFET release's JSON lines, split likewise.",
        origin="Labelled files in the layout of the UFET release (Choi et al. 2018)",
        terms="Those of the files; the release quotes Gigaword, OntoNotes and web pages",
    ),
    "written": Corpus(
        "labelled",
        help="Model-written sentences with {mention|types}; `packaged` names ufet's own set.",
        origin="Model-written sentences with model-written labels",
        terms="ufet's own set is Apache-2.0",
    ),
}
MINED = tuple(name for name, corpus in CORPORA.items() if corpus.use == "mined")
LABELLED = tuple(name for name, corpus in CORPORA.items() if corpus.use == "labelled")

# Where a row's labels come from. Each is a folder of shards.
SOURCES = {
    "head_word": "The mention's head noun, by rule",
    "wiki_definition": "The first sentence of the linked Wikipedia article, by rule",
    "kb": "Knowledge-base labels",
    "crowd": "Taken from labelled files",
    "teacher": "A model's predictions, with their scores",
    "written": "Written by a language model, with the sentence",
    "gazetteer": "The builder's lists of names",
    "function": "The builder's labelling functions",
}
