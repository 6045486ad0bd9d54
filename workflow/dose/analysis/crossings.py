"""Where a curve with a band of uncertainty crosses zero.

The interval holds the values at which the band holds zero, as Fieller's does. So it is right as
often as the band is at the true crossing, however flat the curve is there.
"""

from typing import NamedTuple

import numpy as np

CROSSES, SEVERAL, UNSURE = "crosses", "one of several", "unsure"
ALWAYS_ABOVE, ALWAYS_BELOW = "always above", "always below"
RISES, FALLS = "rises", "falls"


class Crossing(NamedTuple):
    """A bound is NaN if it lies beyond the range."""

    outcome: str
    direction: str = ""  # as x grows
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def crossings(x: np.ndarray, mean: np.ndarray, reach: np.ndarray) -> list[Crossing]:
    """Each passage from clearly one side to clearly the other or, with none, what can be said."""
    sides = np.sign(mean) * (abs(mean) > reach)
    clear = np.flatnonzero(sides)
    passages = np.flatnonzero(np.diff(sides[clear]))
    if len(passages):
        outcome = CROSSES if len(passages) == 1 else SEVERAL
        stretches = [slice(clear[each], clear[each + 1] + 1) for each in passages]
        return [_within(outcome, x[each], mean[each], reach[each]) for each in stretches]
    if sides.all():
        return [Crossing(ALWAYS_ABOVE if sides[0] > 0 else ALWAYS_BELOW)]
    return [_within(UNSURE, x, mean, reach)]


def _within(outcome: str, x: np.ndarray, mean: np.ndarray, reach: np.ndarray) -> Crossing:
    bounds = np.concatenate([_zeros(x, mean - reach)[0], _zeros(x, mean + reach)[0]])
    is_open = abs(mean[[0, -1]]) <= reach[[0, -1]]
    low, high = np.where(is_open, np.nan, [bounds.min(initial=x[-1]), bounds.max(initial=x[0])])
    zeros, rising = _zeros(x, mean)
    if not len(zeros):
        return Crossing(outcome, low=low, high=high)
    direction = RISES if rising[0] else FALLS
    # A curve that wavers crosses again and again. The middle one is the least moved by that.
    return Crossing(outcome, direction, zeros[::2][(len(zeros) - 1) // 4], low, high)


def _zeros(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the broken line through these points, and whether it rises through each."""
    left = np.flatnonzero(np.diff(y > 0))
    share = y[left] / (y[left] - y[left + 1])
    return x[left] + share * (x[left + 1] - x[left]), y[left + 1] > 0
