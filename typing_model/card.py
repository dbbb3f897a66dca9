"""The Hugging Face model card in a model's folder: its data, their terms, its scores and how to load it."""

import re
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import xxhash

from schemas import files
from schemas.manifest import Manifest
from schemas.registry import CORPORA
from typing_model.groups import shards_by_group
from typing_model.locate import is_public
from typing_model.settings import MODELS

if TYPE_CHECKING:
    from typing_model.store import Header

_FILE_NAME = "README.md"
_SEALED = re.compile(rb"(.*)<!-- ufet replaces this card until you edit it: (\w+) -->\n", re.DOTALL)
_METRICS = {"precision": "Macro precision", "recall": "Macro recall", "f1": "Macro F1", "mrr": "MRR"}
_TYPES_LISTED = 100
_USE = """\
## Use

`MODEL` is this folder, or its id on the Hugging Face Hub.
Only `model.safetensors` is needed; it holds no pickle.

```
ufet predict MODEL "{They} must appear in court."
```

```python
import ufet

for prediction in ufet.load("MODEL").predict("{They} must appear in court."):
    print(prediction.mention, prediction.types)
```

It reads English. Its types are guesses from one sentence, and carry the biases of its data.
"""


def write_card(folder: str, header: Header, record: dict[str, Any], manifest: Manifest) -> None:
    """`record` is the run's training.json. A README that the user wrote or edited stays as it is."""
    path = f"{folder}/{_FILE_NAME}"
    if earlier := files.read_if_present(path):
        sealed = _SEALED.fullmatch(earlier)
        if not sealed or sealed[2].decode() != xxhash.xxh3_64_hexdigest(sealed[1]):
            print(
                f"{path} is your own, so no model card is written; it may describe another model",
                file=sys.stderr,
            )
            return
    card = _card(header, record, manifest).encode()
    seal = f"<!-- ufet replaces this card until you edit it: {xxhash.xxh3_64_hexdigest(card)} -->\n"
    with files.write_atomically(path) as stream:
        stream.write(card + seal.encode())


def _card(header: Header, record: dict[str, Any], manifest: Manifest) -> str:
    """It names no path, since cards get published."""
    from huggingface_hub import EvalResult, ModelCardData

    settings, best = record["settings"], record["best"] or {}
    backbone = header.spec.get("backbone") or settings.get("backbone") or MODELS[header.model].backbone
    steps = sum(stage["steps"] for stage in record["stages"])
    scores = {name: round(best[name], 4) for name in _METRICS if name in best}
    results = [
        EvalResult("token-classification", "custom", "Dev rows", name, value, metric_name=_METRICS[name])
        for name, value in scores.items()
    ]
    metadata = ModelCardData(
        language="en",
        library_name="ufet",
        license="other",
        pipeline_tag="token-classification",
        tags=["entity-typing", "ufet"],
        base_model=backbone if backbone and is_public(backbone) else None,
        model_name=f"ufet-{header.model}",
        eval_results=results or None,
    )
    lines = [
        f"---\n{metadata.to_yaml()}\n---\n\n# Entity typing with `{header.model}`\n",
        f"A ufet model that gives a mention in its sentence any of {len(header.types):,} types.",
        *([f"They are {', '.join(map(_code, header.types))}."] if len(header.types) <= _TYPES_LISTED else []),
        f"\n{_USE}\n## Scores\n",
        *_scores(scores, best.get("threshold", header.threshold)),
        "\n## Data and licences\n",
        *_data(record, manifest),
        "\nThe table goes by the flag that read each input, so check it against what you gave. It counts the "
        "rows that training drew from. ufet's code is Apache-2.0; choose a licence for these weights that "
        "the terms above allow.",
        *_origins(backbone, record),
        f"\nTrained for {steps:,} steps with seed {settings['seed']}.",
    ]
    return "\n".join(lines) + "\n\n"


def _scores(scores: dict[str, float], threshold: float) -> list[str]:
    if not scores:
        return [f"None: the build had no labelled dev rows. The threshold is {threshold:.3f}."]
    figures = (f"{value:.3f}" if name == "mrr" else f"{100 * value:.1f}" for name, value in scores.items())
    return [
        f"| {' | '.join(_METRICS[name] for name in scores)} | Threshold |",
        "|---:" * (len(scores) + 1) + "|",
        f"| {' | '.join(figures)} | {threshold:.3f} |",
        "\nOn the build's dev rows. They also chose the step and the threshold, so expect a little less on "
        "other data; `ufet evaluate` measures that.",
    ]


def _data(record: dict[str, Any], manifest: Manifest) -> list[str]:
    groups = shards_by_group(manifest, "train", record["settings"]["without"])
    rows: Counter[tuple[str, str]] = Counter()
    for group in {group for stage in record["stages"] for group in stage["draws"]}:
        for shard in groups[group]:
            rows.update({(corpus, shard.source): count for corpus, count in shard.corpora.items()})
    lines = ["| Corpus | Labels | Rows | From | Terms |", "|---|---|---:|---|---|"]
    for (name, source), count in sorted(rows.items()):
        about = (corpus.origin, corpus.terms) if (corpus := CORPORA.get(name)) else ("Not recorded",) * 2
        lines.append(f"| {_code(name)} | {_code(source)} | {count:,} | {' | '.join(about)} |")
    return lines


def _origins(backbone: str | None, record: dict[str, Any]) -> list[str]:
    settings = record["settings"]
    is_taught = any("teacher" in stage["draws"] for stage in record["stages"])
    sources = {"backbone": backbone, "starting weights": settings["init"], "shortlist": settings["shortlist"]}
    parts = [
        f"its {role} ({_code(name) if is_public(name) else 'a local model'})"
        for role, name in sources.items()
        if name
    ]
    parts += ["its word vectors"] * ("vectors" in MODELS[settings["model"]].options)
    parts += ["the teacher that labelled its `teacher` rows"] * is_taught
    return [f"\nThe terms of these hold too: {'; '.join(parts)}."] if parts else []


def _code(name: str) -> str:
    return f"`{re.sub(r'[`|\s]', '_', name)}`"
