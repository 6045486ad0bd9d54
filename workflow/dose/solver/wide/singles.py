"""Coordinate descent on residuals, for mixing values with a working set of their own.

This suits the lasso alone, values near ridge, whose working sets are too large for a Gram matrix,
and every loss that is not quadratic. Such a loss is replaced by weighted least squares, afresh for
each sweep.
"""

import numpy as np

from dose.solver.jit import inner, kernel
from dose.solver.jit.bits import BLOCK, pop_lowest
from dose.solver.jit.vectors import add_multiple, dot
from dose.solver.losses import Loss
from dose.solver.problem import Folded
from dose.solver.rounded import Rounded, scale_for
from dose.solver.wide.state import Singles, Sweep, new_singles, new_sweep
from dose.solver.wide.sweep import sweep_once

MAX_SWEEPS = 100_000
_MAX_SINGLE_PRECISION_SWEEPS = 3000  # by then rounding errors are the likely cause
_FURTHEST = 32  # the largest working residual: a larger one would cost eta its digits
_LEAST_CURVATURE = 1e-6  # of a row's weight
_MEASURE_EVERY = 16  # sweeps
_PLAIN_SWEEPS = 6  # before momentum starts
_MOST_MOMENTUM = 0.9
_RESTART = 3  # times the least squared step so far


def solve_one(
    data: Folded,
    loss: Loss,
    columns: np.ndarray,
    penalty: tuple[float, float],
    tol: float,
    start: np.ndarray,
    eta: np.ndarray,
) -> tuple[np.ndarray, np.ndarray] | None:
    """One fit of some columns, from the coefficients `start` and their linear predictor.

    Returns the intercept and coefficients, and their linear predictor. None if it fails.
    """
    state, due = new_singles(data, loss, 1, 1, eta), np.ones((1, 1), bool)
    member = np.zeros(len(data.x), bool)
    member[columns], state.coef[0, 0, columns] = True, start
    state.member[:] = np.packbits(member, bitorder="little").view(np.int64)
    l1, l2, tols = np.multiply.outer([*penalty, tol], due)
    solve(data, loss, None, state, new_sweep(state), due, l1, l2, tols, ~due)
    eta = (state.target - state.residual)[0, 0]
    found = np.append(eta @ data.weights[0], state.coef[0, 0, columns])
    return None if due.any() else (found, eta)


@kernel
def extrapolate(
    data: Folded,
    state: Singles,
    previous: np.ndarray,
    wanted: np.ndarray,
    live: np.ndarray,
    reach: float,
) -> None:
    """Start the next step where the last two point, and renew the working sets."""
    for f in range(state.coef.shape[0]):
        for s in range(state.coef.shape[1]):
            if live[f, s]:
                _push(data, state, f, s, previous, reach, wanted[f, s])


@inner
def _push(
    data: Folded,
    state: Singles,
    f: int,
    s: int,
    previous: np.ndarray,
    reach: float,
    wanted: np.ndarray,
) -> None:
    """Move a fit's coefficients on, away from `previous`, but cross zero nowhere.

    The residual has moved already, so only a coefficient that is stopped changes it. The working
    set becomes the wanted columns and the non-zero ones.
    """
    x, coef, residual, member = data.x, state.coef, state.residual, state.member
    rows = x.shape[1]
    start = (f * residual.shape[1] + s) * rows
    for block in range(member.shape[2]):
        word, kept = member[f, s, block], wanted[block]
        while word:
            bit, word = pop_lowest(word)
            j = block * BLOCK + bit
            now = coef[f, s, j]
            ahead = now + reach * (now - previous[f, s, j])
            if ahead * now <= 0 and ahead != 0:
                add_multiple(residual, start, ahead * data.inverse_sd[f, j], x, j * rows, rows)
                ahead = 0.0
            kept |= (now != 0) << bit
            previous[f, s, j], coef[f, s, j] = now, ahead
        member[f, s, block] = kept


