"""The simulations that the page lists beside a cell."""

import numpy as np
import pandas as pd

from dose.analysis.layout import Layout
from dose.seeds import stream

NEAREST = 8  # listed for a cell
_MOST_NUMBERS = 100_000
_FEWEST = 200


def chosen_simulations(layout: Layout, numbers_each: int) -> np.ndarray:
    """Their positions, in the order that settles equal distances.

    No point has a second replicate until all have a first.
    """
    replicate = pd.Series(layout.points).groupby(layout.points).cumcount().to_numpy()
    luck = stream(layout.results.about.seed, "atlas").permutation(len(layout.firsts))
    order = np.lexsort((luck[layout.points], replicate))
    room = max(_MOST_NUMBERS // numbers_each, _FEWEST)
    return order[replicate[order] < NEAREST][:room]
