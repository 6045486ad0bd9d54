"""The points of an adaptive wave: where the surrogate's doubt costs most, for their price.

Deciding by the sign of a gap loses, on average, half the gap's variance times the density of the
gap at zero. That density is a candidate's weight.
"""

import math
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc

from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.summary import MOSTLY_FAILS
from dose.analysis.surrogate import Surrogate, preference
from dose.analysis.thresholds import Curves, thresholds_of
from dose.analysis.validity import add_estimands
from dose.analysis.waves import aimed_metric
from dose.design.factors import Factor
from dose.design.placement import Doubt, choose
from dose.design.waves import Hypercube, Wave, crossed, sites_at
from dose.results import Results
from dose.seeds import stream
from dose.store.keys import digest
from dose.store.records import Scenario

_MOST_CANDIDATES = 1024
_MOST_SURFACES = 100  # of a map: pairs of methods at combinations of levels
_MOST_COVARIANCES = 12_000_000  # over all of them
_MOST_COMBINATIONS = 50
_TYPICAL_ERROR = 0.6  # as a share of the surrogate's own, which allows for the hardest places
_TAILS = 30


class _Surface(NamedTuple):
    """A weighted sum of a model's outputs, at some of the candidates."""

    rows: np.ndarray
    settings: pd.DataFrame
    contrast: np.ndarray
    weights: np.ndarray


class _Models:
    """Of some columns' values, and of the chance that a simulation gives none."""

    def __init__(self, layout: Layout, columns: np.ndarray, relative: bool = False) -> None:
        self._values = Surrogate(layout, columns, relative)
        self._lacking = Surrogate(layout, 1.0 * np.isnan(columns))
        self._relative, self.units = relative, np.eye(columns.shape[1])

    def weigh(self, settings: pd.DataFrame, by_sign: bool) -> tuple[np.ndarray, ...]:
        """Each setting's leader, and each column's weight and variance: beside it, if relative."""
        expected, lacking = self._values.predict(settings), self._lacking.predict(settings).mean
        leaders = preference(expected.mean, lacking)[:, 0]
        gaps = expected.less(leaders) if self._relative else expected
        weights = _density(gaps.mean, gaps.se) if by_sign else np.ones_like(gaps.mean)
        return leaders, weights * (lacking <= MOSTLY_FAILS), gaps.se**2

    def doubt(self, surface: _Surface, replicates: int) -> Doubt:
        rows, settings, contrast, weights = surface
        lacking = self._lacking.predict(settings).mean[:, contrast != 0]
        chances = np.where(lacking > MOSTLY_FAILS, 0, 1 - lacking.clip(0)).prod(axis=1)
        noise = contrast @ self._values.noise(settings).covariance @ contrast / replicates
        return Doubt(rows, weights, self._values.joint(settings, contrast)[1], noise, chances)


def next_wave(results: Results, wave: Wave) -> list[Scenario]:
    assert wave.aim and wave.hypercube
    layout, cube = Layout(results), wave.hypercube
    settings = Analysis(**results.about.settings.get("analysis", {}))
    add_estimands(layout, settings, settings.bin_counts(len(layout.even), len(layout.ranged))[0])
    rng = stream(cube.seed, "adaptive", wave.number)
    if threshold := thresholds_of(results.about).get(wave.aim.name or ""):
        candidates, models, surfaces = _of_threshold(Curves(layout, threshold, settings))
    else:
        candidates = _even(cube, min(16 * 4 ** len(cube.factors), _MOST_CANDIDATES), rng)
        models, surfaces = _of_map(layout, aimed_metric(layout, wave.aim.name), candidates, rng)
    replicates = wave.rows[0].replicates[1]
    doubts = [models.doubt(surface, replicates) for surface in surfaces]
    chosen = choose(doubts, _costs(wave, candidates), cube.sizes[-1])
    # The factors that a threshold averages over are filled evenly.
    places = _even(cube, len(chosen), rng)
    places[candidates.columns] = candidates.to_numpy()[chosen]
    return crossed(wave, sites_at(cube, places.to_numpy(), list(_names(wave, cube, places))))


