"""Coordinate descent on a penalised quadratic: the core under every loss and penalty."""

import numpy as np

from dose.solver.jit import inlined, kernel

MAX_SWEEPS = 100_000


@kernel
def coordinate_minimum(target: float, curvature: float, l1: float, l2: float) -> float:
    """The b that minimises (curvature + l2) b^2 / 2 - target b + l1 |b|."""
    excess = abs(target) - l1
    return np.copysign(excess, target) / (curvature + l2) if excess > 0 else 0.0


@kernel
def descend(
    hessian: np.ndarray,
    pull: np.ndarray,
    coef: np.ndarray,
    l1: np.ndarray,
    l2: float,
    tol: float,
    max_sweeps: int,
) -> bool:
    """Minimise b'Hb / 2 - c'b + sum(l1 |b|) + l2 |b|^2 / 2, in place. True if it converged.

    hessian: (k, k), symmetric. pull: (k,), c - Hb on entry and on return. coef, l1: (k,).
    Stops after a sweep in which no curvature times squared step reaches `tol`.
    """
    for _ in range(max_sweeps):  # noqa: SIM110 (Numba has no generator expressions)
        if update(hessian, pull, coef, l1, l2, 0, len(coef)) < tol:
            return True
    return False


@inlined
def update(
    hessian: np.ndarray,
    pull: np.ndarray,
    coef: np.ndarray,
    l1: np.ndarray,
    l2: float,
    first: int,
    stop: int,
) -> float:
    """Minimise over a range of coordinates in turn. The largest curvature times squared step."""
    largest = 0.0
    for j in range(first, stop):
        curvature = hessian[j, j]
        if curvature <= 0:
            continue
        new = coordinate_minimum(pull[j] + curvature * coef[j], curvature, l1[j], l2)
        step = new - coef[j]
        if step != 0:
            coef[j] = new
            for i in range(len(coef)):
                pull[i] -= step * hessian[j, i]
            largest = max(largest, curvature * step * step)
    return largest
