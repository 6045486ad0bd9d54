"""What a Gaussian process expects of a surface before it sees the data.

The correlation is a product of Matern 3/2 terms, one for each factor, on warped axes. The surface's
amplitude and the noise both change with place. So a surface may be flat and sure in most of a
design, and steep and unsure in one corner.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np


class Places(NamedTuple):
    """Settings of some of the axes, on the unit scale."""

    axes: Sequence[int]
    at: np.ndarray  # settings x these axes

    @classmethod
    def whole(cls, at: np.ndarray) -> Self:
        return cls(range(at.shape[1]), at)


@dataclass(frozen=True)
class Axis:
    names: int = 0  # the number of levels, if they have no order
    bend: float = 0.0  # the warp to expect

    def warped(self, places: np.ndarray, bend: float) -> np.ndarray:
        """A bend of log(high / low) turns a linear range into a logarithmic one."""
        if self.names or abs(bend) < 1e-9:
            return places
        return np.log1p(np.expm1(bend) * places) / bend

    def trends(self, warped: np.ndarray) -> np.ndarray:
        """This axis's terms in the log amplitude and the log noise: levels, or a parabola."""
        if self.names:
            return np.eye(self.names)[np.rint(warped * (self.names - 1)).astype(int)]
        centred = 2 * warped - 1
        return np.column_stack([centred, centred**2 - 1 / 3])

    def gaps(self, a: np.ndarray, b: np.ndarray, rate: float) -> np.ndarray:
        if self.names:
            return rate * (abs(a[:, None] - b) > 1e-9)
        return (rate * a)[:, None] - rate * b


@dataclass(frozen=True)
class Kernel:
    axes: Sequence[Axis]
    rates: np.ndarray  # of each axis: how fast the correlation falls
    bends: np.ndarray
    overall: np.ndarray  # the log amplitude and the log noise
    slopes: list[np.ndarray]  # of each axis: its trends x those two
    ceiling: float  # that the amplitude levels off at

    def warped(self, places: Places) -> dict[int, np.ndarray]:
        columns = zip(places.axes, places.at.T, strict=True)
        return {j: self.axes[j].warped(column, self.bends[j]) for j, column in columns}

    def sizes(self, *parts: Places) -> tuple[np.ndarray, np.ndarray]:
        """The amplitude and the noise's standard deviation, with a dimension for each part."""
        amplitude, noise = np.exp(self.overall)
        for part in parts:
            logs = np.zeros((len(part.at), 2))
            for j, column in self.warped(part).items():
                logs += self.axes[j].trends(column) @ self.slopes[j]
            amplitude = np.multiply.outer(amplitude, np.exp(logs[:, 0]))
            noise = np.multiply.outer(noise, np.exp(logs[:, 1]))
        return amplitude / (1 + amplitude / self.ceiling), noise

    def correlation(self, a: Places, b: Places) -> np.ndarray:
        """Along the axes of `a`."""
        rows, columns = self.warped(a), self.warped(b)
        gaps = (self.axes[j].gaps(rows[j], columns[j], self.rates[j]) for j in rows)
        return matern(gaps, (len(a.at), len(b.at)))


def matern(gaps: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The product of (1 + d) exp(-d) over the axes' distances d."""
    product, total = np.ones(shape), np.zeros(shape)
    for gap in gaps:
        distance = abs(gap)
        total -= distance
        distance += 1
        product *= distance
    product *= np.exp(total, out=total)
    return product
