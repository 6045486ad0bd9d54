"""The `design:` section of a study file."""

from collections import Counter
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    TypeAdapter,
    WrapValidator,
    field_validator,
    model_validator,
)

from dose.contracts import Scalar
from dose.design.adaptive import Adaptive
from dose.design.factorial import count_runs, factorial
from dose.design.factors import Factor
from dose.design.latin import check_size
from dose.design.table import Columns, infer_factor, read_columns
from dose.design.values import check_names
from dose.design.waves import Aim, Hypercube, Row, Wave
from dose.errors import InputError
from dose.settings import Section

MAX_SIMULATIONS = 1_000_000
MAX_WAVES = 100

Count = Annotated[int, Field(gt=0, strict=True)]
Size = TypeVar("Size")
Waves = Annotated[
    list[Size],
    Field(min_length=1, max_length=MAX_WAVES),
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
]


def _read_wave(given: Any, _: Any) -> Any:
    """As one kind or the other, or a mistake would be explained twice."""
    return TypeAdapter(Adaptive if isinstance(given, dict) else Count).validate_python(given)


class Precision(Section):
    """Replicates that grow, in each scenario, until a measure's Monte Carlo error is `se`."""

    measure: str
    se: float = Field(gt=0)
    max: int = Field(ge=2, strict=True)
    start: int = Field(default=100, ge=20, strict=True)  # fewer give too rough an error to go by


