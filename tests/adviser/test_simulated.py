"""Advice that simulates. No test depends on how much fits into a span of time."""

import numpy as np
import pandas as pd
import psutil
import pytest

from dose.adviser import advise, pool
from dose.adviser.contest import choose_contest
from dose.adviser.features import simulated_blocks, users_matrix
from dose.adviser.progress import Progress
from dose.adviser.scenarios import Scenarios
from dose.cli import main
from dose.errors import InputError
from dose.generators.plasmode import held_out, stored
from dose.run import trial

SPARSE = {"n": 40, "p": 60, "phi": 0.05, "eta": 2, "rho": 0.5}
TWO = {"methods": ["lasso", "ridge"], "cores": 1}
PREDICTION = choose_contest("continuous", None, None, None, [])
X = np.random.default_rng(0).standard_normal((30, 12))


def test_advice_is_what_a_study_of_the_same_seed_gives(project):
    factors = {name: {"value": value} for name, value in SPARSE.items()}
    methods = ["ridge", "ridge_as_coded", "lasso", "adaptive_lasso", "scad"]
    project.write(
        {
            "name": "same",
            "seed": 7,
            "design": {"replicates": 5, "factors": factors},
            "generator": "toeplitz_blocks",
            "methods": {name: name for name in methods},
            "metrics": ["mae"],
        }
    )
    project.run(project.table_target)
    means = project.results().groupby("method", observed=True)["mae"].mean()
    advice = advise(SPARSE, metric="mae", seed=7, replicates=5, methods=methods, cores=2)
    assert advice.table.set_index("method")["expected"].to_dict() == pytest.approx(means.to_dict())


def test_it_stops_once_clear_and_holds_the_directly_simulated_truth():
    """Lasso less ridge is -0.82 here, with a standard error of 0.01."""
    advice = advise(n=416, p=5519, phi=0.012, eta=1.76, rho=0.54, seconds=1e6, **TWO)
    ridge = advice.table.iloc[1]
    assert (advice.best, ridge["verdict"], ridge["replicates"]) == ("lasso", "worse", 8)
    assert ridge["low"] < 0.82 < ridge["high"]
    assert ridge["difference"] == pytest.approx(0.82, abs=0.04)


def test_with_no_time_it_still_compares_and_says_how_little_that_is():
    before = set(psutil.Process().children())
    advice = advise(n=40, p=60, seconds=1e-9, cores=1)
    assert advice.table["expected"].notna().tolist() == [True, True, False]
    assert advice.table["verdict"].tolist() == ["best", "too close to call", "not reached"]
    assert advice.averaged == ["rho", "phi", "eta"]
    assert "This is little to go on" in advice.source
    assert "not reached" in str(advice).splitlines()[3]
    left = set(psutil.Process().children()) - before
    assert all("resource_tracker" in " ".join(each.cmdline()) for each in left)


def test_sparsity_and_signal_each_get_their_winner(capsys):
    words = "n=60 p=200 rho=0.3 --method ridge --method lasso --replicates 25 --cores 1"
    main(["advise", *words.split()])
    printed = capsys.readouterr()
    lines = [line.split() for line in printed.out.splitlines()[3:9]]
    assert [(line[0], line[2]) for line in lines] == [
        (effects, r2) for effects in ("5", "22", "100") for r2 in ("0.25", "0.8")
    ]
    assert (lines[1][4], lines[5][4]) == ("lasso", "ridge")
    assert "Simulating" in printed.err


@pytest.mark.parametrize(
    ("outcome", "goal", "metric", "least"),
    [("survival", "prediction", "c_index", 0.6), ("binary", "selection", "f1", 0.5)],
)
def test_outcomes_are_simulated_on_genotypes_with_missing_calls(outcome, goal, metric, least):
    rng = np.random.default_rng(0)
    calls = np.where(rng.random((200, 20)) < 0.03, np.nan, rng.binomial(2, 0.3, (200, 20)))
    methods = ["lasso", "stability"] if goal == "selection" else ["lasso"]
    table = pd.DataFrame(calls).assign(same=1, y=0.5)
    options = {"outcome": outcome, "goal": goal, "methods": methods, "replicates": 3, "cores": 1}
    advice = advise(matrix=table, ignore="y", phi=0.2, r2=0.8, **options)
    assert (advice.metric, advice.known["n"], advice.known["p"]) == (metric, 200, 20)
    assert (advice.table["expected"] > least).all()
    assert advice.table["expected"].is_monotonic_decreasing


def test_held_out_rows_are_other_rows_on_the_training_rows_scale():
    real = stored(np.arange(30.0)[:, None] ** [1, 2])
    data = held_out(np.random.default_rng(0), real, 24, 2, 1, 1e6, 6, "continuous")
    steps = np.diff(np.sort(np.concatenate([data.x_train[:, 0], data.x_test[:, 0]])))
    assert steps == pytest.approx(steps[0], rel=1e-4)
    for values in (data.x_train[:, 1], data.y_train):
        assert (values.mean(), values.std(ddof=1)) == pytest.approx((0, 1), abs=1e-6)
    slopes = np.linalg.lstsq(data.x_train, data.y_train)[0]
    assert data.x_test @ slopes == pytest.approx(data.y_test, abs=1e-4)


