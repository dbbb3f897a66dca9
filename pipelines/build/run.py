"""`ufet build`: from input files to a folder of shards."""

from dataclasses import asdict, dataclass
from itertools import compress

from extractors.parsers import ParserSettings, resolve_parser
from pipelines.build import inputs as input_files
from pipelines.build.job import BuildJob, Cache, Piece
from pipelines.build.settings import CORPORA, BuildSettings
from pipelines.dataset.folder import BuildFolder, remove_work
from pipelines.runners.options import runner_name
from pipelines.runners.step import Step
from pipelines.versions import labelling_version, mining_version
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest
from schemas.ontology import BUILT_IN, load_ontology
from schemas.vocabulary import read_described_types

# Below these sizes, starting worker processes would take longer than the work.
_BYTES_TO_MINE_FOR_A_WORKER = 1_000_000
_BYTES_TO_LABEL_FOR_A_WORKER = 50_000_000


@dataclass(frozen=True)
class BuildResult:
    manifest: Manifest
    parsed_units: int  # in this run; the others came from the cache
    was_up_to_date: bool = False


def steps() -> list[Step]:
    """The pipeline, top to bottom."""
    from pipelines.build.steps import gather, label, mine, shards, thin

    return [
        Step("Mine", mine.plan, mine.run),
        Step("Gather", gather.plan, gather.run),
        Step("Label", label.plan, label.run),
        Step("Thin", thin.plan, thin.run),
        Step("Write", shards.plan, shards.run),
    ]


def build(settings: BuildSettings) -> BuildResult:
    folder = BuildFolder(settings.out)
    earlier = folder.manifest()
    inputs = input_files.find_inputs(settings, folder.holds, earlier.inputs if earlier else [])
    _check(settings, inputs, folder)
    types = read_described_types(settings.types) if settings.types else None
    ontology = None if settings.ontology.lower() == "ufet" else load_ontology(settings.ontology)
    parser = None
    if any(entry.corpus in CORPORA for entry in inputs):
        parser = resolve_parser(
            settings.parser, settings.parser_model, settings.parser_device, settings.parser_arithmetic
        )
    cache = Cache(f"{files.absolute(settings.cache).rstrip('/') if settings.cache else folder.path}/mentions")
    name = fingerprint(
        [mining_version(), labelling_version()],
        sorted((entry.corpus, entry.path, entry.digest, entry.split or "") for entry in inputs),
        [
            parser,
            settings.links,
            settings.filters,
            types and [*types.items()],
            settings.cache and cache.folder,
        ],
        ontology
        and (ontology.name if ontology.name in BUILT_IN else input_files.digest_of(settings.ontology)),
        settings.freebase_map and input_files.digest_of(settings.freebase_map),
    )
    work = f"{folder.private}/build"
    with folder.locked(name):
        earlier = folder.manifest()  # another job may have finished since the first look
        if earlier and earlier.fingerprint == name and folder.has_all(earlier):
            folder.sweep(earlier, work, set(earlier.mined_keys))
            return BuildResult(earlier, 0, was_up_to_date=True)
        plan = input_files.plan_pieces(inputs, settings, parser)
        job = BuildJob(
            fingerprint=name,
            work=f"{work}/{name}",
            cache=cache,
            parser=parser,
            parser_copy=_stage_parser(parser, settings, f"{work}/{name}"),
            links=settings.links,
            freebase_map=settings.freebase_map and files.absolute(settings.freebase_map),
            ontology=ontology,
            has_types=types is not None,
            filters=settings.filters,
        )
        files.write_json(f"{job.work}/pieces.json", [asdict(piece) for piece in plan.pieces])
        files.write_json(f"{job.work}/given_types.json", types)
        parsed = _run(job, plan, settings)
        if changed := [entry.path for entry in inputs if input_files.stamp_of(entry.path) != entry.stamp]:
            for piece in plan.pieces:
                if piece.path in changed:
                    files.remove(cache.marker(piece))
            remove_work(work)
            raise UfetError(f"{changed[0]}: changed while it was read. Run the same command again.")

        from pipelines.build.commit import commit_build

        manifest = commit_build(folder, job, settings, inputs, plan.skipped, earlier)
        folder.sweep(manifest, work, set(manifest.mined_keys))
        return BuildResult(manifest, parsed)


