"""What a user asks, whichever way it is answered."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dose.contracts import Scalar
from dose.errors import InputError


class Question(NamedTuple):
    known: dict[str, Scalar]
    matrix: np.ndarray | None
    metric: str | None
    methods: Sequence[str] | None


def as_number(name: str, given: object) -> float:
    try:
        return float(str(given))  # as text, True is no number
    except ValueError:
        raise InputError(f"{name} must be a number, not {given!r}.") from None


def as_count(name: str, given: object, least: int, most: int) -> int:
    number = as_number(name, given)
    if not (number.is_integer() and least <= number <= most):
        raise InputError(f"{name} is {given}. Give a whole number from {least:,} to {most:,}.")
    return int(number)
