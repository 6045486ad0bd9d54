"""The winner map, and the map of where a method misses a target."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from dose.analysis.layout import Layout
from dose.analysis.summary import (
    ABOVE,
    ALL_FAIL,
    BELOW,
    CLEAR,
    MAP_CELLS,
    NOT_COVERED,
    TIED,
    TOO_CLOSE,
    UNSCORED,
)
from dose.report.figures.axes import label_factor
from dose.report.figures.style import GREY, INK, colours, panels, wrapped

UNDECIDED = {TOO_CLOSE: GREY, TIED: "#8C8C8C", ALL_FAIL: INK, UNSCORED: INK, NOT_COVERED: "white"}


def winner_map(layout: Layout, cells: pd.DataFrame) -> Figure:
    methods = layout.results.about.methods
    labels = [*(f"{wrapped(name)} wins" for name in methods), *UNDECIDED]
    ties = cells[cells["verdict"] == TIED]
    if len(tying := dict.fromkeys([*ties["leader"], *ties["rival"]])) == 2:
        labels[labels.index(TIED)] = wrapped("tie of " + " and ".join(tying))
    shades = np.array([to_rgb(each) for each in [*colours(len(methods)), *UNDECIDED.values()]])
    undecided = pd.Index(list(UNDECIDED)).get_indexer(cells["verdict"])
    leaders = pd.Index(methods).get_indexer(cells["leader"])
    cells = cells.assign(
        leaning=leaders,
        shade=np.where(cells["verdict"] == CLEAR, leaders, len(methods) + undecided),
    )

    maps = cells.groupby(["x_factor", "y_factor"], sort=False)
    height = 1.1 if not cells["y_factor"].iloc[0] else 2.2 if maps.ngroups > 1 else 3.4
    figure, axes = panels(maps.ngroups, height=height)
    for panel, (factors, grid) in zip(axes, maps, strict=True):
        picture = shades[grid.pivot(index="y_cell", columns="x_cell", values="shade").to_numpy()]
        panel.imshow(
            picture, origin="lower", extent=(0, 1, 0, 1), aspect="auto", interpolation="none"
        )
        close = grid[grid["verdict"] == TOO_CLOSE]
        panel.scatter(
            (close["x_cell"] + 0.5) / picture.shape[1],
            (close["y_cell"] + 0.5) / picture.shape[0],
            s=7,
            c=shades[close["leaning"]],
            linewidths=0,
        )
        _label(panel, layout, factors)
    handles: list[Artist] = [
        Patch(facecolor=shades[shade], edgecolor=INK, linewidth=0.4, label=labels[shade])
        for shade in np.unique(cells["shade"])
    ]
    handles += [
        Line2D(
            [],
            [],
            linestyle="",
            marker=".",
            color=shades[leader],
            label=f"leans to {wrapped(methods[leader])}",
        )
        for leader in np.unique(leaders[cells["verdict"] == TOO_CLOSE])
    ]
    columns = 4 if len(axes) > 1 else 2
    figure.set_figheight(figure.get_figheight() + 0.15 * ((len(handles) - 1) // columns))
    figure.legend(handles=handles, loc="outside upper center", ncols=columns)
    return figure


def target_map(layout: Layout, cells: pd.DataFrame, target: float, label: str) -> Figure:
    """A panel per method and pair of factors, coloured by the miss."""
    maps = cells.groupby(["method", "x_factor", "y_factor"], sort=False)
    figure, axes = panels(maps.ngroups, height=2.2 if cells["y_factor"].iloc[0] else 1.2)
    norm = CenteredNorm(target, (cells["value"] - target).abs().max())
    for panel, ((method, *factors), grid) in zip(axes, maps, strict=True):
        values = grid.pivot(index="y_cell", columns="x_cell", values="value").to_numpy(float)
        panel.set_facecolor(GREY)
        image = panel.imshow(
            values, "RdBu", norm, origin="lower", extent=(0, 1, 0, 1), aspect="auto",
            interpolation="none",
        )  # fmt: skip
        off = grid[grid["verdict"].isin([ABOVE, BELOW])]
        x, y = (off["x_cell"] + 0.5) / values.shape[1], (off["y_cell"] + 0.5) / values.shape[0]
        panel.scatter(x, y, s=5, c=INK, edgecolors="white", linewidths=0.3)
        panel.set_title(wrapped(method, 20), y=1)
        _label(panel, layout, factors)
    bar = figure.colorbar(image, ax=axes, label=wrapped(label), shrink=0.9)
    bar.ax.set_ylim(min(cells["value"].min(), target), max(cells["value"].max(), target))
    return figure


def _label(panel: Axes, layout: Layout, factors: list[str]) -> None:
    panel.spines[:].set_visible(True)
    for axis, name in zip((panel.xaxis, panel.yaxis), factors, strict=True):
        if name:
            label_factor(axis, layout.dimensions[name], layout.dimensions[name].bins(MAP_CELLS))
        else:
            axis.set_ticks([])
