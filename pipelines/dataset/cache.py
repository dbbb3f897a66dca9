"""The mined cache: a few files for each unit of input, named by its key. Only `ufet clean` removes any."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress

from schemas import files, parquet
from schemas.keys import fingerprint

_CACHED = re.compile(r"/(?:_[a-z]+/)?\.?ufet-([0-9a-f]{16})\.(?:parquet|json)(?:\.\w+\.ufet-partial)?")


@dataclass(frozen=True)
class Cache:
    """Parquet readers pass over folders that start with `_`, and see mentions alone."""

    folder: str

    def table(self, key: str, name: str) -> str:
        subfolder = "" if name == "mentions" else f"_{name}/"
        return f"{self.folder}/{subfolder}ufet-{key}.parquet"

    def marker(self, key: str) -> str:
        """Written last. It holds the unit's tally, and the rows in each of its tables."""
        return f"{self.folder}/_done/ufet-{key}.json"

    def whole(self, keys: Iterable[str]) -> set[str]:
        """The keys whose files are all there and uncut. The others lose their markers."""
        present = set(files.files_under(self.folder))
        marked = {self.marker(key): key for key in keys if self.marker(key) in present}

        def is_whole(marker: str) -> bool:
            tables = files.read_json(marker)["tables"]
            return all(parquet.is_whole(self.table(marked[marker], name)) for name in tables)

        sound = set(compress(marked, files.at_once(is_whole, marked)))
        files.remove_all(marked.keys() - sound)
        return {marked[marker] for marker in sound}

    def claim(self, dataset: str, keys: Iterable[str], only_these: bool = False) -> None:
        """Say that a dataset in another folder uses these keys, so that no `ufet clean` here frees them."""
        path = f"{self.folder}/_claims/{fingerprint(dataset)}.json"
        earlier = files.read_json(path) if files.exists(path) and not only_these else []
        files.write_json(path, sorted({*earlier, *keys}))

    def unused(self, keys: Collection[str]) -> list[str]:
        """The half-written files, and those of other keys, that no other dataset has claimed."""
        claims = [path for path in files.files_under(f"{self.folder}/_claims") if path.endswith(".json")]
        claimed = {key for claim in files.at_once(files.read_json, claims) for key in claim}
        return [
            path
            for path in files.files_under(self.folder)
            if (match := _CACHED.fullmatch(path.removeprefix(self.folder)))
            and match[1] not in claimed
            and (match[1] not in keys or path.endswith(files.PARTIAL_SUFFIX))
        ]
