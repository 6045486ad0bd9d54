"""Single fits, scored at once and stored nowhere, in the processes of the adviser's pool."""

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


def score(factors: dict[str, Any], replicate: int, method: int) -> Score:
    """What a study with this seed and these fixed factors would give for the replicate."""
    [(generator, methods, metric)] = _loaded
    scenario = Scenario("", 0, 0, 0, (replicate, replicate + 1), factors, {}, "")
    setting = generator.setting(scenario)
    sample = generator.draw(setting, replicate, seeded=False)
    call = methods[method].prepare(sample.data, setting, replicate, seeded=False)
    try:
        result = unpack(as_result(call(), sample.data))
    except MemoryError:
        raise  # the machine failed, not the method
    except Exception as error:
        return Score(math.nan, describe(error))
    return Score(float(metric.target(Outcome(result, sample.truth, factors))))


def _end_with(parent: int, folder: Path) -> None:
    psutil.Process(parent).wait()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
