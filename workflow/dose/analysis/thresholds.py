"""The value of a factor at which a measure reaches a level, or one method overtakes another."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from dose.analysis.averages import ratio
from dose.analysis.crossings import Crossing, crossings
from dose.analysis.dimensions import Dimension
from dose.analysis.estimand import Estimand
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.summary import MOSTLY_FAILS, NOT_COVERED
from dose.analysis.surrogate import CRITICAL_T, Surrogate, can_be_modelled
from dose.analysis.threshold_spec import MEAN_MEASURES, Threshold
from dose.contracts import Scalar
from dose.design.adaptive import is_positive
from dose.design.factors import Factor
from dose.errors import InputError
from dose.results import About, Results
from dose.wording import listing

AT = "at:"  # starts the column of a factor that is held
_COLUMNS = ["threshold", "measure", "reaches", "method", "overtakes", "factor"]
_CURVE_COLUMNS = ["curve", "x", "value", "low", "high"]
_STEPS = 161


class Curve(NamedTuple):
    column: int  # of the model
    held: dict[str, Scalar]
    settings: pd.DataFrame  # places along the threshold's factor


def thresholds_of(about: About) -> dict[str, Threshold]:
    return {name: Threshold(**own) for name, own in about.settings.get("thresholds", {}).items()}


class Curves:
    """Each method's measure less the level, or its lead over the other, along the factor."""

    def __init__(self, layout: Layout, threshold: Threshold, settings: Analysis) -> None:
        """`layout` has its estimands' metrics."""
        self.threshold, methods = threshold, layout.results.about.methods
        self.measure, scores = _measure(layout, threshold, settings)
        self.methods = threshold.methods(methods)
        self.gaps = scores[:, pd.Index(methods).get_indexer(self.methods)]
        if threshold.overtakes is None:
            self.gaps -= threshold.reaches
        else:
            self.gaps -= scores[:, [methods.index(threshold.overtakes)]]
            better = layout.aims.get(self.measure) or MEAN_MEASURES.get(threshold.measure or "")
            self.gaps *= 1 if better == "higher" else -1
        self.is_modelled = can_be_modelled(layout) and threshold.factor in layout.dimensions
        self.layout = _with_range(layout, threshold.factor) if self.is_modelled else layout
        self.factor = self.layout.results.about.factors[threshold.factor]

    def __iter__(self) -> Iterator[Curve]:
        """None for a level that partial results lack."""
        along, dimensions = self.threshold.factor, self.layout.dimensions
        held = self.threshold.held(self.layout.results.about.factors)
        held = {
            name: [value for value in held[name] if each.factor.range or value in each.values]
            for name, each in dimensions.items()
            if name in held
        }
        places = self.factor.to_unit(self.values())
        for values in product(*held.values()):
            at = dict(zip(held, values, strict=True))
            others = {name: dimensions[name].place_of(value) for name, value in at.items()}
            for column in range(len(self.methods)):
                yield Curve(column, at, pd.DataFrame({along: places} | others))

    def values(self) -> np.ndarray:
        return np.unique(self.factor.from_unit(np.linspace(0, 1, _STEPS)))


