"""Prove that no column outside a working set belongs in it, without every full gradient.

A residual is the loss's negative gradient in eta, and a column's gradient is its product with it.
A fold's residuals change little between mixing values and between steps. So each fold keeps a few
recent ones, the snapshots, with their gradients. Any residual is a blend of snapshots plus
a small remainder e, and column z's gradient is the same blend plus z'e, at most sqrt(sum e^2 / w).
The snapshots' gradients come from a rounded X, whose error joins that bound.
Only the columns that this bound cannot clear get an exact product.
"""

from typing import NamedTuple

import numpy as np

from dose.solver.jit import inner, kernel
from dose.solver.jit.simd import LANES, load, store_rounded, total, zeros
from dose.solver.jit.vectors import add_multiple, aligned_zeros, dot
from dose.solver.problem import Folded
from dose.solver.rounded import LENGTH, TINY, round_vector

# A snapshot with less than this share new adds only rounding error to a blend.
_LEAST_NEW = 1e-3


class Screen(NamedTuple):
    snapshot: np.ndarray  # (folds, depth, rows): unit length, zero on held-out rows
    gradient: np.ndarray  # (folds, depth, columns): each snapshot's product with each column
    newest: np.ndarray  # (folds,) snapshots are kept in a ring
    basis: np.ndarray  # (folds, depth, rows): the snapshots made orthonormal
    recipe: np.ndarray  # (folds, depth, depth): basis = recipe @ snapshot
    scaled: np.ndarray  # (folds, ratios, rows): the residuals
    size: np.ndarray  # (folds, ratios): their lengths
    whole: np.ndarray  # their directions, as integers
    pairs: np.ndarray  # the same memory
    weights: np.ndarray  # (folds, rows)
    inverse_weights: np.ndarray  # the same; 0 on held-out rows
    remainder: np.ndarray  # (ratios, rows) scratch
    blend: np.ndarray  # (folds, ratios, depth)
    rounding: np.ndarray  # (folds,): how far a standardised column is from its rounded copy
    bound: np.ndarray  # (folds, ratios): no gradient is further than this from its blend


def new_screen(data: Folded, ratios: int, depth: int, rounding: float) -> Screen:
    folds, rows = data.weights.shape
    dtype = data.weights.dtype
    whole = aligned_zeros((folds, ratios, rows), np.int16)
    return Screen(
        aligned_zeros((folds, depth, rows), dtype),
        aligned_zeros((folds, depth, len(data.x)), dtype),
        np.zeros(folds, np.int64),
        aligned_zeros((folds, depth, rows), dtype),
        np.zeros((folds, depth, depth)),
        aligned_zeros((folds, ratios, rows), dtype),
        np.zeros((folds, ratios)),
        whole,
        whole.view(np.int32),
        data.weights,
        1 / np.where(data.weights > 0, data.weights, np.inf),
        aligned_zeros((ratios, rows), dtype),
        np.zeros((folds, ratios, depth), dtype),
        rounding * data.inverse_sd.max(axis=1).astype(np.float64),
        np.zeros((folds, ratios)),
    )


@kernel
def express(screen: Screen, residual: np.ndarray, curvature: np.ndarray, due: np.ndarray) -> None:
    """Find the blend and the bound of each due (fold, ratio), from its working residual."""
    for fold in range(len(due)):
        _express_fold(screen, fold, residual, curvature, due)


@inner
def _express_fold(
    screen: Screen, fold: int, residual: np.ndarray, curvature: np.ndarray, due: np.ndarray
) -> None:
    scaled, remainder, weights = screen.scaled[fold], screen.remainder, screen.weights[fold]
    for ratio in range(len(scaled)):
        if due[fold, ratio]:
            own, working = (
                curvature[fold, min(ratio, curvature.shape[1] - 1)],
                residual[fold, ratio],
            )
            excess = dot(own, 0, working, 0, len(own))  # without it, columns need no centring
            for i in range(len(own)):
                scaled[ratio, i] = remainder[ratio, i] = own[i] * working[i] - weights[i] * excess
            start = ratio * len(own)
            size = screen.size[fold, ratio] = np.sqrt(dot(scaled, start, scaled, start, len(own)))
            for i in range(start, start + len(own), LANES):
                store_rounded(screen.whole[fold], i, load(scaled, i) * (LENGTH / (size + TINY)))
            for m in range(screen.blend.shape[2]):
                screen.blend[fold, ratio, m] = 0
    _absorb(screen, fold, 0, screen.basis.shape[1], due)


