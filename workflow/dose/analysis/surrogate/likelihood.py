"""Learning a kernel from the data: its marginal likelihood, under weak priors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from dose.analysis.surrogate.kernel import Axis, Kernel, Places, matern, matern_gradient

LEAST_NOISE = 0.25  # added everywhere, as a share of the mean variance: equal values may be luck
_ROUGH_START = 0.7  # of the log rates, in their priors' scales
_MOST_POINTS = 1_200
_BLOCK = 128
_TAILS = 4  # the priors' degrees of freedom: most trends are near 0, and a few are strong
_FARTHEST = 6  # from a prior's centre, in its scales
_CEILING = 0.5  # of the amplitude, as a share of the means' range
_STEP = 1e-5  # of a bend, for its derivative
_MOST_FREEDOM = 20  # of a point's scatter: the noise's trends are too crude to deserve more
_MOST_STEPS, _LEAST_GAIN = 35, 0.1  # of the optimiser, and in the log likelihood


class Points(NamedTuple):
    """Each array has an entry per point."""

    places: np.ndarray  # points x axes
    means: np.ndarray
    counts: np.ndarray
    scatter: np.ndarray  # the replicates' sum of squares around the mean
    freedom: np.ndarray  # its degrees of freedom

    def take(self, rows: np.ndarray) -> "Points":
        return Points(*(field[rows] for field in self))


def learn(axes: Sequence[Axis], points: Points, rng: np.random.Generator) -> Kernel:
    """The most probable kernel, for values that are scaled to a spread of about 1."""
    ceiling = _CEILING * max(np.ptp(points.means), 1)
    points = points.take(rng.permutation(len(points.means))[:_MOST_POINTS])
    trust = _MOST_FREEDOM / np.maximum(points.freedom, _MOST_FREEDOM)
    points = points._replace(scatter=trust * points.scatter, freedom=trust * points.freedom)
    size = np.sum(points.freedom + 1)  # the first step is the gradient, so it must not grow
    blocks = _blocks(points.places, np.arange(len(points.means)), rng)
    centre, scale = prior(axes)

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = misfit(*unpacked(axes, centre + scale * steps, ceiling), points, blocks)
        loss += (_TAILS + 1) / 2 * np.log1p(steps**2 / _TAILS).sum()
        return loss / size, (scale * gradient + (_TAILS + 1) * steps / (_TAILS + steps**2)) / size

    bounds = [(-_FARTHEST, _FARTHEST)] * len(centre)
    options = {"maxiter": _MOST_STEPS, "maxcor": _MOST_STEPS, "ftol": _LEAST_GAIN / size}
    # From a smooth start, a narrow feature would be taken for noise and never found.
    start = np.where(np.arange(len(centre)) < len(axes), _ROUGH_START, 0.0)
    found = minimize(objective, start, jac=True, bounds=bounds, options=options)
    return unpacked(axes, centre + scale * found.x, ceiling)[0]


def prior(axes: Sequence[Axis]) -> np.ndarray:
    """Each parameter's centre and scale, in the order that `unpacked` reads them."""
    log_rates = [(0.5 - np.log(len(axes)) / 2, 1.5)] * len(axes)
    bends = [(axis.bend, 1.5) for axis in axes]
    sizes = [(0.0, 1.5), (-0.7, 1.5)]  # in pairs: the log amplitude, and the log noise
    level, slope, curvature = [(0.0, 0.35)] * 2, [(0.0, 0.35)] * 2, [(0.0, 0.15), (0.0, 0.4)]
    for axis in axes:
        sizes += level * axis.names if axis.names else slope + curvature
    return np.transpose([*log_rates, *bends, *sizes, (0, 0.5)])


