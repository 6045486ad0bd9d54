"""Least-squares coordinate descent for up to 16 mixing values at once, one to a vector lane.

Mixing values that are not close to ridge choose nearly the same columns at each step of the path.
So within a fold they share a working set and its Gram matrix, and a sweep is a matrix product.
"""

from typing import NamedTuple

import numpy as np

from dose.solver.jit import allocating, inner, kernel
from dose.solver.jit.bits import BLOCK, contains, pop_lowest, toggle
from dose.solver.jit.simd import (
    LANES,
    above,
    greatest,
    larger,
    load,
    prefetch,
    store,
    where_positive,
    zeros,
)
from dose.solver.jit.tiles import TILE, subtract_tile, tile_times_lanes
from dose.solver.jit.vectors import aligned_zeros, clipped
from dose.solver.order import shuffle
from dose.solver.problem import Folded
from dose.solver.wide.singles import MAX_SWEEPS

_MOMENTUM = 0.45
_SWEEPS_WITH_MOMENTUM = 50  # plain descent, in random order, is sure to converge


class Group(NamedTuple):
    """Each fold's working set. A slot holds one column."""

    used: np.ndarray  # (folds,) slots in use
    column: np.ndarray  # (folds, slots)
    gram: np.ndarray  # (folds, slots, slots)
    target: np.ndarray  # (folds, slots): z'y / n
    coef: np.ndarray  # (folds, slots, 16)
    previous: np.ndarray  # (folds, slots, 16): coef one step up the path
    slots: np.ndarray  # 0, 1, 2, ...
    by_row: np.ndarray  # (rows, 16) scratch
    earlier: np.ndarray  # (slots, 16): a fold's coef, a sweep ago
    tile: np.ndarray  # (6, 16) scratch
    per_lane: np.ndarray  # (3, 16) scratch


