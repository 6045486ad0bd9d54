"""The values that the built-in generators and methods can work with."""

from typing import Any

from dose.errors import InputError

# For each argument, its key in the study file and the values that bound all that it takes.
Arguments = dict[str, tuple[str, list[Any]]]

MAX_CELLS = 2_000_000_000  # of X, both halves: 8 GB

_LIMITS = {
    "p": (lambda p: p >= 1, "at least 1"),
    "phi": (lambda phi: 0 <= phi <= 1, "from 0 to 1, as it is a probability"),
    "eta": (lambda eta: 0 <= eta <= 1e6, "from 0 to a million"),
    "rho": (lambda rho: -1 < rho < 1, "strictly between -1 and 1, as it is a correlation"),
    "block_size": (lambda size: size >= 1, "at least 1"),
    "l1_ratio": (lambda ratio: 0 < ratio <= 1, "above 0 and at most 1 (for 0, use ridge)"),
    "tol": (lambda tol: 0 < tol < 1, "strictly between 0 and 1"),
    "repeats": (lambda repeats: 1 <= repeats <= 10_000, "from 1 to 10,000"),
}


def check_values(arguments: Arguments) -> None:
    for name, (allowed, wording) in _LIMITS.items():
        key, values = arguments.get(name, ("", []))
        for value in values:
            items = value if isinstance(value, list | tuple) else [value]
            if value is not None and not (items and all(map(allowed, items))):
                raise InputError(f"{key}: {value} is impossible. Keep {name} {wording}.")


def check_cells(key: str, rows: int, columns: int) -> None:
    if 2 * rows * max(columns, 1) > MAX_CELLS:
        raise InputError(
            f"{key}: 2 x {rows:,} rows by {columns:,} columns pass the limit of "
            f"{MAX_CELLS:,} cells in a data set. Lower n or p."
        )
