"""Tiny random-weight backbones, and a toy build whose types follow from the words."""

import random
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from schemas import files
from schemas.manifest import Manifest, Shard
from schemas.tables import SHARD
from typing_model.commands import main

NOUNS = {
    "singer": ["person", "musician", "singer"],
    "boxer": ["person", "athlete", "boxer"],
    "village": ["location", "place", "village"],
    "firm": ["organization", "company", "firm"],
    "card": ["object", "graphics_card", "card"],
}
TYPES = [*dict.fromkeys(name for names in NOUNS.values() for name in names), "river", "event", "time"]
FILLERS = ["old", "new", "we", "saw", "met", "there", "today", "again", "near", "it"]
PROMPT_WORDS = "the a is Here In this context referring to graphics and any other . , [ ] artist music city"
WORDS = sorted({*TYPES, *FILLERS, *PROMPT_WORDS.split(), "stream"} - {"graphics_card"})


def toy_rows(count, seed=0, corpus="crowd", label=lambda noun: NOUNS[noun]):
    chance, rows = random.Random(seed), []
    for number in range(count):
        noun = chance.choice(list(NOUNS))
        left = " ".join([*chance.choices(FILLERS, k=chance.randint(0, 5)), ""])
        mention = f"the {noun}"
        text = " ".join([left + mention, *chance.choices(FILLERS, k=chance.randint(0, 5)), "."])
        row = {"id": f"{corpus}-{seed}-{number}", "corpus": corpus, "text": text, "types": label(noun)}
        rows.append(row | {"start": len(left), "end": len(left) + len(mention)})
    return rows


def write_build(folder, parts, types=TYPES, row_group=32, **manifest):
    """`parts` maps (source, split) to rows."""
    shards = []
    for (source, split), rows in parts.items():
        path = f"shards/source={source}/split={split}/0.parquet"
        with files.write_atomically(f"{folder}/{path}") as stream:
            pq.write_table(pa.Table.from_pylist(rows, SHARD), stream, row_group_size=row_group)
        shards.append(Shard(path, source, split, len(rows), dict(Counter(row["corpus"] for row in rows))))
    Manifest(list(types), shards, **manifest).write(str(folder))
    return str(folder)


class Toy:
    """The helpers above, for tests: they cannot import this file."""

    nouns, types = NOUNS, TYPES
    rows, build = staticmethod(toy_rows), staticmethod(write_build)


@pytest.fixture(scope="session")
def toy():
    return Toy


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    parts = {
        ("crowd", "train"): toy_rows(96),
        ("crowd", "dev"): toy_rows(40, seed=1),
        ("head_word", "train"): toy_rows(100, 2, "gigaword", lambda noun: [noun]),
        ("wiki_definition", "train"): toy_rows(60, 3, "wikipedia", lambda noun: NOUNS[noun][1:]),
    }
    return write_build(tmp_path_factory.mktemp("build"), parts)


def _tokenizer(pair_template):
    import tokenizers
    import transformers

    specials = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    specials["mask_token"] = "<mask>"
    vocabulary = {word: index for index, word in enumerate([*specials.values(), *WORDS])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", pair_template, [("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """backbone(architecture, task) is the folder of a small model with random weights."""
    import torch
    import transformers

    root = tmp_path_factory.mktemp("backbones")

    def make(architecture, task, classes=("contradiction", "ENTAILMENT", "neutral")):
        folder = Path(root, f"{architecture}-{task}-{classes[1]}")
        if not folder.exists():
            pair = "<s> $A </s> $B:1 </s>:1" if architecture == "bert" else "<s> $A </s> </s> $B </s>"
            tokenizer = _tokenizer(pair)
            sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
            sizes["hidden_dim" if architecture == "distilbert" else "intermediate_size"] = 64
            config = transformers.AutoConfig.for_model(
                architecture, vocab_size=len(tokenizer), pad_token_id=1, initializer_range=0.15, **sizes
            )
            config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.02  # it is tiny as it is
            config.id2label = dict(enumerate(classes))
            torch.manual_seed(0)
            getattr(transformers, f"AutoModel{task}").from_config(config).save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def glove(tmp_path_factory):
    chance, path = random.Random(0), tmp_path_factory.mktemp("vectors") / "glove.txt"
    path.write_text("".join(f"{w} {' '.join(f'{chance.gauss():.3f}' for _ in range(32))}\n" for w in WORDS))
    return str(path)


@pytest.fixture(scope="session")
def run():
    """Run a command in this process. Anything but a clean exit with the expected status fails the test."""

    def invoke(*arguments, status=0, obj=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, obj=obj)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def trained(tmp_path_factory, shards, backbone, glove, run):
    """trained(name) is the folder of that model, trained once on the toy build."""
    root = tmp_path_factory.mktemp("models")
    nli = ["--model", "lite", "--backbone", backbone("roberta", "ForSequenceClassification")]

    def train(name):
        options = {
            "base": lambda: ["--model", "base", "--backbone", backbone("roberta", "ForMaskedLM")],
            "compact": lambda: ["--backbone", backbone("bert", "")],
            "bracketed": lambda: ["--model", "bracketed", "--backbone", backbone("bert", "")],
            "adapter": lambda: ["--model", "adapter", "--backbone", backbone("roberta", "ForMaskedLM")],
            "tuned": lambda: ["--model", "tuned", "--init", train("adapter")],
            "bilstm": lambda: ["--model", "bilstm", "--vectors", glove],
            "attentive": lambda: ["--model", "attentive", "--vectors", glove],
            "lite": lambda: [*nli, "--shortlist", train("bilstm"), "--candidates", 6],
        }
        if not (root / name).exists():
            steps, rate = {"lite": (300, 0.003), "base": (250, 0.003), "tuned": (9, 1e-4)}.get(
                name, (150, 0.01)
            )
            amounts = ["--max-steps", steps, "--learning-rate", rate, "--batch-size=8", "--precision=fp32"]
            run("train", "--shards", shards, "--out", root / name, *options[name](), *amounts)
        return str(root / name)

    return train
