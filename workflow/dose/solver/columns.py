"""Passes over the user's X, a few columns at a time: its moments, and products with it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dose.solver.jit import kernel
from dose.solver.jit.bits import BLOCK

_VALUES_IN_CACHE = 1 << 15


class Moments(NamedTuple):
    """Of each column, under the rows' weights."""

    mean: np.ndarray
    sd: np.ndarray  # the 1/n kind; infinite for a constant
    probe: np.ndarray  # its product, once standardised, with one irregular direction


def parts(columns: int, rows: int) -> Iterator[slice]:
    width = max(_VALUES_IN_CACHE // max(rows, 1), BLOCK)
    return (slice(start, min(start + width, columns)) for start in range(0, columns, width))


def rounding(values: np.ndarray) -> float:
    """A spread below this share of the values' size is rounding error, as in 0.3 and 0.1 + 0.2."""
    return 2.4e-7 if values.dtype == np.float32 else 2e-14


def column_parts(
    x: np.ndarray, rows: np.ndarray | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """A few columns at a time in float64, so that a large X is never copied whole."""
    for part in parts(*x.shape[::-1]):
        yield part, np.array(x[:, part] if rows is None else x[rows, part], np.float64, order="F")


def linear_predictor(x: np.ndarray, coef: np.ndarray, intercept: float) -> np.ndarray:
    """In double precision, from the columns in the model alone."""
    used, eta = np.flatnonzero(coef), np.full(len(x), float(intercept))
    for part in parts(len(used), len(x)):
        eta += x[:, used[part]] @ coef[used[part]]
    return eta


def standardise(
    x: np.ndarray, weights: np.ndarray, out: np.ndarray, rows: np.ndarray | None = None
) -> Moments:
    """Write x's standardised columns into the rows of `out`; into bytes, x's own values."""
    moments = Moments(*np.empty((3, x.shape[1])))
    probe = np.sin(np.arange(1.0, len(weights) + 1) ** 2) * np.sqrt(weights / len(weights))
    for part, columns in column_parts(x, rows):
        own = Moments(*(field[part] for field in moments))
        _standardise(columns.T, weights, probe, rounding(x), out[part], out.itemsize == 1, *own)
    return moments


def standardise_response(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The standardised y, its mean, and its unit: the sd, or 1 for a constant."""
    out = np.empty((1, len(y)))
    mean, sd, _ = standardise(y[:, None], weights, out)
    return out[0], float(mean[0]), float(sd[0]) if np.isfinite(sd[0]) else 1.0


@kernel
def _standardise(
    columns: np.ndarray,
    weights: np.ndarray,
    direction: np.ndarray,
    noise: float,
    out: np.ndarray,
    as_they_are: bool,
    mean: np.ndarray,
    sd: np.ndarray,
    probe: np.ndarray,
) -> None:
    p, n = columns.shape
    for j in range(p):
        # Shifting by the first value keeps the digits of a column that is far from zero.
        first, shift, variance, product = columns[j, 0], 0.0, 0.0, 0.0
        for i in range(n):
            shift += weights[i] * (columns[j, i] - first)
        centre = first + shift
        for i in range(n):
            variance += weights[i] * (columns[j, i] - centre) ** 2
            product += direction[i] * (columns[j, i] - centre)
        mean[j] = centre
        sd[j] = np.sqrt(variance) if variance > (noise * centre) ** 2 else np.inf
        probe[j] = product / sd[j]
        origin, scale = (0.0, 1.0) if as_they_are else (centre, 1 / sd[j])
        for i in range(n):
            out[j, i] = (columns[j, i] - origin) * scale
