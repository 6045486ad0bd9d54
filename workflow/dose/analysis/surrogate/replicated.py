"""Scenarios with many replicates: their own means, with no help from their neighbours."""

import numpy as np
import pandas as pd

from dose.analysis.averages import moments, ratio
from dose.analysis.layout import Layout

_UNANIMOUS = 1.7  # over n: the error that lets n equal answers of yes or no hide a rate of 3.7 / n


class OwnMeans:
    """Of each column, which has an entry per simulation."""

    def __init__(self, layout: Layout, columns: np.ndarray) -> None:
        self.layout, self.columns = layout, columns
        self.means = np.empty((len(layout.firsts), columns.shape[1]))
        self.pulls = np.empty_like(columns)  # their squares sum to a mean's variance
        self.hidden = np.zeros_like(self.means)  # a variance that the replicates cannot show
        for j, column in enumerate(columns.T):
            at = moments(column, layout.points, len(layout.firsts))
            self.means[:, j] = np.where(at.n > 1, at.mean, np.nan)
            answers = pd.Series(column).dropna().unique()
            if len(answers) > 1 and np.isin(answers, [-1, 0, 1]).all():
                self.hidden[:, j] = (at.variance == 0) * (_UNANIMOUS / np.maximum(at.n, 1)) ** 2
            scale = ratio(at.variance > 0, np.sqrt(at.n * (at.n - 1.0)))
            self.pulls[:, j] = np.nan_to_num(
                (column - at.mean[layout.points]) * scale[layout.points]
            )

    def predict(self, settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Means and their covariances, averaged over the other factors.

        A mean is NaN unless the setting was run, with every combination of the others. One that
        has no value anywhere does not count: power is no average over the null too.
        """
        layout, width = self.layout, self.columns.shape[1]
        places = layout.places.round(9)
        wanted, groups = np.split(
            _numbered(pd.concat([settings.round(9), places[settings.columns]])), [len(settings)]
        )
        others = _numbered(places.drop(columns=settings.columns))
        counts = np.bincount(others, ~np.isnan(self.means).all(axis=1)) > 0
        weights = np.bincount(others, layout.weights) * counts
        shares = ratio(weights, weights.sum())[others]
        kept = np.where(counts[others], groups, -1)
        simulations = pd.Series(layout.points).groupby(kept[layout.points]).indices
        mean = np.full((len(settings), width), np.nan)
        covariance = np.zeros((len(settings), width, width))
        for row, group in enumerate(wanted):
            rows = simulations.get(group, [])
            points = np.unique(layout.points[rows])
            if not 0 < len(points) == counts.sum():
                continue
            mean[row] = shares[points] @ self.means[points]
            pulls = self.pulls[rows] * shares[layout.points[rows], None] * ~np.isnan(mean[row])
            if layout.shares_data:
                pulls = pd.DataFrame(pulls).groupby(layout.draws[rows]).sum().to_numpy()
            hidden = shares[points] ** 2 @ self.hidden[points] * ~np.isnan(mean[row])
            covariance[row] = pulls.T @ pulls + np.diag(hidden)
        return mean, covariance

    def held_out(self, folds: np.ndarray) -> np.ndarray:
        """Each simulation's scenario's mean in the other folds, or 0 if they hold none."""
        values, points = pd.DataFrame(self.columns), self.layout.points
        whole, own = values.groupby(points), values.groupby(points * (folds.max() + 1) + folds)
        total, count = (
            (whole.transform(each) - own.transform(each)).to_numpy() for each in ("sum", "count")
        )
        return total / np.maximum(count, 1)


def _numbered(rows: pd.DataFrame) -> np.ndarray:
    return np.unique(rows.to_numpy(), axis=0, return_inverse=True)[1]
