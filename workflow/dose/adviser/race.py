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
        counts = self.counts()
        scored = (~np.isnan(self.losses())).sum(axis=0)
        return (counts - scored) / np.maximum(counts, 1)

    def estimates(self) -> Estimates:
        losses = self.losses()
        stopped = np.isin(range(len(self._losses)), list(self._stopped_at))
        return paired(losses, self._leader(losses, self.failure_rates()), stopped)

    def _stop_losers(self) -> None:
        losses = self._table(np.minimum(self.counts(), self.rounds))
        failure_rates = np.isnan(losses).mean(axis=0)
        leader = self._leader(losses, failure_rates)
        gaps = gaps_to(leader, [paired(losses, leader, np.ones(len(self._losses), bool))])
        has_lost = (gaps.mean > gaps.radius) | (failure_rates > MOSTLY_FAILS)
        rivals = [each for each in self.running if each != leader and not has_lost[each]]
        going_on = sorted([leader, *rivals]) if rivals else []
        self._stopped_at |= {each: self.rounds for each in self.running if each not in going_on}
        self.running = going_on

    def _leader(self, losses: np.ndarray, failure_rates: np.ndarray) -> int:
        """Of the methods that ran longest by the rule, the one whose worst paired gap is least."""
        last = self.running or [m for m, at in self._stopped_at.items() if at == self.rounds]
        last = [method for method in last if not np.isnan(losses[:, method]).all()] or last
        stopped = np.zeros(len(self._losses), bool)

        def standing(method: int) -> tuple[bool, float]:
            expected = paired(losses, method, stopped).mean
            return failure_rates[method] > MOSTLY_FAILS, expected[method] - np.fmin.reduce(expected)

        return min(last, key=standing)

    def _count(self, method: int) -> int:
        if method in self._stopped_at:
            return self._stopped_at[method]
        return next(r for r in itertools.count(self.rounds) if r not in self._losses[method])

    def _table(self, counts: np.ndarray) -> np.ndarray:
        table = np.full((max(counts.max(), 1), len(counts)), np.nan)
        for method, count in enumerate(counts):
            table[:count, method] = [self._losses[method][replicate] for replicate in range(count)]
        return settle_ties(table)
