"""Stream the rows of a finished build, for the tools that look at it or copy it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas import files
from schemas.errors import UfetError
from schemas.manifest import Manifest, Shard

_BATCH_ROWS = 16_384


def labelled_batches(folder: str, manifest: Manifest, shard: Shard) -> Iterator[pa.RecordBatch]:
    """A shard's rows with one more column, `labels`: its types, less a teacher's unlikely ones."""
    path = f"{folder}/{shard.path}"
    threshold = threshold_of(manifest, shard)
    with files.open_raw(path) as stream:
        try:
            for batch in pq.ParquetFile(stream).iter_batches(_BATCH_ROWS):
                yield batch.append_column("labels", _labels(batch, threshold))
        except (pa.ArrowException, KeyError) as error:
            raise UfetError(f"{path}: the shard is damaged ({error}). Run `ufet build` again.") from error


def threshold_of(manifest: Manifest, shard: Shard) -> float:
    """The score from which a type is a label, rounded as the stored scores are."""
    if manifest.teacher and shard.path in manifest.teacher["files"]:
        return float(np.float32(manifest.teacher["threshold"]))
    return manifest.settings.get("export_threshold") or 0.0


def _labels(batch: pa.RecordBatch, threshold: float) -> pa.ListArray:
    types, scores = batch["types"], batch["scores"]
    if scores.null_count == len(scores):
        return types
    rows = pc.list_parent_indices(types).to_numpy()
    is_label = scores.is_null().to_numpy(zero_copy_only=False)[rows]
    is_label[~is_label] = scores.flatten().to_numpy() >= threshold
    offsets = np.concatenate([[0], np.bincount(rows[is_label], minlength=len(types)).cumsum()])
    return pa.ListArray.from_arrays(offsets, types.flatten().filter(is_label))
