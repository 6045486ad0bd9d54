"""How far a distribution of model sizes is from one of Martinez et al. (2011)."""

import numpy as np

from dose.papers.published_sizes import MODEL_SIZES
from dose.papers.snps import BLOCKS

SIZES = np.arange(len(BLOCKS) + 1)
_EXPERIMENTS = {2: "resplit", 3: "simulated", 4: "simulated_bic"}
_PERMUTATIONS = 9999


def published(table: int, penalty: str) -> np.ndarray:
    """How many runs selected 0, 1, ... 23 SNPs."""
    counts = MODEL_SIZES[_EXPERIMENTS[table]][penalty]
    return np.pad(counts, (1, len(BLOCKS) - len(counts)))


def distance(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Kolmogorov's: the largest gap between cumulative shares. Both are counts (..., sizes)."""
    first, second = (each.cumsum(-1) / each.sum(-1, keepdims=True) for each in (ours, theirs))
    return np.abs(first - second).max(axis=-1)


def chance_distances(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Distances from Monte Carlo error alone, ours and the paper's: the runs, dealt out anew."""
    pooled = ours + theirs
    dealt = np.random.default_rng(0).multivariate_hypergeometric(pooled, ours.sum(), _PERMUTATIONS)
    return distance(dealt, pooled - dealt)


def p_value(ours: np.ndarray, theirs: np.ndarray) -> float:
    """That both samples have one distribution. Kolmogorov's own table assumes no ties."""
    as_far = chance_distances(ours, theirs) >= distance(ours, theirs) - 1e-12
    return (1 + as_far.sum()) / (1 + _PERMUTATIONS)
