"""The elastic-net path for p <= n, on each fold's whole Gram matrix."""

import numpy as np

from dose.solver.descent import MAX_SWEEPS, update
from dose.solver.jit import kernel
from dose.solver.order import new_state, shuffle
from dose.solver.problem import Folded

_RUN = 8  # neighbouring columns that every mixing value updates while they are in the cache


class TallPath:
    """Solutions at the current step, for each (fold, mixing value). `data` is in float64."""

    def __init__(self, data: Folded, test: np.ndarray, ratios: int, p: int) -> None:
        x, folds = data.x[:p], len(test)
        whole = x @ x.T
        self.gram = np.empty((folds, p, p))
        self.pull = np.empty((folds, ratios, p))
        self.held_out = []
        for fold, train in enumerate(data.train):
            size, mean, scale = data.size[fold], data.mean[fold, :p], data.inverse_sd[fold, :p]
            y = data.y - train @ data.y / size
            left_out = x[:, train == 0]
            moments = (whole - left_out @ left_out.T) / size
            self.gram[fold] = (moments - np.outer(mean, mean)) * np.outer(scale, scale)
            self.pull[fold] = x @ (train * y) * scale / size
            rows = test[fold] > 0
            z = (x[:, rows] - mean[:, None]) * scale[:, None]
            self.held_out.append(_compress(np.vstack([z, y[rows]])) / np.sqrt(rows.sum()))
        self.coef = np.zeros_like(self.pull)
        self.last = (self.coef.copy(), self.pull.copy())
        self.shuffler = new_state()
        self.converged = True

    def step(
        self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, live: np.ndarray, reach: float
    ) -> None:
        """Move to the next penalties. The arrays are (folds, ratios)."""
        for now, last in zip((self.coef, self.pull), self.last, strict=True):
            change = now - last
            last[:] = now
            now += reach * change
        self.converged &= _solve(self.gram, self.pull, self.coef, l1, l2, tol, live, self.shuffler)

    def losses(self) -> np.ndarray:
        """Mean squared error on each fold's test rows: (folds, ratios)."""
        errors = (
            b @ rows[:-1] - rows[-1] for b, rows in zip(self.coef, self.held_out, strict=True)
        )
        return np.array([np.einsum("ai,ai->a", error, error) for error in errors])

    def sizes(self) -> np.ndarray:
        """The number of columns being worked on: (folds, ratios)."""
        return np.count_nonzero(self.coef, axis=2)

    def solution(self, fold: int, ratio: int) -> tuple[np.ndarray, np.ndarray]:
        """Columns, and their coefficients. All others are zero."""
        columns = np.flatnonzero(self.coef[fold, ratio])
        return columns, self.coef[fold, ratio, columns]


def _compress(columns: np.ndarray) -> np.ndarray:
    """Columns with the same products and, where there are many rows, far fewer of them."""
    if columns.shape[1] <= 8 * len(columns):
        return columns
    values, vectors = np.linalg.eigh(columns @ columns.T)
    return vectors * np.sqrt(np.maximum(values, 0))


@kernel
def _solve(
    gram: np.ndarray,
    pull: np.ndarray,
    coef: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: np.ndarray,
    live: np.ndarray,
    shuffler: np.ndarray,
) -> bool:
    folds, ratios, p = coef.shape
    runs, weights, largest = np.arange(0, p, _RUN), np.empty((ratios, p)), np.empty(ratios)
    converged = True
    for f in range(folds):
        hessian, due = gram[f], live[f].copy()
        for a in range(ratios):
            weights[a] = l1[f, a]
        for _ in range(MAX_SWEEPS):
            if not due.any():
                break
            shuffle(runs, shuffler)
            largest[:] = 0
            for run in runs:
                first, stop = int(run), min(int(run) + _RUN, p)
                for a in range(ratios):
                    if due[a]:
                        own = (pull[f, a], coef[f, a], weights[a], l2[f, a])
                        largest[a] = max(largest[a], update(hessian, *own, first, stop))
            for a in range(ratios):
                due[a] &= largest[a] >= tol[f, a]
        converged &= not due.any()
    return converged
