"""What every kind of study comes down to. The plan and the rules know nothing else of it."""

from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from pydantic import Field

from dose.analysis.spec import Figures
from dose.design.waves import Wave
from dose.errors import InputError
from dose.run.part import Part
from dose.run.settings import Measures
from dose.settings import Section, StudyName

MAX_JOBS = 100_000


class Stages(msgspec.Struct):
    """The modules that lead from results to a report. The first two have settings, as JSON."""

    analyse: str
    draw: str
    write: str
    analysis: str
    figures: str


def run_stages(
    stages: Stages, results: Path, folder: Path, measures: Measures | None = None
) -> Path:
    """What the last three rules do, with no workflow. Returns the report's path."""
    summary, tables, figures, page = (
        str(folder / name) for name in ("analysis.json", "tables", "figures", "report.html")
    )
    import_module(stages.analyse).main(stages.analysis, str(results), summary, tables, measures)
    import_module(stages.draw).main(stages.figures, str(results), summary, figures)
    import_module(stages.write).main(str(results), summary, figures, page)
    return Path(page)


class Recipe(msgspec.Struct, kw_only=True):
    waves: list[Wave]
    tables: list[str] = msgspec.field(default_factory=list)  # that the study file reads
    generator: Part
    methods: dict[str, Part]
    metrics: dict[str, Part] = msgspec.field(default_factory=dict)
    metrics_by_default: bool = False
    measures: dict[str, Part] = msgspec.field(default_factory=dict)
    precision: dict[str, Any] | None = None  # at which the waves of replicates end
    needs_folds: bool = False
    needs_estimands: list[str] = msgspec.field(default_factory=list)  # keys that are idle without
    arrays: list[str] = msgspec.field(default_factory=list)  # entries that the table keeps
    give_up_after: int = 0  # 0: no method needs screening
    largest: dict[str, Any]  # the most rows and columns in a data set, as `n` and `p`
    about: dict[str, Any]  # the fields of `results.About` that describe the study
    stages: Stages
    more_outputs: list[str] = msgspec.field(default_factory=list)  # of the analysis


class StudyFile(Section):
    """The keys that all kinds share."""

    name: StudyName
    seed: int = Field(default=1, strict=True)
    folds: int = Field(default=10, ge=2, le=1000)
    batch: int | None = Field(default=None, ge=1)
    max_runtime: int = Field(default=24 * 60, ge=1)  # minutes that a cluster job may ask for
    figures: Figures = Figures()

    def recipe(self) -> Recipe:
        raise NotImplementedError

    def check(self) -> None:
        """Check the sections against one another and the user's files. This imports their code."""
        raise NotImplementedError

    def check_jobs(self, wave_sizes: list[int], methods: int) -> None:
        if self.batch is None:
            return
        jobs = sum(-(-size // self.batch) for size in wave_sizes) * (methods + 2)
        if jobs > MAX_JOBS:
            raise InputError(
                f"batch: the study would be {jobs:,} jobs, and the limit is {MAX_JOBS:,}. "
                f"Set batch to {-(-2 * jobs // MAX_JOBS) * self.batch} or more."
            )
