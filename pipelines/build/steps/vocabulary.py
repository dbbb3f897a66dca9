"""The vocabulary of a build: the user's, an ontology's, or the most frequent mined nouns."""

from collections import Counter

from pipelines.build.job import BuildJob, Piece
from schemas import files, parquet
from schemas.ontology import load_ontology
from schemas.vocabulary import FINE, GENERAL

_LEAST_COMPOUND_COUNT = 3  # two nouns that met once or twice are seldom a term
_MOST_COUNTED_NOUNS = 1_000_000


def mine_vocabulary(job: BuildJob) -> list[str]:
    if job.ontology:
        return job.ontology.labels
    if job.has_types:
        return list(files.read_json(f"{job.work}/given_types.json"))
    given: set[str] = set()
    mined: Counter[str] = Counter()
    for piece, _ in job.tables("nouns"):
        table = parquet.read_table(job.cache.table(piece, "nouns"))
        names = table["noun"].to_pylist()
        if piece.is_parsed:
            mined.update(dict(zip(names, table["count"].to_pylist(), strict=True)))
        else:
            given.update(noun for name in names for noun in nouns_of_label(piece, name) or ())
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


def nouns_of_label(piece: Piece, label: str) -> tuple[str, ...] | None:
    """The nouns that a label in a labelled file stands for; None if the file's ontology lacks it."""
    if piece.corpus in ("crowd", "written"):
        return None if label.startswith("/") else (label,)
    ontology = load_ontology(piece.corpus)
    return ontology.nouns(label) if ontology.canonical(label) else None
