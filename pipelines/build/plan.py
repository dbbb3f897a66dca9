"""Settle a build before it starts: what it reads, what it is called, and what is left to mine."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from extractors.parsers import ParserSettings, resolve_parser, uses_gpu
from pipelines.build.inputs import check_unchanged, digest_of, find_inputs
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.knowledge.functions import Function, load_functions
from pipelines.build.settings import BuildSettings
from pipelines.build.units import cut_inputs
from pipelines.dataset.cache import Cache
from pipelines.dataset.folder import BuildFolder
from pipelines.runners.options import runner_name
from pipelines.versions import labelling_version, mining_version
from schemas import files
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest
from schemas.ontology import BUILT_IN, load_ontology
from schemas.registry import CORPORA, MINED
from schemas.vocabulary import read_described_types

# Below these sizes, starting worker processes would take longer than the work.
_BYTES_TO_MINE_FOR_A_WORKER = 1_000_000
_BYTES_TO_LABEL_FOR_A_WORKER = 50_000_000
_WORKERS_ON_A_GPU = 4  # each holds its own model


@dataclass(frozen=True)
class Work:
    """A job whose files are laid out, so that any runner can take it."""

    job: BuildJob
    units: list[KeyedUnit]
    pending: list[KeyedUnit]  # those that are not in the cache
    unreadable: list[str]
    is_local: bool

    @property
    def workers(self) -> int:
        """How many it could keep busy."""

        def busy(units: list[KeyedUnit], each: int) -> int:
            return min(len(units), sum(unit.weight for unit in units) // each)

        count = max(
            busy(self.pending, _BYTES_TO_MINE_FOR_A_WORKER), busy(self.units, _BYTES_TO_LABEL_FOR_A_WORKER), 1
        )
        shares_a_gpu = self.is_local and self.job.parser and uses_gpu(self.job.parser)
        return min(count, _WORKERS_ON_A_GPU) if shares_a_gpu else count

    @property
    def needs_torch(self) -> bool:
        parser = self.job.parser
        return parser is not None and parser.arithmetic != "int16"


class Plan:
    """Making one only reads. `lay_out` writes, and needs the folder's lock."""

    def __init__(self, settings: BuildSettings) -> None:
        self._settings, self._runner = settings, runner_name(settings.beam_options)
        self.folder = BuildFolder(settings.out)
        known = earlier.inputs if (earlier := self.folder.manifest()) else []
        self._inputs, self._passed_over = find_inputs(settings.inputs, self.folder.holds, known)
        self._check()
        self._types = read_described_types(settings.types) if settings.types else None
        self._ontology = None if settings.ontology.lower() == "ufet" else load_ontology(settings.ontology)
        self._functions: list[Function] = []
        self._source, functions_digest = None, None
        if settings.functions:
            self._source = files.absolute(settings.functions), "\n".join(files.read_lines(settings.functions))
            self._functions, functions_digest = load_functions(*self._source)
        gazetteers = sorted(entry.digest for entry in self._inputs if entry.corpus == "gazetteer")
        self._parser = _parser(settings) if any(entry.corpus in MINED for entry in self._inputs) else None
        self._cache = Cache(f"{files.absolute(settings.cache or settings.out).rstrip('/')}/mentions")
        self._borrowed = self._cache.folder if self._cache != self.folder.cache else None
        self._methods = {corpus: self._method(corpus) for corpus in {entry.corpus for entry in self._inputs}}
        is_own_table = self._ontology and self._ontology.name not in BUILT_IN
        self._record = {
            "links": not settings.no_links,
            "types": settings.types and files.absolute(settings.types),
            "ontology_file": files.absolute(settings.ontology) if is_own_table else None,
            "cache": self._borrowed,
            "functions": settings.functions and files.absolute(settings.functions),
            "knowledge_digest": fingerprint(gazetteers, functions_digest)
            if gazetteers or functions_digest
            else None,
            "mining_version": fingerprint(self._methods),
            "labelling_version": labelling_version(),
        }
        self.fingerprint = fingerprint(
            self._record | {"types": self._types and [*self._types.items()]},
            sorted((entry.corpus, entry.path, entry.digest, entry.split or "") for entry in self._inputs),
            settings.filters,
            digest_of(settings.ontology) if is_own_table else settings.ontology.lower(),
        )

    def lay_out(self, earlier: Manifest | None) -> Work:
        settings = self._settings
        job = BuildJob(
            fingerprint=self.fingerprint,
            out=self.folder.path,
            cache=self._cache,
            filters=settings.filters,
            parser=self._parser,
            links=not settings.no_links,
            freebase_map=settings.freebase_map and files.absolute(settings.freebase_map),
            ontology=self._ontology,
        )
        cut = cut_inputs(self._inputs, self._methods, job.freebase_map)
        if self._borrowed:
            self._cache.claim(job.out, (unit.key for unit in cut.units))
        cached = self._cache.whole(unit.key for unit in cut.units)
        pending = [unit for unit in cut.units if unit.key not in cached]
        request = {
            "inputs": self._inputs,
            "skipped": self._passed_over + cut.skipped,
            "settings": self._record,
            "replaces": earlier.fingerprint if earlier else "",
        }
        job.write("request", request)
        units = cut.units
        if self._runner != "local" and not files.is_local(job.out):
            units = [unit if unit.key in cached else _within_reach(unit, job.work) for unit in units]
        job.write("units", list(map(asdict, units)))
        job.write("pending", [unit.key for unit in pending])
        job.write("given_types", self._types)
        job.write("knowledge", self._knowledge(units))
        if job.parser and self._runner != "local":
            job = replace(job, parser_copy=_stage(job.parser, job.work))
        return Work(job, cut.units, pending, cut.unreadable, self._runner == "local")

    def _knowledge(self, units: list[KeyedUnit]) -> dict[str, Any]:
        gazetteers = [unit for unit in units if unit.corpus == "gazetteer"]
        return {
            "gazetteers": [
                (unit.file, unit.path, self._cache.table(unit.key, "names")) for unit in gazetteers
            ],
            "functions": self._source,
            "labellers": [("gazetteer", unit.file) for unit in gazetteers]
            + [(function.source, function.name) for function in self._functions],
        }

    def _method(self, corpus: str) -> str:
        """All but a file's content that decides what is cached of it."""
        settings = self._settings
        if corpus not in MINED or self._parser is None:
            return fingerprint(
                mining_version(corpus), settings.freebase_map and digest_of(settings.freebase_map)
            )
        return fingerprint(
            mining_version(corpus, self._parser.parser),
            replace(self._parser, model=""),  # its digest tells it, wherever it lies
            settings.no_links and CORPORA[corpus].has_links,
        )

    def _check(self) -> None:
        settings, types_file = self._settings, f"{self.folder.path}/types.txt"
        is_given = settings.types and files.absolute(settings.types) == types_file
        if not self.folder.may_write("types.txt") and not (is_given and settings.ontology.lower() == "ufet"):
            raise UfetError(
                f"{types_file}: ufet did not write this file, and will not replace it. "
                "Pass it as --types, move it, or choose another --out."
            )
        knows = settings.functions or settings.inputs.get("gazetteer")
        if knows and not any(entry.corpus in MINED for entry in self._inputs):
            raise UfetError(
                "--gazetteer and --functions label mined mentions. Give --text or another corpus."
            )
        if self._runner == "dataflow":
            corpora = [entry.path for entry in self._inputs if entry.corpus in MINED]
            paths = [settings.out, settings.cache, settings.freebase_map, *corpora]
            if local := next((path for path in paths if path and files.is_local(path)), None):
                raise UfetError(f"{local}: Dataflow's workers cannot reach a local path. Copy it to gs://.")


def _parser(settings: BuildSettings) -> ParserSettings:
    return resolve_parser(
        settings.parser, settings.parser_model, settings.parser_device, settings.parser_arithmetic
    )


def _within_reach(unit: KeyedUnit, work: str) -> KeyedUnit:
    """A local file that needs no parser is small enough to go with the job."""
    if unit.is_parsed or not files.is_local(unit.path):
        return unit
    from pipelines.runners.staging import stage

    folder = stage(unit.path, f"{work}/inputs/{fingerprint(unit.key, unit.stamp)}")
    check_unchanged(unit.path, unit.stamp)
    return replace(unit, copy=f"{folder}/{unit.path.rpartition('/')[2]}")


def _stage(parser: ParserSettings, work: str) -> str | None:
    from downloads.spacy_models import spacy_model_folder
    from pipelines.runners.staging import stage

    folder = spacy_model_folder(parser.model) if parser.parser == "spacy" else parser.model
    return stage(folder, f"{work}/models/{parser.digest}") if files.exists(folder) else None
