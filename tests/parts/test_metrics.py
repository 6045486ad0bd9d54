import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics as reference

from dose import metrics
from dose.contracts import Fit, Outcome
from dose.errors import InputError
from dose.study.parts import MetricSpec


def measure(name, y=(0, 1), predictions=(0, 1), support=None, **model):
    truth = {"y_test": np.array(y, float), "support": support}
    outcome = Outcome(Fit(np.array(predictions, float), **model), truth, {}, 2.5)
    return getattr(metrics, name)(outcome)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 40))
def test_metrics_agree_with_scikit_learn_and_scipy(seed, size):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.integers(2, size=size)]
    guess = np.r_[0.2, 0.3, rng.integers(1, 10, size=size) / 10]  # with ties
    for name, expected in {
        "mse": reference.mean_squared_error(y, guess),
        "mae": reference.mean_absolute_error(y, guess),
        "pearson": pearsonr(y, guess).statistic,
        "auc": reference.roc_auc_score(y, guess),
        "log_loss": reference.log_loss(y, guess),
        # Lin's definition: one less the squared error over its value for independent pairs.
        "concordance": 1 - np.mean((y - guess) ** 2) / np.mean((y[:, None] - guess) ** 2),
    }.items():
        assert measure(name, y, guess) == pytest.approx(expected, abs=1e-12)


def test_selection_metrics():
    model = {"support": np.array([True, True, True, False]), "selected": np.array([0, 3])}
    assert measure("precision", **model) == 1 / 2
    assert measure("recall", **model) == 1 / 3
    assert measure("f1", **model) == pytest.approx(reference.f1_score([1, 1, 1, 0], [1, 0, 0, 1]))
    models = [np.array(model, int) for model in ([0, 1], [0, 1], [1, 2], [], [])]
    assert measure("selection_stability", reselected=models) == pytest.approx((2 + 2 / 3) / 10)
    assert measure("time") == 2.5


def test_degenerate_outcomes_have_a_value():
    nothing = {"support": np.zeros(4, bool), "selected": np.array([], int)}
    assert measure("precision", **nothing) == measure("recall", **nothing) == 1
    assert measure("pearson", [1, 2, 4], [0.1] * 3) == measure("pearson", [1, 1], [0, 1]) == 0
    assert measure("pearson", [1, 2], [0, 1e-200]) == pytest.approx(1)
    assert measure("concordance", [1, 1], [1, 1]) == 1
    assert measure("auc", [1, 1], [0.2, 0.9]) == 0.5
    assert measure("log_loss", [1], [0]) == pytest.approx(15 * math.log(10))


def test_a_method_that_does_not_select_has_no_precision():
    assert math.isnan(measure("precision", support=np.ones(4, bool)))


@pytest.mark.parametrize(("name", "message"), [("auc", "binary"), ("recall", "`support`")])
def test_a_metric_that_does_not_suit_the_data_says_so(name, message):
    with pytest.raises(InputError, match=message):
        measure(name, y=[0.5, 1])


@pytest.mark.parametrize("name", ["mse", "mae", "pearson", "concordance", "auc", "log_loss"])
def test_each_metric_knows_its_better_direction(name):
    good, bad = measure(name, [0, 1], [0.1, 0.9]), measure(name, [0, 1], [0.6, 0.4])
    assert MetricSpec(use=name).better == ("lower" if good < bad else "higher")


def test_a_users_metric_needs_one_aim(write):
    write("m.py", "def worst(outcome): ...")
    assert MetricSpec(use="m.py:worst", target=0.95).aim == 0.95
    with pytest.raises(ValueError, match="better: lower"):
        MetricSpec(use="m.py:worst")
    with pytest.raises(ValueError, match="not both"):
        MetricSpec(use="m.py:worst", better="lower", target=1)
