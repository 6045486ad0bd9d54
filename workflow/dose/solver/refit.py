"""Solve one model on all rows tightly, in double precision, from a nearby solution."""

import numpy as np

from dose.solver.losses import Loss, residual_at
from dose.solver.newton import TIGHT, Newton
from dose.solver.objective import Objective
from dose.solver.penalties import entry
from dose.solver.problem import Folded
from dose.solver.wide import singles

_CANDIDATE = 0.93  # of the threshold: such columns join at once, which saves rounds
_SINGLE_PRECISION_ERROR = 1e-5
_MANY_COLUMNS = 200
_BREACH = 10 * TIGHT


def refit(
    objective: Objective, l1: float, l2: float, sizes: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The intercept and standardised coefficients, as in `start`, and whether they converged."""
    problem, loss, factors = objective.problem, objective.loss, objective.factors
    sizes, concave = sizes[: problem.p], objective.penalty.concave
    allowed = np.isfinite(factors)
    held = np.where(allowed, l1 * np.where(allowed, factors, 0), np.inf)
    fit, working = start.copy(), np.flatnonzero(start[1:])
    eta, solved = fit[0] + problem.combined(working, fit[1 + working]), False
    while True:
        residual = residual_at(loss, eta)
        # A fast product finds the candidates, and an exact one judges them.
        rough = np.abs(problem.gradient(residual)) + _SINGLE_PRECISION_ERROR
        doubtful = entry(rough, sizes) > _CANDIDATE * held
        doubtful[working] = False
        near = np.flatnonzero(doubtful)
        exact = np.abs(problem.columns(near) @ residual)
        if solved and not (entry(exact, sizes[near]) > held[near] + _BREACH).any():
            return fit, True
        working = np.concatenate([working, near])
        own = np.append(0, 1 + working)
        # With a ridge term, sweeps settle many columns sooner than their Hessian is formed.
        if l2 > 0 and len(working) > _MANY_COLUMNS and problem.p > problem.n / 2:
            data, coef = problem.whole(factors), fit[1 + working]
            found = singles.solve_one(data, loss, working, (l1, l2), _BREACH**2, coef, eta)
        else:
            data = Folded.of(problem.columns(working), problem.weights, factors[working])
            found = _by_newton(data, loss, l1, l2, sizes[working], concave, fit[own])
        if found is None:
            return fit, False
        (fit[own], eta), solved = found, True


def _by_newton(
    data: Folded,
    loss: Loss,
    l1: float,
    l2: float,
    sizes: np.ndarray,
    concave: bool,
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray] | None:
    padded = np.pad(sizes, (0, len(data.x) - len(sizes)))[None]
    path = Newton(data, loss, concave).path(0, np.array([l1]), np.array([l2]), TIGHT, padded, start)
    if not len(path.coefs):
        return None
    intercept, coef = path.coefs[0, 0], path.dense(len(sizes))[0]
    return np.append(intercept, coef), intercept + coef @ data.x[: len(coef)]
