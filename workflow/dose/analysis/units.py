"""Which simulations a test or a model may treat as independent and alike."""

import numpy as np
import pandas as pd

from dose.analysis.dimensions import Bins
from dose.analysis.layout import Layout

MOST_TESTED = 20_000  # replicates of fixed points in a test; they show a 0.1% share of variance
_ENOUGH_SITES = 20


def balanced(layout: Layout, scored: np.ndarray) -> np.ndarray:
    """Those of the scored simulations that keep the design's proportions.

    Were a scenario short of replicates, or a level of sites, one factor's effect would pass for
    another's. So each point gives equally many, and a site counts only with all its levels.
    """
    counts = np.bincount(layout.points[scored], minlength=len(layout.firsts))
    seen = counts > 0
    if not seen.any():
        return scored
    each = (counts / layout.weights)[seen].min()
    if not layout.sampled:
        each = min(each, max(MOST_TESTED / layout.weights[seen].sum(), 2))
    quota = np.maximum(np.floor(each * layout.weights + 1e-9), 1)
    kept = scored.copy()
    if (counts > quota).any():
        kept &= pd.Series(scored).groupby(layout.points).cumsum().to_numpy() <= quota[layout.points]
    if layout.sampled:
        levels = np.bincount(layout.sites[layout.firsts], seen)
        whole = levels == len(np.unique(layout.strata[layout.firsts][seen]))
        if whole.sum() >= min(_ENOUGH_SITES, np.count_nonzero(levels) / 3):
            kept &= whole[layout.sites]
    return kept


def units_to_permute(layout: Layout, term: dict[str, Bins], kept: np.ndarray) -> np.ndarray:
    """Number the units that a test of this term may permute, among the kept simulations.

    Simulations that share the values of another factor are alike for that reason. That does no
    harm if the factor is balanced over the term's cells, as in a factorial. Otherwise they count
    as one unit. So do those that share a place within a cell of an interaction, or a data set.
    """
    if layout.sites.max() + 1 == len(layout):
        return layout.sites
    cells = layout.combine([bins.codes for bins in term.values()])
    unbalanced = [
        other.codes
        for name, other in layout.dimensions.items()
        if name not in term and not _in_proportion(cells[kept], other.codes[kept])
    ]
    trend_in_cells = len(term) > 1 and any(bins.coarse for bins in term.values())
    if not unbalanced and not trend_in_cells:
        return layout.combine([layout.draws, cells])
    return layout.combine([*unbalanced, *(layout.dimensions[name].places for name in term)])


def _in_proportion(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether each value of `a` meets the values of `b` in the same proportions."""
    (a, of_a), (b, of_b) = pd.factorize(a), pd.factorize(b)
    if len(of_a) * len(of_b) > len(a):
        return False
    counts = np.bincount(a * len(of_b) + b, minlength=len(of_a) * len(of_b))
    return np.array_equal(counts * len(a), np.outer(np.bincount(a), np.bincount(b)).ravel())


def deal(layout: Layout, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each simulation's fold, at random. The folds are independent."""
    if layout.sampled:
        return rng.permutation(layout.sites.max() + 1)[layout.sites] % folds
    # Dealing each point's data sets in turn gives all folds their share of every point.
    points = np.empty(layout.draws.max() + 1, int)
    points[layout.draws] = layout.points
    dealt = np.argsort(rng.permutation(len(layout.firsts))[points] + rng.random(len(points)))
    return np.argsort(dealt)[layout.draws] % folds
