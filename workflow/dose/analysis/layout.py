"""The design behind a results table: what varies, what weighs how much, what is independent."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from dose.analysis.averages import Estimate, FixedPoints, SampledPoints, moments
from dose.analysis.dimensions import Bins, Dimension, show
from dose.analysis.ties import settle_ties
from dose.results import DATA_SET, Results

Aim = Literal["lower", "higher"] | float | None  # a direction, a target, or nothing to rank by

WELL_REPLICATED = 10  # replicates from which a point's own mean needs no help from its neighbours


class Layout:
    """Unless it says otherwise, an array has an entry per simulation, in the order of `sims`.

    Adaptive points crowd where the answer is unsure. A model may learn from them, but they have no
    weight in a mean, and whatever else takes the design to be even is given `even`.
    """

    def __init__(self, results: Results) -> None:
        self.results, table, about = results, results.table, results.about
        self.sims, first, rows = np.unique(table["sim"], return_index=True, return_inverse=True)
        self._rows = np.full((len(self), len(about.methods)), -1)
        columns = pd.Index(about.methods).get_indexer(table["method"])
        self._rows[rows[columns >= 0], columns[columns >= 0]] = np.flatnonzero(columns >= 0)
        self.ran = self._rows >= 0  # simulations x methods, as is the next
        self.finished = self.ran & table["status"].isin(["ok"]).to_numpy()[self._rows]
        self.adaptive = results.adaptive[first]

        of_design = ["sim", "wave", "point", DATA_SET, *about.factors]
        of_design += [f"unit:{name}" for name in about.factors]
        self.simulations = table.filter(of_design).iloc[first].set_index("sim")
        dimensions = [
            Dimension(name, factor, self.simulations)
            for name, factor in about.factors.items()
            if factor.value is None
        ]
        self.dimensions = {each.name: each for each in dimensions if len(each.values) > 1}
        self.ranged = [each for each in self.dimensions.values() if each.factor.range]
        self.sampled = bool(self.ranged) and about.sampler != "table"
        # `firsts` holds each point's first simulation.
        _, self.firsts, self.points = np.unique(
            self.simulations["point"], return_index=True, return_inverse=True
        )
        self.replicates = np.bincount(self.points)  # of each point
        # A site is a point of the hypercube. Its replicates and its crossed levels all share it.
        self.sites = self.combine([each.places for each in self.ranged])
        # Whether each scenario is reported on its own, rather than within bins.
        self.by_scenario = not self.ranged or (
            not self.sampled and bool(np.median(self.replicates) >= WELL_REPLICATED)
        )
        self.aims: dict[str, Aim] = dict(about.metrics)
        self._scores: dict[str, pd.DataFrame] = {}

    def __len__(self) -> int:
        return len(self.sims)

    @property
    def even(self) -> "Layout":
        """The space-filling waves alone."""
        return self._without_adaptive if self.adaptive.any() else self

    @cached_property
    def _without_adaptive(self) -> "Layout":
        table = self.results.table[~self.results.adaptive].reset_index(drop=True)
        return Layout(Results(table, self.results.about))

    @cached_property
    def weights(self) -> np.ndarray:
        """Of each point: 1, or 0 if it is adaptive. In a table, its rows in the first wave."""
        if self.results.about.sampler != "table":
            return 1.0 * ~self.adaptive[self.firsts]
        waves = self.simulations["wave"].groupby(self.points)
        rows = np.bincount(self.points, self.simulations["wave"] == waves.transform("min"))
        return rows / np.gcd.reduce(rows.astype(int))

    @cached_property
    def places(self) -> pd.DataFrame:
        """Each point on the unit scale."""
        return pd.DataFrame(
            {name: each.places[self.firsts] for name, each in self.dimensions.items()}
        )

    @cached_property
    def strata(self) -> np.ndarray:
        """The combination of levels."""
        levelled = [each for each in self.dimensions.values() if not each.factor.range]
        return self.combine([each.codes for each in levelled])

    @cached_property
    def draws(self) -> np.ndarray:
        """The data set. Scenarios share theirs if they differ only in what methods take."""
        known = DATA_SET in self.simulations
        return pd.factorize(self.simulations[DATA_SET])[0] if known else np.arange(len(self))

    @property
    def shares_data(self) -> bool:
        return bool(self.draws.max() + 1 < len(self))

    @cached_property
    def _averages(self) -> FixedPoints | SampledPoints:
        if not self.sampled:
            return FixedPoints(self.points, self.weights, self.draws if self.shares_data else None)
        return SampledPoints(self.points, self.sites[self.firsts], self.strata[self.firsts])

    def by_method(self, column: str | pd.Series) -> np.ndarray:
        """Numbers of the results as simulations x methods. NaN unless the fit finished."""
        values = self.results.table.get(column) if isinstance(column, str) else column
        if values is None:
            return np.full(self._rows.shape, np.nan)
        numbers = values.astype("Float64") if values.dtype.kind != "f" else values
        return np.where(self.finished, numbers.to_numpy(float, na_value=np.nan)[self._rows], np.nan)

    def of_method(self, column: str, method: str) -> pd.Series:
        """Any column of the results for one method, indexed by the simulation's position."""
        rows = self._rows[:, self.results.about.methods.index(method)]
        return self.results.table[column].iloc[rows[rows >= 0]].set_axis(np.flatnonzero(rows >= 0))

    def scores(self, metric: str) -> pd.DataFrame:
        """NaN where a fit failed or has no finite score. A method with none at all is left out."""
        if metric not in self._scores:
            self.add_metric(metric, self.by_method(metric), self.aims[metric])
        return self._scores[metric]

    def add_metric(self, name: str, scores: np.ndarray, aim: Aim) -> None:
        settled = settle_ties(np.where(np.isfinite(scores), scores, np.nan))
        frame = pd.DataFrame(settled, self.sims, self.results.about.methods)
        self._scores[name], self.aims[name] = frame.dropna(axis="columns", how="all"), aim
        if self.even is not self:
            self.even.add_metric(name, scores[~self.adaptive], aim)

    def directed(self) -> list[str]:
        """The metrics of which less, or more, is better in every simulation."""
        return [name for name, aim in self.aims.items() if isinstance(aim, str)]

    def targets(self) -> dict[str, float]:
        return {name: aim for name, aim in self.aims.items() if isinstance(aim, float)}

    def sign(self, metric: str) -> int:
        """A directed metric's score times this is a loss: lower is better."""
        return -1 if self.aims[metric] == "higher" else 1

    def losses(self, metric: str) -> np.ndarray:
        """Values whose mean is lower for a better method, with the columns of `scores`.

        A target is for the mean. Where scenarios have means of their own, each one's distance
        counts, so that too high in one cannot make up for too low in another.
        """
        scores = self.scores(metric).to_numpy()
        if metric not in self.targets():
            return self.sign(metric) * scores
        misses = scores - self.targets()[metric]
        groups = self.points if self.by_scenario else np.zeros(len(self), int)
        for column in misses.T:
            means = moments(np.where(self.adaptive, np.nan, column), groups, groups.max() + 1).mean
            column *= np.where(means < 0, -1, 1)[groups]
        return misses

    def combine(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Number the distinct combinations of these columns from 0, in order of appearance."""
        codes = np.zeros(len(self), dtype=np.int64)
        for column in columns:
            codes = pd.factorize(codes * len(self) + pd.factorize(column)[0])[0]
        return codes

    def mean(self, values: np.ndarray) -> Estimate:
        """The design's mean of what is not NaN, with its Monte Carlo standard error."""
        whole = self._means(values, np.zeros(len(self.firsts), int), 1)
        return Estimate(*(field.item() for field in whole))

    def means(self, values: np.ndarray, bins: Bins) -> Estimate:
        """The same within each bin."""
        return self._means(values, bins.codes[self.firsts], len(bins.labels))

    def _means(self, values: np.ndarray, regions: np.ndarray, size: int) -> Estimate:
        if self.even is self:
            return self._averages.means(values, regions, size)
        return self.even._means(values[~self.adaptive], regions[self.weights > 0], size)

    def regions(self, bins: int) -> dict[str, Bins]:
        return {name: dimension.bins(bins) for name, dimension in self.dimensions.items()}

    @cached_property
    def scenarios(self) -> Bins:
        """A bin per point, named by its factors."""
        at_points = self.simulations.iloc[self.firsts]
        parts = [
            [f"{name} = {show(value)}" for value in at_points[name].tolist()]
            for name in self.dimensions
        ]
        labels = [", ".join(words) for words in zip(*parts, strict=True)]
        return Bins(self.points, labels or [""] * len(self.firsts), coarse=False)
