import numpy as np
import pandas as pd
import pytest

from dose.adviser import advise
from dose.adviser.matrix import measure_correlation
from dose.analysis.layout import Layout
from dose.analysis.winner_map import WinnerMap
from dose.cli import main
from dose.errors import InputError
from dose.generators.toeplitz import toeplitz_blocks
from dose.results import write_results

UNIT = {"range": [0, 1]}
SQUARE = {"simulations": 200, "factors": {"x": UNIT, "y": UNIT}}


def mapped(results):
    winners = WinnerMap(Layout(results), "mse")
    cells = winners.panels(["x", "y"])[0].astype({"x": float, "y": float})
    return cells, winners.validation().set_index("rule")


def test_the_map_finds_the_planted_border(crossing):
    cells, validation = mapped(crossing)
    clear = cells[cells["verdict"] == "clear"]
    assert (cells.loc[(cells["x"] - 0.3).abs() > 0.2, "verdict"] == "clear").all()
    assert (cells.loc[(cells["x"] - 0.3).abs() < 0.03, "verdict"] != "clear").mean() > 0.5
    assert (clear["leader"] == np.where(clear["x"] < 0.3, "sloped", "steady")).mean() > 0.99
    # With noise of 0.14 in a difference, the true border is right in 89% and `steady` in 70%.
    assert validation.at["winner map", "best_rate"] == pytest.approx(0.89, abs=0.04)
    assert validation.at["overall winner", "best_rate"] == pytest.approx(0.70, abs=0.04)


@pytest.mark.parametrize("replicates", [1, 5])
def test_noise_is_too_close_to_call_and_cannot_be_learnt(make_results, replicates):
    """Replicates repeat their point's luck, which would leak if one of them was trained on."""
    methods = {"a": lambda at: np.sin(1e5 * at["x"]), "b": lambda at: np.sin(1e5 * at["y"])}
    cells, validation = mapped(make_results(SQUARE | {"replicates": replicates}, methods))
    assert (cells["verdict"] == "too close to call").mean() > 0.85
    assert validation.at["winner map", "best_rate"] < 0.6


def test_in_a_close_race_the_map_is_set_against_the_best_fixed_pick(make_results):
    results = make_results(SQUARE, dict.fromkeys("ab", lambda at: at["x"]))
    scores = results.table.pivot(index="sim", columns="method", values="mse")
    least_regret = scores.mean().min() - scores.min(axis=1).mean()
    assert mapped(results)[1].at["overall winner", "regret"] == pytest.approx(least_regret)


def test_a_method_does_not_win_where_it_fails(make_results):
    methods = {
        "fragile": lambda at: (0 * at["x"]).where(at["x"] < 0.6),
        "slow": lambda at: 1 + at["y"],
    }
    results = make_results(SQUARE, methods)
    cells, validation = mapped(results)
    assert set(cells.loc[cells["x"] < 0.5, "leader"]) == {"fragile"}
    assert set(cells.loc[cells["x"] > 0.7, "leader"]) == {"slow"}
    assert validation.at["winner map", "best_rate"] > 0.95
    assert advise(x=0.9, results=results).table["verdict"].tolist() == ["best", "most fits fail"]


def test_advice_averages_over_what_is_not_given(crossing):
    advice = advise(x=0.1, results=crossing)
    table = advice.table.set_index("method")
    assert list(table.index) == ["sloped", "steady", "poor"]
    assert advice.averaged == ["y", "z"]
    assert table["expected"].tolist() == pytest.approx([1.3, 1.5, 2.6], abs=0.07)
    assert table.at["steady", "low"] < 0.2 < table.at["steady", "high"]
    assert advise({"x": 0.8}, results=crossing).best == "steady"
    assert advise(x=0.3, results=crossing).table.at[1, "verdict"] == "too close to call"


def test_intervals_cover_the_true_difference(make_results):
    methods = {"a": lambda at: at["y"], "b": lambda at: at["y"] + 1 + 0.5 * at["x"] * at["y"]}
    hits, errors = [], []
    for seed in range(20):
        results = make_results(SQUARE | {"simulations": 100}, methods, seed=seed)
        x = 0.1 + 0.04 * seed
        row = advise(x=x, results=results).table.iloc[1]
        hits.append(row["low"] < 1 + x / 4 < row["high"])
        errors.append(row["se"])
    assert sum(hits) >= 17
    assert np.mean(errors) < 0.04


