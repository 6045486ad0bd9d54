"""Adaptive waves beside space-filling ones on known surfaces, and thresholds beside a grid."""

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

EVEN = (300, 600, 1200)
ADAPTIVE = {
    "200 + 100": [200, {"adaptive": 100}],
    "100 + 4 x 50": [100, *[{"adaptive": 50}] * 4],
}
ERRORS = ["wrong", "regret", "rmse"]

DIFFERENCES = (0.3, 0.5, 0.8, 1.2)
SIZES = {"range": [5, 400], "integer": True, "log": True}
GRID = {"levels": [5, 10, 20, 30, 50, 75, 100, 150, 250, 400]}
AIMED = {"adaptive": 20, "aim": "n"}
SEARCHES = {  # each with its simulations
    "grid, 2,000": {"n": GRID, "replicates": 200},
    "grid, 8,000": {"n": GRID, "replicates": 800},
    "hypercube, 2,000": {"n": SIZES, "replicates": 20, "simulations": 100},
    "adaptive, 2,000": {"n": SIZES, "replicates": 20, "simulations": [20, *[AIMED] * 4]},
}


def map_errors(surface: Surface, simulations: object, seed: int) -> dict[str, float]:
    """Over the whole space: the share given the wrong winner, what that loses, and the gaps."""
    factors = {name: {"range": [0, 1]} for name in surface.names}
    layout = Layout(run_study({"simulations": simulations, "factors": factors}, surface.draw, seed))
    at = pd.DataFrame(qmc.Sobol(len(factors), seed=0).random(4096), columns=surface.names)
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
        errors = pd.DataFrame(
            pd.DataFrame(map_errors(surface, waves, seed) for seed in seeds).mean().rename(label)
            for label, waves in designs.items()
        )
        for design, error in product(ADAPTIVE, ERRORS):
            errors.loc[design, f"worth_{error}"] = worth(errors, design, error)
        print(f"\n{name}, {len(surface.names)} factors, {len(seeds)} seeds")
        print(errors.to_string(float_format="{:.3g}".format, na_rep=""), flush=True)


def threshold_errors(search: dict, difference: float, seed: int) -> dict[str, float]:
    """Relative to the closed form. Whole numbers are set against the least whole number."""
    design = dict(search)
    design["factors"] = {"n": design.pop("n"), "difference": {"value": difference}}
    aim = {"n": {"factor": "n", "measure": "power", "reaches": 0.8}}
    layout = Layout(run_study(design, t_tests, seed, aim))
    found = threshold_tables(layout, Analysis())[0].iloc[0]
    truth = np.ceil(exact_n(difference)) if layout.sampled else exact_n(difference)
    return {
        "found": found["outcome"] == "crosses",
        "held": not (found["low"] > truth or found["high"] < truth),
        "bias": found["value"] / truth - 1,
        "rmse": (found["value"] / truth - 1) ** 2,
        "width": (found["high"] - found["low"]) / truth,
    }


def thresholds(seeds: range) -> None:
    cases = list(product(DIFFERENCES, seeds))
    errors = pd.DataFrame(
        pd.DataFrame(
            threshold_errors(search, difference, len(cases) * seeds[0] + number)
            for number, (difference, _) in enumerate(cases)
        )
        .mean()
        .rename(label)
        for label, search in SEARCHES.items()
    )
    errors["rmse"] **= 0.5
    print(f"\nThe n at which a t test's power is 0.8, in {len(cases)} studies of each design")
    print(errors.to_string(float_format="{:.3f}".format))


def main(full: bool, seed: int) -> None:
    maps(range(seed, seed + (12 if full else 2)))
    thresholds(range(seed, seed + (100 if full else 10)))


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
