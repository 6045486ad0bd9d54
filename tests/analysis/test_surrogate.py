"""The surrogate's intervals against known truths. benchmarks/surrogate.py is the full check."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from benchmarks.surrogate import REPRODUCTION, on_the_paper, the_paper
from benchmarks.surrogate_models import dose, trees
from benchmarks.surrogate_surfaces import TENTHS, crowded, design, layout_of, smooth, trial
from dose.adviser import advise
from dose.analysis.layout import Layout
from dose.analysis.surrogate import CRITICAL_T, Surrogate, likelihood
from dose.analysis.surrogate.kernel import Axis
from dose.results import DATA_SET
from dose.seeds import stream

UNIT, STEPS = {"range": [0, 1]}, {"levels": [0, 0.25, 0.5, 0.75, 1]}
SQUARE = {"simulations": 150, "factors": {"x": UNIT, "y": UNIT}}
ALONG_X = pd.DataFrame({"x": np.linspace(0, 1, 21)})


def trials(model, surface, designs):
    found = [trial(model, surface, x, seed) for seed, x in enumerate(designs)]
    return pd.concat(found).groupby("kind").mean()


def hypercubes(points, factors, count):
    return [design(points, factors, stream(seed)) for seed in range(count)]


def held(prediction, truth):
    return abs(prediction.mean - truth) <= CRITICAL_T * prediction.se


@pytest.mark.parametrize(("points", "factors", "count"), [(100, 2, 8), (300, 3, 4), (1000, 5, 2)])
@pytest.mark.parametrize(
    "surface", ["smooth", "sharp corner", "cliff", "uneven noise", "null", "yes or no"]
)
def test_intervals_hold_the_truth_where_it_is_hardest_too(surface, points, factors, count):
    found = trials(dose, surface, hypercubes(points, factors, count))
    assert found["all"].min() >= 0.9
    assert found[TENTHS].min(axis=None) >= 0.85, found


def test_they_hold_it_where_points_crowd_and_where_they_do_not():
    found = trials(dose, "cliff", [crowded("cliff", 400, 3, stream(seed)) for seed in range(4)])
    assert found[["all", *TENTHS]].min(axis=None) >= 0.85, found


def test_on_a_smooth_surface_they_are_little_wider_than_the_spread_of_trees():
    ratios = trials(dose, "smooth", hypercubes(300, 3, 3))
    ratios /= trials(trees, "smooth", hypercubes(300, 3, 3))
    assert (ratios["width"] < 1.3).all()
    assert (ratios["error"] < 0.8).all()


def test_they_hold_direct_simulations_of_the_papers_study():
    direct = on_the_paper(dose)
    direct["held"] = (direct["estimate"] - direct["difference"]).abs() <= direct["half_width"]
    assert direct.groupby("set_aside")["held"].mean().min() >= 0.9
    assert direct.nsmallest(8, "difference")["held"].mean() >= 0.85
    assert direct.query("group == 'design'")["half_width"].median() < 0.04


@pytest.mark.parametrize("methods", [3, 6])
def test_they_hold_them_when_other_methods_are_modelled_too(methods):
    layout, direct, places = the_paper()
    model = Surrogate(layout, layout.losses("mse")[:, :methods], relative=True)
    less_ridge = model.predict(places).less(np.zeros(len(places), int))
    found = held(less_ridge, direct[["difference"]].to_numpy())[:, 1]
    assert found.mean() >= 0.9
    assert found[direct.nsmallest(8, "difference").index].mean() >= 0.85


def test_advice_holds_the_truth_in_the_papers_sparse_corner():
    setting = {"n": 416, "p": 5519, "phi": 0.012, "eta": 1.76, "rho": 0.54}
    advice = advise(setting, results=REPRODUCTION, methods=["lasso", "ridge"])
    assert advice.table["method"].tolist() == ["lasso", "ridge"]
    assert 0.3 < advice.table.at[1, "low"] < 0.84 < advice.table.at[1, "high"] < 1.3


def test_the_likelihoods_gradient_is_that_of_finite_differences():
    rng, axes = stream(0), [Axis(bend=1), Axis(names=3)]
    places = np.column_stack([rng.random(40), rng.integers(3, size=40) / 2])
    counts = rng.integers(1, 4, 40)
    scatter = rng.random(40) * (counts - 1)
    points = likelihood.Points(places, rng.normal(size=40), counts, scatter, counts - 1.0)
    blocks = np.split(np.arange(40), 2)

    def misfit(parameters):
        return likelihood.misfit(*likelihood.unpacked(axes, parameters, 2.0), points, blocks)

    at = rng.normal(*likelihood.prior(axes)) / 2
    assert misfit(at)[1] == pytest.approx(approx_fprime(at, lambda x: misfit(x)[0]), abs=2e-3)


@pytest.fixture(scope="module")
def noisy():
    """A smooth surface, whose noise has a standard deviation of 0.1 + 0.3 x0."""
    x = design(600, 3, stream(1))
    y = smooth(x) + (0.1 + 0.3 * x[:, 0]) * stream(2).normal(size=len(x))
    return layout_of(x, 0), y[:, None]


def test_an_average_over_other_factors_is_that_of_the_joint_posterior(noisy):
    model, others = Surrogate(*noisy), design(500, 2, stream(3))
    mean, covariance = model.joint(pd.DataFrame(others, columns=["x1", "x2"]).assign(x0=0.3), [1])
    averaged, variance = model.joint(pd.DataFrame({"x0": [0.3]}), [1])
    assert averaged == pytest.approx(mean.mean(), abs=0.005)
    assert variance.item() == pytest.approx(covariance.mean(), rel=0.1)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9


def test_the_noise_is_learnt_by_place(noisy):
    noise = Surrogate(*noisy).noise(pd.DataFrame({"x0": [0.2, 0.5, 0.9]}))
    assert noise.se[:, 0] == pytest.approx([0.16, 0.25, 0.37], rel=0.2)


def test_the_fit_is_the_same_again_and_in_other_units(noisy):
    (layout, y), at = noisy, pd.DataFrame({"x0": [0.1, 0.9]})
    first, again, scaled = (Surrogate(layout, each).predict(at) for each in (y, y, 5 + y / 1e6))
    assert (first.mean == again.mean).all()
    assert (scaled.mean - 5) * 1e6 == pytest.approx(first.mean, abs=1e-3)
    assert scaled.se * 1e6 == pytest.approx(first.se, rel=0.02)


def test_near_twins_keep_their_narrow_interval_beside_a_wild_method(make_results):
    luck = stream(4).normal(size=150)
    methods = {
        "wild": lambda at: np.sin(9 * at["x"]),
        "twin": lambda at: luck + at["x"],
        "better twin": lambda at: luck + at["x"] - 0.002,
    }
    layout = Layout(make_results(SQUARE, methods, noise=0.001))
    gaps = Surrogate(layout, layout.losses("mse"), True).predict(ALONG_X).less(np.full(21, 2))
    assert held(gaps, 0.002)[:, 1].all()
    assert gaps.se[:, 1].max() < 0.001 < 0.1 < gaps.se[:, 0].min()


def test_methods_that_never_finish_together_are_compared_through_a_third(make_results):
    methods = {
        "left": lambda at: (0 * at["x"]).where(at["x"] < 0.5),
        "right": lambda at: (1 + 0 * at["x"]).where(at["x"] > 0.5),
        "middle": lambda at: (3 + 0 * at["x"]).where(at["x"].between(0.3, 0.7)),
    }
    layout = Layout(make_results(SQUARE, methods))
    found = Surrogate(layout, layout.losses("mse"), True).predict(pd.DataFrame({"x": [0.55]}))
    assert found.less(np.array([1])).mean[0] == pytest.approx([-1, 0, 2], abs=0.15)


def test_luck_that_levels_share_is_neither_surface_nor_more_data(make_results):
    """Only the method takes y, so a site's five points have one data set."""
    design, found = {"simulations": 40, "factors": {"x": UNIT, "y": STEPS}}, []
    for seed in range(10):
        luck = stream(seed).normal(size=40)
        method = {"a": lambda at, luck=luck: at["x"] + 0.3 * luck[at["sim"] // 5]}
        results = make_results(design, method, noise=0.01, seed=seed)
        table = results.table.assign(**{DATA_SET: results.table["sim"] // 5})
        layout = Layout(replace(results, table=table))
        found.append(Surrogate(layout, layout.losses("mse")).predict(ALONG_X))
    assert np.mean([held(each, ALONG_X.to_numpy()) for each in found]) >= 0.9
    assert np.mean([each.se for each in found]) < 0.2


def test_well_replicated_scenarios_give_their_own_means_and_errors(make_results):
    design = {"replicates": 12, "factors": {"x": STEPS, "y": STEPS}}
    results = make_results(design, {"a": lambda at: at["x"] * at["y"]})
    layout = Layout(results)
    model = Surrogate(layout, layout.losses("mse"))
    own = results.table.groupby("point")["mse"]
    found = model.predict(layout.places)
    assert found.mean[:, 0] == pytest.approx(own.mean())
    assert found.se[:, 0] == pytest.approx(own.sem())
    assert held(model.predict(pd.DataFrame({"x": [0.6], "y": [0.9]})), 0.54).all()


def test_a_level_without_any_value_is_not_averaged_over(make_results):
    design = {"simulations": 60, "factors": {"x": UNIT, "y": {"levels": [0, 1, 2]}}}
    layout = Layout(make_results(design, {"a": lambda at: (1.0 * at["y"]).where(at["y"] > 0)}))
    assert Surrogate(layout, layout.losses("mse")).predict(ALONG_X).mean == pytest.approx(1.5, 0.07)


def test_replicates_that_all_say_yes_leave_room_for_a_no(make_results):
    method = {"a": lambda at: 1.0 * (at["x"] > 0)}
    layout = Layout(make_results({"replicates": 20, "factors": {"x": STEPS}}, method, noise=0))
    found = Surrogate(layout, layout.losses("mse")).predict(pd.DataFrame({"x": [1.0]}))
    exact = 0.025 ** (1 / 20)  # Clopper and Pearson's lower bound
    assert found.mean - CRITICAL_T * found.se == pytest.approx(exact, abs=0.02)


def test_a_large_tables_rows_are_sampled_and_the_error_of_that_counts(make_results):
    found = []
    for seed in range(6):
        rows = pd.DataFrame(stream(seed).random((4_000, 2)), columns=["x", "y"])
        method = {"a": lambda at: at["x"] + 5 * at["y"]}
        layout = Layout(make_results(SQUARE | {"rows": rows}, method, noise=0.01, seed=seed))
        averaged = Surrogate(layout, layout.losses("mse")).predict(ALONG_X)
        found.append(held(averaged, ALONG_X.to_numpy() + 5 * rows["y"].mean()))
        assert averaged.se.max() < 0.06
    assert np.mean(found) >= 0.8
