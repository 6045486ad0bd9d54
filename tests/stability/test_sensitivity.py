from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from dose.contracts import Task
from dose.methods import selection
from dose.papers import readings
from dose.papers.sensitivity import tables
from dose.papers.size_distance import distance, p_value
from dose.solver.driver import Paths
from dose.solver.losses import Logistic
from dose.solver.penalties import PENALTIES

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def data():
    return readings.cohort(np.random.default_rng(5), effects=7, odds_ratio=1.15).data


@pytest.mark.parametrize(
    ("penalty", "options"),
    [
        ("lasso", {}),
        ("adaptive_lasso", {}),
        ("adaptive_lasso", {"refit_weights": False}),
        ("scad_one_step", {}),
        ("scad_one_step", {"refit_weights": False}),
        ("scad", {}),
    ],
)
def test_the_default_reading_is_the_built_in_method(data, penalty, options):
    task = Task(data["x"], data["y"], data["x"][:1], data["folds"], None, binary=True)
    method = getattr(selection, penalty)
    sizes = readings.model_sizes(data, penalty, bic=True, **options)
    assert sizes["deviance"]["default"] == len(method(task, **options).selected)
    assert sizes["bic_count"]["default"] == len(method(task, rule="bic").selected)


def test_misclassification_is_that_of_each_folds_own_fit(data):
    x, y, folds = data.values()
    whole = Paths(x, y, Logistic, PENALTIES["lasso"])
    grid, errors = whole.grid[0, 0] * np.linspace(1, 0, 11), 0
    for test in folds == np.arange(10)[:, None]:
        fold = Paths(x[~test], y[~test], Logistic, PENALTIES["lasso"])
        z = (x - x[~test].mean(axis=0)) / x[~test].std(axis=0)
        fold.grid = np.append(1, grid)[None]
        eta = [
            fold.whole.intercept[0, step] + z[test][:, columns] @ coef
            for step in range(1, 12)
            for columns, coef in [fold.whole.solutions[0, step]]
        ]
        errors += ((np.array(eta) > 0) != y[test]).sum(axis=1)
    whole.grid = grid[None]
    expected = np.count_nonzero(whole.standardised(0, int(errors.argmin()))[1:])
    assert readings.model_sizes(data, "lasso")["misclassification"]["even_11"] == expected


@pytest.mark.parametrize("penalty", ["lasso", "scad"])
def test_the_trace_is_how_far_the_fit_follows_the_response(penalty):
    """Wang, Li and Tsai's df is the sum of d risk_i / d y_i, with the penalty made quadratic."""
    rng = np.random.default_rng(1)
    x = stats.zscore(rng.normal(size=(120, 8)) + rng.normal(size=(120, 1)))
    y = (rng.random(120) < expit(x[:, :3] @ [1.2, -0.8, 0.3])).astype(float)
    paths, step = Paths(x, y, Logistic, PENALTIES[penalty]), 24
    model, l1 = paths.model(0, step), paths.grid[0, step]
    coef, z = np.append(model.intercept, model.coef), np.vstack([np.ones(120), x.T])

    size, active = np.abs(model.coef[model.coef != 0]), z[coef != 0]
    slope = l1 if penalty == "lasso" else np.clip((3.7 * l1 - size) / 2.7, 0, l1)
    ridge = np.append(0, 120 * slope / size)

    def risks(y):
        def score(b):
            return active @ (y - expit(b @ active)) - ridge * b

        return expit(optimize.root(score, coef[coef != 0], tol=1e-13).x @ active)

    followed = sum((risks(y + h) - risks(y - h)) @ h for h in 1e-3 * np.eye(120)) / 2e-6
    assert readings.hat_trace(z, y, coef) == pytest.approx(followed - 1, abs=1e-4)
    assert 1 < followed - 1 < len(size) - 0.3


def test_the_distance_is_kolmogorovs_and_its_test_keeps_its_size():
    rng = np.random.default_rng(2)
    ours, theirs = rng.poisson(5, 60), rng.poisson(6, 1000)
    counts = [np.bincount(each, minlength=24) for each in (ours, theirs)]
    assert distance(*counts) == pytest.approx(stats.ks_2samp(ours, theirs).statistic)
    assert p_value(*counts) < 0.05
    shares = [0.4, 0.1, 0.1, 0.15, 0.25]
    alike = [p_value(*rng.multinomial([60, 1000], shares)) for _ in range(200)]
    assert stats.kstest(alike, "uniform").pvalue > 0.01


def test_a_split_redraws_the_folds_alone(data):
    own, first, second = (
        readings.model_sizes(data, "scad", bic=True, split=k) for k in (None, 1, 2)
    )
    assert own["bic_trace"] == first["bic_trace"] == second["bic_trace"]
    assert own["misclassification"] != first["misclassification"] != second["misclassification"]


def test_the_page_has_the_tables_that_the_committed_results_give():
    page = (CHECKOUT / "docs" / "sensitivity.md").read_text(encoding="utf-8")
    for table in tables(CHECKOUT / "results" / "reference"):
        assert table in page
