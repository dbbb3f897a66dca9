"""What the fast path needs of en_core_web_sm, taken through spaCy once and kept in the user's cache.

Importing spaCy, and torch with it, costs each worker several seconds and hundreds of megabytes.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import orjson
from safetensors import SafetensorError
from safetensors.numpy import load, save

from downloads.cache import cache_folder
from schemas.errors import UfetError
from schemas.files import write_atomically

FORMAT_VERSION = 1
Weights = dict[str, np.ndarray]
Tables = dict[str, Any]


def exported(folder: str, digest: str) -> tuple[Weights, Tables]:
    path = cache_folder() / "spacy" / f"{digest}-{FORMAT_VERSION}.safetensors"
    try:
        weights = load(path.read_bytes())
    except OSError, SafetensorError:
        weights = _export(folder)
        with suppress(UfetError), write_atomically(str(path)) as stream:  # a read-only cache only costs time
            stream.write(save(weights))
    return weights, orjson.loads(weights.pop("tables").tobytes())


def _export(folder: str) -> Weights:
    import spacy

    nlp: Any = spacy.load(folder, exclude=["ner", "senter"])
    parser = nlp.get_pipe("parser")
    encoder = nlp.get_pipe("tok2vec").model
    embeddings = _layers(encoder, "hashembed")
    layers = {
        "tagger": _layers(nlp.get_pipe("tagger").model, "softmax")[0],
        "projection": _layers(parser.model.get_ref("tok2vec"), "linear")[0],
        "features": parser.model.get_ref("lower"),
        "moves": parser.model.get_ref("upper"),
    }
    for kind in ("hashembed", "maxout", "layernorm"):
        layers |= {f"{kind}{i}": layer for i, layer in enumerate(_layers(encoder, kind))}
    weights = {
        f"{name}.{param}": np.ascontiguousarray(layer.get_param(param))
        for name, layer in layers.items()
        for param in layer.param_names
    }
    tables = {
        "seeds": [layer.attrs["seed"] for layer in embeddings],
        "tags": nlp.get_pipe("tagger").labels,
        "moves": [parser.moves.get_class_name(i) for i in range(parser.moves.n_moves)],
        **_word_tables(nlp),
        **_lemma_tables(nlp),
    }
    return weights | {"tables": np.frombuffer(orjson.dumps(tables), np.uint8)}


def _layers(model: Any, name: str) -> list[Any]:
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


def _word_tables(nlp: Any) -> Tables:
    from spacy.lang.norm_exceptions import BASE_NORMS
    from spacy.symbols import IDS, NORM, ORTH
    from spacy.tokenizer import Tokenizer

    tokenizer = nlp.tokenizer
    patterns = {
        name: getattr(tokenizer, name) for name in ("prefix_search", "suffix_search", "infix_finditer")
    }
    no_exceptions = Tokenizer(nlp.vocab, url_match=tokenizer.url_match, **patterns)
    rules = {text: rule for text, rule in tokenizer.rules.items() if not text.isspace()}
    norms = nlp.vocab.lookups.get_table("lexeme_norm")
    return {
        **{name: method.__self__.pattern for name, method in patterns.items()},
        "url_match": tokenizer.url_match.__self__.pattern,
        "exceptions": {text: [(word[ORTH], word.get(NORM)) for word in rule] for text, rule in rules.items()},
        "split_exceptions": [
            [word.text for word in doc] for doc in no_exceptions.pipe(rules) if len(doc) > 1
        ],
        "symbols": IDS,
        "base_norms": BASE_NORMS,
        "norms_by_id": list(norms.items()),
    }


def _lemma_tables(nlp: Any) -> Tables:
    lookups = nlp.get_pipe("lemmatizer").lookups
    fixed = []
    for rule in nlp.get_pipe("attribute_ruler").patterns:
        for first, *more in rule["patterns"]:
            if "LEMMA" in rule["attrs"] and not more and first.keys() == {"TAG", "LOWER"}:
                words = first["LOWER"]["IN"] if isinstance(first["LOWER"], dict) else [first["LOWER"]]
                fixed += [(word, first["TAG"], rule["attrs"]["LEMMA"].lower()) for word in words]
    return {
        "fixed_lemmas": fixed,
        **{
            name: {kind: lookups.get_table(name)[kind] for kind in ("noun", "verb", "adj")}
            for name in ("lemma_index", "lemma_exc", "lemma_rules")
        },
    }
