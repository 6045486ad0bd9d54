"""The candidates for the surrogate, each a `Model` of one score on a sampled design."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import linalg, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.tree import ExtraTreeRegressor

from dose.analysis.layout import Layout
from dose.analysis.surrogate import CRITICAL_T, Surrogate

Predict = Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]]
_SPLITS, _TREES, _LEARNING_RATE = 12, 16, 0.2
_DRAWS = 64
_MOST_TUNED = 300


def dose(layout: Layout, y: np.ndarray) -> Predict:
    model = Surrogate(layout, y[:, None])

    def predict(settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        found = model.predict(settings)
        return found.mean[:, 0], CRITICAL_T * found.se[:, 0]

    return predict


def trees(layout: Layout, y: np.ndarray) -> Predict:
    """Boosted randomised trees on random halves, whose disagreement is the error."""
    rng, x = np.random.default_rng(0), layout.places.to_numpy(np.float32)
    state = np.random.RandomState(0)

    def boosted(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        left, steps, leaf = y[rows] - y[rows].mean(), [], max(2, round(len(rows) ** 0.5 / 3))
        for _ in range(_TREES):
            tree = ExtraTreeRegressor(min_samples_leaf=leaf, random_state=state)
            steps.append(tree.fit(x[rows], left, check_input=False))
            left = left - _LEARNING_RATE * tree.predict(x[rows], check_input=False)
        return lambda at: (
            y[rows].mean()
            + _LEARNING_RATE * sum(tree.predict(at, check_input=False) for tree in steps)
        )

    pairs = [list(map(boosted, np.array_split(rng.permutation(len(y)), 2))) for _ in range(_SPLITS)]

    def predict(settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        found = np.empty((_SPLITS, 2, len(settings)))
        for answers, pair in zip(found, pairs, strict=True):
            at = _completed(layout, settings, rng).astype(np.float32)
            answers[:] = [model(np.vstack(at)).reshape(at.shape[:2]).mean(axis=1) for model in pair]
        variance = (np.diff(found, axis=1)[:, 0] ** 2).mean(axis=0) / 4
        variance += found.mean(axis=1).var(axis=0, ddof=1) / _SPLITS
        return found.mean(axis=(0, 1)), stats.t.ppf(0.975, _SPLITS) * np.sqrt(variance)

    return predict


def plain_process(layout: Layout, y: np.ndarray) -> Predict:
    """scikit-learn's, with a Matern 3/2 length scale per factor and even noise, tuned on a part."""
    rng, x = np.random.default_rng(0), layout.places.to_numpy()
    scaled, part = (y - y.mean()) / y.std(), rng.permutation(len(y))[:_MOST_TUNED]
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), (0.01, 100)) + WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        kernel = GaussianProcessRegressor(kernel).fit(x[part], scaled[part]).kernel_
    model = GaussianProcessRegressor(kernel, optimizer=None).fit(x, scaled)

    def predict(settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        at = _completed(layout, settings, rng)
        cross = np.array([kernel.k1(rows, x).mean(axis=0) for rows in at])
        explained = (linalg.solve_triangular(model.L_, cross.T, lower=True) ** 2).sum(axis=0)
        se = np.sqrt((kernel.k1(at[0]).mean() - explained).clip(0))
        return y.mean() + y.std() * cross @ model.alpha_, stats.norm.ppf(0.975) * y.std() * se

    return predict


def _completed(layout: Layout, settings: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Settings x draws of the factors that they lack x factors. Those they have come first."""
    lacking = len(layout.dimensions) - settings.shape[1]
    others = stats.qmc.Sobol(lacking, seed=rng).random(_DRAWS) if lacking else np.empty((1, 0))
    return np.array(
        [np.column_stack([np.tile(row, (len(others), 1)), others]) for row in settings.to_numpy()]
    )


MODELS = {"dose": dose, "trees": trees, "plain process": plain_process}
