from collections import Counter
from pathlib import Path

import pytest
import torch
from torch.nn import functional

from schemas.errors import UfetError
from schemas.manifest import Manifest
from typing_model import groups
from typing_model.groups import RowStream, shards_by_group
from typing_model.models.parts.losses import ranking_loss, typing_loss
from typing_model.settings import Settings
from typing_model.training.loader import Labels, StageBatches
from typing_model.training.plan import Stage, make_plan


def numbered(count, corpus="text", prefix="", **fields):
    rows = ({"text": f"{prefix}{n}", "start": 0, "end": 1, "types": ["person"]} for n in range(count))
    return [row | {"corpus": corpus, **fields} for row in rows]


def streams_of(folder, without=()):
    by_group = shards_by_group(Manifest.read(folder), "train", without)
    return {group: RowStream(folder, members, seed=0) for group, members in by_group.items()}


def texts(examples):
    return {"texts": [example.text for example in examples]}


def test_each_pass_is_a_new_shuffle_of_every_row_with_one_pool_in_memory(toy, tmp_path):
    folder = toy.build(tmp_path, {("head_word", "train"): numbered(1000)}, row_group=10)
    stream = streams_of(folder)["head_word"]
    read = stream.read(0, 2000)["text"].to_pylist()
    first, second = read[:1000], read[1000:]
    assert sorted(first) == sorted(second) == sorted(map(str, range(1000))) and first != second
    assert len({int(text) // 10 for text in first[:30]}) > 8
    assert len(stream._held[1]) <= 10 * groups.POOL_BLOCKS
    assert streams_of(folder)["head_word"].read(937, 200)["text"].to_pylist() == read[937:1137]


def test_a_corpus_can_be_left_out_of_a_mixed_shard(toy, tmp_path):
    rows = numbered(50, "gigaword", "licensed") + numbered(30)
    folder = toy.build(tmp_path, {("head_word", "train"): rows, ("kb", "train"): numbered(5, "figer")})
    streams = streams_of(folder, ["gigaword", "linking"])
    assert list(streams) == ["head_word"]
    assert Counter(streams["head_word"].read(0, 60)["text"].to_pylist()) == {str(n): 2 for n in range(30)}
    with pytest.raises(UfetError, match="--without gigawrod"):
        streams_of(folder, ["gigawrod"])


def test_only_listed_files_are_read_and_a_damaged_one_is_named(toy, tmp_path):
    folder = toy.build(tmp_path, {("head_word", "train"): numbered(20)})
    (listed,) = Path(folder).rglob("*.parquet")
    listed.with_name("stray.parquet").write_bytes(b"left by another build")
    assert streams_of(folder)["head_word"].rows == 20
    listed.write_bytes(listed.read_bytes()[:-20])
    with pytest.raises(UfetError, match=r"0\.parquet: not a whole shard"):
        streams_of(folder)


@pytest.fixture
def batches(toy, tmp_path):
    parts = {
        ("crowd", "train"): numbered(40, "crowd", "c", types=["person", "singer"]),
        ("head_word", "train"): numbered(40, prefix="h", types=["boxer"]),
        ("teacher", "train"): numbered(40, prefix="t", types=["river", "place"], scores=[0.75, 0.25]),
    }
    streams = streams_of(toy.build(tmp_path, parts))
    stage = Stage("main", 25, {"crowd": 4, "head_word": 2, "teacher": 1})
    return lambda **options: StageBatches(stage, streams, {}, toy.types, texts, **options)


def test_every_step_has_each_groups_share_with_its_own_labels(batches, toy):
    expected = {"c": {"person": 1, "singer": 1}, "h": {"boxer": 1}, "t": {"river": 0.75, "place": 0.25}}
    steps = list(batches().from_step(0))
    assert len(steps) == 25
    for inputs, labels in steps:
        kinds = [text[0] for text in inputs["texts"]]
        assert kinds == list("cccchht")
        assert labels.by_rule.tolist() == [kind == "h" for kind in kinds]
        assert labels.by_teacher.tolist() == [kind == "t" for kind in kinds]
        found = [{} for _ in kinds]
        for row, index, value in zip(*labels[:3], strict=True):
            found[row][toy.types[index]] = value
        assert found == [expected[kind] for kind in kinds]


def test_processes_share_out_the_same_batches_from_any_step(batches):
    whole = [sorted(batch.inputs["texts"]) for batch in batches().from_step(0)]
    shares = zip(*(batches(rank=rank, processes=2).from_step(13) for rank in (0, 1)), strict=True)
    assert [sorted(one.inputs["texts"] + other.inputs["texts"]) for one, other in shares] == whole[13:]


def test_a_type_outside_the_vocabulary_is_named(toy, tmp_path):
    streams = streams_of(toy.build(tmp_path, {("crowd", "train"): numbered(4, "crowd", types=["yeti"])}))
    with pytest.raises(UfetError, match="yeti"):
        StageBatches(Stage("main", 1, {"crowd": 2}), streams, {}, toy.types, texts)[0]


def test_rule_rows_count_only_in_the_bins_where_they_have_a_type():
    logits = torch.tensor([[0.5, -1.0, 2.0, -0.3]] * 3)
    bins = torch.tensor([0, 1, 2, 2])
    flags = torch.tensor([False, True, False]), torch.tensor([False, False, True])
    labels = Labels(
        torch.arange(3), torch.tensor([2, 2, 2]), torch.tensor([1, 1, 0.3]), *flags, torch.zeros(3).bool()
    )

    def plain(row, target, weight):
        return functional.binary_cross_entropy_with_logits(
            logits[row], torch.tensor([0, 0, target, 0.0]), pos_weight=torch.tensor(weight), reduction="none"
        )

    expected = [plain(0, 1, 2.0).sum(), plain(1, 1, 2.0)[2:].sum(), plain(2, 0.3, 1.0).sum()]
    torch.testing.assert_close(typing_loss(logits, labels, bins, 2.0), torch.stack(expected))
    torch.testing.assert_close(typing_loss(logits, labels, None, 2.0)[1], expected[0])


def test_the_ranking_loss_stops_at_the_margin():
    scores, is_true = torch.tensor([0.9, 0.85, 0.2]), torch.tensor([True, False, False])
    assert ranking_loss(scores, is_true, 0.1) == pytest.approx(0.05 / 2, abs=1e-6)


LARGE = {"crowd": 2000, "head_word": 20_000_000, "linking": 5_000_000}


def test_the_papers_model_draws_equally_and_a_gpu_takes_the_whole_data():
    (on_cpu,), (on_gpu,) = (make_plan(Settings("bilstm"), LARGE, gpu) for gpu in (False, True))
    assert on_gpu.draws == dict.fromkeys(LARGE, 1000) and on_gpu.steps == 20_000
    assert len(set(on_cpu.draws.values())) == 1 and on_cpu.steps * on_cpu.batch_size < 1_000_000


def test_compact_learns_from_the_teacher_first_and_base_passes_it_over():
    sizes = LARGE | {"teacher": 500}
    first, second = make_plan(Settings("compact"), sizes, on_gpu=False)
    assert list(first.draws) == ["teacher"] and "crowd" in second.draws
    assert second.rate_share < first.rate_share == 1
    assert first.steps * first.batch_size < 5 * 500
    assert make_plan(Settings("base"), sizes, False) == make_plan(Settings("base"), LARGE, False)


@pytest.mark.parametrize("model", ["compact", "base", "bilstm", "lite"])
@pytest.mark.parametrize("groups", [["crowd"], ["head_word"], ["teacher"], ["linking", "teacher", "crowd"]])
def test_any_group_is_enough_and_max_steps_is_the_total(model, groups):
    sizes = dict.fromkeys(groups, 300)
    assert 0 < sum(stage.steps for stage in make_plan(Settings(model), sizes, False)) < 500
    assert sum(stage.steps for stage in make_plan(Settings(model, max_steps=77), sizes, False)) == 77


def test_a_sentences_rows_can_be_shuffled_as_one(toy, tmp_path):
    rows = [
        row | {"text": f"{row['text']} {n // 3}"}
        for n, row in enumerate(r for r in toy.rows(9) for _ in "abc")
    ]
    folder = toy.build(tmp_path, {("written", "train"): rows})
    stream = RowStream(
        folder, shards_by_group(Manifest.read(folder), "train")["written"], 0, by_sentence=True
    )
    read, stored = stream.read(0, 27)["text"].to_pylist(), [row["text"] for row in rows]
    assert read[::3] == read[1::3] == read[2::3] and read != stored and sorted(read) == sorted(stored)


def test_written_and_teacher_rows_come_first_at_the_same_pace():
    first, second = make_plan(Settings("adapter"), LARGE | {"teacher": 9000, "written": 3000}, on_gpu=False)
    assert first.draws == {"teacher": 24, "written": 8} and first.steps == 375
    assert set(second.draws) == {"crowd", "written"}


@pytest.mark.parametrize("model", ["compact", "adapter"])
def test_gpus_take_larger_steps_over_a_bounded_amount_but_leave_a_small_stage_alone(model):
    sizes = {"crowd": 2000, "teacher": 10**9}
    on_cpu, on_one, on_four = (
        make_plan(Settings(model), sizes, *where) for where in ([False], [True], [True, 4])
    )
    assert on_four[0].batch_size == 4 * on_one[0].batch_size >= 32 * on_cpu[0].batch_size
    assert on_one[0].steps < 100_000 and on_one[0].rate_share > 1
    assert on_four[1] == on_cpu[1]
