"""Every standard error against its estimate's spread over seeds.

Run this file as a script for the full check, whose table stands in docs/analysis.md.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dose.adviser import advise
from dose.analysis import comparisons, diagnostics
from dose.analysis.effects import effect_tables
from dose.analysis.layout import Layout
from dose.analysis.value_map import ValueMap
from dose.analysis.winner_map import WinnerMap
from dose.results import DATA_SET

UNIT, STEPS = {"range": [0, 1]}, {"levels": [0, 0.5, 1]}
ROWS = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "y"])
DESIGNS = {
    "hypercube": {"simulations": 120, "factors": {"x": UNIT, "y": UNIT}},
    "replicated": {"simulations": 40, "replicates": 3, "factors": {"x": UNIT, "y": UNIT}},
    "crossed": {"simulations": 40, "factors": {"x": UNIT, "y": STEPS}},
    "factorial": {"replicates": 14, "factors": {"x": STEPS, "y": STEPS}},
    "shared data": {"replicates": 14, "factors": {"x": STEPS, "y": STEPS}},
    "table": {
        "rows": ROWS.loc[[*ROWS.index, *range(10)]],
        "replicates": 3,
        "factors": {"x": UNIT, "y": UNIT},
    },
}
BINS = 3


def study(make_results, kind, failing, seed):
    """Two methods on the same data, each better at one end of x. Fits fail more as y rises."""
    rng = np.random.default_rng([seed, 1])
    luck = rng.normal(size=1_000)

    def data_set(at):
        """Only the methods take y, where the data are shared."""
        return (200 * at["x"] + at["replicate"]).astype(int) if kind == "shared data" else at["sim"]

    def method(slope):
        def score(at):
            noise = 0.6 * luck[data_set(at)] * (1 + slope) + 0.4 * rng.normal(size=len(at))
            fails = rng.random(len(at)) < failing * (0.1 + 0.4 * at["y"])
            return (2 * slope * (at["x"] - 0.4) + at["y"] + noise).round(1).mask(fails)

        return score

    methods = {"flat": method(0), "sloped": method(1)}
    results = make_results(DESIGNS[kind], methods, noise=0, seed=seed)
    results.table[DATA_SET] = data_set(results.table)
    table = results.table.assign(
        seconds=np.exp(results.table["mse"] / 3),
        model_size=(3 * results.table["mse"]).round().astype("Int64"),
        converged=(results.table["mse"] < 1.5).astype("boolean"),
        at_edge=(results.table["mse"] < 0.3).astype("boolean"),
    )
    return replace(results, table=table)


def pairs(name, table, keys):
    """Each estimate that the next column gives an error for."""
    for column, following in zip(table.columns, table.columns[1:], strict=False):
        if (following == "se" or following.endswith("_se")) and column != "p_value":
            rows = zip(table[keys].values.tolist(), table[column], table[following], strict=True)
            yield from ((f"{name}: {column}", str(key), value, se) for key, value, se in rows)


def of_means(results):
    layout = Layout(results)
    yield from pairs("scores", comparisons.score_table(layout), ["method"])
    yield from pairs("wins", comparisons.win_table(layout), ["method"])
    leads = layout.means(np.diff(layout.losses("mse"))[:, 0], layout.regions(BINS)["x"])
    yield from (
        ("flips: advantage", str(k), *lead[:2]) for k, lead in enumerate(np.transpose(leads))
    )


def of_the_rest(results):
    layout = Layout(results)
    yield from pairs("fits", diagnostics.fit_table(layout), ["method"])
    yield from pairs("edges", diagnostics.edge_table(layout, BINS), ["method"])
    yield from pairs("failures", diagnostics.failure_table(layout), ["method"])
    regions = diagnostics.failure_region_table(layout, BINS)
    yield from pairs("failure_regions", regions, ["method", "factor", "bin"])
    yield from pairs("effects", effect_tables(layout, [BINS], 19)[0], ["response", "term"])


def of_the_map(results):
    winners = WinnerMap(Layout(results), "mse")
    (cells,) = winners.panels(["x", "y"])
    cells["margin"] *= np.where(cells["leader"] == "flat", 1, -1)
    yield from pairs("winner_map", cells, ["x_cell", "y_cell"])
    for rule, row in winners.validation().groupby("rule"):
        yield from pairs(f"validation, {rule}", row, ["rule"])


def of_other_models(results):
    table = advise(x=1 if results.about.sampler == "factorial" else 0.8, results=results).table
    yield from pairs("adviser", table, ["method"])
    aimed = replace(results, about=results.about.model_copy(update={"metrics": {"mse": 0.0}}))
    values = ValueMap(Layout(aimed), "mse", pd.DataFrame(columns=["metric", "method", "side"]))
    cells = pd.concat(values.panels(["x", "y"]))
    yield from pairs("target_map", cells, ["method", "x_cell", "y_cell"])


def ratios(make_results, kind, failing, seeds, *sources):
    """For each column, the root mean square of its errors over its estimates' real spread."""
    studies = (study(make_results, kind, failing, seed) for seed in range(seeds))
    rows = [row for results in studies for source in sources for row in source(results)]
    table = pd.DataFrame(rows, columns=["column", "key", "value", "se"]).dropna()
    cells = table.assign(claimed=table["se"].astype(float) ** 2).groupby(["column", "key"])
    variances = cells.agg(claimed=("claimed", "mean"), real=("value", "var"))
    totals = variances.groupby("column").sum().astype(float)
    return np.sqrt(totals["claimed"] / totals["real"]).dropna()


@pytest.mark.parametrize("failing", [False, True])
@pytest.mark.parametrize("kind", DESIGNS)
def test_errors_of_means_agree_with_the_spread_or_err_high(make_results, kind, failing):
    found = ratios(make_results, kind, failing, 40, of_means)
    assert len(found) == 6
    assert found.between(0.75, 1.9).all(), found


@pytest.mark.parametrize("kind", ["crossed", "factorial"])
def test_so_do_those_of_rates_effects_and_the_map(make_results, kind):
    found = ratios(make_results, kind, True, 25, of_the_rest, of_the_map)
    assert len(found) == 15
    assert found.between(0.68, 2.5).all(), found


def test_a_p_values_error_is_that_of_its_permutations(make_results):
    results = study(make_results, "hypercube", False, 0)
    tests = pd.concat(
        effect_tables(Layout(replace(results, about=about)), [BINS], 199)[0]
        for about in (results.about.model_copy(update={"seed": seed}) for seed in range(40))
    ).groupby(["response", "term"])
    claimed = tests["p_value_se"].mean() ** 2
    assert np.sqrt(claimed.sum() / tests["p_value"].var().sum()) == pytest.approx(1, abs=0.2)


if __name__ == "__main__":
    import sys

    from conftest import build_results

    seeds = int(sys.argv[1]) if sys.argv[1:] else 200
    sources = of_means, of_the_rest, of_the_map, of_other_models
    found = {
        (kind, failing): ratios(build_results, kind, failing, seeds, *sources)
        for kind in DESIGNS
        for failing in (False, True)
    }
    print(pd.DataFrame(found).round(2).to_string())
