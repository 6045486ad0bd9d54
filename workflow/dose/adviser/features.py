"""Where the simulated features come from: the user's matrix, or the paper's generator."""

import math
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from dose.adviser.contest import Contest
from dose.adviser.matrix import measure_correlation
from dose.analysis.ties import ROUNDING
from dose.errors import InputError
from dose.generators.plasmode import distinct_rows, stored
from dose.run.part import Part
from dose.run.registry import built_in

FEWEST_ROWS = 4  # to train on
_HELD_OUT = 0.2


class Features(NamedTuple):
    generator: Part
    factors: dict[str, Any]  # those of n, p and rho that are settled, as the generator takes them
    known: dict[str, Any]  # the same, as the user thinks of them
    notes: list[str]


def simulated_blocks(known: dict[str, Any], contest: Contest) -> Features:
    options = {"response": contest.outcome}
    generator = replace(built_in("generator", "toeplitz_blocks"), options=options)
    note = f"Simulated: blocks of correlated features, and a {contest.outcome} outcome."
    return Features(generator, known, known, [note])


def users_matrix(x: np.ndarray, stated: dict[str, Any], contest: Contest) -> Features:
    """`stated` holds any of n, p and rho. The matrix serves unless they ask for what it lacks."""
    x, notes = _usable(x)
    known = {"n": len(x), "p": x.shape[1]} | stated
    if "rho" in stated or known["n"] > len(x) or known["p"] > x.shape[1]:
        if "rho" not in stated:
            known["rho"] = min(round(measure_correlation(x).rho, 3), 0.999)
        blocks = simulated_blocks(known, contest)
        note = "Your matrix does not have the stated factors, so it gave only those left out."
        return blocks._replace(notes=[*blocks.notes, note, *notes])
    if contest.goal == "selection":
        n, test_rows, use = known["n"], 0, ""
    else:
        n = min(known["n"], len(x) - math.ceil(_HELD_OUT * len(x)))
        test_rows = len(x) - n
        use = f" Each fit trains on {n:,} random rows, and is scored on the other {test_rows:,}."
    options = {"real": stored(x), "test_rows": test_rows, "response": contest.outcome}
    generator = replace(built_in("generator", "plasmode"), name="held_out", options=options)
    note = (
        f"Simulated: a {contest.outcome} outcome on your matrix. Its own response, unless named "
        f"with --ignore, is one more feature.{use}"
    )
    return Features(generator, known | {"n": n}, known, [note, *notes])


def _usable(x: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Without constant columns, nor copies of rows if there are columns enough to learn a row by.

    Among a few columns, as of genotypes, equal rows are different people.
    """
    notes = []
    varies = np.ptp(x, axis=0) > ROUNDING * abs(x[0]) if len(x) else np.zeros(x.shape[1], bool)
    if not varies.all():
        x = x[:, varies]
        notes.append(f"Constant columns left out: {np.count_nonzero(~varies):,}.")
    if len(rows := distinct_rows(x)) < len(x) and len(rows) <= x.shape[1]:
        notes.append(f"Copies of other rows left out: {len(x) - len(rows):,}.")
        x = x[rows]
    if len(x) <= FEWEST_ROWS or not varies.any():
        raise InputError(
            f"The matrix needs {FEWEST_ROWS + 1} different rows and a column that varies. "
            f"It has {len(rows)} and {varies.sum():,}."
        )
    return x, notes
