"""Lasso less ridge, simulated at single settings of the paper's study. About 15 CPU-minutes.

    python tests/reference/direct_simulation.py > tests/reference/direct_simulation.csv

A third of the settings are drawn as the design's are, a third are sparse, and a third are sparse
with p on a log scale. Every other one is `set_aside`: no choice in the surrogate rests on those.
"""

from pathlib import Path

import numpy as np
from scipy.stats import qmc

from dose.design.factors import Factor
from dose.generators.toeplitz import toeplitz_blocks
from dose.methods.penalised import lasso, ridge
from dose.results import read_results
from dose.seeds import stream

SEED, EACH = 2027, 26
CELLS_PER_SETTING = 1.3e8  # of X, over all replicates
PAPER = read_results(
    Path(__file__).parents[2] / "results/reference/reproduction.parquet"
).about.factors
GROUPS = {
    "design": PAPER,
    "sparse": PAPER | {"phi": Factor(range=(0.005, 0.05), log=True)},
    "sparse and narrow": PAPER
    | {
        "phi": Factor(range=(0.005, 0.3), log=True),
        "p": Factor(range=(1001, 40000), integer=True, log=True),
    },
}


def settings():
    yield "corner", {"n": 416, "p": 5519, "phi": 0.012, "eta": 1.76, "rho": 0.54}
    for group, factors in GROUPS.items():
        for places in qmc.LatinHypercube(len(factors), seed=stream(SEED, group)).random(EACH):
            values = zip(factors.items(), places, strict=True)
            yield group, {name: round(each.from_unit(at).item(), 4) for (name, each), at in values}


def difference(rng, setting):
    data = toeplitz_blocks(rng, **setting)
    task = data.as_sample(rng.permutation(setting["n"]) % 10, rng).data
    errors = [np.mean((data.y_test - method(task).predictions) ** 2) for method in (lasso, ridge)]
    return errors[0] - errors[1]


if __name__ == "__main__":
    print("group,set_aside,n,p,phi,eta,rho,replicates,difference,se")
    for index, (group, setting) in enumerate(settings()):
        count = int(np.clip(CELLS_PER_SETTING / (setting["n"] * setting["p"]), 10, 60))
        found = [difference(stream(SEED, index, each), setting) for each in range(count)]
        mean, se = np.mean(found), np.std(found, ddof=1) / np.sqrt(count)
        row = [group, index % 2 == 1, *setting.values(), count, f"{mean:.5f}", f"{se:.5f}"]
        print(*row, sep=",", flush=True)
