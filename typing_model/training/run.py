"""A training run from end to end: plan it, resume it, and keep its best and last models."""

from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any

from schemas import files
from schemas.code import code_digest
from schemas.example import Example
from schemas.keys import fingerprint
from schemas.lock import lock_folder
from schemas.manifest import Manifest, Shard
from typing_model import run_folder
from typing_model.card import write_card
from typing_model.groups import RowStream, shards_by_group
from typing_model.locate import model_file
from typing_model.run_folder import BEST, LAST
from typing_model.settings import GROUPS, Settings
from typing_model.store import Header, load_model
from typing_model.training.keeper import Keeper
from typing_model.training.plan import Stage, describe, make_plan
from typing_model.training.start import new_model, with_model_chosen
from typing_model.training.trainer import Machine, Trainer

_DEV_ROWS = 10_000
# They report on a run or fetch its files, and decide none of its weights.
_BYSTANDERS = (
    "typing_model.card",
    "typing_model.locate",
    "typing_model.mentions",
    "schemas.files",
    "schemas.labelled",
)


def train(
    shards: str,
    out: str,
    settings: Settings,
    *,
    device: str | None = None,
    precision: str = "auto",
    workers: int | None = None,
    checkpoint_seconds: float = 300,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train into the folder `out`, or resume there. Returns what its training.json records."""
    manifest = Manifest.read(shards)
    settings = with_model_chosen(settings, manifest)
    settings.check()
    groups = shards_by_group(manifest, "train", settings.without)
    sizes = {group: sum(shard.rows for shard in members) for group, members in groups.items()}
    with ExitStack() as stack:
        machine = stack.enter_context(closing(Machine.start(device, precision, workers)))
        stages = make_plan(settings, sizes, machine.device.type != "cpu", machine.processes)
        record = _describe_run(manifest, settings, stages)
        confirm = stack.enter_context(lock_folder(out)) if machine.rank == 0 else None
        earlier = run_folder.same_run(out, record, settings.input_models(), overwrite)
        resuming = bool(earlier and not earlier["finished"] and files.exists(f"{out}/{LAST}"))
        up_to_date = earlier and earlier["finished"] and files.exists(f"{out}/{BEST}")
        machine.wait_for_all()  # so that every process has seen the folder as it was
        if earlier and up_to_date:
            machine.say(f"{out} is up to date")
            return earlier
        amount = "as asked" if (settings.epochs, settings.max_steps) != (None, None) else "by default"
        machine.say(
            f"Training {settings.model} on {machine.device} in {machine.precision}; {amount} on this device:"
        )
        machine.say("\n".join(f"  {line}" for line in describe(stages, sizes)) or "  no steps")
        used = {group for stage in stages for group in stage.draws} or groups
        streams = {group: _stream(shards, group, groups[group], settings) for group in used}
        trainer, header = _trainer(
            f"{out}/{LAST}" if resuming else None, manifest, settings, stages, streams, machine
        )
        if confirm:
            # The checkpoint goes first: beside the new record it would pass for this run's.
            if not resuming:
                files.remove(f"{out}/{LAST}")
            run_folder.write_record(out, record)
            run_folder.remove_unfinished_files(out)
            with closing(Keeper(out, trainer, header, _dev_rows(shards, manifest), confirm)) as keeper:
                record |= {"finished": True, "best": keeper.run(checkpoint_seconds)}
            write_card(out, header, record, manifest)
            run_folder.write_record(out, record)
            keeper.save_last(with_optimiser=False)
        else:
            for _ in trainer.steps(header.progress["step"]):
                pass
        machine.wait_for_all()
    return record


def _describe_run(manifest: Manifest, settings: Settings, stages: list[Stage]) -> dict[str, Any]:
    taught = any("teacher" in stage.draws for stage in stages)
    paths = [*map(model_file, settings.input_models()), settings.vectors]
    implementation = settings.defaults.implementation.partition(":")[0]
    decisive = {
        "settings": asdict(settings),
        "stages": [asdict(stage) for stage in stages],
        "build": [manifest.fingerprint, manifest.types, manifest.teacher if taught else None],
        "shards": [asdict(shard) for shard in manifest.shards if taught or shard.source != "teacher"],
        "files": [run_folder.file_fingerprint(path) for path in paths if path],
        "code": code_digest(__name__, implementation, without=_BYSTANDERS),
    }
    return {
        "fingerprint": fingerprint(decisive),
        "finished": False,
        "best": None,
        "settings": asdict(settings),
        "stages": decisive["stages"],
        "types": manifest.types,
    }


def _stream(folder: str, group: str, shards: list[Shard], settings: Settings) -> RowStream:
    seed = settings.seed * len(GROUPS) + GROUPS.index(group)
    return RowStream(folder, shards, seed, by_sentence=settings.defaults.reads_once)


def _dev_rows(folder: str, manifest: Manifest) -> list[Example]:
    shards = shards_by_group(manifest, "dev").get("crowd")
    return RowStream(folder, shards, seed=0).sample(_DEV_ROWS) if shards else []


def _trainer(
    checkpoint: str | None,
    manifest: Manifest,
    settings: Settings,
    stages: list[Stage],
    streams: dict[str, RowStream],
    machine: Machine,
) -> tuple[Trainer, Header]:
    if checkpoint:
        model, header, optimiser_state = load_model(checkpoint)
        machine.say(f"Resuming after step {header.progress['step']:,}")
    else:
        (model, header), optimiser_state = new_model(manifest, settings, streams), {}
    trainer = Trainer(model, settings, stages, streams, machine)
    trainer.restore_optimiser(optimiser_state)
    return trainer, header
