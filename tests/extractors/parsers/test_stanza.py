"""Stanza end to end, on models that its own trainers make from a tiny model-written treebank."""

import hashlib
import importlib.metadata
import itertools
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import stanza
import torch

from benchmarks.train_stanza import train
from extractors.parsers import checkpoints, load_parser, resolve_parser, uses_gpu
from extractors.parsers.stanza_parser import to_tree
from schemas.errors import UfetError

NOUNS = ["dog", "farmer", "river", "boat", "teacher"]
# Each word is: form, lemma, universal tag, Penn tag, head, label.
FRAMES = {
    "The {a} is a {b}.": "The the DET DT 2 det|{a} {a} NOUN NN 5 nsubj|is be AUX VBZ 5 cop|"
    "a a DET DT 5 det|{b} {b} NOUN NN 0 root|. . PUNCT . 5 punct",
    "The {a}s don't like {b}s.": "The the DET DT 2 det|{a}s {a} NOUN NNS 5 nsubj|do do AUX VBP 5 aux|"
    "n't not PART RB 5 advmod|like like VERB VB 0 root|{b}s {b} NOUN NNS 5 obj|. . PUNCT . 5 punct",
}


def treebank():
    for (a, b), (text, frame) in itertools.product(itertools.permutations(NOUNS, 2), FRAMES.items()):
        yield f"# text = {text.format(a=a, b=b)}"
        for number, word in enumerate(frame.format(a=a, b=b).split("|"), 1):
            form, lemma, universal, penn, head, label = word.split()
            if form == "do":
                yield f"{number}-{number + 1}\tdon't" + "\t_" * 8
            yield "\t".join([str(number), form, lemma, universal, penn, "_", head, label, "_", "_"])
        yield ""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stanza")
    (folder / "tiny.conllu").write_text("\n".join(treebank()))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    train(str(folder / "tiny.conllu"), folder, steps=70, width=24, batch_words=64)
    torch.set_num_threads(threads)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UFET_CACHE", str(tmp_path / "cache"))


def test_it_gives_universal_dependencies(models):
    parser = load_parser(resolve_parser("stanza", str(models)))
    (first, second), nothing = parser.parse(["The dog is a boat. The farmers don't like rivers.", ""])
    assert nothing == [] and first.universal
    assert (first.text, first.labels) == (
        "The dog is a boat.",
        ["det", "nsubj", "cop", "det", "root", "punct"],
    )
    assert second.words == ["The", "farmers", "do", "n't", "like", "rivers", "."]
    assert second.starts == [0, 4, 12, 14, 18, 23, 29]
    assert second.tags == ["DT", "NNS", "VBP", "RB", "VB", "NNS", "."]
    assert second.lemmas == ["the", "farmer", "do", "not", "like", "river", "."]
    assert second.heads == [1, 4, 4, 4, 4, 4, 4]


def test_offsets_hold_on_text_it_never_saw(models, prose, assert_sound):
    paragraphs = [*prose[:10], "The  dog\n\nis a\tboat.", "x" * 2500, "\x00\u200b"]
    parsed = load_parser(resolve_parser("stanza", str(models))).parse(paragraphs)
    for paragraph, trees in zip(paragraphs, parsed, strict=True):
        assert_sound(paragraph, trees)


def test_text_that_it_takes_for_blank_has_no_sentence(models):
    assert list(load_parser(resolve_parser("stanza", str(models))).parse(["\x97"])) == [[]]


def test_words_that_do_not_spell_their_token_become_one(assert_sound):
    text = "Dogs won't."
    tokens = [
        {"id": 1, "text": "Dogs", "head": 2, "deprel": "nsubj", "start_char": 0, "end_char": 4},
        {"id": (2, 3), "text": "won't", "start_char": 5, "end_char": 10},
        {"id": 2, "text": "will", "head": 0, "deprel": "root"},
        {"id": 3, "text": "not", "head": 2, "deprel": "advmod"},
        {"id": 4, "text": ".", "head": 2, "deprel": "punct", "start_char": 10, "end_char": 11},
    ]
    tree = to_tree(stanza.Document([tokens], text).sentences[0], text)
    assert_sound(text, [tree])
    assert (tree.words, tree.heads) == (["Dogs", "won't", "."], [1, 1, 1])


@pytest.fixture
def model_server(models, tmp_path, monkeypatch):
    """Stanza's own downloader, pointed at the tiny models on loopback."""
    site = shutil.copytree(models, tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        resources = json.loads((site / "resources.json").read_text()) | {"url": url + "/{lang}/{filename}"}
        for path in site.glob("en/*/*.pt"):
            resources["en"][path.parent.name][path.stem]["md5"] = hashlib.md5(path.read_bytes()).hexdigest()
        (site / "resources_1.json").write_text(json.dumps(resources))
        monkeypatch.setattr(
            stanza, "download", partial(stanza.download, resources_url=url, resources_version="1")
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield
        server.shutdown()


def test_a_package_is_downloaded_on_first_use(model_server):
    settings = resolve_parser("stanza")
    ((tree,),) = load_parser(settings).parse(["The dogs don't like boats."])
    assert settings.model == "default" and tree.words[2:4] == ["do", "n't"]
    with pytest.raises(UfetError, match="unheard_of models could not be fetched"):
        resolve_parser("stanza", "unheard_of")


def test_a_damaged_model_is_named(models, tmp_path):
    folder = shutil.copytree(models, tmp_path / "damaged")
    (folder / "en/pos/small.pt").write_bytes(b"")
    with pytest.raises(UfetError, match="damaged: Stanza cannot load"):
        load_parser(resolve_parser("stanza", str(folder)))


def test_an_accurate_package_is_found_and_may_fetch_its_transformer(models, tmp_path, monkeypatch):
    folder = shutil.copytree(models, tmp_path / "accurate")
    checkpoints.convert(folder / "en/pos/small.pt", tmp_path / "tagger.pt")
    (folder / "en/pos/small.pt").unlink()
    tagger = torch.load(tmp_path / "tagger.pt", weights_only=True)
    tagger["config"]["bert_model"] = "some/transformer"
    torch.save(tagger, folder / "en/pos/large.pt")
    resources = json.loads((folder / "resources.json").read_text())
    english = resources["en"]
    english["pos"]["large"] = {}
    english["packages"]["default_accurate"] = english["packages"]["default"] | {"pos": "large"}
    (folder / "resources.json").write_text(json.dumps(resources))

    def hub(name, local_files_only):
        raise OSError(f"{name} was sought {'on the disk' if local_files_only else 'on the Hub'}")

    monkeypatch.setattr("stanza.models.common.bert_embedding.load_bert", hub)
    with pytest.raises(UfetError, match="some/transformer was sought on the Hub"):
        load_parser(resolve_parser("stanza", str(folder)))


def test_it_counts_as_on_a_gpu_only_where_there_is_one(models, monkeypatch):
    for has_gpu in (False, True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda has_gpu=has_gpu: has_gpu)
        assert uses_gpu(resolve_parser("stanza", str(models))) == has_gpu
        assert not uses_gpu(resolve_parser("stanza", str(models), "cpu"))


def test_a_missing_extra_is_named(monkeypatch):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "version", absent)
    with pytest.raises(UfetError, match=r"ufet\[stanza\]"):
        resolve_parser("stanza")
