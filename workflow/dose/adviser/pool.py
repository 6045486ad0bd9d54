"""Processes that fit against a clock. They are ended when time is up, even within a fit."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, Self

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor

from dose.errors import InputError
from dose.run import trial

_MOST_BY_DEFAULT = 16  # each process spends a second or two on imports
_BYTES_A_PROCESS, _BYTES_A_CELL = 400e6, 40
_SECONDS_BETWEEN_LOOKS = 0.1
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


class Job(NamedTuple):
    """Some methods' fits to one data set."""

    scenario: int
    factors: dict[str, Any]
    replicate: int
    methods: list[int]


def usual_cores(cells: int) -> int:
    """All that we may use, if memory holds a fit to so many cells on each."""
    room = psutil.virtual_memory().available // (_BYTES_A_PROCESS + _BYTES_A_CELL * cells)
    return max(1, min(joblib.cpu_count(), _MOST_BY_DEFAULT, int(room)))


class Pool:
    """`seconds` is the time since it was entered, less the `compiling_seconds`."""

    def __init__(self, work: trial.Trial, cores: int) -> None:
        self._work, self._cores = work, cores
        self._pending: dict[Future, Job] = {}
        self.seconds = self.compiling_seconds = 0.0

    def __enter__(self) -> Self:
        self._looked = monotonic()
        self._stack = stack = ExitStack()
        scratch = tempfile.TemporaryDirectory(prefix="dose-", ignore_cleanup_errors=True)
        self._folder = Path(stack.enter_context(scratch))
        joblib.dump(self._work, self._folder / trial.TRIAL)
        # loky replaces a process that has grown, as by compiling. No job is lost.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker stopped")
        # Unlike the standard library's pool, loky's does not run the user's script again.
        self._executor = ProcessPoolExecutor(
            self._cores,
            initializer=trial.start,
            initargs=(self._folder, os.getpid()),
            env=_ONE_THREAD,
        )
        stack.callback(self._executor.shutdown, kill_workers=True)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._stack.close()
        if isinstance(error, BrokenExecutor | MemoryError):
            raise InputError(
                "A simulating process ended without an answer, as when memory runs out. "
                "Lower --cores, or state a smaller n or p."
            ) from error

    def step(self, jobs: Iterator[Job]) -> list[tuple[Job, list[trial.Score]]]:
        """Take up what jobs there is room for, and give those that finish within a moment."""
        for job in islice(jobs, self._cores + 1 - len(self._pending)):
            future = self._executor.submit(trial.score, job.factors, job.replicate, job.methods)
            self._pending[future] = job
        done, _ = wait(self._pending, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
        before, self._looked = self._looked, monotonic()
        if any(self._folder.glob(f"{trial.COMPILING}-*")):
            self.compiling_seconds += self._looked - before
        else:
            self.seconds += self._looked - before
        return [(self._pending.pop(future), future.result()) for future in done]

    @property
    def is_idle(self) -> bool:
        return not self._pending
