"""Performance measures by scenario, with Monte Carlo errors (Morris, White and Crowther 2019).

docs/estimation.md has the formulas. This module imports little, so that a run can afford to ask
between waves which scenarios need more replicates.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from dose.analysis.averages import Moments, moments, ratio
from dose.analysis.estimand import Estimand
from dose.analysis.layout import Layout
from dose.analysis.own_measures import Measure, own_measures
from dose.analysis.scenarios import Measured, Scenarios
from dose.analysis.spec import MEASURES, Analysis, check_names
from dose.errors import InputError
from dose.results import Results

COLUMNS = ["point", "method", "estimand", "measure", "value", "se", "replicates"]
_NORMAL_QUANTILE = 1.959964


def performance_table(
    results: Results | Layout,
    settings: Analysis | None = None,
    measures: Mapping[str, Measure] | None = None,
) -> pd.DataFrame:
    """A row per scenario (its `point`), method, estimand and measure that applies.

    A metric's average over a scenario is a measure too, whose estimand is "".
    """
    layout = (results if isinstance(results, Layout) else Layout(results)).even
    settings, measures, about = settings or Analysis(), measures or {}, layout.results.about
    check_names(settings, about.methods, about.estimands)
    if taken := measures.keys() & {*MEASURES, *about.metrics}:
        raise InputError(f"A measure or metric is already called {min(taken)!r}. Rename yours.")
    scenarios = Scenarios(layout)
    frames = []
    for name, column, measure, (value, se, count) in _all(layout, scenarios, settings, measures):
        cells = [scenarios.points, about.methods[column], name, measure, value, se, count]
        frame = pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))).assign(order=column)
        if count.any():  # else the measure does not apply to the method
            frames.append(frame[count > 0] if measure == "relative_bias" else frame)
    if not frames:
        return pd.DataFrame(columns=COLUMNS)
    return pd.concat(frames).sort_values(["point", "order"], ignore_index=True)[COLUMNS]


def _all(
    layout: Layout, scenarios: Scenarios, settings: Analysis, measures: Mapping[str, Measure]
) -> Iterator[tuple[str, int, str, Measured]]:
    about = layout.results.about
    for name in about.estimands:
        estimand = Estimand(layout, name, settings)
        yield from ((name, *each) for each in _built_in(estimand, scenarios, settings, layout))
        yield from ((name, *each) for each in own_measures(layout, scenarios, measures, estimand))
    for metric in about.metrics if layout.by_scenario else ():
        for method, scores in layout.scores(metric).items():
            average = _median if settings.average == "median" else _mean
            yield "", about.methods.index(method), metric, average(scores.to_numpy(), scenarios)
    if not about.estimands:
        yield from (("", *each) for each in own_measures(layout, scenarios, measures, None))


def _built_in(
    estimand: Estimand, scenarios: Scenarios, settings: Analysis, layout: Layout
) -> Iterator[tuple[int, str, Measured]]:
    of = partial(moments, groups=scenarios.codes, size=len(scenarios))
    errors, scatter, covered = estimand.error, estimand.scatter, estimand.holds(estimand.truth)
    centres = np.column_stack([of(each).mean[scenarios.codes] for each in scatter.T])
    centred = estimand.holds(centres + np.nan_to_num(estimand.truth))
    estimating = np.flatnonzero(~np.isnan(scatter).all(axis=0))
    methods = layout.results.about.methods
    reference = methods.index(settings.reference) if settings.reference else estimating[:1].sum()

    for column, (error, truth) in enumerate(zip(errors.T, estimand.truth.T, strict=True)):
        spread, squared_se = of(scatter[:, column]), of(estimand.se[:, column] ** 2)
        sd, model = np.sqrt(spread.variance), np.sqrt(squared_se.mean)
        sd_noise = ratio(np.ones(len(sd)), 2.0 * (spread.n - 1))  # relative variances
        model_noise = ratio(squared_se.se, 2 * squared_se.mean) ** 2
        at_zero = np.bincount(scenarios.codes, truth == 0)[scenarios.codes] > 0
        found = {
            "bias": _mean(error, scenarios),
            "relative_bias": _mean(error / np.where(at_zero, np.nan, truth), scenarios),
            "empirical_se": (sd, sd * np.sqrt(sd_noise), spread.n),
            "mse": _mean(error**2, scenarios),
            "model_se": (model, model * np.sqrt(model_noise), squared_se.n),
            "model_se_error": (
                100 * (ratio(model, sd) - 1),
                100 * ratio(model, sd) * np.sqrt(model_noise + sd_noise),
                np.minimum(spread.n, squared_se.n),
            ),
            "coverage": _share(of(covered[:, column])),
            "bias_eliminated_coverage": _share(of(centred[:, column])),
            "rejection": _share(of(estimand.rejected[:, column])),
        }
        if len(estimating) > 1 and reference in estimating:
            pair = scatter[:, column], scatter[:, reference]
            found["relative_precision"] = _relative_precision(*pair, scenarios)
        yield from ((column, name, found[name]) for name in MEASURES if name in found)


def _mean(values: np.ndarray, scenarios: Scenarios) -> Measured:
    each = moments(values, scenarios.codes, len(scenarios))
    return each.mean, each.se, each.n


def _share(flags: Moments) -> Measured:
    share = ratio(np.rint(flags.mean * flags.n), flags.n)
    return share, np.sqrt(ratio(share * (1 - share), flags.n)), flags.n


def _median(values: np.ndarray, scenarios: Scenarios) -> Measured:
    """Its error is read off the order statistics that bound its 95% interval."""
    rows = []
    for members in scenarios.members():
        known = values[members][~np.isnan(values[members])]
        if len(known) < 2:
            rows.append((known[0] if len(known) else np.nan, np.nan, len(known)))
            continue
        reach = min(_NORMAL_QUANTILE / 2 / np.sqrt(len(known)), 0.5)
        low, middle, high = np.quantile(known, [0.5 - reach, 0.5, 0.5 + reach], method="hazen")
        rows.append((middle, (high - low) / (4 * reach * np.sqrt(len(known))), len(known)))
    value, se, count = np.transpose(rows)
    return value, se, count.astype(int)


def _relative_precision(own: np.ndarray, reference: np.ndarray, scenarios: Scenarios) -> Measured:
    """Each variance is over the method's own replicates, and the correlation over those shared."""
    of = partial(moments, groups=scenarios.codes, size=len(scenarios))
    ours, theirs = of(own), of(reference)
    gain = ratio(theirs.variance, ours.variance)
    x, y = own + 0 * reference, reference + 0 * own
    at_x, at_y = of(x), of(y)
    products = of((x - at_x.mean[scenarios.codes]) * (y - at_y.mean[scenarios.codes]))
    covariance = ratio(products.mean * products.n, products.n - 1)
    r_squared = np.nan_to_num(ratio(covariance, at_x.variance) * ratio(covariance, at_y.variance))
    df, their_df, shared_df = ours.n - 1, theirs.n - 1, np.maximum(at_x.n - 1, 0)
    unshared = df + their_df - 2 * np.where(r_squared > 1 - 1e-12, 1, r_squared) * shared_df
    noise = ratio(2.0 * unshared, np.maximum(df, 0) * their_df)
    return 100 * (gain - 1), 100 * gain * np.sqrt(noise), np.minimum(ours.n, theirs.n)
