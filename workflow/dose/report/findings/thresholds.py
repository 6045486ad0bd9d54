"""What each threshold came to, and what the adaptive waves were for."""

import math
from typing import Any

import pandas as pd

from dose.analysis import crossings
from dose.analysis.dimensions import show
from dose.analysis.summary import NOT_COVERED, Summary
from dose.analysis.thresholds import AT, thresholds_of
from dose.report.findings.wording import Quantity, counted, listed
from dose.results import About

_MOST_SENTENCES = 6


def threshold_findings(summary: Summary, about: About) -> dict[str, list[str]]:
    """Under a heading for each."""
    sections = {}
    for name, threshold in thresholds_of(about).items():
        rows = summary.thresholds[summary.thresholds["threshold"] == name].to_dict("records")
        sentences = [_sentence(summary, about, row) for row in rows[:_MOST_SENTENCES]]
        if len(rows) > _MOST_SENTENCES:
            sentences.append(f"tables/thresholds.tsv has {len(rows) - _MOST_SENTENCES} more.")
        fixed = {threshold.factor, *threshold.held(about.factors)}
        varying = [name for name, factor in about.factors.items() if factor.value is None]
        if averaged := [name for name in varying if name not in fixed]:
            measure = _quantity(summary, about, rows[0]).name
            sentences.append(f"Here the {measure} is averaged over {listed(averaged)}.")
        sections[f"Threshold: {name}"] = sentences
    return sections


def held_at(row: dict[str, Any]) -> str:
    """Of a row of the thresholds' table."""
    return ", ".join(
        f"{column.removeprefix(AT)} = {show(value)}"
        for column, value in row.items()
        if column.startswith(AT) and not pd.isna(value)
    )


def _quantity(summary: Summary, about: About, row: dict[str, Any]) -> Quantity:
    """A lone estimand needs no naming."""
    quantity = Quantity(summary, row["measure"])
    if quantity.kind and len(about.estimands) == 1:
        quantity.name = quantity.mean = quantity.title
    return quantity


def _sentence(summary: Summary, about: About, row: dict[str, Any]) -> str:
    quantity = _quantity(summary, about, row)
    outcome, factor, method, rival = row["outcome"], row["factor"], row["method"], row["overtakes"]
    value, low, high = _rounded(row["value"], row["low"], row["high"])
    rises, above = row["direction"] == crossings.RISES, outcome == crossings.ALWAYS_ABOVE
    if pd.isna(rival):
        subject, level = f"the {quantity.mean} of {method}", f"{row['reaches']:g}"
        crossing = f"{'reaches' if rises else 'falls to'} {level} at {factor} = {value}"
        one_side, even = f"is {'above' if above else 'below'} {level}", f"cross {level}"
    else:
        subject = f"by {quantity.name}, {method}"
        crossing = f"overtakes {rival} as {factor} {'rises to' if rises else 'falls below'} {value}"
        one_side, even = f"{'beats' if above else 'trails'} {rival}", f"change places with {rival}"
    open_span = f"{low} or more" if low else f"{high} or less" if high else "any value"
    span = f"{low} to {high}" if low and high else open_span
    if outcome == NOT_COVERED:
        verdict = "has too few results for a threshold"
    elif outcome in (crossings.ALWAYS_ABOVE, crossings.ALWAYS_BELOW):
        along = summary.threshold_curves.query(f"curve == {row['curve']}")["x"]
        verdict = f"{one_side} at every {factor} from {show(along.min())} to {show(along.max())}"
    elif outcome != crossings.UNSURE:
        several = ", which is one of several crossings" * (outcome == crossings.SEVERAL)
        verdict = f"{crossing} (95% interval {span}){several}"
    elif value:
        verdict = f"perhaps {crossing}, but the range may hold no crossing (95% interval: {span})"
    else:
        verdict = f"is not seen to {even}, but may where {factor} is {span}"
    sentence = f"{f'at {held}, ' if (held := held_at(row)) else ''}{subject} {verdict}."
    return sentence[0].upper() + sentence[1:]


def _rounded(*values: float) -> list[str]:
    """To where the gaps between them show. One that is missing is empty."""
    known = [value for value in values if not pd.isna(value)]
    if all(float(value).is_integer() for value in known):
        decimals = 0
    else:
        width = max(known) - min(known) or abs(known[0]) / 10
        decimals = max(0, 1 - math.floor(math.log10(width)))
    return ["" if pd.isna(value) else f"{value:z,.{decimals}f}" for value in values]


def wave_findings(summary: Summary) -> list[str]:
    adaptive = summary.waves[summary.waves["kind"] == "adaptive"]
    if adaptive.empty:
        return []
    count, total = adaptive["simulations"].sum(), summary.waves["simulations"].sum()
    sentences = [
        f"{count:,} of the {total:,} simulations were placed where earlier ones left most doubt "
        f"about {listed(adaptive['aim'].unique())}. Maps and thresholds use them all. Means, "
        f"rates and tests use the {total - count:,} space-filling ones alone, so stay unbiased."
    ]
    if failed := adaptive["failed_fits"].sum():
        sentences.append(
            f"In the adaptive waves {counted(failed, 'fit')} failed. The failure rates leave "
            "those out, and results.tsv has their messages."
        )
    return sentences
