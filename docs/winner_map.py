"""Draw the README's map from the reproduction of the paper: `python docs/winner_map.py`."""

from pathlib import Path

import pandas as pd

from dose.analysis.layout import Layout
from dose.analysis.winner_map import WinnerMap
from dose.report.figures.maps import winner_map
from dose.report.figures.style import theme
from dose.results import Results, read_results

DOCS = Path(__file__).resolve().parent
METHODS = ["ridge", "lasso", "enet"]

whole = read_results(DOCS.parent / "results" / "reference" / "reproduction.parquet")
layout = Layout(Results(whole.table, whole.about.model_copy(update={"methods": METHODS})))
cells = pd.concat(WinnerMap(layout, "mse").panels(["rho", "p", "phi"]))
with theme():
    winner_map(layout, cells).savefig(DOCS / "winner-map.png", dpi=150)
