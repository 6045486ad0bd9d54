"""A surrogate of each method's score over the design, with its uncertainty.

Each column is smoothed by a Gaussian process of its own. Where methods are compared, the columns
are differences between them. Those decide the winner, and are often a hundredth of the scores' own
range. Fixed points with many replicates need no smoothing, and give their own means.
"""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.spatial import KDTree

from dose.analysis.layout import WELL_REPLICATED, Layout
from dose.analysis.summary import ALL_FAIL, MOSTLY_FAILS, UNSCORED
from dose.analysis.surrogate.replicated import OwnMeans
from dose.analysis.surrogate.smoothed import Smoothed
from dose.analysis.units import deal
from dose.seeds import stream

FEWEST_SIMULATIONS = 20
# An estimate ± this many errors is a 95% interval. The error is itself an estimate, hence the t.
CRITICAL_T = float(stats.t.ppf(0.975, 12))
_FOLDS = 10


@dataclass(frozen=True)
class Prediction:
    mean: np.ndarray  # settings x outputs
    covariance: np.ndarray  # of its errors: settings x outputs x outputs

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2).clip(0))

    def less(self, columns: np.ndarray) -> "Prediction":
        """Every output less one of them, which is chosen per setting."""
        rows = np.arange(len(self.mean))
        covariance = self.covariance - self.covariance[rows, columns][:, None]
        covariance -= covariance[rows, :, columns][:, :, None]
        return Prediction(self.mean - self.mean[rows, columns][:, None], covariance)

    def times(self, factors: ArrayLike) -> "Prediction":
        each = np.broadcast_to(np.asarray(factors), self.mean.shape)
        return Prediction(self.mean * each, self.covariance * each[:, None] * each[:, :, None])


