"""Where adaptive points go, and that they bias no mean and no test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.adaptive_studies import run_study
from dose.analysis.job import analyse
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.waves import measured_cost
from dose.design.placement import Doubt, choose
from dose.design.spec import Design
from dose.errors import InputError
from dose.study.load import parse_study

UNIT = {"range": [0, 1]}
FACTORS = {"x": UNIT, "n": {"range": [10, 1000], "integer": True, "log": True}}


def border(at, rng):
    """The methods are level where x is 0.25, whatever n is."""
    columns = {"seconds": 1e-6 * at["n"] ** 2, "message": "", "true_size": 0}
    return {
        "flat": columns | {"loss": 0.25},
        "sloped": columns | {"loss": rng.normal(at["x"], 0.1)},
    }


def run(*waves, draw=border, factors=FACTORS):
    return run_study({"simulations": list(waves), "factors": factors}, draw, 1)


def adaptive_points(results):
    return results.table[results.adaptive].drop_duplicates("point")


def test_points_go_to_the_border_and_to_its_cheap_end():
    equal, cheap = (
        adaptive_points(run(80, {"adaptive": 60} | cost)) for cost in ({"cost": {}}, {})
    )
    assert equal["x"].between(0.1, 0.4).mean() > 0.8 and cheap["x"].between(0.1, 0.4).mean() > 0.8
    assert cheap["n"].mean() < 0.8 * equal["n"].mean()


def test_means_and_tests_are_those_of_the_space_filling_waves():
    mixed = run(60, {"adaptive": 60}, 20)
    even = mixed.table[~mixed.adaptive].drop(columns="adaptive").reset_index(drop=True)
    assert even["x"].equals(run(60, 20).table["x"])
    ours, theirs = (
        analyse(each, Analysis(permutations=19)) for each in (mixed, replace(mixed, table=even))
    )
    for name in ("design", "scores", "wins", "effects", "flips", "fits"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))
    assert ours.validation.iloc[1].equals(theirs.validation.iloc[1])  # the overall winner's
    near = ours.winner_map["margin"] < 0.1
    assert ours.winner_map["se"][near].mean() < 0.8 * theirs.winner_map["se"][near].mean()
    assert ours.waves["aim"].tolist() == ["", "loss", ""] and theirs.waves.empty
    assert measured_cost(Layout(mixed)) == {"n": 2.0}


def test_a_factor_may_be_called_adaptive(make_results):
    design = {"replicates": 5, "factors": {"adaptive": {"levels": [True, False]}}}
    assert not make_results(design, {"a": lambda at: at["sim"]}).adaptive.any()


@pytest.mark.parametrize("loss", [0.5, np.nan])
def test_with_nothing_in_doubt_a_wave_spreads_out(loss):
    results = run(20, {"adaptive": 40}, draw=lambda *_: {"a": {"loss": loss}, "b": {"loss": loss}})
    assert np.histogram(adaptive_points(results)["x"], 4, (0, 1))[0].min() >= 8


def test_simulations_are_shared_out_as_neyman_would():
    """Of independent means, each gets its standard deviation over the root of its price."""
    sd, costs = np.array([1, 2, 2.0]), np.array([0, 0, 3.0])
    chosen = choose(
        [Doubt(np.arange(3), np.ones(3), 1e4 * np.eye(3), sd**2, np.ones(3))], costs, 1000
    )
    assert np.bincount(chosen) == pytest.approx([250, 500, 250], abs=10)


def test_a_larger_wave_keeps_the_points_of_a_smaller():
    small, large = (adaptive_points(run(40, {"adaptive": size})) for size in (10, 20))
    assert large["x"][:10].equals(small["x"])
    assert Design(simulations=[40, {"adaptive": 10}], factors=FACTORS).wave_sizes() == [40, 10]


@pytest.mark.parametrize(
    ("waves", "factors", "message"),
    [
        ({"adaptive": 50}, {}, "learns from 20 earlier points at least, and this one has 0"),
        ([10, {"adaptive": 50}], {}, "this one has 10"),
        ([50, {"adaptive": 0}], {}, r"design.simulations.1.adaptive: Input should be greater"),
        ([50, {"adaptive": 10**6}], {}, "less than or equal to 20000"),
        ([50, {"adaptve": 5}], {}, "Did you mean `adaptive`"),
        ([50, "adaptive"], {}, "design.simulations.1: Input should be a valid integer"),
        ([50, {"adaptive": 5, "aim": "auc"}], {}, "'auc' is no threshold, metric or measure"),
        ([50, {"adaptive": 5, "cost": {"m": 1}}], {}, "there is no factor 'm'"),
        ([50, {"adaptive": 5, "cost": {"x": 1}}], {}, "needs a range above 0"),
        ([50, {"adaptive": 5}], {"adaptive": UNIT}, "factor 'adaptive' is named like a column"),
        ([50, {"adaptive": 5, "aim": "t"}], {"n": {"levels": [1, 2]}}, "free to choose n"),
        (
            [50, {"adaptive": 5}],
            {"n": {"levels": [1, 2]}, "x": {"value": 1}},
            "An adaptive wave needs a factor with a `range`",
        ),
    ],
)
def test_a_wave_that_cannot_work_is_refused(waves, factors, message):
    study = {"name": "a", "design": {"simulations": waves, "factors": FACTORS | factors}}
    study |= {"generator": "snps", "methods": {"lasso": "lasso"}}
    study |= {"thresholds": {"t": {"factor": "n", "measure": "mse", "reaches": 1}}}
    with pytest.raises(InputError, match=message):
        parse_study(study)
