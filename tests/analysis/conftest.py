"""Results tables with known answers, on designs that the workflow would build."""

import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from dose.design import maximin_lhs
from dose.design.factorial import factorial
from dose.design.factors import Factor
from dose.design.spec import Design
from dose.results import About, Results


@cache
def _hypercube(points, dimensions, seed):
    return maximin_lhs(points, dimensions, seed)


def simulations_of(design, seed):
    """A row per simulation. `design` is a study file's; `rows` may hold a table's data frame."""
    design = dict(design)
    replicates = design.pop("replicates", 1)
    if (rows := design.pop("rows", None)) is not None:
        sampler, points = "table", rows.copy()
        factors = {name: Factor(**given) for name, given in design["factors"].items()}
        for name in [name for name, factor in factors.items() if factor.range]:
            points[f"unit:{name}"] = factors[name].to_unit(rows[name])
        points["point"] = rows.groupby(list(rows), sort=False).ngroup()
    else:
        checked = Design(**design)
        sampler, factors = checked.sampler, checked.factors
        levels = {name: factor.levels for name, factor in factors.items() if factor.levels}
        runs = factorial(list(map(len, levels.values())), checked.fraction)
        points = pd.DataFrame(
            {name: pd.Series(levels[name])[runs[:, j]].array for j, name in enumerate(levels)},
            index=range(len(runs)),
        )
        if ranged := [name for name, factor in factors.items() if factor.range]:
            cube = _hypercube(design["simulations"], len(ranged), seed)
            sites = pd.DataFrame(cube, columns=[f"unit:{name}" for name in ranged])
            for name, places in zip(ranged, cube.T, strict=True):
                sites[name] = factors[name].from_unit(places)
            points = sites.merge(points, how="cross")
        points["point"] = range(len(points))
    fixed = {name: factor.value for name, factor in factors.items() if factor.value is not None}
    table = points.loc[points.index.repeat(replicates)].reset_index(drop=True).assign(**fixed)
    table = table.assign(sim=table.index, wave=0, replicate=table.groupby("point").cumcount())
    return table, sampler, factors


def _results(tables, sampler, factors, methods, **about):
    table = pd.concat(tables).sort_values("sim", kind="stable", ignore_index=True)
    about = About(
        sampler=sampler,
        factors=factors,
        methods=list(methods),
        planned_simulations=table["sim"].nunique(),
        settings={"methods": {method: {"use": "made_up"} for method in methods}, "folds": 10},
        code={"generator": "0123abcd"},
        versions={"dose": "0.1.0"},
        **about,
    )
    return Results(table, about)


def _fits(simulations, method, failed):
    return simulations.assign(
        method=method,
        status=np.where(failed, "error", "ok"),
        message=np.where(failed, "ValueError: <b>singular</b>", ""),
        warnings="",
        at_edge=pd.array([pd.NA] * len(failed), "boolean"),
        converged=pd.array(~np.asarray(failed), "boolean"),
        model_size=pd.array([pd.NA] * len(failed), "Int64"),
        true_size=pd.array([pd.NA] * len(failed), "Int64"),
        seconds=0.5,
    )


def build_results(design, methods, noise=0.1, metrics=None, seed=0, name="study"):
    """`methods` maps a name to its true score, as a function of the factors. NaN is a failure.

    A metric whose better direction is "higher" holds the scores' negatives.
    """
    metrics = metrics or {"mse": "lower"}
    simulations, sampler, factors = simulations_of(design, seed)
    rng = np.random.default_rng(seed)
    tables = []
    for method, truth in methods.items():
        score = truth(simulations) + noise * rng.normal(size=len(simulations))
        table = _fits(simulations, method, np.isnan(score)).assign(
            at_edge=pd.array(simulations["sim"] % 4 == 0, "boolean"),
            true_size=pd.array(simulations["sim"] * 7 % 2000, "Int64"),
        )
        table["tuning:lambda"] = np.where(table["at_edge"], 0.01, 0.3)
        for metric, better in metrics.items():
            table[metric] = -score if better == "higher" else score
        tables.append(table)
    return _results(tables, sampler, factors, methods, name=name, seed=seed, metrics=metrics)


def build_estimates(design, methods, truth=lambda at: 0.0 * at["sim"], seed=0):
    """A method maps the factors, the truth and a shared normal draw to the columns of `theta`.

    A row of NaN is a failure.
    """
    simulations, sampler, factors = simulations_of(design, seed)
    rng = np.random.default_rng(seed)
    at = simulations.assign(truth=truth(simulations), z=rng.normal(size=len(simulations)))
    tables = []
    for method, fit in methods.items():
        fields = pd.DataFrame(fit(at), index=at.index)
        table = _fits(simulations, method, fields.isna().all(axis=1))
        tables.append(table.join(fields.assign(truth=at["truth"]).add_suffix(":theta")))
    about = {"name": "study", "seed": seed, "metrics": {}, "estimands": ["theta"]}
    return _results(tables, sampler, factors, methods, **about)


@pytest.fixture(scope="session")
def make_results():
    return build_results


@pytest.fixture(scope="session")
def make_estimates():
    return build_estimates


@pytest.fixture(scope="session")
def crossing():
    """`steady` wins overall, `sloped` wins where x is below 0.3, and z changes nothing."""
    unit = {"range": [0, 1]}
    return build_results(
        {"simulations": 400, "factors": {"x": unit, "y": unit, "z": unit}},
        {
            "steady": lambda at: 1 + at["y"],
            "sloped": lambda at: 0.7 + at["y"] + at["x"],
            "poor": lambda at: 2 + at["y"] + 2 * at["x"] * at["y"],
        },
    )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    flags = [
        *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
    ]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a page alone, as a co-author would get it. It must not fetch, warn or fail."""
    troubles, contexts = [], []

    def note_request(request):
        if not request.url.startswith("data:") and not request.is_navigation_request():
            troubles.append(request.url)

    def open_one(path, width=1200, scripts=True):
        size = {"width": width, "height": 900}
        contexts.append(
            browser.new_context(viewport=size, java_script_enabled=scripts, offline=True)
        )
        page = contexts[-1].new_page()
        page.on("request", note_request)
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda said: said.type in ("log", "info") or troubles.append(said.text))
        page.goto(shutil.copy(path, tmp_path / "alone.html").as_uri())
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert troubles == []
