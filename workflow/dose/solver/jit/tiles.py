"""Products of six rows of a matrix at a time, where the wide engine spends its time."""

import numpy as np

from dose.solver.jit import inlined, inner
from dose.solver.jit.bits import pop_lowest
from dose.solver.jit.simd import (
    LANES,
    element,
    filled,
    load,
    prefetch,
    store,
    times,
    total,
    zeros,
    zipped,
)

# Six vector sums and their operands just fit the registers of an AVX2 processor.
TILE = 6
_LAST_BIT = -(1 << 63)


@inlined
def tile_starts(rows: np.ndarray, first: int, count: int, stride: int) -> tuple[int, ...]:
    """Offsets of six rows. Past the end, the last row repeats."""
    last = count - 1
    return (
        element(rows, min(first, last)) * stride,
        element(rows, min(first + 1, last)) * stride,
        element(rows, min(first + 2, last)) * stride,
        element(rows, min(first + 3, last)) * stride,
        element(rows, min(first + 4, last)) * stride,
        element(rows, min(first + 5, last)) * stride,
    )


@inner
def tile_times_lanes(
    matrix: np.ndarray,
    rows: np.ndarray,
    first: int,
    following: int,
    count: int,
    lanes: np.ndarray,
    length: int,
    out: np.ndarray,
) -> None:
    """out (6, 16) = matrix[rows[first : first + 6], :length] @ lanes[:length], as `times` does.

    The six rows from `following` on are fetched from memory meanwhile.
    """
    r0, r1, r2, r3, r4, r5 = tile_starts(rows, first, count, matrix.shape[1])
    n0, n1, n2, n3, n4, n5 = tile_starts(rows, following, count, matrix.shape[1])
    s0 = s1 = s2 = s3 = s4 = s5 = zeros(lanes)
    for start in range(0, length, LANES):
        for upcoming in (n0, n1, n2, n3, n4, n5):
            prefetch(matrix, upcoming + start)
        for i in range(start, start + LANES):
            vector = load(lanes, i * LANES)
            s0 += times(vector, element(matrix, r0 + i))
            s1 += times(vector, element(matrix, r1 + i))
            s2 += times(vector, element(matrix, r2 + i))
            s3 += times(vector, element(matrix, r3 + i))
            s4 += times(vector, element(matrix, r4 + i))
            s5 += times(vector, element(matrix, r5 + i))
    for row, sums in enumerate((s0, s1, s2, s3, s4, s5)):
        store(out, row * LANES, sums)


@inner
def subtract_tile(
    out: np.ndarray,
    matrix: np.ndarray,
    rows: np.ndarray,
    first: int,
    count: int,
    weights: np.ndarray,
) -> None:
    """out (length, 16) -= matrix[rows[first : first + 6]].T @ weights (6, 16)."""
    length = matrix.shape[1]
    r0, r1, r2, r3, r4, r5 = tile_starts(rows, first, count, length)
    n0, n1, n2, n3, n4, n5 = tile_starts(rows, first + TILE, count, length)
    w0, w1, w2 = load(weights, 0), load(weights, LANES), load(weights, 2 * LANES)
    w3, w4, w5 = load(weights, 3 * LANES), load(weights, 4 * LANES), load(weights, 5 * LANES)
    for start in range(0, length, LANES):
        for upcoming in (n0, n1, n2, n3, n4, n5):
            prefetch(matrix, upcoming + start)
        for i in range(start, start + LANES):
            vector = load(out, i * LANES)
            vector -= w0 * element(matrix, r0 + i)
            vector -= w1 * element(matrix, r1 + i)
            vector -= w2 * element(matrix, r2 + i)
            vector -= w3 * element(matrix, r3 + i)
            vector -= w4 * element(matrix, r4 + i)
            vector -= w5 * element(matrix, r5 + i)
            store(out, i * LANES, vector)


@inlined
def row_dots(x: np.ndarray, rows: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """out = x[rows] @ vector, in floats or in pairs of integers. `out` has room for whole tiles."""
    length, count = x.shape[1], len(rows)
    for first in range(0, count, TILE):
        r0, r1, r2, r3, r4, r5 = tile_starts(rows, first, count, length)
        s0 = s1 = s2 = s3 = s4 = s5 = zeros(vector)
        for i in range(0, length, LANES):
            part = load(vector, i)
            s0 += times(part, load(x, r0 + i))
            if count > 1:
                s1 += times(part, load(x, r1 + i))
                s2 += times(part, load(x, r2 + i))
                s3 += times(part, load(x, r3 + i))
                s4 += times(part, load(x, r4 + i))
                s5 += times(part, load(x, r5 + i))
        for row, sums in enumerate((s0, s1, s2, s3, s4, s5)):
            out[first + row] = total(sums)


@inlined
def add_rows(x: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """out += weights @ x[rows]. The weights go on with zeros to a whole tile."""
    length = x.shape[1]
    for first in range(0, len(rows), TILE):
        r0, r1, r2, r3, r4, r5 = tile_starts(rows, first, len(rows), length)
        w0, w1 = filled(out, weights[first]), filled(out, weights[first + 1])
        w2, w3 = filled(out, weights[first + 2]), filled(out, weights[first + 3])
        w4, w5 = filled(out, weights[first + 4]), filled(out, weights[first + 5])
        for i in range(0, length, LANES):
            sums = load(out, i) + times(w0, load(x, r0 + i))
            if len(rows) > 1:
                sums += times(w1, load(x, r1 + i))
                sums += times(w2, load(x, r2 + i))
                sums += times(w3, load(x, r3 + i))
                sums += times(w4, load(x, r4 + i))
                sums += times(w5, load(x, r5 + i))
            store(out, i, sums)


@inlined
def add_paired_rows(
    x: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    unit: float,
    out: np.ndarray,
    ahead: tuple[int, int],
) -> int:
    """As `add_rows`, with x and the weights in pairs of integers, whose product is worth `unit`.

    `ahead` is a row, and bits for rows from it on. Some of those are fetched from memory on the
    way, and the other bits returned.
    """
    length, units, (base, to_fetch) = x.shape[1], filled(out, unit), ahead
    for first in range(0, len(rows), TILE):
        r0, r1, r2, r3, r4, r5 = tile_starts(rows, first, len(rows), length)
        one, to_fetch = pop_lowest(to_fetch | _LAST_BIT)
        two, to_fetch = pop_lowest(to_fetch | _LAST_BIT)
        for i in range(0, length, LANES):
            prefetch(x, (base + one) * length + i)
            prefetch(x, (base + two) * length + i)
            low = high = zeros(weights)
            for k, (left, right) in enumerate(((r0, r1), (r2, r3), (r4, r5))):
                both = zipped(load(x, left + i), load(x, right + i))
                weight = element(weights, first // 2 + k)
                low, high = low + times(both[0], weight), high + times(both[1], weight)
            store(out, 2 * i, load(out, 2 * i) + times(units, low))
            store(out, 2 * i + LANES, load(out, 2 * i + LANES) + times(units, high))
    return to_fetch
