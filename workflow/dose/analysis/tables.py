"""Writing the summary's tables as TSV and LaTeX."""

from pathlib import Path

import pandas as pd

from dose.analysis.presentation import (
    CAPTIONS,
    readable,
    readable_tests,
    scenario_tables,
    side_by_side,
)
from dose.analysis.scenarios import with_factors
from dose.analysis.spec import TABLES
from dose.analysis.summary import Summary
from dose.io.outputs import latex_table, write_tsv


def write_tables(summary: Summary, folder: Path, note: str) -> None:
    """Those that apply to the study. A `note` on partial results marks each."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in CAPTIONS:
        table = _table(summary, name)
        tsv, tex = folder / f"{name}.tsv", folder / f"{name}.tex"
        blank = table.drop(columns="method", errors="ignore").isna().all(axis=None)
        if blank and not (name in TABLES and summary.metrics):
            # One left by another study would pass for this one's.
            tsv.unlink(missing_ok=True)
            tex.unlink(missing_ok=True)
            continue
        write_tsv(table.assign(partial=note) if note else table, tsv)
        parts = _for_readers(summary, name, table)
        latex = [latex_table(part, f"{caption} {note}") for caption, part in parts]
        tex.write_text("\n".join(latex), encoding="utf-8")


def _table(summary: Summary, name: str) -> pd.DataFrame:
    if name == "scenarios":
        return side_by_side(summary) if summary.by_scenario else pd.DataFrame()
    table = getattr(summary, name)
    if name == "thresholds":
        return table.drop(columns="curve")
    return with_factors(table, summary.points) if "point" in table else table


def _for_readers(
    summary: Summary, name: str, table: pd.DataFrame
) -> list[tuple[str, pd.DataFrame]]:
    if name == "scenarios":
        return [
            (each.caption, each.frame) for each in scenario_tables(summary, summary.performance)
        ]
    if name == "effects" and len(table):
        return [
            (f"{metric} of {response}, {bins} bins. {CAPTIONS[name]}", readable_tests(tests))
            for (metric, bins, response), tests in table.groupby(
                ["metric", "bins", "response"], sort=False
            )
        ]
    return [(CAPTIONS[name], readable(table))]
