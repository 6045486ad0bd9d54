"""Which files on disk count as finished work.

Snakemake judges by timestamps and by its notes in `.snakemake/`. Neither survives a copy, and
neither sees a file cut short. Files are judged here by their name and their content.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake.io import ancient
from snakemake.ioflags import before_update

from dose.flow import SCRATCH, stamps
from dose.flow.start import saved
from dose.store.journal import journal_path
from dose.store.keys import digest
from dose.store.records import Summary, made_from, read_summary

if TYPE_CHECKING:
    from snakemake.workflow import Workflow


class Trust:
    """Its methods are for input functions, which Snakemake calls while it builds the DAG."""

    def __init__(self, workflow: Workflow, study: str) -> None:
        self._workflow, self._stamps = workflow, f"{SCRATCH}/{study}"
        self.in_storage = bool(workflow.storage_settings.default_storage_provider)
        self._whole: dict[str, Summary] = {}
        self._redone: set[str] = set()
        self.stamps_checked: set[str] = set()  # and so the rules that lead to this run's targets

    @cached_property
    def scheduling(self) -> bool:
        """False for `--dag`, `--report` and the like, and inside a cluster job."""
        return self._workflow.is_main_process and self._workflow.execution_settings is not None

    def stored(self, path: str) -> str:
        """A stored step as an input. If it is whole, nothing that led to it is looked at."""
        if (
            self.scheduling
            and path not in self._redone
            and self.summary(path)
            and not self._forcing
        ):
            return before_update(ancient(path))
        return path  # not ancient: Snakemake would hide all that follows a job which it redoes

    def summary(self, path: str) -> Summary | None:
        """None unless the step is whole. A damaged one is redone, from what is left of it."""
        if path in self._whole:
            return self._whole[path]
        if (summary := read_summary(path)) is not None:
            self._whole[path] = summary
        elif self.scheduling and path not in self._redone and Path(path).exists():
            self.redo([path])
            if not self._workflow.dryrun:
                # On a full disk, its job reports the cause.
                with suppress(OSError), journal_path(path).open("ab") as journal:
                    journal.write(Path(path).read_bytes() + b"\n")
        return summary

    def is_scored(self, scores: str, steps: list[str]) -> bool:
        """Whether the scores are those of these very steps. If not, they are redone."""
        if self.in_storage:
            return True  # an upload is never cut short, and each look would be a request
        summaries = [summary for path in steps if (summary := self.summary(path))]
        scored = read_summary(scores)
        if scored and len(summaries) == len(steps) and scored.made_from == made_from(summaries):
            return True
        if Path(scores).exists():
            self.redo([scores])
        return False

    def redo(self, outputs: Iterable[str]) -> None:
        """Private: Snakemake has no public way for a workflow to say that an output is stale."""
        if self.scheduling:
            self._redone.update(outputs := list(outputs))
            self._workflow.dag.forcefiles.update(outputs)

    def redo_without(self, design: str, steps: list[str]) -> None:
        """Steps that have outlived a design which, made again, may not have the same points."""
        if not self.in_storage and read_summary(design) is None:
            self.redo(step for step in steps if Path(step).exists())

    def stamped(self, rule: str, settings: Callable[[], Any]) -> Stamped:
        return Stamped(self, Path(self._stamps, f"{rule}.json"), settings)

    @cached_property
    def _forcing(self) -> bool:
        """Private: only the DAG has resolved `--forcerun` and `--forceall` into rules."""
        asked = self._workflow.dag_settings.forcerun
        return any(rule.has_wildcards() for rule in self._workflow.dag.forcerules) or any(
            "/store/" in target for target in asked
        )


class Stamped:
    """A rule whose outputs count only while its stamp holds."""

    def __init__(self, trust: Trust, path: Path, settings: Callable[[], Any]) -> None:
        self._trust, self._path, self._settings = trust, path, settings

    def check(self, outputs: Iterable[str]) -> list[str]:
        """For an input function, so it returns no files."""
        self._trust.stamps_checked.add(self._path.stem)
        if self._trust.scheduling and not stamps.is_current(self._path, digest(self._settings())):
            self._trust.redo(outputs)
        return []

    def arguments(self, wildcards: Any, input: Any, output: Any) -> str:
        """A param, for `dose.flow.stamps`. Objects in storage have no lasting local copy."""
        files = [] if self._trust.in_storage else [str(path) for path in (*input, *output)]
        return shlex.join([str(self._path), digest(self._settings()), saved(files)])
