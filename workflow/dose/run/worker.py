"""The process that calls a study's parts: `SCRATCH`. It carries out the order in that folder."""

import errno
import gc
import math
import os
import pickle
import resource
import shutil
import sys
import threading
import traceback
import warnings
from pathlib import Path
from time import monotonic
from typing import Any

from dose.contracts import Sample
from dose.errors import InputError
from dose.run.answer import InvalidAnswerError, as_result
from dose.run.calls import Generator, Method, Setting
from dose.run.compiler import share_compiler
from dose.run.fingerprint import ACROSS_MACHINES, ON_ONE_MACHINE, agree, fingerprint
from dose.run.isolation import MARK, CrashedError, KilledError, end_offspring
from dose.run.libraries import loaded_versions
from dose.run.load import describe
from dose.run.orders import DEAR_SECONDS, ERROR, ORDER, Marker, Order
from dose.run.randomness import GlobalStreams
from dose.run.tracking import Tracker
from dose.store.records import Drawn, Fitted, Status, Summary, encode
from dose.store.values import pack

MAX_MESSAGE_LENGTH = 500
_SECONDS_UNSAVED = 0.02  # the most work that a kill can lose, besides the fit in hand
_SECONDS_UNTIDIED = 0.1
_STATUSES: dict[type, Status] = {
    InvalidAnswerError: "invalid",
    CrashedError: "crashed",
    KilledError: "killed",
}
_R_HAS_ENDED = ("crashed", "killed")  # Python's own end is for the supervisor to note
_POSITION, _STAGE, _SINCE = Marker.POSITION, Marker.STAGE, Marker.SINCE


