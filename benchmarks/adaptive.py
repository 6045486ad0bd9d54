"""Adaptive waves beside space-filling ones on known surfaces, and thresholds beside a grid."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks import options
from benchmarks.adaptive_studies import SURFACES, Surface, exact_n, run_study, t_tests
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.surrogate import CRITICAL_T, Surrogate
from dose.analysis.thresholds import threshold_tables
from dose.results import Results

EVEN = (300, 600, 1200)
ADAPTIVE = {
    "200 + 100": [200, {"adaptive": 100}],
    "100 + 4 x 50": [100, *[{"adaptive": 50}] * 4],
}
ERRORS = ["wrong", "regret", "rmse"]

DIFFERENCES = (0.3, 0.4, 0.5, 0.7)
SIZES = {"range": [5, 400], "integer": True, "log": True}
GRID = {"levels": [5, 10, 20, 30, 50, 75, 100, 150, 250, 400]}
AIMED = {"adaptive": 20, "aim": "t"}
SEARCHES = {  # each with its simulations
    "grid, 2,000": (GRID, {"replicates": 200}),
    "grid, 8,000": (GRID, {"replicates": 800}),
    "hypercube, 2,000": (SIZES, {"replicates": 20, "simulations": 100}),
    "adaptive, 2,000": (
        SIZES,
        {"replicates": 20, "simulations": [20, AIMED, AIMED | {"adaptive": 60}]},
    ),
    "adaptive, 300": (SIZES, {"simulations": [200, AIMED | {"adaptive": 100}]}),
}
RACES = {"hypercube, 300": 300, "adaptive, 300": [100, *[AIMED | {"adaptive": 100}] * 2]}


def map_errors(surface: Surface, simulations: object, seed: int) -> dict[str, float]:
    """Over the whole space: the share given the wrong winner, what that loses, and the gaps."""
    design = {"simulations": simulations, "factors": surface.factors}
    layout = Layout(run_study(design, surface.draw, seed))
    at = pd.DataFrame(qmc.Sobol(len(surface.names), seed=0).random(4096), columns=surface.names)
    expected = Surrogate(layout, layout.losses("loss"), relative=True).predict(at)
    truth, gaps = surface.truth(at), expected.less(np.zeros(len(at), int))
    regret = truth[np.arange(len(at)), gaps.mean.argmin(axis=1)] - truth.min(axis=1)
    misses = (gaps.mean - truth)[:, 1:]
    held = abs(misses) <= CRITICAL_T * gaps.se[:, 1:]
    closest = np.argsort(np.diff(np.sort(truth))[:, 0])[: len(at) // 10]
    return {
        "wrong": np.mean(regret > 0),
        "regret": regret.mean(),
        "rmse": np.sqrt(np.mean(misses**2)),
        "held": held.mean(),
        "held_near_ties": held[closest].mean(),
    }


def worth(errors: pd.DataFrame, design: str, error: str) -> float:
    """The space-filling simulations that give this design's error, over its own number."""
    slope, start = np.polyfit(np.log(EVEN), np.log(errors.loc[list(map(str, EVEN)), error]), 1)
    return np.exp((np.log(errors.loc[design, error]) - start) / slope) / EVEN[0]


def maps(seeds: range) -> None:
    designs = {str(size): size for size in EVEN} | ADAPTIVE
    for name, surface in SURFACES.items():
        trials = {label: partial(map_errors, surface, waves) for label, waves in designs.items()}
        errors = _means(trials, seeds)
        for design, error in product(ADAPTIVE, ERRORS):
            errors.loc[design, f"worth_{error}"] = worth(errors, design, error)
        print(f"\n{name}, {len(surface.names)} factors, {len(seeds)} seeds")
        print(errors.to_string(float_format="{:.3g}".format, na_rep=""), flush=True)


def threshold_errors(results: Results, truth: float) -> dict[str, float]:
    """Relative to the truth. A bound beyond the range holds it."""
    found = threshold_tables(Layout(results), Analysis())[0].iloc[0]
    return {
        "found": found["outcome"] == "crosses",
        "held": found["outcome"] in ("crosses", "unsure")
        and not (found["low"] > truth or found["high"] < truth),
        "bias": found["value"] / truth - 1,
        "rmse": (found["value"] / truth - 1) ** 2,
        "width": (found["high"] - found["low"]) / truth,
    }


def sample_size(n: dict, design: dict, seed: int) -> dict[str, float]:
    """A grid is also read as by eye, along straight lines between its rejection rates."""
    difference = DIFFERENCES[seed % len(DIFFERENCES)]
    design = design | {"factors": {"n": n, "difference": {"value": difference}}}
    power = {"t": {"factor": "n", "measure": "power", "reaches": 0.8}}
    results, truth = run_study(design, t_tests, seed, power), exact_n(difference)
    if "range" in n:
        return threshold_errors(results, np.ceil(truth))
    rates = (results.table["p_value:difference"] <= 0.05).groupby(results.table["n"]).mean()
    by_lines = np.exp(np.interp(0.8, rates.cummax(), np.log(rates.index)))
    return threshold_errors(results, truth) | {"rmse_by_lines": (by_lines / truth - 1) ** 2}


def overtaking(simulations: object, seed: int) -> dict[str, float]:
    """Averaged over the other two factors, the gap is sqrt(x0) - 0.55."""
    surface, lead = SURFACES["uneven noise"], {"t": {"factor": "x0", "overtakes": "m0"}}
    design = {"simulations": simulations, "factors": surface.factors}
    return threshold_errors(run_study(design, surface.draw, seed, lead), 0.55**2)


def thresholds(title: str, trials: dict[str, Callable], seeds: range) -> None:
    errors = _means(trials, seeds)
    errors[errors.filter(like="rmse").columns] **= 0.5
    print(f"\n{title}, {len(seeds)} seeds")
    print(errors.to_string(float_format="{:.3f}".format, na_rep=""), flush=True)


def _means(trials: dict[str, Callable], seeds: range) -> pd.DataFrame:
    return pd.DataFrame(
        pd.DataFrame(map(trial, seeds)).mean().rename(label) for label, trial in trials.items()
    )


def main(full: bool, seed: int) -> None:
    maps(range(seed, seed + (16 if full else 2)))
    sizes = {label: partial(sample_size, *search) for label, search in SEARCHES.items()}
    thresholds("The n for a power of 0.8", sizes, range(seed, seed + (400 if full else 20)))
    races = {label: partial(overtaking, waves) for label, waves in RACES.items()}
    thresholds("Where a method overtakes", races, range(seed, seed + (100 if full else 10)))


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
