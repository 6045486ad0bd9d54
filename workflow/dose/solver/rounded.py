"""Gradients from X rounded to 16-bit integers: twice the speed, from half the memory traffic.

No vector is made longer than `LENGTH`, so by Cauchy-Schwarz no entry or product overflows.
"""

from typing import NamedTuple

import numpy as np

from dose.solver.jit import inlined, inner, kernel
from dose.solver.jit.simd import (
    LANES,
    load,
    load_across,
    store,
    total,
    zeros,
)
from dose.solver.jit.tiles import TILE, tile_times_lanes
from dose.solver.jit.vectors import aligned_zeros, prefetch_span

LENGTH, TINY = 32_000.0, 1e-30
ROWS = 2 * LANES  # to a vector of pairs
_SPAN = TILE * LANES  # columns whose products are written out together


class Rounded(NamedTuple):
    pairs: np.ndarray  # (columns, rows / 2): two rows to an element
    unit: float  # the value of 1
    error: float  # no column is further than this from its rounded copy
    product_error: float  # nor is its product with a unit vector, once that is rounded too


def round_columns(x: np.ndarray) -> Rounded:
    """x: (columns, rows). Bytes serve as they are."""
    rounding = x.shape[1] ** 0.5 / 2  # the furthest that a vector moves
    if x.dtype == np.int8:
        longest = max(int(x.max()), -int(x.min())) * x.shape[1] ** 0.5
        return Rounded(x.view(np.int16), 1.0, 0.0, longest * rounding / LENGTH)
    unit = float(np.sqrt(np.vecdot(x, x).max()) / LENGTH) or 1.0
    whole = aligned_zeros(x.shape, np.int16)
    _round(x.reshape(-1), 1 / unit, whole.reshape(-1))
    error = unit * rounding
    return Rounded(whole.view(np.int32), unit, error, error * (2 + rounding / LENGTH))


@kernel
def _round(values: np.ndarray, scale: float, out: np.ndarray) -> None:
    for i in range(len(values)):
        out[i] = np.int32(np.rint(values[i] * scale))


@inner
def round_vector(
    vector: np.ndarray, weights: np.ndarray, whole: np.ndarray, out: np.ndarray
) -> None:
    """Round a non-zero vector's direction into `whole`, and put what that stands for in `out`."""
    squares = excess = 0.0
    for i in range(len(vector)):
        squares += np.float64(vector[i]) ** 2
    _round(vector, LENGTH / np.sqrt(squares), whole)
    for i in range(len(vector)):
        excess += whole[i]
    for i in range(len(vector)):
        out[i] = (whole[i] - weights[i] * excess) / LENGTH


@inlined
def scale_for(vector: np.ndarray, weights: np.ndarray) -> float:
    """What takes vector * weights to the greatest length."""
    squares = zeros(vector)
    for i in range(0, len(vector), LANES):
        part = load(vector, i) * load(weights, i)
        squares += part * part
    return LENGTH / np.sqrt(total(squares) + TINY)


@kernel
def gradients(
    rounded: Rounded,
    means: np.ndarray,
    inverse_sd: np.ndarray,
    vectors: np.ndarray,
    where: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[fold, slot] = the fold's Z' times a rounded vector, for each (fold, slot) of `where`.

    All folds share one pass over X.
    """
    columns, length = rounded.pairs.shape
    pairs, depth, unit = vectors.view(np.int32), out.shape[1], rounded.unit / LENGTH
    by_row = np.zeros((-(-len(where) // LANES), length, LANES), np.int32)
    sums = np.zeros(len(where), out.dtype)
    for k in range(len(where)):
        for i in range(length):
            by_row[k // LANES, i, k % LANES] = pairs[k, i]
            sums[k] += vectors[k, 2 * i] + vectors[k, 2 * i + 1]
    every = np.arange(columns)
    products = np.empty((_SPAN, LANES), np.int32)
    for start in range(0, columns, _SPAN):
        stop = min(start + _SPAN, columns)
        for group in range(len(by_row)):
            lanes, own = by_row[group], range(group * LANES, min((group + 1) * LANES, len(where)))
            for k in own:
                fold, slot = where[k, 0], where[k, 1]
                prefetch_span(out, (fold * depth + slot) * columns + start, _SPAN)
                prefetch_span(means, fold * columns + start, _SPAN)
                prefetch_span(inverse_sd, fold * columns + start, _SPAN)
            for first in range(start, stop, TILE):
                tile, ahead = products[first - start :], first + 2 * TILE
                tile_times_lanes(rounded.pairs, every, first, ahead, columns, lanes, length, tile)
            for k in own:
                fold, slot, excess = where[k, 0], where[k, 1], sums[k] / LENGTH
                for j in range(start, stop, LANES):
                    product = load_across(out, products, (j - start) * LANES + k % LANES) * unit
                    centred = product - load(means, fold * columns + j) * excess
                    scale = load(inverse_sd, fold * columns + j)
                    store(out, (fold * depth + slot) * columns + j, centred * scale)
