"""The vocabulary of a build: the user's, an ontology's, or the most frequent mined nouns."""

from collections import Counter

from pipelines.build.job import BuildJob, KeyedUnit
from schemas import parquet
from schemas.ontology import load_ontology
from schemas.vocabulary import FINE, GENERAL

_LEAST_COMPOUND_COUNT = 3  # two nouns that met once or twice are seldom a term
_MOST_COUNTED_NOUNS = 1_000_000


def mine_vocabulary(job: BuildJob) -> list[str]:
    if job.ontology:
        return job.ontology.labels
    if given_types := job.read("given_types"):
        return list(given_types)
    given: set[str] = set()
    mined: Counter[str] = Counter()
    for unit, _ in job.tables("nouns"):
        table = parquet.read_table(job.cache.table(unit.key, "nouns"))
        names = table["noun"].to_pylist()
        if unit.is_parsed:
            mined.update(dict(zip(names, table["count"].to_pylist(), strict=True)))
        else:
            given.update(noun for name in names for noun in nouns_of_label(unit, name) or ())
        if len(mined) > _MOST_COUNTED_NOUNS:
            mined = Counter(dict(mined.most_common(_MOST_COUNTED_NOUNS // 2)))
    vocabulary = dict.fromkeys([*GENERAL, *FINE, *sorted(given)])
    # Labelled files that fill the vocabulary on their own still leave a little room for the corpus.
    size = max(job.filters.vocabulary_size, len(vocabulary) + job.filters.vocabulary_size // 10)
    for noun, count in sorted(mined.items(), key=lambda item: (-item[1], item[0])):
        if len(vocabulary) >= size:
            break
        if "_" not in noun or count >= _LEAST_COMPOUND_COUNT:
            vocabulary.setdefault(noun)
    return list(vocabulary)


def nouns_of_label(unit: KeyedUnit, label: str) -> tuple[str, ...] | None:
    """The nouns that a label in a labelled file stands for; None if the file's ontology lacks it."""
    if unit.corpus in ("crowd", "written"):
        return None if label.startswith("/") else (label,)
    ontology = load_ontology(unit.corpus)
    return ontology.nouns(label) if ontology.canonical(label) else None
