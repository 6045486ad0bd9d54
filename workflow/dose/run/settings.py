"""What the plan tells each job."""

from typing import Any

import msgspec

from dose.run.part import Part, Parts


class Work(msgspec.Struct):
    """The settings of a job that runs a worker."""

    parts: Parts
    label: str = ""  # the method's name in the study file
    give_up_after: int = 0
    screen_seconds: float = 0.0
    on_slurm: bool = False


class Scoring(msgspec.Struct):
    metrics: dict[str, Part]
    methods: list[str]  # their keys
    by_default: bool = False  # the study names no metric, so one of these scores any predictions
    arrays: list[str] = msgspec.field(default_factory=list)  # entries to keep in the table


class Table(msgspec.Struct):
    """All that the table needs besides the design and the scores."""

    about: dict[str, Any]  # the fields of `About` that the study file settles
    methods: dict[str, str]  # each name's key
    ledgers: list[str]  # the parts' folders


class Measures(msgspec.Struct):
    parts: dict[str, Part]
    ledger: str


class Extension(msgspec.Struct):
    """What decides a wave that depends on results."""

    goal: Any  # an adaptive `Wave`, or the fields of a `Precision`
    table: Table
    analysis: str
    measures: Measures
