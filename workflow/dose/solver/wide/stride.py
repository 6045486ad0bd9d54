"""A stride: several columns of one fit step together, which reads the residual only once.

Where the tolerance hides the rounding, both of its products with X are taken in 16-bit integers.
"""

import numpy as np

from dose.solver.jit import inlined, inner
from dose.solver.jit.simd import (
    LANES,
    filled,
    first_lanes,
    greatest,
    larger,
    load,
    store,
    store_rounded,
    total,
    zeros,
)
from dose.solver.jit.tiles import TILE, add_paired_rows, add_rows, row_dots
from dose.solver.jit.vectors import clipped
from dose.solver.penalties import ridge
from dose.solver.problem import Folded
from dose.solver.rounded import LENGTH, Rounded
from dose.solver.wide.state import (
    FACTOR,
    MEAN,
    NEW,
    OLD,
    PRODUCT,
    RELATIVE,
    ROOM,
    SCALE,
    TRACE,
    WEIGHT,
    Singles,
    Sweep,
)

# Steps taken together lower the objective while their overshoot is under 1. With the momentum of
# a loss that is not quadratic, they would swing for ever above 0.35.
_OVERSHOOT, _OVERSHOOT_WITH_MOMENTUM = 0.6, 0.3
_UNDERFLOW = 1e-25
_FLAT, _LEAST_RELATIVE = 0.1, 1e-4  # curvatures, over the intercept's
_WEIGHTS_LENGTH = 26_000  # so no six of them, times entries of the rounded X, can overflow


@inlined
def stride(
    data: Folded,
    rounded: Rounded | None,
    state: Singles,
    sweep: Sweep,
    f: int,
    s: int,
    chosen: np.ndarray,
    penalty: tuple[float, float],
    ahead: tuple[int, int],
) -> tuple[bool, int]:
    """Returns whether the step was taken, and the bits of `ahead` that are still to be fetched.

    Columns that prove so correlated that they overshoot are not moved: fewer must try. A column
    that steps alone shows its curvature.
    """
    coef, residual, size, to_fetch = state.coef[f, s], state.residual[f, s], len(chosen), ahead[1]
    own, by_row, mass = sweep.by_column, sweep.by_row, sweep.mass[f, s]
    weights = state.curvature[f, min(s, state.curvature.shape[1] - 1)]
    for k in range(size):
        j = np.uint64(chosen[k])
        own[OLD + k], own[FACTOR + k] = coef[j], data.factor[f, j]
        own[MEAN + k], own[SCALE + k] = data.mean[f, j], data.inverse_sd[f, j]
    # Where a column's own rows weigh little it is nearly the intercept, so both step in turn.
    for k in range(0 if state.quadratic else size):
        own[RELATIVE + k] = state.relative[f, s, chosen[k]]
        own[TRACE + k] = ridge(0.0, own[FACTOR + k], state.quadratic)
        if size > 1 and own[RELATIVE + k] < _FLAT:
            return False, to_fetch
    if size == 1 and not state.quadratic:
        _step_intercept(state, sweep, f, s)

    scale, unit = sweep.scale[f, s] if size > 1 else 0.0, 1.0
    if rounded is not None and scale:
        for i in range(0, len(residual), LANES):  # it may have grown since the scale was set
            weighted = load(residual, i) * load(weights, i) * scale
            store_rounded(sweep.whole, i, clipped(weighted, LENGTH))
        row_dots(rounded.pairs, chosen, sweep.pairs, own[PRODUCT:])
        unit = rounded.unit / scale
    else:
        for i in range(0, len(residual), LANES):
            store(by_row, i, load(residual, i) * load(weights, i))
        row_dots(data.x, chosen, by_row, own[PRODUCT:])
    centre, length, assumed, shrunk, worst = _minimise(
        own, size, unit, mass, sweep.intercept[f, s], penalty
    )

    for i in range(0, len(residual), LANES):
        store(by_row, i, filled(by_row, centre))
    if rounded is not None and scale:
        for k in range(0, ROOM, LANES):
            store_rounded(sweep.whole, k, load(own, WEIGHT + k) * (_WEIGHTS_LENGTH / length))
        unit = rounded.unit * length * (1 / _WEIGHTS_LENGTH)
        to_fetch = add_paired_rows(rounded.pairs, chosen, sweep.pairs, unit, by_row, ahead)
    else:
        add_rows(data.x, chosen, own[WEIGHT:], by_row)
    shift, squares = _move(residual, by_row, 1.0, weights)
    found = squares - shift * shift / mass
    if assumed > _UNDERFLOW and (size > 1 or not state.quadratic):
        if size == 1:
            state.relative[f, s, chosen[0]] = max(own[RELATIVE] * found / assumed, _LEAST_RELATIVE)
        allowed = _OVERSHOOT if state.quadratic else _OVERSHOOT_WITH_MOMENTUM
        if found - assumed > allowed * (assumed + shrunk):
            _move(residual, by_row, -1.0, weights)
            return False, to_fetch

    for k in range(size):
        coef[np.uint64(chosen[k])] = own[NEW + k]
    sweep.intercept[f, s] += shift
    sweep.largest[f, s] = max(sweep.largest[f, s], worst / mass)
    if size == 1 and not state.quadratic:
        _step_intercept(state, sweep, f, s)
    return True, to_fetch


@inlined
def _minimise(
    own: np.ndarray,
    size: int,
    unit: float,
    mass: float,
    intercept: float,
    penalty: tuple[float, float],
) -> tuple[float, float, float, float, float]:
    """Fill in each column's best coefficient if it moved alone, and its weight in the residual.

    Returns the constant that centres the change; the weights' length; the sum of squared steps
    under the loss's curvature, and under the penalty's; and the largest squared (curvature * step).
    """
    centre = length = assumed = shrunk = worst = zeros(own)
    for k in range(0, size + TILE - 1, LANES):
        old, mean, scale = load(own, OLD + k), load(own, MEAN + k), load(own, SCALE + k)
        factor, curvature = load(own, FACTOR + k), load(own, RELATIVE + k) * mass
        pull = curvature * old + (load(own, PRODUCT + k) * unit - mean * intercept) * scale
        l2 = factor * penalty[1] + load(own, TRACE + k)
        new = (pull - clipped(pull, factor * penalty[0])) / (curvature + l2)
        fall = first_lanes(old - new, size - k)
        weight, squared = fall * scale, fall * fall
        store(own, NEW + k, new)
        store(own, WEIGHT + k, weight)
        centre, length = centre - weight * mean, length + weight * weight
        assumed, shrunk = assumed + curvature * squared, shrunk + l2 * squared
        worst = larger(worst, curvature * curvature * squared)
    root = np.sqrt(total(length) + _UNDERFLOW)
    return total(centre), root, total(assumed), total(shrunk), greatest(worst)


@inlined
def _move(
    residual: np.ndarray, change: np.ndarray, sign: float, weights: np.ndarray
) -> tuple[float, float]:
    """residual += sign * change. Returns the change's weighted sum and sum of squares."""
    sums = squares = zeros(residual)
    for i in range(0, len(residual), LANES):
        part = load(change, i)
        store(residual, i, load(residual, i) + part * sign)
        weighted = part * load(weights, i)
        sums += weighted
        squares += weighted * part
    return total(sums), total(squares)


@inner
def _step_intercept(state: Singles, sweep: Sweep, f: int, s: int) -> None:
    residual, step = state.residual[f, s], sweep.intercept[f, s] / sweep.mass[f, s]
    for i in range(0, len(residual), LANES):
        store(residual, i, load(residual, i) - step)
    sweep.intercept[f, s] = 0
