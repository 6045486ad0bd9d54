"""A generator, method or metric as a job gets it: where it is, and its settings."""

from typing import Any

import msgspec

from dose.errors import InputError

DEFAULT_TIME_LIMIT = 3600.0


def is_r_file(path: object) -> bool:
    return str(path).endswith((".R", ".r"))


class Part(msgspec.Struct, kw_only=True):
    """Exactly one of `file`, `module` and `command` says where it is."""

    kind: str
    name: str = ""
    file: str = ""
    module: str = ""
    command: list[str] = msgspec.field(default_factory=list)
    builtin: bool = False
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, list[Any]] = msgspec.field(default_factory=dict)
    time_limit: float = DEFAULT_TIME_LIMIT
    version: str = ""  # a built-in part's revision, or a library's version
    source_file: str = ""  # of the user's own code
    source_hash: str = ""  # of what the part can reach in that file
    reads: list[str] = msgspec.field(default_factory=list)  # files that are surely its inputs
    named: list[str] = msgspec.field(default_factory=list)  # paths in options: inputs or outputs

    @property
    def is_r(self) -> bool:
        return is_r_file(self.file)

    def failure(self, factors: dict[str, Any], cause: str) -> InputError:
        point = ", ".join(f"{name} = {value!r}" for name, value in factors.items())
        return InputError(f"The {self.kind} {self.name} failed at {point}: {cause}")


class Parts(msgspec.Struct):
    """All that a simulation's numbers follow from, besides its place in the design."""

    seed: int
    folds: int
    generator: Part
    method: Part | None = None
    needs_folds: bool = False  # the study sets them, so its data must be a prediction problem