def _check(settings: BuildSettings, inputs: list[input_files.Input], folder: BuildFolder) -> None:
    if all(entry.corpus == "exclude" for entry in inputs):
        raise UfetError(
            "Nothing to build from: give --text, --gigaword, --wikipedia, --crowd or another input."
        )
    if settings.filters.dev_share + settings.filters.test_share > 1:
        raise UfetError("--dev-share and --test-share add up to more than 1.")
    is_given = settings.types and files.absolute(settings.types) == f"{folder.path}/types.txt"
    if not folder.may_write("types.txt") and not (is_given and settings.ontology.lower() == "ufet"):
        raise UfetError(
            f"{folder.path}/types.txt: ufet did not write this file, and will not replace it. "
            "Pass it as --types, move it, or choose another --out."
        )
    if runner_name(settings.beam_options) == "dataflow":
        paths = [folder.path, settings.cache, settings.freebase_map, *(entry.path for entry in inputs)]
        if local := next((path for path in paths if path and files.is_local(path)), None):
            raise UfetError(f"{local}: Dataflow's workers cannot reach a local path. Copy it to gs://.")


def _stage_parser(parser: ParserSettings | None, settings: BuildSettings, work: str) -> str | None:
    if parser is None or runner_name(settings.beam_options) == "local":
        return None
    from downloads.spacy_models import spacy_model_folder
    from pipelines.runners.staging import stage

    folder = spacy_model_folder(parser.model) if parser.parser == "spacy" else parser.model
    return stage(folder, f"{work}/models/{parser.digest}") if files.exists(folder) else None


def _run(job: BuildJob, plan: input_files.Plan, settings: BuildSettings) -> int:
    """Run the Beam job, and say how many units it had to parse."""
    from pipelines.runners import progress
    from pipelines.runners.launch import run_job

    pending = _not_in_cache(job.cache, plan.pieces)
    files.write_json(f"{job.work}/pending.json", [piece.key for piece in pending])
    tasks = max(
        min(len(pending), sum(piece.weight for piece in pending) // _BYTES_TO_MINE_FOR_A_WORKER),
        min(len(plan.pieces), sum(piece.weight for piece in plan.pieces) // _BYTES_TO_LABEL_FOR_A_WORKER),
        1,
    )
    if job.parser and job.parser.device != "cpu":
        tasks = min(tasks, 4)  # each worker holds its own model on the one GPU
    needs_torch = job.parser is not None and (
        (job.parser.parser, job.parser.device, job.parser.arithmetic) != ("spacy", "cpu", "int16")
    )
    awaited = {job.cache.marker(piece): piece.weight for piece in pending}
    with progress.watch("Mining", f"{job.cache.folder}/_done", awaited, "B"):
        run_job(job, steps()[:1] if plan.unreadable else steps(), settings.beam_options, tasks, needs_torch)
    if plan.unreadable:
        raise UfetError("\n".join(plan.unreadable))
    return sum(piece.is_parsed for piece in pending)


def _not_in_cache(cache: Cache, pieces: list[Piece]) -> list[Piece]:
    present = set(files.files_under(cache.folder))
    marked = {cache.marker(piece): piece for piece in pieces if cache.marker(piece) in present}

    def is_whole(marker: str) -> bool:
        tables = files.read_json(marker)["tables"]
        return all(parquet.is_whole(cache.table(marked[marker], name)) for name in tables)

    done = set(compress(marked, files.at_once(is_whole, marked)))
    files.remove_all(marked.keys() - done)
    return [piece for piece in pieces if cache.marker(piece) not in done]
