"""What a Gaussian process expects of a surface before it sees the data.

The correlation is a product of Matern 3/2 terms, one for each factor, on warped axes. The surface's
amplitude and the noise both change with place. So a surface may be flat and sure in most of a
design, and steep and unsure in one corner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dose.solver.jit import kernel as compiled


class Places(NamedTuple):
    """Settings of some of the axes, on the unit scale."""

    axes: Sequence[int]
    at: np.ndarray  # settings x these axes

    @classmethod
    def whole(cls, at: np.ndarray) -> Self:
        return cls(range(at.shape[1]), at)

    def along(self, other: "Places") -> "Places":
        """These whole settings, on the other's axes alone."""
        return Places(other.axes, self.at[:, [*other.axes]])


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

    def stretched(self, places: Places) -> tuple[np.ndarray, np.ndarray]:
        """Axes x settings, in units of the correlation's length, and each axis's longest distance.

        Named levels lie that far apart or more, so all are equally far from one another.
        """
        names, rates = (
            np.array([self.axes[j].names for j in places.axes]),
            self.rates[[*places.axes]],
        )
        warped = np.reshape([*self.warped(places).values()], places.at.shape[::-1])
        return warped * (rates * np.maximum(names, 1))[:, None], np.where(names, rates, np.inf)

    def correlation(self, a: Places, b: Places) -> np.ndarray:
        """Between settings of the same axes."""
        return matern(self.stretched(a)[0], *self.stretched(b))


def matern(a: np.ndarray, b: np.ndarray, longest: np.ndarray) -> np.ndarray:
    """The product of (1 + d) exp(-d) over the axes' distances d, between stretched settings."""
    product, total = np.ones((a.shape[1], b.shape[1])), np.zeros((a.shape[1], b.shape[1]))
    _gather_distances(np.ascontiguousarray(a), np.ascontiguousarray(b), longest, product, total)
    product *= np.exp(total, out=total)
    return product


@compiled
def _gather_distances(
    a: np.ndarray, b: np.ndarray, longest: np.ndarray, product: np.ndarray, total: np.ndarray
) -> None:
    for i in range(a.shape[1]):
        for axis in range(len(a)):
            here, most = a[axis, i], longest[axis]
            for k in range(b.shape[1]):
                distance = min(abs(here - b[axis, k]), most)
                product[i, k] *= 1 + distance
                total[i, k] -= distance


@compiled
def matern_gradient(
    at: np.ndarray,
    longest: np.ndarray,
    by_log: np.ndarray,
    by_place: np.ndarray,
    by_rate: np.ndarray,
) -> None:
    """Add a loss's derivatives by the stretched settings and by the log rates.

    `by_log` is twice its derivative by the log of their correlations with one another.
    """
    for i in range(at.shape[1]):
        for axis in range(len(at)):
            here, most = at[axis, i], longest[axis]
            shift = stretch = 0.0
            for k in range(at.shape[1]):
                gap = max(min(here - at[axis, k], most), -most)
                slope = by_log[i, k] * gap / (1 + abs(gap))
                shift += slope
                stretch += slope * gap
            by_place[axis, i] -= shift
            by_rate[axis] -= stretch / 2
