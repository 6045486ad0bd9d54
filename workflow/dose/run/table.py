"""Assembles the results table from the design and the scores."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dose.io.outputs import write_tsv
from dose.results import ADAPTIVE, DATA_SET, About, Results, write_results
from dose.run.columns import FIELDS
from dose.run.libraries import loaded_versions
from dose.run.scoring import EVERY_METHOD
from dose.run.settings import Table
from dose.store.records import Scenario, Scored, merge_versions, read_step, read_summary, replacing
from dose.store.values import unpack

_TYPES = {
    "at_edge": "boolean",
    "converged": "boolean",
    "model_size": "Int64",
    "true_size": "Int64",
    "seconds": "float64",
}


def read_table_of(
    table: Table, designs: list[str], scores: list[str]
) -> tuple[Results, list[Scenario]]:
    """The results in these stored steps, with their design."""
    design = [scenario for path in designs for scenario in read_step(path, Scenario)]
    used = [summary.versions for path in scores if (summary := read_summary(path))]
    batches = (scored for path in scores for scored in read_step(path, Scored))
    versions = loaded_versions() | merge_versions(*used)
    return assemble(table, design, batches, versions, design[-1].sims.stop), design


def assemble(
    table: Table,
    design: list[Scenario],
    scores: Iterable[Scored],
    versions: dict[str, str],
    planned: int,
) -> Results:
    batches = defaultdict(list)
    for scored in scores:
        batches[scored.method].append(_frame(scored.columns))
    simulations = _with_design(_joined(batches.pop(EVERY_METHOD)), design)
    fits = _joined([frame for key in table.methods.values() for frame in batches[key]])
    batches.clear()
    count, labels = len(simulations), list(table.methods)
    rows = np.arange(count * len(labels))
    simulations = simulations.take(rows // len(labels)).reset_index(drop=True)
    fits = fits.take(rows % len(labels) * count + rows // len(labels)).reset_index(drop=True)
    fits["method"] = pd.Series(labels).take(rows % len(labels)).array

    metrics = {name: better for name, better in table.about["metrics"].items() if name in fits}
    estimands = [name.partition(":")[2] for name in fits if name.partition(":")[0] in FIELDS]
    settings = dict(table.about["settings"])
    if "true_size" not in simulations:  # no prediction problem, so no folds and no default metric
        settings.pop("folds", None)
    if not settings.get("metrics"):
        settings.pop("metrics", None)
    about = About.model_validate(
        table.about
        | {"methods": labels, "metrics": metrics, "versions": versions, "settings": settings}
        | {"estimands": list(dict.fromkeys(filter(None, estimands)))}
        | {"planned_simulations": planned}
    )
    design_adapts = any(each.adaptive for each in design)
    names = [
        *("sim", "wave", "point", "replicate", *[ADAPTIVE] * design_adapts, *about.factors),
        *("method", "status", "message"),
        *metrics,
        *(f"{field}:{name}" for name in about.estimands for field in (*FIELDS, "truth")),
        *(name for name in fits if name.startswith("result:")),
        *sorted(name for name in fits if name.startswith("tuning:")),
        *(*_TYPES, "warnings", DATA_SET, *(f"unit:{name}" for name in about.factors)),
    ]
    found = dict(fits.items()) | dict(simulations.items())
    missing = pd.Series(np.nan, fits.index)
    found |= {name: found.get(name, missing).astype(dtype) for name, dtype in _TYPES.items()}
    columns = {name: found[name] for name in names if name in found}
    return Results(pd.DataFrame(columns, copy=False), about)


def save(results: Results, parquet: str | Path, tsv: str | Path) -> None:
    with replacing(parquet) as scratch:
        write_results(results, scratch)
    shown = [
        name
        for name, column in results.table.items()
        if not name.startswith(("unit:", DATA_SET)) and not _holds_arrays(column)
    ]
    with replacing(tsv) as scratch:
        write_tsv(results.table[shown], scratch)


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: unpack(values) if name.startswith("result:") or type(values) is dict else values
            for name, values in columns.items()
        }
    )


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Methods may share a name but not its type. Such a column is text."""
    joined = pd.concat(frames, ignore_index=True)
    for name, column in joined.items():
        if column.dtype == object and name not in _TYPES and not _holds_arrays(column):
            kinds = set(map(type, column.dropna()))
            if kinds <= {int, float}:
                joined[name] = column.astype(float)
            else:
                joined[name] = (
                    column.astype("boolean") if kinds == {bool} else column.map(str, "ignore")
                )
    return joined


def _holds_arrays(column: pd.Series) -> bool:
    return column.dtype == object and any(isinstance(each, list | np.ndarray) for each in column)


def _with_design(simulations: pd.DataFrame, design: list[Scenario]) -> pd.DataFrame:
    scenarios = pd.DataFrame(
        {"wave": each.wave, "point": each.point, "replicate": each.replicates[0] - each.sim}
        for each in design
    )
    if any(flags := [each.adaptive for each in design]):
        scenarios[ADAPTIVE] = flags
    factors = pd.DataFrame(
        each.factors | {f"unit:{name}": place for name, place in each.unit.items()}
        for each in design
    )
    sims = simulations["sim"].to_numpy()
    rows = np.searchsorted([each.sim for each in design], sims, "right") - 1
    scenarios, factors = (each.take(rows).reset_index(drop=True) for each in (scenarios, factors))
    scenarios["replicate"] += sims
    replicates = scenarios["replicate"].to_numpy()
    codes = pd.factorize(simulations["source"])[0] * (replicates.max() + 1) + replicates
    described = {**simulations.drop(columns="source"), **scenarios, **factors}
    return pd.DataFrame(described | {DATA_SET: pd.factorize(codes)[0]})