def test_advice_follows_levels_and_the_metrics_direction(make_results):
    factors = {"x": UNIT, "noise": {"levels": ["light", "heavy"]}, "k": {"value": 3}}
    methods = {"a": lambda at: 1.0 * (at["noise"] == "heavy"), "b": lambda at: 0.5 + 0 * at["x"]}
    results = make_results(
        {"simulations": 30, "factors": factors}, methods, metrics={"auc": "higher"}
    )
    heavy = advise(noise="heavy", k=3, results=results)
    assert heavy.best == "b"
    assert heavy.table.at[1, "difference"] == pytest.approx(-0.5, abs=0.1)
    assert advise(noise="light", results=results).best == "a"
    for known, message in [
        ({"x": 1.01}, "x = 1.01 lies outside the design, where it runs from 0 to 1"),
        ({"x": float("nan")}, "outside the design"),
        ({"x": "many"}, "must be a number"),
        ({"k": 4}, "is fixed at 3"),
        ({"noise": "mild"}, "not among the study's levels: light, heavy"),
        ({"w": 1}, "no factor 'w'"),
    ]:
        with pytest.raises(InputError, match=message):
            advise(known, results=results)


def test_a_hole_in_the_design_is_extrapolation_too(make_results):
    x = np.linspace(0, 1, 100)
    diagonal = {"rows": pd.DataFrame({"x": x, "y": x}), "factors": SQUARE["factors"]}
    methods = {"a": lambda at: at["x"], "b": lambda at: 0.5 + 0 * at["y"]}
    results = make_results(diagonal, methods)
    assert advise(x=0.9, y=0.9, results=results).best == "b"
    with pytest.raises(InputError, match="no simulation near"):
        advise(x=0.9, y=0.1, results=results)
    cells, _ = mapped(results)
    assert set(cells.loc[(cells["x"] - cells["y"]).abs() > 0.7, "verdict"]) == {"no data"}


@pytest.mark.parametrize(("n", "p", "rho"), [(100, 3000, 0.5), (300, 1500, 0.2), (150, 2000, 0.88)])
def test_rho_is_recovered_in_any_column_order_and_scale(n, p, rho):
    rng = np.random.default_rng(0)
    x = toeplitz_blocks(rng, n, p, 0.5, 1.0, rho).x_train.astype(float)
    measured = measure_correlation(x)
    assert measured.rho == pytest.approx(rho, abs=0.03)
    disguised = np.column_stack([x[:, rng.permutation(p)] * rng.uniform(1, 9, p) + 5, np.ones(n)])
    assert measure_correlation(disguised).rho == pytest.approx(measured.rho)


def test_the_command_measures_a_file(make_results, tmp_path, capsys):
    factors = {"n": {"range": [50, 200]}, "p": {"range": [100, 900]}, "rho": {"range": [0.1, 0.9]}}
    methods = {"ridge": lambda at: 1 - at["rho"], "lasso": lambda at: 0.5 + 0 * at["n"]}
    write_results(
        make_results({"simulations": 80, "factors": factors}, methods), tmp_path / "r.parquet"
    )
    x = toeplitz_blocks(np.random.default_rng(0), 80, 300, 0.5, 1.0, 0.8).x_train
    table = pd.DataFrame(x).add_prefix("gene").assign(Sample="s", y=1.0)
    table.to_csv(tmp_path / "x.csv", index=False, sep=";")
    command = [
        "advise",
        "--results",
        str(tmp_path / "r.parquet"),
        "--matrix",
        str(tmp_path / "x.csv"),
    ]
    with pytest.raises(SystemExit, match=r"'Sample' holds 's' in row 1"):
        main(command)
    main([*command, "--ignore", "sample", "--ignore", "y"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Expected mse at n = 80, p = 300, rho = ")
    assert lines[3].split()[:2] == ["1", "ridge"]
    main([*command, "--ignore", "sample", "rho=0.15"])
    assert capsys.readouterr().out.splitlines()[3].split()[:2] == ["1", "lasso"]


@pytest.mark.parametrize(
    ("known", "keywords", "message"),
    [
        ({"x": 0.1}, {"x": 0.9}, "x is given twice"),
        ({"x": True}, {}, "must be a number"),
        (np.ones((5, 5)), {}, "as `matrix=`"),
        ({}, {"ignore": "y"}, "Give --matrix"),
        ({}, {"methods": []}, "is empty"),
        ({}, {"metric": ""}, "no metric ''"),
    ],
)
def test_the_adviser_ignores_nothing(crossing, known, keywords, message):
    with pytest.raises(InputError, match=message):
        advise(known, results=crossing, **keywords)


def test_one_method_may_be_named_without_a_list(crossing):
    assert advise(results=crossing, methods="poor").table["method"].tolist() == ["poor"]


def test_a_studys_factor_may_be_called_like_an_option(make_results):
    factors = {"x": UNIT, "outcome": {"levels": ["rare", "common"]}}
    methods = {"a": lambda at: 1.0 * (at["outcome"] == "rare"), "b": lambda at: 0.5 + 0 * at["x"]}
    results = make_results({"simulations": 30, "factors": factors}, methods)
    assert [advise(outcome=it, results=results).best for it in ("rare", "common")] == ["b", "a"]
