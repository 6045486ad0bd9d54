"""The paper's six tables (90 tests of 999 permutations) beside one call of R's energy::disco."""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import options
from dose.analysis.effects import effect_tables
from dose.analysis.layout import Layout
from dose.design.factors import Factor
from dose.results import About, Results

FACTORS = ["n", "p", "phi", "eta", "rho"]
METHODS = ["ridge", "lasso", "enet"]
BINS = 10
ROWS = 10_000
PEER = """
data <- read.csv(commandArgs(TRUE)[1])
time <- system.time(result <- energy::disco(data$y, factor(data$bin), R = 9))
cat(time[1] + time[2], sum(gc()[, 6]), format(result$statistic, digits = 17))
"""


def made_up_results(rows: int, seed: int) -> Results:
    rng = np.random.default_rng(seed)
    places = {name: (rng.permutation(rows) + 0.5) / rows for name in FACTORS}
    design = pd.DataFrame(places | {f"unit:{name}": places[name] for name in FACTORS})
    design = design.assign(sim=range(rows), point=range(rows), status="ok")
    scores = design["p"] - design["n"] * design["rho"]
    table = pd.concat(
        design.assign(method=name, mse=scores + rng.exponential(size=rows)) for name in METHODS
    )
    about = About(
        name="benchmark",
        seed=seed,
        sampler="maximin",
        factors=dict.fromkeys(FACTORS, Factor(range=(0, 1))),
        methods=METHODS,
        metrics={"mse": "lower"},
        planned_simulations=rows,
        settings={},
        code={},
        versions={},
    )
    return Results(table, about)


def time_tables(rows: int, seed: int) -> list[float]:
    """CPU seconds, the process's peak memory in MB, and the first statistic."""
    effect_tables(Layout(made_up_results(500, seed)), [BINS], 19)  # loads the kernels
    results = made_up_results(rows, seed)
    with threadpool_limits(1):
        start = time.process_time()
        effects, _ = effect_tables(Layout(results), [BINS], 999)
        seconds = time.process_time() - start
    assert len(effects) == 90
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [seconds, peak, effects.at[0, "statistic"]]


def time_in_own_process(rows: int, seed: int) -> list[float]:
    call = f"from benchmarks.tables import *; print(json.dumps(time_tables({rows}, {seed})))"
    return json.loads(subprocess.check_output([sys.executable, "-c", call]))


def time_peer(rows: int, seed: int) -> list[float] | None:
    if shutil.which("Rscript") is None:
        return None
    first = made_up_results(rows, seed).table[:rows]
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.csv")
        pd.DataFrame({"y": first["mse"], "bin": (first["n"] * BINS).astype(int)}).to_csv(data)
        done = subprocess.run(["Rscript", "-e", PEER, data], capture_output=True, text=True)
    return None if done.returncode else [float(word) for word in done.stdout.split()]


def main(full: bool, seed: int) -> None:
    print("Six tables: 90 tests of 999 permutations. The peer runs one test of 9 permutations.")
    print("work                 N   CPU s  peak MB  ratio")
    seconds, peak, statistic = time_in_own_process(ROWS, seed)
    print(f"dose           {ROWS:7} {seconds:7.2f} {peak:8.0f}")
    if (peer := time_peer(ROWS, seed)) is None:
        print("energy::disco  did not run: it needs R, the package energy and 4 GB")
    else:
        print(
            f"energy::disco  {ROWS:7} {peer[0]:7.2f} {peer[1]:8.0f}  {peer[0] / seconds:.1f}x "
            f"dose's time; the statistics differ by {abs(statistic / peer[2] - 1):.0e}"
        )
    if full:
        larger, peak, _ = time_in_own_process(10 * ROWS, seed)
        print(f"dose           {10 * ROWS:7} {larger:7.2f} {peak:8.0f}  {larger / seconds:.1f}x")


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
