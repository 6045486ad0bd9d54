"""Each method's expected value over the design, and where it misses a target."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dose.analysis.layout import Layout
from dose.analysis.maps import CELL_COLUMNS, Estimates, grids
from dose.analysis.summary import ABOVE, BELOW, MOSTLY_FAILS, NEAR_TARGET, NOT_COVERED
from dose.analysis.surrogate import Surrogate, covered

TARGET_COLUMNS = [*CELL_COLUMNS, "method", "verdict", "value", "se"]


class Values(NamedTuple):
    expected: Estimates
    standings: np.ndarray  # each method's verdict, as cells x methods


class ValueMap:
    """A cell's interval holds for that cell alone. So only a method that the adjusted tests in
    `missed` found off target on that side has cells marked.
    """

    def __init__(self, layout: Layout, metric: str, missed: pd.DataFrame) -> None:
        self.layout, self.metric, self.methods = layout, metric, layout.scores(metric).columns
        self.values = layout.scores(metric).to_numpy()
        self.model = Surrogate(layout, self.values)
        unknown = np.isnan(self.values)
        self.lacking = Surrogate(layout, 1.0 * unknown) if unknown.any() else None
        # Where only other factors decide whether there is a value, no cell is short of them.
        self.most_lacking = np.maximum(MOSTLY_FAILS, (1 + unknown.mean(axis=0)) / 2)
        missed = missed[missed["metric"] == metric]
        self.misses = {
            side: self.methods.isin(missed.loc[missed["side"] == side, "method"])
            for side in (BELOW, ABOVE)
        }

    def at(self, settings: pd.DataFrame) -> Values:
        found = self.model.predict(settings)
        means = found.mean.clip(np.nanmin(self.values), np.nanmax(self.values))
        expected = Estimates(means, found.se)
        blank = np.broadcast_to(~covered(self.layout, settings)[:, None], means.shape)
        if self.lacking is not None:
            blank = blank | (self.lacking.predict(settings).mean > self.most_lacking)
        if (target := self.layout.targets().get(self.metric)) is None:
            return Values(expected.blanked(blank), np.where(blank, NOT_COVERED, ""))
        below = (expected.high < target) & self.misses[BELOW]
        above = (expected.low > target) & self.misses[ABOVE]
        standings = np.select([blank, below, above], [NOT_COVERED, BELOW, ABOVE], NEAR_TARGET)
        return Values(expected.blanked(blank), standings)

    def panels(self, axes: list[str]) -> list[pd.DataFrame]:
        """For each method, a map over each pair of these factors, averaged over all others."""
        panels = []
        for panel, settings in grids(self.layout, axes):
            (value, se), standings = self.at(settings)
            for j, method in enumerate(self.methods):
                cells = {"verdict": standings[:, j], "value": value[:, j], "se": se[:, j]}
                panels.append(panel.assign(metric=self.metric, method=method, **cells))
        return [panel[TARGET_COLUMNS] for panel in panels]
