"""The design itself, and the failure rates over it."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from dose.analysis.diagnostics import hypercube
from dose.analysis.dimensions import Dimension, show
from dose.analysis.layout import Layout
from dose.design.quality import nearest_distances
from dose.report.figures.axes import centres, columns_for, label_factor
from dose.report.figures.style import (
    GREY,
    PAGE_WIDTH,
    PALETTE,
    dots,
    method_legend,
    method_styles,
    panels,
    wrapped,
)

_TILE = 1.2  # from one projection to the next, each being 1 wide
MOST_POINTS = 2_000  # more would fill a projection with ink


def design(layout: Layout, measures: pd.Series) -> Figure:
    """The points seen along each pair of factors, and the distances between neighbours."""
    count = len(layout.dimensions)
    beside = bool(layout.ranged) and count < 5  # with more factors, the empty corner has room
    side = PAGE_WIDTH * min(1, 0.3 + 0.09 * count)
    figure = Figure(figsize=(side + 2.4 * beside, side * 0.95), layout="constrained")
    grid = figure.add_gridspec(1, 1 + beside, width_ratios=[side, 2.4][: 1 + beside])
    panel = figure.add_subplot(grid[0])
    if count > 1:
        _projections(panel, layout)
    else:
        (only,) = layout.dimensions.values()
        bins = only.bins(20)
        for codes, colour in ((bins.codes, PALETTE[1]), (bins.codes[~layout.adaptive], PALETTE[0])):
            counts = np.bincount(codes, minlength=len(bins.labels))
            panel.bar(centres(bins), counts, width=0.8 / len(counts), color=colour, linewidth=0)
        panel.set_ylabel("simulations")
        label_factor(panel.xaxis, only, bins)
    if layout.ranged:
        other = figure.add_subplot(grid[1]) if beside else panel.inset_axes((0.66, 0.76, 0.32, 0.2))
        other.set_box_aspect(0.7)
        distances = nearest_distances(hypercube(layout.even))
        other.stairs(*np.histogram(distances, 40, (0, 1.2 * distances.max())), fill=True)
        other.set(xlabel="distance to the nearest point", ylabel="points")
        other.set_title(f"mindist {measures['mindist']:.3g}, coverage {measures['coverage']:.3g}")
    return figure


def _projections(panel: Axes, layout: Layout) -> None:
    """A lower triangle of tiles on one pair of axes, which draws far faster than a panel each."""
    dimensions = list(layout.dimensions.values())
    # Many factors make small tiles, which fewer points fill.
    most = MOST_POINTS if len(dimensions) <= 8 else MOST_POINTS // 5
    rows = np.random.default_rng(0).permutation(layout.firsts)[:most]
    adaptive = layout.adaptive[rows]
    for column, row in combinations(range(len(dimensions)), 2):
        left, bottom = _TILE * column, -_TILE * row
        panel.add_patch(Rectangle((left, bottom), 1, 1, fill=False, color=GREY, linewidth=0.6))
        x, y = left + dimensions[column].places[rows], bottom + dimensions[row].places[rows]
        for is_adaptive in np.unique(adaptive):
            own = adaptive == is_adaptive
            marks = dots(panel, x[own], y[own], PALETTE[int(is_adaptive)])
            marks.set_markersize(marks.get_markersize() * min(1, 4 / len(dimensions)))
    for axis, shown, step, start in (
        (panel.xaxis, dimensions[:-1], _TILE, 0),
        (panel.yaxis, dimensions[1:], -_TILE, -_TILE),
    ):
        origins = start + step * np.arange(len(shown))
        ends = [wrapped(show(end), 10) for dimension in shown for end in _ends(dimension)]
        axis.set_ticks(np.add.outer(origins, [0, 1]).ravel(), ends, fontsize=6)
        names = [wrapped(each.name, 14 if len(shown) < 6 else 10) for each in shown]
        axis.set_ticks(origins + 0.5, names, minor=True)
    panel.tick_params(which="minor", length=0, pad=26, labelsize=8)
    panel.tick_params(axis="x", which="major", labelrotation=90)
    panel.spines[:].set_visible(False)
    panel.margins(0.02)


def _ends(dimension: Dimension) -> tuple:
    return dimension.factor.range or (dimension.values[0], dimension.values[-1])


def failures(layout: Layout, regions: pd.DataFrame, bins: int) -> Figure:
    """A panel per factor, with a curve per method that ever failed."""
    count = len(layout.dimensions)
    figure, axes = panels(count, columns_for(count), height=1.8, sharey=True)
    styles = method_styles(layout.results.about.methods)
    for panel, (name, dimension) in zip(axes, layout.dimensions.items(), strict=True):
        binned = dimension.bins(bins)
        for method, rates in regions[regions["factor"] == name].groupby("method", sort=False):
            panel.errorbar(
                centres(binned)[rates["bin"] - 1],
                rates["rate"],
                rates["se"],
                elinewidth=0.7,
                **styles[method],
            )
        label_factor(panel.xaxis, dimension, binned)
    axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[0].set_ylabel("failed fits")
    method_legend(figure, {method: styles[method] for method in regions["method"].unique()})
    return figure
