"""Advice from simulations at the user's own setting."""

from typing import Any

import pandas as pd

from dose.adviser.advice import Advice
from dose.adviser.contest import choose_contest
from dose.adviser.features import simulated_blocks, users_matrix
from dose.adviser.question import Question
from dose.adviser.race import FEWEST_TO_STOP
from dose.adviser.scenarios import OF_FEATURES, Scenarios, checked_factors
from dose.adviser.schedule import Effort, Run, checked_effort, run_races
from dose.adviser.standings import standings
from dose.analysis.dimensions import show
from dose.analysis.summary import TOO_CLOSE
from dose.errors import InputError, Obstacles
from dose.wording import duration

_LEGEND = (
    "effects is the mean number of true effects, and r2 the share of variance that they explain. "
    "`a or b` is too close to call, and `a?` leads an open field. A lead is a 95% interval."
)


def simulate(
    question: Question,
    obstacles: Obstacles,
    outcome: str = "continuous",
    goal: str | None = None,
    **options: Any,
) -> Advice:
    stated = checked_factors(question.known, obstacles)
    contest = choose_contest(outcome, goal, question.metric, question.methods, obstacles)
    effort = checked_effort(options, obstacles)
    shape = {name: stated[name] for name in OF_FEATURES if name in stated}
    with obstacles.noting():
        if question.matrix is None:
            features = simulated_blocks(shape, contest)
        else:
            features = users_matrix(question.matrix, shape, contest)
        scenarios = Scenarios(features, stated, contest)
    obstacles.refuse()

    run = run_races(features.generator, scenarios, contest, effort)
    table = standings([race for race in run.races if race.is_reached()], contest)
    failures = [f"A fit of {name} failed: {cause}" for name, cause in run.failures.items()]
    if table["expected"].isna().all():
        raise InputError(" ".join(["No method could be scored.", *failures]))
    each = [
        _labelled(standings([race], contest), {"scenario": i + 1} | scenarios.described(i))
        for i, race in enumerate(run.races)
    ]
    notes = [_LEGEND] * (len(scenarios) > 1) + features.notes
    notes += [
        f"{name} is not stated, so each data set draws its own, from {show(low)} to {show(high)}."
        for name, (low, high) in ((name, it.extremes()) for name, it in scenarios.open.items())
    ]
    by_scenario = pd.concat(each, ignore_index=True)
    notes += [*failures, _basis(run, by_scenario, effort)]
    averaged = [*scenarios.open, *["phi"] * ("phi" not in stated)]
    averaged += ["eta"] * (not stated.keys() & {"eta", "r2"})
    known, source = features.known | stated, "\n".join(notes)
    return Advice(table, contest.metric, known, averaged, source, by_scenario)


def _labelled(table: pd.DataFrame, labels: dict[str, Any]) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table.columns]]


def _basis(run: Run, by_scenario: pd.DataFrame, effort: Effort) -> str:
    """How much the answer rests on, and how to get more."""
    counts = by_scenario.pivot(index="scenario", columns="method", values="replicates")
    basis = f"From {counts.to_numpy().sum():,} fits in {duration(run.seconds)}, seed {effort.seed}."
    if effort.replicates:
        return basis
    if counts.to_numpy().min() >= FEWEST_TO_STOP:
        is_open = (by_scenario["verdict"] == TOO_CLOSE).any()
        return basis + " Time ran out with close calls left: --seconds allows more." * bool(is_open)
    spans = [
        f"{name} {low}" + f" to {high}" * (high > low)
        for name, (low, high) in counts.agg(["min", "max"]).items()
    ]
    several = len(counts) > 1
    if (reached := sum(race.is_reached() for race in run.races)) < len(counts):
        basis += f" Only {reached} of the {len(counts)} scenarios could be run and averaged."
    return (
        f"{basis} This is little to go on. Data sets{' a scenario' * several}: {', '.join(spans)}. "
        f"Allow more with --seconds, or ask less: {'state phi and r2, or ' * several}name fewer "
        "methods with --method."
    )
