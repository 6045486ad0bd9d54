"""What a run does before its first job and after its last."""

from __future__ import annotations

import shutil
import sys
from importlib import metadata
from pathlib import Path
from typing import IO, TYPE_CHECKING

from snakemake.logging import logger

from dose.errors import InputError
from dose.flow import SCRATCH, display
from dose.flow.progress import Progress
from dose.flow.schedule import Schedule
from dose.flow.start import plain_errors
from dose.flow.transfer import Transfer
from dose.flow.trust import Trust
from dose.run.registry import RUNNER_REVISION
from dose.store.keys import file_hash
from dose.store.locks import lock
from dose.store.records import merge_versions
from dose.study.plan import Plan

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

_REPORT_FILES = ("report.html", "*.tsv", "tables/*.*", "figures/*.*")


class Session:
    def __init__(
        self, workflow: Workflow, plan: Plan, trust: Trust, schedule: Schedule, transfer: Transfer
    ) -> None:
        self._workflow, self._plan, self._trust = workflow, plan, trust
        self._schedule, self._transfer = schedule, transfer
        self._lock: IO[str] | None = None
        self._notes: list[str] = []

    def begin(self) -> list[str]:
        """For an input function, so it returns no files. It acts once, and only in a real run."""
        if self._trust.scheduling and not self._workflow.dryrun and self._lock is None:
            with plain_errors():
                self._keep_others_out()
                self._transfer.send(self._plan.files())
            display.follow(None if self._trust.in_storage else Progress(self._plan, self._schedule))
            self._keep_earlier_results()
        return []

    def check_screens(self) -> None:
        try:
            self._schedule.check_screens()
        except InputError as error:
            logger.error(f"The study cannot run.\n{error}")  # an exit's words are lost in mid-run
            sys.exit(1)

    def report_upgrades(self, scores: list[str]) -> None:
        summaries = filter(None, map(self._trust.summary, scores))
        then = merge_versions(*(summary.versions for summary in summaries))
        changes = [
            f"{name} {versions} (now {now})"
            for name, versions in then.items()
            if name not in ("python", "dose") and (now := _installed(name)) not in (versions, None)
        ]
        if changes and self._trust.scheduling:
            self._note(
                f"Stored results were made with {', '.join(changes)}. They are kept; to make them "
                "again, run with --forceall."
            )

    def end(self) -> None:
        out = Path(self._plan.out)
        is_reported = "write_report" in self._trust.stamps_checked
        lines = [f"The results are in {out}/"]
        if is_reported and (out / "findings.txt").exists():
            finding = (out / "findings.txt").read_text(encoding="utf-8").partition("\n")[0]
            lines = [
                finding.split(". ")[0].removesuffix(".") + ".",
                f"The report is {out}/report.html",
            ]
        display.say("\n".join(lines))

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)
            logger.warning(text)

    def _keep_others_out(self) -> None:
        """Unlike Snakemake's lock, this one ends with its process."""
        folder = Path(SCRATCH, self._plan.study.name)
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = (folder / "lock").open("a")
        if not lock(self._lock, wait=False):
            raise InputError(f"Another run is writing {self._plan.out}. Wait for it to end.")

    def _keep_earlier_results(self) -> None:
        """Another release's seeds give other numbers, and its table could not be made again."""
        mark = Path(self._plan.store, f"revision-{RUNNER_REVISION}")
        if self._trust.in_storage or mark.exists():
            return
        out = Path(self._plan.out)
        for table in (out / f"{name}.parquet" for name in ("results", "runs")):
            if table.exists():
                kept = table.with_stem(f"{table.stem}-earlier-{file_hash(table)[:8]}")
                made = [path for pattern in _REPORT_FILES for path in out.glob(pattern)]
                copies = {path: kept.with_suffix("") / path.relative_to(out) for path in made}
                for path, copy in ({table: kept} | copies).items():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(path, copy)
                self._note(f"The numbers may change, so the earlier table is kept as {kept}")
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def _installed(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
