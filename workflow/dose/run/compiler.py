"""Numba's compiler in a job: jobs take turns at it, and no fit is charged for its time."""

import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from dose.store.locks import lock

LOCK_FILE = Path(".snakemake", "kernels.lock")


def share_compiler(delay: Callable[[float], None], lock_file: Path = LOCK_FILE) -> None:
    """`delay` is told infinity when compiling starts, and how long it took when it ends."""
    from numba.core import event, registry

    path = lock_file.absolute()
    path.parent.mkdir(exist_ok=True)

    class Turn(event.Listener):
        """Numba holds its own lock from cache look-up to cache write, so each compiles once."""

        depth = 0  # that lock is re-entrant

        def on_start(self, _: object) -> None:
            if self.depth == 0:
                delay(math.inf)
                self.start, self.file = monotonic(), path.open("a")
                lock(self.file)
            self.depth += 1

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                self.file.close()
                delay(monotonic() - self.start)

    registry.cpu_target.target_context.refresh()  # most of a cached kernel's cost; needs no turn
    event.register("numba:compiler_lock", Turn())
