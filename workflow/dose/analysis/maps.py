"""What every map shares: its axes and its cells. And the map of where a target is missed."""

from itertools import combinations, product

import numpy as np
import pandas as pd

from dose.analysis.dimensions import Dimension, show
from dose.analysis.layout import Layout
from dose.analysis.summary import (
    ABOVE,
    BELOW,
    MAP_CELLS,
    MOSTLY_FAILS,
    NEAR_TARGET,
    NOT_COVERED,
    beyond_doubt,
    rank_factors,
)
from dose.analysis.surrogate import CRITICAL_T, Surrogate, covered

CELL_COLUMNS = ["metric", "x_factor", "y_factor", "x_cell", "y_cell", "x", "y"]
TARGET_COLUMNS = [*CELL_COLUMNS, "method", "verdict", "value", "se"]
_MOST_AXES = 3


def choose_axes(layout: Layout, tests: pd.DataFrame) -> tuple[list[str], dict[str, str]]:
    """The factors of every metric's map: two, and a third if it is significant.

    Each metric's strongest factor has first call. Also returns the metrics whose strongest factor
    found no room, with that factor.
    """
    ranked = rank_factors(tests)
    clear = ranked[beyond_doubt(ranked)] if len(ranked) else ranked
    strongest = clear.drop_duplicates("metric").set_index("metric")["factor"]
    order = list(
        dict.fromkeys([*strongest, *clear["factor"], *ranked["factor"], *layout.dimensions])
    )
    axes = order[: _MOST_AXES if clear["factor"].nunique() >= _MOST_AXES else 2]
    return axes, strongest[~strongest.isin(axes)].to_dict()


def grids(layout: Layout, axes: list[str]) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each pair of the axes: its labelled cells, and their places on the unit scale."""
    found = []
    for factors in combinations(axes, min(2, len(axes))):
        centres = [_cell_centres(layout.dimensions[name]) for name in factors]
        cells = np.array(list(product(*(range(len(places)) for places, _ in centres))))
        panel = pd.DataFrame({"y_factor": "", "y_cell": 0, "y": ""}, index=range(len(cells)))
        settings = pd.DataFrame()
        for axis, name, (places, labels), cell in zip(
            "xy", factors, centres, cells.T, strict=False
        ):
            settings[name] = places[cell]
            panel[f"{axis}_factor"], panel[f"{axis}_cell"] = name, cell
            panel[axis] = [labels[index] for index in cell]
        found.append((panel, settings))
    return found


def _cell_centres(dimension: Dimension) -> tuple[np.ndarray, list[str]]:
    """The places of a map's cells along one factor, and their values as text."""
    bins = dimension.bins(MAP_CELLS)
    if not bins.coarse:
        return np.array([dimension.place_of(value) for value in dimension.values]), bins.labels
    places = (np.arange(MAP_CELLS) + 0.5) / MAP_CELLS
    return places, [show(value) for value in dimension.factor.from_unit(places)]


def target_map(layout: Layout, metric: str, axes: list[str], missed: pd.DataFrame) -> pd.DataFrame:
    """Each method's expected value in each cell, and whether it is clearly off the target.

    A cell's interval holds for that cell alone. So only a method that the adjusted tests in
    `missed` found off target on that side has cells marked.
    """
    scores, target = layout.scores(metric), layout.targets()[metric]
    values = scores.to_numpy()
    model = Surrogate(layout, values)
    lacking = Surrogate(layout, 1.0 * np.isnan(values)) if np.isnan(values).any() else None
    shown = set(zip(missed["method"], missed["side"], strict=True))
    panels = []
    for panel, settings in grids(layout, axes):
        expected = model.predict(settings)
        means, errors = expected.mean.clip(np.nanmin(values), np.nanmax(values)), expected.se
        empty = np.broadcast_to(~covered(layout, settings)[:, None], means.shape)
        if lacking is not None:
            # Where only other factors decide whether there is a value, no cell is short of them.
            usual = np.isnan(values).mean(axis=0)
            limit = np.maximum(MOSTLY_FAILS, (1 + usual) / 2)
            empty = empty | (lacking.predict(settings).mean > limit)
        for method, mean, se, blank in zip(scores, means.T, errors.T, empty.T, strict=True):
            below = (mean + CRITICAL_T * se < target) & ((method, BELOW) in shown)
            above = (mean - CRITICAL_T * se > target) & ((method, ABOVE) in shown)
            verdict = np.select([blank, below, above], [NOT_COVERED, BELOW, ABOVE], NEAR_TARGET)
            mean, se = np.where(blank, np.nan, [mean, se])
            panels.append(
                panel.assign(metric=metric, method=method, verdict=verdict, value=mean, se=se)
            )
    return pd.concat(panels, ignore_index=True)[TARGET_COLUMNS]
