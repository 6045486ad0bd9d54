"""The data sets that the solver is timed on, under the rows of the table in docs/benchmarks.md."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dose.design.factors import Factor
from dose.generators.response import draw_response
from dose.generators.toeplitz import toeplitz_blocks
from dose.io.tables import read_table
from dose.papers.snps import snps
from dose.seeds import stream
from dose.solver.penalties import PAPER_RATIOS

PAPER = {
    "n": Factor(range=(100, 1000), integer=True),
    "p": Factor(range=(1001, 40000), integer=True),
    "phi": Factor(range=(0.005, 0.995)),
    "eta": Factor(range=(0.1, 10), midpoint=1),
    "rho": Factor(range=(0.1, 0.9)),
}
RIDGE, LASSO, FIVE_RATIOS = (0.0,), (1.0,), (0.1, 0.3, 0.5, 0.7, 0.9)
FAMILIES = {"continuous": "gaussian", "binary": "binomial", "survival": "breslow"}


class Case(NamedTuple):
    label: str
    x: np.ndarray
    y: np.ndarray
    family: str
    works: list[tuple[float, ...]]  # the mixing values of each
    repeats: int = 1  # of ours; a peer runs a few, and its time is scaled up


def paper(seed: int, full: bool) -> Iterator[Case]:
    """A Latin hypercube, so that a few points still span each range."""
    rng, points = stream(seed, "points"), 4 if full else 1
    columns = [
        factor.from_unit((rng.permutation(points) + rng.random(points)) / points).tolist()
        for factor in PAPER.values()
    ]
    for point in zip(*columns, strict=True):
        yield _toeplitz(seed, *point, "continuous", [PAPER_RATIOS, LASSO, RIDGE])


def genotypes(seed: int, full: bool) -> Iterator[Case]:
    """Allele counts in linkage blocks, with 30 effects."""
    rng, (n, p) = stream(seed, "genotypes"), (2000, 20_000) if full else (800, 8000)
    data = toeplitz_blocks(rng, n, p, 0, 1, 0.8)
    cut = rng.uniform(0, 1.65, p)  # allele frequencies from 0.5 to 0.05
    x = np.ascontiguousarray((data.x_train > cut).astype(np.int8) + (data.x_test > cut))
    signal = x[:, rng.choice(p, 30, replace=False)] @ rng.normal(0, 0.4, 30)
    y = draw_response(rng, signal - signal.mean(), "binary")[0]
    yield Case(f"n {n}, p {p}", x, y, "binomial", [LASSO])


def families(seed: int, full: bool) -> Iterator[Case]:
    for n, p in [(200, 5000), (500, 12_000)] if full else [(200, 5000)]:
        for response in ("binary", "survival"):
            yield _toeplitz(seed, n, p, 30 / p, 0.4, 0.6, response, [FIVE_RATIOS])


def repeated_wide(seed: int, full: bool) -> Iterator[Case]:
    for n, p, response in [(71, 4088, "continuous"), (38, 3051, "binary")]:
        yield _expression(seed, n, p, response, [LASSO])._replace(repeats=100 if full else 30)


def small(seed: int, full: bool) -> Iterator[Case]:
    for n, p in [(120, 200), (90, 25), (1500, 140)]:
        yield _expression(seed, n, p, "continuous", [LASSO, RIDGE])


def repeated_tall(seed: int, full: bool) -> Iterator[Case]:
    data = snps(stream(seed, "benchmark"))
    yield Case(
        "n 7667, p 23", data.x_train, data.y_train, "binomial", [LASSO], 300 if full else 100
    )


ROWS = {
    row.__name__: row for row in (paper, genotypes, families, repeated_wide, small, repeated_tall)
}


def from_table(path: str, repeats: int) -> Case:
    """The response is the first column."""
    values = read_table(path).to_numpy(np.float64)
    x, y = values[:, 1:], values[:, 0]
    family = "binomial" if np.isin(y, (0, 1)).all() else "gaussian"
    works = [LASSO] if repeats > 1 else [PAPER_RATIOS, LASSO, RIDGE]
    return Case(f"n {len(y)}, p {x.shape[1]}", x, y, family, works, repeats)


def _toeplitz(seed, n, p, phi, eta, rho, response, works) -> Case:
    data = toeplitz_blocks(stream(seed, response, n, p), n, p, phi, eta, rho, response=response)
    label = f"n {n}, p {p}, phi {phi:.3g}, eta {eta:.2g}, rho {rho:.2g}"
    return Case(label, data.x_train.astype(np.float64), data.y_train, FAMILIES[response], works)


def _expression(seed, n, p, response, works) -> Case:
    """Columns that share a few strong components, as genes do."""
    rng = stream(seed, "expression", n, p)
    x = rng.normal(size=(n, 8)) / np.arange(1, 9) @ rng.normal(size=(8, p)) + rng.normal(
        size=(n, p)
    )
    y = draw_response(rng, x[:, :10] @ rng.normal(0, 0.6, 10), response)[0]
    return Case(f"n {n}, p {p}", x, y, FAMILIES[response], works)
