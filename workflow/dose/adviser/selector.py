"""`dose.stability.select` as a method, to be weighed beside the penalised fits."""

import numpy as np

from dose.contracts import Fit, Task
from dose.stability.selection import select


def stability(task: Task) -> Fit:
    """Each listed cluster's lead, at the default error rate. It predicts no differences."""
    table = select(task.x_train, task.y_train, seed=int(task.rng.integers(2**31)))
    return Fit(np.zeros(len(task.x_test)), np.flatnonzero(table["selected"] & table["lead"]))
