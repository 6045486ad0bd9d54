"""What every map shares: its axes, its cells and their estimates."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from dose.analysis.dimensions import Dimension, show
from dose.analysis.layout import Layout
from dose.analysis.summary import MAP_CELLS, beyond_doubt, rank_factors
from dose.analysis.surrogate import CRITICAL_T

CELL_COLUMNS = ["metric", "x_factor", "y_factor", "x_cell", "y_cell", "x", "y"]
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
        centres = [cell_centres(layout.dimensions[name]) for name in factors]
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


def cell_centres(dimension: Dimension, steps: int = MAP_CELLS) -> tuple[np.ndarray, list[str]]:
    """The places of a map's cells along one factor, and their values as text."""
    if dimension.count(steps) == len(values := dimension.values):
        return np.array(list(map(dimension.place_of, values))), list(map(show, values))
    places = (np.arange(steps) + 0.5) / steps
    return places, [show(value) for value in dimension.factor.from_unit(places)]


class Estimates(NamedTuple):
    """Each is cells x methods, and NaN where there is nothing to say."""

    value: np.ndarray
    se: np.ndarray

    @property
    def low(self) -> np.ndarray:
        return self.value - CRITICAL_T * self.se

    @property
    def high(self) -> np.ndarray:
        return self.value + CRITICAL_T * self.se

    def blanked(self, blank: np.ndarray) -> "Estimates":
        return Estimates(*np.where(blank, np.nan, self))
