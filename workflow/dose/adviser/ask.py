"""`advise`: from its arguments to a question, and to one of the two ways of answering it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from dose.adviser.advice import Advice
from dose.adviser.contest import Goal
from dose.adviser.paper import reproduction
from dose.adviser.question import Question
from dose.adviser.simulated import simulate
from dose.contracts import Scalar
from dose.errors import InputError, Obstacles
from dose.generators.response import Response
from dose.io.matrix import feature_matrix
from dose.results import Results, read_results


def advise(
    known: Mapping[str, Scalar] | None = None,
    /,
    *,
    matrix: ArrayLike | str | Path | None = None,
    ignore: Sequence[str] = (),
    genes_in_rows: bool | None = None,
    results: Results | str | Path | None = None,
    metric: str | None = None,
    methods: Sequence[str] | None = None,
    outcome: Response | None = None,
    goal: Goal | None = None,
    seconds: float | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    cores: int | None = None,
    progress: bool | None = None,
    **factors: Scalar,
) -> Advice:
    """Rank methods for what you know, such as `advise(n=200, p=5000, rho=0.5)`.

    Factors come as keywords or in the mapping `known`. Data are simulated at that setting, or
    responses on a `matrix` (an array, a data frame or a file, less the columns in `ignore`), until
    the winner is clear or 20 `seconds` have passed. `replicates` fixes their number instead.

    With `results`, that study's methods are ranked from its table, and the arguments from `outcome`
    on do not apply. One InputError names all that is wrong. docs/adviser.md has the rest.
    """
    obstacles = Obstacles()
    return ask(
        _known(known, factors, obstacles),
        obstacles,
        matrix,
        ignore,
        genes_in_rows,
        results,
        metric,
        methods,
        outcome=outcome,
        goal=goal,
        seconds=seconds,
        replicates=replicates,
        seed=seed,
        cores=cores,
        progress=progress,
    )


def ask(
    known: Mapping[str, Scalar],
    obstacles: Obstacles,
    matrix: ArrayLike | str | Path | None,
    ignore: Sequence[str],
    genes_in_rows: bool | None,
    results: Results | str | Path | None,
    metric: str | None,
    methods: Sequence[str] | None,
    **options: Any,
) -> Advice:
    """`advise`, for a caller that has met obstacles of its own. `options` steer a simulation."""
    options = {name: value for name, value in options.items() if value is not None}
    features = None
    if matrix is None:
        if _listed(ignore):
            obstacles.append("--ignore names columns of a matrix. Give --matrix, or remove it.")
        if genes_in_rows is not None:
            obstacles.append("--genes-in-rows describes a matrix. Give --matrix, or remove it.")
    else:
        turn = "--genes-in-rows, and otherwise --no-genes-in-rows"
        with obstacles.noting():
            features = feature_matrix(
                matrix, _listed(ignore), "--ignore", genes_in_rows, turn, fill_genotypes=True
            )
    if methods is not None and not (methods := _listed(methods)):
        obstacles.append("`methods` is empty. Leave it out, or name some.")
    question = Question(dict(known), features, metric, methods or None)
    if results is None:
        return simulate(question, obstacles, **options)
    return _from_results(question, results, options, obstacles)


def _from_results(
    question: Question, results: Results | str | Path, options: dict[str, Any], obstacles: Obstacles
) -> Advice:
    from dose.adviser.interpolated import interpolate  # the surrogate's imports take a second

    with obstacles.noting():
        if not isinstance(results, Results):
            results = reproduction() if results == "paper" else read_results(results)
    names = results.about.factors if isinstance(results, Results) else {}
    # A study may have a factor called `outcome` or `seed`.
    factors = {name: value for name, value in options.items() if name in names}
    if idle := [name for name in options if name not in (*names, "progress")]:
        obstacles.append(f"With results nothing is simulated. Leave out {', '.join(idle)}.")
    known = _known(question.known, factors, obstacles)
    if not isinstance(results, Results):
        obstacles.refuse()
    assert isinstance(results, Results)
    return interpolate(question._replace(known=known), results, obstacles)


def _known(
    known: Mapping[str, Scalar] | None, factors: dict[str, Scalar], obstacles: Obstacles
) -> dict[str, Scalar]:
    if known is not None and not isinstance(known, Mapping | pd.Series):
        raise InputError("The first argument maps factors to values. Pass data as `matrix=`.")
    given = {} if known is None else dict(known)
    obstacles += [f"{name} is given twice. Give it once." for name in given if name in factors]
    return given | factors


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