def test_copies_of_rows_are_dropped_only_where_they_could_be_learnt():
    assert users_matrix(np.tile(X.T, (2, 1)), {}, PREDICTION).known == {"n": 12, "p": 30}
    assert users_matrix(np.sign(X[:, :2]), {}, PREDICTION).known == {"n": 30, "p": 2}
    rounding = np.column_stack([X, np.resize([0.3, 0.1 + 0.2], 30)])
    assert users_matrix(rounding, {}, PREDICTION).known["p"] == 12


@pytest.mark.parametrize(
    ("stated", "generator", "factors"),
    [
        ({}, "held_out", {"n": 24, "p": 12}),
        ({"n": 10, "p": 5}, "held_out", {"n": 10, "p": 5}),
        ({"rho": 0.9}, "toeplitz_blocks", {"n": 30, "p": 12, "rho": 0.9}),
        ({"n": 99}, "toeplitz_blocks", {"n": 99, "p": 12, "rho": pytest.approx(0, abs=0.25)}),
    ],
)
def test_a_stated_factor_replaces_the_matrixs(stated, generator, factors):
    features = users_matrix(X, stated, PREDICTION)
    assert (features.generator.name, features.factors) == (generator, factors)


def test_r2_is_the_share_of_variance_explained_on_correlated_columns():
    x = np.random.default_rng(0).standard_normal((500, 12)).cumsum(axis=1)
    features = users_matrix(x, {}, PREDICTION)
    factors = Scenarios(features, {"phi": 0.9, "r2": 0.8}, PREDICTION).factors(0, 0, seed=1)
    rng, ratios = np.random.default_rng(0), []
    for _ in range(500):
        data = held_out(rng, **factors, **features.generator.options)
        residual = np.linalg.lstsq(data.x_train, data.y_train)[1][0] / (400 - 13)
        ratios.append(1 / residual)  # y has a variance of 1
    assert 1 - 1 / np.mean(ratios) == pytest.approx(0.8, abs=0.03)


def test_an_omitted_factor_is_drawn_over_the_papers_range():
    scenarios = Scenarios(simulated_blocks({"p": 50, "rho": 0}, PREDICTION), {}, PREDICTION)
    rows = [scenarios.factors(0, replicate, seed=1)["n"] for replicate in range(300)]
    assert np.quantile(rows, [0, 0.5, 1]) == pytest.approx([100, 550, 1000], abs=50)


def test_compiling_stops_the_clock_and_is_announced(monkeypatch, capsys):
    monkeypatch.setattr(pool, "monotonic", iter([0, 30, 31]).__next__)
    with pool.Pool(None, 1) as running:
        (flag := running._folder / f"{trial.COMPILING}-1").touch()
        running.step(iter([]))
        flag.unlink()
        running.step(iter([]))
    assert (running.seconds, running.compiling_seconds) == (1, 30)
    Progress([], "").show(0, running.seconds, running.compiling_seconds)
    assert "Compiling" in capsys.readouterr().err


def test_all_obstacles_are_named_at_once(tmp_path):
    table = pd.DataFrame(X).add_prefix("x").assign(ID=range(30), site="a")
    table.iloc[2, 1] = np.nan
    table.to_csv(tmp_path / "x.csv", index=False)
    words = "n=2 rho=1 w=3 stray --ignore zz --method lasoo --method ridge_as_coded --seconds 0"
    words += " --outcome binary --metric c_index"
    with pytest.raises(SystemExit) as refusal:
        main(["advise", *words.split(), "--matrix", str(tmp_path / "x.csv")])
    causes = ["'stray'", "'zz'", "'ID'", "'site'", "Missing values in 'x1'", "n is 2", "rho: 1"]
    causes += ["'w'", "c_index needs", "mean 'lasso'", "ridge_as_coded needs", "seconds is 0"]
    lines = str(refusal.value).splitlines()[1:]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_all_obstacles_are_named_with_results_too():
    with pytest.raises(InputError, match=r"(?s)6 things.*seed.*'x'.*'auc'.*n = 5.*p = 9.*'w'"):
        advise(n=5, p=9, w=2, methods="x", metric="auc", seed=3, results="paper")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"eta": 1, "r2": 0.5}, "both set the signal"),
        ({"r2": 1}, "r2: 1.0 is impossible"),
        ({"phi": float("nan")}, "phi: nan is impossible"),
        ({"n": 10**5, "p": 10**5}, "pass the limit"),
        ({"seconds": 5, "replicates": 5}, "both say when to stop"),
        ({"goal": "selection", "metric": "mse"}, "mse scores prediction"),
        ({"methods": "stability"}, "Give --goal selection"),
        ({"outcome": "count"}, "no outcome 'count'"),
        ({"matrix": X[:4]}, "needs 5 different rows"),
        ({"matrix": X[:0]}, "needs 5 different rows"),
        ({"matrix": np.ones((9, 9))}, "a column that varies"),
    ],
)
def test_what_cannot_be_simulated_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        advise(**arguments)
