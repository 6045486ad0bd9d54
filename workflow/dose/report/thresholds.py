"""The report's section on thresholds, and its lines on the waves."""

from collections.abc import Iterator

from dose.analysis.presentation import CAPTIONS, readable
from dose.analysis.summary import Summary
from dose.report.page import Block, Heading
from dose.report.parts import Pictures, cut_short


def thresholds_section(summary: Summary, pictures: Pictures) -> Iterator[Block]:
    for name, rows in summary.thresholds.groupby("threshold", sort=False):
        yield Heading(name)
        yield from pictures("threshold", name)
        shown = readable(rows.drop(columns=["threshold", "factor", "curve"]))
        shown = shown.rename(columns={"value": rows["factor"].iloc[0]})
        yield from cut_short(shown, CAPTIONS["thresholds"], "thresholds")


def wave_blocks(summary: Summary) -> Iterator[Block]:
    yield from cut_short(readable(summary.waves), CAPTIONS["waves"], "waves")
    if summary.cost:
        powers = ", ".join(f"{name}: {power:g}" for name, power in summary.cost.items())
        yield f"The measured times suggest `cost: {{{powers}}}` for a further adaptive wave."
