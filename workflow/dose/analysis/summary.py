"""Everything that the analysis finds, as tables. The figures and the report read it."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from dose.analysis.layout import Aim
from dose.analysis.spec import Analysis
from dose.results import Results

LEVEL = 0.05  # an adjusted p-value up to this counts as significant
MOSTLY_FAILS = 0.5  # a method that lacks a score more often than this cannot win
MAP_CELLS = 16  # along a ranged factor of a map
CLEAR, TOO_CLOSE, TIED = "clear", "too close to call", "tie"
NOT_COVERED, ALL_FAIL, UNSCORED = "no data", "most fits fail", "most fits have no score"
LEADS, WORSE = "leads", "worse"
ABOVE, BELOW, NEAR_TARGET = "above", "below", "not clearly off"
BY_MAP, BY_WINNER, GAIN = "winner map", "overall winner", "difference"  # rows of the validation
WHOLE_DESIGN = "the whole design"


@dataclass(frozen=True)
class Summary:
    """docs/analysis.md and docs/estimation.md describe the tables."""

    settings: Analysis
    methods: list[str]
    metrics: list[str]
    bins: list[int]
    by_scenario: bool
    aims: dict[str, Aim]  # of the study's metrics, and of those that its estimands add
    featured: list[str]  # the estimands that the report shows; the tables have all
    explored: list[str]  # the metrics that were tested and mapped
    own_axes: dict[str, str]  # metrics whose map has other axes, with the factor that called for it
    atlas: dict[str, Any]  # what the report's map to explore shows; empty if there is none
    points: pd.DataFrame  # each scenario's factors
    design: pd.DataFrame
    scores: pd.DataFrame
    wins: pd.DataFrame
    effects: pd.DataFrame
    untested: pd.DataFrame
    flips: pd.DataFrame
    winner_map: pd.DataFrame
    validation: pd.DataFrame
    fits: pd.DataFrame
    edges: pd.DataFrame
    failures: pd.DataFrame
    failure_regions: pd.DataFrame
    performance: pd.DataFrame
    off_target: pd.DataFrame
    target_map: pd.DataFrame
    problems: pd.DataFrame
    warnings: pd.DataFrame
    thresholds: pd.DataFrame
    threshold_curves: pd.DataFrame
    waves: pd.DataFrame
    cost: dict[str, float]  # the powers of the factors that measured times follow

    def of(self, table: str, metric: str) -> pd.DataFrame:
        rows = getattr(self, table)
        return rows[rows["metric"] == metric]

    def tests(self, metric: str) -> pd.DataFrame:
        """The tests of one metric at the first bin count."""
        effects = self.of("effects", metric)
        return effects[effects["bins"] == self.bins[0]]

    def featured_performance(self) -> pd.DataFrame:
        return self.performance[self.performance["estimand"].isin(["", *self.featured])]

    def save(self, path: Path) -> None:
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        content["settings"] = self.settings.model_dump(mode="json")
        tables = [name for name, value in content.items() if isinstance(value, pd.DataFrame)]
        content["tables"] = {name: content.pop(name).to_dict("list") for name in tables}
        path.write_text(json.dumps(content), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Summary":
        content = json.loads(path.read_text(encoding="utf-8"))
        content["settings"] = Analysis(**content["settings"])
        tables = {
            name: pd.DataFrame(table) if any(table.values()) else pd.DataFrame(columns=list(table))
            for name, table in content.pop("tables").items()
        }
        tables["scores"] = tables["scores"].astype({"rank": "Int64"})
        return cls(**content, **tables)


def rank_factors(tests: pd.DataFrame) -> pd.DataFrame:
    """The factors' effects, the largest first: on the gaps between methods, where there are any."""
    main = tests[tests["with_factor"] == ""]
    has_gaps = main["metric"].isin(main.loc[main["against"] != "", "metric"])
    main = main[~has_gaps | (main["against"] != "")]
    return main.sort_values("effect_size", ascending=False, kind="stable")


def beyond_doubt(tests: pd.DataFrame) -> pd.Series:
    """Significant tests whose term is fit to name. Among many discoveries, some are false.

    The term needs a share of three standard errors, or a factor to pass Simes's test.
    """
    by_term = tests.groupby(["metric", "term"])["p_value"]
    simes = tests["p_value"] * by_term.transform("size") / by_term.rank(method="max")
    passes = (simes * tests["factor"].nunique() <= LEVEL) & (tests["with_factor"] == "")
    sure = passes | (tests["effect_size"] > 3 * tests["effect_size_se"])
    of_term = sure.groupby([tests["metric"], tests["term"]]).transform("any")
    return of_term & (tests["p_adjusted"] <= LEVEL)


def partial_note(results: Results) -> str:
    """What marks every table, figure and report of a study that has not finished."""
    if not results.partial:
        return ""
    done, planned = results.table["sim"].nunique(), results.about.planned_simulations
    return f"Partial results: {done:,} of {planned:,} simulations."
