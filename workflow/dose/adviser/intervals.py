"""Paired estimates, and intervals that allow for picking the leader and for stopping early.

All pairs of methods share the 5% of error, so the intervals hold whichever method leads. A fifth of
it goes to a bound that holds after every replicate at once, and only that bound may stop a method.
Pairs that run to the end get Student's interval at the other four fifths.

Near relatives, such as lasso and elastic net, agree closely but for a rare data set on which their
tuning differs. Until one turns up their spread is far too small, so each interval allows for one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

_ERROR_IF_STOPPED, _ERROR_AT_THE_END = 0.01, 0.04
_MIXING_PRECISION = 1.0  # of the normal prior on mean / sd: the bound is tightest near 10 to 30
_UNSEEN_GAP = 0.75  # in standard deviations of the scores. benchmarks/adviser.py checks the level


class Estimates(NamedTuple):
    """One scenario's expected losses. Each array ends with an axis of methods."""

    mean: np.ndarray
    influence: np.ndarray  # a row per replicate. Any contrast's squares sum to its variance
    spread: np.ndarray  # the losses' variance
    counts: np.ndarray
    stopped: np.ndarray  # whether the losses decided a method's count


class Gaps(NamedTuple):
    """Each method's expected loss less one method's."""

    mean: np.ndarray
    se: np.ndarray
    radius: np.ndarray  # of the 95% interval; NaN if the replicates give none


def paired(losses: np.ndarray, anchor: int, stopped: np.ndarray) -> Estimates:
    """The anchor's mean, plus each method's mean difference from it on the replicates of both.

    losses: (replicates, methods), NaN where there is none.
    """
    level, level_influence, _ = _mean(losses[:, [anchor]])
    gaps, influence, counts = _mean(losses - losses[:, [anchor]])
    _, own_influence, own_counts = _mean(losses)
    spread = np.square(own_influence).sum(axis=0) * own_counts
    return Estimates(level + gaps, level_influence + influence, spread, counts, stopped)


def gaps_to(leader: int, scenarios: Sequence[Estimates]) -> Gaps:
    """Averaged over the scenarios, with Satterthwaite's degrees of freedom."""
    parts = np.array([_gaps_in(each, leader) for each in scenarios])
    means, variances, unseen, counts = parts.swapaxes(0, 1)
    allowed = variances + unseen
    with np.errstate(invalid="ignore"):
        freedom = allowed.sum(axis=0) ** 2 / (allowed**2 / (counts - 1)).sum(axis=0)
    stopped = np.any([each.stopped | each.stopped[leader] for each in scenarios], axis=0)
    pairs = max(math.comb(len(stopped), 2), 1)
    critical = np.where(
        stopped,
        _at_any_time(freedom + 1, _ERROR_IF_STOPPED / pairs),
        stdtrit(freedom, 1 - _ERROR_AT_THE_END / pairs / 2),
    )
    se, widened = (np.sqrt(each.sum(axis=0)) / len(scenarios) for each in (variances, allowed))
    radius = critical * widened
    radius[leader] = 0
    return Gaps(means.mean(axis=0), se, radius)


def levels(scenarios: Sequence[Estimates]) -> tuple[np.ndarray, np.ndarray]:
    """Each method's expected loss, averaged over the scenarios, and its standard error."""
    variance = sum(np.square(each.influence).sum(axis=0) for each in scenarios)
    return np.mean([each.mean for each in scenarios], axis=0), np.sqrt(variance) / len(scenarios)


def _gaps_in(scenario: Estimates, leader: int) -> tuple[np.ndarray, ...]:
    """The gaps, their variances, what an unseen replicate would add to those, and the counts."""
    gaps = scenario.mean - scenario.mean[leader]
    variances = np.square(scenario.influence - scenario.influence[:, [leader]]).sum(axis=0)
    counts = np.minimum(scenario.counts, scenario.counts[leader])
    spread = (scenario.spread + scenario.spread[leader]) / 2
    spread = np.where(spread == 0, gaps**2, spread)  # such as a recall that was always 0 or 1
    return gaps, variances, spread * (_UNSEEN_GAP / np.maximum(counts, 1)) ** 2, counts


def _mean(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, its rows' influence on that (NaN if it has under two), and its count."""
    known = ~np.isnan(values)
    counts = known.sum(axis=0)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=0) / counts
        return mean, np.where(known, values - mean, 0) / np.sqrt(counts * (counts - 1)), counts


def _at_any_time(count: np.ndarray, error: float) -> np.ndarray:
    """The |t| that normal replicates ever pass with a chance of at most `error`.

    Mixed over the effect size, the t statistic's likelihood ratio is a martingale of mean 1:
    sqrt(s) ((t^2 + m - 1) / (s t^2 + m - 1))^(m / 2), with s = precision / (m + precision).
    By Ville's inequality it reaches 1 / error that rarely. This solves for t.
    """
    share = _MIXING_PRECISION / (count + _MIXING_PRECISION)
    root = (error**2 * share) ** (1 / count)
    with np.errstate(divide="ignore"):
        return np.sqrt((count - 1) * (1 - root) / np.maximum(root - share, 0))
