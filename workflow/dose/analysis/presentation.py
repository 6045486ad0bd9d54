"""Tables as a reader sees them, in the report and in LaTeX: estimates beside their errors."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from dose.analysis.dimensions import show
from dose.analysis.scenarios import heading, with_factors
from dose.analysis.summary import Summary
from dose.io.outputs import with_se

CAPTIONS = {
    "design": "The design's size. Over ranges, a high mindist and low coverage mean even points.",
    "scores": "Mean scores, and the share of simulations in which each method is best or tied.",
    "wins": "Each pair of methods, on the simulations that both finished.",
    "effects": "Permutation tests: DISCO for a factor, and the interaction F for a pair.",
    "untested": "Terms that this design leaves no way to test.",
    "flips": "Regions in which a method beats one that ranks above it overall.",
    "winner_map": "The surrogate's leading method in each cell, and its margin over the rival.",
    "validation": "Picks for held-out simulations. Regret is the pick's shortfall from the best.",
    "fits": "Mean time, model size and convergence of the fits that finished.",
    "edges": "Fits whose tuning lay at an edge of its grid, and the region where most did.",
    "failures": "Failed fits, each kind with its first simulation and message.",
    "failure_regions": "Failure rates by region of the design.",
    "performance": "Performance measures by scenario.",
    "scenarios": "The same, with the methods side by side.",
    "off_target": "Where a method is off its target by more than Monte Carlo error.",
    "target_map": "The surrogate's value in each cell, and its side of the target.",
    "problems": "Fits that failed, warned, did not converge or gave a wild estimate.",
    "warnings": "Each warning, with the first simulation that gave it.",
    "thresholds": "Each crossing, with its 95% interval. A missing bound lies beyond the range.",
    "waves": "The waves. Means, rates and tests use the space-filling ones alone.",
}
TITLES = {
    "bias": "bias",
    "relative_bias": "relative bias",
    "empirical_se": "empirical standard error",
    "mse": "mean squared error",
    "model_se": "model standard error",
    "model_se_error": "error of the model standard error (%)",
    "coverage": "coverage",
    "bias_eliminated_coverage": "bias-eliminated coverage",
    "rejection": "rejection rate",
}
RATES = {"coverage", "bias_eliminated_coverage", "rejection", "size", "power"}
_SHARES = {
    "failure_rate",
    "win_rate",
    "tie_rate",
    "best_rate",
    "rate",
    "region_rate",
    "effect_size",
    "converged",
}
_HEADINGS = {
    "p_value": "p",
    "p_adjusted": "adjusted p",
    "statistic": "F",
    "effect_size": "variance explained",
    "best_rate": "best in",
    "region_rate": "rate there",
    "sim": "first simulation",
    "mostly_unscored": "mostly without a score",
}
_EFFECT_COLUMNS = ["term", "statistic", "p_value", "p_adjusted", "effect_size", "effect_size_se"]


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Join each estimate with the standard error in the next column, and drop empty columns."""
    shown: dict[str, object] = {}
    names = list(table.columns)
    for name, following in zip(names, [*names[1:], ""], strict=True):
        column = table[name]
        if _is_error(name) or (len(table) and (column.isna() | (column == "")).all()):
            continue
        if _is_error(following):
            pairs = zip(column, table[following], strict=True)
            column = [with_se(estimate, se, name in _SHARES) for estimate, se in pairs]
        shown[_HEADINGS.get(name, name.replace("_", " "))] = column
    return pd.DataFrame(shown, index=table.index)


def _is_error(name: str) -> bool:
    return name == "se" or name.endswith("_se")


def readable_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """One response's tests, laid out like the paper's Tables 1 to 6."""
    return readable(tests[[*_EFFECT_COLUMNS, "units", "aliased_with"]])


class ScenarioTable(NamedTuple):
    estimand: str
    measure: str
    title: str
    frame: pd.DataFrame

    @property
    def caption(self) -> str:
        return f"The {self.title}, ± one Monte Carlo standard error."


def measure_title(summary: Summary, rows: pd.DataFrame) -> str:
    """Of the performance table's rows for one estimand and measure."""
    estimand, measure = rows["estimand"].iloc[0], rows["measure"].iloc[0]
    if estimand and measure == "relative_precision":
        reference = summary.settings.reference or min(
            set(rows["method"]), key=summary.methods.index
        )
        return f"precision gained on {reference} (%) for {estimand}"
    if estimand:
        return f"{TITLES.get(measure, measure)} for {estimand}"
    return f"{summary.settings.average} {measure}" if measure in summary.metrics else measure


def scenario_tables(summary: Summary, rows: pd.DataFrame) -> list[ScenarioTable]:
    """A table per measure, of scenarios by methods. A lone scenario's measures share one."""
    tables = list(_by_measure(summary, rows))
    if len(summary.points) > 1 or not tables:
        return tables
    joined = pd.concat([each.frame for each in tables]).fillna("")
    joined.insert(0, "measure", [each.title for each in tables], allow_duplicates=True)
    return [ScenarioTable("", "", "measures", joined)]


def _by_measure(summary: Summary, performance: pd.DataFrame) -> Iterator[ScenarioTable]:
    factors = summary.points.set_index("point")
    factors = factors.loc[:, factors.nunique() > 1].map(show)
    for (estimand, measure), rows in performance.groupby(["estimand", "measure"], sort=False):
        percent = bool(estimand) and measure in RATES
        cells = [with_se(*each, percent) for each in zip(rows["value"], rows["se"], strict=True)]
        wide = rows.assign(cell=cells).pivot(index="point", columns="method", values="cell")
        wide = wide[[name for name in summary.methods if name in wide]].fillna("")
        left = factors.loc[wide.index].rename(columns=lambda name: heading(name, summary.methods))
        title = measure_title(summary, rows)
        yield ScenarioTable(estimand, measure, title, pd.concat([left, wide], axis="columns"))


def side_by_side(summary: Summary) -> pd.DataFrame:
    """A row per measure and scenario, and each method's value and standard error as numbers."""
    keys = ["point", "estimand", "measure"]
    rows = summary.performance
    order = rows.groupby(keys[1:], sort=False).ngroup().sort_values(kind="stable").index
    table = rows.loc[order, keys].drop_duplicates(ignore_index=True)
    values = [
        table.merge(rows[rows["method"] == method], "left", keys)[["value", "se"]].set_axis(
            [method, f"{method}_se"], axis="columns"
        )
        for method in summary.methods
    ]
    return pd.concat([with_factors(table, summary.points), *values], axis="columns")
