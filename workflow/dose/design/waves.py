"""From a wave's settings to its scenarios. A scenario is known by its values, not by its place."""

from typing import Any

import msgspec
import numpy as np

from dose.design.latin import lhsmdu_lhs, maximin_lhs
from dose.seeds import stream
from dose.store.keys import digest
from dose.store.records import Scenario


class Row(msgspec.Struct, gc=False):
    """Some replicates at one setting of the factors that no hypercube places."""

    point: int
    replicates: tuple[int, int]  # a range
    factors: dict[str, Any]
    unit: dict[str, float] = msgspec.field(default_factory=dict)


class Hypercube(msgspec.Struct):
    factors: dict[str, dict[str, Any]]  # the ranged ones
    sizes: list[int]  # of this wave and, if it fills space, of the earlier ones that do
    sampler: str
    seed: int


class Aim(msgspec.Struct):
    """What an adaptive wave is to make surer, and the powers of the factors that it pays."""

    name: str | None
    cost: dict[str, float]


class Wave(msgspec.Struct):
    """Each row or, with a hypercube, each of its points crossed with each row."""

    number: int
    first_sim: int
    rows: list[Row]
    hypercube: Hypercube | None = None
    aim: Aim | None = None

    @property
    def sims(self) -> range:
        points = self.hypercube.sizes[-1] if self.hypercube else 1
        each = sum(stop - first for first, stop in (row.replicates for row in self.rows))
        return range(self.first_sim, self.first_sim + points * each)


Site = tuple[str, dict[str, Any], dict[str, float]]  # a point's name, values and places


def build_wave(wave: Wave, earlier: list[Scenario]) -> list[Scenario]:
    """A hypercube's points go in the gaps between the earlier ones."""
    return crossed(wave, _spread(wave.hypercube, earlier) if wave.hypercube else [("", {}, {})])


def crossed(wave: Wave, sites: list[Site]) -> list[Scenario]:
    """Every row of the wave, at each site."""
    # All the points of a hypercube have equally many replicates.
    first_point = wave.first_sim // wave.rows[0].replicates[1] if wave.hypercube else 0
    names = [digest(row.factors) for row in wave.rows]
    scenarios, sim = [], wave.first_sim
    for index, (site, values, unit) in enumerate(sites):
        for row, name in zip(wave.rows, names, strict=True):
            scenario = Scenario(
                id=digest([site, name]) if site else name,
                sim=sim,
                wave=wave.number,
                point=first_point + index * len(wave.rows) + row.point,
                replicates=row.replicates,
                factors=row.factors | values,
                unit=row.unit | unit,
                site=site,
                adaptive=wave.aim is not None,
            )
            scenarios.append(scenario)
            sim = scenario.sims.stop
    return scenarios


def sites_at(cube: Hypercube, places: np.ndarray, names: list[str]) -> list[Site]:
    """`places` has a column per ranged factor, in the order of their names."""
    from dose.design.factors import Factor  # spares a factorial's job the import of pydantic

    factors = sorted(cube.factors)
    columns = [
        Factor(**cube.factors[factor]).from_unit(column).tolist()
        for factor, column in zip(factors, places.T, strict=True)
    ]
    return [
        (name, dict(zip(factors, values, strict=True)), dict(zip(factors, unit, strict=True)))
        for name, unit, *values in zip(names, places.tolist(), *columns, strict=True)
    ]


def _spread(cube: Hypercube, earlier: list[Scenario]) -> list[Site]:
    names, size = sorted(cube.factors), cube.sizes[-1]
    rng = stream(cube.seed, "design", len(cube.sizes) - 1)
    if earlier:
        taken = np.unique([[each.unit[name] for name in names] for each in earlier], axis=0)
        places = maximin_lhs(size, len(names), rng, existing=taken)
    else:
        places = (lhsmdu_lhs if cube.sampler == "lhsmdu" else maximin_lhs)(size, len(names), rng)
    key = digest(cube)
    return sites_at(cube, places, [f"{key}-{index}" for index in range(size)])
