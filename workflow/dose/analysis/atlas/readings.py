"""What a map says at every cell of the atlas, packed."""

from typing import Any

import numpy as np
import pandas as pd

from dose.analysis import summary
from dose.analysis.atlas.packing import Packed, integers, intervals
from dose.analysis.maps import Estimates
from dose.analysis.value_map import ValueMap
from dose.analysis.winner_map import WinnerMap

_NO_ESTIMATE = [summary.NOT_COVERED, summary.ALL_FAIL, summary.UNSCORED]
VERDICTS = [
    *("", summary.CLEAR, summary.TOO_CLOSE, summary.TIED, summary.LEADS, summary.WORSE),
    *(summary.ABOVE, summary.BELOW, summary.NEAR_TARGET, *_NO_ESTIMATE),
]


def read_cells(model: WinnerMap | ValueMap, settings: list[pd.DataFrame]) -> dict[str, Any]:
    """The sheets' cells follow one another."""
    sheets = [model.at(each)._asdict() for each in settings]

    def joined(field: str) -> np.ndarray:
        return np.concatenate([each[field] for each in sheets])

    def estimates(field: str) -> Estimates:
        return Estimates(*np.concatenate([each[field] for each in sheets], axis=1))

    standings = joined("standings")
    blank = np.isin(standings, _NO_ESTIMATE)
    scores = model.layout.scores(model.metric).to_numpy()
    is_rate = bool(np.isin(scores[~np.isnan(scores)], (0, 1)).all())
    found: dict[str, Any] = {
        "standings": _coded(standings),
        "expected": _packed(estimates("expected").blanked(blank), is_rate),
    }
    if isinstance(model, ValueMap):
        return found
    behind, se = estimates("behind").blanked(blank | (standings == summary.LEADS))
    found["gap"] = _packed(Estimates(model.layout.sign(model.metric) * behind, se), is_rate=False)
    if model.comparison.failing is not None:
        failing = estimates("failing").blanked(standings == summary.NOT_COVERED)
        found["failing"] = _packed(failing, is_rate=True)
    return found | {
        "verdict": _coded(joined("verdict")),
        "leader": integers(joined("leader")),
        "rival": integers(joined("rival")),
    }


def _coded(verdicts: np.ndarray) -> Packed:
    return integers(pd.Categorical(verdicts.ravel("F"), VERDICTS).codes)


def _packed(estimates: Estimates, is_rate: bool) -> dict[str, Packed]:
    bounds = np.array([estimates.value, estimates.low, estimates.high])
    return intervals(*(bounds.clip(0, 1) if is_rate else bounds))
