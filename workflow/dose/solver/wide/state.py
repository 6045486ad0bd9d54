"""What the fits with a working set of their own keep, between steps and within a sweep."""

from typing import NamedTuple

import numpy as np

from dose.solver.jit.bits import BLOCK
from dose.solver.jit.simd import LANES
from dose.solver.jit.tiles import TILE
from dose.solver.jit.vectors import aligned_zeros
from dose.solver.losses import Loss
from dose.solver.order import new_state
from dose.solver.problem import Folded

ROOM = 2 * LANES  # for the columns of one stride
# Neighbours are often alike. So a few columns stay queued, and mix with those of later blocks.
RESERVE = 16
_MOST_TILES = 3
_ROWS_PER_TILE = 64  # among fewer rows, chance alone makes many columns overshoot
# The parts of `Sweep.by_column`.
OLD, MEAN, SCALE, FACTOR, RELATIVE, TRACE, PRODUCT, NEW, WEIGHT = range(0, 9 * ROOM, ROOM)


class Singles(NamedTuple):
    """Each fit's eta is target - residual, on held-out rows too."""

    coef: np.ndarray  # (folds, singles, columns)
    earlier: np.ndarray  # as coef, a sweep ago
    relative: np.ndarray  # as coef: a column's curvature over that of the intercept, as last seen
    residual: np.ndarray  # (folds, ratios, rows): the working residual
    target: np.ndarray  # as residual; for a quadratic loss, one for each fold
    curvature: np.ndarray  # as target: the rows' weights
    member: np.ndarray  # (folds, singles + 1, words): the working sets, and last that of the lanes
    shuffler: np.ndarray
    quadratic: bool


class Sweep(NamedTuple):
    """Working space. The first six are (folds, singles)."""

    mass: np.ndarray  # the intercept's curvature
    intercept: np.ndarray  # its gradient: it steps between sweeps, and columns allow for that
    largest: np.ndarray  # (a column's curvature times its step)^2 / mass
    scale: np.ndarray  # takes the weighted residual to integers; 0 to work in floats
    width: np.ndarray  # of a stride, in columns
    queued: np.ndarray
    queue: np.ndarray
    order: np.ndarray  # of the blocks
    by_column: np.ndarray  # of a stride
    by_row: np.ndarray
    whole: np.ndarray  # either of those two, as integers
    pairs: np.ndarray  # the same memory
    widest: int


def new_singles(data: Folded, loss: Loss, ratios: int, singles: int, eta: np.ndarray) -> Singles:
    """With no coefficients, at linear predictors `eta` that broadcast to (folds, ratios, rows)."""
    (folds, rows), columns, real = data.weights.shape, len(data.x), data.weights.dtype
    residual = aligned_zeros((folds, ratios, rows), real)
    target, curvature = aligned_zeros((2, folds, 1 if loss.quadratic else ratios, rows), real)
    target[:], curvature[:] = loss.y if loss.quadratic else eta, data.weights[:, None]
    residual[:] = target - eta
    coef = aligned_zeros((folds, singles, columns), real)
    earlier, relative = np.ones((2, *((1, 1, 1) if loss.quadratic else coef.shape)), real)
    member = np.zeros((folds, singles + 1, columns // BLOCK), np.int64)
    return Singles(
        coef, earlier, relative, residual, target, curvature, member, new_state(), loss.quadratic
    )


def new_sweep(state: Singles) -> Sweep:
    (folds, singles, columns), rows = state.coef.shape, state.residual.shape[2]
    mass, intercept, largest, scale = np.zeros((4, folds, singles))
    width, queued = np.zeros((2, folds, singles), np.int64)
    queue = np.zeros((folds, singles, BLOCK + ROOM + RESERVE), np.int64)
    by_column, by_row = (aligned_zeros((size,), state.coef.dtype) for size in (WEIGHT + ROOM, rows))
    by_column[RELATIVE : RELATIVE + ROOM] = 1
    whole = aligned_zeros((max(rows, ROOM),), np.int16)
    return Sweep(
        mass, intercept, largest, scale, width, queued, queue, np.arange(columns // BLOCK),
        by_column, by_row, whole, whole.view(np.int32),
        TILE * min(max(rows // _ROWS_PER_TILE, 1), _MOST_TILES),
    )  # fmt: skip
