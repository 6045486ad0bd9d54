"""Which batches a run has. By default that is known once the methods' costs are measured."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dose.analysis.spec import refuse_without_estimands
from dose.flow.trust import Trust
from dose.run.columns import FIELDS, entries
from dose.run.settings import Work
from dose.store.journal import span_sims
from dose.store.records import Fitted, read_step
from dose.study.batches import batch_size, spans
from dose.study.plan import Batch, Plan

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

_SCREEN_SECONDS = 0.3  # enough to tell cheap fits from dear ones
_SHORTEST_JOB, _SHORTEST_CLUSTER_JOB = 1.0, 3.0  # seconds
_BATCHES_IN_STORAGE = 200
_TOO_LARGE = 4  # times the size now wanted, a batch that has begun is cut up


class Schedule:
    def __init__(self, workflow: Workflow, plan: Plan, trust: Trust) -> None:
        self._workflow, self._plan, self._trust = workflow, plan, trust
        self._measures = plan.study.batch is None and not trust.in_storage
        self._inspects = bool(plan.recipe.needs_estimands) and not trust.in_storage
        self.batches: dict[str, list[Batch]] = {}  # by design, as far as they are known

    def unmeasured(self) -> list[str]:
        """The methods whose screens have yet to finish before the batches can be planned."""
        plan, methods = self._plan, self._plan.scoring.methods * (self._measures or self._inspects)
        return [key for key in methods if not self._trust.summary(plan.screen_path(key))]

    def check_screens(self) -> None:
        """They are the first to show whether any method estimates."""
        plan = self._plan
        if self._inspects:
            screens = [read_step(plan.screen_path(key), Fitted) for key in plan.scoring.methods]
            paths = entries([fit.result for screen in screens for fit in screen])
            if not any(name in FIELDS for path, _ in paths for name in path):
                refuse_without_estimands(plan.recipe.needs_estimands)

    def batches_of(self, design: str) -> list[Batch]:
        if design not in self.batches:
            plan, sims = self._plan, self._plan.waves[design].sims
            size = self._size(len(sims))

            def may_keep(span: str) -> bool:
                fits = plan.fit_paths(Batch(design, span))
                is_large = self._measures and len(span_sims(span)) > _TOO_LARGE * size
                return not is_large or all(map(self._trust.summary, fits))

            folder = Path(plan.data_path(Batch(design, "*"))).parent
            self.batches[design] = [
                Batch(design, span) for span in spans(sims, size, folder, may_keep)
            ]
        return self.batches[design]

    def scores(self, before: str | None = None) -> tuple[list[str], bool]:
        """The scores of every wave, or of those before one, as inputs; and if they are current."""
        plan, paths, are_current = self._plan, [], True
        for batch in (batch for design in plan.before(before) for batch in self.batches_of(design)):
            paths.append(plan.scores_path(batch))
            steps = [plan.data_path(batch), *plan.fit_paths(batch)]
            if plan.waves[batch.design].aim:
                self._trust.redo_without(plan.design_path(batch.design), [*steps, paths[-1]])
            are_current &= self._trust.is_scored(paths[-1], steps)
        return [self._trust.stored(path) for path in paths], are_current

    def work(self, wildcards: Any) -> Work:
        plan, method = self._plan, wildcards.get("method")
        label = None if method is None else plan.label_of(method)
        return Work(
            plan.parts(label, wildcards.generator),
            label or "",
            plan.recipe.give_up_after,
            _SCREEN_SECONDS * self._measures,
            self._workflow.remote_exec and not self._trust.in_storage,
        )

    def _size(self, sims: int) -> int:
        plan, resources = self._plan, self._workflow.resource_settings
        if not self._measures:
            return plan.study.batch or math.ceil(sims / _BATCHES_IN_STORAGE)
        screens = [self._trust.summary(plan.screen_path(key)) for key in plan.scoring.methods]
        costs = [screen.seconds_each if screen else 0.0 for screen in screens]
        if self._workflow.remote_execution_settings and not self._workflow.local_exec:
            return batch_size(sims, costs, min(resources.nodes or 1, 1000), _SHORTEST_CLUSTER_JOB)
        return batch_size(sims, costs, resources.cores or 1, _SHORTEST_JOB)
