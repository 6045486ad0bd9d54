"""Fits that are scored at once and stored nowhere, in the processes of the adviser's pool."""

import copy
import dataclasses
import math
import os
import shutil
import signal
import threading
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import psutil

from dose.contracts import Outcome
from dose.run.answer import as_result
from dose.run.calls import Generator, Loaded, Method
from dose.run.compiler import share_compiler
from dose.run.load import describe
from dose.run.part import Part, Parts
from dose.store.records import Scenario
from dose.store.values import unpack

TRIAL = "trial"  # files in the pool's folder
COMPILING = "compiling"


class Trial(NamedTuple):
    parts: Parts
    methods: list[Part]
    metric: Part


class Score(NamedTuple):
    value: float
    failure: str = ""  # why the value is NaN


_loaded: list[tuple[Generator, list[Method], Loaded]] = []


def start(folder: Path, parent: int) -> None:
    """Ready this process for `score`. While it compiles, a file in the folder says so."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with, args=[parent, folder], daemon=True).start()
    warnings.simplefilter("ignore")
    flag = folder / f"{COMPILING}-{os.getpid()}"
    share_compiler(
        lambda seconds: flag.touch() if seconds == math.inf else flag.unlink(), folder / "lock"
    )
    trial: Trial = joblib.load(folder / TRIAL, mmap_mode="r")  # the processes share one matrix
    _loaded.append((Generator(trial.parts), list(map(Method, trial.methods)), Loaded(trial.metric)))


def score(factors: dict[str, Any], replicate: int, methods: list[int]) -> list[Score]:
    """What a study with this seed and these fixed factors would give for the replicate.

    The methods share one drawing of it, which for a large one costs as much as a quick fit.
    Built-in ones change nothing in a task but its `rng`.
    """
    [(generator, loaded, metric)] = _loaded
    scenario = Scenario("", 0, 0, 0, (replicate, replicate + 1), factors, {}, "")
    setting = generator.setting(scenario)
    sample, scores = generator.draw(setting, replicate, seeded=False), []
    for method in methods:
        task = dataclasses.replace(sample.data, rng=copy.deepcopy(sample.data.rng))
        call = loaded[method].prepare(task, setting, replicate, seeded=False)
        try:
            result = unpack(as_result(call(), task))
        except MemoryError:
            raise  # the machine failed, not the method
        except Exception as error:
            scores.append(Score(math.nan, describe(error)))
        else:
            scores.append(Score(float(metric.target(Outcome(result, sample.truth, factors)))))
    return scores


def _end_with(parent: int, folder: Path) -> None:
    psutil.Process(parent).wait()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
