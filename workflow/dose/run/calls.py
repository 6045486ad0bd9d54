"""Calls a generator or a method on one simulation, with its arguments and its own seeds."""

import copy
import functools
import pickle
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from dose.contracts import DataSet, Sample, Task
from dose.errors import InputError
from dose.run.datasets import checked, in_floats
from dose.run.load import describe, is_estimator, keywords, load, scope_of
from dose.run.part import Part, Parts
from dose.run.r import Held
from dose.run.randomness import seed_globals
from dose.seeds import entropy, generator_from
from dose.solver.cv import draw_folds
from dose.store.journal import simulations_of
from dose.store.keys import digest
from dose.store.records import Scenario, read_step


class Setting(NamedTuple):
    """What all replicates of a scenario share."""

    scenario: Scenario
    source: str  # seeds the data. The methods' own factors are no part of it
    arguments: dict[str, Any]  # the generator's factors


class Loaded:
    """A part, ready to call."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.target: Any = None if part.command else load(part)
        self.scope = None if part.builtin or part.command else scope_of(part)
        is_mutable = any(isinstance(value, list | dict) for value in part.options.values())
        self._options = pickle.dumps(part.options) if is_mutable and not part.builtin else None

    def options(self) -> dict[str, Any]:
        """For one call, which may change them. The part's scope is entered."""
        if self.scope:
            self.scope.enter()
        return pickle.loads(self._options) if self._options else self.part.options


class Generator(Loaded):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.generator)
        self._seed, self._folds, self._needs_folds = parts.seed, parts.folds, parts.needs_folds
        self._named, self._takes_any = keywords(self.target)
        self._takes_replicate = "replicate" in self._named and "replicate" not in self.part.options

    def setting(self, scenario: Scenario) -> Setting:
        arguments = {
            name: value
            for name, value in scenario.factors.items()
            if self._takes_any or name in self._named
        }
        # A hypercube's values may be rounded otherwise elsewhere. Its site stands for them.
        identity = {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in arguments.items()
            if not (scenario.site and name in scenario.unit)
        }
        return Setting(scenario, digest([self._seed, identity, scenario.site]), arguments)

    def draw(self, setting: Setting, replicate: int, seeded: bool) -> Sample:
        """A failure is an error: data are never drawn again."""
        if seeded:
            seed_globals(entropy(setting.source, replicate, "generator's globals"))
        rng, arguments = (
            generator_from(entropy(setting.source, replicate, "data")),
            setting.arguments,
        )
        if self._takes_replicate:
            arguments = {"replicate": replicate} | arguments
        try:
            made = self.target(rng, **arguments, **self.options())
            if isinstance(made, DataSet):
                return self._as_sample(made, setting, replicate)
            if not isinstance(made, Sample) or not isinstance(made.truth, dict | Mapping):
                raise InputError(
                    f"it returned a {type(made).__name__}. Return dose.contracts.Sample(data, "
                    "truth={name: value}) or, for prediction, a DataSet."
                )
            if self._needs_folds:
                raise InputError(
                    "it returned a Sample, and only a DataSet is cut into `folds`. Remove that key "
                    "from the study file, or give it to a method under `options`."
                )
            return made
        except (Exception, SystemExit) as error:
            raise self.failure(setting, describe(error)) from error

    def failure(self, setting: Setting, cause: str) -> InputError:
        return self.part.failure(setting.scenario.factors, cause)

    def _as_sample(self, data: DataSet, setting: Setting, replicate: int) -> Sample:
        data = data if self.part.builtin else checked(data)
        if (rows := len(data.y_train)) < self._folds:
            raise InputError(
                f"it made {rows} training rows for {self._folds} folds. Lower `folds`, or have it "
                "make more rows."
            )
        y = data.y_train
        strata = y[:, 1] if y.ndim == 2 else y if data.binary else None
        for_folds, for_method = (
            generator_from(entropy(setting.source, replicate, purpose))
            for purpose in ("folds", "method")
        )
        return data.as_sample(draw_folds(rows, self._folds, for_folds, strata), for_method)


class Method(Loaded):
    def __init__(self, part: Part) -> None:
        super().__init__(part)
        self._function: Callable[..., Any] = self.target
        self.is_adapted = bool(part.command) or is_estimator(self.target)
        self._named: list[str] | None = None  # a command takes any name
        if part.command:
            from dose.run.command import run_command

            self._function = run_command
        elif self.is_adapted:
            from dose.run.estimator import fit_estimator, parameter_names

            fit = functools.partial(fit_estimator, target=self.target, grid=part.grid)
            self._function, self._named = _adapted(fit), parameter_names(self.target)
        else:
            self._named = keywords(self.target)[0]
        self._setting: Setting | None = None
        self._takes_bytes = part.builtin and part.module.startswith("dose.methods.")
        self._takes_rng = not self.is_adapted and self.takes("rng")

    def takes(self, name: str) -> bool:
        is_set = name in self.part.options or name in self.part.grid
        return not is_set and (self._named is None or name in self._named)

    def factors(self, setting: Setting) -> dict[str, Any]:
        """An estimator or a command gets none that the generator takes.

        The `p` of nearest neighbours is not the number of columns.
        """
        return {
            name: value
            for name, value in setting.scenario.factors.items()
            if self.takes(name) and not (self.is_adapted and name in setting.arguments)
        }

    def view(self, data: Any) -> Any:
        """A stability study's split reaches a user's method as a task."""
        return data if self.part.builtin or not hasattr(data, "as_task") else data.as_task()

    def prepare(
        self, data: Any, setting: Setting, replicate: int, seeded: bool
    ) -> Callable[[], Any]:
        """The call, on data that it may change."""
        if setting is not self._setting:
            self._setting, self._arguments = setting, self.factors(setting)
        source, arguments = setting.source, self._arguments
        if seeded:
            seed_globals(entropy(source, replicate, "method's globals"))
        if isinstance(data, Held):
            data = data if self.part.is_r else data.fetch()
        elif isinstance(data, Task):
            data = data if self._takes_bytes else in_floats(data)
        elif not self.part.builtin:
            data = _private(data)
        if self.part.command:
            rng = generator_from(entropy(source, replicate, "rng"))
            options = arguments | self.options()
            return functools.partial(self._function, data, self.part.command, options, rng)
        if self._takes_rng:
            arguments = {"rng": generator_from(entropy(source, replicate, "rng"))} | arguments
        return functools.partial(self._function, data, **arguments, **self.options())


def draw_one(parts: Parts, design: str, sim: int) -> tuple[Setting, int, Sample]:
    """A simulation's setting, replicate and sample, as a worker would draw them."""
    [(scenario, replicate)] = simulations_of(read_step(design, Scenario), range(sim, sim + 1))
    generator = Generator(parts)
    setting = generator.setting(scenario)
    return setting, replicate, generator.draw(setting, replicate, seeded=True)


def _adapted(fit: Callable[..., Any]) -> Callable[..., Any]:
    def method(task: Any, /, **options: Any) -> Any:
        if not isinstance(task, Task):
            raise InputError(
                "An estimator predicts, so its generator must return a DataSet. For a Sample, "
                "write a function."
            )
        return fit(task, options=options)

    return method


def _private(data: Any) -> Any:
    """A copy, since a generator may hand out the same array each time, or a view of the truth."""
    kind = type(data)
    if kind is np.ndarray:
        return data.copy("K")
    if kind is dict:
        return {key: _private(item) for key, item in data.items()}
    if kind is tuple:
        return tuple(map(_private, data))
    try:
        return copy.deepcopy(data)
    except TypeError:  # such as an open file
        return data
