"""Find the columns outside the working sets that breach optimality, by ever dearer tests."""

import numpy as np

from dose.solver.jit import kernel
from dose.solver.jit.bits import BLOCK, count_bits, pop_lowest
from dose.solver.jit.simd import LANES, above, element, larger, load, zeros
from dose.solver.jit.vectors import dot, prefetch_span
from dose.solver.problem import Folded
from dose.solver.rounded import LENGTH, Rounded
from dose.solver.wide.screening import Screen


@kernel
def flag(
    screen: Screen,
    factor: np.ndarray,
    due: np.ndarray,
    l1: np.ndarray,
    offset: np.ndarray,
    flagged: np.ndarray,
) -> None:
    """Set `flagged` (folds, ratios, words) where a blended |gradient| > l1 * factor + offset."""
    gradient, blend = screen.gradient, screen.blend
    (folds, ratios, depth), columns = blend.shape, gradient.shape[2]
    flagged[:] = 0
    for fold in range(folds):
        any_due = False
        for ratio in range(ratios):
            any_due |= due[fold, ratio]
        for block in range(columns // BLOCK if any_due else 0):
            for m in range(depth):
                prefetch_span(gradient, (fold * depth + m) * columns + (block + 2) * BLOCK, BLOCK)
            prefetch_span(factor, fold * columns + (block + 2) * BLOCK, BLOCK)
            for ratio in range(ratios):
                if not due[fold, ratio]:
                    continue
                s0 = s1 = s2 = s3 = zeros(gradient)
                for m in range(depth):
                    at = (fold * depth + m) * columns + block * BLOCK
                    weight = element(blend, (fold * ratios + ratio) * depth + m)
                    s0 += load(gradient, at) * weight
                    s1 += load(gradient, at + LANES) * weight
                    s2 += load(gradient, at + 2 * LANES) * weight
                    s3 += load(gradient, at + 3 * LANES) * weight
                word = 0
                for part, s in enumerate((s0, s1, s2, s3)):
                    own = load(factor, fold * columns + block * BLOCK + part * LANES)
                    limit = own * l1[fold, ratio] + offset[fold, ratio]
                    word |= above(larger(s, s * -1.0), limit) << part * LANES
                flagged[fold, ratio, block] = word


@kernel
def drop_members(flagged: np.ndarray, member: np.ndarray) -> int:
    """Clear the flags of columns that are in their working sets, and count the rest."""
    count = 0
    for fold in range(len(flagged)):
        for ratio in range(flagged.shape[1]):
            own, inside = flagged[fold, ratio], member[fold, min(ratio, member.shape[1] - 1)]
            for block in range(len(own)):
                own[block] &= ~inside[block]
                count += count_bits(own[block])
    return count


@kernel
def keep_violators(
    data: Folded,
    rounded: Rounded,
    screen: Screen,
    l1: np.ndarray,
    slack: np.ndarray,
    flagged: np.ndarray,
    left: np.ndarray,
) -> None:
    """Clear each flag whose gradient is within l1 * factor + slack, and note where any is `left`.

    A product in integers settles most, and an exact one the rest.
    """
    x, inverse_sd, scaled, pairs = data.x, data.inverse_sd, screen.scaled, rounded.pairs
    (folds, ratios, rows), blocks, length = scaled.shape, flagged.shape[2], pairs.shape[1]
    ahead = 0
    for block in range(-1, blocks):
        needed, ahead = ahead, 0
        for fold in range(folds if block + 1 < blocks else 0):
            for ratio in range(ratios):
                ahead |= flagged[fold, ratio, block + 1]
        to_fetch = ahead
        for fold in range(folds if needed else 0):
            for ratio in range(ratios):
                word, fit = flagged[fold, ratio, block], fold * ratios + ratio
                while word:
                    if to_fetch:
                        bit, to_fetch = pop_lowest(to_fetch)
                        prefetch_span(pairs, ((block + 1) * BLOCK + bit) * length, length)
                    bit, word = pop_lowest(word)
                    j, size = block * BLOCK + bit, screen.size[fold, ratio]
                    limit = l1[fold, ratio] * data.factor[fold, j] + slack[fold, ratio]
                    whole = abs(dot(pairs, j * length, screen.pairs, fit * length, length))
                    most = (whole * (rounded.unit / LENGTH) + rounded.product_error) * size
                    if most * inverse_sd[fold, j] > limit:
                        most = abs(dot(x, j * rows, scaled, fit * rows, rows))
                    if most * inverse_sd[fold, j] <= limit:
                        flagged[fold, ratio, block] ^= 1 << bit
                    else:
                        left[fold, ratio] = True
