"""The analyse step: from a results table to the summary and its tables."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from dose.analysis import comparisons, diagnostics, problems
from dose.analysis.atlas.build import Atlas
from dose.analysis.effects import effect_tables
from dose.analysis.layout import Layout
from dose.analysis.maps import choose_axes
from dose.analysis.measures import performance_table
from dose.analysis.own_measures import Measure
from dose.analysis.scenarios import Scenarios
from dose.analysis.spec import Analysis, refuse_without_estimands
from dose.analysis.summary import Summary, partial_note
from dose.analysis.surrogate import can_be_modelled
from dose.analysis.tables import write_tables
from dose.analysis.thresholds import threshold_tables
from dose.analysis.validity import add_estimands
from dose.analysis.value_map import TARGET_COLUMNS, ValueMap
from dose.analysis.waves import measured_cost, wave_table
from dose.analysis.winner_map import MAP_COLUMNS, VALIDATION_COLUMNS, WinnerMap
from dose.errors import InputError
from dose.results import Results, read_results
from dose.run.measures import callable_measures
from dose.run.settings import Measures

_MOST_FEATURED = 5


def analyse(
    results: Results, settings: Analysis, measures: Mapping[str, Measure] | None = None
) -> Summary:
    if results.table.empty:
        raise InputError("No simulation has finished, so there is nothing to analyse yet.")
    whole = Layout(results)  # for models. Means and tests need an even design
    layout = whole.even
    _check_use(settings, whole)
    performance = performance_table(layout, settings, measures)
    counts = settings.bin_counts(int(layout.sites.max()) + 1, len(layout.ranged))
    counts = counts if layout.ranged else counts[:1]
    missed = add_estimands(whole, settings, counts[0])
    # Scenario by scenario, an estimand's measures say all that tests and a model could.
    featured = _featured(results.about.estimands, missed)
    own = results.about.metrics
    charted = [name for name in layout.aims if name in own or name.partition(":")[2] in featured]
    explored = [name for name in charted if name in own or not layout.by_scenario]
    effects, untested = effect_tables(layout, counts, settings.permutations, explored)
    axes, own_axes = choose_axes(layout, effects[effects["bins"] == counts[0]])

    shown = {
        metric: [own_axes[metric], *axes[:2]] if metric in own_axes else axes
        for metric in (charted if can_be_modelled(whole) else ())
        if layout.scores(metric).shape[1]
    }
    atlas = Atlas(whole, shown, effects[effects["bins"] == counts[0]])
    winners, validations, targets = [], [], []
    for metric in shown:
        if metric in layout.directed() and layout.scores(metric).shape[1] > 1:
            atlas.offer(model := WinnerMap(whole, metric))
            if metric in explored:
                winners += model.panels(shown[metric])
                validations.append(model.validation())
        else:
            atlas.offer(values := ValueMap(whole, metric, missed))
            if metric in layout.targets() and not layout.by_scenario:
                targets += values.panels(shown[metric])
    troubles = problems.problem_table(layout, settings)
    points = Scenarios(layout).table()
    thresholds, curves = threshold_tables(whole, settings)
    return Summary(
        settings=settings,
        methods=results.about.methods,
        metrics=list(results.about.metrics),
        bins=counts,
        by_scenario=layout.by_scenario,
        aims=layout.aims,
        featured=featured,
        explored=explored,
        own_axes=own_axes,
        atlas=atlas.packed(),
        points=points if len(performance) or len(troubles) else points[:0],
        design=diagnostics.design_table(layout),
        scores=comparisons.score_table(layout),
        wins=comparisons.win_table(layout),
        effects=effects,
        untested=untested,
        flips=comparisons.flip_table(layout, counts[0]),
        winner_map=_joined(winners, MAP_COLUMNS),
        validation=_joined(validations, VALIDATION_COLUMNS),
        fits=diagnostics.fit_table(layout),
        edges=diagnostics.edge_table(layout, counts[0]),
        failures=diagnostics.failure_table(layout),
        failure_regions=diagnostics.failure_region_table(layout, counts[0]),
        performance=performance,
        off_target=missed,
        target_map=_joined(targets, TARGET_COLUMNS),
        problems=troubles,
        warnings=problems.warning_table(whole),
        thresholds=thresholds,
        threshold_curves=curves,
        waves=wave_table(whole),
        cost=measured_cost(whole),
    )


def _featured(estimands: list[str], missed: pd.DataFrame) -> list[str]:
    """A report can dwell on a few. Those on which some method is invalid have first call."""
    surest = missed[missed["invalid"]].sort_values("p_value")["metric"]
    faulty = [name for metric in surest.unique() if (name := metric.partition(":")[2]) in estimands]
    chosen = list(dict.fromkeys([*faulty, *estimands]))[:_MOST_FEATURED]
    return [name for name in estimands if name in chosen]


def _check_use(settings: Analysis, layout: Layout) -> None:
    """Refuse the keys that only the results show to have no effect."""
    about, default = layout.results.about, Analysis()
    if not layout.finished.any() or layout.results.partial:
        return  # they may yet have one, and the failures are what the user needs to see
    if not about.estimands:
        refuse_without_estimands([f"analysis.{key}" for key in settings.keys_for_estimands()])
    if settings.average != default.average and not (about.metrics and layout.by_scenario):
        raise InputError(
            "analysis.average is for the table of metrics by scenario, which needs a metric and "
            "a factorial or a well-replicated table. Remove it."
        )


def _joined(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def main(
    settings: str, results_path: str, summary_path: str, folder: str, own: Measures | None = None
) -> None:
    results = read_results(results_path)
    with callable_measures(own) as measures:
        summary = analyse(results, Analysis.model_validate_json(settings), measures)
    write_tables(summary, Path(folder), partial_note(results))
    summary.save(Path(summary_path))
