"""A solver benchmark's case through the workflow: the CPU time of all its processes for one fit.

The study runs at two sizes, so the difference leaves out what any study pays once to start.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import LASSO, RIDGE, Case
from benchmarks.overhead import in_folder, snakemake

SECONDS = 6  # of fitting, so that the start's own spread matters little
PARTS = """
import numpy as np
from dose.contracts import DataSet

def given(rng, copy):
    x, y = np.load("x.npy"), np.load("y.npy")
    return DataSet(x, y, x[:10], y[:10], binary=y.ndim == 1 and np.isin(y, (0, 1)).all())
"""


def prediction_study(case: Case, ratios: tuple[float, ...], size: int) -> float:
    use = {RIDGE: "ridge", LASSO: "lasso"}.get(ratios, "elastic_net")
    options = {"l1_ratio": ratios} if use == "elastic_net" else {}
    options |= {"ties": "breslow"} if case.family == "breslow" else {}
    settings = {
        "name": "timed",
        "design": {"replicates": size // 2, "factors": {"copy": {"levels": [1, 2]}}},
        "generator": "given.py:given",
        "methods": {"method": {"use": use, "options": options}},
        "metrics": ["time"],
    }
    with in_folder(settings) as table:
        Path("given.py").write_text(PARTS)
        np.save("x.npy", case.x)
        np.save("y.npy", case.y)
        return snakemake(table).seconds


def stability_study(case: Case, ratios: tuple[float, ...], size: int) -> float:
    data = {"file": "data.parquet", "response": "y"}
    settings = {"kind": "stability", "name": "timed", "data": data, "methods": ["lasso"]}
    with in_folder(settings | {"repeats": size}):
        pd.DataFrame(case.x).add_prefix("x").assign(y=case.y).to_parquet(data["file"])
        return snakemake().seconds


def seconds_for_a_fit(case: Case, ratios: tuple[float, ...], expected: float) -> float:
    study = stability_study if case.repeats > 1 else prediction_study
    more = 2 * max(round(SECONDS / expected / 2), 1)
    # The first run may have to compile.
    least = min(study(case, ratios, 2) for _ in range(2))
    return (study(case, ratios, 2 + more) - least) / more
