"""Surfaces with a known truth on the unit cube, and how often a model's intervals hold it."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import qmc

from dose.analysis.layout import Layout
from dose.analysis.summary import MAP_CELLS
from dose.design import maximin_lhs
from dose.design.factors import Factor
from dose.results import About, Results
from dose.seeds import stream

Function = Callable[[np.ndarray], np.ndarray]  # of points x factors
# Fitted to a score per simulation, a model gives estimates and half their 95% intervals' widths.
Model = Callable[[Layout, np.ndarray], Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]]]
TENTHS = ["curved", "extreme", "corners"]
SETTINGS = 500
CELLS = np.array(list(product((np.arange(MAP_CELLS) + 0.5) / MAP_CELLS, repeat=2)))
_STEP = 0.04


class Surface(NamedTuple):
    truth: Function
    sd: Function = lambda x: np.full(len(x), 0.1)
    draw: Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray] = (
        np.random.Generator.normal
    )


def smooth(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.sin(3 * x[:, 0]) + x[:, 0] * x[:, 1] + 0.3 * (x[:, 2:] ** 2).sum(axis=1)


def corner(x: np.ndarray) -> np.ndarray:
    """Flat but for a plunge where the product of up to three factors is small, as in the paper."""
    logs = np.log(0.02 + x[:, :3])
    return 0.1 * x[:, -1] - expit(-3 * (logs.sum(axis=1) + 2 + logs.shape[1]))


def cliff(x: np.ndarray) -> np.ndarray:
    """A steep rise across the diagonal, which no warp of single factors can smooth."""
    return expit(25 * (x[:, 0] + x[:, 1] - 1.1)) + 0.2 * x[:, -1]


def crease(x: np.ndarray) -> np.ndarray:
    """Flat pieces that meet at an angle."""
    return 2 * np.maximum(x[:, 0] + x[:, 1] - 1.2, 0) + abs(x[:, -1] - 0.4)


def power(x: np.ndarray) -> np.ndarray:
    return expit(8 * x[:, 0] * (0.3 + x[:, 1]) - 3 + 0.5 * x[:, -1])


SURFACES = {
    "smooth": Surface(smooth),
    "sharp corner": Surface(corner, lambda x: np.full(len(x), 0.05)),
    "cliff": Surface(cliff),
    "crease": Surface(crease, lambda x: np.full(len(x), 0.05)),
    "step": Surface(lambda x: 1.0 * (x[:, 0] > 0.6) * (x[:, 1] > 0.5)),
    "faint ripples": Surface(lambda x: 0.05 * np.sin(9 * x[:, 0]) * np.cos(5 * x[:, 1])),
    "uneven noise": Surface(smooth, lambda x: 0.03 + 0.5 * (x[:, 0] * x[:, 1]) ** 2),
    "null": Surface(lambda x: np.zeros(len(x))),
    "yes or no": Surface(
        power,
        lambda x: np.sqrt(power(x) * (1 - power(x))),
        lambda rng, mean, sd: 1.0 * (rng.random(len(mean)) < mean),
    ),
    "squared error": Surface(
        lambda x: 0.2 + smooth(x),
        lambda x: np.sqrt(2) * (0.2 + smooth(x)),
        lambda rng, mean, sd: mean * rng.chisquare(1, len(mean)),
    ),
}


def layout_of(x: np.ndarray, seed: int) -> Layout:
    """Of a sampled design with these points, and factors named x0, x1 and so on."""
    places = pd.DataFrame(x).add_prefix("x")
    table = places.join(places.add_prefix("unit:"))
    about = About(
        name="surface",
        seed=seed,
        sampler="maximin",
        factors=dict.fromkeys(places, Factor(range=(0, 1))),
        methods=["a"],
        metrics={},
        planned_simulations=len(x),
        settings={},
        code={},
        versions={},
    )
    table = table.assign(sim=table.index, point=table.index, method="a", status="ok")
    return Layout(Results(table, about))


@cache
def _hypercube(points: int, factors: int) -> np.ndarray:
    return maximin_lhs(points, factors, 0)


def design(points: int, factors: int, rng: np.random.Generator) -> np.ndarray:
    """One maximin hypercube, turned and mirrored at random."""
    return abs(rng.permutation(_hypercube(points, factors), axis=1) - rng.integers(2, size=factors))


def crowded(name: str, points: int, factors: int, rng: np.random.Generator) -> np.ndarray:
    """Half of the points fill the space. The rest crowd along one contour, as adaptive ones do."""
    candidates = rng.random((10 * points, factors))
    truth = SURFACES[name].truth(candidates)
    nearest = np.argsort(abs(truth - truth.mean()))[: points // 2]
    return np.vstack([design(points // 2, factors, rng), candidates[nearest]])


def trial(model: Model, name: str, x: np.ndarray, seed: int) -> pd.DataFrame:
    """One study: how the intervals do at single settings, and in the cells of a map."""
    surface, rng, factors = SURFACES[name], stream(seed, name), x.shape[1]
    predict = model(layout_of(x, seed), surface.draw(rng, surface.truth(x), surface.sd(x)))
    settings = rng.random((SETTINGS, factors))
    truths = {
        "settings": (settings, *_truth(surface, settings, factors)),
        "cells": (CELLS, *_of_cells(name, factors)),
    }
    rows = [
        {"kind": kind} | judged(*predict(pd.DataFrame(at).add_prefix("x")), truth, hardness)
        for kind, (at, truth, hardness) in truths.items()
    ]
    return pd.DataFrame(rows)


def judged(
    estimate: np.ndarray, half_width: np.ndarray, truth: np.ndarray, hardness: dict[str, np.ndarray]
) -> dict[str, float]:
    """The share of intervals that hold the truth: in all, and in each hardest tenth."""
    held, tenth = abs(estimate - truth) <= half_width, round(len(truth) / 10)
    return {
        "all": held.mean(),
        **{name: held[np.argsort(-each)[:tenth]].mean() for name, each in hardness.items()},
        "width": 2 * half_width.mean(),
        "error": np.sqrt(np.mean((estimate - truth) ** 2)),
    }


@cache
def _of_cells(name: str, factors: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    return _truth(SURFACES[name], CELLS, factors)


def _truth(
    surface: Surface, at: np.ndarray, factors: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Averaged over the factors that `at` lacks, with three measures of how hard each place is."""
    others = qmc.Sobol(factors, seed=0).random(512 if at.shape[1] < factors else 1)[
        :, at.shape[1] :
    ]

    def averaged(function: Function, places: np.ndarray) -> np.ndarray:
        whole = np.hstack([np.repeat(places, len(others), 0), np.tile(others, (len(places), 1))])
        return function(whole).reshape(len(places), -1).mean(axis=1)

    truth, inner = averaged(surface.truth, at), at.clip(_STEP, 1 - _STEP)
    curvature = sum(
        abs(np.array([1, -2, 1]) @ [averaged(surface.truth, inner + k * step) for k in (-1, 0, 1)])
        for step in _STEP * np.eye(at.shape[1])
    )
    outlying = np.linalg.norm(at - 0.5, axis=1)
    # Ties, as on a flat surface or under even noise, go to the corners.
    extreme = abs(truth - np.median(truth)) * averaged(surface.sd, at)
    hardness = curvature + 1e-9 * outlying, extreme + 1e-9 * outlying, outlying
    return truth, dict(zip(TENTHS, hardness, strict=True))