def threshold_tables(layout: Layout, settings: Analysis) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per crossing, and the curves behind them. `curve` joins the two."""
    rows: list[dict] = []
    bands: list[pd.DataFrame] = []
    for name, threshold in thresholds_of(layout.results.about).items():
        curves, nothing = Curves(layout, threshold, settings), Crossing(NOT_COVERED)._asdict()
        about = threshold.model_dump(include=set(_COLUMNS))
        about |= {"threshold": name, "measure": curves.measure}
        if not curves.is_modelled:
            rows += [about | {"method": method} | nothing for method in curves.methods]
            continue
        for curve, x, mean, reach in _bands(curves):
            own = about | {"method": curves.methods[curve.column]}
            own |= {AT + factor: value for factor, value in curve.held.items()}
            if len(x) < 2:
                rows.append(own | nothing)
                continue
            found = (_rounded(each, curves.factor) for each in crossings(x, mean, reach))
            rows += [own | each._asdict() | {"curve": len(bands)} for each in found]
            possible = np.nanmin(curves.gaps), np.nanmax(curves.gaps)
            lines = np.clip([mean, mean - reach, mean + reach], *possible)
            band = [len(bands), x, *(lines + (threshold.reaches or 0))]
            bands.append(pd.DataFrame(dict(zip(_CURVE_COLUMNS, band, strict=True))))
    held = dict.fromkeys(column for row in rows for column in row if column.startswith(AT))
    table = pd.DataFrame(rows, columns=[*_COLUMNS, *held, *Crossing._fields, "curve"])
    return table, pd.concat(bands) if bands else pd.DataFrame(columns=_CURVE_COLUMNS)


def _bands(curves: Curves) -> Iterator[tuple[Curve, np.ndarray, np.ndarray, np.ndarray]]:
    """Where most fits give a value: the factor, the mean and half its 95% interval's width."""
    # Smoothed even at a grid's own levels, or the curve would jump there.
    model = Surrogate(curves.layout, curves.gaps).smoothed
    lacking = Surrogate(curves.layout, 1.0 * np.isnan(curves.gaps)).smoothed
    for curve in curves:
        (means, covariance), j = model.predict(curve.settings), curve.column
        variance = covariance[:, j, j]
        if len(before := np.flatnonzero(np.diff(means[:, j] > 0))):
            # The surrogate widens its errors where it may have smoothed a crease, and so on the
            # flanks of a cluster of points. Only the widening at a crossing bears on that.
            plain = model.joint(curve.settings, np.eye(means.shape[1])[j])[1].diagonal()
            most = np.fmax.reduce(ratio(variance, plain)[[*before, *before + 1]], initial=1)
            variance = np.minimum(variance, most * plain).clip(0)
        kept = lacking.predict(curve.settings)[0][:, j] <= MOSTLY_FAILS
        yield curve, curves.values()[kept], means[kept, j], CRITICAL_T * np.sqrt(variance[kept])


def _rounded(crossing: Crossing, factor: Factor) -> Crossing:
    """Of whole numbers, the first that is past the crossing."""
    return Crossing(*crossing[:2], *np.ceil(crossing[2:])) if factor.integer else crossing


def _measure(layout: Layout, threshold: Threshold, settings: Analysis) -> tuple[str, np.ndarray]:
    """Its name, and its values as simulations x methods."""
    about = layout.results.about
    name = measure = threshold.measure or next(iter(about.metrics), "mse")
    if measure not in about.metrics:
        estimand = _estimand(layout, threshold, measure)
        name = f"{measure}:{estimand}"
        if measure in ("power", "rejection"):  # the layout's lack the null, and liberal tests
            return name, Estimand(layout, estimand, settings).rejected
    scores = layout.scores(name) if name in layout.aims else pd.DataFrame(index=layout.sims)
    return name, scores.reindex(columns=about.methods).to_numpy(float)


def _estimand(layout: Layout, threshold: Threshold, measure: str) -> str:
    known = layout.results.about.estimands
    if threshold.estimand in known or (threshold.estimand is None and len(known) == 1):
        return threshold.estimand or known[0]
    if not layout.finished.any():
        return ""  # the failures are what the user needs to see
    if not known:
        raise InputError(f"thresholds: the results have no {measure}. Name another `measure`.")
    raise InputError(f"thresholds: say whose {measure} it is. `estimand` may be {listing(known)}.")


def spanned(dimension: Dimension) -> Factor:
    """Levels become the range that they span, on a log scale if that spaces them more evenly."""
    if dimension.factor.range:
        return dimension.factor
    levels = np.array(dimension.values, float)
    logs = (False, True) if is_positive(dimension.factor) else (False,)
    scales = [Factor(range=(levels[0], levels[-1]), log=log) for log in logs]
    return min(scales, key=lambda each: np.diff(each.to_unit(levels)).max().round(9))


def _with_range(layout: Layout, name: str) -> Layout:
    """So that the surrogate can speak of what lies between a factor's levels."""
    table, about = layout.results.table, layout.results.about
    if about.factors[name].range:
        return layout
    factor = spanned(layout.dimensions[name])
    changes = {"factors": about.factors | {name: factor}}
    about = about.model_copy(update=changes if layout.sampled else changes | {"sampler": "table"})
    return Layout(Results(table.assign(**{f"unit:{name}": factor.to_unit(table[name])}), about))
