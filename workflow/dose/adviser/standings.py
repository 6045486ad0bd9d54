"""From races to a table that ranks the methods."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dose.adviser.advice import BEST, NOT_REACHED, WORSE
from dose.adviser.contest import Contest
from dose.adviser.intervals import gaps_to, levels
from dose.adviser.race import FEWEST_TO_STOP, Race
from dose.analysis.summary import ALL_FAIL, MOSTLY_FAILS, TIED, TOO_CLOSE


def standings(races: Sequence[Race], contest: Contest) -> pd.DataFrame:
    """Of one race, or on average over several. A method counts only if it has run in each."""
    estimates = [race.estimates() for race in races]
    counts = np.array([race.counts() for race in races])
    failure_rates = np.mean([race.failure_rates() for race in races], axis=0)
    expected, expected_se = levels(estimates)
    fails = failure_rates > MOSTLY_FAILS
    order = np.lexsort((expected, fails, np.isnan(expected)))
    gaps, sign = gaps_to(order[0], estimates), contest.sign
    is_tied = (gaps.mean == 0) & (gaps.se == 0) & (counts.min(axis=0) >= FEWEST_TO_STOP)
    verdicts = {
        NOT_REACHED: (counts.min(axis=0) == 0) | (not all(map(Race.is_reached, races))),
        ALL_FAIL: fails | np.isnan(expected),
        BEST: np.arange(len(order)) == order[0],
        TIED: is_tied,
        WORSE: gaps.mean > gaps.radius,
    }
    # A paired estimate can leave the scores' range, as a negative f1.
    losses = np.concatenate([race.losses().ravel() for race in races])
    expected = expected.clip(np.fmin.reduce(losses), np.fmax.reduce(losses))
    difference = sign * gaps.mean + 0.0
    table = pd.DataFrame(
        {
            "method": contest.methods,
            "expected": sign * expected + 0.0,
            "expected_se": expected_se,
            "difference": difference,
            "se": gaps.se,
            "low": difference - gaps.radius,
            "high": difference + gaps.radius,
            "verdict": np.select(list(verdicts.values()), list(verdicts), TOO_CLOSE),
            "replicates": counts.sum(axis=0),
        }
    )
    if failure_rates.any():
        table["failure_rate"] = failure_rates
        fits = np.maximum(table["replicates"], 1)
        table["failure_rate_se"] = np.sqrt(failure_rates * (1 - failure_rates) / fits)
    table = table.iloc[order].reset_index(drop=True)
    table.insert(0, "rank", table.index + 1)
    return table
