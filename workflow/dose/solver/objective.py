"""A problem under a penalty: the penalty factors, the null model and the largest lambda."""

from functools import cached_property

import numpy as np

from dose.errors import InputError
from dose.solver.first_stage import FirstStage, first_stage
from dose.solver.grid import path_lengths
from dose.solver.losses import residual_at
from dose.solver.newton import TIGHT, Newton
from dose.solver.penalties import Penalty, entry
from dose.solver.problem import Folded, Problem, with_factors
from dose.solver.walk import Batch, tol_for_breach

# A fold that sees this little of a column's spread would lose the column's digits in float32.
_SINGLE_PRECISION_SHRINKAGE = 10
_ALL_EXPLAINED = 0.995


class Objective:
    """factors: (p,) penalty factors; 0 leaves a column unpenalised, and infinity bars it.

    refit_weights: whether each training fold gets its own first stage. Otherwise the held-out rows
    have shaped the weights, as when penalty factors are handed to cv.glmnet.
    """

    def __init__(
        self, problem: Problem, penalty: Penalty, factors: np.ndarray, refit_weights: bool
    ) -> None:
        self.problem, self.penalty, self._refit_weights = problem, penalty, refit_weights
        self.loss = loss = problem.loss.on(problem.y, problem.weights[None])
        if not np.isfinite(loss.null_eta()).all():
            raise InputError("y has one class only, or no event, so there is nothing to fit.")
        self.null_deviance = float(loss.deviance(0, np.full(len(loss.y), loss.null_eta()[0])))
        self.free = factors == 0
        # A repeated column leaves a lasso undetermined; one of its kind stands for all.
        self.twins = problem.twins(factors) if min(penalty.ratios) == 1 else {}
        self._given = np.where(np.isinf(problem.moments.sd), np.inf, factors)
        self._given[list(self.twins)] = np.inf
        self.null, gradient = self._fit_null()

        self.first_stage = self.unpenalised if penalty.two_stage else None
        estimate = self.first_stage.coef if self.first_stage else np.zeros(problem.p)
        # glmnet rescales penalty factors to sum to p, and counts an infinite one as 1.
        total = np.nan_to_num(self._adapted(factors, estimate), posinf=1).sum()
        self._unit = 1.0 if penalty.levels_off or total == 0 else problem.p / total
        self.factors = self._unit * self._adapted(self._given, estimate)
        entries = entry(gradient, penalty.one_step * np.abs(estimate[: problem.p]))
        # With nothing to explain, any penalty gives the empty model.
        self.largest_l1 = (entries[~self.free] / self.factors[~self.free]).max(initial=0) or 1.0
        self._whole_sizes: dict[int, np.ndarray] = {}

    @cached_property
    def unpenalised(self) -> FirstStage:
        """The first stage on all rows, which is the unpenalised estimate if there is one."""
        return first_stage(self._whole_batch(np.zeros(1)), 0, not self.penalty.adaptive)

    @cached_property
    def least_deviance(self) -> float:
        """That of the unpenalised fit, or 0 if there is none."""
        stage, p = self.unpenalised, self.problem.p
        if stage.kind != "unpenalised":
            return 0.0
        eta = stage.intercept + self.problem.combined(np.arange(p), stage.coef)
        return float(self.loss.deviance(0, eta))

    def path_lengths(self, deviance: np.ndarray) -> np.ndarray:
        """glmnet ends a path when little was gained. One that levels off, when little is left."""
        loss, null = self.problem.loss, self.null_deviance or 1
        explained = 1 - deviance / null
        gain = loss.gain(explained)
        if self.penalty.levels_off:
            gain = (deviance - self.least_deviance) / null
        return path_lengths(loss.path_ends(explained, gain))

    def sizes(self, lambdas: np.ndarray) -> np.ndarray:
        """What `slope` is taken at on all rows, for a whole grid: (1 or steps, columns)."""
        if not (self.first_stage and self.penalty.one_step):
            return np.zeros((1, len(self.problem.x)))
        if len(lambdas) not in self._whole_sizes:
            sizes = _sizes(self._whole_batch(lambdas), 0, self.first_stage)
            self._whole_sizes[len(lambdas)] = sizes
        return self._whole_sizes[len(lambdas)]

    def batch(
        self,
        weights: np.ndarray,
        ratios: np.ndarray,
        lambdas: np.ndarray,
        tol: float,
        precise: bool,
    ) -> Batch:
        """The folds with these weights (folds, rows), in double precision if they need it."""
        problem, whole = self.problem.precise if precise else self.problem, self.first_stage
        factors = self._given if whole else self.factors
        batch = _batch(problem, weights, factors, ratios, lambdas, tol)
        single = problem.real is np.float32
        shrinkage = max(problem.shrinkage(batch.data), 1 / batch.y_sd.min())
        if single and shrinkage > _SINGLE_PRECISION_SHRINKAGE:
            return self.batch(weights, ratios, lambdas, tol, precise=True)
        if whole is None:
            return batch._replace(concave=self.penalty.concave)

        own = self._refit_weights & (np.count_nonzero(weights, axis=1) < problem.n)
        stages = [whole] * len(weights)
        for fold in np.flatnonzero(own).tolist():
            stage = first_stage(batch, fold, self.penalty.one_step, start=whole)
            if single and whole.kind == "unpenalised" != stage.kind:
                return self.batch(weights, ratios, lambdas, tol, precise=True)
            stages[fold] = stage
        if self.penalty.one_step:
            sizes = [
                _sizes(batch, fold, stage) if own[fold] else self.sizes(lambdas[0])
                for fold, stage in enumerate(stages)
            ]
            return batch._replace(sizes=sizes)
        adapted = [self._adapted(self._given, stage.coef) for stage in stages]
        return batch._replace(data=with_factors(batch.data, self._unit * np.array(adapted)))

    def _whole_batch(self, lambdas: np.ndarray) -> Batch:
        problem = self.problem if self.problem.p > self.problem.n else self.problem.precise
        tol = tol_for_breach(TIGHT if problem.real is np.float64 else 1e-6)
        return _batch(problem, problem.weights[None], self._given, np.ones(1), lambdas[None], tol)

    def _adapted(self, factors: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        if not self.penalty.adaptive:
            return factors
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(factors == 0, 0, factors / np.abs(estimate[: len(factors)]))

    def _fit_null(self) -> tuple[np.ndarray, np.ndarray]:
        """The intercept and coefficients with unpenalised columns only, and each |gradient|."""
        problem, loss, free = self.problem, self.loss, np.flatnonzero(self._given == 0)
        null, z = np.append(loss.null_eta(), np.zeros(problem.p)), problem.columns(free)
        solved = True
        if len(free):
            data = Folded.of(z, problem.weights, np.zeros(len(free)))
            path = Newton(data, loss).path(0, np.zeros(1), np.zeros(1))
            if solved := len(path.coefs) > 0:
                null[0], null[1 + free] = path.coefs[0, 0], path.dense(len(free))[0]
        eta = null[0] + null[1 + free] @ z
        least = (1 - _ALL_EXPLAINED) * self.null_deviance
        if not solved or (not loss.quadratic and loss.deviance(0, eta) < least):
            raise InputError(
                "The unpenalised covariates alone separate the outcomes, which leaves nothing "
                "to select. Remove the covariate that gives the response away."
            )
        gradient = np.abs(problem.gradient(residual_at(loss, eta)))
        return null, np.where(gradient > TIGHT, gradient, 0)


def _batch(
    problem: Problem,
    weights: np.ndarray,
    factors: np.ndarray,
    ratios: np.ndarray,
    lambdas: np.ndarray,
    tol: float,
) -> Batch:
    data = problem.fold(weights, factors)
    loss = problem.loss.on(problem.y, data.weights)
    return Batch(problem, data, loss, problem.y_sd(weights), ratios, lambdas, tol)


def _sizes(batch: Batch, fold: int, stage: FirstStage) -> np.ndarray:
    """A first stage's absolute coefficients: (1, columns), or the lasso's at each lambda."""
    if stage.kind != "lasso":
        return np.abs(stage.coef)[None]
    l1 = batch.lambdas[0]
    path = Newton(batch.data, batch.loss).path(fold, l1, 0 * l1, batch.breach(fold))
    return np.abs(path.dense(len(stage.coef)))
