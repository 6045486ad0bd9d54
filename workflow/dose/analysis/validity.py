"""Which methods miss a target, and where: bias, coverage, size, and metrics that have a target.

An estimand's measures are means of what each fit did: its error, whether it covered, whether it
rejected. As metrics called `<measure>:<estimand>`, those go through the rest of the analysis.
"""

import numpy as np
import pandas as pd
from scipy import special

from dose.analysis.averages import Estimate, moments
from dose.analysis.comparisons import FEWEST_UNITS, p_above_zero
from dose.analysis.dimensions import Bins
from dose.analysis.estimand import Estimand
from dose.analysis.layout import Aim, Layout
from dose.analysis.spec import Analysis
from dose.analysis.summary import ABOVE, BELOW, LEVEL, WHOLE_DESIGN
from dose.analysis.ties import ROUNDING
from dose.stats.multiplicity import holm

_COLUMNS = [
    *("metric", "method", "factor", "region", "side", "value", "se", "target"),
    *("p_value", "p_adjusted", "invalid", "cells"),
]


def add_estimands(layout: Layout, settings: Analysis, bins: int) -> pd.DataFrame:
    """Give the layout each estimand's metrics, and return the cells that are off target."""
    powers, cautious = {}, set()

    def add(name: str, values: np.ndarray, aim: Aim) -> None:
        if not np.isnan(values).all():
            layout.add_metric(name, values, aim)

    for name in layout.results.about.estimands:
        estimand = Estimand(layout, name, settings)
        null, error = estimand.under_null, estimand.error
        add(f"bias:{name}", error, 0.0)
        add(f"coverage:{name}", estimand.holds(estimand.truth), settings.level)
        add(f"size:{name}", np.where(null, estimand.rejected, np.nan), settings.size)
        add(f"mse:{name}", error**2, "lower")
        powers[name] = np.where(null, np.nan, estimand.rejected)
        cautious |= {(f"coverage:{name}", ABOVE), (f"size:{name}", BELOW)}

    missed = _off_target(layout.even, bins)
    missed["invalid"] = [
        each not in cautious for each in zip(missed["metric"], missed["side"], strict=True)
    ]
    # A test that rejects too readily would win on power for that very reason.
    for name, power in powers.items():
        checked = layout.scores(f"size:{name}").columns if f"size:{name}" in layout.aims else []
        liberal = missed.loc[(missed["metric"] == f"size:{name}") & missed["invalid"], "method"]
        holding = np.isin(layout.results.about.methods, list(set(checked) - set(liberal)))
        if holding.any():
            add(f"power:{name}", np.where(holding, power, np.nan), "higher")
        else:
            add(f"rejection:{name}", power, None)
    return missed.astype({"invalid": bool})


def _off_target(layout: Layout, bins: int) -> pd.DataFrame:
    """Two-sided tests in every cell, adjusted by Holm's method over the whole study."""
    if not layout.targets():
        return pd.DataFrame(columns=_COLUMNS)
    whole = Bins(np.zeros(len(layout), int), [WHOLE_DESIGN], coarse=True)
    regions = {"": layout.scenarios} if layout.by_scenario else {"": whole} | layout.regions(bins)
    tested = [
        _test(layout, scores.to_numpy(), target, binned).assign(
            metric=metric, method=method, factor=factor, target=target
        )
        for metric, target in layout.targets().items()
        for method, scores in layout.scores(metric).items()
        for factor, binned in regions.items()
    ]
    if not tested:
        return pd.DataFrame(columns=_COLUMNS)
    cells = pd.concat(tested, ignore_index=True).dropna(subset="p_value")
    cells["p_adjusted"] = holm(cells["p_value"].to_numpy())
    cells["cells"] = cells.groupby(["metric", "method"])["p_value"].transform("size")
    return cells[cells["p_adjusted"] <= LEVEL].reindex(columns=_COLUMNS).reset_index(drop=True)


def _test(layout: Layout, values: np.ndarray, target: float, bins: Bins) -> pd.DataFrame:
    estimate = layout.means(values, bins)
    miss = estimate.mean - target
    miss[abs(miss) <= ROUNDING * abs(target)] = 0
    known = ~np.isnan(values)
    if 0 < target < 1 and np.isin(values[known], (0, 1)).all():
        # On target, each data set's flag is the toss of one and the same coin.
        size = len(bins.labels)
        tosses = np.bincount(
            pd.unique((layout.draws * size + bins.codes)[known]) % size, None, size
        )
        p = _binomial(moments(values, bins.codes, size).mean * tosses, tosses, target)
    else:
        p = p_above_zero(Estimate(abs(miss), *estimate[1:]))
        p = np.where(estimate.units >= FEWEST_UNITS, p, np.nan)
    return pd.DataFrame(
        {
            "region": bins.labels,
            "side": np.where(miss > 0, ABOVE, BELOW),
            "value": estimate.mean,
            "se": estimate.se,
            "p_value": np.minimum(2 * p, 1),
        }
    )


def _binomial(hits: np.ndarray, tosses: np.ndarray, chance: float) -> np.ndarray:
    """The smaller tail."""
    misses = np.maximum(tosses - hits, 0)
    at_most = np.where(misses > 0, special.betainc(misses, hits + 1, 1 - chance), 1)
    at_least = np.where(hits > 0, special.betainc(hits, misses + 1, chance), 1)
    return np.where(tosses > 0, np.minimum(at_most, at_least), np.nan)
