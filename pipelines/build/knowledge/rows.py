"""Run a build's gazetteers and functions over a table of mentions, and note who gave each type."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import pyarrow as pa

from pipelines.build.job import BuildJob
from pipelines.build.knowledge import Labeller, Mention
from pipelines.build.knowledge.functions import load_functions
from pipelines.build.knowledge.gazetteer import Gazetteer
from schemas.tables import SHARD

_COLUMNS = ("text", "start", "end", "head_start", "head_end", "kind", "candidates", "doc_id")
_loaded: dict[str, list[Labeller]] = {}


def labellers_of(job: BuildJob) -> list[Labeller]:
    """Loaded once by each worker."""
    if (found := _loaded.get(job.work)) is None:
        given = job.read("knowledge")
        found = [Gazetteer(*each) for each in given["gazetteers"]]
        found += load_functions(*given["functions"])[0] if given["functions"] else []
        _loaded.clear()
        _loaded[job.work] = found
    return found


class Knowledge:
    def __init__(self, job: BuildJob, types_of: Callable[[str], Sequence[str]]) -> None:
        """`types_of` gives a label's types in this build, if it has any."""
        self._labellers, self._types_of = labellers_of(job), cache(types_of)
        self.labelled: Counter[str] = Counter()  # mentions, by the labeller's name
        self.unknown: dict[str, Counter[str]] = defaultdict(Counter)  # labels, by file
        self.types: set[str] = set()

    def rows(self, table: pa.Table, corpus: str) -> Iterator[tuple[str, pa.Table]]:
        """For each source, the mentions that it labels, with `types` and `given_by`."""
        if not self._labellers:
            return
        mentions = [
            Mention(text[start:end], text[head_start:head_end], kind, nouns, text, start, end, corpus, doc_id)
            for text, start, end, head_start, head_end, kind, nouns, doc_id in zip(
                *(table[name].to_pylist() for name in _COLUMNS), strict=True
            )
        ]
        found: dict[str, dict[int, dict[str, list[str]]]] = defaultdict(dict)
        for labeller in self._labellers:
            for number, labels in labeller.label(mentions):
                self.unknown[labeller.path].update(label for label in labels if not self._types_of(label))
                types = dict.fromkeys(name for label in labels for name in self._types_of(label))
                self.labelled[labeller.name] += bool(types)
                self.types.update(types)
                for name in types:
                    found[labeller.source].setdefault(number, {}).setdefault(name, []).append(labeller.name)
        for source, givers in found.items():
            rows = table.take(numbers := sorted(givers))
            for name, part in (("types", dict.keys), ("given_by", dict.values)):
                values = [list(part(givers[number])) for number in numbers]
                rows = rows.append_column(name, pa.array(values, SHARD.field(name).type))
            yield source, rows
