"""Runs the races: which fit comes next, and when to end."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from dose.adviser.contest import CONTENDERS, Contest
from dose.adviser.pool import Job, Pool, usual_cores
from dose.adviser.progress import Progress
from dose.adviser.question import as_count, as_number
from dose.adviser.race import Race
from dose.adviser.scenarios import Scenarios
from dose.errors import InputError, Obstacles
from dose.run.part import Part, Parts
from dose.run.registry import built_in
from dose.run.trial import Trial
from dose.wording import duration

SECONDS = 20.0
_MOST_REPLICATES = 100_000
_COUNTS = {"replicates": (2, _MOST_REPLICATES), "seed": (0, 2**53), "cores": (1, 256)}
_FOLDS = 10
_HEAD_START = 2  # replicates, so that quick methods have intervals before slow ones use up the time


class Effort(NamedTuple):
    seconds: float = SECONDS
    replicates: int | None = None  # in place of the clock and of early stopping
    seed: int = 1
    cores: int | None = None
    progress: bool = True


class Run(NamedTuple):
    races: list[Race]
    seconds: float
    failures: dict[str, str]  # a message for each method that had one


def checked_effort(options: dict[str, Any], obstacles: Obstacles) -> Effort:
    checked = dict(options)
    for name, (least, most) in _COUNTS.items():
        if name in options:
            with obstacles.noting():
                checked[name] = as_count(name, options[name], least, most)
    if "seconds" in options:
        with obstacles.noting():
            checked["seconds"] = seconds = as_number("seconds", options["seconds"])
            if not 0 < seconds < math.inf:
                raise InputError(f"seconds is {seconds:g}. Give a positive number.")
        if "replicates" in options:
            obstacles.append("seconds and replicates both say when to stop. Give one of them.")
    return Effort(**checked)


def run_races(generator: Part, scenarios: Scenarios, contest: Contest, effort: Effort) -> Run:
    """Time is never up before two methods have been fitted to one data set."""
    is_timed = effort.replicates is None
    races = [Race(len(contest.methods), stops_early=is_timed) for _ in range(len(scenarios))]
    jobs = _jobs(races, scenarios, contest.methods, effort)
    trial = Trial(
        Parts(effort.seed, min(_FOLDS, scenarios.fewest_rows), generator),
        [CONTENDERS[name].part for name in contest.methods],
        built_in("metric", contest.metric),
    )
    allowed = (
        f"for up to {duration(effort.seconds)}" if is_timed else f"{effort.replicates:,} times"
    )
    progress, finished, failures = Progress(races, allowed), 0, dict[str, str]()
    with Pool(trial, effort.cores or usual_cores(math.prod(scenarios.largest))) as pool:
        while any(race.running for race in races):
            if effort.progress:
                progress.show(finished, pool.seconds, pool.compiling_seconds)
            scored = pool.step(jobs)
            for job, scores in scored:
                for method, score in zip(job.methods, scores, strict=True):
                    races[job.scenario].add(method, job.replicate, contest.sign * score.value)
                    if score.failure:
                        failures.setdefault(contest.methods[method], score.failure)
                finished += len(scores)
            is_late = is_timed and pool.seconds >= effort.seconds
            if (pool.is_idle and not scored) or (is_late and any(map(Race.is_reached, races))):
                break
    if effort.progress:
        progress.close()
    return Run(races, pool.seconds, failures)


def _jobs(
    races: list[Race], scenarios: Scenarios, methods: list[str], effort: Effort
) -> Iterator[Job]:
    """A replicate of every scenario at a time, without the methods that have stopped by then."""
    replicates, lag = effort.replicates or _MOST_REPLICATES, min(_HEAD_START, len(races) - 1)
    numbers = list(range(len(methods)))
    slow = [each for each in numbers[2:] if CONTENDERS[methods[each]].is_slow]
    quick = [each for each in numbers[2:] if each not in slow]
    groups = [(numbers[:2], 0), (quick, 0), (slow, lag)]
    for turn in range(replicates + lag):
        if not any(race.running for race in races):
            return
        for (group, behind), scenario in itertools.product(groups, scenarios.by_interest):
            replicate = turn - behind
            running = [each for each in group if each in races[scenario].running]
            if running and 0 <= replicate < replicates:
                factors = scenarios.factors(scenario, replicate, effort.seed)
                yield Job(scenario, factors, replicate, running)
