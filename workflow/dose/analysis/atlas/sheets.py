"""Which cells to compute ahead, within a budget.

A sheet is a grid over some factors, with the others averaged over. It serves the maps whose axes
and set factors are just those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from dose.analysis.dimensions import Dimension
from dose.analysis.maps import cell_centres
from dose.analysis.summary import MAP_CELLS

MOST_FACTORS = 12
_STEPS = (MAP_CELLS, 11, 9, 7, 5)  # along a range. An odd number has a cell at its middle
_CELLS_A_SHEET = 100  # that take as long to predict as a call does

Factors = tuple[int, ...]  # positions among the atlas's factors, rising


@dataclass(frozen=True)
class Sheet:
    factors: Factors
    steps: tuple[int, ...]  # of each

    @classmethod
    def of(cls, factors: Factors, steps: int = MAP_CELLS, fine: Factors = ()) -> "Sheet":
        return cls(factors, tuple(MAP_CELLS if each in fine else steps for each in factors))

    def size(self, dimensions: Sequence[Dimension]) -> int:
        pairs = zip(self.factors, self.steps, strict=True)
        return math.prod(dimensions[index].count(steps) for index, steps in pairs)

    def settings(self, dimensions: Sequence[Dimension]) -> pd.DataFrame:
        """A row of places per cell. The last factor changes fastest."""
        places = {
            dimensions[index].name: cell_centres(dimensions[index], steps)[0]
            for index, steps in zip(self.factors, self.steps, strict=True)
        }
        mesh = np.meshgrid(*places.values(), indexing="ij")
        return pd.DataFrame(dict(zip(places, map(np.ravel, mesh), strict=True)))


class Plan:
    """Every sheet, as fine as `budget` cells allow, or else those of the strongest factors.

    `dimensions` has the strongest first. The static maps' pairs are made whatever they cost.
    """

    def __init__(self, dimensions: Sequence[Dimension], static: set[Factors], budget: int) -> None:
        self._dimensions, self.sheets = dimensions, [Sheet.of(pair) for pair in sorted(static)]
        self._room = budget - self._cost(self.sheets)
        positions = range(len(dimensions))
        sets = [each for size in positions[1:] for each in combinations(positions, size + 1)]
        sets.sort(key=sum)
        pairs = [each for each in sets if len(each) == 2 and each not in static]
        larger = [each for each in sets if len(each) > 2]
        larger.sort(key=lambda each: len(each) > 3 or static.isdisjoint(combinations(each, 2)))
        fine = [Sheet.of(pair) for pair in pairs]
        for steps in _STEPS:
            self.steps = steps  # the number of values to which a range can be set
            if self._take(fine + [Sheet.of(each, steps) for each in larger]):
                break
        else:
            crowded = self._cost(fine) > self._room / 3 or not self._take(fine)
            self._take_strongest(pairs + larger if crowded else larger)
        for pair in sorted(static):
            self._sharpen(pair)

    def _take_strongest(self, sets: list[Factors]) -> None:
        """A sheet needs all those within it, so that a reader can set its factors one by one."""
        made = {sheet.factors for sheet in self.sheets}
        for factors in sets:
            within = len(factors) == 2 or made.issuperset(combinations(factors, len(factors) - 1))
            if within and self._take([Sheet.of(factors, self.steps)]):
                made.add(factors)

    def _sharpen(self, pair: Factors) -> None:
        """With what room is left, a static map keeps its cells when a factor is set."""
        for factors in dict.fromkeys(each.factors for each in self.sheets):
            coarse, finer = Sheet.of(factors, self.steps), Sheet.of(factors, self.steps, pair)
            one_more = len(factors) == 3 and set(pair) < set(factors)
            if one_more and self._cost([finer]) > self._cost([coarse]):
                self._take([finer])

    def _take(self, sheets: list[Sheet]) -> bool:
        """All of them or, if they do not fit, none."""
        if fits := (cost := self._cost(sheets)) <= self._room:
            self.sheets += sheets
            self._room -= cost
        return fits

    def _cost(self, sheets: list[Sheet]) -> int:
        return sum(each.size(self._dimensions) + _CELLS_A_SHEET for each in sheets)
