import gc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dose.generators.toeplitz import toeplitz_blocks
from dose.solver.cv import Splits, draw_folds
from dose.solver.driver import Paths
from dose.solver.losses import Gaussian, Logistic
from dose.solver.optimality import objective_and_violation
from dose.solver.penalties import PAPER_RATIOS, PENALTIES, Penalty


def problem(seed, n, p, phi=0.2, rho=0.5, folds=5):
    rng = np.random.default_rng(seed)
    data = toeplitz_blocks(rng, n, p, phi, 2.0, rho)
    return data.x_train.astype(float), data.y_train, Splits.from_folds(draw_folds(n, folds, rng))


def worst_violation_on_the_paths(x, y, splits, ratios):
    paths = Paths(x, y, Gaussian, Penalty.mixing(ratios))
    assert paths.tune(splits, "min").converged
    worst = 0
    for k, (ratio, steps) in enumerate(zip(paths.ratios, paths.whole.lengths(), strict=True)):
        coef, lambdas = paths.coefficients(k)[0], paths.grid[k, :steps]
        assert coef[-1].any()
        violation = objective_and_violation(x, y, coef, lambdas * y.std(), ratio)[1]
        # The tolerance bounds steps, and a step is a violation over this curvature.
        worst = max(worst, (violation / (1 + lambdas * (1 - ratio))).max())
    return worst


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(12, 90),
    p=st.integers(1, 1500),
    phi=st.floats(0, 1),
    rho=st.floats(0, 0.95),
    ratios=st.sampled_from([PAPER_RATIOS, (1.0,), (0.0, 0.3), (0.2, 0.6, 1.0)]),
)
def test_every_column_is_optimal_all_along_the_path(seed, n, p, phi, rho, ratios):
    assert worst_violation_on_the_paths(*problem(seed, n, p, phi, rho), ratios) < 5e-4


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(12, 90),
    p=st.integers(1, 1500),
    phi=st.floats(0, 1),
    ratio=st.sampled_from([0.001, 0.1, 0.9, 1.0]),
)
def test_the_scored_model_is_solved_tightly(seed, n, p, phi, ratio):
    x, y, splits = problem(seed, n, p, phi)
    model = Paths(x, y, Gaussian, Penalty.mixing(ratio)).tune(splits, "min")
    assert model.converged
    assert objective_and_violation(x, y, model.coef[None], [model.penalty], ratio)[1] < 1e-6
    assert np.mean(y - x @ model.coef) == pytest.approx(model.intercept, abs=1e-8)


def test_near_copies_of_one_column_overflow_the_shared_working_set_and_are_still_solved():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=30)
    x, y = shared[:, None] + 0.02 * rng.normal(size=(30, 1200)), shared + rng.normal(size=30) / 9
    splits = Splits.from_folds(np.arange(30) % 3)
    assert worst_violation_on_the_paths(x, y, splits, [0.05, 0.1, 0.5, 0.9]) < 2e-3


def test_tall_columns_that_share_one_strong_component_are_solved():
    """As in expression data. Sweeps in a fixed order stop further from the optimum here."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=120)
    x, y = shared[:, None] + 0.5 * rng.normal(size=(120, 60)), shared + rng.normal(size=120)
    splits = Splits.from_folds(np.arange(120) % 3)
    assert worst_violation_on_the_paths(x, y, splits, [0.01, 0.5, 1.0]) < 5e-4


@pytest.mark.parametrize("shape", [(40, 300), (60, 8)])
def test_each_fold_is_its_own_regression(shape):
    """Against a separate tight fit on each fold's rows, with more folds than go in one batch."""
    x, y, splits = problem(3, *shape, folds=13)
    x[:, 0] = np.arange(len(y)) == 0  # constant in one fold
    x[1, 1] = 1e5  # nearly all of this column's spread is held out in one fold
    model = Paths(x, y, Gaussian, Penalty(), tol=1e-16).tune(splits, "min")
    step, errors = 20, np.empty(len(y))
    for train, test in zip(*splits, strict=True):
        errors[test] = y[test] - lasso_predictions(
            x[train], y[train], x[test], model.lambdas[0, step]
        )
    assert model.cv_error[0, step] == pytest.approx(np.mean(errors**2), rel=1e-4)


def lasso_predictions(x, y, new, penalty):
    from sklearn.linear_model import Lasso
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    lasso = make_pipeline(StandardScaler(), Lasso(penalty, tol=1e-12, max_iter=10**5))
    return lasso.fit(x, y).predict(new)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rho", [0, 0.5])
def test_a_few_columns_that_step_together_settle_under_momentum(seed, rho):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 150)) + rho * rng.normal(size=(200, 1))
    y = 1.0 * (rng.logistic(x[:, :5].sum(axis=1) / 2) > 0)
    paths = Paths(x, y, Logistic, Penalty.mixing(0.9), depth=0.1)
    model = paths.tune(Splits.from_folds(np.arange(200) % 10), "min")
    assert model.converged and np.isfinite(model.cv_error).all()


def test_unpenalised_columns_converge_next_to_ridge_in_single_precision():
    x, y, splits = problem(3, 80, 1200)
    factors = np.where(np.arange(1200) < 3, 0.0, 1)
    paths = Paths(x, y, Gaussian, Penalty.mixing([0.001, 0.01]), factors=factors)
    assert paths.tune(splits, "min").converged
    assert "_in_double_precision" not in vars(paths.problem)


@pytest.mark.parametrize("penalty", PENALTIES.values())
@pytest.mark.parametrize("shape", [(60, 8), (40, 300)])
def test_a_fit_frees_its_copy_of_x_without_the_collector(penalty, shape):
    x, y, splits = problem(1, *shape)
    Paths(x, y, Gaussian, penalty).tune(splits, "min")  # compiling makes cycles of its own
    gc.disable()
    try:
        paths = Paths(x, y, Gaussian, penalty)
        paths.tune(splits, "min")
        held = weakref.ref(paths.problem)
        del paths
        assert held() is None
    finally:
        gc.enable()
