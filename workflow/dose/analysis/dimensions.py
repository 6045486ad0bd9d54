"""A factor that varies, as the analysis sees it: places on the unit scale, and bins."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dose.contracts import Scalar
from dose.design.factors import Factor
from dose.io.outputs import format_cell


@dataclass(frozen=True)
class Bins:
    codes: np.ndarray  # each simulation's bin
    labels: list[str]
    coarse: bool  # whether a bin stands for a range of values rather than for one


class Dimension:
    """Each array has an entry per simulation."""

    def __init__(self, name: str, factor: Factor, simulations: pd.DataFrame) -> None:
        self.name, self.factor = name, factor
        values = simulations[name]
        levels = factor.levels or []
        self.numeric = not any(isinstance(level, str | bool) for level in levels)
        if self.numeric:
            found, self.codes = np.unique(values.to_numpy(), return_inverse=True)
            self.values: list[Scalar] = found.tolist()
        else:
            self.values = [level for level in levels if (values == level).any()]
            self.codes = pd.Index(self.values).get_indexer(values)
        if factor.range is not None:
            self.places = simulations[f"unit:{name}"].to_numpy(float)
        else:
            self.places = self.codes / max(len(self.values) - 1, 1)

    def count(self, most: int) -> int:
        """How many bins there would be."""
        return min(len(self.values), most) if self.factor.range else len(self.values)

    def bins(self, count: int) -> Bins:
        """Equal on the unit scale. Levels, and a range with so few values, get a bin each."""
        if self.count(count) == len(self.values):
            return Bins(self.codes, [show(value) for value in self.values], coarse=False)
        edges = [show(edge) for edge in self.factor.from_unit(np.linspace(0, 1, count + 1))]
        labels = [f"{edges[index]} to {edges[index + 1]}" for index in range(count)]
        codes = np.minimum((self.places * count).astype(int), count - 1)
        if self.factor.integer:  # an edge falls between two whole numbers, so name those inside
            for code, held in pd.Series(np.take(self.values, self.codes)).groupby(codes):
                labels[code] = " to ".join(map(show, sorted({held.min(), held.max()})))
        return Bins(codes, labels, coarse=True)

    def place_of(self, value: Scalar) -> float:
        """Where a level, or a number within the design, lies on the unit scale."""
        if self.factor.integer:  # stored places decide: format 1 gave the ends half a share
            known = np.array(self.values, float)
            stored = np.bincount(self.codes, self.places) / np.bincount(self.codes)
            shift = np.interp(float(value), known, stored - self.factor.to_unit(known))
            return float(self.factor.to_unit(value) + shift)
        if self.factor.range is not None:
            return float(self.factor.to_unit(value))
        places = np.linspace(0, 1, len(self.values))
        if self.numeric:
            return float(np.interp(float(value), np.array(self.values, float), places))
        return float(places[self.values.index(value)])


def show(value: object) -> str:
    """A factor's value for a reader."""
    if isinstance(value, bool | str):
        return str(value)
    assert isinstance(value, int | float | np.number)
    return format_cell(float(value))
