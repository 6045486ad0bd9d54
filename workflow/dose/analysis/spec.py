"""The `analysis:` and `figures:` sections of a study file."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError, field_validator

from dose.errors import InputError
from dose.settings import Section

if TYPE_CHECKING:
    from dose.design.spec import Design

PAPER_BINS = 10
MAX_BINS = 50
MAX_PERMUTATIONS = 99_999
# The tables that every study with a metric has, each as TSV and LaTeX. Others apply to some.
TABLES = (
    *("design", "scores", "wins", "effects", "untested", "flips", "winner_map", "validation"),
    *("fits", "edges", "failures", "failure_regions"),
)
MEASURES = (
    *("bias", "relative_bias", "empirical_se", "mse", "relative_precision", "model_se"),
    *("model_se_error", "coverage", "bias_eliminated_coverage", "rejection"),
)
POINTS_PER_CELL = 2  # the fewest that leave a test any error to compare with

AnySection = TypeVar("AnySection", bound=Section)


class Analysis(Section):
    """`bins` is a count or several; the first is the one that the figures and findings use."""

    bins: list[Annotated[int, Field(ge=2, le=MAX_BINS)]] | None = Field(
        default=None, min_length=1, max_length=8
    )
    permutations: int = Field(default=999, ge=19, le=MAX_PERMUTATIONS)
    average: Literal["mean", "median"] = "mean"  # of a metric over a scenario's replicates
    level: float = Field(default=0.95, ge=0.5, lt=1)  # of intervals; tests have 1 less this as size
    null_value: float | dict[str, float] = 0.0  # for every estimand, or for each by name
    reference: Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)] | None = None

    @property
    def size(self) -> float:
        return round(1 - self.level, 12)

    def null_of(self, estimand: str) -> float:
        given = self.null_value
        return given.get(estimand, 0.0) if isinstance(given, dict) else given

    def keys_for_estimands(self) -> list[str]:
        """Those that are set, and that only estimates give a use."""
        keys = {"level", "null_value", "reference"}
        return list(self.model_dump(include=keys, exclude_defaults=True))

    @field_validator("bins", mode="before")
    @classmethod
    def _one_or_many(cls, bins: object) -> object:
        return [bins] if isinstance(bins, int | float | str) else bins

    def bin_counts(self, points: int, ranged: int) -> list[int]:
        """The counts asked for, or else as many as leave five points in a cell, ten at most."""
        if self.bins is not None:
            return list(dict.fromkeys(self.bins))
        return [max(2, min(PAPER_BINS, most_bins(points, ranged, per_cell=5)))]


class Figures(Section):
    """`pairs`: `all` or `best` draws every response in detail, and `auto` as many as are quick."""

    dpi: int = Field(default=150, ge=50, le=600)
    pairs: Literal["auto", "all", "best"] = "auto"


def most_bins(points: int, ranged: int, per_cell: int = POINTS_PER_CELL) -> int:
    """Two ranged factors make a grid of bins x bins cells for their interaction."""
    return math.isqrt(points // per_cell) if ranged > 1 else points // per_cell


def checked(section: type[AnySection], prefix: str, **given: Any) -> AnySection:
    """Settings from a caller's arguments. A bad one is named as `prefix` and its key."""
    try:
        return section(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0]).replace("_", "-" if prefix else "_")
        raise InputError(f"{prefix}{key}: {problem['msg']}.") from None


def check_analysis(analysis: Analysis, design: Design, methods: Collection[str] = ()) -> None:
    """Refuse, before any work, settings that the study cannot meet."""
    ranged = sum(factor.range is not None for factor in design.factors.values())
    check_bins(analysis, design.points(), ranged, sampled=bool(design.simulations))
    if methods:
        check_names(analysis, methods, estimands=None)
    if analysis.average == "median" and design.simulations:
        raise InputError(
            "analysis.average is for the table by scenario, and a hypercube has none. Remove it."
        )


def check_bins(analysis: Analysis, points: int, ranged: int, sampled: bool) -> None:
    if analysis.bins is None:
        return
    if not ranged:
        raise InputError("analysis.bins: only a factor with a range is binned. Remove it.")
    bins, most = max(analysis.bins), most_bins(points, ranged)
    if bins > most:
        needed = POINTS_PER_CELL * bins ** min(ranged, 2)
        fewer = f"lower analysis.bins to {most}" if most >= 2 else "remove analysis.bins"
        more = "Raise design.simulations" if sampled else "Add rows to the table"
        raise InputError(
            f"analysis.bins: {bins} bins need at least {needed} design points, and the design "
            f"has {points}. {more}, or {fewer}."
        )


def refuse_without_estimands(keys: list[str]) -> None:
    if keys:
        raise InputError(
            f"{keys[0]} is for estimates, intervals and p-values, and no method returned any. "
            "Remove it."
        )


def check_names(
    analysis: Analysis, methods: Collection[str], estimands: Collection[str] | None
) -> None:
    """The estimands are known only once methods have returned."""
    if analysis.reference is not None and analysis.reference not in methods:
        raise InputError(
            f"The reference {analysis.reference!r} is no method. Choose from {', '.join(methods)}."
        )
    for name in analysis.null_value if isinstance(analysis.null_value, dict) else ():
        if estimands and name not in estimands:
            raise InputError(
                f"analysis.null_value: {name!r} is no estimand. Choose from {', '.join(estimands)}."
            )
