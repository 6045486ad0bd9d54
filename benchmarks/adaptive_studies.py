"""Studies with a known truth, whose waves are placed as the workflow places them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from dose.analysis.adaptive import next_wave
from dose.design.spec import Design
from dose.design.waves import build_wave
from dose.results import About, Results
from dose.seeds import stream

# From a row of factors per simulation to each method's columns of the results.
Draw = Callable[[pd.DataFrame, np.random.Generator], dict[str, dict[str, Any]]]


def run_study(design: dict, draw: Draw, seed: int, thresholds: dict | None = None) -> Results:
    checked, rng = Design(**design), stream(seed, "benchmark")
    settings = {"design": checked.model_dump(mode="json"), "thresholds": thresholds or {}}
    even, tables, results = [], [], None
    for wave in checked.waves(seed):
        scenarios = next_wave(results, wave) if wave.aim else build_wave(wave, even)
        even += [each for each in scenarios if not each.adaptive]
        points = pd.DataFrame(
            {"wave": each.wave, "point": each.point, "adaptive": each.adaptive, **each.factors}
            | {f"unit:{name}": place for name, place in each.unit.items()}
            for each in scenarios
        )
        at = points.loc[points.index.repeat([len(each.sims) for each in scenarios])]
        at = at.assign(sim=wave.sims, status="ok").reset_index(drop=True)
        fits = draw(at, rng)
        tables += [at.assign(method=method, **columns) for method, columns in fits.items()]
        table = pd.concat(tables).sort_values("sim", kind="stable", ignore_index=True)
        about = About(
            name="benchmark",
            seed=seed,
            sampler=checked.sampler,
            factors=checked.factors,
            methods=list(fits),
            metrics={"loss": "lower"} if "loss" in table else {},
            estimands=[] if "loss" in table else ["difference"],
            planned_simulations=wave.sims.stop,
            settings=settings,
            code={},
            versions={},
        )
        results = Results(table, about)
    return results


class Surface:
    """Each method's expected loss less the first method's, and the noise of one simulation."""

    def __init__(self, factors: int, *gaps: Callable, sd: Callable = lambda *x: 0.1) -> None:
        self.names, self._gaps, self._sd = [f"x{j}" for j in range(factors)], gaps, sd
        self.factors = {name: {"range": [0, 1]} for name in self.names}

    def truth(self, at: pd.DataFrame) -> np.ndarray:
        x = at[self.names].to_numpy().T
        return np.column_stack([np.zeros(len(at)), *(gap(*x) for gap in self._gaps)])

    def draw(self, at: pd.DataFrame, rng: np.random.Generator) -> dict[str, dict[str, Any]]:
        sd = self._sd(*at[self.names].to_numpy().T)
        return {f"m{j}": {"loss": rng.normal(own, sd)} for j, own in enumerate(self.truth(at).T)}


def _bump(width: float, *offsets: np.ndarray) -> np.ndarray:
    return np.exp(-sum(each**2 for each in offsets) / (2 * width**2))


def _sparse(n: np.ndarray, p: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """Near 1 where the true effects are few beside the rows, as in the paper's study."""
    return special.expit(-2 * np.log((0.02 + phi) * (0.1 + p) / (0.2 + n) / 0.15))


# The placement's settings were chosen on the first three alone.
SURFACES = {
    "curved border": Surface(2, lambda x, y: y - 0.5 - 0.25 * np.sin(5 * x)),
    "island": Surface(3, lambda x, y, z: 0.4 + 0.3 * z - 1.2 * _bump(0.2, x - 0.3, y - 0.6)),
    "sparse corner": Surface(
        5,
        lambda n, p, phi, eta, rho: 0.1 + 0.1 * rho - _sparse(n, p, phi) * (0.3 + eta),
        sd=lambda n, p, phi, eta, rho: 0.03 + 0.1 * _sparse(n, p, phi),
    ),
    "three methods": Surface(
        3, lambda x, y, z: 1.5 * x * (0.5 + z) - 0.5, lambda x, y, z: np.cos(3 * y) + 0.4 - 0.4 * x
    ),
    "cliff": Surface(4, lambda x, y, z, w: np.tanh(8 * (x + y * z - 0.9)) / 2 + 0.1 * w),
    "uneven noise": Surface(
        3, lambda x, y, z: np.sqrt(x) + y * z - 0.8, sd=lambda x, y, z: 0.02 + 0.4 * y**3
    ),
    "close race": Surface(3, lambda x, y, z: 0.1 * (x - y + z * z - 0.3)),
}


def t_tests(at: pd.DataFrame, rng: np.random.Generator) -> dict[str, dict[str, Any]]:
    """Student's test of two normal groups of n, from their mean difference and pooled variance."""
    n, difference = at["n"].to_numpy(), at["difference"].to_numpy()
    df = 2 * n - 2
    t = rng.normal(difference * np.sqrt(n / 2)) / np.sqrt(rng.chisquare(df) / df)
    p_value = 2 * special.stdtr(df, -abs(t))
    return {"Student": {"p_value:difference": p_value, "truth:difference": difference}}


def exact_n(difference: float, power: float = 0.8) -> float:
    """The size of each group at which the non-central t gives that power."""

    def shortfall(n: float) -> float:
        df, shift = 2 * n - 2, difference * np.sqrt(n / 2)
        limit = stats.t.ppf(0.975, df)
        return stats.nct.sf(limit, df, shift) + stats.nct.sf(limit, df, -shift) - power

    return optimize.brentq(shortfall, 2, 100 / difference**2)
