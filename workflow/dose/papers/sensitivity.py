"""The tables of docs/sensitivity.md: `python -m dose.papers.sensitivity FOLDER` prints them.

The folder holds four runs of config/sensitivity.yaml: the search, its nearest truths on fresh data
sets, the nearest of those once more, and data sets that are split many times.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from dose.papers.page import markdown
from dose.papers.size_distance import SIZES, chance_distances, distance, p_value, published
from dose.results import read_results

TRUTH = ["effects", "odds_ratio"]
TARGET = ["table", "penalty"]  # one published distribution
SETTING = [*TARGET, *TRUTH, "first_stage", "criterion", "grid"]
NAMES = {
    "lasso": "lasso",
    "adaptive_lasso": "adaptive lasso",
    "scad_one_step": "one-step SCAD",
    "scad": "full SCAD",
}
TARGETS = {
    **{(3, penalty): f"{name}, CV" for penalty, name in NAMES.items()},
    **{(4, penalty): f"{NAMES[penalty]}, BIC" for penalty in ("scad_one_step", "scad")},
}
DEFAULTS = {
    "first_stage": ["refitted"],
    "criterion": ["deviance", "bic_count"],
    "grid": ["default"],
}
_LARGE = 10  # SNPs: where the second hump of Table 4 begins


def read_sizes(path: Path) -> pd.DataFrame:
    """A row for each fit and reading that has a published counterpart."""
    results = read_results(path)
    fits, methods = results.table, results.about.settings["methods"]
    options = [methods[method]["options"] for method in fits["method"]]
    about = fits[[*TRUTH, "replicate"]].assign(
        penalty=[each["penalty"] for each in options],
        first_stage=["refitted" if each.get("refit_weights", True) else "once" for each in options],
    )
    readings = []
    for column in fits.filter(like="result:"):
        criterion, grid = column.removeprefix("result:").split(".")
        table = 4 if criterion.startswith("bic") else 3
        readings.append(about.assign(table=table, criterion=criterion, grid=grid, k=fits[column]))
    sizes = pd.concat(readings).dropna().astype({"k": int})
    return sizes[pd.MultiIndex.from_frame(sizes[TARGET]).isin(TARGETS)]


def tally(sizes: pd.DataFrame) -> pd.DataFrame:
    """For each setting, how many data sets gave each size."""
    counts = sizes.groupby([*SETTING, "k"]).size().unstack(fill_value=0)
    return counts.reindex(columns=SIZES, fill_value=0)


def distances(counts: pd.DataFrame) -> pd.Series:
    theirs = np.array([published(*setting[:2]) for setting in counts.index])
    return pd.Series(distance(counts.to_numpy(), theirs), counts.index)


def nearest(found: pd.Series) -> pd.Series:
    """The least of these distances from each published distribution."""
    return found.loc[found.groupby(TARGET).idxmin().loc[list(TARGETS)].tolist()]


def nearest_under_one_truth(found: pd.Series) -> pd.Series:
    """The same at the truth nearest to Table 3, on average. Each method keeps its own reading."""
    return min((nearest(own) for _, own in found.groupby(TRUTH)), key=lambda own: own.loc[3].mean())


def confirmation(picked: pd.Series, fresh: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for setting, when_picked in picked.items():
        table, penalty, effects, odds_ratio, first_stage, criterion, grid = setting
        ours, theirs = fresh.loc[setting].to_numpy(), published(table, penalty)
        once = ", first stage once" * (first_stage == "once")
        rows.append(
            {
                "published": TARGETS[table, penalty],
                "truth": f"{effects} of {odds_ratio}",
                "reading": f"`{criterion}`, `{grid}`{once}",
                "when picked": f"{when_picked:.3f}",
                "fresh": f"{distance(ours, theirs):.3f}",
                "by chance": f"{np.quantile(chance_distances(ours, theirs), 0.95):.3f}",
                "p": f"{p_value(ours, theirs):.4f}",
                "mean (sd)": _mean_and_sd(ours),
                "the paper's": _mean_and_sd(theirs),
            }
        )
    return pd.DataFrame(rows)


def mean_sizes(sizes: pd.DataFrame) -> pd.DataFrame:
    """Under the methods' defaults and over all truths, but for what each row names."""
    changes: dict[str, dict[str, list]] = {
        "3 effects of 1.25": {"effects": [3], "odds_ratio": [1.25]},
        **{f"{k} effects": {"effects": [k]} for k in sorted(set(sizes["effects"]))},
        **{f"odds ratio {r}": {"odds_ratio": [r]} for r in sorted(set(sizes["odds_ratio"]))},
        "all truths": {},
        "first stage once": {"first_stage": ["once"]},
        **{f"`{name}`": {"criterion": [name]} for name in ("misclassification", "bic_trace")},
        **{f"`{grid}`": {"grid": [grid]} for grid in sizes["grid"].unique() if grid != "default"},
    }
    rows = {"the paper": [f"{_runs(published(*target)).mean():.1f}" for target in TARGETS]}
    for label, change in changes.items():
        wanted = DEFAULTS | change
        cells = sizes[sizes[list(wanted)].isin(wanted).all(axis=1)].groupby(TARGET + TRUTH)["k"]
        by_target = cells.agg(["mean", "sem"]).groupby(TARGET)
        shown = {
            target: f"{own['mean'].mean():.2f} ± {np.linalg.norm(own['sem']) / len(own):.2f}"
            for target, own in by_target
        }
        rows[label] = [shown.get(target, "") for target in TARGETS]
    return pd.DataFrame(rows, TARGETS.values()).T.reset_index(names="setting")


