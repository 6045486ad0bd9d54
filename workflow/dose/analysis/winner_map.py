"""Which method wins where, and how well that holds on simulations that the surrogate never saw."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from dose.analysis.comparisons import is_best, ranks
from dose.analysis.layout import Layout
from dose.analysis.maps import CELL_COLUMNS, Estimates, grids
from dose.analysis.summary import (
    BY_MAP,
    BY_WINNER,
    CLEAR,
    GAIN,
    LEADS,
    MAP_CELLS,
    MOSTLY_FAILS,
    NOT_COVERED,
    TIED,
    TOO_CLOSE,
    WORSE,
)
from dose.analysis.surrogate import Comparison, Surrogate, covered, preference

MAP_COLUMNS = [*CELL_COLUMNS, "verdict", "leader", "rival", "margin", "se"]
VALIDATION_COLUMNS = ["metric", "rule", "best_rate", "best_rate_se", "regret", "regret_se"]
# Held-out picks are not independent, as each simulation trains the others' models. In a close race
# their mean varies 1.4 times as much as independence would have it; this leaves a margin.
_SHARED_TRAINING = 1.6
_NEAREST = 8  # points that must show a tie, where a cell holds fewer


class Contest(NamedTuple):
    """At some cells. A method is known by its position, and no rival is -1."""

    verdict: np.ndarray
    leader: np.ndarray
    rival: np.ndarray
    standings: np.ndarray  # each method's own verdict, as cells x methods
    expected: Estimates  # scores
    behind: Estimates  # losses less the leader's
    failing: Estimates


class WinnerMap:
    def __init__(self, layout: Layout, metric: str) -> None:
        self.layout, self.metric, self.methods = layout, metric, layout.scores(metric).columns
        self.losses = layout.losses(metric)
        self.own = Surrogate(layout, self.losses)
        self.base = _base(self.losses) if self.own.own_means is None else None
        self.comparison = Comparison(layout, layout.scores(metric), self.losses, self.base)

    def panels(self, axes: list[str]) -> list[pd.DataFrame]:
        """A map over each pair of these factors, averaged over all others."""
        return [
            panel.assign(metric=self.metric, **self._columns(self.at(settings)))[MAP_COLUMNS]
            for panel, settings in grids(self.layout, axes)
        ]

    def at(self, settings: pd.DataFrame) -> Contest:
        """A lead is clear if the 95% interval of the margin over every rival lies above zero."""
        losses, chances = self.comparison.predict(settings)
        failing = chances.mean.round(12)  # exactly half must not pass for most
        fails = failing > MOSTLY_FAILS
        leader = preference(losses.mean, failing)[:, 0]
        leads = leader[:, None] == np.arange(len(self.methods))
        margins = losses.less(leader)
        behind = Estimates(margins.mean, margins.se)
        least = np.where(fails | leads, np.inf, behind.low)
        tied = tied_with(self.layout, self.losses, settings, leader) & np.isfinite(least)
        ahead = (np.where(tied, np.inf, least) > 0).all(axis=1)
        is_tie = ahead & tied.any(axis=1)
        rival = np.where(is_tie, tied.argmax(axis=1), least.argmin(axis=1))
        outside, lacking = ~covered(self.layout, settings)[:, None], self.comparison.lacking
        own = losses if self.base is not None else self.own.predict(settings)
        return Contest(
            verdict=np.select(
                [outside[:, 0], fails[leads], is_tie, ahead],
                [NOT_COVERED, lacking, TIED, CLEAR],
                TOO_CLOSE,
            ),
            leader=leader,
            rival=np.where(np.isfinite(least).any(axis=1), rival, -1),
            standings=np.select(
                [outside, fails, leads, tied, least > 0],
                [NOT_COVERED, lacking, LEADS, TIED, WORSE],
                TOO_CLOSE,
            ),
            expected=Estimates(self.layout.sign(self.metric) * own.mean, own.se),
            behind=Estimates(*np.where(tied, 0, behind)),
            failing=Estimates(failing, chances.se),
        )

    def _columns(self, found: Contest) -> dict[str, np.ndarray]:
        contested, rows = found.rival >= 0, np.arange(len(found.rival))
        margin, se = (np.where(contested, each[rows, found.rival], np.nan) for each in found.behind)
        return {
            "verdict": found.verdict,
            "leader": np.where(found.verdict == NOT_COVERED, "", self.methods[found.leader]),
            "rival": np.where(contested, self.methods[found.rival], ""),
            "margin": margin,
            "se": se,
        }

    def validation(self) -> pd.DataFrame:
        """Two ways to pick a method for a held-out simulation: by the map, or the overall winner.

        Regret is how far the pick's score fell short of the best in that simulation. A pick that
        failed is never the best, and has the regret of the worst method that finished.
        """
        rows = np.arange(len(self.losses))
        regrets = self.losses - np.fmin.reduce(self.losses, axis=1, keepdims=True)
        regrets = np.where(np.isnan(regrets), np.fmax.reduce(regrets, axis=1)[:, None], regrets)
        outcomes = np.array([is_best(self.losses), regrets])
        by_map = outcomes[:, rows, self.comparison.held_out_picks()]
        # The winner is named with hindsight. In a close race the winner of one half tends to lose
        # the other, so a held-out winner would do worse than any fixed pick, and flatter the map.
        by_winner = outcomes[:, :, ranks(self.layout, self.losses).argmin()]
        table = []
        for rule, both in ((BY_MAP, by_map), (BY_WINNER, by_winner), (GAIN, by_map - by_winner)):
            best, regret = map(self.layout.mean, both)
            wider = 1 if rule == BY_WINNER else _SHARED_TRAINING
            table.append(
                [self.metric, rule, best.mean, wider * best.se, regret.mean, wider * regret.se]
            )
        return pd.DataFrame(table, columns=VALIDATION_COLUMNS)


def _base(losses: np.ndarray) -> int | None:
    """The steadiest method that has a score wherever another has one.

    Its score and the differences give all scores, for one more fit, and in the leader's order.
    """
    known = ~np.isnan(losses)
    complete = np.flatnonzero(known[known.any(axis=1)].all(axis=0))
    return complete[np.nanvar(losses[:, complete], axis=0).argmin()] if len(complete) else None


def tied_with(
    layout: Layout, losses: np.ndarray, settings: pd.DataFrame, leaders: np.ndarray
) -> np.ndarray:
    """Settings x methods: whether it equals the setting's leader in every simulation nearby.

    A surrogate would smooth a lead from elsewhere into such a region.
    """
    tied = np.zeros((len(settings), losses.shape[1]), bool)
    if not (np.diff(np.sort(losses)) == 0).any():
        return tied
    dimensions = [layout.dimensions[name] for name in settings]
    # Another level is never nearby: its axis is stretched beyond the reach of 1.
    stretch = [1 if each.factor.range else 2 * len(each.values) for each in dimensions]
    places = [each.places[layout.firsts] for each in dimensions]
    tree = KDTree(np.column_stack([*places, np.zeros(len(layout.firsts))]) * [*stretch, 1])
    at = np.column_stack([settings.to_numpy(float) * stretch, np.zeros(len(settings))])
    reach = tree.query(at, [_NEAREST], p=np.inf)[0][:, 0].clip(0.5 / MAP_CELLS, 1)
    nearby = tree.query_ball_point(at, reach, p=np.inf)
    for leader in np.unique(leaders):
        gaps = (
            pd.DataFrame(abs(losses - losses[:, [leader]])).groupby(layout.points).max().to_numpy()
        )
        for row in np.flatnonzero(leaders == leader):
            tied[row] = np.fmax.reduce(gaps[nearby[row]], initial=np.nan) == 0
    return tied
