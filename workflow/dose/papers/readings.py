"""The parts of config/sensitivity.yaml: ways to read what Martinez et al. (2011) leave unsaid.

A method walks one penalty's path once, on all rows and in each fold, over the lambdas of every
grid. A reading is a criterion and a grid, and only picks a point of that path.
"""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from scipy.special import expit

from dose.contracts import Outcome, Sample
from dose.papers.snps import CAUSAL, case_control
from dose.solver.cv import Curve, Splits, draw_folds
from dose.solver.driver import Paths
from dose.solver.losses import Logistic
from dose.solver.newton import Newton, Path
from dose.solver.penalties import PENALTIES
from dose.solver.walk import DEFAULT_TOL

# One SNP of each block. The first three are nearly unlinked, and the others are linked to them.
CAUSAL_IN_TURN = (*CAUSAL, 7, 18, 9, 6, 20, 21, 22)
_PEOPLE, _ALLELE_FREQUENCY, _FOLDS = 7667, 0.3, 10


def cohort(
    rng: np.random.Generator,
    effects: Annotated[int, Interval(ge=0, le=len(CAUSAL_IN_TURN))],
    odds_ratio: float,
) -> Sample:
    """The paper's 23 SNPs, of which `effects` share one odds ratio, and a split into folds."""
    x, y = case_control(rng, _PEOPLE, odds_ratio, _ALLELE_FREQUENCY, CAUSAL_IN_TURN[:effects])
    return Sample({"x": x, "y": y, "folds": draw_folds(_PEOPLE, _FOLDS, rng, y)})


def model_sizes(
    data: dict[str, np.ndarray],
    penalty: Literal["lasso", "adaptive_lasso", "scad_one_step", "scad"],
    refit_weights: bool = True,
    bic: bool = False,
    split: int | None = None,
) -> dict[str, dict[str, int]]:
    """The number of SNPs selected, by criterion and then by grid. `split` seeds other folds."""
    x, y, folds = data["x"], data["y"], data["folds"]
    if split is not None:
        folds = draw_folds(len(y), _FOLDS, np.random.default_rng(split), y)
    paths = Paths(x, y, Logistic, PENALTIES[penalty], refit_weights=refit_weights)
    grids = _grids(paths)
    lambdas = np.unique(np.concatenate(list(grids.values())))[::-1].copy()

    tests = np.vstack([np.zeros(len(y), bool), Splits.from_folds(folds).test])
    train = paths.problem.arranged(~tests)
    weights = train / train.sum(axis=1, keepdims=True)
    batch = paths.objective.batch(weights, paths.ratios, lambdas[None], DEFAULT_TOL, precise=False)
    solver = Newton(batch.data, batch.loss, batch.concave)

    def walk(fold: int) -> Path:
        return solver.path(fold, lambdas, 0 * lambdas, batch.breach(fold), batch.sizes_in(fold))

    whole = walk(0)
    sizes = np.count_nonzero(whole.coefs[:, 1:], axis=1)
    sizes[0] = 0  # the largest lambda empties the model, but for rounding
    criteria = _bic(whole, y, sizes) if bic else {}
    held_out = np.empty((len(lambdas), len(y)), whole.z.dtype)
    for fold, rows in enumerate(map(np.flatnonzero, tests[1:]), start=1):
        held_out[:, rows] = walk(fold).eta(rows)
    criteria["deviance"] = _deviance(held_out, y)
    criteria["misclassification"] = np.mean((held_out > 0) != y, axis=1)

    def size(criterion: np.ndarray, grid: np.ndarray) -> int:
        steps = np.isin(lambdas, grid)
        return int(sizes[steps][paths.choose(Curve(criterion[steps], 0 * grid), "min")])

    return {
        name: {label: size(criterion, grid) for label, grid in grids.items()}
        for name, criterion in criteria.items()
    }


def selected(outcome: Outcome, criterion: str, grid: str) -> float:
    """One reading's model size, as a metric."""
    return outcome.result[criterion][grid]


def hat_trace(z: np.ndarray, y: np.ndarray, coef: np.ndarray) -> float:
    """Wang, Li and Tsai's (2007) degrees of freedom of a logistic fit, without the intercept's.

    That is tr (H + S)^-1 H on the active set, where H is the loss's Hessian and S is diagonal with
    the penalty's slope over |coef|. At a solution the slope is the size of the loss's gradient.
    z: (1 + columns, n), with the intercept first, as in coef.
    """
    active = np.append(True, coef[1:] != 0)
    z, coef = z[active], coef[active].astype(z.dtype)
    risk = expit(coef @ z)
    scaled = z * np.sqrt(risk * (1 - risk))
    hessian = (scaled @ scaled.T).astype(np.float64)
    curvature = np.append(0, np.abs(z[1:] @ (y.astype(z.dtype) - risk) / coef[1:]))
    return float(np.trace(np.linalg.solve(hessian + np.diag(curvature), hessian))) - 1


def _grids(paths: Paths) -> dict[str, np.ndarray]:
    """`log_100` falls to 1e-4 of the largest lambda, and the default is that, ended early."""
    logs = paths.grid[0]
    even = logs[0] * np.linspace(1, 0, 51)
    return {
        "default": logs[: paths.whole.lengths()[0]],
        "log_100": logs,
        "log_12": logs[::9],
        "shallow_50": logs[:50],
        "even_51": even,
        "even_11": even[::5],
    }


def _bic(path: Path, y: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
    z = path.z[:, : len(y)]
    deviance = _deviance(path.eta(slice(len(y))), y)
    traces = np.array([hat_trace(z, y, coef) for coef in path.coefs])
    price = np.log(len(y))
    return {"bic_count": deviance + price * sizes, "bic_trace": deviance + price * traces}


def _deviance(eta: np.ndarray, y: np.ndarray) -> np.ndarray:
    """eta: (steps, n)."""
    against = eta * (1 - 2 * y).astype(eta.dtype)
    return 2 * np.log1p(np.exp(against)).sum(axis=1, dtype=np.float64)
