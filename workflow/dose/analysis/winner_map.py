"""Which method wins where, and how well that holds on simulations that the surrogate never saw."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from dose.analysis.comparisons import is_best, ranks
from dose.analysis.layout import Layout
from dose.analysis.maps import CELL_COLUMNS, grids
from dose.analysis.summary import (
    BY_MAP,
    BY_WINNER,
    CLEAR,
    GAIN,
    MAP_CELLS,
    MOSTLY_FAILS,
    NOT_COVERED,
    TIED,
    TOO_CLOSE,
)
from dose.analysis.surrogate import CRITICAL_T, Comparison, covered, preference

MAP_COLUMNS = [*CELL_COLUMNS, "verdict", "leader", "rival", "margin", "se"]
VALIDATION_COLUMNS = ["metric", "rule", "best_rate", "best_rate_se", "regret", "regret_se"]
# Held-out picks are not independent, as each simulation trains the others' models. In a close race
# their mean varies 1.4 times as much as independence would have it; this leaves a margin.
_SHARED_TRAINING = 1.6
_NEAREST = 8  # points that must show a tie, where a cell holds fewer


class WinnerMap:
    def __init__(self, layout: Layout, metric: str) -> None:
        self.layout, self.metric, self.methods = layout, metric, layout.scores(metric).columns
        self.losses = layout.losses(metric)
        self.comparison = Comparison(layout, layout.scores(metric), self.losses)

    def panels(self, axes: list[str]) -> list[pd.DataFrame]:
        """A map over each pair of these factors, averaged over all others."""
        return [
            panel.assign(metric=self.metric, **self._verdicts(settings))[MAP_COLUMNS]
            for panel, settings in grids(self.layout, axes)
        ]

    def _verdicts(self, settings: pd.DataFrame) -> dict[str, np.ndarray]:
        """A lead is clear if the 95% interval of the margin over every rival lies above zero."""
        losses, chances = self.comparison.predict(settings)
        failing = chances.mean
        leader = preference(losses.mean, failing)[:, 0]
        margins = losses.less(leader)
        rows = np.arange(len(settings))
        least = np.where(failing > MOSTLY_FAILS, np.inf, margins.mean - CRITICAL_T * margins.se)
        least[rows, leader] = np.inf
        tied = tied_with(self.layout, self.losses, settings, leader) & np.isfinite(least)
        ahead = (np.where(tied, np.inf, least) > 0).all(axis=1)
        is_tie = ahead & tied.any(axis=1)
        rival = np.where(is_tie, tied.argmax(axis=1), least.argmin(axis=1))
        contested = np.isfinite(least[rows, rival])
        verdict = np.select(
            [~covered(self.layout, settings), failing[rows, leader] > MOSTLY_FAILS, is_tie, ahead],
            [NOT_COVERED, self.comparison.lacking, TIED, CLEAR],
            TOO_CLOSE,
        )
        return {
            "verdict": verdict,
            "leader": np.where(verdict == NOT_COVERED, "", self.methods[leader]),
            "rival": np.where(contested, self.methods[rival], ""),
            "margin": np.select([is_tie, contested], [0, margins.mean[rows, rival]], np.nan),
            "se": np.select([is_tie, contested], [0, margins.se[rows, rival]], np.nan),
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


def tied_with(
    layout: Layout, losses: np.ndarray, settings: pd.DataFrame, leaders: np.ndarray
) -> np.ndarray:
    """Settings x methods: whether it equals the setting's leader in every simulation nearby.

    A surrogate would smooth a lead from elsewhere into such a region.
    """
    dimensions = [layout.dimensions[name] for name in settings]
    # Another level is never nearby: its axis is stretched beyond the reach of 1.
    stretch = [1 if each.factor.range else 2 * len(each.values) for each in dimensions]
    places = [each.places[layout.firsts] for each in dimensions]
    tree = KDTree(np.column_stack([*places, np.zeros(len(layout.firsts))]) * [*stretch, 1])
    at = np.column_stack([settings.to_numpy(float) * stretch, np.zeros(len(settings))])
    reach = tree.query(at, [_NEAREST], p=np.inf)[0][:, 0].clip(0.5 / MAP_CELLS, 1)
    nearby = tree.query_ball_point(at, reach, p=np.inf)
    tied = np.zeros((len(settings), losses.shape[1]), bool)
    for leader in np.unique(leaders):
        gaps = (
            pd.DataFrame(abs(losses - losses[:, [leader]])).groupby(layout.points).max().to_numpy()
        )
        for row in np.flatnonzero(leaders == leader):
            tied[row] = np.fmax.reduce(gaps[nearby[row]], initial=np.nan) == 0
    return tied
