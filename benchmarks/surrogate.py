"""How often 95% intervals hold a known truth: the surrogate's, and those of two other models."""

import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import options
from benchmarks.surrogate_models import MODELS
from benchmarks.surrogate_surfaces import SURFACES, TENTHS, Model, crowded, design, judged, trial
from dose.analysis.layout import Layout
from dose.results import read_results
from dose.seeds import stream

CHECKOUT = Path(__file__).resolve().parents[1]
REPRODUCTION = CHECKOUT / "results" / "reference" / "reproduction.parquet"
# Points, factors, whether half of them crowd together, and the studies in the full mode.
DESIGNS = [
    (100, 2, False, 20),
    (100, 5, False, 20),
    (300, 3, False, 10),
    (600, 3, True, 6),
    (1000, 5, False, 6),
    (2000, 2, False, 6),
    (2000, 4, False, 6),
]


def on_surfaces(full: bool, seed: int) -> pd.DataFrame:
    """A row per surface, model, design and kind of place, with means over its studies."""
    tables = []
    for name, (points, factors, crowds, studies) in product(SURFACES, DESIGNS):
        label = f"{points}x{factors}{' crowded' * crowds}"
        for study in range(studies if full else int(points <= 1000)):
            rng = stream(seed, name, label, study)
            x = crowded(name, points, factors, rng) if crowds else design(points, factors, rng)
            noise = int(rng.integers(2**32))
            for candidate, model in MODELS.items():
                start = time.process_time()
                found = trial(model, name, x, noise).assign(seconds=time.process_time() - start)
                tables.append(found.assign(surface=name, model=candidate, design=label))
    return pd.concat(tables).groupby(["surface", "model", "design", "kind"], sort=False).mean()


def the_paper() -> tuple[Layout, pd.DataFrame, pd.DataFrame]:
    """The reproduction, the directly simulated settings, and their places in its design."""
    layout = Layout(read_results(REPRODUCTION))
    direct = pd.read_csv(CHECKOUT / "tests" / "reference" / "direct_simulation.csv")
    places = {name: direct[name].map(each.place_of) for name, each in layout.dimensions.items()}
    return layout, direct, pd.DataFrame(places)


def on_the_paper(model: Model) -> pd.DataFrame:
    """Lasso less ridge, from the reproduction, against direct simulation."""
    layout, direct, places = the_paper()
    scores = layout.scores("mse")
    predict = model(layout, (scores["lasso"] - scores["ridge"]).to_numpy())
    direct["estimate"], direct["half_width"] = predict(places)
    return direct


def main(full: bool, seed: int) -> None:
    with threadpool_limits(1):
        found = on_surfaces(full, seed)
        paper = {candidate: on_the_paper(model) for candidate, model in MODELS.items()}
    found = found.assign(hardest=found[TENTHS].min(axis=1))
    groups = found.groupby(["surface", "model"], sort=False)
    means = groups.mean()
    worst = groups[["all", "hardest"]].min().add_prefix("least ")
    print("Means over the designs, at settings and in cells, and the least of these")
    print(means.join(worst).round(3).to_string())
    print("\nThe surrogate's worst tenth, by design")
    print(_by_design(found["hardest"].xs("dose", level="model")))
    widths = found["width"].xs("smooth").unstack("model")
    print("\nIts widths on the smooth surface, as a ratio to the trees'")
    print(_by_design(widths["dose"] / widths["trees"]))

    rows = {}
    for candidate, direct in paper.items():
        parts = {"all": direct, "set aside": direct[direct["set_aside"]]}
        for part, at in (parts | dict(list(direct.groupby("group")))).items():
            columns = at[["estimate", "half_width", "difference"]].to_numpy().T
            hardness = {"extreme": np.abs(columns[2])} if part in parts else {}
            rows[f"{part} ({len(at)})", candidate] = judged(*columns, hardness)
    print("\nThe paper's study")
    print(pd.DataFrame(rows).T.sort_index().round(3).to_string(na_rep=""))


def _by_design(values: pd.Series) -> str:
    return values.unstack("design", sort=False).round(2).to_string()


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
