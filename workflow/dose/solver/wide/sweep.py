"""One sweep of coordinate descent on weighted residuals, for many fits at once.

All of them pass through a block of columns together, so X is read from memory only once.
"""

import numpy as np

from dose.solver.jit import inlined, inner
from dose.solver.jit.bits import BLOCK, pop_lowest
from dose.solver.jit.simd import LANES, prefetch
from dose.solver.jit.tiles import TILE
from dose.solver.order import below, shuffle
from dose.solver.problem import Folded
from dose.solver.rounded import Rounded
from dose.solver.wide.state import RESERVE, Singles, Sweep
from dose.solver.wide.stride import stride

_REGROWTH = 2  # columns that a stride gains by each success; a failure halves it


@inner
def sweep_once(
    data: Folded,
    rounded: Rounded | None,
    state: Singles,
    sweep: Sweep,
    due: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    measure: bool,
) -> None:
    """Update each column once, in random order. Columns queue until they fill a stride."""
    member, order, queue, queued = state.member, sweep.order, sweep.queue, sweep.queued
    folds, singles = due.shape
    shuffle(order, len(order), state.shuffler)
    for place in range(len(order)):
        is_last = place == len(order) - 1
        block, next_block, to_fetch = order[place], order[0 if is_last else place + 1], 0
        for f in range(folds):
            for s in range(singles):
                to_fetch |= member[f, s, next_block] if due[f, s] else 0
        for f in range(folds):
            for s in range(singles):
                if not due[f, s]:
                    continue
                if member[f, s, next_block]:
                    _prefetch_numbers(data, state, f, s, next_block)
                own, count, word = queue[f, s], queued[f, s], member[f, s, block]
                while word:
                    bit, word = pop_lowest(word)
                    other = below(count + 1, state.shuffler)
                    own[count], count = own[other], count + 1
                    own[other] = block * BLOCK + bit
                width = 1 if measure else sweep.width[f, s]
                while count >= width + RESERVE or (count and is_last):
                    size = min(width if width < TILE else width - width % TILE, count)
                    chosen, penalty = own[count - size : count], (l1[f, s], l2[f, s])
                    ahead = (next_block * BLOCK, to_fetch)
                    taken, to_fetch = stride(
                        data, rounded, state, sweep, f, s, chosen, penalty, ahead
                    )
                    count -= size * taken
                    if not measure:
                        width = min(width + _REGROWTH, sweep.widest) if taken else max(size // 2, 1)
                        sweep.width[f, s] = width
                queued[f, s] = count


@inlined
def _prefetch_numbers(data: Folded, state: Singles, f: int, s: int, block: int) -> None:
    """Ask for those of a block's members: the processor cannot foresee a random order."""
    (_, singles, columns), word = state.coef.shape, state.member[f, s, block]
    for part in range(0, BLOCK, LANES):
        j = block * BLOCK + (part if word >> part & (1 << LANES) - 1 else pop_lowest(word)[0])
        prefetch(state.coef, (f * singles + s) * columns + j)
        for by_column in (data.mean, data.inverse_sd, data.factor):
            prefetch(by_column, f * columns + j)
