"""An adaptive wave as the study file gives it: `{adaptive: 100}` among the `simulations`."""

from typing import Annotated

from pydantic import Field

from dose.design.factors import Factor
from dose.errors import InputError
from dose.settings import Section
from dose.wording import suggest

FEWEST_BEFORE = 20  # space-filling points, without which there is no model to go by
MAX_POINTS = 20_000
_SIZES = ("n", "p")


class Adaptive(Section):
    """`cost` gives the power of each factor to which a simulation's cost is proportional.

    Measured seconds would do better, but would move the points from one run to the next.
    """

    adaptive: int = Field(gt=0, le=MAX_POINTS, strict=True)
    aim: str | None = Field(default=None, coerce_numbers_to_str=True)
    cost: dict[str, Annotated[float, Field(ge=-5, le=5)]] | None = None

    def powers(self, factors: dict[str, Factor]) -> dict[str, float]:
        """By default, cost follows the cells of a data set."""
        if self.cost is not None:
            return self.cost
        return {name: 1.0 for name in _SIZES if name in factors and _is_count(factors[name])}

    def check(self, points_before: int, factors: dict[str, Factor]) -> None:
        if points_before < FEWEST_BEFORE:
            raise InputError(
                f"An adaptive wave learns from {FEWEST_BEFORE} earlier points at least, and this "
                f"one has {points_before}. Write `simulations: [100, {{adaptive: 100}}]`, say."
            )
        for name in self.cost or ():
            if name not in factors:
                raise InputError(f"`cost`: there is no factor {name!r}. {suggest(name, factors)}")
            if not (factors[name].range and is_positive(factors[name])):
                raise InputError(f"`cost` takes a power of {name!r}, which needs a range above 0.")


def is_positive(factor: Factor) -> bool:
    return all(type(value) in (int, float) and float(value) > 0 for value in factor.extremes())


def _is_count(factor: Factor) -> bool:
    return factor.integer and is_positive(factor)
