"""A line on standard error: rewritten on a terminal, and else repeated now and then."""

import sys
from collections.abc import Sequence

from dose.adviser.race import Race
from dose.wording import duration

_SURELY_COMPILING = 3.0  # seconds: loading compiled kernels takes less
_COMPILING = (
    "Compiling the solver for this kind of fit. That happens once, takes up to a minute, and does "
    "not count against the time allowed."
)


class Progress:
    def __init__(self, races: Sequence[Race], allowed: str) -> None:
        self._races, self._allowed = races, allowed
        self._rewrites = sys.stderr.isatty()
        self._due, self._has_warned = 0.0, False

    def show(self, fits: int, seconds: float, compiling_seconds: float) -> None:
        if compiling_seconds > _SURELY_COMPILING and not self._has_warned:
            self._has_warned = True
            self._write(f"{_COMPILING}\n")
        if seconds >= self._due:
            self._due = seconds + (0.2 if self._rewrites else max(5.0, seconds / 5))
            line = f"Simulating {self._allowed}: {fits:,} fits in {duration(seconds)}"
            if clear := sum(not race.running for race in self._races):
                line += f", {clear} of {len(self._races)} scenarios clear"
            self._write(line if self._rewrites else f"{line}\n")

    def close(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        print("\r\x1b[K" * self._rewrites + text, end="", file=sys.stderr, flush=True)
