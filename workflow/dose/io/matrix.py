"""From a user's table to a matrix of numbers, or to a message that names the column at fault."""

from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dose.errors import InputError, Obstacles
from dose.io.cells import words_in
from dose.io.genotypes import NO_CALL, as_calls, fill_calls
from dose.io.layout import refuse_genes_in_rows, transposed
from dose.io.plink import PLINK_COLUMNS, is_plink
from dose.io.tables import read_table
from dose.wording import folded, listing, suggest


def find_column(table: pd.DataFrame, name: Hashable, key: str) -> Hashable:
    """The column called `name`, or else the only one that a reader would take for it."""
    if name in table.columns:
        return name
    alike = [column for column in table.columns if folded(column) == folded(name)]
    if len(alike) != 1:
        raise InputError(f"{key}: the table has no column {name!r}. {suggest(name, table.columns)}")
    return alike[0]


def present(table: pd.DataFrame, names: Iterable[str]) -> list[Hashable]:
    """Those of the names that the table has, as it spells them."""
    known = set(map(folded, table.columns.tolist()))
    return [find_column(table, name, "data") for name in names if folded(name) in known]


def feature_matrix(
    source: ArrayLike | str | Path,
    leave_out: Iterable[Hashable],
    key: str,
    genes_in_rows: bool | None = None,
    how_to_turn: str = "`genes_in_rows` to true, and otherwise to false",
    fill_genotypes: bool = False,
) -> np.ndarray:
    """A file's or frame's columns, less PLINK's first six and those that the option `key` lists.

    Genotypes in bytes stay so, as `fill_calls` writes them: a column may be scaled.
    `fill_genotypes` takes any table of 0, 1, 2 and missing values for such genotypes.
    """
    table = read_table(source) if isinstance(source, str | Path) else pd.DataFrame(source)
    names = [leave_out] if isinstance(leave_out, str) else list(leave_out)
    if genes_in_rows:
        table = transposed(table) if isinstance(source, str | Path | pd.DataFrame) else table.T
        not_samples = [name for name in names if name in table.index and name not in table]
        table, names = table.drop(not_samples), [n for n in names if n not in not_samples]
    elif genes_in_rows is None and not table.empty:
        refuse_genes_in_rows(table, how_to_turn)
    table = numbered_from_one(table) if isinstance(source, str | Path) else table
    obstacles = Obstacles()
    dropped = list(table.columns[: len(PLINK_COLUMNS)]) if is_plink(table) else []
    for name in names:
        with obstacles.noting():
            dropped.append(find_column(table, name, key))
    table = table.drop(columns=dropped)
    calls = as_calls(table)
    if calls is None:
        values = _numbers(table, key, fill_genotypes, obstacles)
        if not np.isnan(values).any():
            return values
        calls = np.nan_to_num(values, nan=NO_CALL).astype(np.int8)
    obstacles.refuse()
    filled = np.empty(calls.shape, np.int8, order="F")
    fill_calls(calls, np.ones(len(calls), bool), filled)
    return filled


def _numbers(
    table: pd.DataFrame, key: str, genotypes_may_lack: bool, obstacles: Obstacles
) -> np.ndarray:
    """The table as floats. Raises all that is wrong with it, together with the `obstacles`."""
    mend = f"leave the column out with `{key}`"
    if table.columns.empty:
        obstacles.append(f"No column is left. Shorten `{key}`.")
    with obstacles.noting():
        refuse_identifiers(table.columns, key)
    values = None
    with obstacles.noting():
        values = to_matrix(table, mend)
    if values is None:  # text hides what else is wrong
        table = table.select_dtypes(["number", "bool"])
        with obstacles.noting():
            to_matrix(table, mend)
    gaps = table.isna().any().to_numpy() if values is None else np.isnan(values).any(axis=0)
    if gaps.any() and not (genotypes_may_lack and _are_genotypes(table)):
        obstacles.append(f"Missing values in {_named(table, gaps)}. Fill them in, or {mend}.")
    obstacles.refuse()
    assert values is not None
    return values


def _are_genotypes(table: pd.DataFrame) -> bool:
    values = table.to_numpy(float, na_value=np.nan)
    return bool((np.isin(values, (0, 1, 2)) | np.isnan(values)).all())


def numbered_from_one(table: pd.DataFrame) -> pd.DataFrame:
    """A file's table, with row numbers for messages unless it has row names."""
    unnamed = isinstance(table.index, pd.RangeIndex)
    return table.set_axis(range(1, len(table) + 1)) if unnamed else table


def to_matrix(table: pd.DataFrame, mend: str) -> np.ndarray:
    """The table as floats, with NaN where a value is missing. `mend` says how to omit a column."""
    other = [j for j, dtype in enumerate(table.dtypes) if dtype.kind not in "biuf"]
    table = table.copy(deep=False)
    for j in other:
        if len(words := words_in(table.iloc[:, j])):
            more = [repr(table.columns[k]) for k in other if k > j]
            raise InputError(
                f"The column {table.columns[j]!r} holds {words.iloc[0]!r} in row {words.index[0]}, "
                "which is no number. Mend it (genotypes are counts, 0, 1 or 2; a missing value is "
                f"NA), or {mend}." + (f" Check {listing(more, 5)} too." if more else "")
            )
        table.isetitem(j, pd.to_numeric(table.iloc[:, j].astype(object)))
    values = table.to_numpy(float, na_value=np.nan)
    low, high = (end.reduce(values, initial=np.nan) for end in (np.fmin, np.fmax))
    if (wild := np.maximum(-low, high) >= 1e100).any():
        raise InputError(f"Infinite or huge values in {_named(table, wild)}. Mend those cells.")
    for code in (-9999, -999, -99, -9, -1, 9):
        if (coded := _holds_missing_code(values, low, high, code)).any():
            raise InputError(
                f"{code} looks like a code for a missing value in {_named(table, coded)}. Write NA "
                "in its place or, if it is a real value, add 10 to such columns."
            )
    return values


def refuse_identifiers(names: Iterable[Hashable], key: str) -> None:
    for name in names:
        if str(name).casefold() == "id":
            raise InputError(f"The column {name!r} would be a variable. List it under `{key}`.")


def _holds_missing_code(
    values: np.ndarray, low: np.ndarray, high: np.ndarray, code: int
) -> np.ndarray:
    """The columns in which `code` stands apart: from genotypes, or from any values if it is -99."""
    coded = (low if code < 0 else high) == code
    suspects = values[:, coded]
    rest = np.where(suspects == code, np.nan, suspects)
    least, most = (end.reduce(rest, initial=np.nan) for end in (np.fmin, np.fmax))
    if code <= -9:
        coded[coded] = (least >= code / 9) & ((most <= 2) | (code < -9))
        return coded
    apart = (least >= 0) & (most <= 2)
    if code == -1:  # -1, 0 and 1 are a coding of their own, unless the table counts to 2
        counts_to_two = ((low == 0) & (high == 2)).any()
        rare = (suspects == code).mean(axis=0) < 0.2 if len(values) else False
        apart &= (most > 1) | (counts_to_two & rare & (least == 0))
    coded[coded] = apart
    # Among copy numbers from -2, or among counts, a few columns look so by chance.
    by_chance = low == -2 if code == -1 else np.isin(high, range(3, 9))
    return coded & (coded.sum() > 2 * by_chance.sum())


def _named(table: pd.DataFrame, chosen: np.ndarray) -> str:
    return listing(map(repr, table.columns[chosen].tolist()), 5)
