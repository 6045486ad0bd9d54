"""Advice from a finished study, through the winner map's surrogate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dose.adviser.advice import Advice
from dose.adviser.question import Question
from dose.adviser.setting import locate, measure
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.summary import MOSTLY_FAILS, TIED, TOO_CLOSE, partial_note
from dose.analysis.surrogate import (
    CRITICAL_T,
    FEWEST_SIMULATIONS,
    Comparison,
    Prediction,
    Surrogate,
    can_be_modelled,
    preference,
)
from dose.analysis.validity import add_estimands
from dose.analysis.winner_map import tied_with
from dose.errors import InputError, Obstacles
from dose.results import Results


def interpolate(question: Question, results: Results, obstacles: Obstacles) -> Advice:
    layout, known = Layout(results), dict(question.known)
    if not can_be_modelled(layout):
        obstacles.append(
            f"Advice needs a factor that varies and {FEWEST_SIMULATIONS} independent simulations. "
            "Run a larger study."
        )
    settings = Analysis(**results.about.settings.get("analysis", {}))
    add_estimands(layout, settings, settings.bin_counts(len(layout), len(layout.ranged))[0])
    with obstacles.noting():
        _check_methods(results.about.methods, question.methods)
    with obstacles.noting():
        metric = _metric(layout, question.metric)
        scores = _scores(layout, metric, question.methods)
    if question.matrix is not None:
        with obstacles.noting():
            known |= measure(question.matrix, layout, known)
    with obstacles.noting():
        setting = locate(layout, known)
    obstacles.refuse()
    averaged = [name for name in layout.dimensions if name not in known]
    source = f"From the {len(layout):,} simulations of {results.about.name}. "
    table = _rank(layout, metric, scores, setting)
    return Advice(table, metric, known, averaged, (source + partial_note(results)).strip())


def _check_methods(known: list[str], methods: Sequence[str] | None) -> None:
    if unknown := [repr(name) for name in methods or () if name not in known]:
        raise InputError(f"The study has no method {', '.join(unknown)}. Choose from {known}.")


def _metric(layout: Layout, metric: str | None) -> str:
    """By default the study's first or, with none, the first estimand's mse or power."""
    choices = [*layout.results.about.metrics, *layout.directed(), *layout.targets()]
    if not choices:
        raise InputError("The study has no metric or measure to rank its methods by.")
    if metric is not None and metric not in choices:
        listed = ", ".join(dict.fromkeys(choices))
        raise InputError(f"The study has no metric {metric!r} to rank by. It has {listed}.")
    return choices[0] if metric is None else metric


def _scores(layout: Layout, metric: str, methods: Sequence[str] | None) -> pd.DataFrame:
    scores = layout.scores(metric)
    if scores.empty:
        raise InputError(f"No method has a {metric} score. Choose another metric.")
    if methods is None:
        return scores
    lacking = [name for name in layout.results.about.methods if name not in scores]
    if named := [repr(name) for name in lacking if name in methods]:
        raise InputError(
            f"{', '.join(named)} has no {metric} in this study. Choose from {list(scores)}."
        )
    return scores[[name for name in scores if name in methods]]


def _rank(layout: Layout, metric: str, scores: pd.DataFrame, setting: pd.DataFrame) -> pd.DataFrame:
    values = scores.to_numpy()
    comparison = Comparison(layout, scores, values)
    relative, failing = comparison.predict(setting)
    if metric in layout.targets():
        expected = Surrogate(layout, values).predict(setting)
        misses = Prediction(expected.mean - layout.targets()[metric], expected.covariance)
        sign, losses = 1, misses.times(np.where(misses.mean < 0, -1, 1))
    else:
        sign = layout.sign(metric)
        losses = relative.times(sign)
    order = preference(losses.mean, failing.mean)[0]
    behind = losses.less(order[:1])
    if metric not in layout.targets():
        # The best method's own score, to which the others' differences add.
        expected = Surrogate(layout, values, relative=True, base=order[0]).predict(setting)
    tied = tied_with(layout, values, setting, order[:1])[0]
    gap, se = np.where(tied, 0, [behind.mean[0], behind.se[0]])
    table = pd.DataFrame(
        {
            "method": scores.columns,
            "expected": expected.mean[0],
            "expected_se": expected.se[0],
            "difference": sign * gap + 0.0,
            "se": se,
            "low": sign * gap - CRITICAL_T * se,
            "high": sign * gap + CRITICAL_T * se,
            "verdict": np.select(
                [
                    failing.mean[0] > MOSTLY_FAILS,
                    np.arange(len(gap)) == order[0],
                    tied,
                    gap > CRITICAL_T * se,
                ],
                [comparison.lacking, "best", TIED, "worse"],
                TOO_CLOSE,
            ),
        }
    )
    if np.isnan(values).any():
        table["failure_rate"], table["failure_rate_se"] = failing.mean[0].clip(0, 1), failing.se[0]
    table = table.iloc[order].reset_index(drop=True)
    table.insert(0, "rank", table.index + 1)
    return table
