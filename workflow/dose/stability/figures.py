"""The figures of a stability study."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dose.report.figures.style import INK, PAGE_WIDTH, PALETTE, panels, wrapped
from dose.stability.wording import TITLES, title_of

_NAMED_PATHS = 6
_RELATIVE_RANGE = (-0.6, 1.8)  # a ratio to an estimate near zero can be anything


def _look(method: str, methods: list[str]) -> tuple[str, str]:
    """A colour and a marker. A built-in method has the same ones in every study."""
    place = list(dict.fromkeys([*TITLES, *methods])).index(method)
    return PALETTE[place % len(PALETTE)], "osD^vPX"[place % 7]


def paths_figure(method: str, described: dict[str, Any], shares: dict[str, float]) -> Figure:
    """Coefficient paths above the density of the lambda chosen, as the paper's Figures 1 and 2."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.9), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    lambdas = np.maximum(described["lambdas"], np.finfo(float).tiny)
    places = -np.log(lambdas)
    entry = {name: np.flatnonzero(path)[0] for name, path in described["paths"].items()}
    # A model is solved more tightly than the path, so it may hold a variable that the path lacks.
    drawn = [name for name in shares if name in entry]
    named = sorted(drawn, key=lambda name: (-shares[name], entry[name]))[:_NAMED_PATHS]
    for name, path in described["paths"].items():
        if name not in named:
            above.plot(places, path, color="#B5B5B5", linewidth=0.6)
    lines = [above.plot(places, described["paths"][name], linewidth=1.4)[0] for name in named]
    if lines:
        labels = [wrapped(name, 18) for name in named]
        figure.legend(lines, labels, title="Most often selected", loc="outside right upper")
    if described["relative"]:
        low, high = above.get_ylim()
        above.set_ylim(max(low, _RELATIVE_RANGE[0]), min(high, _RELATIVE_RANGE[1]))
    unit = "over unpenalised estimate" if described["relative"] else "per standard deviation"
    above.set(title=title_of(method), ylabel=f"Coefficient\n{unit}")

    _draw_density(below, places, np.array(described["times_chosen"]))
    for axes in (above, below):
        averaged = lambdas[described["lambdas"].index(described["averaged"]["lambda"])]
        axes.axvline(-np.log(averaged), color=INK, linestyle="--", linewidth=0.8)
        if described["unreached"]:
            axes.axvspan(places[-described["unreached"]], places[-1], color=INK, alpha=0.1, lw=0)
    return figure


def _draw_density(axes: Axes, places: np.ndarray, counts: np.ndarray) -> None:
    """A histogram with a bar for each lambda of the grid, hanging from the paths."""
    width = places[1] - places[0] if len(places) > 1 else 1.0
    axes.bar(places, counts / counts.sum() / width, width, color="#5F6B76", linewidth=0)
    axes.invert_yaxis()
    axes.set(
        xlabel="\N{MINUS SIGN}log \N{GREEK SMALL LETTER LAMDA}",
        ylabel="Density of\nthe value chosen",
    )


def sizes_figure(counts: pd.DataFrame) -> Figure:
    """The distribution of model size, a panel for each method."""
    methods = list(counts.columns[1:])
    figure, all_axes = panels(len(methods), min(len(methods), 4), 1.8, sharex=True, sharey=True)
    for axes, method in zip(all_axes, methods, strict=True):
        axes.bar(
            counts["n_selected"],
            counts[method] / counts[method].sum(),
            color=_look(method, methods)[0],
            linewidth=0,
        )
        axes.set_title(title_of(method))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    all_axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    all_axes[0].set_ylabel("Share of runs")
    figure.supxlabel("Variables selected")
    return figure


def frequencies_figure(shares: pd.DataFrame, threshold: float) -> Figure:
    """shares: a row per variable and a column per method."""
    figure = Figure(figsize=(PAGE_WIDTH, 1.2 + 0.19 * len(shares)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(shares))
    offsets = min(0.17, 0.8 / shares.shape[1]) * (
        np.arange(shares.shape[1]) - (shares.shape[1] - 1) / 2
    )
    methods = list(shares.columns)
    for method, offset in zip(methods, offsets, strict=True):
        style: dict = {
            "color": _look(method, methods)[0],
            "marker": _look(method, methods)[1],
            "label": title_of(method),
        }
        axes.plot(shares[method], rows + offset, linestyle="", markersize=3.5, **style)
    for row in rows[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color=INK, alpha=0.05, linewidth=0)
    axes.axvline(threshold, color=INK, linestyle="--", linewidth=0.8)
    axes.set_yticks(rows, [name if len(name) <= 30 else name[:29] + "…" for name in shares.index])
    axes.set(xlim=(-0.02, 1.02), ylim=(len(shares) - 0.5, -0.5), xlabel="Share of splits")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside upper center", ncols=4)
    return figure
