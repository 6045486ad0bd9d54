"""Turn what a method returns into a result that can be stored, or say what is wrong with it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from dose.contracts import FIT_ENTRIES, Fit, Scalar, Task
from dose.errors import InputError
from dose.store.values import pack


class InvalidAnswerError(Exception):
    """A method ran to its end, but its answer cannot be scored."""


def as_result(answer: Any, data: Any) -> dict[str, Any]:
    if isinstance(data, Task):
        answer = _of_prediction(answer, data)
    elif type(answer) is not dict:
        answer = _as_mapping(answer)
    try:
        result = pack(answer)
    except InputError as error:
        raise InvalidAnswerError(str(error)) from None
    leading = result.get("estimate", result.get("p_value", 0.0))
    if type(leading) is not float and (leading is None or _is_not_finite(leading)):
        name = "estimate" if "estimate" in result else "p_value"
        raise InvalidAnswerError(f"Its `{name}` is missing, NaN or infinite.")
    return result


def _is_not_finite(packed: Any) -> bool:
    return type(packed) is dict and packed.get("$") == "float"


def _as_mapping(answer: Any) -> Mapping[str, Any]:
    if isinstance(answer, Mapping) or hasattr(answer, "keys"):
        return dict(answer)
    if hasattr(answer, "_asdict"):
        return answer._asdict()
    if dataclasses.is_dataclass(answer):
        return vars(answer)
    if isinstance(answer, int | float | np.number):
        return {"estimate": answer}
    raise InvalidAnswerError(
        f"It returned a {type(answer).__name__}. Return a mapping, such as {{'estimate': 1.5}}."
    )


def _of_prediction(answer: Any, task: Task) -> dict[str, Any]:
    """The entries of a `Fit` are checked, and any others are kept."""
    result = dict(answer if isinstance(answer, Mapping) else Fit(answer))
    p = task.x_train.shape[1]
    checks: dict[str, Any] = {
        "selected": lambda given: _indices(given, p),
        "reselected": lambda given: [_indices(each, p) for each in given],
        "tuning": lambda given: {name: _scalar(value) for name, value in given.items()},
        "at_edge": bool,
        "converged": bool,
    }
    if "predictions" in result:
        result["predictions"] = _predictions(result["predictions"], task)
    return {
        name: checks[name](value) if name in checks else value
        for name, value in result.items()
        if value is not None or name not in FIT_ENTRIES
    }


def _predictions(given: Any, task: Task) -> np.ndarray:
    rows = len(task.x_test)
    try:
        values = np.asarray(given)
    except ValueError:  # a ragged sequence
        values = np.asarray(None)
    if values.dtype.kind not in "biuf":
        raise InvalidAnswerError(
            f"It returned a {type(given).__name__}, not numbers. Return the predictions, or a Fit."
        )
    if values.shape not in ((rows,), (rows, 1)):
        raise InvalidAnswerError(
            f"Its predictions have shape {values.shape}. Return one for each of {rows} test rows."
        )
    values = values.astype(float).ravel()
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise InvalidAnswerError(f"{bad} of its {rows} predictions are NaN or infinite.")
    if np.abs(values).max(initial=0) > 1e75:  # the variance of squared errors would overflow
        raise InvalidAnswerError(f"Its predictions diverged, to {np.abs(values).max():.3g}.")
    if task.binary and (np.abs(values - 0.5) > 0.5 + 1e-9).any():
        raise InvalidAnswerError(
            "Its predictions leave [0, 1]. For a binary response, return probabilities of 1."
        )
    return values.clip(0, 1) if task.binary else values


def _indices(given: Any, p: int) -> np.ndarray:
    """Sorted column indices, from indices or from a mask."""
    values = np.asarray(list(given) if isinstance(given, set) else given).ravel()
    if values.dtype == bool and len(values) == p:
        return np.flatnonzero(values)
    if values.size and not (
        values.dtype.kind in "iu"
        and values.min() >= 0
        and values.max() < p
        and np.bincount(values.astype(np.int64)).max() == 1
    ):
        raise InvalidAnswerError(
            f"`selected` must be distinct column indices from 0 to {p - 1}, or {p} booleans."
        )
    return np.sort(values.astype(np.int64))


def _scalar(value: Any) -> Scalar:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(value)
    return value if type(value) in (bool, int, str) else str(value)
