"""Puts the atlas together, one metric at a time, so that no surrogate has to be kept."""

import math
from dataclasses import asdict
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from dose.analysis.atlas.packing import integers, numbers
from dose.analysis.atlas.readings import VERDICTS, read_cells
from dose.analysis.atlas.sheets import MOST_FACTORS, Factors, Plan, Sheet
from dose.analysis.atlas.simulations import NEAREST, chosen_simulations
from dose.analysis.comparisons import is_best
from dose.analysis.dimensions import Dimension, show
from dose.analysis.layout import Layout
from dose.analysis.maps import cell_centres
from dose.analysis.summary import MAP_CELLS, rank_factors
from dose.analysis.value_map import ValueMap
from dose.analysis.winner_map import WinnerMap

MOST_ESTIMATES = 100_000  # cells times methods, over all metrics
MOST_CELLS = 20_000
_MOST_TICKS = 12


class Atlas:
    def __init__(self, layout: Layout, axes: dict[str, list[str]], tests: pd.DataFrame) -> None:
        """`axes` has each metric that will be offered, with the factors of its static map."""
        on_maps = [name for shown in axes.values() for name in shown]
        names = list(dict.fromkeys([*on_maps, *rank_factors(tests)["factor"], *layout.dimensions]))
        names = names[:MOST_FACTORS]
        self.layout, self.dimensions = layout, [layout.dimensions[name] for name in names]
        self.axes: dict[str, list[int]] = {}
        self.metrics: list[dict[str, Any]] = []
        self.left_out: list[str] = []
        static, columns = set[Factors](), 0  # a column is one method under one metric
        for metric, shown in axes.items():
            # A factor that found no room among the atlas's gives way to the strongest.
            pair = [names.index(name) for name in dict.fromkeys(shown + names) if name in names][:2]
            pairs = static | {tuple(sorted(pair))}
            width = columns + layout.scores(metric).shape[1]
            if width * sum(Sheet.of(each).size(self.dimensions) for each in pairs) > MOST_ESTIMATES:
                self.left_out.append(metric)
            else:
                static, columns, self.axes[metric] = pairs, width, pair
        budget = min(MOST_ESTIMATES // columns, MOST_CELLS) if columns else 0
        self.plan = Plan(self.dimensions, static, budget)
        self.settings = [sheet.settings(self.dimensions) for sheet in self.plan.sheets]
        self.chosen = chosen_simulations(layout, max(columns + 2 * len(names), 1))

    def offer(self, model: WinnerMap | ValueMap) -> None:
        if (metric := model.metric) in self.left_out:
            return
        layout, scores = self.layout, self.layout.scores(metric)
        found: dict[str, Any] = {
            "name": metric,
            "methods": list(scores),
            "target": layout.targets().get(metric),
            "axes": self.axes[metric],
            "scores": numbers(scores.to_numpy()[self.chosen], 5),
        }
        if isinstance(model, WinnerMap):
            found["best"] = integers(is_best(model.losses[self.chosen]) == 1)
        self.metrics.append(found | read_cells(model, self.settings))

    def packed(self) -> dict[str, Any]:
        """Empty if there is nothing to explore."""
        if not self.metrics:
            return {}
        sizes = [len(each) for each in self.settings]
        return {
            "verdicts": VERDICTS,
            "cells": sum(sizes),
            "steps": self.plan.steps,
            "sheets": [
                asdict(sheet) | {"start": end - size, "size": size}
                for sheet, size, end in zip(self.plan.sheets, sizes, accumulate(sizes), strict=True)
            ],
            "factors": [self._factor(each) for each in self.dimensions],
            "metrics": self.metrics,
            "leftOut": {
                "metrics": self.left_out,
                "factors": len(self.layout.dimensions) - len(self.dimensions),
            },
            "simulations": {
                "ids": integers(self.layout.sims[self.chosen]),
                "count": len(self.chosen),
                "of": len(self.layout),
                "listed": NEAREST,
            },
        }

    def _factor(self, dimension: Dimension) -> dict[str, Any]:
        codes = dimension.codes[self.chosen]
        grids = {str(count): _grid(dimension, count) for count in (MAP_CELLS, self.plan.steps)}
        factor = {"name": dimension.name, "ranged": bool(dimension.factor.range), "grids": grids}
        if not all(grid["binned"] for grid in grids.values()):
            factor["codes"] = integers(codes)
        if not dimension.factor.range:
            return factor
        return factor | {
            "places": numbers(dimension.places[self.chosen], 3),
            "values": numbers(np.array(dimension.values, float)[codes], 4),
        }


def _grid(dimension: Dimension, steps: int) -> dict[str, Any]:
    """A factor's cells, and the ticks of an axis that runs from 0 to 1."""
    places, labels = cell_centres(dimension, steps)
    binned = len(labels) < len(dimension.values)
    if binned:
        at = np.linspace(0, 1, 5)
        ticks = list(zip(at.tolist(), map(show, dimension.factor.from_unit(at)), strict=True))
    else:
        ticks = [((cell + 0.5) / len(labels), label) for cell, label in enumerate(labels)]
        ticks = ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]
    return {"places": places.tolist(), "labels": labels, "binned": binned, "ticks": ticks}
