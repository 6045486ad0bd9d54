"""A design as Gaussian processes see it: its axes, what is averaged over, and one per column."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from dose.analysis.averages import ratio
from dose.analysis.dimensions import Dimension
from dose.analysis.layout import Layout
from dose.analysis.surrogate.kernel import Axis, Places
from dose.analysis.surrogate.process import NO_OTHERS, Constant, Process, Sample, Spread
from dose.seeds import stream

_MOST_AVERAGED = 1_024
_POOLS = ThreadpoolController()


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """On matrices this small more are slower, and would make the digits depend on the cores."""
    with _POOLS.limit(limits=1, user_api="blas"):
        yield


class Smoothed:
    """Of each column, which has an entry per simulation. Nothing is fitted until it is needed."""

    def __init__(self, layout: Layout, columns: np.ndarray, folds: np.ndarray) -> None:
        self.layout, self.columns, self.seed = layout, columns, layout.results.about.seed
        self.names = sorted(layout.dimensions)
        axes = [_axis(layout.dimensions[name]) for name in self.names]
        places = layout.places[self.names].to_numpy(copy=True)
        for column, name in zip(places.T, self.names, strict=True):
            if (factor := layout.dimensions[name].factor).integer:
                column[:] = factor.to_unit(layout.simulations[name].iloc[layout.firsts])
        families = pd.factorize(layout.draws[layout.firsts])[0]
        self.sample = Sample(axes, places, layout.points, folds, families)

    @cached_property
    @_on_one_thread()
    def processes(self) -> list[Process | Constant]:
        return [
            Process(self.sample, column, stream(self.seed, "surrogate"))
            if np.fmax.reduce(column) > np.fmin.reduce(column)
            else Constant(column)
            for column in self.columns.T
        ]

    def held_out(self) -> np.ndarray:
        return _stacked([process.held_out for process in self.processes], len(self.layout))

    @_on_one_thread()
    def predict(self, settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Settings x columns, and the covariance of each row's errors."""
        places, others = self._places(settings), self._others(settings)
        found = [process.predict(places, others) for process in self.processes]
        mean, se = (_stacked([each[k] for each in found], len(settings)) for k in (0, 1))
        return mean, self._covariance(se)

    @_on_one_thread()
    def joint(self, settings: pd.DataFrame, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns' own covariances give the shape, and their correlation the size."""
        places, others = self._places(settings), self._others(settings)
        mean, shape = np.zeros(len(settings)), np.zeros((len(settings), len(settings)))
        sd = np.zeros((len(settings), len(weights)))
        for j in np.flatnonzero(weights):
            own_mean, own = self.processes[j].joint(places, others)
            mean += weights[j] * own_mean
            shape += weights[j] ** 2 * own
            sd[:, j] = weights[j] * np.sqrt(own.diagonal().clip(0))
        variance = np.vecdot(sd @ self._correlation, sd).clip(0)
        size = np.sqrt(np.nan_to_num(ratio(variance, shape.diagonal())))
        return mean, shape * np.outer(size, size)

    def noise(self, settings: pd.DataFrame) -> np.ndarray:
        return self._covariance(self._noise(self._places(settings), self._others(settings)))

    def _covariance(self, sd: np.ndarray) -> np.ndarray:
        return sd[:, None] * sd[:, :, None] * self._correlation

    def _noise(self, places: Places, others: Spread) -> np.ndarray:
        return _stacked([each.noise(places, others) for each in self.processes], len(places.at))

    @cached_property
    def _correlation(self) -> np.ndarray:
        """Between the columns' errors, which is taken to be that of their held-out misses."""
        sd = self._noise(Places.whole(self.sample.places), NO_OTHERS)[self.layout.points]
        misses = np.nan_to_num(ratio(self.columns - self.held_out(), sd))
        misses = np.nan_to_num(ratio(misses, np.linalg.norm(misses, axis=0)))
        correlation = misses.T @ misses
        np.fill_diagonal(correlation, 1)
        return correlation

    def _places(self, settings: pd.DataFrame) -> Places:
        """A whole number has one place, wherever in its share of the range it was drawn."""
        at = settings.to_numpy(float, copy=True)
        for column, name in zip(at.T, settings, strict=True):
            if (factor := self.layout.dimensions[name].factor).integer:
                column[:] = factor.to_unit(factor.from_unit(column))
        return Places([self.names.index(name) for name in settings], at.clip(0, 1))

    def _others(self, settings: pd.DataFrame) -> Spread:
        """A sampled range counts evenly, wherever its points went. The rest counts as planned."""
        layout, rng = self.layout, stream(self.seed, "other factors")
        others = [name for name in self.names if name not in settings]
        ranges = [
            name for name in others if layout.sampled and layout.dimensions[name].factor.range
        ]
        rest = [name for name in others if name not in ranges]
        weights = layout.weights * self._have_values(rest)
        rows, codes = np.unique(layout.places[rest].to_numpy(), axis=0, return_inverse=True)
        kept = rng.permutation(len(rows))[:_MOST_AVERAGED]
        unseen = 1 / len(kept) - 1 / len(rows)
        rows, weights = rows[kept], np.bincount(codes, weights)[kept]
        if ranges:
            # A larger study has smaller errors, which the error of averaging must stay below.
            wanted = np.clip(len(layout) / 8, 128, _MOST_AVERAGED)
            each = 2 ** int(np.log2(max(wanted / len(rows), 1)))
            even = qmc.Sobol(len(ranges), seed=rng).random(_MOST_AVERAGED)[: each * len(rows)]
            rows, weights = np.hstack([rows.repeat(each, axis=0), even]), weights.repeat(each)
        places = self._places(pd.DataFrame(rows, columns=rest + ranges))
        return Spread(places, weights / weights.sum(), unseen)

    def _have_values(self, names: list[str]) -> np.ndarray | bool:
        """Whether a point's levels of these factors have any value. Power has none at the null."""
        levels = [name for name in names if not self.layout.dimensions[name].factor.range]
        if not levels or not self._known.any():
            return True
        at_points = self.layout.places[levels]
        return self._known.groupby([*at_points.to_numpy().T]).transform("any").to_numpy()

    @cached_property
    def _known(self) -> pd.Series:
        return pd.Series(np.bincount(self.layout.points, ~np.isnan(self.columns).all(axis=1)) > 0)


def _axis(dimension: Dimension) -> Axis:
    """A positive range is expected to act halfway between linearly and on a log scale."""
    factor = dimension.factor
    if not dimension.numeric:
        return Axis(names=len(dimension.values))
    if factor.range is None or factor.range[0] <= 0 or factor.log or factor.midpoint is not None:
        return Axis()
    return Axis(bend=min(np.log(factor.range[1] / factor.range[0]), 8) / 2)


def _stacked(columns: list[np.ndarray], rows: int) -> np.ndarray:
    return np.reshape(columns, (len(columns), rows)).T