class Surrogate:
    """Models of the columns of `y`, which has a row per simulation and NaN for a failed fit.

    With `relative`, only the differences between outputs mean anything, unless one output is the
    `base` to which they add. Settings are rows of places on the unit scale, and the factors that
    they lack are averaged over.
    """

    def __init__(
        self, layout: Layout, y: np.ndarray, relative: bool = False, base: int | None = None
    ) -> None:
        columns, sums = _differences(y) if relative else (y, np.eye(y.shape[1]))
        if base is not None:
            columns = np.column_stack([columns, y[:, base]])
            sums = np.column_stack([sums - sums[base], np.ones(len(sums))])
        self.sums: np.ndarray = sums
        self.folds = deal(layout, _FOLDS, stream(layout.results.about.seed, "folds"))
        replicated = not layout.sampled and layout.replicates.min() >= WELL_REPLICATED
        self.own_means = OwnMeans(layout, columns) if replicated else None
        self.smoothed = Smoothed(layout, columns, self.folds)

    def predict(self, settings: pd.DataFrame) -> Prediction:
        if self.own_means is None:
            return self._outputs(*self.smoothed.predict(settings))
        mean, covariance = self.own_means.predict(settings)
        if (lacking := np.isnan(mean)).any():
            guess, doubt = self.smoothed.predict(settings)
            mean = np.where(lacking, guess, mean)
            covariance += doubt * lacking[:, None] * lacking[:, :, None]
        return self._outputs(mean, covariance)

    def joint(self, settings: pd.DataFrame, contrast: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A weighted sum of the outputs at each setting, and its covariance between the settings.

        It is smoothed however many replicates there are, and is not widened at creases.
        """
        return self.smoothed.joint(settings, np.asarray(contrast) @ self.sums)

    def noise(self, settings: pd.DataFrame) -> Prediction:
        """How one simulation strays from the expected outputs."""
        covariance = self.smoothed.noise(settings)
        return self._outputs(np.zeros(covariance.shape[:2]), covariance)

    def held_out(self) -> np.ndarray:
        """Each simulation's prediction without the tenth of the simulations that holds it."""
        if self.own_means is None:
            return self.smoothed.held_out() @ self.sums.T
        return self.own_means.held_out(self.folds) @ self.sums.T

    def _outputs(self, mean: np.ndarray, covariance: np.ndarray) -> Prediction:
        return Prediction(mean @ self.sums.T, self.sums @ covariance @ self.sums.T)


def _differences(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Differences that join all outputs in a tree, and the matrix that sums them to the outputs.

    The root is the output that fails least. Another is set against the root, unless a third is far
    closer: near twins then keep the narrow interval that their own difference has. A difference
    needs both fits, so a method gains nothing by failing on hard replicates.
    """
    outputs, root = y.shape[1], np.isnan(y).sum(axis=0).argmin()
    costs = np.full((outputs, outputs), np.inf)
    for a, b in combinations(range(outputs), 2):
        gaps = y[:, a] - y[:, b]
        if (count := np.count_nonzero(~np.isnan(gaps))) > 2:
            costs[a, b] = costs[b, a] = np.nanvar(gaps) / count / (2 if root in (a, b) else 1)
    columns, sums, joined = (
        np.zeros((len(y), outputs - 1)),
        np.zeros((outputs, outputs - 1)),
        [root],
    )
    for column in range(outputs - 1):
        pairs = product(joined, sorted({*range(outputs)} - {*joined}))
        partner, output = min(pairs, key=costs.__getitem__)
        columns[:, column] = y[:, output] - y[:, partner]
        sums[output] = sums[partner]
        sums[output, column] = 1
        joined.append(output)
    return columns, sums


class Comparison:
    """Surrogates of the methods' losses relative to one another, and of their chances to fail."""

    def __init__(
        self, layout: Layout, scores: pd.DataFrame, losses: np.ndarray, base: int | None = None
    ) -> None:
        self.relative = Surrogate(layout, losses, relative=True, base=base)
        failed = np.isnan(losses)
        self.failing = Surrogate(layout, 1.0 * failed) if failed.any() else None
        # A fit can also finish, and have no value under this metric.
        finished = layout.finished[
            :, pd.Index(layout.results.about.methods).get_indexer(scores.columns)
        ]
        self.lacking = UNSCORED if (failed & finished).any() else ALL_FAIL

    def predict(self, settings: pd.DataFrame) -> tuple[Prediction, Prediction]:
        losses = self.relative.predict(settings)
        if self.failing is None:
            return losses, losses.times(0)
        return losses, self.failing.predict(settings)

    def held_out_picks(self) -> np.ndarray:
        losses = self.relative.held_out()
        failing = self.failing.held_out() if self.failing else np.zeros_like(losses)
        return preference(losses, failing)[:, 0]


def can_be_modelled(layout: Layout) -> bool:
    independent = layout.sites.max() + 1 if layout.sampled else layout.draws.max() + 1
    return bool(layout.dimensions) and independent >= FEWEST_SIMULATIONS


def covered(layout: Layout, settings: pd.DataFrame) -> np.ndarray:
    """Whether the design has a point near each row of places, so that it is no extrapolation.

    Near is as far as evenly spread points would leave a corner empty once in 20,000 designs.
    """
    dimensions = [layout.dimensions[name] for name in settings.columns]
    # Stretching the axis of a factor with named levels keeps one from standing in for another.
    stretch = np.array([1 if each.numeric else len(each.values) for each in dimensions])
    points = np.unique(np.column_stack([each.places[layout.firsts] for each in dimensions]), axis=0)
    numeric = [each.numeric for each in dimensions]
    spread = len(np.unique(points[:, numeric], axis=0))
    reach = min((10 / spread) ** (1 / max(sum(numeric), 1)), 0.99)
    distances, _ = KDTree(points * stretch).query(settings.to_numpy() * stretch, p=np.inf)
    return distances <= reach


def preference(losses: np.ndarray, failing: np.ndarray) -> np.ndarray:
    """Each row's methods from best to worst. Those expected to fail come last."""
    return np.lexsort((losses, failing > MOSTLY_FAILS))
