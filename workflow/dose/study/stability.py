"""A study file with `kind: stability`: a preset, in which a replicate is a split of the rows."""

import os
import sys
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from dose.analysis.spec import Figures
from dose.design.values import check_names
from dose.design.waves import Row, Wave
from dose.errors import InputError
from dose.io.formats import is_bed
from dose.run.part import Part
from dose.run.registry import built_in
from dose.stability import spec
from dose.stability.spec import BUILT_IN_METHODS, MAX_RUNS, METHODS, Snps, UsersTable
from dose.store.ledger import content
from dose.study.parts import MAX_TIME_LIMIT, MethodSpec
from dose.study.recipe import Recipe, Stages, StudyFile

_TWO_STAGE = ("adaptive_lasso", "scad_one_step")
_RESPONSES = {"linear": "continuous", "logistic": "binary", "cox": "survival"}
_REPEATS = 100
_LARGE_CELLS = 10**7  # beyond this, the defaults fall with the size


def stages(figures: Figures) -> Stages:
    return Stages(
        *("dose.stability.summary_job", "dose.stability.figures_job", "dose.stability.report_job"),
        analysis="{}",  # the results carry its settings
        figures=figures.model_dump_json(),
    )


class StabilityStudy(StudyFile):
    kind: Literal["stability"]
    data: UsersTable | None = None
    snps: Snps | None = None
    methods: dict[str, MethodSpec] = Field(default={}, min_length=1, max_length=50)
    fdr: float = Field(default=spec.FDR, gt=0, lt=1)
    halves: int = Field(
        default=spec.HALVES, ge=spec.LEAST_HALVES, le=spec.MAX_HALVES, multiple_of=2
    )
    repeats: int | None = Field(default=None, ge=0, le=MAX_RUNS)
    outer_folds: int | None = Field(default=None, ge=0)
    simulations: int = Field(default=0, ge=0, le=MAX_RUNS)
    rule: Literal["min", "1se"] = "min"
    refit_weights: bool = True
    threshold: float = Field(default=0.9, gt=0, le=1)
    batch: int = Field(default=250, ge=1)

    @field_validator("methods", mode="before")
    @classmethod
    def _label(cls, given: Any) -> Any:
        """In a list, a method is labelled by its function's name."""
        if not isinstance(given, list):
            return given
        uses = [
            str(each.get("use", "command") if isinstance(each, dict) else each) for each in given
        ]
        labels = [use.rpartition(":" if ":" in use else ".")[2] for use in uses]
        if len(set(labels)) < len(labels):
            raise InputError("A method is listed twice. List each once, or give each a label.")
        return dict(zip(labels, given, strict=True))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.data is None) == (self.snps is None):
            raise InputError(
                "Give one of `data: {file: ..., response: ...}`, for your own table, and "
                "`snps: {}`, for simulated genotypes."
            )
        if self.simulations and self.snps is None:
            raise InputError("simulations: new data sets need `snps`. Remove this key.")
        if self.snps and self.snps.n // 2 < self.folds:
            raise InputError(
                f"snps.n: {self.snps.n // 2} cases are too few for {self.folds} folds. "
                f"Raise n to at least {2 * self.folds}, or lower `folds`."
            )
        if (self.outer_folds or 0) > self.folds:
            raise InputError(f"outer_folds: there are only {self.folds} folds. Lower it.")
        check_names("method", self.methods)
        for label, method in self.methods.items():
            if method.builtin:
                _check_built_in(label, method)
        uses = {method.use for method in self.methods.values()} or METHODS
        if not self.refit_weights and not set(_TWO_STAGE).intersection(uses):
            raise InputError("refit_weights: none of these methods has a first stage. Remove it.")
        if "pairs" in self.figures.model_fields_set:
            raise InputError("figures.pairs: a stability study draws no pairs. Remove this key.")
        self.check_jobs([sum(self._counts().values())], len(self._methods()))
        return self

    def check(self) -> None:
        family = "logistic"
        if self.data:
            from dose.stability.sources import check_table  # loads pandas

            cohort = check_table(self.data, self.folds)
            family = cohort.family
            if warning := cohort.copies_warning:
                print(f"Warning: {warning}", file=sys.stderr)
        if economy := self._economy():
            print(economy, file=sys.stderr)
        for label, method in self.methods.items():
            if not method.builtin:
                from dose.study.check import check_selector

                check_selector(label, method, _RESPONSES[family])

    def recipe(self) -> Recipe:
        source = self.model_dump(include={"seed", "folds", "data", "snps"}, exclude_none=True)
        generator = built_in("stability", "split")
        generator.kind, generator.options = "generator", {"source": source}
        if self.data:
            generator.reads = self.data.files()
            # A cell takes at least two bytes in a text file.
            largest = {"n": Path(self.data.file).stat().st_size, "p": 0.6}
        else:
            largest = {"n": source["snps"]["n"], "p": 60}
        counts, chosen = self._counts(), self._methods()
        # One wave, so that a small study's experiments share their jobs.
        rows = [
            Row(number, (0, count), {"experiment": name})
            for number, (name, count) in enumerate(counts.items())
            if count
        ]
        methods = {label: self._part(method) for label, method in chosen.items()}
        kept = {"kind", "name", "fdr", "rule", "threshold", "refit_weights"}
        settings = self.model_dump(include=kept) | {"source": source, "economy": self._economy()}
        settings["built_in"] = {
            name: part.options for name, part in methods.items() if part.builtin
        }
        if self.data:
            settings["content"] = " ".join(map(content, self.data.files()))
        return Recipe(
            waves=[Wave(0, 0, rows)],
            generator=generator,
            methods=methods,
            arrays=["selected", "cv_errors", "cv_ses", "predictions"],
            largest=largest,
            about={
                "sampler": "table",
                "factors": {"experiment": {"levels": list(counts)}},
                "metrics": {},
                "settings": settings,
            },
            stages=stages(self.figures),
            more_outputs=["runs.parquet", "runs.tsv"],
        )

    def _share(self) -> float:
        """How much of the default work is affordable. Every job asks, so no file is opened."""
        if self.data is None or not os.path.isfile(self.data.file):  # noqa: PTH113  it never raises
            return 1.0
        path = Path(self.data.file)
        is_text = path.suffix.lower() not in (".gz", ".parquet", ".xlsx")
        cells = path.stat().st_size * (4 if is_bed(str(path)) else 0.25 if is_text else 0.5)
        return min(_LARGE_CELLS / max(cells, 1), 1.0)

    def _counts(self) -> dict[str, int]:
        """The simulations of each experiment. An outer fold costs as much as a re-split."""
        affordable = max(round(_REPEATS * self._share()), 1)
        outer = min(affordable, self.folds) if self.outer_folds is None else self.outer_folds
        repeats = affordable if self.repeats is None else self.repeats
        return {
            "resplit": repeats,
            "simulated": self.simulations,
            "half": self.halves,
            "nested": outer,
        }

    def _methods(self) -> dict[str, MethodSpec]:
        """The built-in names come first, in a fixed order, so that their order changes nothing."""
        default = METHODS if self._share() == 1 else METHODS[:1]
        methods = self.methods or {name: MethodSpec(use=name) for name in default}
        return {str(name): methods[name] for name in BUILT_IN_METHODS if name in methods} | methods

    def _economy(self) -> str:
        counts = self._counts()
        chosen = {
            "repeats": counts["resplit"],
            "outer_folds": counts["nested"],
            "methods": f"[{', '.join(self._methods())}]",
        }
        unset = [
            f"`{key}: {value}`" for key, value in chosen.items() if key not in self.model_fields_set
        ]
        if self._share() == 1 or not unset:
            return ""
        return (
            f"To keep a table of this size affordable, the defaults are {', '.join(unset)}. "
            "The list's q-values do not depend on re-splits. Set these keys for more."
        )

    def _part(self, method: MethodSpec) -> Part:
        if not method.builtin:
            return method.part()
        part = built_in("stability", "select")
        part.kind, part.time_limit = "method", MAX_TIME_LIMIT
        refit = self.refit_weights and method.use in _TWO_STAGE
        part.options = {"method": method.use, "refit": refit} | method.options
        return part


def _check_built_in(label: str, method: MethodSpec) -> None:
    if method.use not in BUILT_IN_METHODS:
        raise InputError(
            f"methods.{label}: use one of {', '.join(map(repr, BUILT_IN_METHODS))}, or a selector "
            "of your own."
        )
    allowed = {"l1_ratio"} if method.use == "elastic_net" else set()
    if extra := {*method.options, *method.model_fields_set} - {"use", "options", *allowed}:
        raise InputError(f"methods.{label}: {method.use} takes no `{min(extra)}` here. Remove it.")
    ratio = method.options.get("l1_ratio", spec.L1_RATIO)
    if type(ratio) not in (int, float) or not 0.01 <= ratio <= 1:
        raise InputError(f"methods.{label}: give `l1_ratio` one value from 0.01 to 1.")
