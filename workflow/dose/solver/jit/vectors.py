"""Dot products and sums of array stretches. Lengths are whole vectors, and nothing is checked."""

import math
from typing import Any

import numpy as np

from dose.solver.jit import inlined
from dose.solver.jit.simd import (
    LANES,
    filled,
    larger,
    load,
    prefetch,
    smaller,
    store,
    times,
    total,
    zeros,
)


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype | type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@inlined
def prefetch_span(array: np.ndarray, start: int, length: int) -> None:
    for i in range(0, length, LANES):
        prefetch(array, start + i)


@inlined
def clipped(vector: Any, limit: Any) -> Any:
    return smaller(larger(vector, limit * -1.0), limit)


@inlined
def dot(a: np.ndarray, a_start: int, b: np.ndarray, b_start: int, length: int) -> float:
    """In b's precision. Two sums run side by side, so that neither waits on the other."""
    even = odd = zeros(b)
    for i in range(0, length, LANES):
        even, odd = odd + times(load(b, b_start + i), load(a, a_start + i)), even
    return total(even + odd)


@inlined
def add_multiple(
    out: np.ndarray, out_start: int, factor: float, a: np.ndarray, a_start: int, length: int
) -> None:
    factors = filled(out, factor)
    for i in range(0, length, LANES):
        store(out, out_start + i, load(out, out_start + i) + times(factors, load(a, a_start + i)))
