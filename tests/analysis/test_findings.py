"""Every sentence of a report is true of its study."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dose.adviser import advise
from dose.analysis.job import analyse
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis, Figures, check_analysis
from dose.analysis.summary import Summary
from dose.analysis.validity import add_estimands
from dose.design.spec import Design
from dose.errors import InputError
from dose.report.build import build_report
from dose.report.findings import all_findings

UNIT = {"range": [0, 1]}
SQUARE = {"simulations": 120, "factors": {"x": UNIT, "y": UNIT}}
GRID = {"replicates": 400, "factors": {"n": {"levels": [5, 50]}, "effect": {"levels": [0, 2]}}}
QUICK = Analysis(permutations=199)


def said(results, settings=QUICK):
    sections = all_findings(analyse(results, settings), results.about)
    return "\n".join(sentence for sentences in sections.values() for sentence in sentences)


def nothing(at):
    return 0.0 * at["sim"]


def p_of(z):
    return {"p_value": 2 * stats.norm.sf(abs(z))}


def test_methods_that_always_tie_are_said_to(make_results):
    methods = {"a": lambda at: at["x"] + at["y"] + 0.1, "b": lambda at: 0.1 + at["y"] + at["x"]}
    text = said(make_results(SQUARE, methods, noise=0))
    assert text.startswith("All methods tie on mse")
    assert not re.search("winner|beats|gaps|ranking", text)
    text = said(make_results(SQUARE, methods | {"c": lambda at: 3 + at["x"]}, noise=0))
    assert text.startswith("The first place is shared by a and b")


def test_a_change_of_spread_is_no_share_of_variance(make_results):
    signs = np.resize([1, -1], 400)
    design = {"replicates": 200, "factors": {"k": {"levels": [1, 9]}}}
    text = said(make_results(design, {"a": lambda at: at["k"] * signs}))
    assert "no clear share of its variance: k" in text
    assert not re.search("depends most|methods|ranking", text)


def test_many_idle_methods_give_no_winner_and_no_flip(make_results):
    text = said(make_results(SQUARE, {f"m{i}": nothing for i in range(10)}))
    assert not re.search("overall winner|flips|depends|improves", text)


def test_a_study_that_mostly_failed_says_so_first(make_results):
    rng = np.random.default_rng(0)
    methods = {
        "rare": lambda at: nothing(at).where(rng.random(len(at)) < 0.3),
        "never": lambda at: np.nan * at["x"],
        "solid": lambda at: 1 + nothing(at),
    }
    text = said(make_results(SQUARE, methods))
    assert text.startswith("Most fits failed")
    assert "Only solid has a score in most simulations" in text
    assert "most often where" not in text
    assert "so it is compared with nothing" in text


def test_methods_that_never_met_are_not_ranked(make_results):
    methods = {
        "left": lambda at: at["x"].where(at["x"] < 0.5),
        "right": lambda at: at["x"].where(at["x"] > 0.5),
    }
    assert "no simulation scores both" in said(make_results(SQUARE, methods))


def test_warnings_and_separation_are_counted_by_scenario(make_results):
    results = make_results(GRID | {"replicates": 20}, {"a": nothing, "b": nothing})
    table = results.table
    hit = (table["method"] == "a") & (table["point"] == 1)
    table.loc[hit, "warnings"] = [f"Column {i} separates the classes. | Slow." for i in range(20)]
    table.loc[hit, "converged"] = False
    results.about.versions["numpy"] = "1.0, 1.1"
    summary = analyse(results, QUICK)
    counts = summary.problems.query("warned > 0")[["point", "method", "warned", "not_converged"]]
    assert counts.values.tolist() == [[1, "a", 20, 20]]
    assert summary.warnings["fits"].tolist() == [20, 20]
    text = said(results)
    assert "20 (most often at n = 5, effect = 2: 20 of 20) did not converge" in text
    assert "separates the classes" in text
    assert "more than one version of numpy (1.0, 1.1)" in text
    assert "may hang on the grid's depth" in text


def test_wild_estimates_are_counted_and_kept(make_estimates):
    wild = {
        "a": lambda at: {"estimate": at["z"].mask(at["sim"] == 0, 400).mask(at["sim"] == 1, np.inf)}
    }
    summary = analyse(make_estimates(GRID, wild), QUICK)
    assert summary.problems["wild"].tolist() == [2, 0, 0, 0]
    bias = summary.performance.iloc[0]
    assert (bias["value"], bias["replicates"]) == (pytest.approx(1, abs=0.2), 399)


def test_maps_share_their_axes_or_say_why_not(make_results, tmp_path):
    design = {"simulations": 150, "factors": dict.fromkeys("pqrs", UNIT)}
    metrics = {f"by_{name}": "lower" for name in "pqrs"}
    results = make_results(design, {"a": nothing, "b": nothing}, metrics=metrics)
    for slope, name in zip((4, 3, 2, 0.5), "pqrs", strict=True):
        results.table[f"by_{name}"] += (
            slope * results.table[name] * (results.table["method"] == "b")
        )
    summary = analyse(results, QUICK)
    axes = summary.winner_map.drop_duplicates(["metric", "x_factor", "y_factor"])
    axes = (axes["x_factor"] + axes["y_factor"]).groupby(axes["metric"]).agg(" ".join)
    assert axes.tolist() == ["pq pr qr"] * 3 + ["sp sq pq"]
    assert summary.own_axes == {"by_s": "s"}
    summary.save(tmp_path / "summary.json")
    assert all_findings(Summary.load(tmp_path / "summary.json"), results.about) == all_findings(
        summary, results.about
    )


def test_invalid_methods_come_first_and_cannot_win_on_power(make_estimates):
    tests = {
        "liberal": lambda at: p_of((at["z"] + at["truth"]) * np.where(at["n"] == 5, 1.5, 1)),
        "weak": lambda at: p_of(at["z"] + at["truth"] / 2),
        "exact": lambda at: p_of(at["z"] + at["truth"]),
    }
    results = make_estimates(GRID, tests, lambda at: 1.0 * at["effect"])
    first, where, *_ = lines = said(results).splitlines()
    assert first == "Invalid in all or part of the design: liberal (size)."
    assert "too often at n = 5, effect = 0" in where
    assert (
        "without liberal. The best power for theta, over the whole design, is that of exact"
        in lines[3]
    )
    assert advise(results=results).table["method"].tolist() == ["exact", "weak"]
    assert "liberal (size)" not in said(results, Analysis(null_value={"theta": 1}))


def test_the_least_biased_is_not_the_most_negative(make_estimates):
    shifts = {"low": -0.5, "fair": 0, "swaying": 0.5}
    methods = {
        name: lambda at, by=by: {"estimate": at["z"] + by * np.where(at["n"] == 5, 1, -np.sign(by))}
        for name, by in shifts.items()
    }
    summary = analyse(make_estimates(GRID, methods), QUICK)
    assert summary.of("scores", "bias:theta")["method"].iloc[0] == "fair"
    assert summary.off_target["method"].value_counts().to_dict() == {"low": 4, "swaying": 4}


@pytest.mark.parametrize(
    "design",
    [
        {"replicates": 100, "factors": {"k": {"levels": list(range(12))}}},
        {"simulations": 300, "replicates": 2, "factors": {"x": UNIT}},
    ],
)
def test_valid_methods_are_rarely_accused(make_estimates, design):
    exact = {"exact": lambda at: {"estimate": at["z"], "se": 1}}
    layouts = (Layout(make_estimates(design, exact, seed=seed)) for seed in range(60))
    assert sum(len(add_estimands(layout, QUICK, 10)) > 0 for layout in layouts) <= 6


def test_a_metric_with_a_target_is_judged_by_its_mean(make_results):
    """Per simulation, an interval that always covers is the nearer to 0.95."""
    methods = {"wide": lambda at: 1 + nothing(at), "right": lambda at: 1.0 * (at["sim"] % 20 > 0)}
    results = make_results(GRID, methods, noise=0, metrics={"covered": 0.95})
    assert said(results).startswith("Invalid in all or part of the design: wide (covered).")
    assert analyse(results, QUICK).scores["method"].tolist() == ["right", "wide"]
    assert advise(n=5, results=results).best == "right"


def test_a_space_filling_design_shows_where_an_interval_fails(make_estimates, tmp_path):
    methods = {
        "exact": lambda at: {"estimate": 1 + at["z"], "se": 1},
        "wald": lambda at: {"estimate": 1 + at["z"], "se": np.where(at["x"] < 0.3, 0.4, 1)},
    }
    results = make_estimates(SQUARE | {"simulations": 800}, methods, lambda at: 1 + nothing(at))
    build_report(results, tmp_path, QUICK, Figures(dpi=50))
    text = (tmp_path / "findings.txt").read_text("utf-8")
    assert re.search(r"of wald cover theta too rarely: they cover \S+ ± \S+ where x is 0", text)
    assert "where y is" not in text
    cells = pd.read_csv(tmp_path / "tables" / "target_map.tsv", sep="\t")
    cells = cells.query("metric == 'coverage:theta'").assign(
        off=lambda rows: rows["verdict"] == "below"
    )
    assert cells.query("method == 'wald' and x < 0.25")["off"].mean() > 0.7
    assert cells.query("method == 'exact' or x > 0.45")["off"].mean() < 0.02
    assert (tmp_path / "figures" / "target_map-coverage-theta.png").exists()


def test_a_factorial_gets_the_tables_and_figures_of_a_paper(make_estimates, tmp_path):
    results = make_estimates(
        GRID, {name: lambda at: {"estimate": at["z"], "se": 1} for name in "ab"}
    )
    about = results.about.model_copy(update={"metrics": {"loss": "lower"}})
    results = replace(
        results, about=about, table=results.table.assign(loss=results.table["n"] / 10)
    )
    build_report(results, tmp_path, Analysis(average="median"), Figures(dpi=50))
    index = json.loads((tmp_path / "figures" / "index.json").read_text())
    assert {entry["names"][0] for entry in index} == {"winner_map", "lines", "nested_loop", "zip"}
    long, wide = (
        pd.read_csv(tmp_path / "tables" / f"{name}.tsv", sep="\t")
        for name in ("performance", "scenarios")
    )
    assert list(long) == [
        "n",
        "effect",
        "method",
        "estimand",
        "measure",
        "value",
        "se",
        "replicates",
    ]
    assert wide.query("measure == 'loss'")[["n", "b", "b_se"]].values.tolist()[1:3] == [
        [5, 0.5, 0],
        [50, 5, 0],
    ]
    latex = (tmp_path / "tables" / "scenarios.tex").read_text("utf-8")
    assert "The median loss" in latex
    assert r"50 & 2 & 5 \textpm{} 0 & 5 \textpm{} 0 \\" in latex


def test_a_setting_without_effect_is_refused(make_results):
    with pytest.raises(InputError, match="only a factor with a range is binned"):
        check_analysis(Analysis(bins=4), Design(**GRID))
    with pytest.raises(InputError, match="'c' is no method"):
        check_analysis(Analysis(reference="c"), Design(**GRID), ["a", "b"])
    results = make_results(SQUARE, {"a": nothing})
    for key, value in {
        "level": 0.9,
        "null_value": 1,
        "reference": "a",
        "average": "median",
    }.items():
        with pytest.raises(InputError, match=f"analysis.{key} is for"):
            analyse(results, Analysis(**{key: value}))


def test_errors_that_assume_normal_estimates_are_flagged_where_they_are_not(make_estimates):
    tails = np.random.default_rng(0).standard_t(3, 1_600)
    methods = {"normal": lambda at: {"estimate": at["z"]}, "heavy": lambda at: {"estimate": tails}}
    assert "The estimates of heavy have heavy tails" in said(make_estimates(GRID, methods))


def test_among_many_estimands_the_report_dwells_on_the_faulty(make_estimates):
    results = make_estimates(GRID, {"a": lambda at: {"estimate": at["z"]}})
    names, table = [f"beta[{j}]" for j in range(1, 9)], results.table
    for name in names:
        table[f"estimate:{name}"] = table["estimate:theta"] + (name == "beta[8]")
        table[f"truth:{name}"] = 0.0
    text = said(replace(results, about=results.about.model_copy(update={"estimands": names})))
    assert "a overestimates beta[8] in 4 of 4 scenarios" in text
    assert re.findall(r"squared error for beta\[(\d)\]", text) == list("12348")
    assert "3 more estimands" in text
