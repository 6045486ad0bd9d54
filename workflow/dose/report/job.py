"""The report step: findings first, then the evidence."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dose import __version__
from dose.analysis.dimensions import show
from dose.analysis.presentation import CAPTIONS, readable, scenario_tables
from dose.analysis.problems import KINDS
from dose.analysis.scenarios import with_factors
from dose.analysis.summary import LEVEL, Summary, partial_note
from dose.design.factors import Factor
from dose.io.outputs import one_line
from dose.report.effects import effects_section
from dose.report.explorer import explorer_scripts, explorer_section
from dose.report.findings import aim_heading, all_findings
from dose.report.findings.wording import counted, listed, percent
from dose.report.page import Block, Bullets, Facts, Folded, Heading, Table, write_page
from dose.report.parts import Pictures, cut_short
from dose.report.thresholds import thresholds_section, wave_blocks
from dose.results import Results, read_results

_MOST_IN_A_MATRIX = 8  # methods


class Report:
    def __init__(self, results: Results, summary: Summary, figures: Path) -> None:
        self.about, self.note, self.summary = results.about, partial_note(results), summary
        self.pictures = Pictures(figures)
        self.findings = all_findings(summary, self.about)

    def write(self, path: Path) -> None:
        """The page, and `findings.txt` beside it. A section with nothing to say is left out."""
        binned = any(factor.range for factor in self.about.factors.values())
        sections = {
            "Findings": self._findings(),
            "Thresholds": thresholds_section(self.summary, self.pictures),
            "Off target": self._off_target(),
            "Winner map": self._winner_map(),
            "Explore the map": explorer_section(self.summary),
            "By scenario": self._by_scenario(),
            "Design": self._design(),
            "Methods": self._methods(),
            "Scores": self._scores(),
            "Effects of the factors": effects_section(self.summary, self.pictures, binned),
            "Failures": self._failures(),
            "Tuning at a grid's edge": iter(self._table("edges")),
            "Provenance": self._provenance(),
        }
        done = self.summary.waves["simulations"].sum() or self.summary.design["simulations"].iloc[0]
        subtitle = (
            f"{counted(done, 'simulation')} of "
            f"{listed(self.about.methods)}. Estimates are shown ± one Monte Carlo standard error."
        )
        warning = self.note and f"{self.note} The findings may change when the rest have finished."
        blocks = {heading: shown for heading, each in sections.items() if (shown := list(each))}
        scripts = explorer_scripts() if self.summary.atlas else []
        write_page(path, self.about.name, subtitle, blocks, warning, scripts)
        lines = [*self._lines(), *[self.note] * bool(self.note)]
        text = "".join(f"{one_line(line)}\n" for line in lines)
        path.with_name("findings.txt").write_text(text, encoding="utf-8")

    def _lines(self) -> Iterator[str]:
        """With several metrics, a line says which it is about."""
        several = len(self.about.metrics) + len(self.about.estimands) > 1
        names = {aim_heading(self.summary, metric): metric for metric in self.about.metrics}
        for heading, sentences in self.findings.items():
            opening = f"{names[heading]}: " if several and heading in names else ""
            yield from (opening + sentence for sentence in sentences)

    def _table(self, name: str, metric: str | None = None) -> list[Block]:
        table = getattr(self.summary, name)
        if metric is not None:
            table = self.summary.of(name, metric).drop(columns="metric")
        return cut_short(readable(table), CAPTIONS[name], name)

    def _findings(self) -> Iterator[Block]:
        for heading, sentences in self.findings.items():
            yield from (Heading(heading), Bullets(sentences))

    def _off_target(self) -> Iterator[Block]:
        missed = self.summary.off_target
        if missed.empty:
            return
        cells = "scenario" if self.summary.by_scenario else "bin of each factor, and overall"
        yield (
            f"Each method is set against its target in each {cells}. P-values are adjusted by "
            "Holm's method over all these tests, so the chance of any false alarm is about "
            f"{LEVEL:.0%} at most."
        )
        for metric in missed["metric"].unique():
            yield from self.pictures("target_map", metric)
        shown = missed.sort_values(["invalid", "p_value"], ascending=[False, True])
        shown = readable(shown.drop(columns=["p_value", "cells", "side"]))
        yield Folded("The cells", cut_short(shown, CAPTIONS["off_target"], "off_target"))

    def _winner_map(self) -> Iterator[Block]:
        summary = self.summary
        if summary.validation.empty:
            if any(isinstance(summary.aims[metric], str) for metric in summary.explored):
                yield (
                    "There is none. A map needs two methods with scores, a factor that varies, "
                    "and 20 independent simulations."
                )
            return
        yield (
            "A surrogate models the methods' differences over the design. To validate it, each "
            "simulation is predicted from all its factors, with that simulation held out."
        )
        for metric in summary.validation["metric"].unique():
            yield Heading(aim_heading(summary, metric))
            yield from self.pictures("winner_map", metric)
            yield from self._table("validation", metric)
            if flips := self._table("flips", metric):
                yield Folded("Where the ranking flips", flips)

    def _by_scenario(self) -> Iterator[Block]:
        if not self.summary.by_scenario and len(self.summary.performance):
            yield (
                "A factor with a range has no scenarios to list. tables/performance.tsv has the "
                "measures of each point or, without replicates, pooled over the ranges."
            )
        rows = self.summary.featured_performance()
        for table in scenario_tables(self.summary, rows) if self.summary.by_scenario else ():
            names = table.measure, table.estimand
            blocks = [*self.pictures("lines", *names), *self.pictures("nested_loop", *names)]
            if table.measure == "rejection":
                blocks = [*self.pictures("lines", "size", table.estimand), *blocks]
            is_open = bool(blocks) and len(self.summary.metrics) + len(self.about.estimands) <= 2
            shown = cut_short(table.frame, table.caption, "scenarios")
            yield Folded(
                table.title, [*blocks, *shown], open=is_open or len(self.summary.points) == 1
            )
        for estimand in self.summary.featured:
            yield from self.pictures("zip", estimand)

    def _design(self) -> Iterator[Block]:
        yield Facts({name: _describe(factor) for name, factor in self.about.factors.items()})
        yield from self._table("design")
        yield from wave_blocks(self.summary)
        yield from self.pictures("design")

    def _methods(self) -> Iterator[Block]:
        settings = self.about.settings
        if not settings:  # estimates made elsewhere
            return
        yield Facts({name: _as_text(each) for name, each in settings.get("methods", {}).items()})
        if len(self.about.methods) > 1:
            folds = " and the same cross-validation folds" if settings.get("folds") else ""
            yield f"Every method was given the same data{folds}."
        yield Facts(
            {key: _as_text(settings[key]) for key in ("generator", "folds") if settings.get(key)}
        )
        yield from self._table("fits")

    def _scores(self) -> Iterator[Block]:
        summary = self.summary
        for metric in summary.explored:
            scores = summary.of("scores", metric).drop(columns=["metric", "points"])
            if scores.empty:
                continue
            yield Heading(aim_heading(summary, metric))
            shown = readable(scores.drop(columns="mostly_unscored"))
            yield from cut_short(shown, CAPTIONS["scores"], "scores")
            wins = summary.of("wins", metric)
            if metric in summary.metrics and len(wins) and len(scores) <= _MOST_IN_A_MATRIX:
                yield _win_matrix(wins, scores["method"])
            if len(wins):
                yield Folded("Wins, ties and mean differences", self._table("wins", metric))
            for kind in ("scatter", "sparsity", "distributions"):
                yield from self.pictures(kind, metric)

    def _failures(self) -> Iterator[Block]:
        summary = self.summary
        if summary.failures.empty and not summary.waves["failed_fits"].any():
            yield "No fit failed." if self.about.settings else "No estimate is missing."
        yield from self._table("failures")
        yield from self.pictures("failures")
        if regions := self._table("failure_regions"):
            yield Folded("Failure rates by region", regions)
        yield from self._table("warnings")
        if len(counts := summary.problems):
            counts = counts[counts[KINDS].any(axis="columns")]
            varying = summary.points.nunique().gt(1) | (summary.points.columns == "point")
            table = with_factors(counts, summary.points.loc[:, varying])
            shown = cut_short(table, CAPTIONS["problems"], "problems")
            yield Folded("Failures, warnings and wild estimates by scenario", shown)

    def _provenance(self) -> Iterator[Block]:
        about, facts = self.about, dict[str, object]()
        if about.settings:
            versions = "; ".join(map(" ".join, about.versions.items()))
            facts = {"seed": about.seed, "results format": about.format, "simulated with": versions}
        facts["analysed with"] = f"dose {__version__}"
        if about.estimands:
            nulls = (
                f"{name} = {self.summary.settings.null_of(name):g}"
                for name in self.summary.featured
            )
            facts |= {"level of intervals": self.summary.settings.level, "null": ", ".join(nulls)}
        yield Facts(facts)
        if self.pictures.undrawn:
            yield (
                f"To keep the report short, {counted(len(self.pictures.undrawn), 'figure')} went "
                "undrawn. `figures: {pairs: all}` draws every one."
            )
        if about.settings:
            yield Folded("Hashes of the code and files behind the numbers", [Facts(about.code)])
            settings = {
                key: json.dumps(value, ensure_ascii=False) for key, value in about.settings.items()
            }
            yield Folded("The study's settings", [Facts(settings)])


def _win_matrix(wins: pd.DataFrame, order: pd.Series) -> Table:
    cells = wins.assign(rate=list(map(percent, wins["win_rate"], wins["se"])))
    matrix = cells.pivot(index="method", columns="against", values="rate").loc[order, order]
    caption = "The share of simulations in which the row's method beats the column's."
    return Table(matrix.reset_index(names=""), caption)


def _describe(factor: Factor) -> str:
    if factor.levels is not None:
        return "levels " + ", ".join(map(show, factor.levels))
    if factor.range is None:
        return f"fixed at {show(factor.value)}"
    words = [" to ".join(map(show, factor.range))]
    words += ["whole numbers"] * factor.integer + ["log scale"] * factor.log
    if factor.midpoint is not None:
        words.append(f"half of the points below {show(factor.midpoint)}")
    return ", ".join(words)


def _as_text(settings: object) -> str:
    if not isinstance(settings, dict):
        return str(settings)
    given = {key: value for key, value in settings.items() if value not in (None, {}, [])}
    return "; ".join(f"{key}: {value}" for key, value in given.items())


def main(results: str, summary: str, figures: str, report: str) -> None:
    Report(read_results(results), Summary.load(Path(summary)), Path(figures)).write(Path(report))
