"""Metrics: from an outcome to a number.

NaN means that a metric does not apply, such as precision to a method that selects no variables.
"""

import collections
import itertools
import math

import numpy as np

from dose.contracts import Outcome
from dose.errors import InputError

_LEAST_PROBABILITY = 1e-15


def mse(outcome: Outcome) -> float:
    """Mean squared error."""
    return float(np.mean((_numbers(outcome) - outcome.fit.predictions) ** 2))


def mae(outcome: Outcome) -> float:
    return float(np.mean(np.abs(_numbers(outcome) - outcome.fit.predictions)))


def pearson(outcome: Outcome) -> float:
    """0 if the predictions or the response are constant."""
    y, predictions = _numbers(outcome), outcome.fit.predictions
    if np.ptp(y) == 0 or np.ptp(predictions) == 0:
        return 0.0
    # Dividing by the range first keeps the squares of tiny predictions from vanishing.
    return float(np.corrcoef(y / np.ptp(y), predictions / np.ptp(predictions))[0, 1])


def concordance(outcome: Outcome) -> float:
    """Lin's coefficient, 2 cov / (var + var + squared bias). 1 for exact predictions."""
    y, predictions = _numbers(outcome).astype(float), outcome.fit.predictions
    if np.array_equal(y, predictions):
        return 1.0
    covariance = np.mean((y - y.mean()) * (predictions - predictions.mean()))
    spread = y.var() + predictions.var() + (y.mean() - predictions.mean()) ** 2
    return float(2 * covariance / spread)


def auc(outcome: Outcome) -> float:
    """The chance that a case outranks a control, ties counting half. 0.5 if there is one class."""
    is_case = _cases(outcome)
    cases, controls = outcome.fit.predictions[is_case], np.sort(outcome.fit.predictions[~is_case])
    if len(cases) == 0 or len(controls) == 0:
        return 0.5
    below = controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")
    return float(below.mean() / (2 * len(controls)))


def log_loss(outcome: Outcome) -> float:
    """Probabilities are kept above 1e-15, so one confident miss costs 34.5, not infinity."""
    predictions = outcome.fit.predictions
    likelihoods = np.where(_cases(outcome), predictions, 1 - predictions)
    return float(-np.log(np.maximum(likelihoods, _LEAST_PROBABILITY)).mean())


def brier(outcome: Outcome) -> float:
    """The mean squared error of predicted probabilities."""
    return float(np.mean((_cases(outcome) - outcome.fit.predictions) ** 2))


def c_index(outcome: Outcome) -> float:
    """Harrell's: the chance that, of two rows known to fail in order, the first is the riskier."""
    from dose.stats.concordance import concordance_index  # loads Numba

    y = outcome.y_test
    if y.ndim != 2:
        raise InputError("it needs a survival response. Have the generator return time and event.")
    return concordance_index(y[:, 0], y[:, 1] > 0, outcome.fit.predictions)


def precision(outcome: Outcome) -> float:
    """The share of selected variables that are true. 1 for an empty model: none is false."""
    support, selected = _support(outcome), outcome.fit.selected
    if selected is None:
        return math.nan
    return float(support[selected].mean()) if len(selected) else 1.0


def recall(outcome: Outcome) -> float:
    """The share of true variables that are selected. 1 if there is none to find."""
    support, selected = _support(outcome), outcome.fit.selected
    if selected is None:
        return math.nan
    return float(support[selected].sum() / support.sum()) if support.any() else 1.0


def f1(outcome: Outcome) -> float:
    """The harmonic mean of precision and recall. 1 only for exactly the true variables."""
    right, found = precision(outcome), recall(outcome)
    return 2 * right * found / (right + found) if right + found else 0.0


def selection_stability(outcome: Outcome) -> float:
    """The mean Jaccard index of pairs of models from different CV splits. Empty models agree."""
    models = [frozenset(model.tolist()) for model in outcome.fit.reselected or []]
    if len(models) < 2:
        return math.nan
    counts = collections.Counter(models)  # most splits repeat one of a few models
    agreement = sum(math.comb(count, 2) for count in counts.values()) + sum(
        counts[a] * counts[b] * len(a & b) / len(a | b)
        for a, b in itertools.combinations(counts, 2)
    )
    return agreement / math.comb(len(models), 2)


def time(outcome: Outcome) -> float:
    """Seconds to tune, fit and predict."""
    return outcome.seconds


def _numbers(outcome: Outcome) -> np.ndarray:
    if outcome.y_test.ndim == 2:
        raise InputError("it does not suit a survival response. Use `metrics: [c_index]`.")
    return outcome.y_test


def _cases(outcome: Outcome) -> np.ndarray:
    y, predictions = _numbers(outcome), outcome.fit.predictions
    if not np.isin(y, (0, 1)).all() or predictions.min() < 0 or predictions.max() > 1:
        raise InputError(
            "it needs a binary response. Have the generator return 0 and 1 with `binary=True`."
        )
    return y == 1


def _support(outcome: Outcome) -> np.ndarray:
    if outcome.support is None:
        raise InputError(
            "it needs the true variables. Have the generator return them as `support`."
        )
    return outcome.support
