"""What can be known to be wrong with a study's parts before any job runs."""

import contextlib
import inspect
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dose.design.spec import Design
from dose.design.values import check_names
from dose.errors import InputError
from dose.run.calls import Method
from dose.run.limits import Arguments, check_values
from dose.run.load import is_estimator, keywords, load
from dose.run.registry import SUITS
from dose.study.limits import check_limits
from dose.study.parts import (
    SCRIPT_ENDINGS,
    GeneratorSpec,
    MeasureSpec,
    MethodSpec,
    MetricSpec,
    PartSpec,
)
from dose.wording import suggest

_SUPPLIED = {"generator": "replicate", "method": "rng"}  # by the runner, if the part names it


def check_parts(
    design: Design,
    generator: GeneratorSpec,
    methods: Mapping[str, MethodSpec],
    metrics: Sequence[MetricSpec],
    folds: int,
) -> None:
    """Raise InputError, naming the key and the mend, unless the parts fit together."""
    factors: Arguments = {
        name: (f"design.factors.{name}", factor.extremes())
        for name, factor in design.factors.items()
    }
    with _at("generator"):
        function = load(generator.part())
        parameters = _parameters(function, generator, "rng")
    named, takes_any = keywords(function)
    others = {
        name: factor for name, factor in factors.items() if not takes_any and name not in named
    }
    taken: dict[str, Arguments] = {}
    for label, method in methods.items():
        with _at(f"methods.{label}"):
            taken[label] = _factors_of(method, factors, others)
    # One that no method takes either is the generator's to refuse.
    swept = {name for name in others if any(name in own for own in taken.values())}
    own = {name: factor for name, factor in factors.items() if name not in swept}
    responses = _check_generator(design, generator, parameters, own, folds)
    for label, method in methods.items():
        with _at(f"methods.{label}"):
            _check_method(method, taken[label], responses)
    with _at("metrics"):
        check_names("metric", [metric.name for metric in metrics])
    for metric in metrics:
        with _at(f"metrics.{metric.name}"):
            _check_metric(metric, methods, "repeats" in factors, responses)


def check_selector(label: str, method: MethodSpec, response: str) -> None:
    """A user's method in a stability study, which has no factors."""
    with _at(f"methods.{label}"):
        _check_method(method, _factors_of(method, {}, {}), {response})


def check_measures(measures: Sequence[MeasureSpec]) -> None:
    for measure in measures:
        with _at(f"measures.{measure.label}"):
            _check_options(measure, load(measure.part()), "replicates", {})


@contextlib.contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _factors_of(method: MethodSpec, factors: Arguments, not_the_generators: Arguments) -> Arguments:
    part = method.part()
    if not part.command and not is_estimator(target := load(part)):
        _parameters(target, method, "data")
    loaded = Method(part)
    offered = not_the_generators if loaded.is_adapted else factors
    return {name: factor for name, factor in offered.items() if loaded.takes(name)}


def _check_generator(
    design: Design,
    generator: GeneratorSpec,
    parameters: dict[str, inspect.Parameter],
    arguments: Arguments,
    folds: int,
) -> set[str]:
    """Returns the kinds of response: several if it varies, none if it is unknown."""
    for name, value in generator.options.items():
        if name in design.factors:
            raise InputError(f"generator.options.{name}: this is also a factor. Remove one.")
        arguments[name] = (f"generator.options.{name}", [value])
    for name, factor in design.factors.items():
        continuous = generator.builtin and factor.range and not factor.integer
        if continuous and name in parameters and parameters[name].annotation in (int, int | None):
            raise InputError(f"design.factors.{name}: this is a count. Add `integer: true`.")
    _check_arguments(generator, parameters, arguments, "generator", "design.factors")
    if not generator.builtin:
        return set()

    defaults: Arguments = {
        name: (f"generator.options.{name}", [parameter.default])
        for name, parameter in parameters.items()
    }
    arguments = defaults | arguments
    check_limits(generator.use, arguments, folds)
    return set(arguments.get("response", ("", ["binary"]))[1])