def new_group(data: Folded, slots: int) -> Group:
    folds, rows = data.weights.shape
    dtype = data.weights.dtype
    # An odd number of cache lines keeps the rows of a tile in different cache sets.
    slots = (-(-slots // LANES) | 1) * LANES
    return Group(
        np.zeros(folds, np.int64),
        np.zeros((folds, slots), np.int64),
        aligned_zeros((folds, slots, slots), dtype),
        aligned_zeros((folds, slots), dtype),
        aligned_zeros((folds, slots, LANES), dtype),
        aligned_zeros((folds, slots, LANES), dtype),
        np.arange(slots),
        aligned_zeros((rows, LANES), dtype),
        aligned_zeros((slots, LANES), dtype),
        aligned_zeros((TILE, LANES), dtype),
        aligned_zeros((3, LANES), dtype),
    )


@kernel
def extrapolate(group: Group, reach: float) -> None:
    """Start the next step where the last two point."""
    for fold in range(len(group.coef)):
        _coast(group.coef[fold], group.previous[fold], group.used[fold], reach)


@kernel
def solve(
    data: Folded,
    y: np.ndarray,
    group: Group,
    residual: np.ndarray,
    member: np.ndarray,
    wanted: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: np.ndarray,
    state: np.ndarray,
) -> int:
    """Solve each fold that has a finite tolerance. The most sweeps made, or -1 if out of room.

    The lanes' working set is each fold's last in `member`, and their mixing values follow those
    of the others.
    """
    split, most = member.shape[1] - 1, 0
    for fold in range(len(residual)):
        least = np.inf
        for lane in range(split, tol.shape[1]):
            least = min(least, tol[fold, lane])
        if least == np.inf:
            continue
        if not _admit(data, y, group, fold, wanted[fold], member[fold, split]):
            return -1
        slopes, ridges, limits = l1[fold, split:], l2[fold, split:], tol[fold, split:]
        most = max(most, _descend(group, data.factor[fold], fold, slopes, ridges, limits, state))
        _write_residuals(data, y, group, fold, residual[fold, split:])
    return most


@allocating
def _admit(
    data: Folded, y: np.ndarray, group: Group, fold: int, wanted: np.ndarray, member: np.ndarray
) -> bool:
    """Add the wanted columns, in the slots of idle ones first. False if there is no room."""
    column, coef, previous = group.column[fold], group.coef[fold], group.previous[fold]
    fresh = np.empty(LANES, np.int64)
    waiting, slot, old_count = 0, -1, group.used[fold]
    for block in range(len(wanted)):
        word = wanted[block] & ~member[block]
        while word:
            bit, word = pop_lowest(word)
            slot += 1
            while slot < old_count and (
                _any(coef, slot) or _any(previous, slot) or contains(wanted, column[slot])
            ):
                slot += 1
            if slot == len(column):
                return False
            if slot < old_count:
                toggle(member, column[slot])
            else:
                group.used[fold] += 1
            column[slot] = block * BLOCK + bit
            toggle(member, column[slot])
            fresh[waiting] = slot
            waiting += 1
            if waiting == LANES:
                _fill_gram(data, y, group, fold, fresh, waiting)
                waiting = 0
    if waiting:
        _fill_gram(data, y, group, fold, fresh, waiting)
    return True


@inner
def _any(coef: np.ndarray, slot: int) -> bool:
    vector = load(coef, slot * LANES)
    return above(vector * vector, 0.0) != 0


@inner
def _fill_gram(
    data: Folded, y: np.ndarray, group: Group, fold: int, fresh: np.ndarray, waiting: int
) -> None:
    x, weights, by_row, tile = data.x, data.weights[fold], group.by_row, group.tile
    column, gram, count = group.column[fold], group.gram[fold], group.used[fold]
    inverse_sd = data.inverse_sd[fold]
    for lane in range(waiting):
        j = column[fresh[lane]]
        mean, scale, target = data.mean[fold, j], inverse_sd[j], 0.0
        for i in range(len(y)):
            value = weights[i] * (x[j, i] - mean) * scale
            by_row[i, lane] = value
            target += value * y[i]
        group.target[fold, fresh[lane]] = target
    for first in range(0, count, TILE):
        for slot in range(first, first + TILE):
            for lane in range(waiting):
                prefetch(gram, slot * len(gram) + fresh[lane])
        tile_times_lanes(x, column, first, first + TILE, count, by_row, len(y), tile)
        for slot in range(first, min(first + TILE, count)):
            for lane in range(waiting):
                value = tile[slot - first, lane] * inverse_sd[column[slot]]
                gram[slot, fresh[lane]] = gram[fresh[lane], slot] = value


@allocating
def _descend(
    group: Group,
    factor: np.ndarray,
    fold: int,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: np.ndarray,
    state: np.ndarray,
) -> int:
    """Sweep until no lane's squared step reaches its `tol`. Returns the sweeps made.

    While the steps shrink, sweeps keep their order and gain momentum, which saves a sixth of them.
    """
    gram, target, coef = group.gram[fold], group.target[fold], group.coef[fold]
    count, tile, per_lane, slots = group.used[fold], group.tile, group.per_lane, group.slots
    for lane in range(LANES):
        own = min(lane, len(l1) - 1)  # spare lanes repeat the last
        per_lane[0, lane] = l1[own]
        per_lane[1, lane] = l2[own]
        per_lane[2, lane] = tol[own]
    slopes, ridges, one = load(per_lane, 0), load(per_lane, LANES), zeros(coef) + 1
    order = np.arange(0, count, TILE)
    run, before = 0, np.inf
    for sweep in range(MAX_SWEEPS):
        largest = zeros(coef)
        if not run:
            shuffle(order, len(order), state)
        _coast(coef, group.earlier, count, _MOMENTUM if run > 1 else 0.0)
        for place, first in enumerate(order):
            following = order[min(place + 1, len(order) - 1)]
            tile_times_lanes(gram, slots, first, following, count, coef, count, tile)
            size = min(TILE, count - first)
            for row in range(size):
                slot = first + row
                old, weight = load(coef, slot * LANES), factor[group.column[fold, slot]]
                high, shrink = slopes * weight, one / (ridges * weight + 1)
                pull = old + target[slot] - load(tile, row * LANES)
                step = (pull - clipped(pull, high)) * shrink - old
                store(coef, slot * LANES, old + step)
                largest = larger(largest, step * step)
                for later in range(row + 1, size):
                    changed = load(tile, later * LANES) + step * gram[slot, first + later]
                    store(tile, later * LANES, changed)
        if not above(largest, load(per_lane, 2 * LANES)):
            return sweep + 1
        run = run + 1 if greatest(largest) < before and sweep < _SWEEPS_WITH_MOMENTUM else 0
        before = greatest(largest)
    return MAX_SWEEPS


@inner
def _coast(coef: np.ndarray, earlier: np.ndarray, count: int, share: float) -> None:
    """Repeat a share of the move from `earlier`, but cross zero nowhere."""
    for at in range(0, count * LANES, LANES):
        now = load(coef, at)
        ahead = now + (now - load(earlier, at)) * share
        store(coef, at, where_positive(ahead * now, ahead))
        store(earlier, at, now)


@inner
def _write_residuals(
    data: Folded, y: np.ndarray, group: Group, fold: int, residual: np.ndarray
) -> None:
    """Each lane's residual on all rows, held-out ones too, into `residual` (lanes, rows)."""
    x, weights, by_row, tile = data.x, data.weights[fold], group.by_row, group.tile
    column, coef, count = group.column[fold], group.coef[fold], group.used[fold]
    inverse_sd = data.inverse_sd[fold]
    for i in range(len(y)):
        store(by_row, i * LANES, zeros(y) + y[i])
    for first in range(0, count, TILE):
        for slot in range(first, first + TILE):
            weight = (
                load(coef, slot * LANES) * inverse_sd[column[slot]] if slot < count else zeros(y)
            )
            store(tile, (slot - first) * LANES, weight)
        subtract_tile(by_row, x, column, first, count, tile)
    sums = zeros(y)
    for i in range(len(y)):
        sums += load(by_row, i * LANES) * weights[i]
    store(tile, 0, sums)
    for lane in range(len(residual)):
        intercept = tile[0, lane]
        for i in range(len(y)):
            residual[lane, i] = by_row[i, lane] - intercept
