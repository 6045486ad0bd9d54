from pathlib import Path

import numpy as np
import pytest

from dose.adviser import advise
from dose.analysis.layout import Layout
from dose.errors import InputError
from dose.papers.comparison import Reproduction, scale_statistic
from dose.papers.page import render
from dose.results import read_results
from dose.stats import disco

CHECKOUT = Path(__file__).parents[2]
REFERENCE = CHECKOUT / "results" / "reference" / "reproduction.parquet"
FACTORS = {name: {"range": [0, 1]} for name in ("rho", "n", "p", "phi", "eta")}


def test_each_variant_is_compared_in_the_papers_orientation(make_results):
    offsets = {"ridge": 0, "lasso": 3, "enet": 1, "ridge_as_coded": 2, "enet_as_coded": 1}
    offsets["ridge_as_coded_refit"] = 0
    methods = {name: lambda at, c=c: c + at["p"] + at["eta"] for name, c in offsets.items()}
    reproduction = Reproduction(
        Layout(make_results({"simulations": 300, "factors": FACTORS}, methods))
    )
    rates = reproduction.win_rates().set_index("share of runs").loc["enet beats ridge"]
    assert rates.tolist() == ["52.74% ± 0.50", "0.0% ± 0.0", "100.0% ± 0.0", "0.0% ± 0.0"]
    assert reproduction.steps()["change, in points"].tolist()[1] == "-100.0 ± 0.0"
    verdicts = reproduction.tests().query("variant == 'as coded' and table == 1").set_index("term")
    assert verdicts.loc[["p", "eta", "n:rho"], "verdict"].tolist() == [
        "agrees",
        "differs",
        "too weak",
    ]


def test_a_statistic_scales_with_the_number_of_simulations():
    rng = np.random.default_rng(0)

    def statistic(rows):
        groups = np.arange(rows) % 10
        return disco(rng.normal(size=rows) + 0.1 * groups, groups, permutations=0).statistic

    large, small = (np.mean([statistic(rows) for _ in range(60)]) for rows in (10_000, 1_000))
    assert scale_statistic(large, 1_000) == pytest.approx(small, rel=0.08)


def test_another_studys_results_are_refused(crossing):
    with pytest.raises(InputError, match=r"lack enet, .*config/reproduction.yaml"):
        render(crossing, crossing)


def test_the_committed_page_is_what_the_committed_results_give():
    page = (CHECKOUT / "docs" / "reproduction.md").read_text(encoding="utf-8")
    assert page == render(*map(read_results, (REFERENCE, REFERENCE.with_stem("deep_grid"))))


def test_the_adviser_finds_the_reproduction_by_name():
    methods = ["ridge", "lasso", "enet"]
    dense = advise(n=800, p=5_000, phi=0.9, rho=0.8, results="paper", methods=methods).table
    assert dense.iloc[-1][["method", "verdict"]].tolist() == ["lasso", "worse"]