class Design(Section):
    """Ranged factors fill a hypercube, which is crossed with the levels of the others.

    `simulations` counts the hypercube's points in each wave. A design with no hypercube (a
    factorial or a table) grows by waves of `replicates` instead.
    """

    factors: dict[str, Factor] = Field(default_factory=dict)
    simulations: Waves[Annotated[Count | Adaptive, WrapValidator(_read_wave)]] | None = None
    replicates: Waves[Count] = Field(default=[1])
    precision: Precision | None = None  # written as `replicates: {measure: ...}`
    sampler: Literal["maximin", "lhsmdu", "factorial", "table"] = "maximin"
    fraction: float = Field(default=1.0, gt=0, le=1)
    table: str | None = None

    _runs: int = PrivateAttr()  # rows of the table, or combinations of levels
    _columns: Columns = PrivateAttr(default_factory=dict)  # of the table

    @model_validator(mode="before")
    @classmethod
    def _read_precision(cls, given: Any) -> Any:
        if isinstance(given, dict) and "precision" in given:
            raise InputError("Give a precision as `replicates: {measure: ..., se: ..., max: ...}`.")
        if isinstance(given, dict) and isinstance(given.get("replicates"), dict):
            return given | {"precision": given["replicates"], "replicates": 1}
        return given

    @field_validator("fraction", mode="before")
    @classmethod
    def _read_fraction(cls, given: Any) -> Any:
        try:
            return float(Fraction(given)) if isinstance(given, str) else given
        except (ValueError, ZeroDivisionError):
            raise InputError(f"Write a fraction such as 1/2 or 1/9, not {given!r}.") from None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.table is not None:
            self._read_table(self.table)
        else:
            levels = [len(factor.levels) for factor in self.factors.values() if factor.levels]
            self._runs = count_runs(levels, self.fraction)
        if not self.factors:
            raise InputError("The design has no factor. Add `factors`, or name a `table`.")
        check_names("factor", self.factors)
        self._settle_sampler()
        if self.precision:
            self.replicates[:] = [min(self.precision.start, self.precision.max)]
        self._check_waves()
        return self

    def wave_sizes(self) -> list[int]:
        """The number of simulations in each wave or, with a precision, at most."""
        if self.precision:
            return [self._runs * self.precision.max]
        if self.simulations is None:
            return [self._runs * replicates for replicates in self.replicates]
        return [points * self._runs * self.replicates[0] for points in self._sizes()]

    def adaptive(self) -> list[Adaptive]:
        return [wave for wave in self.simulations or [] if isinstance(wave, Adaptive)]

    def points(self) -> int:
        """The space-filling points or, without a hypercube, the runs. Replicates count once."""
        if self.simulations is None:
            return self._runs
        return sum(wave for wave in self.simulations if isinstance(wave, int))

    def waves(self, seed: int) -> list[Wave]:
        """Later waves leave the earlier ones unchanged."""
        ranged = {
            name: factor.model_dump(exclude_defaults=True)
            for name, factor in self.factors.items()
            if factor.range
        }
        settings, done = self._settings(), Counter[int]()
        waves: list[Wave] = []
        for number in range(len(self.simulations or self.replicates)):
            cube, aim = None, None
            if self.simulations:
                *before, wave = self.simulations[: number + 1]
                if isinstance(wave, Adaptive):
                    cube = Hypercube(ranged, [wave.adaptive], "adaptive", seed)
                    aim = Aim(wave.aim, wave.powers(self.factors))
                else:  # it fills the gaps of its own kind, so that together they are even
                    sizes = [size for size in before if isinstance(size, int)]
                    cube = Hypercube(ranged, [*sizes, wave], self.sampler, seed)
                done.clear()
            rows, count = [], self.replicates[0 if cube else number]
            for point, values, unit in settings:
                rows.append(Row(point, (done[point], done[point] + count), values, unit))
                done[point] += count
            waves.append(Wave(number, waves[-1].sims.stop if waves else 0, rows, cube, aim))
        return waves

    def _sizes(self) -> list[int]:
        return [wave if isinstance(wave, int) else wave.adaptive for wave in self.simulations or []]

    def _settings(self) -> list[tuple[int, dict[str, Scalar], dict[str, float]]]:
        """Each run's point, values and places. Equal rows of a table are one point."""
        factors = dict(sorted(self.factors.items()))
        columns = self._columns
        if self.table is None:
            levels = {name: factor.levels for name, factor in factors.items() if factor.levels}
            runs = factorial([len(each) for each in levels.values()], self.fraction)
            columns = {
                name: [levels[name][i] for i in run]
                for name, run in zip(levels, runs.T, strict=False)
            }
        fixed = {name: factor.value for name, factor in factors.items() if factor.value is not None}
        places = {
            name: factors[name].to_unit(column).tolist()
            for name, column in columns.items()
            if factors[name].range
        }
        points: dict[tuple[Scalar, ...], int] = {}
        return [
            (
                points.setdefault(values, len(points)),
                fixed | dict(zip(columns, values, strict=True)),
                {name: column[row] for name, column in places.items()},
            )
            for row, values in enumerate(zip(*columns.values(), strict=True) if columns else [()])
        ]

    def _read_table(self, path: str) -> None:
        if self.fraction != 1:
            raise InputError("A `table` lists its own runs. Remove `fraction`.")
        columns = read_columns(path, self.factors)
        for name in [name for name in columns if name not in self.factors]:
            self.factors[name] = infer_factor(columns[name])
        self._runs = len(next(iter(columns.values())))
        # A whole number stays one, and so the same scenario, when another row has a fraction.
        self._columns = {
            name: [int(x) if isinstance(x, float) and x.is_integer() else x for x in column]
            for name, column in columns.items()
        }

    def _settle_sampler(self) -> None:
        if self.table is not None:
            suitable, reason = ["table"], "it names a `table`"
        elif self._dimensions():
            suitable, reason = ["maximin", "lhsmdu"], "it has factors with a `range` and no `table`"
        else:
            suitable, reason = ["factorial"], "it has no `table` and no factor with a `range`"
        if "sampler" not in self.model_fields_set:
            object.__setattr__(self, "sampler", suitable[0])
        if self.sampler not in suitable:
            raise InputError(
                f"`sampler: {self.sampler}` does not suit this design, as {reason}. "
                f"Use {' or '.join(suitable)}, or change the factors."
            )

    def _check_waves(self) -> None:
        if self.sampler in ("factorial", "table"):
            if self.simulations is not None:
                hint = " An adaptive wave needs a factor with a `range`." * bool(self.adaptive())
                raise InputError(
                    f"This {self.sampler} fixes its own {self._runs:,} runs. Remove `simulations`, "
                    f"and set `replicates` to repeat each run.{hint}"
                )
        elif self.simulations is None:
            raise InputError("`simulations` is missing. Say how many points fill the ranges.")
        elif len(self.replicates) > 1 or self.precision:
            raise InputError("Give `replicates` one number here, and add waves to `simulations`.")
        else:
            check_size(sum(self._sizes()), self._dimensions())
            check_size(self._sizes()[0], self._dimensions(), self.sampler)
            for wave in self.adaptive():
                wave.check(sum(self._sizes()[: self.simulations.index(wave)]), self.factors)
        if (total := sum(self.wave_sizes())) > MAX_SIMULATIONS:
            raise InputError(
                f"The design has {total:,} simulations, and the limit is {MAX_SIMULATIONS:,}. "
                "Lower `simulations` or `replicates`, or use fewer levels."
            )

    def _dimensions(self) -> int:
        return sum(factor.range is not None for factor in self.factors.values())
