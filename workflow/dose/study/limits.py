"""Whether a built-in generator can make every data set of a study."""

import numpy as np

from dose.errors import InputError
from dose.run.limits import Arguments, check_cells, check_values


def check_limits(generator: str, arguments: Arguments, folds: int) -> None:
    check_values(arguments)
    key, rows = arguments["n"]
    needed = max(folds, 3)  # a training fold needs two rows to have a spread
    if min(rows) < needed:
        raise InputError(
            f"{key}: {min(rows)} rows are too few for {folds} folds. "
            f"Raise n to at least {needed}, or lower `folds`."
        )
    columns = max((p or 0 for p in arguments.get("p", ("", []))[1]), default=0)
    check_cells(key, max(rows), columns)
    if generator == "plasmode":
        _check_matrix(arguments, max(rows), columns)
    if generator == "snps":
        _check_snps(arguments)


def _check_snps(arguments: Arguments) -> None:
    """The generator knows its own limits, so draw two people at each extreme."""
    from dose.papers.snps import snps

    for name in ("odds_ratio", "allele_frequency", "causal"):
        key, values = arguments[name]
        for value in values:
            try:
                snps(np.random.default_rng(0), 2, **{name: value})
            except InputError as error:
                raise InputError(f"{key}: {error}") from None


def _check_matrix(arguments: Arguments, rows: int, columns: int) -> None:
    from dose.generators.plasmode import check_fits, read_matrix

    key, paths = arguments["matrix"]
    if key.startswith("design"):
        raise InputError(f"{key}: a study has one matrix. Name it under `generator.options`.")
    try:
        exclude, genes_in_rows = (arguments[name][1][0] for name in ("exclude", "genes_in_rows"))
        matrix = read_matrix(paths[0], tuple(exclude), genes_in_rows)
        check_fits(matrix, rows, columns)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