def _of_map(
    layout: Layout, metric: str, candidates: pd.DataFrame, rng: np.random.Generator
) -> tuple[_Models, list[_Surface]]:
    """Who leads; or else on which side of its target each method is; or else its value."""
    scores, target = layout.scores(metric).to_numpy(), layout.targets().get(metric)
    is_contest = metric in layout.directed() and scores.shape[1] > 1
    columns = layout.losses(metric) if is_contest else scores - (target or 0)
    models = _Models(layout, columns, relative=is_contest)
    units, staked = models.units, []
    contrasts = [a - b for a, b in combinations(units, 2)] if is_contest else units
    for settings in _at_levels(layout, candidates, rng) if scores.size else ():
        leaders, weights, variances = models.weigh(settings, is_contest or target is not None)
        for contrast in contrasts:
            # The gap between two methods matters only where one of them leads.
            own = weights * abs(contrast) * (abs(contrast[leaders, None]) if is_contest else 1)
            if (stakes := (own * variances).sum(axis=1)).any():
                staked.append((stakes, settings, contrast, own.sum(axis=1)))
    # Many surfaces each keep to the candidates where they have most at stake.
    staked, surfaces = nlargest(_MOST_SURFACES, staked, lambda each: each[0].sum()), []
    for stakes, settings, contrast, weights in staked:
        rows = np.argsort(-stakes, kind="stable")[: math.isqrt(_MOST_COVARIANCES // len(staked))]
        surfaces.append(_Surface(rows, settings.iloc[rows], contrast, weights[rows]))
    return models, surfaces


def _at_levels(
    layout: Layout, candidates: pd.DataFrame, rng: np.random.Generator
) -> Iterator[pd.DataFrame]:
    """The candidates at each combination of levels, or at a sample of many."""
    firsts = np.unique(layout.strata, return_index=True)[1]
    levelled = [each for each in layout.dimensions.values() if not each.factor.range]
    for first in rng.permutation(firsts)[:_MOST_COMBINATIONS]:
        places = {each.name: each.places[first] for each in levelled}
        yield candidates.filter(layout.dimensions).assign(**places)


def _of_threshold(curves: Curves) -> tuple[pd.DataFrame, _Models, list[_Surface]]:
    """The candidates are the places along the curves."""
    models, surfaces = _Models(curves.layout, curves.gaps), []
    ranged = [each.name for each in curves.layout.ranged]
    numbers: dict[tuple, int] = {}
    for column, _, settings in curves:
        places = settings.filter(ranged)
        rows = np.array([numbers.setdefault(tuple(row), len(numbers)) for row in places.to_numpy()])
        weights = models.weigh(settings, by_sign=True)[1][:, column]
        surfaces.append(_Surface(rows, settings, models.units[column], weights))
    return pd.DataFrame(list(numbers), columns=places.columns), models, surfaces


def _density(gap: np.ndarray, se: np.ndarray) -> np.ndarray:
    """Student's, up to a constant. Where all is clear, its tails still rank the candidates."""
    scale = np.where(se > 0, _TYPICAL_ERROR * se, np.inf)
    return (1 + (gap / scale) ** 2 / _TAILS) ** (-(_TAILS + 1) / 2) / scale


def _costs(wave: Wave, candidates: pd.DataFrame) -> np.ndarray:
    """Only the factors that differ between candidates matter: a product's others cancel."""
    assert wave.aim and wave.hypercube
    logs = np.zeros(len(candidates))
    for name in candidates.columns.intersection(list(wave.aim.cost)):
        values = Factor(**wave.hypercube.factors[name]).from_unit(candidates[name])
        logs += wave.aim.cost[name] * np.log(values)
    return np.exp(logs - logs.max())


def _even(cube: Hypercube, count: int, rng: np.random.Generator) -> pd.DataFrame:
    names = sorted(cube.factors)
    return pd.DataFrame(qmc.Halton(len(names), seed=rng).random(count), columns=names)


def _names(wave: Wave, cube: Hypercube, places: pd.DataFrame) -> Iterator[str]:
    """By place, so that a wave which is placed again keeps the fits of the points that stay."""
    seen = Counter[str]()
    for place in places.round(9).to_numpy().tolist():
        key = digest([cube.factors, cube.seed, wave.number, place])
        yield f"{key}-{seen[key]}"
        seen[key] += 1
