"""A regression standardised once, with what each fold needs to standardise it its own way."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dose.solver.columns import parts, rounding, standardise, standardise_response
from dose.solver.jit.bits import BLOCK
from dose.solver.jit.simd import LANES
from dose.solver.jit.vectors import aligned_zeros
from dose.solver.losses import Loss, padded
from dose.solver.rounded import Rounded, round_columns

_CONSTANT = 1e-13  # a variance this far below the mean square is lost in the subtraction
_LONGEST_BYTES = 60_000  # a longer column of bytes could overflow an integer product


class Folded(NamedTuple):
    """Fold f's column j is (x[j] - mean[f, j]) * inverse_sd[f, j], under weights[f].

    Rows and columns are padded with zeros, to whole vectors and whole blocks.
    """

    x: np.ndarray  # (columns, rows), in the precision of the others or as bytes
    weights: np.ndarray  # (folds, rows): each fold's sum to 1
    mean: np.ndarray  # (folds, columns)
    inverse_sd: np.ndarray  # (folds, columns); 0 keeps a column out of the model
    factor: np.ndarray  # (folds, columns): penalty factors

    def only(self, folds: slice) -> "Folded":
        return Folded(self.x, *(field[folds] for field in self[1:]))

    def columns(self, fold: int, chosen: np.ndarray | slice) -> np.ndarray:
        """A fold's standardised columns (chosen, rows), in double precision."""
        z = self.x[chosen].astype(np.float64)
        z -= self.mean[fold, chosen, None]
        z *= self.inverse_sd[fold, chosen, None]
        return z

    @classmethod
    def of(cls, z: np.ndarray, weights: np.ndarray, factor: np.ndarray) -> "Folded":
        """One fold in double precision, of columns z (k, rows) that are taken as they are."""
        x = aligned_zeros((_whole(len(z), BLOCK), z.shape[1]), np.float64)
        x[: len(z)] = z
        mean, scale, factors = np.zeros((3, 1, len(x)))
        scale[0, : len(z)], factors[0], factors[0, : len(z)] = 1, 1, factor
        return cls(x, weights.astype(np.float64)[None], mean, scale, factors)


