"""From data, a loss and a penalty to paths and their cross-validation, on glmnet's conventions.

Columns are standardised within each training fold. A quadratic loss's y is divided by its sd on all
rows, and lambda with it; its ridge term is also divided by the fold's sd of y.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from dose.errors import InputError
from dose.solver import gram, newton, rounded
from dose.solver.cv import Curve, Rule, Score, Splits, Tuned, scored_by_row
from dose.solver.grid import Depth, relative_grid
from dose.solver.jit.simd import LANES
from dose.solver.losses import Loss
from dose.solver.objective import Objective
from dose.solver.penalties import Penalty
from dose.solver.problem import Problem
from dose.solver.refit import refit
from dose.solver.walk import DEFAULT_TOL, Batch, Log, WholePaths
from dose.solver.wide import path as wide

_LEAST_RATIO_FOR_GRID = 1e-3
_MOST_STRETCHES = 4
_TIE = 1e-7  # on a flat stretch of a path, rounding must not pick the lambda
_SINGLE_PRECISION_TOL, _SINGLE_PRECISION_VALUES = 1e-8, 5000


class Model(NamedTuple):
    """The tight fit on all rows at one point of a path, in the data's own units."""

    coef: np.ndarray
    intercept: float
    converged: bool


class Paths:
    """A penalty's path at each of its mixing values: on all rows, and in any splits.

    x: (n, p). weights: (n,). `Objective` explains `factors` and `refit_weights`.
    """

    _whole: WholePaths | None

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        loss: type[Loss],
        penalty: Penalty,
        weights: np.ndarray | None = None,
        factors: np.ndarray | None = None,
        tol: float = DEFAULT_TOL,
        depth: Depth = None,
        refit_weights: bool = True,
    ) -> None:
        self.penalty, self.ratios = penalty, np.array(penalty.ratios, float)
        self._tol, self._depth, self._rows = tol, depth, len(x)
        n, p = x.shape
        self._engine = _engine(n, p, loss, penalty)
        weights = np.ones(n) if weights is None else weights
        factors = np.ones(p) if factors is None else factors
        self.problem = Problem(x, y, loss, weights, *self._storage(n, p, loss))
        self.objective = Objective(self.problem, penalty, factors, refit_weights)
        self._lay_grid(stretches=1)

    @property
    def whole(self) -> WholePaths:
        """The paths on all rows. They are walked along with the first splits that are scored."""
        if self._whole is None:
            self.scores(Splits(*np.empty((2, 0, self._rows), bool)))
        assert self._whole is not None
        return self._whole

    def tune(self, splits: Splits, rule: Rule | Literal["bic"]) -> Tuned:
        """The mixing value with the least CV error, lambda by the rule, and that model.

        With "bic" the criterion stands in for the CV error, and the splits go unused.
        """
        if rule == "bic":
            bic, rule = self.bic(), "min"
            curves = Curve(bic, np.zeros_like(bic))
        else:
            curves = self._deep_enough(splits)
        ratio = int(np.nan_to_num(curves.error, nan=np.inf).min(axis=1).argmin())
        curve = Curve(curves.error[ratio], curves.standard_error[ratio])
        step = self.choose(curve, rule)
        compared = len(curve.error) - curve.unreached
        model, lengths = self.model(ratio, step), self.whole.lengths()
        lambdas = self.grid * self.problem.y_unit
        lambdas[np.arange(lambdas.shape[1]) >= lengths[:, None]] = np.nan
        return Tuned(
            model.coef,
            model.intercept,
            float(lambdas[ratio, step]),
            float(self.ratios[ratio]),
            lambdas[:, : lengths.max()],
            curves.error[:, : lengths.max()],
            curves.standard_error[:, : lengths.max()],
            at_edge=step in (0, compared - 1),
            converged=model.converged and self.converged(ratio, step, compared),
        )

    def cross_validate(self, splits: Splits) -> Curve:
        """The curves (ratios, steps) in the data's own units, NaN past the end of a path."""
        error, spread = Curve.of(self.scores(splits))
        beyond = np.arange(error.shape[1]) >= self.whole.lengths()[:, None]
        error[beyond] = spread[beyond] = np.nan
        return Curve(error * self.problem.y_unit**2, spread * self.problem.y_unit**2)

    def choose(self, curve: Curve, rule: Rule) -> int:
        return curve.choose(rule, _TIE * self.penalty.levels_off)

    def converged(self, ratio: int, step: int, compared: int) -> bool:
        """Whether the fits so far met their tolerance, for a choice among `compared` lambdas.

        A path that levels off may have no solution further down. That matters only if it is where
        the choice fell.
        """
        if self.penalty.levels_off:
            return step < compared - 1 or compared == self.whole.planned()[ratio]
        return self._converged

    def scores(self, splits: Splits, at: tuple[int, np.ndarray] | None = None) -> list[Score]:
        """Each split's scores (ratios, steps, parts), or those `at` one ratio and some steps."""
        problem, ratios, lambdas = self.problem, self.ratios, self.grid
        if at:
            ratios, lambdas = ratios[at[0], None], lambdas[at][None]
        train, test = (problem.arranged(masks) * problem.weights for masks in splits)
        totals = train.sum(axis=1)
        if len(train) and not (totals.all() and test.any()):
            raise InputError("The training rows of a split, or all test rows, have no weight.")
        train, test = train / totals[:, None], test / totals[:, None]
        if not np.isfinite(problem.loss.on(problem.y, train).null_eta()).all():
            self._converged = False  # some split trains on one class, or on no event
            return [Score(np.full((*lambdas.shape, 1), np.nan), np.ones(1))]
        whole = None
        if self._whole is None and not at:
            whole = self._whole = WholePaths(lambdas.shape, self.objective.path_lengths)
            train, test = (np.vstack([problem.weights, weights]) for weights in (train, test))
            totals = np.append(1, totals)

        scores, by_row = list[Score](), scored_by_row(splits)
        together = wide.folds_together(problem, ratios)
        for folds in (slice(first, first + together) for first in range(0, len(train), together)):
            for precise in (False, True):  # what fails in single precision may yet have a solution
                batch = self.objective.batch(train[folds], ratios, lambdas, self._tol, precise)
                lengths = np.full(len(ratios), lambdas.shape[1])
                lengths = lengths if at or whole else self.whole.lengths()
                log = Log(batch, test[folds], totals[folds], by_row, lengths, whole)
                self._engine(batch, log)
                if log.converged or batch.problem.real is np.float64:
                    break
            self._converged &= log.converged
            scores, whole = scores + log.scores(), None
        return scores

    def standardised(self, ratio: int, step: int) -> np.ndarray:
        """The intercept and coefficients at a point of the walked paths on all rows."""
        if step == 0 and self.ratios[ratio] >= _LEAST_RATIO_FOR_GRID:
            return self.objective.null  # the largest penalty empties the model, but for rounding
        columns, coef = self.whole.solutions[ratio, step]
        fit = np.zeros(1 + len(self.problem.x))
        fit[0], fit[1:][columns] = self.whole.intercept[ratio, step], coef
        return fit[: 1 + self.problem.p]

    def coefficients(self, ratio: int) -> tuple[np.ndarray, np.ndarray]:
        """The walked path on all rows, (steps, p), and its intercepts, in the data's own units."""
        path = np.array([self.standardised(ratio, k) for k in range(self.whole.lengths()[ratio])])
        return self.problem.restore(path[:, 1:], path[:, 0])

    def model(self, ratio: int, step: int) -> Model:
        if (ratio, step) not in self._models:
            self._models[ratio, step] = self._refit(ratio, step)
        return self._models[ratio, step]

    def _refit(self, ratio: int, step: int) -> Model:
        fit, converged = self.standardised(ratio, step), True
        if fit is not self.objective.null:
            sizes, mixing = self.objective.sizes(self.grid[ratio]), self.ratios[ratio]
            l1, l2 = self.grid[ratio, step] * mixing, self.grid[ratio, step] * (1 - mixing)
            fit, converged = refit(self.objective, l1, l2, sizes[min(step, len(sizes) - 1)], fit)
        coef, intercept = self.problem.restore(fit[1:], fit[0])
        return Model(coef, float(intercept), converged)

    def bic(self) -> np.ndarray:
        """Along the first path: deviance, or n log(RSS / n), plus log(n) for each selected column.

        With p >= n some model fits perfectly, so only those of up to n / log(n) columns compete.
        """
        problem, steps, n = self.problem, self.whole.lengths()[0], self.problem.n
        penalised = ~self.objective.free
        sizes = np.array(
            [np.count_nonzero(self.standardised(0, k)[1:] * penalised) for k in range(steps)]
        )
        fit = self.whole.deviance[0, :steps] * problem.y_unit**2
        if problem.loss.quadratic:
            fit = np.log(np.maximum(fit, np.finfo(float).tiny))
        too_large = (problem.p >= n) & (sizes > n / np.log(n))
        bic = np.full((1, self.grid.shape[1]), np.nan)
        bic[0, :steps] = np.where(too_large, np.inf, n * fit + sizes * np.log(n))
        return bic

    def _deep_enough(self, splits: Splits) -> Curve:
        """As `cross_validate`. A depth of "auto" extends the grid while a curve still falls."""
        curves = self.cross_validate(splits)
        while self._depth == "auto" and self._stretches < _MOST_STRETCHES:
            if not (curves.error[:, -1] < curves.error[:, :-1].min(axis=1)).any():
                break
            self._lay_grid(self._stretches + 1)
            curves = self.cross_validate(splits)
        return curves

    def _lay_grid(self, stretches: int) -> None:
        shares = relative_grid(self.problem.n, self.problem.p, self._depth, stretches)
        tops = self.objective.largest_l1 / np.maximum(self.ratios, _LEAST_RATIO_FOR_GRID)
        self.grid, self._converged = np.outer(tops, shares), True
        self._whole = None
        self._stretches, self._models = stretches, dict[tuple[int, int], Model]()

    def _storage(self, n: int, p: int, loss: type[Loss]) -> tuple[type, bool, int]:
        """The precision, whether bytes will do, and what the rows are padded to a multiple of."""
        single = (
            self._tol >= _SINGLE_PRECISION_TOL
            and n * p > _SINGLE_PRECISION_VALUES
            and self._engine is not gram.walk
            and (n >= 8 * p or not self.penalty.levels_off)
        )
        needs_floats = self.penalty.two_stage or wide.shared_lanes(loss, self.ratios) > 0
        is_wide, real = self._engine is wide.walk, np.float32 if single else np.float64
        return real, is_wide and not needs_floats, rounded.ROWS if is_wide else LANES


def _engine(n: int, p: int, loss: type[Loss], penalty: Penalty) -> Callable[[Batch, Log], None]:
    """The limits are where the engines were measured to be equally fast."""
    if loss.quadratic and p <= n:
        return gram.walk
    is_lasso = min(penalty.ratios) == 1
    is_tall = p <= (200 if is_lasso else 100) and n >= 2 * p
    is_small = is_lasso and n <= 150 and n * p < 1e6
    return newton.walk if penalty.levels_off or is_tall or is_small else wide.walk
