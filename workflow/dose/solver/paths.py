"""Walk the elastic-net path in every fold, and record the held-out errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dose.solver.grid import path_ends
from dose.solver.problem import Folded
from dose.solver.rounded import Rounded
from dose.solver.simd import LANES
from dose.solver.tall import TallPath
from dose.solver.wide import GroupFullError, WidePath

Path = TallPath | WidePath
Observer = Callable[[int, Path], None]

_FOLDS_TOGETHER = 11
_GRAM_BYTES = 600e6
# Below this mixing value, working sets grow far past n.
_LEAST_SHARED_RATIO = 0.05
_FEWEST_SHARED = 3
# Extrapolating all the way would amplify the errors that the tolerance allows.
_DAMPING = 0.95
_MOST_CARE = 0.02
_CROWDED = 6  # columns for each row
_ROUNDING_ERROR = 1e-24


class Walk(NamedTuple):
    losses: np.ndarray  # (folds, ratios, steps), NaN past the end of a path
    lengths: np.ndarray  # (ratios,)
    converged: bool


def walk(
    data: Folded,
    rounded_x: Callable[[], Rounded],
    test: np.ndarray,
    p: int,
    ratios: np.ndarray,
    lambdas: np.ndarray,
    tol: float,
    whole: Observer | None = None,
) -> Walk:
    """Fit each fold at `lambdas` (ratios, steps), for ascending mixing values `ratios`.

    With `whole`, the first fold trains and tests on all rows. Its fit then ends each path where
    glmnet would, and `whole(step, path)` is called after each step.
    """
    test = np.pad(test, ((0, 0), (0, data.train.shape[1] - test.shape[1])))
    tall = p <= data.size.max() and data.x.dtype == np.float64
    shared = min(LANES, int((ratios >= _LEAST_SHARED_RATIO).sum()))
    lengths = np.full(len(ratios), lambdas.shape[1])
    losses = np.full((len(test), *lambdas.shape), np.nan)
    first, converged = 0, True
    while first < len(test):
        shared = shared if shared >= _FEWEST_SHARED else 0
        gram_bytes = 8 * p**2 if tall else bool(shared) * WidePath.gram_bytes(data)
        count = int(np.clip(_GRAM_BYTES // max(gram_bytes, 1), 1, _FOLDS_TOGETHER))
        folds = slice(first, first + count)
        part = data.only(folds)
        path = (
            TallPath(part, test[folds], len(ratios), p)
            if tall
            else WidePath(part, rounded_x(), test[folds], len(ratios), shared)
        )
        try:
            observer = whole if first == 0 else None
            losses[folds], lengths = _walk(path, part, ratios, lambdas, lengths, tol, observer)
        except GroupFullError:
            shared //= 2
            continue
        converged &= path.converged
        first += count
        del path  # before the next one is built
    return Walk(losses, lengths, converged)


def _walk(
    path: Path,
    data: Folded,
    ratios: np.ndarray,
    lambdas: np.ndarray,
    lengths: np.ndarray,
    tol: float,
    whole: Observer | None,
) -> tuple[np.ndarray, np.ndarray]:
    lengths = lengths.copy()
    y_sd = data.y_sd[:, None]
    every = np.ones((len(y_sd), len(ratios)))
    losses = np.full((*every.shape, lambdas.shape[1]), np.nan)
    for step, penalty in enumerate(lambdas.T):
        live = (every > 0) & (step < lengths)
        if not live.any():
            break
        reach = _DAMPING * penalty[0] / lambdas[0, step - 1] if step > 1 else 0.0
        l1, l2 = every * penalty * ratios, penalty * (1 - ratios) / y_sd
        care = _care(path.sizes() / data.size[:, None], l2)
        path.step(l1, l2, max(tol, _ROUNDING_ERROR) * (care * y_sd) ** 2, live, reach)
        losses[:, :, step] = np.where(live, path.losses(), np.nan)
        if whole:
            whole(step, path)
            explained = 1 - losses[0]
            for ratio in np.flatnonzero(live[0]):
                if path_ends(step + 1, explained[ratio, step], explained[ratio, step - 1], False):
                    lengths[ratio] = step + 1
    return losses, lengths


def _care(columns_per_row: np.ndarray, l2: np.ndarray) -> np.ndarray:
    """What the steps' tolerance is multiplied by.

    A small or strongly shrunk model converges fast, and glmnet overshoots its tolerance there. So
    do we. Far past n columns glmnet makes a single sweep, and the care fades out. The constants
    are the loosest tried that kept us nearer the optimum than glmnet on sparse and on real data.
    """
    fading = np.maximum(columns_per_row / _CROWDED, 1) ** 3
    return np.clip(columns_per_row * fading / (1 + 3 * l2), _MOST_CARE, 1)