def shapes(counts: pd.DataFrame) -> pd.DataFrame:
    """Two marks of the published tables, and the most that any setting has of them."""
    marks = {(3, "adaptive_lasso"): ("all 23 SNPs", lambda runs: runs[..., -1])} | {
        (4, penalty): (
            f"exactly 3 SNPs, or {_LARGE} and more, whichever is rarer",
            lambda runs: np.minimum(runs[..., 3], runs[..., _LARGE:].sum(axis=-1)),
        )
        for penalty in ("scad_one_step", "scad")
    }
    rows = []
    for target, (label, count) in marks.items():
        ours, theirs = counts.loc[target], published(*target)
        shares = count(ours.to_numpy()) / ours.sum(axis=1)
        rows.append(
            {
                "published": TARGETS[target],
                "share of runs with": label,
                "the paper": f"{count(theirs) / theirs.sum():.0%}",
                "most on the default grid": f"{shares.xs('default', level='grid').max():.0%}",
                "most on any grid": f"{shares.max():.0%}",
            }
        )
    return pd.DataFrame(rows)


def spread_over_splits(sizes: pd.DataFrame) -> pd.DataFrame:
    """The sd of size over one data set's splits: its median and range over the data sets."""
    own = sizes.query("table == 3 and first_stage == 'refitted' and grid == 'default'")
    spreads = own.groupby(["penalty", "criterion", "replicate"])["k"].std()
    rows = []
    for penalty, name in NAMES.items():
        rows.append({"method": name, "Table 2": f"{_runs(published(2, penalty)).std(ddof=1):.1f}"})
        for criterion, sd in spreads[penalty].groupby("criterion"):
            rows[-1][f"`{criterion}`"] = f"{sd.median():.1f} ({sd.min():.1f} to {sd.max():.1f})"
    return pd.DataFrame(rows)


def tables(folder: Path) -> list[str]:
    search, fresh, final, splits = (
        read_sizes(folder / f"sensitivity{run}.parquet")
        for run in ("", "_fresh", "_final", "_splits")
    )
    return [
        markdown(table)
        for table in (
            mean_sizes(search),
            confirmation(nearest(distances(tally(search))), tally(fresh)),
            confirmation(nearest_under_one_truth(distances(tally(fresh))), tally(final)),
            shapes(tally(search)),
            spread_over_splits(splits),
        )
    ]


def _runs(counts: np.ndarray) -> np.ndarray:
    return np.repeat(SIZES, counts)


def _mean_and_sd(counts: np.ndarray) -> str:
    return f"{_runs(counts).mean():.1f} ({_runs(counts).std(ddof=1):.1f})"


if __name__ == "__main__":
    print(*tables(Path(sys.argv[1])), sep="\n\n")
