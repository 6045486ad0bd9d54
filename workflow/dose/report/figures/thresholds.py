"""The curves behind a threshold, with their bands and crossings."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from dose.analysis.dimensions import Dimension
from dose.analysis.layout import Layout
from dose.analysis.summary import Summary
from dose.analysis.thresholds import spanned
from dose.report.figures.style import (
    INK,
    method_legend,
    method_styles,
    panels,
    plain_log_ticks,
    wrapped,
)
from dose.report.findings.thresholds import held_at
from dose.report.findings.wording import Quantity

MOST_PANELS = 12


def by_panel(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """One threshold's rows that have a curve, for each setting of the factors that are held."""
    rows = rows.dropna(subset="curve")
    titles = np.array([held_at(row) for row in rows.to_dict("records")], object)
    return list(rows.groupby(titles, sort=False))[:MOST_PANELS]


def label(summary: Summary, rows: pd.DataFrame) -> str:
    measure, rival = rows.iloc[0][["measure", "overtakes"]]
    name = Quantity(summary, measure).name
    return name if pd.isna(rival) else f"lead over {rival} in {name}"


def threshold(layout: Layout, summary: Summary, rows: pd.DataFrame) -> Figure:
    shown, styles, curves = by_panel(rows), method_styles(summary.methods), summary.threshold_curves
    figure, axes = panels(len(shown), height=2.3, sharey=True)
    first = rows.iloc[0]
    level = 0 if pd.isna(first["reaches"]) else first["reaches"]
    for panel, (title, own) in zip(axes, shown, strict=True):
        panel.axhline(level, color=INK, linestyle=":", linewidth=0.7)
        for (curve, method), found in own.groupby(["curve", "method"], sort=False):
            band, colour = curves[curves["curve"] == curve], styles[method]["color"]
            panel.fill_between(band["x"], band["low"], band["high"], color=colour, alpha=0.2, lw=0)
            panel.plot(band["x"], band["value"], color=colour)
            for each in found.dropna(subset=["value", "low", "high"], how="all").itertuples():
                ends = np.fmax(each.low, band["x"].min()), np.fmin(each.high, band["x"].max())
                panel.plot(ends, [level, level], color=colour, linewidth=2.5, solid_capstyle="butt")
                panel.plot(each.value, level, styles[method]["marker"], c=colour, ms=4, mec=INK)
        panel.set_title(wrapped(title, 36))
        _along(panel, layout.dimensions[first["factor"]])
    for panel in axes[::3]:
        panel.set_ylabel(wrapped(label(summary, rows), 34))
    method_legend(figure, {method: styles[method] for method in rows["method"].unique()})
    return figure


def _along(panel: Axes, dimension: Dimension) -> None:
    panel.set_xlabel(wrapped(dimension.name))
    factor = spanned(dimension)
    if factor.log and factor.range and (span := factor.range[1] / factor.range[0]) >= 5:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span <= 100 else (1,)))
        plain_log_ticks(panel.xaxis)
