"""The next wave of a study whose replicates grow until a measure is precise enough."""

import numpy as np
import pandas as pd

from dose.analysis.measures import performance_table
from dose.analysis.spec import Analysis
from dose.design.spec import Precision
from dose.design.waves import Row, Wave, build_wave
from dose.errors import InputError
from dose.results import Results
from dose.run.measures import callable_measures
from dose.run.settings import Extension
from dose.store.records import Scenario
from dose.wording import listing

_SHARES = ("coverage", "bias_eliminated_coverage", "rejection")
_MARGIN = 1.05  # an error is itself estimated, and aiming just at the target would miss it often
_MOST_GROWTH = 10


def replicates_needed(
    performance: pd.DataFrame, done: pd.Series, precision: Precision
) -> pd.Series:
    """Each point's replicates after the next wave. Its least precise method and estimand decide."""
    cells = performance[performance["measure"] == precision.measure]
    if cells.empty:
        raise InputError(
            f"design.replicates.measure: no method has a {precision.measure!r}. This study has "
            f"{listing(performance['measure'].unique(), 20) or 'no measure'}."
        )
    errors = cells["se"]
    if precision.measure in _SHARES:  # a lucky run of all hits must not look precise
        count = cells["replicates"]
        share = (cells["value"] * count + 2) / (count + 4)
        errors = np.sqrt(share * (1 - share) / count)
    worst = errors.groupby(cells["point"]).max().reindex(done.index)
    growth = (_MARGIN * (worst / precision.se) ** 2).clip(upper=_MOST_GROWTH)
    wanted = np.ceil(done * growth).clip(upper=precision.max)
    return wanted.where((worst > precision.se) & (wanted > done), done).astype(int)


def next_wave(results: Results, design: list[Scenario], extension: Extension) -> list[Scenario]:
    with callable_measures(extension.measures) as measures:
        settings = Analysis.model_validate_json(extension.analysis)
        performance = performance_table(results, settings, measures)
    latest: dict[int, Scenario] = {scenario.point: scenario for scenario in design}
    done = pd.Series({point: scenario.replicates[1] for point, scenario in latest.items()})
    needed = replicates_needed(performance, done, Precision(**extension.goal))
    rows = [
        Row(point, (scenario.replicates[1], int(needed[point])), scenario.factors, scenario.unit)
        for point, scenario in latest.items()
        if needed[point] > done[point]
    ]
    return build_wave(Wave(design[-1].wave + 1, design[-1].sims.stop, rows), [])