class Worker:
    def __init__(self, order: Order, scratch: Path) -> None:
        self._order, self._marker = order, Marker.open(scratch)
        self._warnings: dict[str, None] = {}
        self._since, self._modules = 0.0, 0
        parts = [part for part in (order.parts.generator, order.parts.method) if part]
        self._trackers = [
            Tracker([part], folder, str(scratch))
            for part, folder in zip(parts, order.ledgers, strict=True)
        ]
        gc.disable()  # imports make no garbage, yet looking for it is a fifth of a small job
        with self._trackers[0]:
            self._generator = Generator(order.parts)
        if order.parts.method:
            with self._trackers[1]:
                self._method = Method(order.parts.method)
        if "numba" in sys.modules:
            share_compiler(self._delay)
        self._r = None
        if any(part.is_r for part in parts):
            from dose.run.r.session import session

            self._r = session()
            self._r.excuse = self._delay
        gc.freeze()
        gc.enable()
        warnings.simplefilter("always", append=True)  # last, so that the user's own filters hold
        warnings.showwarning = self._note_warning

    def run(self) -> None:
        order, method = self._order, self._order.parts.method
        step: Any = self._fit if method else self._record_data
        if order.parts.generator.is_r and (not method or method.is_r):
            from dose.run.r.blocks import Blocks

            fitter, tracker = self._method if method else None, self._trackers[-1]
            step = Blocks(order, self._generator, fitter, tracker, step, self._is_inspected)
        is_users = bool(method and method.source_file)
        streams, setting, unsaved = GlobalStreams(), None, []
        start = due = tidy = monotonic()
        with Path(order.journal).open("ab", buffering=0) as journal:
            for position, (scenario, replicate) in enumerate(order.simulations):
                if setting is None or setting.scenario is not scenario:
                    setting = self._generator.setting(scenario)
                self._marker[_POSITION] = position
                if position == 0 and order.checks_generator:
                    self._check_generator(setting, replicate)
                record = streams.run(step, setting, replicate)
                self._marker[_STAGE] = Marker.IDLE
                unsaved.append(record)
                if (now := monotonic()) >= due:
                    self._save(unsaved, journal)
                    due = (after := monotonic()) + max(_SECONDS_UNSAVED, 10 * (after - now))
                if now >= tidy:  # Python counts objects, so one large array in a cycle could linger
                    gc.collect()
                    tidy = (after := monotonic()) + max(_SECONDS_UNTIDIED, 50 * (after - now))
                if now - start >= order.enough_seconds and record.status == "ok":
                    break
                if is_users and (record.seconds > DEAR_SECONDS or record.status in _R_HAS_ENDED):
                    break
            self._save(unsaved, journal, is_last=True)
        self._marker[_STAGE] = Marker.DONE

    def _save(self, records: list, journal: Any, is_last: bool = False) -> None:
        for tracker in self._trackers:
            tracker.settle()
        if is_last or len(sys.modules) != self._modules:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
            if is_last and self._r:
                self._r.close()
                peak_mb += resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
            records.insert(0, {"summary": Summary(peak_mb=peak_mb, versions=loaded_versions())})
            self._modules = len(sys.modules)
        content = memoryview(b"\n" + encode(records))  # also ends a torn line
        while content:
            content = content[journal.write(content) :]
        records.clear()

    def _draw(self, seeded: bool, setting: Setting, replicate: int) -> tuple[Sample, float]:
        self._warnings.clear()
        self._begin(0, Marker.DRAWING)
        return self._generator.draw(setting, replicate, seeded), monotonic() - self._since

    def _record_data(self, seeded: bool, setting: Setting, replicate: int) -> Drawn:
        """What scoring needs, and enough to recognise the data when a fit draws them again."""
        sample, seconds = self._draw(seeded, setting, replicate)
        try:
            truth = pack(sample.truth)
        except InputError as error:
            raise self._generator.failure(setting, f"its truth cannot be kept. {error}") from None
        record = Drawn(
            setting.scenario.id, replicate, seconds, self._warned(), setting.source, truth
        )
        if self._is_inspected(replicate):
            record.fingerprint = fingerprint(sample)
        return record

    def _is_inspected(self, replicate: int) -> bool:
        first = 1 if self._generator.part.builtin else 100  # all would slow a cheap study
        return replicate < first or replicate % 100 == 0 or self._order.fingerprint_all

    def _check_generator(self, setting: Setting, replicate: int) -> None:
        """Unseeded noise shows at once, and so does a random stream that runs on between calls."""
        first, second = (fingerprint(self._draw(True, setting, replicate)[0]) for _ in range(2))
        if not agree(first, second, ON_ONE_MACHINE):
            raise self._generator.failure(
                setting,
                "one seed gave two data sets. It must take all its random numbers from the `rng` "
                "that it is given, not from a generator of its own.",
            )

    def _fit(self, seeded: bool, setting: Setting, replicate: int) -> Fitted:
        sample, drawing = self._draw(seeded, setting, replicate)
        first = self._order.fingerprints.get((setting.scenario.id, replicate))
        if first and not agree(first, fingerprint(sample), ACROSS_MACHINES):
            raise self._generator.failure(
                setting,
                "it gave other data than before. It must take all its random numbers from the "
                "`rng` that it is given. If it does, a package has changed: restore its version, "
                "or run with `--forcerun generate`.",
            )
        self._warnings.clear()
        data = self._method.view(sample.data)
        call = self._method.prepare(data, setting, replicate, seeded)
        record = Fitted(setting.scenario.id, replicate, 0.0, drawing_seconds=drawing)
        self._begin(1, Marker.FITTING)
        try:
            answer = call()
            record.seconds = monotonic() - self._since
            record.result = as_result(answer, data)
        except (Exception, SystemExit) as error:
            record.seconds = monotonic() - self._since
            self._note_failure(record, error)
        if self._warnings:
            record.warnings = self._warned()
        return record

    def _note_failure(self, record: Fitted, error: BaseException) -> None:
        disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if disk_full or (self._method.part.builtin and isinstance(error, MemoryError)):
            raise error  # the machine failed, not the method
        record.status = _STATUSES.get(type(error), "error")
        message = str(error) if type(error) in _STATUSES else describe(error)
        record.message = pack(message[:MAX_MESSAGE_LENGTH])
        record.kills = int(record.status == "killed")

    def _begin(self, part: int, stage: float) -> None:
        Tracker.watching = self._trackers[part]
        self._marker[_SINCE] = self._since = monotonic()
        self._marker[_STAGE] = stage

    def _delay(self, seconds: float) -> None:
        self._marker[_SINCE] = self._since + seconds
        if seconds < math.inf:
            self._since += seconds

    def _note_warning(self, message: Warning | str, category: type, *_: Any, **__: Any) -> None:
        if len(self._warnings) < 10:
            kind = "" if category is UserWarning else f"{category.__name__}: "
            self._warnings[" ".join(f"{kind}{message}".split())[:MAX_MESSAGE_LENGTH]] = None

    def _warned(self) -> str:
        return pack(" | ".join(self._warnings))


def main(folder: str) -> None:
    scratch = Path(folder)
    threading.Thread(target=_end_with_job, args=[os.dup(0), scratch], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        Worker(pickle.loads((scratch / ORDER).read_bytes()), scratch).run()
    except Exception as error:
        Tracker.watching = None
        if error.__cause__ or not isinstance(error, InputError):
            traceback.print_exception(error.__cause__ or error)
        (scratch / ERROR).write_text(pack(describe(error)), encoding="utf-8")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a pool or a thread that a part left behind must not keep us


def _end_with_job(pipe: int, scratch: Path) -> None:
    """The pipe closes when the job ends, however it does."""
    os.read(pipe, 1)
    end_offspring(os.getpid(), os.environ[MARK])
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
