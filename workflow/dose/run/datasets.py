"""The data of a user's generator as plain arrays, or as a table."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from dose.contracts import DataSet, Task
from dose.errors import InputError


def checked(data: DataSet) -> DataSet:
    """Plain arrays that nothing else holds. Labelled ones are matched by their labels."""
    columns = getattr(data.x_train, "columns", None)
    x_train = _array(data.x_train, "x_train", 2)
    x_test = _array(_in_order(data.x_test, "columns", columns, "x_test"), "x_test", 2)
    y_train = _response(data.y_train, data.x_train, "y_train")
    y_test = _response(data.y_test, data.x_test, "y_test")
    p = x_train.shape[1]
    shapes = (len(y_train), p), (len(y_test), p)
    if (x_train.shape, x_test.shape) != shapes or y_train.ndim != y_test.ndim:
        raise InputError(
            f"the shapes disagree: x_train {x_train.shape}, y_train {y_train.shape}, "
            f"x_test {x_test.shape}, y_test {y_test.shape}. Make them (n, p), (n,), (m, p), (m,)."
        )
    both = np.concatenate([y_train, y_test])
    binary = bool(data.binary) or np.asarray(data.y_train).dtype == bool
    if binary and (both.ndim == 2 or not np.isin(both, (0, 1)).all()):
        raise InputError("its response is marked binary. Code it as 0 and 1.")
    if both.ndim == 2 and not np.isin(both[:, 1], (0, 1)).all():
        raise InputError("a response of two columns is a time, then an event of 0 or 1.")
    support, coefficients = (
        None if given is None else np.array(_in_order(given, "index", columns, name))
        for name, given in (("support", data.support), ("coefficients", data.coefficients))
    )
    if coefficients is not None and coefficients.shape != (p,):
        raise InputError(f"`coefficients` must be {p} numbers, one per column.")
    if support is None and coefficients is not None:
        support = coefficients != 0
    if support is not None and (support.dtype != bool or support.shape != (p,)):
        raise InputError(f"`support` must be {p} booleans, one per column, such as beta != 0.")
    return DataSet(x_train, y_train, x_test, y_test, support, binary, coefficients)


def in_floats(task: Task) -> Task:
    """Genotypes of a byte each are for the solver alone: other arithmetic would overflow."""
    x_train, x_test = (
        x if x.itemsize > 1 else x.astype(float) for x in (task.x_train, task.x_test)
    )
    return dataclasses.replace(task, x_train=x_train, x_test=x_test)


def as_frame(data: Any) -> Any:
    """A data frame, or None if the data are no table. An array's columns are x1, x2, ..."""
    import pandas as pd

    try:
        if isinstance(data, np.ndarray) and not data.dtype.names:
            return pd.DataFrame(data).rename(columns=lambda j: f"x{j + 1}")
        is_tabular = isinstance(data, Mapping | np.ndarray | pd.DataFrame | pd.Series)
        return pd.DataFrame(data).rename(columns=str) if is_tabular else None
    except ValueError:
        return None


def _response(y: Any, x: Any, name: str) -> np.ndarray:
    rows = x.index if hasattr(x, "iloc") else None
    is_survival = np.shape(y)[1:] == (2,)
    return _array(_in_order(y, "index", rows, name), name, 1 + is_survival).astype(float)


def _in_order(values: Any, axis: str, labels: Any, name: str) -> Any:
    """A frame or series with this axis in the order of the labels, if both sides have labels."""
    own = getattr(values, axis, None) if hasattr(values, "iloc") else None
    if own is None or labels is None or own.equals(labels) or len(own) != len(labels):
        return values
    if own.is_unique and labels.is_unique and own.isin(labels).all():
        return values.reindex(**{axis: labels})
    if any(each.tolist() == list(range(len(each))) for each in (own, labels)):
        return values  # pandas' numbering from 0 labels nothing
    stray = own.difference(labels).tolist() or own[own.duplicated()].tolist() or own.tolist()
    raise InputError(
        f"the labels of {name} do not match those of X one to one, as with {stray[0]!r}. "
        "Give both the same labels, or return arrays."
    )


def _array(values: Any, name: str, dimensions: int) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.ndim != dimensions or array.size == 0:
        raise InputError(
            f"{name} must be a {dimensions}-dimensional array of numbers with at least one row, "
            f"not of {array.dtype} with shape {array.shape}. For other data, return a Sample."
        )
    # A copy: a view would lead a method, through its base, to the rows that it was cut from.
    is_kept = array.dtype == np.float32 or array.itemsize == 1
    array = array.astype(array.dtype if is_kept else np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values. Return finite numbers.")
    return array
