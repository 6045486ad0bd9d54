"""Do the adviser's intervals keep their level, though it picks the leader and stops early?

Races are run on replicates drawn from a pool, whose means are then the truth. Pools are normal, or
hold real fits. In a `null` pool the methods' means are made equal, so any `worse` is wrong.
"""

import numpy as np

from benchmarks import options
from dose.adviser.contest import Contest, choose_contest
from dose.adviser.features import simulated_blocks
from dose.adviser.race import Race
from dose.adviser.scenarios import Scenarios
from dose.adviser.schedule import Effort, run_races
from dose.adviser.standings import standings
from dose.errors import Obstacles

SHAPE = {"n": 60, "p": 80, "rho": 0.7}
STUDIES = {
    "mse": ("continuous", "prediction", ["ridge", "lasso", "enet"]),
    "brier": ("binary", "prediction", ["ridge", "lasso", "lasso_1se"]),
    "f1": ("continuous", "selection", ["lasso", "lasso_1se", "adaptive_lasso", "scad"]),
}
ALLOWED = (3, 8, 20, 100)  # replicates before time is up


def real_pools(name: str, replicates: int, seed: int) -> list[np.ndarray]:
    """The losses of a sparse weak scenario and of a sparse strong one."""
    outcome, goal, methods = STUDIES[name]
    contest = choose_contest(outcome, goal, None, methods, Obstacles())
    features = simulated_blocks(SHAPE, contest)
    scenarios = Scenarios(features, {"phi": 0.05}, contest)
    effort = Effort(replicates=replicates, seed=seed, progress=False)
    run = run_races(features.generator, scenarios, contest, effort)
    return [race.losses() for race in run.races]


def errors(pools: list[np.ndarray], allowed: int, rng: np.random.Generator) -> list[bool]:
    """Whether some interval misses, some `worse` is wrong, and every race stopped early."""
    methods, races = pools[0].shape[1], []
    for pool in pools:
        races.append(race := Race(methods, stops_early=True))
        for replicate, losses in enumerate(rng.choice(pool, allowed)):
            for method in race.running:
                race.add(method, replicate, losses[method])
    names = list(map(str, range(methods)))
    table = standings(races, Contest("continuous", "prediction", "mse", names))
    truth = np.mean([pool.mean(axis=0) for pool in pools], axis=0)[table["method"].astype(int)]
    truth = (truth - truth[0]).round(12)
    return [
        ((truth < table["low"]) | (truth > table["high"])).any(),
        ((table["verdict"] == "worse") & (truth <= 0)).any(),
        not any(race.running for race in races),
    ]


def report(name: str, pools: list[np.ndarray], runs: int, rng: np.random.Generator) -> None:
    rates = [np.mean([errors(pools, most, rng) for _ in range(runs)], axis=0) for most in ALLOWED]
    cells = (f"{1 - miss:6.1%} {wrong:5.1%} {early:4.0%} |" for miss, wrong, early in rates)
    print(f"{name:24}", *cells)


def main(full: bool, seed: int) -> None:
    rng, runs = np.random.default_rng(seed), 300 if full else 50
    print(f"Of {runs} races: all intervals hold, a wrong `worse`, stopped early")
    print(f"{'replicates allowed':24}", *(f"{most:17} |" for most in ALLOWED))
    normal = rng.standard_normal((10_000, 3))
    normal -= normal.mean(axis=0)
    apart = normal + np.array([0, 0.7, 2])
    report("normal, null", [normal], runs, rng)
    report("normal", [apart], runs, rng)
    report("normal, 3 averaged", [apart] * 3, runs, rng)
    for name in STUDIES:
        for signal, pool in zip(("weak", "strong"), real_pools(name, runs, seed), strict=True):
            report(f"{name}, {signal}", [pool], runs, rng)
            report(f"{name}, {signal}, null", [pool - pool.mean(axis=0)], runs, rng)


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
