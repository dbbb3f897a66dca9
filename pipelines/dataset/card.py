"""The dataset card that stands beside the shards: what they hold, where it came from, and on what terms."""

import re
from collections import Counter

from schemas.manifest import Manifest
from schemas.registry import CORPORA, SOURCES, SPLITS

_USE = """\
## Columns

| Column | Holds |
|---|---|
| `id`, `corpus`, `doc_id` | A stable id, the kind of input, and the input's own id for the document |
| `text`, `start`, `end` | The sentence, and the mention's character offsets in it |
| `head_start`, `head_end`, `kind` | The head word's offsets; nominal, name, pronoun or link |
| `types`, `scores` | The types, with `_` between words; in teacher rows, a probability for each |
| `entity` | The linked Wikipedia title, or null |
| `true_types`, `false_types` | In written rows, verdicts on a short list of types as users name them |

## Loading

From this folder:

```python
pandas.read_parquet("shards")
duckdb.sql("select * from 'shards/*/*/*.parquet'")
datasets.load_dataset(".")
```
"""


def dataset_card(manifest: Manifest) -> str:
    """Markdown with Hugging Face's front matter. It names no input path, since cards get published."""
    rows: Counter[tuple[str, str]] = Counter()
    corpora: Counter[str] = Counter()
    for shard in manifest.shards:
        rows[shard.source, shard.split] += shard.rows
        corpora.update(shard.corpora)
    sources = [source for source in SOURCES if manifest.select(source)]
    ontology = re.sub(r"[^\w.-]", "_", manifest.ontology)
    lines = [
        *_front_matter(manifest, sources),
        "",
        "# Entity typing examples",
        "",
        f"{rows.total():,} mentions in their sentences, built by ufet after Choi et al. (2018), with "
        f"{len(manifest.types):,} types (`types.txt`; ontology `{ontology}`). Labels made by rules or by a "
        "model are noisy and incomplete. `manifest.json` has the settings and what was dropped.",
        "",
        f"| Source | Labels | {' | '.join(SPLITS)} |",
        "|---|---|---:|---:|---:|",
    ]
    for source in sources:
        counts = " | ".join(f"{rows[source, split]:,}" for split in SPLITS)
        lines.append(f"| `{source}` | {SOURCES[source]} | {counts} |")
    lines += ["", "## Sources and licences", "", "| Corpus | Rows | From | Terms |", "|---|---:|---|---|"]
    for name, count in sorted(corpora.items()):
        corpus = CORPORA.get(name)  # an export that was edited may name any
        about = f"{corpus.origin} | {corpus.terms}" if corpus else "Not recorded | Not recorded"
        lines.append(f"| `{name}` | {count:,} | {about} |")
    lines += [
        "",
        "Each row keeps the terms of its corpus. The table goes by the flag that read each input, so check "
        "it against what you gave. `entities/` and the types of `wiki_definition` rows derive from Wikipedia "
        "(CC BY-SA 4.0). `mentions/` holds sentences of every mined corpus, and `manifest.json` the input "
        "paths. To share the rest without a corpus: `ufet export . --out FOLDER --without gigaword`.",
        "",
        _USE,
    ]
    return "\n".join(lines)


def _front_matter(manifest: Manifest, sources: list[str]) -> list[str]:
    lines = [
        "---",
        "pretty_name: Entity typing examples",
        "language: [en]",
        "license: other",
        "task_categories: [token-classification]",
        "tags: [entity-typing, ufet]",
    ]
    if sources:
        lines.append("configs:")
        for name, members in {"default": sources, **{source: [source] for source in sources}}.items():
            lines += [f"- config_name: {name}", "  data_files:"]
            for split in SPLITS:
                paths = [
                    f"shards/source={s}/split={split}/*.parquet" for s in members if manifest.select(s, split)
                ]
                if paths:
                    lines += [f"  - split: {split}", "    path:", *(f"    - {path}" for path in paths)]
    return [*lines, "---"]
