"""The `generator:`, `methods:` and `metrics:` sections of a study file."""
# ruff: noqa: PTH110, PTH113  Unlike pathlib, os.path says no to text too long to be a path.

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from dose.errors import InputError
from dose.io.formats import files_of
from dose.run import source
from dose.run.libraries import is_library, versions_at
from dose.run.load import find_package, search_folders
from dose.run.part import DEFAULT_TIME_LIMIT, Part, is_r_file
from dose.run.registry import BUILT_IN, LOWER_IS_BETTER, built_in
from dose.settings import Section
from dose.store.ledger import MAX_FILES_IN_FOLDER, below
from dose.wording import suggest

MAX_TIME_LIMIT = 7 * 24 * 3600.0
SCRIPT_ENDINGS = (".r", ".py", ".jl", ".sh", ".m", ".pl")


class PartSpec(Section):
    """`use` is a built-in name, `file.py:name`, `file.R:name` or an import path."""

    kind: ClassVar[str]

    use: str = ""
    options: dict[str, Any] = Field(default_factory=dict)
    reads: list[str] = Field(default_factory=list)  # files that a run cannot find by itself

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        return {"use": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._located()
        for path in self.reads:
            _require(path)
        return self

    @property
    def builtin(self) -> bool:
        return self.use in BUILT_IN.get(self.kind, {})

    def part(self) -> Part:
        """All that a job needs to run it, and all that is known of its files beforehand."""
        part = self._located()
        part.options, part.reads = self.options, list(self.reads)
        part.named = sorted(set(_paths_among(self.options)))
        if part.builtin:
            part.reads, part.named = [*part.reads, *part.named], []
        elif part.file:
            _add_source(part, Path(part.file), search_folders(part))
        elif part.module:
            _add_module(part)
        return part

    def _located(self) -> Part:
        if self.builtin:
            return built_in(self.kind, self.use)
        place, _, name = self.use.rpartition(":" if ":" in self.use else ".")
        if self.use.endswith(".py") or is_r_file(self.use):
            raise InputError(f"`use: {self.use}` names no function. Write {self.use}:function.")
        if place.endswith(".py") or is_r_file(place):
            _require(place)
            return Part(kind=self.kind, name=name, file=place)
        if all(word.isidentifier() for word in [*place.split("."), name]):
            return Part(kind=self.kind, name=name, module=place)
        raise InputError(
            f"`use` must be a built-in {self.kind}, file.py:function, file.R:function or an "
            f"import path, not {self.use!r}. {suggest(self.use, BUILT_IN.get(self.kind, {}))}"
        )


class GeneratorSpec(PartSpec):
    kind = "generator"


class MethodSpec(PartSpec):
    """A function or an estimator (`use`), or a program (`command`)."""

    kind = "method"

    command: Annotated[list[str], Field(min_length=1)] | None = None
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    time_limit: float = Field(default=DEFAULT_TIME_LIMIT, gt=0, le=MAX_TIME_LIMIT)  # seconds a fit

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        if isinstance(given, list):
            return [str(word) if type(word) in (int, float) else word for word in given]
        return shlex.split(given) if isinstance(given, str) else given

    def part(self) -> Part:
        part = super().part()
        part.grid, part.time_limit = self.grid, self.time_limit
        for position, word in enumerate(part.command):
            for path in _paths_among([word, word.partition("=")[2]]):
                if position == 0 and not _is_script(path):
                    continue  # a compiled program belongs to the machine, not to the study
                is_code = position == 0 or path.lower().endswith(SCRIPT_ENDINGS)
                (part.reads if is_code else part.named).append(path)
        return part

    def _located(self) -> Part:
        if bool(self.use) == bool(self.command):
            raise InputError("Give a method exactly one of `use` and `command`.")
        if self.command:
            return Part(kind=self.kind, name="command", command=self.command)
        return super()._located()


class MetricSpec(PartSpec):
    """`name` is the metric's column, by default its function's name."""

    kind = "metric"

    name: str = ""
    better: Literal["lower", "higher"] = "lower"
    target: float | None = None  # nearer is better

    @model_validator(mode="after")
    def _complete(self) -> Self:
        object.__setattr__(self, "name", self.name or self._located().name)
        given = "better" in self.model_fields_set
        if self.target is not None:
            if given:
                raise InputError("Give a metric one of `better` and `target`, not both.")
        elif self.builtin:
            known = "lower" if self.use in LOWER_IS_BETTER else "higher"
            if given and self.better != known:
                raise InputError(f"A {known} {self.use} is better. Remove `better`.")
            object.__setattr__(self, "better", known)
        elif not given:
            raise InputError(
                f"Add `better: lower`, `better: higher` or `target: NUMBER` to {self.use}."
            )
        return self

    @property
    def aim(self) -> str | float:
        return self.better if self.target is None else self.target


class MeasureSpec(PartSpec):
    """A function of one scenario and method's replicates. `name` is by default its own."""

    kind = "measure"

    name: str = ""

    @property
    def label(self) -> str:
        return self.name or self._located().name


def _add_source(part: Part, file: Path, folders: list[Path]) -> None:
    part.source_file, part.source_hash = str(file), source.source_hash(file, part.name)
    if file.is_symlink():  # its helpers lie beside its target
        part.version = os.path.relpath(file.resolve())
    if part.is_r:
        return
    part.reads += map(_as_typed, sorted(source.imported_files(file, part.name, folders)))
    part.named += _paths_among(source.binary_files(file, part.name))


def _add_module(part: Part) -> None:
    """A library is known by its version, and any other package as a file of the user's is."""
    package = part.module.partition(".")[0]
    spec = find_package(package)
    if spec is None or package in sys.stdlib_module_names:
        return
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or [])))
    root = place.parents[1] if place.stem == "__init__" else place.parent
    if is_library(str(place)):
        part.version = str(versions_at(str(place), package))
    elif files := source.files_along(part.module, root):
        _add_source(part, Path(_as_typed(files[-1])), [root])
        part.reads += map(_as_typed, files[:-1])


def _as_typed(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _paths_among(value: Any) -> Iterator[str]:
    """The strings, at any depth, that are paths of files, or of folders of data."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_among(item)
    elif isinstance(value, str) and os.path.exists(value):
        holds_outputs = any(
            Path(output).resolve().is_relative_to(Path(value).resolve())
            for output in ("results", "logs")
        )
        if os.path.isfile(value):
            yield from filter(os.path.isfile, files_of(value))
        elif not holds_outputs and len(below(value)) <= MAX_FILES_IN_FOLDER:
            yield value


def _is_script(program: str) -> bool:
    if not os.path.isfile(program):
        return False
    with Path(program).open("rb") as file:
        return not Path(program).is_absolute() or file.read(2) == b"#!"


def _require(path: str) -> None:
    if not os.path.exists(path):
        raise InputError(f"There is no file {path}. Give its path from the folder where you run.")
