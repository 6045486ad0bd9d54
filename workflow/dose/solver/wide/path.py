"""Walk a batch's folds and mixing values down the path, one step for all at a time."""

import numpy as np

from dose.solver import rounded
from dose.solver.jit.bits import BLOCK
from dose.solver.jit.simd import LANES
from dose.solver.losses import Loss
from dose.solver.problem import Problem
from dose.solver.walk import DAMPING, Batch, Log, Solution
from dose.solver.wide import lanes, screening, singles, violators
from dose.solver.wide.state import new_singles, new_sweep

_FOLDS_TOGETHER = 11
_GRAM_BYTES = 600e6
# Below this mixing value, working sets grow far past n.
_LEAST_SHARED_RATIO = 0.05
_FEWEST_SHARED = 3
_MOST_CARE = 0.02
_NEXT_TO_RIDGE = 0.005
_CROWDED = 6  # columns for each row
_USUAL_DEPTH = 0.01
_ROUNDING_ERROR = 1e-24
_STEPS_LOGGED_TOGETHER = 5
_MARGIN = 0.02  # a column expected this close to the threshold is admitted in advance
_LANES_PER_SCOUT = 5
_TOL_FOR_ROUNDED_X = 3e-9
_SLACK = 0.5  # of the largest step that the tolerance allows
_SNAPSHOTS_KEPT, _SNAPSHOTS_KEPT_ALONE = 8, 4
_COLUMNS_PER_ROW = 40
_MOST_NEW_SNAPSHOTS = 6  # for one fold in one step
# Past this many exact products for each column, new snapshots are the cheaper way.
_DOUBTS, _DOUBTS_ALONE = 8, 0.2


class _GroupFullError(Exception):
    """The mixing values that share lanes need more columns than their Gram matrices hold."""


def shared_lanes(loss: type[Loss], ratios: np.ndarray) -> int:
    """How many of the largest mixing values are solved together. The others are singles."""
    shared = min(LANES, int((ratios >= _LEAST_SHARED_RATIO).sum()))
    return shared if loss.quadratic and shared >= _FEWEST_SHARED else 0


def folds_together(problem: Problem, ratios: np.ndarray) -> int:
    gram_bytes = np.dtype(problem.real).itemsize * _slots(problem) ** 2
    room = _GRAM_BYTES // gram_bytes if shared_lanes(problem.loss, ratios) else np.inf
    return int(np.clip(room, 1, _FOLDS_TOGETHER))


def walk(batch: Batch, log: Log) -> None:
    shared = shared_lanes(batch.problem.loss, batch.ratios)
    while True:
        try:
            return _walk(batch, log, _Front(batch, shared))
        except _GroupFullError:
            shared = shared // 2 if shared >= 2 * _FEWEST_SHARED else 0


def _walk(batch: Batch, log: Log, front: "_Front") -> None:
    ratios, lambdas, y_sd = batch.ratios, batch.lambdas, batch.y_sd[:, None]
    every, rows = np.ones((len(y_sd), len(ratios))), np.count_nonzero(batch.data.weights, axis=1)
    ends = np.cumsum([len(scored) for scored in log.scored])
    where = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)), np.concatenate(log.scored)
    eta = np.zeros((len(ratios), lambdas.shape[1], ends[-1]), batch.problem.real)
    tol = max(batch.tol, _ROUNDING_ERROR) * batch.loss.tol_factor
    step, logged, solved = 0, 0, np.zeros(len(ratios), int)
    while step < log.lengths.max():
        penalty, live = lambdas[:, step], ~front.failed & (step < log.lengths)
        reach = DAMPING * penalty[0] / lambdas[0, step - 1] if step > 1 else 0.0
        l1, l2 = every * penalty * ratios, penalty * (1 - ratios) / y_sd
        care = _care(front.sizes() / rows[:, None], ratios, l2, penalty[0] / lambdas[0, 0])
        front.step(l1, l2, tol * (care * y_sd) ** 2, live, reach)
        eta[:, step] = front.eta[where[0], :, where[1]].T
        if front.failed.any():
            if batch.problem.real is np.float32:
                log.converged = False
                return  # the driver tries again in double precision
            eta[:, step][front.failed[where[0]].T] = np.nan
        solved += ~front.failed.any(axis=0)
        if log.whole:
            log.whole.solutions |= {(a, step): own for a, own in enumerate(front.solutions())}
        step += 1
        if log.whole and (step % _STEPS_LOGGED_TOGETHER == 0 or step >= log.lengths.max()):
            log.record(0, slice(None), eta[:, logged:step, : ends[0]], logged)
            logged = step
    # The walk may pass the end of a path by a few steps, and a failure there does not count.
    log.converged = bool((solved >= log.lengths).all())
    for fold, own in enumerate(np.split(eta[:, :step], ends[:-1], axis=2)):
        if fold or not log.whole:
            log.record(fold, slice(None), own)


