"""The adviser's answer, and how it is printed."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dose.analysis.dimensions import show
from dose.analysis.presentation import readable
from dose.analysis.summary import TIED, TOO_CLOSE
from dose.contracts import Scalar

BEST, WORSE, NOT_REACHED = "best", "worse", "not reached"
_WIDTH = 100


@dataclass(frozen=True)
class Advice:
    """`table` has a row per method, the best first.

    `difference` is the method's expected score less the best one's. `low` and `high` bound its 95%
    interval, which is for the mean over data sets, not for a single one. Where the metric has a
    target, it is the difference of their distances from that.

    Simulated advice has `scenarios`: such a ranking under each sparsity and signal that was tried.
    `table` is then their average.
    """

    table: pd.DataFrame
    metric: str
    known: dict[str, Scalar]
    averaged: list[str]
    source: str
    scenarios: pd.DataFrame | None = None

    @property
    def best(self) -> str:
        return self.table["method"].iloc[0]

    def __str__(self) -> str:
        known = ", ".join(f"{name} = {show(value)}" for name, value in self.known.items())
        heading = f"Expected {self.metric}{f' at {known}' if known else ''}"
        averaged = f", averaged over {', '.join(self.averaged)}" if self.averaged else ""
        blocks = [f"{heading}{averaged}:", _ranking(self.table)]
        if self.scenarios is not None and self.scenarios["scenario"].nunique() > 1:
            blocks[0] = "If these scenarios are equally likely:"
            winners = _winners(self.scenarios, list(self.table["method"]))
            blocks[:0] = [f"{heading}, by sparsity and signal:", winners]
        notes = f"{self.source} Estimates are ± one standard error.".splitlines()
        return "\n\n".join([*blocks, "\n".join(textwrap.fill(note, _WIDTH) for note in notes)])


def _ranking(table: pd.DataFrame) -> str:
    intervals = ["", *map(_interval, table["low"][1:], table["high"][1:])]
    shown = table.assign(low=intervals).drop(columns="high").rename(columns={"low": "95% interval"})
    shown.loc[0, "difference"] = np.nan
    return readable(shown).to_string(index=False)


def _winners(scenarios: pd.DataFrame, methods: list[str]) -> str:
    """A line for each scenario: its winner, that one's lead on the next, and every score."""
    described = list(scenarios.columns[1 : list(scenarios).index("rank")])
    lines = []
    for _, rows in scenarios.groupby("scenario"):
        line = {name: show(rows[name].iloc[0]) for name in described}
        scores = rows.dropna(subset="expected").set_index("method")["expected"]
        line |= dict.fromkeys(methods, "") | scores.map("{:#.3g}".format).to_dict()
        line["winner"] = _winner(rows)
        if len(scores) > 1:
            lead, low, high = rows[["difference", "low", "high"]].iloc[1]
            line["its lead"] = _interval(*((low, high) if lead >= 0 else (-high, -low)))
        lines.append(line | {"data sets": str(rows["replicates"].max())})
    order = [*described, "winner", "its lead", *methods, "data sets"]
    return pd.DataFrame(lines).reindex(columns=order).fillna("").to_string(index=False)


def _winner(rows: pd.DataFrame) -> str:
    rivals = rows.loc[rows["verdict"].isin([BEST, TIED, TOO_CLOSE]), "method"].tolist()
    if not rivals:
        return rows["verdict"].iloc[0]
    is_open = len(rivals) > 2 or (rows["verdict"] == NOT_REACHED).any()
    return f"{rivals[0]}?" if is_open else " or ".join(rivals)


def _interval(low: float, high: float) -> str:
    if not np.isfinite(high - low):
        return ""
    decimals = max(0, 1 - int(np.floor(np.log10((high - low) / 2)))) if high > low else 3
    return f"{low:z.{decimals}f} to {high:z.{decimals}f}"
