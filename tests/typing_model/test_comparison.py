"""The statistics of `score` and `evaluate`, against SciPy's."""

import json

import numpy as np
import pytest
from scipy import stats

from schemas.errors import UfetError
from typing_model.evaluation.names import path_for_each, systems_of
from typing_model.evaluation.run import score

MENTIONS = 400
GOLD = ["a", "b", "c"]


def answers(seed, skill):
    """For each mention, how many gold types a system gives, and how many others."""
    random = np.random.default_rng(seed)
    return random.binomial(len(GOLD), skill, MENTIONS), random.binomial(2, 0.3, MENTIONS)


def f1(hits, wrong, axis=-1):
    answered = hits + wrong > 0
    precision = (hits / np.maximum(hits + wrong, 1)).sum(axis) / answered.sum(axis)
    return stats.hmean([precision, (hits / len(GOLD)).mean(axis)])


@pytest.fixture
def saved(tmp_path):
    def save(name, hits, wrong, order=range(MENTIONS)):
        rows = {n: {"gold": GOLD, "pred": GOLD[: hits[n]] + ["x", "y"][: wrong[n]]} for n in order}
        (tmp_path / name).write_text(json.dumps(rows))
        return tmp_path / name

    return save


@pytest.mark.parametrize("skill", [0.5, 0.54, 0.6])
def test_the_interval_and_p_value_agree_with_scipy(skill, saved):
    old, new = answers(1, 0.5), answers(2, skill)
    backwards = reversed(range(MENTIONS))  # files pair by id, not by place
    ours = score([saved("old.json", *old), saved("new.json", *new, backwards)])["comparisons"][0]

    def difference(old_rows, new_rows, axis=-1):
        hits, wrong = np.concatenate([old, new], axis=1)
        return f1(hits[new_rows], wrong[new_rows], axis) - f1(hits[old_rows], wrong[old_rows], axis)

    rows = np.arange(MENTIONS), np.arange(MENTIONS) + MENTIONS
    bootstrap = stats.bootstrap(rows, difference, paired=True, method="percentile", rng=0)
    permutation = stats.permutation_test(
        rows, difference, permutation_type="samples", n_resamples=3999, rng=0
    )
    assert (ours["metric"], ours["difference"]) == ("f1", pytest.approx(difference(*rows)))
    assert ours["interval"] == pytest.approx(bootstrap.confidence_interval, abs=0.002)
    assert ours["p_value"] == pytest.approx(permutation.pvalue, rel=0.15, abs=0.005)


def test_pairing_finds_a_small_steady_gain_and_none_between_equals(saved):
    hits, wrong = answers(1, 0.5)
    better = np.where(np.arange(MENTIONS) < 12, 3, hits)
    paths = [saved("a.json", hits, wrong), saved("b.json", better, wrong), saved("c.json", hits, wrong)]
    gain, none = (row for row in score(paths)["comparisons"] if row["metric"] == "f1")
    assert gain["difference"] < 0.02 and gain["p_value"] < 0.01
    assert (none["difference"], none["interval"], none["p_value"]) == (0, [0, 0], 1)


def test_seeds_give_mean_and_spread_and_their_spread_widens_the_interval(saved):
    runs = [answers(seed, skill) for seed, skill in enumerate([0.4, 0.6, 0.8])]
    baseline = saved("baseline.json", *answers(9, 0.5))
    report = score([baseline, *(saved(f"new.seed-{n}.json", *run) for n, run in enumerate(runs))])
    _, system = report["systems"].values()
    figures = [f1(*run) for run in runs]
    assert (system["mean"]["f1"], system["sd"]["f1"]) == pytest.approx(
        (stats.tmean(figures), stats.tstd(figures))
    )
    assert report["comparisons"][0]["difference"] == pytest.approx(np.mean(figures) - f1(*answers(9, 0.5)))
    # The middle seed alone would be a sure gain.
    assert score([baseline, saved("one.json", *runs[1])])["comparisons"][0]["p_value"] < 0.01
    assert report["comparisons"][0]["p_value"] > 0.1


def test_files_about_other_mentions_do_not_pair(saved):
    whole, part = saved("whole.json", *answers(1, 0.5)), saved("part.json", *answers(1, 0.5), range(399))
    with pytest.raises(UfetError, match="only one has example 399"):
        score([whole, part])
    part.write_text(whole.read_text().replace('"gold": ["a"', '"gold": ["z"', 1))
    with pytest.raises(UfetError, match="gold types of example 0 differ"):
        score([whole, part])


def test_names_tell_seeds_of_one_system_and_each_models_file():
    models = ["out/a/seed-0", "out/a/seed-1/", "out/b_seed7", "out/birdseed-1"]
    assert systems_of(models) == {"out/a": models[:2], models[2]: [models[2]], models[3]: [models[3]]}
    assert path_for_each("x.y/p.json.gz", models[1:3]) == ["x.y/p.a-seed-1.json.gz", "x.y/p.b_seed7.json.gz"]
    assert path_for_each("x.y/p", ["ready", "gs://b/m"]) == ["x.y/p-ready", "x.y/p-gs-b-m"]
    with pytest.raises(UfetError, match="a file each"):
        path_for_each("-", models)
