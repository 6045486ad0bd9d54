"""Which figures a study calls for, the most telling first, and their captions."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dose.analysis.diagnostics import saturated
from dose.analysis.estimand import Estimand
from dose.analysis.layout import Layout
from dose.analysis.presentation import RATES, measure_title
from dose.analysis.responses import Response, responses
from dose.analysis.spec import MEASURES, Figures
from dose.analysis.summary import TIED, Summary
from dose.analysis.validity import add_estimands
from dose.report.figures import design, effects, maps, scenarios, scores, thresholds
from dose.report.figures.zip import MOST_INTERVALS, Zip
from dose.report.findings.wording import Quantity, listed
from dose.results import Results

_MOST_METHODS_IN_ALL_PAIRS = 4
_MAIN_MEASURES = ("coverage", "rejection", "bias", "empirical_se")
_PANELS_TO_SHARE = 56  # among the measures' line plots, or the metrics' means
_MOST_TARGET_PANELS = 6
_LINES_A_PANEL = 20  # that take as long to draw as the panel itself


class Planned(NamedTuple):
    names: tuple[str, ...]  # the kind of figure, then the metric and methods that it shows
    panels: float
    draw: Callable[[], Figure]
    caption: str


def plan_figures(results: Results, summary: Summary, settings: Figures) -> Iterator[Planned]:
    whole = Layout(results)
    layout = whole.even
    if not layout.by_scenario:
        add_estimands(whole, summary.settings, summary.bins[0])
    everything = settings.pairs != "auto"
    yield from _thresholds(whole, summary)
    yield from _maps(whole, summary)
    yield from _design(whole, summary)
    if layout.by_scenario and layout.dimensions:
        yield from _by_scenario(layout, summary, everything)
    elif layout.dimensions:
        yield from _means(layout, summary, everything)
    yield from _zips(layout, summary)
    # The paper's figures bin a hypercube. A factorial's scenarios have been shown one by one.
    for metric in (
        summary.metrics if everything or not (layout.by_scenario and layout.dimensions) else ()
    ):
        yield from _in_detail(layout, summary, metric, settings)


def _thresholds(layout: Layout, summary: Summary) -> Iterator[Planned]:
    for name, rows in summary.thresholds.dropna(subset="curve").groupby("threshold", sort=False):
        label = thresholds.label(summary, rows)
        yield Planned(
            ("threshold", name),
            len(thresholds.by_panel(rows)),
            partial(thresholds.threshold, layout, summary, rows),
            f"The expected {label}, with its 95% band ({thresholds.MOST_PANELS} settings at most). "
            "A dot marks each crossing of the dotted line, and a bar its interval.",
        )


def _design(whole: Layout, summary: Summary) -> Iterator[Planned]:
    layout = whole.even
    count = len(layout.dimensions)
    combinations = math.prod(len(each.values) for each in layout.dimensions.values())
    if layout.ranged or combinations > len(layout.firsts):  # a full factorial has nothing to show
        along = "each pair of factors" if count > 1 else "its one factor"
        caption = f"The design's points ({design.MOST_POINTS:,} at most) along {along}."
        caption += " Adaptive ones are orange, and have no part in the distances." * (
            whole is not layout
        )
        draw = partial(design.design, whole, summary.design.iloc[0])
        yield Planned(("design",), 1 + count / 2, draw, caption)
    if count and len(summary.failure_regions):
        draw = partial(design.failures, layout, summary.failure_regions, summary.bins[0])
        panels = count * (1 + summary.failures["method"].nunique() / _LINES_A_PANEL)
        yield Planned(("failures",), panels, draw, "Failure rates, ± one standard error.")


def _maps(layout: Layout, summary: Summary) -> Iterator[Planned]:
    for metric in summary.explored:
        name, axes = Quantity(summary, metric).name, ""
        if metric in summary.own_axes:
            axes = (
                " Its axes differ from the other maps', which lack the factor that matters most "
                f"here: {summary.own_axes[metric]}."
            )
        if len(cells := summary.of("winner_map", metric)):
            ties = " In a tie, the leaders were equal in every simulation nearby."
            ties = ties if (cells["verdict"] == TIED).any() else ""
            yield Planned(
                ("winner_map", metric),
                cells.groupby(["x_factor", "y_factor"]).ngroups,
                partial(maps.winner_map, layout, cells),
                f"The method with the best expected {name}, averaged over any factors not shown. "
                "A cell is too close to call unless the 95% interval of the lead over every other "
                f"method lies above zero; a dot then shows which way it leans.{ties}{axes}",
            )
        missed = summary.of("off_target", metric).sort_values("p_value")["method"].unique()
        cells = summary.of("target_map", metric)
        if len(cells := cells[cells["method"].isin(missed[:_MOST_TARGET_PANELS])]):
            pairs = cells.groupby(["x_factor", "y_factor"], sort=False).ngroup()
            cells = cells[pairs < _MOST_TARGET_PANELS // cells["method"].nunique()]
            target = layout.targets()[metric]
            yield Planned(
                ("target_map", metric),
                1 + cells.groupby(["method", "x_factor", "y_factor"]).ngroups,
                partial(maps.target_map, layout, cells, target, name),
                f"The expected {name} of methods that miss its target of {target:g}, averaged over "
                f"any factors not shown. Dots mark cells whose 95% interval misses it too.{axes}",
            )


def _means(layout: Layout, summary: Summary, everything: bool) -> Iterator[Planned]:
    for metric in summary.explored:
        if not (methods := layout.scores(metric).shape[1]):
            continue
        tests = summary.tests(metric).sort_values("effect_size", ascending=False)
        ranked = dict.fromkeys([*tests.query("with_factor == ''")["factor"], *layout.dimensions])
        most = None if everything else int(np.clip(_PANELS_TO_SHARE // len(summary.explored), 3, 6))
        factors = [name for name in layout.dimensions if name in list(ranked)[:most]]
        which = "each factor" if len(factors) == len(ranked) else "the strongest factors"
        label = Quantity(summary, metric).mean
        yield Planned(
            ("means", metric),
            len(factors) * (1 + methods / _LINES_A_PANEL),
            partial(effects.binned_means, layout, metric, label, factors, summary.bins[0]),
            f"The {label} in the bins of {which}, ± one standard error.",
        )


def _by_scenario(layout: Layout, summary: Summary, everything: bool) -> Iterator[Planned]:
    settings, shown = summary.settings, {}
    targets = {"coverage": settings.level, "bias_eliminated_coverage": settings.level}
    targets |= dict.fromkeys(["bias", "relative_bias", "model_se_error"], 0.0)
    for (estimand, measure), rows in summary.featured_performance().groupby(
        ["estimand", "measure"], sort=False
    ):
        built_in = bool(estimand) and measure in MEASURES
        if everything or not built_in or measure in _MAIN_MEASURES:
            target = targets.get(measure) if built_in else layout.targets().get(measure)
            if built_in and measure == "rejection" and f"size:{estimand}" in summary.aims:
                target = settings.size
            label = measure_title(summary, rows)
            names = tuple(name for name in (measure, estimand) if name)
            shown[names] = scenarios.Shown(rows, label, target, built_in and measure in RATES)
            if built_in and measure == "rejection" and target:
                shown |= _size_apart(layout, summary, estimand, shown[names])
    for names, each in shown.items():
        most = 24 if everything else np.clip(_PANELS_TO_SHARE // len(shown), 4, 12)
        lines = scenarios.Lines(layout, each, most)
        averaged = f", averaged over {listed(lines.averaged)}" if lines.averaged else ""
        panels = len(lines.filled) * (1 + len(summary.methods) / _LINES_A_PANEL)
        caption = f"The {each.label}{averaged}, ± one Monte Carlo standard error."
        yield Planned(("lines", *names), panels, lines.draw, caption)
    for names, each in shown.items() if 1 < len(layout.dimensions) <= scenarios.MOST_LOOPS else ():
        caption = f"The {each.label} in every scenario. The grey steps give the factors' levels."
        draw = partial(scenarios.nested_loop, layout, each)
        if names[0] != "size":
            yield Planned(("nested_loop", *names), 1, draw, caption)


def _size_apart(
    layout: Layout, summary: Summary, estimand: str, rejection: scenarios.Shown
) -> dict[tuple[str, ...], scenarios.Shown]:
    """On an axis that reaches the power, a size twice too large would hardly show."""
    is_null = Estimand(layout, estimand, summary.settings).under_null.any(axis=1)
    is_other = layout.finished.any(axis=1) & ~is_null
    rows = rejection.rows[~rejection.rows["point"].isin(layout.simulations["point"][is_other])]
    size = replace(rejection, rows=rows, label=f"size for {estimand}")
    return {("size", estimand): size} if 0 < len(rows) < len(rejection.rows) else {}


def _zips(layout: Layout, summary: Summary) -> Iterator[Planned]:
    for estimand in summary.featured:
        if f"coverage:{estimand}" in summary.aims:
            plot = Zip(layout, estimand, summary.settings)
            some = "" if plot.complete else ", where coverage is farthest from its level"
            yield Planned(
                ("zip", estimand),
                len(plot.scenarios) * len(plot.columns),
                plot.draw,
                f"Zip plot of the intervals for {estimand}{some} ({MOST_INTERVALS} at most, evenly "
                "by rank). With the right coverage, the colour changes at the dotted line. A zip "
                "that leans shows bias or skew.",
            )


def _in_detail(
    layout: Layout, summary: Summary, metric: str, settings: Figures
) -> Iterator[Planned]:
    """Pairs grow with the square of the methods, so with many only the winner's are drawn."""
    ranked = summary.of("scores", metric)["method"].tolist()
    every_pair = settings.pairs == "all" or (
        settings.pairs == "auto" and len(ranked) <= _MOST_METHODS_IN_ALL_PAIRS
    )
    shown = [
        response
        for response in responses(layout, metric)
        if (every_pair or not response.against or ranked[0] in (response.method, response.against))
        and not np.isnan(response.values()).all()
    ]
    pairs = [response for response in shown if response.against]
    if pairs:
        drawn = len(scores.drawn_simulations(layout, pairs))
        sample = f" A random {drawn:,} are drawn." if drawn < len(layout) else ""
        yield Planned(
            ("scatter", metric),
            len(pairs),
            partial(scores.scatter, layout, pairs),
            f"Each simulation's {metric} under two methods. The line marks equal scores, and the "
            "percentage is the share of simulations that the method on the vertical axis wins."
            + sample,
        )
    if shown:
        differences = ", and of its differences between methods" * bool(pairs)
        draw = partial(scores.distributions, shown)
        caption = f"The distribution of {metric}{differences}."
        yield Planned(("distributions", metric), len(shown), draw, caption)
    if pairs and (flags := saturated(layout)) is not None:
        yield Planned(
            ("sparsity", metric),
            len(pairs) + 1,
            partial(scores.sparsity, layout, pairs, flags),
            f"The {metric} of sparse and of saturated true models, and the true models' sizes.",
        )
    for response in shown if layout.dimensions else []:
        yield from _effects(layout, summary, response)


def _effects(layout: Layout, summary: Summary, response: Response) -> Iterator[Planned]:
    names = tuple(name for name in (response.metric, response.method, response.against) if name)
    subject, bins = f"{response.metric} of {response.name}", summary.bins[0]
    side = "Below" if layout.sign(response.metric) > 0 else "Above"
    zero = f" {side} the dotted line, {response.method} is better." if response.against else ""
    yield Planned(
        ("bins", *names),
        len(layout.dimensions),
        partial(effects.binned_boxes, layout, response, bins),
        f"The {subject} in each bin of each factor. The red line is the overall median.{zero}",
    )
    tests = summary.tests(response.metric)
    tests = tests[(tests["method"] == response.method) & (tests["against"] == response.against)]
    if len(chosen := effects.interactions_to_draw(tests)):
        yield Planned(
            ("interactions", *names),
            len(chosen),
            partial(effects.interaction_curves, layout, response, chosen, bins),
            f"The strongest interactions on the {subject}: means ± one standard error. "
            f"Parallel curves mean no interaction.{zero}",
        )