@inner
def _absorb(screen: Screen, fold: int, first: int, stop: int, due: np.ndarray) -> None:
    """Move what some basis vectors explain from the remainders into the blends."""
    basis, recipe, blend = screen.basis[fold], screen.recipe[fold], screen.blend[fold]
    remainder = screen.remainder
    depth, rows = basis.shape
    for k in range(first, stop):
        for ratio in range(len(remainder)):
            if due[fold, ratio]:
                share = dot(remainder, ratio * rows, basis, k * rows, rows)
                add_multiple(remainder, ratio * rows, -share, basis, k * rows, rows)
                for m in range(depth):
                    blend[ratio, m] += share * recipe[k, m]
    for ratio in range(len(remainder)):
        if due[fold, ratio]:
            squares = zeros(remainder)
            for i in range(0, rows, LANES):
                part = load(remainder, ratio * rows + i)
                squares += part * load(screen.inverse_weights, fold * rows + i) * part
            length = screen.size[fold, ratio]
            screen.bound[fold, ratio] = np.sqrt(total(squares)) + length * screen.rounding[fold]


@inner
def _extend_basis(screen: Screen, fold: int, k: int, slot: int) -> None:
    """Gram-Schmidt: make the k-th basis vector from the snapshot in `slot`."""
    basis, recipe = screen.basis[fold], screen.recipe[fold]
    depth, rows = basis.shape
    add_multiple(basis, k * rows, 1.0, screen.snapshot[fold], slot * rows, rows)
    recipe[k, slot] = 1
    for earlier in range(k):
        share = dot(basis, k * rows, basis, earlier * rows, rows)
        add_multiple(basis, k * rows, -share, basis, earlier * rows, rows)
        for m in range(depth):
            recipe[k, m] -= share * recipe[earlier, m]
    length = np.sqrt(dot(basis, k * rows, basis, k * rows, rows))
    scale = 1 / length if length > _LEAST_NEW else 0.0
    for i in range(rows):
        basis[k, i] *= scale
    for m in range(depth):
        recipe[k, m] *= scale


@kernel
def renew(
    screen: Screen,
    residual: np.ndarray,
    curvature: np.ndarray,
    due: np.ndarray,
    threshold: np.ndarray,
    quota: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """As `express`, after each fold swaps its `quota` oldest snapshots for its worst-met residuals.

    Returns the new snapshots as integers, and their (fold, slot). Their gradients are still due.
    """
    folds, depth, rows = screen.snapshot.shape
    taken = np.empty((quota.sum(), 2), np.int64)
    whole = np.empty((len(taken), rows), np.int16)
    count = 0
    screen.basis[:] = 0
    screen.recipe[:] = 0
    for fold in range(folds):
        kept = depth - quota[fold]
        for k in range(kept):
            _extend_basis(screen, fold, k, (screen.newest[fold] - k) % depth)
        _express_fold(screen, fold, residual, curvature, due)
        scaled = screen.scaled[fold]
        for k in range(kept, depth):
            worst, worst_bound = -1, 0.0
            for ratio in range(len(scaled)):
                bound = screen.bound[fold, ratio] / threshold[fold, ratio]
                if due[fold, ratio] and bound > worst_bound:
                    worst, worst_bound = ratio, bound
            if worst < 0:
                break
            slot = screen.newest[fold] = (screen.newest[fold] + 1) % depth
            round_vector(
                scaled[worst], screen.weights[fold], whole[count], screen.snapshot[fold, slot]
            )
            _extend_basis(screen, fold, k, slot)
            _absorb(screen, fold, k, k + 1, due)
            taken[count, 0], taken[count, 1] = fold, slot
            count += 1
    return whole, taken[:count]
