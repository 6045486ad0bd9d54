"""The `thresholds:` section of a study file."""

import math
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from dose.contracts import Scalar
from dose.design.factors import Factor
from dose.errors import InputError
from dose.settings import Section
from dose.wording import suggest

MAX_THRESHOLDS = 20
MAX_CURVES = 200  # of one threshold: its methods times its settings
# An estimand's measures that are means of what each fit did, with the better direction if any.
MEAN_MEASURES = {"power": "higher", "mse": "lower"} | dict.fromkeys(
    ["rejection", "coverage", "bias"]
)
SHARES = ("power", "rejection", "coverage")

Name = Annotated[str, Field(coerce_numbers_to_str=True)]
one_or_many = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class Threshold(Section):
    """Where along `factor` a measure `reaches` a value, or `method` `overtakes` another."""

    factor: Name
    measure: Name | None = Field(default=None, validation_alias=AliasChoices("measure", "metric"))
    estimand: Name | None = None
    reaches: float | None = None
    method: Name | None = None  # by default, each
    overtakes: Name | None = None
    at: dict[Name, Annotated[list[Scalar], Field(min_length=1), one_or_many]] = Field(default={})
    average: Annotated[list[Name], one_or_many] = Field(default=[])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.reaches is None) == (self.overtakes is None):
            raise InputError("Give exactly one of `reaches` (a value) and `overtakes` (a method).")
        if self.reaches is not None and self.measure is None:
            raise InputError("Say which `measure` reaches that value, such as power or a metric.")
        if self.overtakes is not None and self.method == self.overtakes:
            raise InputError("A method cannot overtake itself. Change `method` or `overtakes`.")
        named = [self.factor, *self.at, *self.average]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"Name {twice[0]!r} in only one of `factor`, `at` and `average`.")
        return self

    def methods(self, methods: Collection[str]) -> list[str]:
        return [self.method] if self.method else [m for m in methods if m != self.overtakes]

    def held(self, factors: Mapping[str, Factor]) -> dict[str, list[Scalar]]:
        """The other factors that are not averaged over, with their values."""
        return {
            name: list(dict.fromkeys(self.at.get(name, factor.levels or [])))
            for name, factor in factors.items()
            if (factor.levels or (factor.range and name in self.at))
            and name not in (self.factor, *self.average)
        }

    def check(
        self, factors: Mapping[str, Factor], methods: Collection[str], metrics: Mapping[str, Any]
    ) -> None:
        """`metrics` has the aim of each that the study may have, the first being its default."""
        for key, names, known in (
            ("factor", [self.factor], factors),
            ("at", self.at, factors),
            ("average", self.average, factors),
            ("method", [self.method], methods),
            ("overtakes", [self.overtakes], methods),
            ("measure", [self.measure], [*(MEAN_MEASURES | dict(metrics))]),
        ):
            for name in names:
                if name is not None and name not in known:
                    raise InputError(f"{key}: the study has no {name!r}. {suggest(name, known)}")
        along = factors[self.factor].extremes()
        if len(along) < 2 or isinstance(along[0], str | bool):
            raise InputError(f"factor: {self.factor!r} needs a range, or numbers as its levels.")
        for name, values in self.at.items():
            for value in values:
                _check_value(name, factors[name], value)
        self._check_measure(metrics)
        curves = len(self.methods(methods)) * math.prod(map(len, self.held(factors).values()))
        if not curves:
            raise InputError("overtakes: the study has no other method. Add one.")
        if curves > MAX_CURVES:
            raise InputError(
                f"at: the methods and the other factors' values make {curves:,} curves, and the "
                f"limit is {MAX_CURVES}. Name a `method`, or put factors in `at` or `average`."
            )

    def _check_measure(self, metrics: Mapping[str, Any]) -> None:
        measure = self.measure or next(iter(metrics), None)
        if measure is None:
            raise InputError("measure: the study has no metric to default to. Name a measure.")
        aim = (MEAN_MEASURES | dict(metrics))[measure]
        if self.overtakes and not isinstance(aim, str):
            raise InputError(
                f"overtakes: neither more nor less {measure} is always better. Use `reaches`."
            )
        if self.estimand and measure not in MEAN_MEASURES:
            raise InputError(f"estimand: {measure} is a metric, and has none. Remove it.")
        is_share = measure in SHARES and measure not in metrics
        if is_share and self.reaches is not None and not 0 < self.reaches < 1:
            raise InputError(f"reaches: {measure} is a share. Give one between 0 and 1, as 0.8.")


def _check_value(name: str, factor: Factor, value: Scalar) -> None:
    if factor.range is None:
        if value not in factor.extremes():
            raise InputError(f"at: {name} is never {value!r}. {suggest(value, factor.extremes())}")
        return
    low, high = factor.range
    if isinstance(value, str | bool) or not low <= value <= high or (factor.integer and value % 1):
        kind = "whole number" if factor.integer else "number"
        raise InputError(f"at: {name} must be a {kind} from {low:g} to {high:g}, not {value!r}.")
