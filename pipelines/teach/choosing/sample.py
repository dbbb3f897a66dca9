"""Choose sentences, then mentions: a teacher reads a sentence once, so more of its mentions cost little."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.teach.choosing.pool import POOL, read_bucket
from pipelines.teach.job import TeachJob
from schemas import files, parquet
from schemas.keys import Keys, mix, rank_within, share_of_range
from schemas.tables import SHARD

# Close to the crowd's own mix. Links are names whose rule label is known.
KIND_SHARES = {"pronoun": 0.35, "nominal": 0.4, "name": 0.2, "link": 0.05}
MOST_IN_A_SENTENCE = 5
_SURPLUS = 1.25  # the chosen sentences hold this many mentions for each row, to even out the kinds with
_UNLABELLED_NOMINAL = 0.25  # its weight, beside one whose head word is a type
_PRONOUN_LEAN = 4  # pronouns are a seventh of the mentions in news, and two fifths of the crowd's
Floats = npt.NDArray[np.floating]


def plan(job: TeachJob) -> range:
    return range(job.buckets)


def run(turn: int, job: TeachJob, bucket: int) -> None:
    marker = job.chosen_marker(turn, bucket)
    if files.exists(marker):
        return
    pool, interest = read_bucket(job, bucket), np.ones(1)
    if job.turns > 1:
        from pipelines.teach.choosing.seeking import promise

        earlier = list(job.chunks(range(turn), [bucket]))
        asked = _joined([job.table("chosen", chunk) for chunk in earlier], POOL)
        pool = pool.filter(~np.isin(pool["sentence_key"].to_numpy(), asked["sentence_key"].to_numpy()))
        taught = _joined([job.table("taught", chunk) for chunk in earlier], SHARD)
        interest = promise(pool, taught, job.types())
    chosen = pool.take(choose(pool, job.quota(turn, bucket), job.seed + turn, interest))
    chunks = job.chunk_bounds(turn, bucket, len(chosen))
    for name, (start, stop) in chunks.items():
        parquet.write_table(job.table("chosen", name), chosen[start:stop])
    files.write_json(marker, {name: stop - start for name, (start, stop) in chunks.items()})


def _joined(paths: list[str], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([schema.empty_table(), *files.at_once(parquet.read_table, paths)])


def choose(pool: pa.Table, rows: int, seed: int, interest: Floats | float = 1.0) -> npt.NDArray[np.intp]:
    """The ascending numbers of up to `rows` of the pool. `interest` weighs each mention further."""
    if len(pool) <= rows:
        return np.arange(len(pool))
    kinds = pc.index_in(pool["kind"], pa.array(KIND_SHARES)).to_numpy()
    shares = np.take(list(KIND_SHARES.values()), kinds)
    weights = _mention_weights(pool, kinds) * interest
    weights *= shares / np.bincount(kinds, weights)[kinds]
    keys, sentences = np.unique(pool["sentence_key"].to_numpy(), return_inverse=True)
    order = np.argsort(race(pool["span_key"].to_numpy(), weights, seed))
    order = order[rank_within(sentences[order]) < MOST_IN_A_SENTENCE]

    worth = weights * np.exp(pool["sentence_weight"].to_numpy(), dtype=float)
    has_pronoun = np.bincount(sentences, kinds == list(KIND_SHARES).index("pronoun")) > 0
    worth *= np.where(has_pronoun[sentences], _PRONOUN_LEAN, 1)
    ranking = np.argsort(race(keys, np.bincount(sentences[order], worth[order]), seed))
    held = np.cumsum(np.bincount(sentences[order])[ranking])
    order = order[np.isin(sentences[order], ranking[: np.searchsorted(held, _SURPLUS * rows) + 1])]
    # The kinds take turns by their shares, so that one that runs out leaves its room to the others.
    places = (rank_within(kinds[order]) + 0.5) / shares[order]
    return np.sort(order[np.argsort(places, kind="stable")[:rows]])


def _mention_weights(pool: pa.Table, kinds: npt.NDArray[np.integer]) -> Floats:
    """A type or a phrase has room by the square root of its count."""
    groups = mix(pool["group"].to_numpy(), kinds)
    _, inverse, counts = np.unique(groups, return_inverse=True, return_counts=True)
    weights = np.exp(pool["mention_weight"].to_numpy(), dtype=float) / np.sqrt(counts[inverse])
    # Only nominals differ in this, and each kind's weights are scaled to its share afterwards.
    return weights * np.where(pc.list_value_length(pool["types"]).to_numpy(), 1, _UNLABELLED_NOMINAL)


def race(keys: Keys, weights: Floats, seed: int) -> Floats:
    """Exponential waiting times: the first to arrive are a weighted sample."""
    return -np.log1p(-share_of_range(mix(keys, seed, 1))) / weights