class Problem:
    """x (n, p) and y, without the rows that weigh nothing and in the order that the loss wants.

    A quadratic loss's y is standardised too. `real` is the precision of the work. With
    `keep_bytes`, a table of small whole numbers is stored as it is, one byte each.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        loss: type[Loss],
        weights: np.ndarray,
        real: type = np.float64,
        keep_bytes: bool = False,
        row_multiple: int = LANES,
    ) -> None:
        self._given, self.loss, self.real = (x, y, loss, weights), loss, real
        order = loss.order(y)
        self._order = order = order[weights[order] > 0]
        self.n, self.p = n, p = len(order), x.shape[1]
        self._in_order = n == len(x) and bool((order[1:] > order[:-1]).all())
        self.weights = np.zeros(_whole(n, row_multiple))
        self.weights[:n] = weights[order] / weights.sum()
        self.as_bytes = keep_bytes and _fits_bytes(x)
        shape = _whole(p, BLOCK), len(self.weights)
        self.x = aligned_zeros(shape, np.int8 if self.as_bytes else real)
        self.moments = standardise(x, self.weights[:n], self.x, None if self._in_order else order)
        self.y, self.y_mean, self.y_unit, self._y_noise = np.asarray(y[order], float), 0.0, 1.0, 0.0
        if loss.quadratic:
            self.y, self.y_mean, self.y_unit = standardise_response(y[order], self.weights[:n])
            self._y_noise = rounding(y) * self.y_mean / self.y_unit
        # What standardises the stored columns on all rows, and how much of that is rounding error.
        mean, sd = self.moments[:2]
        self._centre = padded(mean * self.as_bytes, np.empty(len(self.x)))
        self._scale = padded(1 / sd if self.as_bytes else np.isfinite(sd), self._centre)
        self._noise = padded(rounding(x) * mean / sd, self._centre)

    @property
    def precise(self) -> "Problem":
        # To cache itself would be a cycle, and keep its copy of X until the collector next runs.
        return self if self.real is np.float64 else self._in_double_precision

    @cached_property
    def _in_double_precision(self) -> "Problem":
        return Problem(*self._given, row_multiple=len(self.weights))

    @cached_property
    def products(self) -> np.ndarray:
        """The stored columns' weighted products with each other: (p, p)."""
        x = self.x[: self.p] * np.sqrt(self.weights)
        return x @ x.T

    @cached_property
    def rounded(self) -> Rounded:
        return round_columns(self.x)

    def arranged(self, masks: np.ndarray) -> np.ndarray:
        """Masks (folds, rows as given) for the rows as stored."""
        out = np.zeros((len(masks), len(self.weights)), bool)
        out[:, : self.n] = masks if self._in_order else masks[:, self._order]
        return out

    def columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        """Columns standardised on all rows: (chosen, rows). Floats keep their precision."""
        z = self.x[chosen]
        return (z - self._centre[chosen, None]) * self._scale[chosen, None] if self.as_bytes else z

    def combined(self, chosen: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """The sum of some standardised columns times their coefficients."""
        pieces = parts(len(chosen), len(self.weights))
        return sum((coef[part] @ self.columns(chosen[part]) for part in pieces), 0 * self.weights)

    def gradient(self, residual: np.ndarray) -> np.ndarray:
        """Each standardised column's product with a residual that sums to 0, in `real`."""
        residual = residual.astype(self.real)
        products = [self.x[part] @ residual for part in parts(self.p, len(self.weights))]
        return np.concatenate(products) * self._scale[: self.p]

    def fold(self, weights: np.ndarray, factors: np.ndarray) -> Folded:
        """weights: (folds, rows), each summing to 1. factors: (p,); infinity bars a column."""
        mean, inverse_sd, factor = aligned_zeros((3, len(weights), len(self.x)), self.real)
        factor[:] = 1
        for part in parts(self.p, len(self.weights)):
            values = self.x[part].astype(np.float64)
            mean[:, part], inverse_sd[:, part] = _fold_moments(values, weights, self._noise[part])
        own = aligned_zeros(weights.shape, self.real)
        own[:] = weights
        return with_factors(Folded(self.x, own, mean, inverse_sd, factor), factors)

    def whole(self, factors: np.ndarray) -> Folded:
        """All rows as one fold, worked on in double precision without a copy of the columns."""
        moments = np.array([[self._centre], [self._scale], [np.ones(len(self.x))]])
        return with_factors(Folded(self.x, self.weights[None], *moments), factors)

    def shrinkage(self, data: Folded) -> float:
        """The most that any column's spread falls from all rows to a fold's training rows."""
        return float((data.inverse_sd.max(axis=0) / np.where(self._scale, self._scale, 1)).max())

    def y_sd(self, weights: np.ndarray) -> np.ndarray:
        """Each fold's spread of a quadratic loss's y; 1 for a constant, and for other losses."""
        if not self.loss.quadratic:
            return np.ones(len(weights))
        inverse = _fold_moments(padded(self.y, weights)[None], weights, self._y_noise)[1][:, 0]
        return 1 / np.where(inverse > 0, inverse, 1)

    def restore(self, coef: np.ndarray, intercept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Standardised coefficients (..., p) and intercepts, in the data's own units."""
        coef = coef * (self.y_unit / self.moments.sd)
        intercept = self.y_mean + self.y_unit * intercept - coef @ self.moments.mean
        return coef, intercept * self.loss.has_intercept

    def twins(self, factors: np.ndarray) -> dict[int, int]:
        """Maps each penalised column that repeats another, up to scale, to the one that is kept.

        That is the first of the least penalised.
        """
        candidates = np.flatnonzero(np.isfinite(self.moments.sd) & (factors > 0))
        keys = np.abs(self.moments.probe[candidates])
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1.0, append=np.inf) > 1e-11)
        twins: dict[int, int] = {}
        for group in np.flatnonzero(np.diff(starts) > 1):
            members = np.sort(candidates[order[starts[group] : starts[group + 1]]])
            members = members[np.argsort(factors[members], kind="stable")]
            z = self.columns(members)
            same = members[np.abs(z @ (self.weights * z[0])) > 1 - 1e-6]
            twins |= dict.fromkeys(same[1:].tolist(), int(members[0]))
        return twins


def with_factors(data: Folded, factors: np.ndarray) -> Folded:
    """factors: (p,) or (folds, p). Kernels meet no infinite one: its column is made constant."""
    p, finite = factors.shape[-1], np.isfinite(factors)
    data.factor[:, :p] = np.where(finite, factors, 1)
    data.inverse_sd[:, :p] *= finite
    return data


def _whole(count: int, multiple: int) -> int:
    return count + -count % multiple


def _fits_bytes(x: np.ndarray) -> bool:
    if x.itemsize > 1:
        return False
    largest = max(int(x.max()), -int(x.min()))
    return largest < 128 and largest * len(x) ** 0.5 < _LONGEST_BYTES


def _fold_moments(
    columns: np.ndarray, weights: np.ndarray, noise: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    mean = weights @ columns.T
    square = weights @ np.square(columns, out=columns).T
    variance = square - mean**2
    return mean, 1 / np.sqrt(np.where(variance > _CONSTANT * square + noise**2, variance, np.inf))