def _care(
    columns_per_row: np.ndarray, ratios: np.ndarray, l2: np.ndarray, depth: float
) -> np.ndarray:
    """What the steps' tolerance is multiplied by.

    A small or strongly shrunk model converges fast, and glmnet overshoots its tolerance there. So
    do we. Next to ridge, or far past n columns, glmnet makes a single sweep, and the care ends.
    The constants are the loosest tried that kept us nearer the optimum than glmnet on sparse and on
    real data. Below the usual end of a grid, the tolerance falls with lambda.
    """
    fading = np.maximum(columns_per_row / _CROWDED, 1) ** 3
    care = np.minimum(columns_per_row * fading / (1 + 3 * l2), 1)
    care[:, ratios < _NEXT_TO_RIDGE] = 1
    return np.maximum(care * min(depth / _USUAL_DEPTH, 1), _MOST_CARE)


def _slots(problem: Problem) -> int:
    columns, rows = problem.x.shape
    return min(columns, 2 * rows + 256)


class _Front:
    """Each (fold, mixing value)'s solution at the current step. The last `shared` share lanes."""

    def __init__(self, batch: Batch, shared: int) -> None:
        self.data, self.loss, self.rounded = batch.data, batch.loss, batch.problem.rounded
        data, folds, ratios = batch.data, len(batch.y_sd), len(batch.ratios)
        self.split, self.least_factor = ratios - shared, data.factor.min()
        # Neighbouring lanes want nearly the same columns, so a few look ahead for all.
        self.scouts = np.arange(ratios) < self.split
        self.scouts[self.split :: _LANES_PER_SCOUT] = self.scouts[-1] = True
        # Few paths leave a pass over X half idle, and their snapshots last for several steps.
        self.alone = folds * ratios <= LANES
        self.group = lanes.new_group(data, _slots(batch.problem) if shared else 0)
        start = batch.loss.null_eta()[:, None, None]
        self.state = state = new_singles(data, batch.loss, ratios, self.split, start)
        self.sweep = new_sweep(state)
        self.previous = np.zeros_like(state.coef)
        self.eta = state.target - state.residual
        self.last_eta = self.eta.copy()
        self.flagged = np.zeros((folds, ratios, len(data.x) // BLOCK), np.int64)
        # New snapshots fill whole vectors, which the folds share out. A second one pays where
        # the working sets cost more than a pass over X.
        is_long = len(data.x) < _COLUMNS_PER_ROW * data.x.shape[1]
        budget = min((2 if ratios > 2 and is_long else 1) * LANES, folds * ratios)
        self.quota = np.clip((budget + np.arange(folds)) // folds, 1, _MOST_NEW_SNAPSHOTS)
        depth = _SNAPSHOTS_KEPT_ALONE if ratios == 1 else _SNAPSHOTS_KEPT
        self.screen = screening.new_screen(data, ratios, depth, self.rounded.error)
        self.failed = np.zeros((folds, ratios), bool)  # such a path goes no further

    def step(
        self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, live: np.ndarray, reach: float
    ) -> None:
        """Move to the next penalties. The arrays are (folds, ratios)."""
        self._look_ahead(l1, live, reach)
        self._solve(l1, l2, tol, live)
        # A column may stay out if its step would be no larger than those inside may take.
        slack = _SLACK * np.sqrt(tol)
        limit = l1 + slack * l2  # for each unit of penalty factor, as the ridge term shrinks a step
        if self.alone:
            self._express(live)
        else:
            self._renew(limit + slack, live)
        due = live
        while (due := self._admit_violators(limit, slack, due)).any():
            self._solve(l1, l2, tol, due)
            self._express(due)
        self.last_eta, self.eta = self.eta, self.last_eta
        np.subtract(self.state.target, self.state.residual, out=self.eta)

    def sizes(self) -> np.ndarray:
        """The number of columns being worked on: (folds, ratios)."""
        counts = np.bitwise_count(self.state.member.view(np.uint64)).sum(axis=2)
        return counts[:, np.minimum(np.arange(self.flagged.shape[1]), self.split)]

    def solutions(self) -> list[Solution]:
        """Each mixing value's, in the first fold. They are all kept, so they are made small."""
        found = list[Solution]()
        for coef in self.state.coef[0]:
            columns = np.flatnonzero(mask := coef != 0)
            found.append((mask if mask.nbytes < columns.nbytes else columns, coef[columns]))
        count, shared = self.group.used[0], self.flagged.shape[1] - self.split
        columns = self.group.column[0, :count].copy()
        return found + [(columns, coef) for coef in self.group.coef[0, :count, :shared].T.copy()]

    def _look_ahead(self, l1: np.ndarray, live: np.ndarray, reach: float) -> None:
        """Extrapolate along the path, and admit the columns that are expected to enter."""
        change = np.subtract(self.eta, self.last_eta, out=self.last_eta)
        change *= (reach * live).astype(change.dtype)[:, :, None]
        self.state.residual[:] -= change
        asked = live & self.scouts
        self._express(asked)
        violators.flag(
            self.screen, self.data.factor, asked, l1 * (1 - _MARGIN), 0 * l1, self.flagged
        )
        if self.split < live.shape[1]:
            lanes.extrapolate(self.group, reach)
        singles.extrapolate(self.data, self.state, self.previous, self.flagged, live, reach)

    def _express(self, due: np.ndarray) -> None:
        screening.express(self.screen, self.state.residual, self.state.curvature, due)

    def _renew(self, threshold: np.ndarray, due: np.ndarray) -> None:
        data, screen, state = self.data, self.screen, self.state
        new = screening.renew(screen, state.residual, state.curvature, due, threshold, self.quota)
        rounded.gradients(self.rounded, data.mean, data.inverse_sd, *new, screen.gradient)

    def _flag_doubtful(self, l1: np.ndarray, slack: np.ndarray, due: np.ndarray) -> int:
        """Flag the outside columns that the bound cannot clear, and count them."""
        screen = self.screen
        violators.flag(screen, self.data.factor, due, l1, slack - screen.bound, self.flagged)
        return violators.drop_members(self.flagged, self.state.member)

    def _admit_violators(self, l1: np.ndarray, slack: np.ndarray, due: np.ndarray) -> np.ndarray:
        """Check every column outside the due working sets. Returns what must be solved again."""
        flagged, split = self.flagged, self.split
        bearable = _DOUBTS_ALONE if self.alone else _DOUBTS
        if self._flag_doubtful(l1, slack, due) > bearable * len(self.data.x):
            self._renew(l1 + slack, due)
            self._flag_doubtful(l1, slack, due)
        again = np.zeros_like(due)
        violators.keep_violators(self.data, self.rounded, self.screen, l1, slack, flagged, again)
        self.state.member[:, :split] |= flagged[:, :split]
        again[:, split:] = again[:, split:].any(axis=1, keepdims=True) & due[:, split:]
        return again & ~self.failed

    def _solve(self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, due: np.ndarray) -> None:
        data, state, split = self.data, self.state, self.split
        if (left := due[:, :split].copy()).any():
            quick = self.rounded if data.weights.dtype == np.float32 else None
            # The ridge term divides a gradient's rounding error on its way into a step.
            loose = tol * (1 + l2 * self.least_factor) ** 2 > _TOL_FOR_ROUNDED_X
            singles.solve(data, self.loss, quick, state, self.sweep, left, l1, l2, tol, loose)
            self.failed[:, :split] |= left
        if split < due.shape[1]:
            wanted = np.bitwise_or.reduce(self.flagged[:, split:], axis=1)
            sets, penalties = (state.member, wanted), (l1, l2, np.where(due, tol, np.inf))
            y, residual = self.loss.y, state.residual
            sweeps = lanes.solve(data, y, self.group, residual, *sets, *penalties, state.shuffler)
            if sweeps < 0:
                raise _GroupFullError
            self.failed[:, split:] |= sweeps == singles.MAX_SWEEPS
