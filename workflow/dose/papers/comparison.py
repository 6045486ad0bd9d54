"""Win rates and tests of the reproduction, each beside its published value."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from dose.analysis.diagnostics import saturated
from dose.analysis.effects import build_statistic, terms
from dose.analysis.layout import Layout
from dose.analysis.summary import LEVEL
from dose.analysis.units import units_to_permute
from dose.errors import InputError
from dose.io.outputs import with_se
from dose.papers import published
from dose.seeds import stream
from dose.stats.permutation import run_tests

# Which of our methods stands for each of the paper's. The lasso was coded as described.
VARIANTS = {
    "as described": {"ridge": "ridge", "lasso": "lasso", "enet": "enet"},
    "as coded": {"ridge": "ridge_as_coded", "lasso": "lasso", "enet": "enet_as_coded"},
}
REFITTED = VARIANTS["as coded"] | {"ridge": "ridge_as_coded_refit"}
FACTORS = ["n", "p", "phi", "eta", "rho"]
AGREES, TOO_WEAK, DIFFERS = "agrees", "too weak", "differs"
_JACKKNIFE_GROUPS = 50


def _wins(layout: Layout, method: str, against: str) -> np.ndarray:
    scores = layout.scores("mse")
    difference = (scores[method] - scores[against]).to_numpy()
    return np.where(np.isnan(difference), np.nan, difference < 0)


def _rate(layout: Layout, flags: np.ndarray) -> str:
    return with_se(*layout.mean(flags)[:2], percent=True)


def _steps(layout: Layout, changes: list[tuple[str, str, str]]) -> pd.DataFrame:
    """Each change, with its elastic net and its ridge, against the one before, on the same data."""
    rows, before, scores = [], None, layout.scores("mse")
    for change, enet, ridge in changes:
        if ridge in scores:
            wins = _wins(layout, enet, ridge)
            gap = layout.mean((scores[enet] - scores[ridge]).to_numpy())
            step = "" if before is None else _rate(layout, wins - before).replace("%", "")
            rows.append([change, _rate(layout, wins), step, with_se(*gap[:2])])
            before = wins
    columns = ["step", "enet beats ridge", "change, in points", "mean MSE, enet less ridge"]
    return pd.DataFrame(rows, columns=columns)


def grid_depths(layout: Layout) -> pd.DataFrame:
    """From the results of config/deep_grid.yaml."""
    grids = {"glmnet's grid, to 0.01": "enet", "a grid to 0.0001": "enet_deep"}
    table = _steps(layout, [(grid, enet, "ridge") for grid, enet in grids.items()])
    methods, edges = layout.results.about.methods, layout.by_method("at_edge")
    table["chose an end of its grid"] = [
        _rate(layout, edges[:, methods.index(enet)]) for enet in grids.values()
    ]
    return table


class Reproduction:
    def __init__(self, layout: Layout) -> None:
        about = layout.results.about
        needed = {name for variant in VARIANTS.values() for name in variant.values()}
        lacking = (needed - set(about.methods)) | (set(FACTORS) - set(layout.dimensions))
        if lacking := lacking | ({"mse"} - set(about.metrics)):
            raise InputError(
                f"These results lack {', '.join(sorted(lacking))}. Run config/reproduction.yaml."
            )
        self.layout, self.scores = layout, layout.scores("mse")

    def win_rates(self) -> pd.DataFrame:
        variants = dict(VARIANTS)
        if REFITTED["ridge"] in self.scores:
            variants["as coded, ridge refitted"] = REFITTED
        rows = [
            {"share of runs": f"{method} beats {against}", "published": _published_rate(rate)}
            | {
                name: _rate(self.layout, _wins(self.layout, ours[method], ours[against]))
                for name, ours in variants.items()
            }
            for (method, against), rate in published.WIN_RATES.items()
        ]
        if (flags := saturated(self.layout)) is not None:
            rows.append(
                {
                    "share of runs": "true model has more than n effects",
                    "published": _published_rate(published.SATURATED),
                }
                | dict.fromkeys(variants, _rate(self.layout, flags))
            )
        return pd.DataFrame(rows)

    def steps(self) -> pd.DataFrame:
        """From the coded methods to the described ones, one change at a time, on the same data."""
        changes = [
            ("both as coded", "enet_as_coded", "ridge_as_coded"),
            ("ridge refitted on all rows", "enet_as_coded", REFITTED["ridge"]),
            ("ridge as described", "enet_as_coded", "ridge"),
            ("elastic net as described too", "enet", "ridge"),
        ]
        return _steps(self.layout, changes)

    def tests(self) -> pd.DataFrame:
        """A row per variant, table and term."""
        scores = self.scores.dropna().reindex(self.scores.index)  # the runs that all finished
        cases = [
            (variant, table, [ours[name] for name in response])
            for variant, ours in VARIANTS.items()
            for table, response in enumerate(published.RESPONSES)
        ]
        values = np.column_stack(
            [scores[first] - (scores[rest[0]] if rest else 0) for _, _, (first, *rest) in cases]
        )
        by_factors = {frozenset(term): term for term in terms(self.layout, published.BINS).values()}
        rng = stream(self.layout.results.about.seed, "reproduction")
        groups = rng.permutation(len(values)) % _JACKKNIFE_GROUPS
        rows = []
        for name, theirs in published.TESTS.items():
            term = by_factors[frozenset(name.split(":"))]
            units = units_to_permute(self.layout, term, ~np.isnan(values[:, 0]))
            statistic, _ = build_statistic(term, units, values)
            (results,) = run_tests([statistic], published.PERMUTATIONS, rng)
            without = [
                build_statistic(term, units, np.where(out[:, None], np.nan, values))[0].observed()
                for out in (groups == group for group in range(_JACKKNIFE_GROUPS))
            ]
            errors = np.sqrt((_JACKKNIFE_GROUPS - 1) * np.var(without, axis=0))
            for (variant, table, _), result, se in zip(cases, results, errors, strict=True):
                their_f, their_p = theirs[table]
                scaled = scale_statistic(their_f, statistic.rows)
                critical = np.quantile(result.null, 1 - LEVEL)
                rows.append(
                    Test(
                        variant, table + 1, name, their_f, their_p, scaled, result.statistic, se,
                        result.pvalue, _verdict(their_p, result.pvalue, scaled, se, critical),
                    )
                )  # fmt: skip
        return pd.DataFrame(rows)


class Test(NamedTuple):
    variant: str
    table: int
    term: str
    published: float
    published_p: float
    scaled: float
    statistic: float
    se: float
    p_value: float
    verdict: str


def scale_statistic(statistic: float, simulations: int) -> float:
    """A published F at another number of simulations: its excess over 1 is proportional to N."""
    return min(statistic, 1 + (statistic - 1) * simulations / published.SIMULATIONS)


def _verdict(their_p: float, our_p: float, scaled: float, se: float, critical: float) -> str:
    if (their_p <= LEVEL) == (our_p <= LEVEL):
        return AGREES
    return TOO_WEAK if their_p <= LEVEL and scaled < critical + se else DIFFERS


def _published_rate(rate: float) -> str:
    return f"{100 * rate:.2f}% ± {100 * np.sqrt(rate * (1 - rate) / published.SIMULATIONS):.2f}"


def agreement(tests: pd.DataFrame) -> pd.DataFrame:
    """For each table: the order of its terms, and how many verdicts of each kind it has."""
    rows = []
    for table, own in tests.groupby("table"):
        variants = dict(list(own.groupby("variant", sort=False)))
        first = next(iter(variants.values()))
        theirs = first.assign(statistic=first["published"], p_value=first["published_p"])
        rows.append([str(table), "published", *_orders(theirs), *[""] * 4])
        for variant, ours in variants.items():
            correlation = spearmanr(ours["scaled"], ours["statistic"]).statistic
            counts = [str((ours["verdict"] == each).sum()) for each in (AGREES, TOO_WEAK, DIFFERS)]
            rows.append(["", variant, *_orders(ours), f"{correlation:.2f}", *counts])
    columns = ["table", "methods", "factors", "interactions", "rank correlation"]
    return pd.DataFrame(rows, columns=[*columns, AGREES, TOO_WEAK, DIFFERS])


def _orders(tests: pd.DataFrame) -> list[str]:
    """The significant factors, and the significant interactions, each by falling F."""
    ranked = tests[tests["p_value"] <= LEVEL].sort_values("statistic", ascending=False)["term"]
    return [" > ".join(ranked[ranked.isin(FACTORS) == main]) or "none" for main in (True, False)]
