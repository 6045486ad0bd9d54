"""The user's factors, and the scenarios of sparsity and signal that stand for unstated ones."""

import math
from collections.abc import Mapping
from typing import Any

from dose.adviser.contest import Contest
from dose.adviser.features import FEWEST_ROWS, Features
from dose.adviser.paper import reproduction
from dose.adviser.question import as_count, as_number
from dose.errors import InputError, Obstacles
from dose.run.limits import MAX_CELLS, check_cells, check_values
from dose.seeds import stream

OF_FEATURES = ("n", "p", "rho")
_FACTORS = (*OF_FEATURES, "phi", "eta", "r2")
_FEW_EFFECTS, _MOST_TO_SELECT = 5, 45
_WEAK_AND_STRONG = (0.25, 0.8)
# Of the noise that the signal is added to: normal, logistic, or in the log of a time.
_NOISE_VARIANCE = {"continuous": 1.0, "binary": math.pi**2 / 3, "survival": math.pi**2 / 6}


def checked_factors(known: Mapping[str, Any], obstacles: Obstacles) -> dict[str, Any]:
    """Those that can be simulated, as numbers."""
    factors = {}
    for name, given in known.items():
        with obstacles.noting():
            factors[name] = _checked(name, given)
    if "eta" in known and "r2" in known:
        obstacles.append("eta and r2 both set the signal. Give one of them.")
    return factors


def _checked(name: str, given: Any) -> float:
    if name not in _FACTORS:
        mend = "For the kind of response, give --outcome." if name == "response" else ""
        raise InputError(f"There is no factor {name!r}. Use {', '.join(_FACTORS)}. {mend}".strip())
    if name in ("n", "p"):
        return as_count(name, given, FEWEST_ROWS if name == "n" else 1, MAX_CELLS // 2)
    value = as_number(name, given)
    check_values({name: (name, [value])})
    if name == "r2" and not 0 <= value < 1:
        raise InputError(f"r2: {value} is impossible. Keep r2 from 0 to below 1, as it is a share.")
    return value


class Scenarios:
    """Sparsities crossed with signals. Of n, p and rho, each data set draws those left open."""

    def __init__(self, features: Features, stated: Mapping[str, Any], contest: Contest) -> None:
        self._fixed, self._outcome = features.factors, contest.outcome
        is_real = "real" in features.generator.options
        unstated = [name for name in OF_FEATURES if name not in self._fixed and not is_real]
        ranges = reproduction().about.factors if unstated else {}
        self.open = {name: ranges[name] for name in unstated}
        least_p = self._ends("p")[0]
        self.largest = self._ends("n")[-1], self._ends("p")[-1]
        self.fewest_rows = self._ends("n")[0]
        if not is_real:
            check_cells("n and p", *self.largest)
        shares = [stated["phi"]] if "phi" in stated else _shares(least_p, contest.goal)
        signals = [{name: stated[name]} for name in ("eta", "r2") if name in stated]
        signals = signals or [{"r2": r2} for r2 in _WEAK_AND_STRONG]
        self._cells = [{"phi": phi} | signal for phi in shares for signal in signals]
        # If time allows only a few, let them be the strong signals, at both ends of sparsity.
        self.by_interest = sorted(
            range(len(self._cells)),
            key=lambda i: (-self._cells[i].get("r2", 0), self._cells[i]["phi"] in shares[1:-1]),
        )

    def __len__(self) -> int:
        return len(self._cells)

    def factors(self, scenario: int, replicate: int, seed: int) -> dict[str, Any]:
        """The generator's arguments for one data set."""
        factors = self._fixed | {
            name: factor.from_unit(stream(seed, name, scenario, replicate).random()).item()
            for name, factor in self.open.items()
        }
        cell = self._completed(self._cells[scenario], factors["p"])
        return factors | {"phi": cell["phi"], "eta": cell["eta"]}

    def described(self, scenario: int) -> dict[str, float]:
        cell = self._cells[scenario]
        return cell if "p" in self.open else self._completed(cell, self._fixed["p"])

    def _completed(self, cell: dict[str, float], p: int) -> dict[str, float]:
        """Effects have independent signs, so the signal's mean variance is their sum of squares."""
        effects = cell["phi"] * p
        variance = effects * math.pi / 2 / _NOISE_VARIANCE[self._outcome]  # at an eta of 1
        if "eta" in cell:
            eta = cell["eta"]
            r2 = _rounded(1 - 1 / (1 + variance * eta**2), 3)
        else:
            r2 = cell["r2"]
            eta = _rounded(math.sqrt(r2 / (1 - r2) / variance), 3) if effects else 0.0
        return {"effects": _rounded(effects, 2), "phi": cell["phi"], "r2": r2, "eta": eta}

    def _ends(self, name: str) -> list[Any]:
        return self.open[name].extremes() if name in self.open else [self._fixed[name]]


def _shares(p: int, goal: str) -> list[float]:
    """Few true effects, many, and their geometric mean."""
    few = min(_FEW_EFFECTS, max(p / 10, 1))
    many = max(min(p / 2, _MOST_TO_SELECT) if goal == "selection" else p / 2, few)
    return sorted({_rounded(count / p, 2) for count in (few, math.sqrt(few * many), many)})


def _rounded(value: float, digits: int) -> float:
    """So that a user who types what is shown gets the same scenario."""
    return float(f"{value:.{digits}g}")
