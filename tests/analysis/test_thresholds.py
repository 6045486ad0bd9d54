"""Thresholds against closed forms, and what is said when there is no single crossing."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.adaptive_studies import exact_n, run_study, t_tests
from dose.analysis.crossings import crossings
from dose.analysis.job import analyse
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis, Figures
from dose.analysis.thresholds import threshold_tables
from dose.errors import InputError
from dose.report.build import build_report
from dose.report.findings import all_findings
from dose.study.load import parse_study

POWER = {"n": {"factor": "n", "measure": "power", "reaches": 0.8}}
SIZES = {"range": [5, 300], "integer": True, "log": True}
UNIT = {"range": [0, 1]}


def with_thresholds(results, **thresholds):
    settings = results.about.settings | {"thresholds": thresholds}
    return replace(results, about=results.about.model_copy(update={"settings": settings}))


def found(results):
    return threshold_tables(Layout(results), Analysis())[0]


def test_the_closed_form_is_that_of_r():
    assert exact_n(0.5) == pytest.approx(63.7656, abs=1e-3)  # power.t.test(strict = TRUE)


@pytest.mark.parametrize(
    ("n", "simulations", "widest"),
    [
        ({"levels": [10, 20, 30, 50, 75, 100, 200]}, None, 0.4),
        (SIZES, [20, {"adaptive": 20, "aim": "n"}], 0.2),
    ],
)
def test_the_interval_holds_the_sample_size_of_a_t_test(n, simulations, widest):
    design = {"simulations": simulations, "replicates": 100 if simulations else 600}
    design["factors"] = {"n": n, "difference": {"value": 0.5}}
    studies = (run_study(design, t_tests, seed, POWER) for seed in range(20))
    value, low, high = np.array(
        [found(each).loc[0, ["value", "low", "high"]] for each in studies]
    ).T
    truth = 64 if simulations else exact_n(0.5)
    assert ((low <= truth) & (truth <= high)).sum() >= 17
    assert value.mean() == pytest.approx(truth, rel=0.03)
    assert np.mean(high - low) < widest * truth


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        (lambda x: x - 0.3, [("crosses", "rises", 0.3, 0.25, 0.35)]),
        (lambda x: 1.2 - 2 * x, [("crosses", "falls", 0.6, 0.575, 0.625)]),
        (
            lambda x: abs(x - 0.5) - 0.2,
            [
                ("one of several", "falls", 0.3, 0.25, 0.35),
                ("one of several", "rises", 0.7, 0.65, 0.75),
            ],
        ),
        (lambda x: x + 0.1, [("always above", "", np.nan, np.nan, np.nan)]),
        (lambda x: x - 2, [("always below", "", np.nan, np.nan, np.nan)]),
        (lambda x: x - 0.98, [("unsure", "rises", 0.98, 0.93, np.nan)]),
        (lambda x: x + 0.02, [("unsure", "", np.nan, np.nan, 0.03)]),
        (lambda x: abs(x - 0.5) + 0.01, [("unsure", "", np.nan, 0.46, 0.54)]),
        (lambda x: 0 * x, [("unsure", "", np.nan, np.nan, np.nan)]),
    ],
)
def test_crossings_of_a_band(curve, expected):
    x = np.linspace(0, 1, 15)
    got = crossings(x, curve(x), np.full(15, 0.05))
    assert got == [pytest.approx(each, nan_ok=True) for each in expected]


def test_other_factors_are_held_averaged_or_taken_by_level(make_results, tmp_path):
    """`b` leads where x is above 0.2 + 0.4 y, and 0.2 more at one level. `c` always fails."""
    results = make_results(
        {"simulations": 150, "factors": {"x": UNIT, "y": UNIT, "kind": {"levels": ["<p>", "q"]}}},
        {
            "a": lambda at: at["x"],
            "b": lambda at: 0.2 + 0.4 * at["y"] + 0.2 * (at["kind"] == "q"),
            "c": lambda at: np.nan * at["x"],
        },
        noise=0.03,
        metrics={"score": "higher"},
    )
    lead = {"factor": "x", "method": "b", "overtakes": "a"}
    results = with_thresholds(
        results,
        by_level=lead,
        held=lead | {"at": {"y": [0.1, 0.9], "kind": "q"}},
        averaged=lead | {"average": "kind"},
        level={"factor": "x", "metric": "score", "reaches": -0.9, "average": ["kind"]},
    )
    table = found(results)
    truths = [0.4, 0.6, 0.44, 0.76, 0.5, 0.9]
    assert table["value"][:6].tolist() == pytest.approx(truths, abs=0.02)
    assert table["direction"][:6].tolist() == ["rises"] * 5 + ["falls"]
    assert table["outcome"][6:].tolist() == ["always above", "no data"]

    page = build_report(results, tmp_path, Analysis(permutations=19), Figures(dpi=50)).read_text()
    assert "At kind = &lt;p&gt;, by score, b overtakes a as x rises to 0." in page
    assert "The mean score of b is above -0.9 at every x from 0 to 1." in page
    assert len(list(tmp_path.glob("figures/threshold-*.png"))) == 4


def test_no_crossing_is_read_where_the_fits_fail(make_results):
    """The line would cross at 0.8. One level has no fit, and the other none beyond 0.6."""
    results = make_results(
        {"simulations": 80, "factors": {"x": UNIT, "kind": {"levels": ["p", "q"]}}},
        {"a": lambda at: at["x"].where((at["x"] < 0.6) & (at["kind"] == "p"))},
        noise=0.01,
    )
    table = found(with_thresholds(results, t={"factor": "x", "measure": "mse", "reaches": 0.8}))
    assert table["outcome"].tolist() == ["always below", "no data"]


def test_a_crossing_at_the_range_s_end_is_not_claimed(make_results):
    results = make_results({"simulations": 60, "factors": {"x": UNIT}}, {"a": lambda at: at["x"]})
    results = with_thresholds(results, end={"factor": "x", "measure": "mse", "reaches": 1})
    [sentence] = all_findings(analyse(results, Analysis(permutations=19)), results.about)[
        "Threshold: end"
    ]
    assert " or more" in sentence and ("no crossing" in sentence or "not seen to" in sentence)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"factor": "m"}, "thresholds.t.factor: the study has no 'm'"),
        ({"factor": "kind"}, "needs a range, or numbers"),
        ({"factor": "p"}, "needs a range, or numbers"),
        ({"measure": "pwer"}, "Did you mean 'power'"),
        ({"measure": None}, "Say which `measure`"),
        ({"reaches": 80}, "between 0 and 1"),
        ({"overtakes": "ridge"}, "exactly one of"),
        ({"reaches": None, "overtakes": "ridge", "measure": "bias"}, "neither more nor less"),
        ({"reaches": None, "overtakes": "ridge", "method": "ridge"}, "itself"),
        ({"method": "laso"}, "Did you mean 'lasso'"),
        ({"at": {"n": 10}}, "only one of"),
        ({"at": {"rho": 2}}, "rho must be a number from 0 to 1"),
        ({"at": {"kind": "c"}}, "kind is never 'c'"),
        ({"at": {"rho": [k / 100 for k in range(99)]}}, "the limit is 200"),
        ({"reach": 1}, "thresholds.t.reach: Unknown key. Did you mean `reaches`"),
    ],
)
def test_a_threshold_that_cannot_work_is_refused(change, message):
    factors = {"n": SIZES, "rho": UNIT, "p": {"value": 9}, "kind": {"levels": ["a", "b"]}}
    study = {"name": "a", "design": {"simulations": 50, "factors": factors}, "generator": "snps"}
    study |= {"methods": {"lasso": "lasso", "ridge": "ridge"}}
    with pytest.raises(InputError, match=message):
        parse_study(study | {"thresholds": {"t": POWER["n"] | change}})
