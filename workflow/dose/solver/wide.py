"""The elastic-net path for p > n: every fold and mixing value walks down it together."""

import numpy as np

from dose.solver import lanes, order, rounded, screening, singles
from dose.solver.descent import MAX_SWEEPS
from dose.solver.jit import kernel
from dose.solver.problem import BLOCK, Folded, aligned_zeros
from dose.solver.simd import LANES

_MARGIN = 0.005  # a column expected this close to the threshold is admitted in advance
_TOL_FOR_ROUNDED_X = 3e-9
_SLACK = 0.5  # of the largest step that the tolerance allows
_SNAPSHOTS_KEPT, _SNAPSHOTS_KEPT_ALONE = 12, 3
_MOST_NEW_SNAPSHOTS = 6  # for one fold in one step
# Past this many exact products for each column, new snapshots are the cheaper way.
_DOUBTS, _DOUBTS_ALONE = 4, 0.2


class GroupFullError(Exception):
    """The mixing values that share lanes need more columns than their Gram matrices hold."""


class WidePath:
    """Solutions at the current step, for each (fold, mixing value).

    Mixing values ascend. The last `shared` of them share lanes, and the others are singles.
    """

    def __init__(
        self, data: Folded, rounded_x: rounded.Rounded, test: np.ndarray, ratios: int, shared: int
    ) -> None:
        folds, rows = data.train.shape
        columns, dtype = len(data.x), data.x.dtype
        self.data = data
        self.test_weights = (test / test.sum(axis=1, keepdims=True)).astype(dtype)[:, :, None]
        self.singles = ratios - shared
        # Few paths leave a pass over X half idle, and their snapshots last for several steps.
        self.alone = folds * ratios <= LANES
        self.group = lanes.new_group(data, _slots(data) if shared else 0)
        self.coef, self.previous = np.zeros((2, folds, self.singles, columns), dtype)
        self.residual = aligned_zeros((folds, ratios, rows), dtype)
        self.residual[:] = (data.y - (data.train @ data.y / data.size)[:, None])[:, None]
        self.last_residual = self.residual.copy()
        # One working set for each single, and a last one for the lanes.
        self.member = np.zeros((folds, self.singles + 1, columns // BLOCK), np.int64)
        self.flagged = np.zeros((folds, ratios, columns // BLOCK), np.int64)
        # New snapshots fill whole vectors, which the folds share out.
        budget = min((2 if ratios > 2 else 1) * LANES, folds * ratios)
        self.quota = np.clip((budget + np.arange(folds)) // folds, 1, _MOST_NEW_SNAPSHOTS)
        self.rounded = rounded_x
        depth = _SNAPSHOTS_KEPT_ALONE if ratios == 1 else _SNAPSHOTS_KEPT
        self.screen = screening.new_screen(data, ratios, depth, self.rounded.error)
        self.shuffler = order.new_state()
        self.converged = True

    @staticmethod
    def gram_bytes(data: Folded) -> int:
        """The most that one fold's Gram matrix can take."""
        return data.x.itemsize * _slots(data) ** 2

    def step(
        self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, live: np.ndarray, reach: float
    ) -> None:
        """Move to the next penalties. The arrays are (folds, ratios)."""
        self._look_ahead(l1, live, reach)
        self._solve(l1, l2, tol, live)
        # A column may stay out if it violates optimality no more than those inside may.
        threshold = l1 + _SLACK * np.sqrt(tol)
        if self.alone:
            screening.express(self.data, self.screen, self.residual, live)
        else:
            self._renew(threshold, live)
        due = live
        while (due := self._admit_violators(threshold, due)).any():
            self._solve(l1, l2, tol, due)
            screening.express(self.data, self.screen, self.residual, due)

    def losses(self) -> np.ndarray:
        """Mean squared error on each fold's test rows: (folds, ratios)."""
        return (np.square(self.residual) @ self.test_weights)[:, :, 0]

    def sizes(self) -> np.ndarray:
        """The number of columns being worked on: (folds, ratios)."""
        counts = np.bitwise_count(self.member.view(np.uint64)).sum(axis=2)
        return counts[:, np.minimum(np.arange(self.residual.shape[1]), self.singles)]

    def solution(self, fold: int, ratio: int) -> tuple[np.ndarray, np.ndarray]:
        """Columns, and their coefficients. All others are zero."""
        if ratio < self.singles:
            columns = np.flatnonzero(self.coef[fold, ratio] != 0)
            return columns, self.coef[fold, ratio, columns]
        count = self.group.used[fold]
        coef = self.group.coef[fold, :count, ratio - self.singles]
        return self.group.column[fold, :count].copy(), coef.copy()

    def _look_ahead(self, l1: np.ndarray, live: np.ndarray, reach: float) -> None:
        """Extrapolate along the path, and admit the columns that are expected to enter."""
        change = self.residual - self.last_residual
        self.last_residual[:] = self.residual
        change *= reach
        self.residual += change
        screening.express(self.data, self.screen, self.residual, live)
        screening.flag(self.screen, live, l1 * (1 - _MARGIN), self.flagged)
        lanes.extrapolate(self.group, reach)
        singles.extrapolate(
            self.data,
            self.coef,
            self.previous,
            self.residual,
            self.member,
            self.flagged,
            live,
            reach,
        )

    def _renew(self, threshold: np.ndarray, due: np.ndarray) -> None:
        data, screen = self.data, self.screen
        vectors, where = screening.renew(data, screen, self.residual, due, threshold, self.quota)
        rounded.gradients(data, self.rounded, vectors, where, screen.gradient)

    def _flag_doubtful(self, threshold: np.ndarray, due: np.ndarray) -> int:
        """Flag the outside columns that the bound cannot clear, and count them."""
        flagged, split = self.flagged, self.singles
        screening.flag(self.screen, due, threshold - self.screen.bound, flagged)
        flagged[:, :split] &= ~self.member[:, :split]
        flagged[:, split:] &= ~self.member[:, split:]
        return int(np.bitwise_count(flagged.view(np.uint64)).sum())

    def _admit_violators(self, threshold: np.ndarray, due: np.ndarray) -> np.ndarray:
        """Check every column outside the due working sets. Returns what must be solved again."""
        flagged, split = self.flagged, self.singles
        bearable = _DOUBTS_ALONE if self.alone else _DOUBTS
        if self._flag_doubtful(threshold, due) > bearable * len(self.data.x):
            self._renew(threshold, due)
            self._flag_doubtful(threshold, due)
        screening.keep_violators(self.data, self.screen, threshold, flagged)
        self.member[:, :split] |= flagged[:, :split]
        again: np.ndarray = np.any(flagged, axis=2)
        again[:, split:] = again[:, split:].any(axis=1, keepdims=True) & due[:, split:]
        return again

    def _solve(self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, due: np.ndarray) -> None:
        data, residual, member = self.data, self.residual, self.member
        sweeps = self._solve_singles(l1, l2, tol, due)
        if self.singles < residual.shape[1]:
            wanted = np.bitwise_or.reduce(self.flagged[:, self.singles :], axis=1)
            lane_tol = np.where(due, tol, np.inf)
            most = _solve_lanes(
                data, self.group, residual, member, wanted, l1, l2, lane_tol, self.shuffler
            )
            if most < 0:
                raise GroupFullError
            sweeps = max(sweeps, most)
        self.converged &= sweeps < MAX_SWEEPS

    def _solve_singles(
        self, l1: np.ndarray, l2: np.ndarray, tol: np.ndarray, due: np.ndarray
    ) -> int:
        """Sweeps wait on memory, so they read the rounded X where the tolerance hides its error."""
        data, split = self.data, self.singles
        loose = (tol > _TOL_FOR_ROUNDED_X) & (data.x.dtype == np.float32)
        sources = (
            (data.x, 1.0, (due & ~loose)[:, :split]),
            (self.rounded.pairs.view(np.int16), self.rounded.unit, (due & loose)[:, :split]),
        )
        state = singles.Singles(self.coef, self.residual, self.member, self.shuffler)
        sweeps = [
            singles.solve(data, x, unit, state, own.copy(), l1, l2, tol)
            for x, unit, own in sources
            if own.any()
        ]
        return max(sweeps, default=0)


def _slots(data: Folded) -> int:
    columns, rows = data.x.shape
    return min(columns, 2 * rows + 256)


@kernel
def _solve_lanes(
    data: Folded,
    group: lanes.Group,
    residual: np.ndarray,
    member: np.ndarray,
    wanted: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: np.ndarray,
    state: np.ndarray,
) -> int:
    """Solve each fold that has a finite tolerance. The most sweeps made, or -1 if out of room."""
    split, most = member.shape[1] - 1, 0
    for fold in range(len(residual)):
        if np.isinf(tol[fold, split:].min()):
            continue
        if not lanes.admit(data, group, fold, wanted[fold], member[fold, split]):
            return -1
        own = (l1[fold, split:], l2[fold, split:], tol[fold, split:])
        most = max(most, lanes.solve(group, fold, own[0], own[1], own[2], MAX_SWEEPS, state))
        lanes.write_residuals(data, group, fold, residual[fold, split:])
    return most
