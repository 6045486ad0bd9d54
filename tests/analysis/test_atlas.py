"""What the analysis computes ahead for the map to explore: its limits, rounding and intervals."""

import base64
import json
import zlib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dose.analysis.atlas.build import MOST_ESTIMATES, Atlas
from dose.analysis.atlas.packing import intervals, numbers
from dose.analysis.atlas.sheets import Plan
from dose.analysis.atlas.simulations import chosen_simulations
from dose.analysis.effects import effect_tables
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.validity import add_estimands
from dose.analysis.winner_map import WinnerMap

UNIT = {"range": [0, 1]}
QUICK = settings(derandomize=True, max_examples=150, deadline=None)


def unpacked(packed):
    data = {
        key: zlib.decompress(base64.b64decode(each["deflated"])) for key, each in packed.items()
    }
    return {key: np.frombuffer(each, "<i4").item() for key, each in data.items()}


@QUICK
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3) | st.just(0), st.integers(-200, 200))
def test_an_interval_keeps_two_digits_of_its_width_at_any_scale(value, reach, power):
    value = round(value, 6)
    bounds = np.array([[value], [value - reach], [value + reach]]) * 10.0**power
    found = unpacked(intervals(*bounds))
    back = found["digits"] + np.array([0, -found["below"], found["above"]])
    allowed = (reach / 19 or abs(value) / 1999) * 10.0**power
    assert abs(back * 10.0 ** -found["decimals"] - bounds[:, 0]).max() <= allowed


@pytest.mark.parametrize(
    ("value", "digits", "decimals"), [(1234567, 1234567, 0), (1, 1, 0), (0.123456, 1235, 4)]
)
def test_a_number_keeps_its_whole_part_and_no_idle_zeros(value, digits, decimals):
    assert unpacked(numbers(np.array([value], float), 4)) == {
        "decimals": decimals,
        "digits": digits,
    }


@pytest.mark.parametrize(
    ("count", "budget", "steps", "complete"),
    [(1, 500, 16, True), (3, 20_000, 16, True), (5, 20_000, 5, True), (12, 20_000, 5, False)],
)
def test_sheets_keep_to_the_budget_and_can_all_be_reached(
    make_results, count, budget, steps, complete
):
    factors = {f"f{index}": UNIT for index in range(count)}
    layout = Layout(make_results({"simulations": 20, "factors": factors}, {"a": len}))
    dimensions = list(layout.dimensions.values())
    plan = Plan(dimensions, {(0, 1)[:count]}, budget)
    assert sum(len(sheet.settings(dimensions)) for sheet in plan.sheets) <= budget
    made = {sheet.factors for sheet in plan.sheets}
    assert (plan.steps, len(made) >= 2**count - count - 1) == (steps, complete)
    assert made >= set(combinations(range(count), 2))
    assert made >= {(0, 1, other) for other in range(2, count)}
    for factors in (each for each in made if len(each) > 2):
        assert made >= set(combinations(factors, len(factors) - 1))


def test_metrics_past_the_limit_are_named_and_left_out(make_results):
    metrics = {f"m{index}": "lower" for index in range(21)}
    design = {"simulations": 20, "factors": {"x": UNIT, "y": UNIT}}
    layout = Layout(make_results(design, dict.fromkeys("abcdefghijklmnopqrst", len), 1, metrics))
    no_tests = effect_tables(layout, [2], 19, [])[0]
    atlas = Atlas(layout, {metric: ["x", "y"] for metric in metrics}, no_tests)
    assert atlas.left_out == list(metrics)[MOST_ESTIMATES // (20 * 16 * 16) :] == ["m19", "m20"]
    for metric in ("m0", "m20"):
        atlas.offer(WinnerMap(layout, metric))
    assert [each["name"] for each in json.loads(json.dumps(atlas.packed()))["metrics"]] == ["m0"]


def test_a_large_study_keeps_every_scenario_among_its_listed_simulations(make_results):
    levels = {"levels": list(range(40))}
    layout = Layout(
        make_results({"replicates": 10, "factors": {"a": levels, "b": levels}}, {"m": len})
    )
    chosen = chosen_simulations(layout, numbers_each=25)
    assert len(chosen) == 4_000
    assert set(np.bincount(layout.points[chosen], minlength=1_600)) == {2, 3}


@pytest.mark.parametrize("failing", ["none", "one", "all"])
def test_each_methods_own_interval_holds_its_truth(make_results, failing):
    """The methods share their luck, by different amounts, so a score and a difference correlate."""
    truths = {"wild": lambda at: 3 * at["x"] ** 2, "calm": lambda at: 1 + at["x"] * at["y"]}
    at, held, errors = pd.DataFrame({"x": np.linspace(0.1, 0.9, 9), "y": 0.3}), [], []

    def method(name, share, fails):
        return lambda at: (truths[name](at) + share * luck).mask(fails)

    for seed in range(12):
        luck, chance = np.random.default_rng(100 + seed).normal(size=(2, 80))
        methods = {
            "wild": method("wild", 0.6, (chance > 1) & (failing != "none")),
            "calm": method("calm", 0.3, (chance < -1) & (failing == "all")),
        }
        design = {"simulations": 80, "factors": {"x": UNIT, "y": UNIT}}
        layout = Layout(make_results(design, methods, 0.05, seed=seed))
        expected = WinnerMap(layout, "mse").at(at).expected
        truth = np.column_stack([each(at) for each in truths.values()])
        held.append((expected.low < truth) & (truth < expected.high))
        errors.append(expected.se)
    assert (np.mean(errors, axis=(0, 1)) < [0.3, 0.2]).all()
    assert (np.mean(held, axis=(0, 1)) > 0.9).all()


def test_power_is_averaged_over_the_alternatives_alone(make_estimates):
    factors = {
        "n": {"levels": [1, 2]},
        "other": {"levels": list(range(9))},
        "effect": {"levels": [0, 2]},
    }
    methods = {
        name: lambda at, se=se: {"estimate": at["truth"] * at["n"] ** 0.2 + at["z"], "se": se}
        for name, se in (("exact", 1.0), ("timid", 1.5))
    }
    results = make_estimates(
        {"replicates": 20, "factors": factors}, methods, lambda at: 1.0 * at["effect"]
    )
    layout = Layout(results)
    add_estimands(layout, Analysis(), 2)
    found = WinnerMap(layout, "power:theta").at(pd.DataFrame({"n": [0.0]}))
    rows = results.table.query("n == 1 and effect == 2 and method == 'exact'")
    rejects = rows["estimate:theta"].abs() > 1.959964
    assert found.expected.value[0, 0] == pytest.approx(rejects.mean())
    assert found.expected.se[0, 0] == pytest.approx(rejects.sem(), rel=0.05)
    assert (found.verdict[0], found.leader[0]) == ("clear", 0)
