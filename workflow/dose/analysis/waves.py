"""What the waves of a study with an adaptive one aimed at, and what they cost."""

import numpy as np
import pandas as pd

from dose.analysis.layout import Layout
from dose.design.adaptive import is_positive
from dose.errors import InputError
from dose.wording import listing

_COLUMNS = ["wave", "kind", "aim", "points", "simulations", "failed_fits", "seconds_each"]
_LEAST_POWER = 0.25


def aimed_metric(layout: Layout, aim: str | None) -> str:
    """By default the study's first or, without one, the first measure that has a winner."""
    if aim is None:
        found = [*layout.results.about.metrics, *layout.directed(), *layout.aims]
    else:
        kinds = ("power", "rejection") if aim in ("power", "rejection") else (aim,)
        found = [name for name in layout.aims if name == aim or name.partition(":")[0] in kinds]
    if not found:
        raise InputError(
            f"design.simulations: the adaptive wave has no {aim or 'score'} to aim at. The "
            f"methods' results give: {listing(layout.aims) or 'nothing'}."
        )
    return found[0]


def wave_table(layout: Layout) -> pd.DataFrame:
    """Empty unless a wave is adaptive. `layout` has its estimands' metrics."""
    settings, rows = layout.results.about.settings, []
    waves = layout.simulations["wave"].to_numpy()
    for wave in np.unique(waves) if layout.adaptive.any() else ():
        own, kind, aim = waves == wave, "space-filling", ""
        if layout.adaptive[own].any():
            kind, aim = "adaptive", settings["design"]["simulations"][wave]["aim"]
            aim = aim if aim in settings.get("thresholds", ()) else aimed_metric(layout, aim)
        counts = len(np.unique(layout.points[own])), own.sum(), (~layout.finished[own]).sum()
        rows.append([wave, kind, aim, *counts, _seconds(layout)[own].mean()])
    return pd.DataFrame(rows, columns=_COLUMNS)


def measured_cost(layout: Layout) -> dict[str, float]:
    """The powers of the factors that the measured times follow, as an adaptive wave's `cost`."""
    names = [each.name for each in layout.ranged if is_positive(each.factor)]
    seconds = _seconds(layout)
    timed = layout.finished.all(axis=1) & (seconds > 0)
    if not layout.adaptive.any() or timed.sum() < 10 * (len(names) + 1):
        return {}
    logs = np.log(layout.simulations[names].to_numpy(float)[timed])
    powers = np.linalg.lstsq(logs - logs.mean(axis=0), np.log(seconds[timed]))[0]
    # A factor that spans little can have a large power by chance, and changes the cost little.
    matters = (abs(powers) >= _LEAST_POWER) & (abs(powers) * np.ptp(logs, axis=0) > np.log(2))
    return {names[j]: round(float(powers[j]), 1) for j in np.flatnonzero(matters)}


def _seconds(layout: Layout) -> np.ndarray:
    return np.nansum(layout.by_method("seconds"), axis=1)
