"""A logger plugin that shows one progress line, and of an error its cause.

It steps in only once a real run has begun. Snakemake's own log file keeps everything.
"""

import logging
import re
import shutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from snakemake.logging import logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

_STAGES = {
    "extend": "placing the next wave",
    "collect": "collecting",
    "analyse": "analysing",
    "draw_figures": "drawing",
    "write_report": "writing the report",
}
_ROUTINE_ERRORS = re.compile(r"CalledProcessError|Exiting because|At least one job did not")
_UNREADABLE = (  # Snakemake reads that file before any code of the workflow can
    "The study cannot run.\nSnakemake cannot read the file after --configfile: {cause}.\n"
    "Put any date in quotes, and save the file as UTF-8."
)
_MOST_MESSAGES = 8
_LOG_LINES = 8


def follow(progress: Callable[[], str] | None) -> None:
    logger.info("Starting the study.", extra={"dose_progress": progress})


def say(text: str) -> None:
    logger.info(text, extra={"dose_says": True})


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    full: bool = field(default=False, metadata={"help": "Show Snakemake's usual output."})


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        usual = self.common_settings
        is_full = getattr(self.settings, "full", False)
        self._is_usual = is_full or usual.dryrun or usual.verbose or usual.printshellcmds
        self._stream = sys.stdout if usual.stdout else sys.stderr
        self._held: list[str] | None = []  # until it is known whether a run begins
        self._shown: set[str] = set()
        self._progress: Callable[[], str] | None = None
        self._jobs = self._stage = self._line = ""
        self._stopped = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        event, text = getattr(record, "event", None), self.format(record)
        if record.levelno >= logging.ERROR and "in load_configfile" in text:
            text = _UNREADABLE.format(cause=text.strip().splitlines()[-1])
        if self._is_usual:
            print(text, file=self._stream, flush=True)
        elif hasattr(record, "dose_progress"):
            self._held, self._progress = None, record.dose_progress
            threading.Thread(target=self._tick, daemon=True).start()
        elif self._held is not None:
            self._held.append(text)
            if event == LogEvent.JOB_INFO:  # of a workflow that only includes ours
                self._is_usual = True
                self._release()
        elif event == LogEvent.PROGRESS:
            self._jobs = "{done} of {total} jobs done".format_map(vars(record))
        elif event == LogEvent.JOB_INFO:
            self._stage = _STAGES.get(vars(record)["rule_name"].removeprefix("dose_"), "")
        elif hasattr(record, "dose_says"):
            self._stage = ""
            self._stopped.set()
            self._print(f"{self._status()}\n{text}")
        elif event == LogEvent.JOB_ERROR:
            self._explain(vars(record))
        elif text.startswith("Nothing to be done"):
            self._print("Nothing to be done: the results are up to date.")
        elif text.startswith("Creating conda environment") or (  # which can take minutes
            record.levelno >= logging.WARNING and not _ROUTINE_ERRORS.search(text)
        ):
            self._print(text)

    def close(self) -> None:
        self._stopped.set()
        with self.lock:  # type: ignore[union-attr]
            self._erase()
            self._release()
        super().close()

    def _release(self) -> None:
        for text in self._held or []:
            print(text, file=self._stream, flush=True)
        self._held = None

    def _explain(self, job: dict) -> None:
        log, lines = str(job["log"][0]).partition(" (")[0] if job["log"] else "", []
        if Path(log).is_file():
            with Path(log).open("rb") as file:
                file.seek(max(0, file.seek(0, 2) - 8000))
                lines = file.read().decode(errors="replace").strip().splitlines()
        starts = [index for index, line in enumerate(lines) if line.startswith("Error: ")]
        cause = "\n".join(lines[starts[-1] :] if starts else lines[-_LOG_LINES:])
        kind = re.sub(r" failed at .*?: ", "", cause)  # many jobs meet one fault at many points
        message = cause or job.get("rule_msg") or "The job ended without a message."
        self._print(f"{message}\nThe rule {job['rule_name']} failed. Its log is {log}", kind)

    def _print(self, text: str, kind: str = "") -> None:
        if (kind or text) not in self._shown and (
            len(self._shown) < _MOST_MESSAGES or self._stopped.is_set()
        ):
            self._shown.add(kind or text)
            self._erase()
            print(text, file=self._stream, flush=True)

    def _status(self) -> str:
        return "; ".join(
            filter(None, [self._progress() if self._progress else self._jobs, self._stage])
        )

    def _tick(self) -> None:
        """On a terminal, redraw the line. Elsewhere print it ever more seldom."""
        start, is_terminal, pause = monotonic(), self._stream.isatty(), 1.0
        while not self._stopped.wait(pause if is_terminal else max(10, (monotonic() - start) / 2)):
            before = monotonic()
            status = self._status()
            pause = max(1, 50 * (monotonic() - before))
            with self.lock:  # type: ignore[union-attr]
                if is_terminal and not self._stopped.is_set():
                    self._line = status[: shutil.get_terminal_size().columns - 1]
                    print(f"\r\x1b[K{self._line}", end="", file=self._stream, flush=True)
                elif status and not self._stopped.is_set():
                    print(status, file=self._stream, flush=True)

    def _erase(self) -> None:
        if self._line:
            print("\r\x1b[K", end="", file=self._stream, flush=True)
            self._line = ""
