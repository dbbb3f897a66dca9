"""Teacher rows that a dataset no longer lists. They took hours, so they wait here until `ufet clean`."""

import time
from typing import Any

from schemas import files, parquet
from schemas.keys import fingerprint
from schemas.manifest import Manifest, Shard


def teaching_basis(manifest: Manifest) -> str:
    """All that teacher rows rest on. While it stays the same, they hold no stale or held-out sentence."""
    mentions = sorted(entry["path"].rpartition("/")[2] for entry in manifest.mention_files)
    names = ("held_out_digest", "knowledge_digest", "dev_share", "test_share")
    return fingerprint(manifest.types, manifest.descriptions, mentions, [*map(manifest.settings.get, names)])


class Shelf:
    """A record comes before any file moves, so a job that is stopped anywhere loses none."""

    def __init__(self, dataset: str) -> None:
        self._dataset, self.folder = dataset, f"{dataset}/.ufet/shelved"

    def record(self, manifest: Manifest) -> None:
        if teacher := manifest.teacher:
            record = {
                "time": time.time(),
                "basis": teaching_basis(manifest),
                "teacher": teacher,
                "shards": [shard for shard in manifest.shards if shard.path in teacher["files"]],
            }
            files.write_json(f"{self.folder}/{teacher['fingerprint']}.json", record)

    def take(self, names: set[str]) -> set[str]:
        """Move here those of a dataset's files that a record lists, and say which."""
        taken = names.intersection(name for record in self._records() for name in record["teacher"]["files"])
        for name in taken:
            files.move(f"{self._dataset}/{name}", f"{self.folder}/{name}")
        return taken

    def restore(self, manifest: Manifest, wanted: str | None = None) -> bool:
        """Put into `manifest` the newest rows that fit it, or those with this fingerprint. Commit it next."""
        for record in sorted(self._records(), key=lambda record: -record["time"]):
            teacher = record["teacher"]
            if record["basis"] != teaching_basis(manifest) or wanted not in (None, teacher["fingerprint"]):
                continue
            away = [name for name in teacher["files"] if not parquet.is_whole(f"{self._dataset}/{name}")]
            if all(parquet.is_whole(f"{self.folder}/{name}") for name in away):
                for name in away:
                    files.move(f"{self.folder}/{name}", f"{self._dataset}/{name}")
                replaced = manifest.teacher["files"] if manifest.teacher else []
                manifest.shards = [shard for shard in manifest.shards if shard.path not in replaced]
                manifest.shards += [Shard(**shard) for shard in record["shards"]]
                manifest.teacher = teacher
                return True
        return False

    def _records(self) -> list[dict[str, Any]]:
        paths = [path for path in files.files_under(self.folder) if path.endswith(".json")]
        return files.at_once(files.read_json, paths)
