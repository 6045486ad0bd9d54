"""A plasmode: rows and columns of a real matrix, with a simulated response."""

import functools
from collections.abc import Sequence
from hashlib import sha1

import numpy as np

from dose.contracts import DataSet
from dose.errors import InputError
from dose.generators.response import Response, draw_effects, draw_response
from dose.io.matrix import feature_matrix

_COLUMNS_AT_ONCE = 500


def plasmode(
    rng: np.random.Generator,
    matrix: str,
    n: int,
    phi: float,
    eta: float,
    p: int | None = None,
    exclude: Sequence[str | int] = (),
    response: Response = "continuous",
    genes_in_rows: bool | None = None,
) -> DataSet:
    """2n different rows of the table at `matrix`, split in halves, and p of its columns (or all).

    The effects, per standard deviation of a column, and the response follow `toeplitz_blocks`.
    """
    names = (exclude,) if isinstance(exclude, str) else tuple(exclude)
    real = read_matrix(matrix, names, genes_in_rows)
    p = real.shape[1] if p is None else p
    if min(n, p) < 1:
        raise InputError(f"n = {n} and p = {p}. Each must be at least 1.")
    check_fits(real, n, p)
    rows = rng.choice(len(real), 2 * n, replace=False)
    x, beta, signal = _planted(rng, real, rows, p, phi, eta)
    y_train, unit = draw_response(rng, signal[:n], response)
    return DataSet(
        x_train=_standardise(x[:n]),
        y_train=y_train,
        x_test=_standardise(x[n:]),
        y_test=draw_response(rng, signal[n:], response)[0],
        support=beta != 0,
        binary=response == "binary",
        coefficients=beta * x[:n].std(axis=0, dtype=float, ddof=min(n - 1, 1)) / unit,
    )


def held_out(
    rng: np.random.Generator,
    real: np.ndarray,
    n: int,
    p: int,
    phi: float,
    eta: float,
    test_rows: int,
    response: Response,
) -> DataSet:
    """A plasmode that trains on most rows of `real`, which `stored` made, and tests on the rest.

    Those may be too few to standardise, so the training rows' means and spreads serve both.
    """
    rows = rng.choice(len(real), n + test_rows, replace=False)
    x, beta, signal = _planted(rng, real, rows, p, phi, eta)
    y = draw_response(rng, signal, response)[0]
    if response == "continuous":
        y = (y - y[:n].mean()) / y[:n].std(ddof=1)
    x_train, x_test = (np.empty((count, p), np.float32, order="F") for count in (n, test_rows))
    for part in _parts(p):
        x_train[:, part], x_test[:, part] = np.split(_standardise(x[:, part], by_first=n), [n])
    return DataSet(x_train, y[:n], x_test, y[n:], beta != 0, response == "binary")


def check_fits(real: np.ndarray, n: int, p: int) -> None:
    rows, columns = real.shape
    if 2 * n > rows:
        raise InputError(
            f"n = {n} needs {2 * n} different rows for the two halves, and the matrix has {rows}. "
            f"Keep n to at most {rows // 2}."
        )
    if p > columns:
        raise InputError(f"p = {p}, but the matrix has {columns} columns. Lower p.")


@functools.lru_cache(maxsize=1)
def read_matrix(
    path: str, exclude: tuple[str | int, ...], genes_in_rows: bool | None = None
) -> np.ndarray:
    """The table's distinct rows: standardised, or genotypes in bytes.

    A repeated row could reach both halves.
    """
    values = feature_matrix(path, exclude, "exclude", genes_in_rows)
    rows = distinct_rows(values)
    return stored(values if len(rows) == len(values) else values[rows])


def distinct_rows(values: np.ndarray) -> list[int]:
    rows = np.add(values, 0, order="C")  # -0.0 + 0 is 0.0
    return list({sha1(row.data).digest(): index for index, row in enumerate(rows)}.values())


def stored(values: np.ndarray) -> np.ndarray:
    return values if values.dtype == np.int8 else _standardise(values)


def _planted(
    rng: np.random.Generator, real: np.ndarray, rows: np.ndarray, p: int, phi: float, eta: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """These rows of p random columns, the columns' effects, and each row's signal."""
    x = _drawn(real, rows, np.sort(rng.choice(real.shape[1], p, replace=False)))
    beta = draw_effects(rng, p, phi, eta) * (np.ptp(x, axis=0) > 0)  # a constant has no effect
    # Summed in double precision, so that the response does not depend on the BLAS in use.
    return x, beta, np.einsum("ij,j->i", x, beta)


def _drawn(real: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These cells, standardised on all rows. Genotypes become floats only here."""
    if real.dtype != np.int8:
        return real[np.ix_(rows, columns)]
    parts = (columns[part] for part in _parts(len(columns)))
    return np.hstack([_standardise(real[:, part])[rows] for part in parts])


def _parts(p: int) -> list[slice]:
    return [slice(start, start + _COLUMNS_AT_ONCE) for start in range(0, p, _COLUMNS_AT_ONCE)]


def _standardise(x: np.ndarray, by_first: int | None = None) -> np.ndarray:
    """Float32 columns of mean 0 and standard deviation 1 in their first rows, or 0 if constant."""
    varies = np.ptp(x[:by_first], axis=0) > 0
    centred = x - x[:by_first].mean(axis=0, dtype=float)
    first = centred[:by_first]
    spread = np.sqrt(np.einsum("ij,ij->j", first, first) / max(len(first) - 1, 1))
    centred *= np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return centred.astype(np.float32, order="F")
