"""A study file of the default kind: methods compared over a designed set of simulations."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dose.analysis.spec import MEASURES, Analysis, check_analysis
from dose.analysis.threshold_spec import MAX_THRESHOLDS, MEAN_MEASURES, Name, Threshold
from dose.design.spec import Design
from dose.design.values import check_names
from dose.errors import InputError
from dose.run.columns import FIELDS
from dose.study.check import check_measures, check_parts
from dose.study.parts import GeneratorSpec, MeasureSpec, MethodSpec, MetricSpec
from dose.study.recipe import Recipe, Stages, StudyFile
from dose.wording import suggest

MAX_METHODS = 50
MAX_METRICS = 50
MAX_ROWS = 3_000_000
_BY_DEFAULT = ("mse", "c_index")  # scoring takes the one that suits the response, if any
_COLUMNS = (
    *("sim", "wave", "point", "method", "status", "message"),
    *("at_edge", "converged", "model_size", "true_size", "seconds", "warnings", "data:set"),
)
_COLUMN_PREFIXES = tuple(f"{name}:" for name in ("tuning", "unit", "result", "truth", *FIELDS))


class Study(StudyFile):
    kind: Literal["simulation"] = "simulation"
    design: Design
    generator: GeneratorSpec
    methods: dict[str, MethodSpec] = Field(min_length=1, max_length=MAX_METHODS)
    metrics: list[MetricSpec] = Field(default=[], max_length=MAX_METRICS)
    measures: list[MeasureSpec] = Field(default=[], max_length=MAX_METRICS)
    thresholds: dict[Name, Threshold] = Field(default={}, max_length=MAX_THRESHOLDS)
    give_up_after: int = Field(default=20, ge=1)
    analysis: Analysis = Analysis()

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_names("method", self.methods)
        self._check_columns()
        self._check_measures()
        self._check_aims()
        if (rows := sum(self.design.wave_sizes()) * len(self.methods)) > MAX_ROWS:
            raise InputError(
                f"The study has {rows:,} fits, and the limit is {MAX_ROWS:,}. "
                "Lower design.simulations, or split the methods over two studies."
            )
        self.check_jobs(self.design.wave_sizes(), len(self.methods))
        return self

    def check(self) -> None:
        check_analysis(self.analysis, self.design, self.methods)
        check_parts(self.design, self.generator, self.methods, self.metrics, self.folds)
        check_measures(self.measures)

    def recipe(self) -> Recipe:
        factors = self.design.factors
        sizes = {name: max(factors[name].extremes()) for name in ("n", "p") if name in factors}
        described = {"design", "generator", "methods", "metrics", "folds"}
        described |= {"thresholds"} if self.thresholds else set()
        # These say what the stored intervals and p-values mean, so they travel with the table.
        meaning = self.analysis.model_dump(include={"level", "null_value"}, exclude_defaults=True)
        metrics = self._metrics()
        return Recipe(
            waves=self.design.waves(self.seed),
            tables=[self.design.table] if self.design.table else [],
            generator=self.generator.part(),
            methods={label: method.part() for label, method in self.methods.items()},
            metrics={metric.name: metric.part() for metric in metrics},
            measures={measure.label: measure.part() for measure in self.measures},
            precision=self.design.model_dump()["precision"],
            metrics_by_default="metrics" not in self.model_fields_set,
            needs_folds="folds" in self.model_fields_set,
            needs_estimands=self._keys_for_estimands(),
            give_up_after=self.give_up_after,
            largest=self.generator.options | sizes,
            about={
                "sampler": self.design.sampler,
                "factors": {name: factor.model_dump() for name, factor in factors.items()},
                "metrics": {metric.name: metric.aim for metric in metrics},
                "settings": self.model_dump(mode="json", include=described) | {"analysis": meaning},
            },
            stages=Stages(
                *("dose.analysis.job", "dose.report.figures.job", "dose.report.job"),
                analysis=self.analysis.model_dump_json(),
                figures=self.figures.model_dump_json(),
            ),
        )

    def _check_measures(self) -> None:
        own = [measure.label for measure in self.measures]
        metrics = [metric.name for metric in self.metrics] or _BY_DEFAULT
        known = [*dict.fromkeys([*MEASURES, *metrics]), *own]
        check_names("measure", known)
        if own and self.design.simulations and self.design.replicates == [1]:
            raise InputError("measures: these are over replicates, and the design has none.")
        if (precision := self.design.precision) and precision.measure not in known:
            advice = suggest(precision.measure, known)
            raise InputError(f"design.replicates.measure: there is no such measure. {advice}")

    def _check_aims(self) -> None:
        """Of the thresholds and of the adaptive waves."""
        metrics = {metric.name: metric.aim for metric in self._metrics()}
        check_names("threshold", self.thresholds)
        for name, threshold in self.thresholds.items():
            try:
                threshold.check(self.design.factors, self.methods, metrics)
            except InputError as error:
                raise InputError(f"thresholds.{name}.{error}") from None
        known = [*dict.fromkeys([*self.thresholds, *metrics, *MEAN_MEASURES])]
        for wave in self.design.adaptive():
            if wave.aim is not None and wave.aim not in known:
                raise InputError(
                    f"design.simulations: the `aim` {wave.aim!r} is no threshold, metric or "
                    f"measure. {suggest(wave.aim, known)}"
                )
            aimed = self.thresholds.get(wave.aim or "")
            if aimed and not self.design.factors[aimed.factor].range:
                raise InputError(
                    f"design.simulations: to aim at {wave.aim!r}, a wave must be free to choose "
                    f"{aimed.factor}. Give that factor a `range`."
                )

    def _keys_for_estimands(self) -> list[str]:
        measures = MEAN_MEASURES.keys() - {metric.name for metric in self._metrics()}
        keys = [f"analysis.{key}" for key in self.analysis.keys_for_estimands()]
        keys += [
            f"thresholds.{name}.measure: {threshold.measure}"
            for name, threshold in self.thresholds.items()
            if threshold.measure in measures
        ]
        aims = {wave.aim for wave in self.design.adaptive()} - self.thresholds.keys()
        return keys + [f"design.simulations: aim: {aim}" for aim in aims & measures]

    def _metrics(self) -> list[MetricSpec]:
        by_default = "metrics" not in self.model_fields_set
        return [MetricSpec(use=name) for name in _BY_DEFAULT] if by_default else self.metrics

    def _check_columns(self) -> None:
        """Factors and metrics share one table with the columns that every study has."""
        metrics = [metric.name for metric in self.metrics] or list(_BY_DEFAULT)
        columns = _COLUMNS + ("adaptive",) * bool(self.design.adaptive())
        for kind, names in (("factor", self.design.factors), ("metric", metrics)):
            for name in names:
                is_taken = name.strip() in columns or (kind, name) == ("metric", "replicate")
                if is_taken or name.startswith(_COLUMN_PREFIXES):
                    raise InputError(
                        f"The {kind} {name!r} is named like a column that the results table "
                        f"has ({', '.join(columns + _COLUMN_PREFIXES)}). Rename it."
                    )
        check_names("factor or metric", [*self.design.factors, *metrics])
