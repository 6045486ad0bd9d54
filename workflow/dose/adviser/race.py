"""One scenario's replicates, and the rule that takes a method out once it has clearly lost."""

import itertools

import numpy as np

from dose.adviser.intervals import Estimates, gaps_to, paired
from dose.analysis.summary import MOSTLY_FAILS
from dose.analysis.ties import settle_ties

FEWEST_TO_STOP = 8
_BETWEEN_LOOKS = 1.05  # a look costs as much as all replicates so far


class Race:
    """Fits may come in any order. The rule sees whole replicates in theirs, so it decides alike."""

    def __init__(self, methods: int, stops_early: bool) -> None:
        self._losses: list[dict[int, float]] = [{} for _ in range(methods)]
        self._stopped_at: dict[int, int] = {}
        self._next_look = FEWEST_TO_STOP if stops_early else np.inf
        self.running = list(range(methods))
        self.rounds = 0  # replicates that all running methods have finished

    def add(self, method: int, replicate: int, loss: float) -> None:
        """NaN is a fit that failed."""
        self._losses[method][replicate] = loss
        while self.running and all(self.rounds in self._losses[each] for each in self.running):
            self.rounds += 1
            if self.rounds >= self._next_look:
                self._next_look = self.rounds * _BETWEEN_LOOKS
                self._stop_losers()

    def counts(self) -> np.ndarray:
        """Each method's replicates up to its first gap, so that quick ones are not favoured."""
        return np.array([self._count(method) for method in range(len(self._losses))])

    def losses(self) -> np.ndarray:
        """(replicates, methods), NaN where a fit failed or did not run."""
        return self._table(self.counts())

    def is_reached(self) -> bool:
        """Whether there is anything to compare."""
        return sum(0 in losses for losses in self._losses) >= min(len(self._losses), 2)

    def failure_rates(self) -> np.ndarray:
        return _failure_rates(self.losses(), self.counts())

    def estimates(self) -> Estimates:
        counts = self.counts()
        losses, stopped = self._table(counts), np.isin(range(len(counts)), list(self._stopped_at))
        return paired(losses, _leader(losses, counts), stopped)

    def _stop_losers(self) -> None:
        counts = np.minimum(self.counts(), self.rounds)
        losses = self._table(counts)
        leader = _leader(losses, counts)
        gaps = gaps_to(leader, [paired(losses, leader, np.ones(len(counts), bool))])
        has_lost = (gaps.mean > gaps.radius) | (_failure_rates(losses, counts) > MOSTLY_FAILS)
        going_on = [each for each in self.running if not has_lost[each]]
        going_on = going_on if len(going_on) > 1 else []
        self._stopped_at |= {each: self.rounds for each in self.running if each not in going_on}
        self.running = going_on

    def _count(self, method: int) -> int:
        if method in self._stopped_at:
            return self._stopped_at[method]
        return next(r for r in itertools.count(self.rounds) if r not in self._losses[method])

    def _table(self, counts: np.ndarray) -> np.ndarray:
        table = np.full((max(counts.max(), 1), len(counts)), np.nan)
        for method, count in enumerate(counts):
            table[:count, method] = [self._losses[method][replicate] for replicate in range(count)]
        return settle_ties(table)


def _failure_rates(losses: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return (counts - (~np.isnan(losses)).sum(axis=0)) / np.maximum(counts, 1)


def _leader(losses: np.ndarray, counts: np.ndarray) -> int:
    """The best of those that mostly work and have run longest: all others can be paired with it."""
    fails = _failure_rates(losses, counts) > MOSTLY_FAILS
    means = np.nansum(losses, axis=0) / np.maximum((~np.isnan(losses)).sum(axis=0), 1)
    return int(np.lexsort((means, -counts, fails))[0])
