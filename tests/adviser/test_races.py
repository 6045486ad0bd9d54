"""The stopping rule and the intervals, on losses with a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from dose.adviser.contest import Contest
from dose.adviser.intervals import _at_any_time
from dose.adviser.race import FEWEST_TO_STOP, Race
from dose.adviser.standings import standings


def raced(losses, stops_early=True):
    race = Race(losses.shape[1], stops_early)
    for replicate, row in enumerate(losses):
        for method in race.running:
            race.add(method, replicate, row[method])
    return race


def ranked(*races):
    names = list("abc")[: len(races[0].counts())]
    return standings(races, Contest("continuous", "prediction", "mse", names)).set_index("method")


def noise(replicates, methods, seed=0):
    return np.random.default_rng(seed).standard_normal((replicates, methods))


def test_differences_are_paired():
    losses = noise(400, 1) + 0.5 * noise(400, 2, seed=1) + [0, 0.2]
    row = ranked(raced(losses, stops_early=False)).loc["b"]
    test = stats.ttest_rel(losses[:, 1], losses[:, 0])
    assert row["difference"] / row["se"] == pytest.approx(test.statistic)
    assert [row["low"], row["high"]] == pytest.approx(test.confidence_interval(0.96), abs=3e-4)
    assert row["expected"] == pytest.approx(losses[:, 1].mean())
    assert row["expected_se"] == pytest.approx(stats.sem(losses[:, 1]))


def test_the_stopping_bound_holds_at_every_look_at_once():
    draws, counts = noise(4000, 300), np.arange(2, 301)
    means = draws.cumsum(axis=1)[:, 1:] / counts
    variances = ((draws**2).cumsum(axis=1)[:, 1:] - counts * means**2) / (counts - 1)
    t = abs(means) / np.sqrt(variances / counts)
    assert 0.02 < (t > _at_any_time(counts, 0.05)).any(axis=1).mean() < 0.05
    assert (t > stats.t.ppf(0.975, counts - 1)).any(axis=1).mean() > 0.4


@pytest.mark.parametrize("truth", [(0, 0, 0), (0, 0.3, 3)])
def test_intervals_keep_their_level_whoever_leads(truth):
    held = 0
    for seed in range(150):
        table = ranked(raced(noise(14, 3, seed) + truth))
        gaps = np.array([truth["abc".index(name)] for name in table.index])
        held += ((table["low"] <= gaps - gaps[0]) & (gaps - gaps[0] <= table["high"])).all()
    assert held >= 139


def test_a_rare_large_difference_is_allowed_for():
    """As between lasso and elastic net. Student's interval holds this mean 2 times in 3."""
    rng, held = np.random.default_rng(0), 0
    for _ in range(60):
        level, gap = (
            rng.normal(0, 0.17, 20),
            rng.normal(0, 0.001, 20) + 0.1 * (rng.random(20) < 0.05),
        )
        row = ranked(raced(np.column_stack([level, level + gap]), stops_early=False)).iloc[1]
        held += row["low"] < (0.005 if row.name == "b" else -0.005) < row["high"]
    assert held >= 57


def test_a_loser_stops_and_close_rivals_go_on():
    race = raced(noise(40, 3) + np.array([0, 0, 20]))
    assert race.counts().tolist() == [40, 40, FEWEST_TO_STOP]
    table = ranked(race)
    assert table["verdict"].tolist() == ["best", "too close to call", "worse"]
    assert table["expected"].to_numpy() - table["expected"].iloc[0] == pytest.approx(
        table["difference"].to_numpy()
    )
    assert not raced(noise(40, 2) + np.array([0, 20])).running


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.permutations(range(60)), st.integers(0, 99))
def test_the_order_in_which_fits_finish_changes_nothing(order, seed):
    losses = noise(20, 3, seed) + np.array([0, 2, 6])
    race = Race(3, stops_early=True)
    for replicate, method in (divmod(each, 3) for each in order):
        race.add(method, replicate, losses[replicate, method])
    assert ranked(race).equals(ranked(raced(losses)))


def test_scenarios_count_alike_however_many_replicates_each_has():
    few, many = noise(10, 2) + np.array([0, 1]), noise(90, 2, seed=1) + np.array([0, 3])
    row = ranked(raced(few, False), raced(many, False)).loc["b"]
    gaps = [np.diff(each).ravel() for each in (few, many)]
    assert row["difference"] == pytest.approx((gaps[0].mean() + gaps[1].mean()) / 2)
    assert row["se"] == pytest.approx(np.hypot(*map(stats.sem, gaps)) / 2)


def test_one_data_set_claims_nothing():
    race = Race(3, stops_early=True)
    race.add(0, 0, 9.0)
    assert not race.is_reached()
    race.add(1, 0, 1.0)
    table = ranked(race)
    assert table["verdict"].to_dict() == {"b": "best", "a": "too close to call", "c": "not reached"}
    assert table.loc["a", ["se", "low", "high"]].isna().all()


def test_a_slow_method_in_the_lead_costs_the_others_no_replicates():
    losses, race = noise(30, 3) + np.array([0, 1, -9]), Race(3, stops_early=True)
    for method, count in enumerate([30, 30, 1]):
        for replicate in range(count):
            race.add(method, replicate, losses[replicate, method])
    table = ranked(race)
    assert table["verdict"].tolist() == ["best", "too close to call", "too close to call"]
    assert table["expected"][["a", "b"]].tolist() == pytest.approx(losses.mean(axis=0)[:2])


def test_failures_ties_and_constant_scores():
    losses = np.column_stack([noise(12, 1), noise(12, 1), np.where(np.arange(12) < 3, -9, np.nan)])
    table = ranked(raced(losses))
    assert table["verdict"].tolist() == ["best", "tie", "most fits fail"]
    assert table.at["c", "failure_rate"] == 5 / FEWEST_TO_STOP
    always = np.tile([0.0, 1.0], (30, 1))
    assert ranked(raced(always[:2])).at["b", "verdict"] == "too close to call"
    assert ranked(raced(always)).at["b", "verdict"] == "worse"
