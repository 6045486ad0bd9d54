"""Which candidates to simulate next, given what a model doubts.

A simulation lowers the model's variance by an amount that does not depend on its outcome. So a
whole wave can be chosen at once: each point is the best buy, given those chosen before it.
"""

from dataclasses import dataclass

import numpy as np

_MOST_STEPS = 200  # a larger wave takes several points at a step


@dataclass
class Doubt:
    """One uncertain surface. Each array has an entry per candidate in `rows`."""

    rows: np.ndarray
    weights: np.ndarray  # what a unit of variance loses there
    covariance: np.ndarray
    noise: np.ndarray  # the variance of what simulating there would show
    chances: np.ndarray  # that it would show anything

    def gains(self, count: int) -> np.ndarray:
        """The expected fall in weighted variance from `count` simulations at each candidate."""
        lowered = np.einsum("r,rc,rc->c", self.weights, self.covariance, self.covariance)
        return self.chances * lowered / self._variance(count)

    def settle(self, candidate: int, count: int) -> None:
        for row in np.flatnonzero(self.rows == candidate):
            column = self.covariance[row] / np.sqrt(self._variance(count)[row])
            self.covariance -= np.outer(column, column)

    def _variance(self, count: int) -> np.ndarray:
        variance = self.covariance.diagonal().clip(0) + self.noise / count
        return np.where(variance > 0, variance, np.inf)


def choose(doubts: list[Doubt], costs: np.ndarray, size: int) -> list[int]:
    """`size` candidates, some perhaps more than once. With nothing in doubt, each in its turn."""
    # A simulation uses up both time and one of the wave's points. By time alone, a wave would
    # spend all its points where they are cheapest and tell least.
    prices = 1 + costs / costs.mean()
    chosen: list[int] = []
    for step, points in enumerate(np.array_split(range(size), min(size, _MOST_STEPS))):
        gains = np.zeros(len(costs))
        for doubt in doubts:
            gains[doubt.rows] += doubt.gains(len(points))
        best = int((gains / prices).argmax()) if gains.any() else step % len(costs)
        for doubt in doubts:
            doubt.settle(best, len(points))
        chosen += [best] * len(points)
    return chosen