@kernel
def solve(
    data: Folded,
    loss: Loss,
    rounded: Rounded | None,
    state: Singles,
    sweep: Sweep,
    due: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: np.ndarray,
    loose: np.ndarray,
) -> None:
    """Sweep each due (fold, single) until no squared step reaches its `tol`.

    The rounded X, if given, serves the `loose` ones. Only fits that fail are left due.
    """
    folds, singles = due.shape
    real = state.coef.dtype
    largest, before, run = sweep.largest, np.zeros((folds, singles)), np.zeros((folds, singles))
    eta, etas = np.empty(data.x.shape[1], real), np.zeros(state.target.shape, real)
    for sweeps in range(MAX_SWEEPS if eta.itemsize == 8 else _MAX_SINGLE_PRECISION_SWEEPS):
        remaining = 0
        for f in range(folds):
            for s in range(singles):
                if not due[f, s]:
                    continue
                if not state.quadratic and sweeps >= _PLAIN_SWEEPS and largest[f, s] >= tol[f, s]:
                    # Cox's curvature is far below its diagonal bound, so steps fall short. This is
                    # Nesterov's momentum, which starts again when they grow.
                    run[f, s] = run[f, s] + 1 if largest[f, s] < _RESTART * before[f, s] else 0
                    before[f, s] = min(largest[f, s], before[f, s]) if run[f, s] else largest[f, s]
                    reach = min(run[f, s] / (run[f, s] + 2), _MOST_MOMENTUM)
                    _coast(data, state, f, s, etas[f, s], reach)
                sweep.mass[f, s], moved = _renew(loss, state, f, s, eta)
                due[f, s] = not (sweeps and largest[f, s] < tol[f, s] and moved < tol[f, s])
                largest[f, s], sweep.intercept[f, s], remaining = 0, 0, remaining + due[f, s]
                sweep.width[f, s] = sweep.width[f, s] if sweeps else sweep.widest
                sweep.scale[f, s] = 0
                if rounded is not None and due[f, s] and loose[f, s]:
                    weights = state.curvature[f, min(s, state.curvature.shape[1] - 1)]
                    sweep.scale[f, s] = scale_for(state.residual[f, s], weights)
        if not remaining:
            return
        measure = not state.quadratic and (sweeps + 1) % _MEASURE_EVERY == 0
        sweep_once(data, rounded, state, sweep, due, l1, l2, measure)


@inner
def _coast(data: Folded, state: Singles, f: int, s: int, eta: np.ndarray, reach: float) -> None:
    """Repeat a share of the last sweep's move. `eta` holds its value a sweep ago."""
    residual, target = state.residual[f, s], state.target[f, min(s, state.target.shape[1] - 1)]
    for i in range(len(eta)):
        now = target[i] - residual[i]
        residual[i] -= reach * (now - eta[i])
        eta[i] = now
    _push(data, state, f, s, state.earlier, reach, state.member[f, s])


@inner
def _renew(loss: Loss, state: Singles, f: int, s: int, eta: np.ndarray) -> tuple[float, float]:
    """Pose the least-squares problem at the present eta, and fit its intercept.

    Returns the intercept's curvature, and that times its squared step.
    """
    residual, weights, own = (
        state.residual[f, s],
        loss.weights[f],
        min(s, state.target.shape[1] - 1),
    )
    target, curvature = state.target[f, own], state.curvature[f, own]
    if not state.quadratic:
        for i in range(len(eta)):
            eta[i] = target[i] - residual[i]
        loss.derivatives(f, eta, residual, curvature)
        for i in range(len(eta)):
            least = max(abs(residual[i]) * (1 / _FURTHEST), weights[i] * _LEAST_CURVATURE)
            curvature[i] = max(curvature[i], least)
            residual[i] = residual[i] / curvature[i] if curvature[i] > 0 else 0
            target[i] = eta[i] + residual[i]
    mass = 0.0
    for i in range(len(eta)):
        mass += curvature[i]
    step = dot(residual, 0, curvature, 0, len(eta)) / mass
    for i in range(len(eta)):
        residual[i] -= step
    return mass, mass * step**2