def unpacked(axes: Sequence[Axis], parameters: np.ndarray, ceiling: float) -> tuple[Kernel, float]:
    """The kernel, and the surface's mean."""
    log_rates, bends = parameters[: 2 * len(axes)].reshape(2, -1)
    sizes = parameters[2 * len(axes) : -1].reshape(-1, 2)
    slopes = np.split(sizes[1:], np.cumsum([axis.names or 2 for axis in axes])[:-1])
    return Kernel(axes, np.exp(log_rates), bends, sizes[0], slopes, ceiling), parameters[-1]


def _blocks(places: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Neighbourhoods, which the likelihood takes as independent to stay linear in the points.

    The cuts are oblique, or a step at the middle of a range would fall between them unseen.
    """
    count = -(-len(rows) // _BLOCK)
    if count == 1:
        return [rows]
    directions = rng.normal(size=(places.shape[1], 4))
    along = places[rows] @ (directions / np.linalg.norm(directions, axis=0))
    rows = rows[np.argsort(along[:, along.var(axis=0).argmax()], kind="stable")]
    cut = len(rows) * (count // 2) // count
    return _blocks(places, rows[:cut], rng) + _blocks(places, rows[cut:], rng)


def misfit(
    kernel: Kernel, mean: float, points: Points, blocks: list[np.ndarray]
) -> tuple[float, np.ndarray]:
    """The negative log likelihood, and its gradient. `by_x` is its derivative by x."""
    places = Places.whole(points.places)
    warped, (amplitude, trend) = kernel.warped(places), kernel.sizes(places)
    sd = np.sqrt(trend**2 + LEAST_NOISE * np.mean(trend**2))
    stretched, longest = kernel.stretched(places)
    loss = points.freedom @ np.log(sd) + (points.scatter / sd**2).sum() / 2
    by_sizes = np.column_stack([np.zeros(len(sd)), points.freedom - points.scatter / sd**2])
    by_rate, by_warped, by_mean = np.zeros(len(warped)), np.zeros((len(warped), len(sd))), 0.0
    for rows in blocks:
        at = stretched.take(rows, axis=1)
        signal = matern(at, at, longest) * np.outer(amplitude[rows], amplitude[rows])
        noise = sd[rows] ** 2 / points.counts[rows]
        own, solved, by_covariance = _normal_misfit(signal, noise, points.means[rows] - mean)
        loss += own
        by_mean -= solved.sum()
        by_sizes[rows, 1] += by_covariance.diagonal() * noise
        by_covariance *= signal
        by_sizes[rows, 0] += by_covariance.sum(axis=1) * (1 - amplitude[rows] / kernel.ceiling)
        by_place = np.zeros_like(at)
        matern_gradient(at, longest, by_covariance, by_place, by_rate)
        by_warped[:, rows] = by_place * kernel.rates[:, None]
    by_variance = by_sizes[:, 1] / sd**2
    by_sizes[:, 1] = trend**2 * (by_variance + LEAST_NOISE * by_variance.mean())
    by_bend, by_slopes = [], []
    for j, axis in enumerate(kernel.axes):
        trends = axis.trends(warped[j])
        moved = axis.warped(points.places[:, j], kernel.bends[j] + _STEP)
        resized = (axis.trends(moved) - trends) @ kernel.slopes[j]
        by_bend.append((by_warped[j] @ (moved - warped[j]) + np.vdot(by_sizes, resized)) / _STEP)
        by_slopes.append((trends.T @ by_sizes).ravel())
    return loss, np.concatenate([by_rate, by_bend, by_sizes.sum(axis=0), *by_slopes, [by_mean]])


def _normal_misfit(
    signal: np.ndarray, noise: np.ndarray, values: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """A normal's negative log density, and its derivatives by the values and (twice) covariance."""
    diagonal = np.diag_indices(len(values))
    covariance = signal.copy()
    covariance[diagonal] += noise + 1e-10 * signal[diagonal]
    root = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
    solved = lapack.dpotrs(root, values, lower=True)[0]
    loss = np.log(root[diagonal]).sum() + solved @ values / 2
    half = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    half[diagonal] /= 2
    return loss, solved, np.ascontiguousarray(half + half.T - np.outer(solved, solved))
