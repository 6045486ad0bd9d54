"""Placing what a user knows within a study's design, or refusing to."""

import unicodedata
from collections.abc import Mapping

import numpy as np
import pandas as pd

from dose.adviser.matrix import measure_correlation
from dose.adviser.question import as_number
from dose.analysis.dimensions import show
from dose.analysis.layout import Layout
from dose.analysis.surrogate import covered
from dose.contracts import Scalar
from dose.errors import InputError, Obstacles

_REFUSAL = "Results are not extrapolated. Run a study that covers it, or simulate without them."


def measure(x: np.ndarray, layout: Layout, known: Mapping[str, Scalar]) -> dict[str, Scalar]:
    """Those of n, p and rho that the study has and the user did not state."""
    factors = layout.results.about.factors
    if not {"n", "p", "rho"} & factors.keys():
        raise InputError("A matrix gives n, p and rho, and this study has none of these factors.")
    if not {"n", "p", "rho"} & (factors.keys() - known.keys()):
        raise InputError("All that the matrix would give is stated already. Leave one of them out.")
    found: dict[str, Scalar] = {"n": x.shape[0], "p": x.shape[1]}
    if "rho" in factors and "rho" not in known:
        correlation = measure_correlation(x)
        ends = [float(end) for end in factors["rho"].extremes()]
        nearest = float(np.clip(correlation.rho, min(ends), max(ends)))
        # Data from the design's very edge would otherwise be refused half of the time.
        inside = correlation.low <= nearest <= correlation.high
        found["rho"] = nearest if inside else correlation.rho
    return {name: value for name, value in found.items() if name in factors and name not in known}


def locate(layout: Layout, known: Mapping[str, Scalar]) -> pd.DataFrame:
    """One row with the unit-scale place of each known factor that varies."""
    factors = layout.results.about.factors
    places, obstacles = {}, Obstacles()
    for name, given in known.items():
        with obstacles.noting():
            if name not in factors:
                raise InputError(f"The study has no factor {name!r}. It has {', '.join(factors)}.")
            value = _within_design(layout, name, given)
            if name in layout.dimensions:
                places[name] = layout.dimensions[name].place_of(value)
    obstacles.refuse()
    setting = pd.DataFrame(places, index=[0])
    if places and not covered(layout, setting)[0]:
        where = ", ".join(f"{name} = {known[name]}" for name in places)
        raise InputError(f"The study has no simulation near {where}. {_REFUSAL}")
    return setting


def _within_design(layout: Layout, name: str, given: Scalar) -> Scalar:
    dimension = layout.dimensions.get(name)
    values = dimension.values if dimension else layout.simulations[name].iloc[:1].tolist()
    if isinstance(values[0], str | bool):
        for level in values:
            if _as_read(level) == _as_read(given) or (
                isinstance(level, bool) and str(level).lower() == str(given).lower()
            ):
                return level
        levels = ", ".join(map(show, values))
        raise InputError(f"{name} = {given} is not among the study's levels: {levels}. {_REFUSAL}")
    number = as_number(name, given)
    low, high = (dimension and dimension.factor.range) or (float(values[0]), float(values[-1]))
    if not low <= number <= high:
        span = (
            f"is fixed at {show(low)}" if low == high else f"runs from {show(low)} to {show(high)}"
        )
        raise InputError(
            f"{name} = {number:g} lies outside the design, where it {span}. {_REFUSAL}"
        )
    return number


def _as_read(level: object) -> str:
    return unicodedata.normalize("NFC", str(level))