def _check_method(method: MethodSpec, factors: Arguments, responses: set[str]) -> None:
    target = None if method.command else load(method.part())
    first = {name: values[0] for name, (_, values) in factors.items()}
    if is_estimator(target):
        from dose.run.estimator import check_estimator

        check_estimator(
            target, first | method.options, method.grid, {r == "binary" for r in responses}
        )
        return
    if method.grid:
        raise InputError("`grid` tunes scikit-learn estimators only. Remove it.")
    if method.command:
        _check_command(method.command, first | method.options)
        return
    _check_options(method, target, "data", factors)
    _check_response(method, responses)
    if method.builtin and "ties" in method.options | factors and responses - {"survival"}:
        raise InputError("`ties` is for a survival response. Remove it.")


def _check_response(part: PartSpec, responses: set[str]) -> None:
    suited = SUITS.get(part.use or "", ())
    if suited and (others := responses.difference(suited)):
        raise InputError(
            f"{part.use} needs a {' or '.join(suited)} response, and the generator's is "
            f"{min(others)}. Use another, or give the generator `response: {suited[0]}`."
        )


def _check_command(command: list[str], options: Mapping[str, Any]) -> None:
    if shutil.which(command[0]) is None:
        raise InputError(
            f"The program {command[0]!r} cannot be run. Install it, or start `command` with the "
            "interpreter, as in [Rscript, method.R]."
        )
    for word in command[1:]:
        if word.lower().endswith(SCRIPT_ENDINGS) and word[0] != "-" and not Path(word).exists():
            raise InputError(f"There is no file {word}. Give its path from where you run.")
    for name, value in options.items():
        if name in ("seed", "binary") or isinstance(value, list | dict):
            raise InputError(
                f"options.{name}: a command's options are single values, and `seed` and `binary` "
                "are taken. Rename or split this one."
            )


def _check_metric(
    metric: MetricSpec, methods: Mapping[str, MethodSpec], sweeps_repeats: bool, responses: set[str]
) -> None:
    _check_options(metric, load(metric.part()), "outcome", {})
    _check_response(metric, responses)
    could_repeat = (
        not spec.builtin or spec.options.get("repeats", 1) != 1 for spec in methods.values()
    )
    if metric.use == "selection_stability" and not (sweeps_repeats or any(could_repeat)):
        raise InputError("No method repeats its selection. Give one `options: {repeats: 20}`.")


def _check_options(part: PartSpec, function: Any, first: str, factors: Arguments) -> None:
    arguments = factors | {
        name: (f"options.{name}", [value]) for name, value in part.options.items()
    }
    _check_arguments(part, _parameters(function, part, first), arguments, "options", "options")
    if part.builtin:
        check_values(arguments)


def _parameters(
    function: Callable[..., Any], part: PartSpec, first: str
) -> dict[str, inspect.Parameter]:
    """A function's parameters after its first."""
    try:
        signature = inspect.signature(function, eval_str=part.builtin)
        taken = signature.bind_partial(None).arguments
    except (TypeError, ValueError):
        raise InputError(f"{part.use} must be a function that takes `{first}` first.") from None
    return {name: value for name, value in signature.parameters.items() if name not in taken}


def _check_arguments(
    part: PartSpec, parameters: dict[str, inspect.Parameter], given: Arguments, key: str, home: str
) -> None:
    named = {
        name: parameter
        for name, parameter in parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, (where, values) in given.items():
        if name not in named and not takes_any:
            raise InputError(f"{where}: {part.use} takes no {name!r}. {suggest(name, [*named])}")
        for value in values if part.builtin and name in named else []:
            if problem := _objection(named[name], value):
                raise InputError(f"{where}: {value!r} does not suit {part.use}. {problem}.")
    for name, parameter in named.items():
        is_supplied = name in given or name == _SUPPLIED.get(part.kind)
        if parameter.default is parameter.empty and not is_supplied:
            raise InputError(f"{key}: {part.use} needs {name!r}. Add it under `{home}`.")


def _objection(parameter: inspect.Parameter, value: Any) -> str:
    """Why a built-in function's annotation rules the value out, if it does."""
    try:
        TypeAdapter(parameter.annotation).validate_json(json.dumps(value), strict=True)
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return ""
