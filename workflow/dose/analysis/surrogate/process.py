"""A Gaussian process of one number over the design: its mean, its doubt and its held-out guesses.

The surface is a sum of kernels at a few hundred anchors, so time is linear in the points. What the
anchors cannot express is added to the doubt.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from dose.analysis.surrogate.caution import CautiousPrior, reined, widened
from dose.analysis.surrogate.kernel import Axis, Places, matern
from dose.analysis.surrogate.likelihood import Points, learn

_MOST_CANDIDATES, _MOST_ANCHORS = 1_000, 400
_CHUNK = 256


class Spread(NamedTuple):
    """How the factors that are averaged over are distributed."""

    places: Places
    weights: np.ndarray  # they sum to 1
    unseen: float = 0.0  # of a sample of the places: its mean's variance, as a share of one's


NO_OTHERS = Spread(Places([], np.empty((1, 0))), np.ones(1))


class Sample(NamedTuple):
    """Where the simulations were run."""

    axes: Sequence[Axis]
    places: np.ndarray  # points x axes
    points: np.ndarray  # of each simulation, as are the folds
    folds: np.ndarray
    families: np.ndarray  # of each point: those of one family share their data sets

    def summarised(self, values: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, Points]:
        """The points that the kept simulations have, and their values there."""
        seen, codes, counts = np.unique(self.points[kept], return_inverse=True, return_counts=True)
        means = np.bincount(codes, values[kept]) / counts
        scatter = np.bincount(codes, (values[kept] - means[codes]) ** 2)
        return seen, Points(self.places[seen], means, counts, scatter, counts - 1.0)


class Process:
    """Of `values`, which has an entry per simulation, NaN where unknown, and is not constant."""

    basis: np.ndarray  # turns covariances with the anchors into features

    def __init__(self, sample: Sample, values: np.ndarray, rng: np.random.Generator) -> None:
        known = ~np.isnan(values)
        self.centre = np.median(values[known])
        self.unit = linalg.norm(values[known] - values[known].mean()) / np.sqrt(known.sum())
        values = (values - self.centre) / self.unit
        self.extremes = np.nanmin(values), np.nanmax(values)
        seen, data = sample.summarised(values, known)
        # Without replicates, the luck that a family shares would pass for the surface.
        order = rng.permutation(len(seen))
        one_each = order[np.unique(sample.families[seen][order], return_index=True)[1]]
        likeliest = learn(sample.axes, data if data.freedom.any() else data.take(one_each), rng)
        self.prior = CautiousPrior(likeliest, data)
        amplitude, sd = self.prior.sizes(Places.whole(sample.places))
        noise = sd**2 * np.bincount(sample.families)[sample.families]  # as if each strayed as one
        self._choose_anchors(data.places, amplitude[seen], np.sqrt(noise[seen] / data.counts), rng)
        self._condition(sample, values, noise)

    def _condition(self, sample: Sample, values: np.ndarray, noise: np.ndarray) -> None:
        """Weigh the anchors by all folds, and guess each fold from the others."""
        known = ~np.isnan(values)
        folds = [sample.folds == fold for fold in np.unique(sample.folds)]
        parts = (sample.summarised(values, known & fold) for fold in folds)
        evidence = [self._evidence(part, noise[points]) for points, part in parts]
        precision = sum((each for each, _ in evidence), np.eye(len(self.basis)))
        pull = np.sum([each for _, each in evidence], axis=0)
        self.held_out = np.empty(len(values))
        for fold, (own_precision, own_pull) in zip(folds, evidence, strict=True):
            rest = linalg.cho_solve(linalg.cho_factor(precision - own_precision), pull - own_pull)
            points, codes = np.unique(sample.points[fold], return_inverse=True)
            self.held_out[fold] = self._surface(sample.places[points], self.basis @ rest)[codes]
        # In this basis the weights are independent.
        precisions, rotation = linalg.eigh(precision, driver="evd")
        self.basis = self.basis @ rotation
        self.weights, self.explained = pull @ rotation / precisions, 1 - 1 / precisions

    def predict(self, places: Places, others: Spread) -> tuple[np.ndarray, np.ndarray]:
        """The mean and its standard error at these places, averaged over the `others`."""
        mean, variance, flattened = np.empty((3, len(places.at)))
        for rows, cross, prior in self._priors(places, others):
            features = cross @ self.basis
            mean[rows] = features @ self.weights
            variance[rows] = prior - features**2 @ self.explained
            flattened[rows] = features @ (self.weights * (1 - self.explained))
        se = widened(variance, flattened)
        if others.unseen:
            se = np.sqrt(se**2 + others.unseen * self._variation(places, others))
        return self.centre + self.unit * reined(mean, se, self.extremes), self.unit * se

    def joint(self, places: Places, others: Spread) -> tuple[np.ndarray, np.ndarray]:
        """Those means, and the covariance of their errors before these are widened."""
        shares = self.prior.sizes(places, others.places)[0] * others.weights
        prior = shares @ self.prior.kernel.correlation(others.places, others.places) @ shares.T
        prior = prior * self.prior.kernel.correlation(places, places) + 1
        features = np.vstack([cross @ self.basis for _, cross, _ in self._priors(places, others)])
        covariance = prior - (features * self.explained) @ features.T
        return self.centre + self.unit * features @ self.weights, self.unit**2 * covariance

    def noise(self, places: Places, others: Spread) -> np.ndarray:
        """The standard deviation of one simulation: its root mean square over the `others`."""
        return self.unit * np.sqrt(self.prior.sizes(places, others.places)[1] ** 2 @ others.weights)

    def _choose_anchors(
        self, places: np.ndarray, amplitude: np.ndarray, sd: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Each anchor is the point that those before it explain worst, for its noise."""
        chosen = np.argsort(rng.exponential(size=len(sd)) * sd / amplitude)[:_MOST_CANDIDATES]
        candidates = Places.whole(places[chosen])
        prior = self.prior.kernel.correlation(candidates, candidates)
        prior *= np.outer(amplitude[chosen], amplitude[chosen])
        prior = (prior + 1) / np.outer(sd[chosen], sd[chosen])
        # Stop when what is left is below the error of the mean of all points.
        enough = np.clip(2 / len(sd), 1e-10 * prior.max(), prior.max() / 2)
        root, order, rank, _ = linalg.lapack.dpstrf(prior.T, enough, lower=True)
        rank = min(rank, _MOST_ANCHORS)
        chosen = chosen[order[:rank] - 1]
        self.anchors, self.heights = Places.whole(places[chosen]), amplitude[chosen]
        root = np.tril(root[:rank, :rank]) * sd[chosen, None]
        self.basis = linalg.lapack.dtrtri(root, lower=True)[0].T

    def _priors(
        self, places: Places, others: Spread = NO_OTHERS
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """In chunks, the covariance with the anchors and the variance. The 1 is for the mean."""
        to_anchors = self.prior.kernel.correlation(others.places, self.anchors.along(others.places))
        to_anchors *= self.heights
        among = self.prior.kernel.correlation(others.places, others.places)
        stretched, longest = self.prior.kernel.stretched(places)
        anchors = self.prior.kernel.stretched(self.anchors.along(places))[0]
        for start in range(0, len(places.at), _CHUNK):
            rows = slice(start, start + _CHUNK)
            chunk = Places(places.axes, places.at[rows])
            shares = self.prior.sizes(chunk, others.places)[0] * others.weights
            cross = matern(stretched[:, rows], anchors, longest) * (shares @ to_anchors)
            yield rows, cross + 1, np.vecdot(shares @ among, shares) + 1

    def _variation(self, places: Places, others: Spread) -> np.ndarray:
        """The fitted surface's variance over the `others`, at each place."""
        kernel, heights = self.prior.kernel, self.heights * (self.basis @ self.weights)
        to_anchors = kernel.correlation(others.places, self.anchors.along(others.places)) * heights
        found = []
        for start in range(0, len(places.at), _CHUNK):
            chunk = Places(places.axes, places.at[start : start + _CHUNK])
            surface = kernel.correlation(chunk, self.anchors.along(chunk)) @ to_anchors.T
            found.append((surface * self.prior.sizes(chunk, others.places)[0]).var(axis=1))
        return np.concatenate(found)

    def _evidence(self, data: Points, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What these points add to the weights' precision, and to that times their mean."""
        precision, pull = np.zeros(self.basis.shape), np.zeros(len(self.basis))
        for rows, cross, prior in self._priors(Places.whole(data.places)):
            features = cross @ self.basis
            unexplained = (prior - np.vecdot(features, features)).clip(0)
            sd = np.sqrt(noise[rows] / data.counts[rows] + unexplained)
            features /= sd[:, None]
            precision += features.T @ features
            pull += (data.means[rows] / sd) @ features
        return precision, pull

    def _surface(self, places: np.ndarray, heights: np.ndarray) -> np.ndarray:
        found = [cross @ heights for _, cross, _ in self._priors(Places.whole(places))]
        return self.centre + self.unit * np.concatenate(found)


class Constant:
    """In place of a process, where all known values are equal."""

    def __init__(self, values: np.ndarray) -> None:
        self.held_out = np.full(len(values), np.nan_to_num(np.fmax.reduce(values)))

    def predict(self, places: Places, others: Spread) -> tuple[np.ndarray, np.ndarray]:
        return np.full(len(places.at), self.held_out[0]), self.noise(places, others)

    def joint(self, places: Places, others: Spread) -> tuple[np.ndarray, np.ndarray]:
        return self.predict(places, others)[0], np.zeros((len(places.at), len(places.at)))

    def noise(self, places: Places, others: Spread) -> np.ndarray:
        return np.zeros(len(places.at))
