"""The steps that a study needs, and the file that each one is stored in.

A part's folder is named by its settings, its code and the files that it read. A change therefore
names new files: nothing is overwritten, and nothing stale is found.

    store/design/<design>.jsonl
    store/<generator>/data/<design>/<span>.jsonl
    store/<generator>/fits/<method>/<design>/<span>.jsonl
    store/<generator>/scores/<scoring>/<design>/<span>.jsonl
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from dose.design.waves import Row, Wave
from dose.errors import InputError
from dose.run.part import Part, Parts
from dose.run.registry import RUNNER_REVISION
from dose.run.settings import Extension, Measures, Scoring, Table
from dose.store.journal import SCREEN
from dose.store.keys import digest
from dose.store.ledger import content, current_variant
from dose.store.records import Scenario, read_step, read_summary
from dose.study.recipe import StudyFile


class Batch(NamedTuple):
    design: str
    span: str


class Plan:
    def __init__(self, study: StudyFile) -> None:
        self.study, self.recipe = study, study.recipe()
        self.out = f"results/{study.name}"
        self.store = f"{self.out}/store"
        self._content = cache(content)
        # By name and not by label, so that a label can change freely.
        self._names = {
            label: _name(method, study.folds) for label, method in self.recipe.methods.items()
        }

    @cached_property
    def waves(self) -> dict[str, Wave]:
        """By the key of their design."""
        waves: dict[str, Wave] = {}
        for wave in self.recipe.waves:
            if wave.aim is None:
                waves[digest([RUNNER_REVISION, wave])] = wave
                continue
            metrics, settings = (self.recipe.about[key] for key in ("metrics", "settings"))
            basis = [wave, list(metrics.items()), settings["analysis"]]
            if threshold := settings.get("thresholds", {}).get(wave.aim.name):
                basis += [threshold, self.methods]
            waves[self._extension_key(waves, basis)] = wave
        return waves

    @cached_property
    def generator(self) -> str:
        generator = self.recipe.generator
        return self._variant(self.store, _name(generator, self.study.seed), [generator])

    @cached_property
    def methods(self) -> dict[str, str]:
        """Each label's folder."""
        fits = f"{self.store}/{self.generator}/fits"
        return {
            label: self._variant(fits, self._names[label], [method])
            for label, method in self.recipe.methods.items()
        }

    @cached_property
    def scoring(self) -> Scoring:
        recipe, methods = self.recipe, sorted(set(self.methods.values()))
        return Scoring(recipe.metrics, methods, recipe.metrics_by_default, recipe.arrays)

    @cached_property
    def scores(self) -> str:
        names = {name: _name(metric) for name, metric in self.scoring.metrics.items()}
        name = digest(msgspec.structs.replace(self.scoring, metrics=names))
        parent = f"{self.store}/{self.generator}/scores"
        return self._variant(parent, name, list(self.scoring.metrics.values()))

    @cached_property
    def measures(self) -> Measures:
        parts, parent = self.recipe.measures, f"{self.store}/measures"
        name = digest({label: _name(part) for label, part in parts.items()})
        return Measures(parts, f"{parent}/{self._variant(parent, name, list(parts.values()))}")

    def extension(self, design: str) -> Extension:
        goal, table = self.recipe.precision or self.waves[design], self.table()
        if not self.recipe.precision:  # neither names nor their order may move an adaptive point
            table.methods = dict(sorted(table.methods.items(), key=lambda each: each[1]))
            table.about["factors"] = dict(sorted(table.about["factors"].items()))
        return Extension(goal, table, self.recipe.stages.analysis, self.measures)

    def follow_waves(self) -> str | None:
        """Take up the waves that a precision has added. Returns the next design, if it is due."""
        while self.recipe.precision:
            basis = [self.recipe.precision, self.recipe.stages.analysis, self.measures.ledger]
            design = self._extension_key(self.waves, basis)
            if (summary := read_summary(path := self.design_path(design))) is None:
                return design
            if not summary.simulations:
                break
            rows = [Row(each.point, each.replicates, {}) for each in read_step(path, Scenario)]
            self.waves[design] = Wave(len(self.waves), self.planned, rows)
        return None

    @property
    def planned(self) -> int:
        return list(self.waves.values())[-1].sims.stop

    def files(self) -> list[str]:
        """The user's files that are known before any part has run."""
        recipe = self.recipe
        parts = [recipe.generator, *recipe.methods.values(), *recipe.metrics.values()]
        own = (path for part in parts for path in (part.source_file, *part.reads, *part.named))
        return sorted({*recipe.tables, *filter(None, own)})

    def design_path(self, design: str) -> str:
        return f"{self.store}/design/{design}.jsonl"

    def data_path(self, batch: Batch, generator: str = "") -> str:
        return self._step(generator, "data", batch)

    def fit_path(self, batch: Batch, method: str, generator: str = "") -> str:
        return self._step(generator, f"fits/{method}", batch)

    def fit_paths(self, batch: Batch) -> list[str]:
        return [self.fit_path(batch, method) for method in self.scoring.methods]

    def screen_path(self, method: str, generator: str = "") -> str:
        return self.fit_path(Batch(next(iter(self.waves)), SCREEN), method, generator)

    def scores_path(self, batch: Batch, scores: str = "", generator: str = "") -> str:
        return self._step(generator, f"scores/{scores or self.scores}", batch)

    def before(self, design: str | None) -> list[str]:
        """The keys of the waves before this one, or of all if it is not among them."""
        return list(takewhile(lambda key: key != design, self.waves))

    def earlier_designs(self, design: str) -> list[str]:
        """Those whose gaps a space-filling wave fills."""
        filled = self.before(design) if self.waves[design].hypercube else []
        return [self.design_path(key) for key in filled if self.waves[key].aim is None]

    def design_with(self, sim: int) -> str:
        self.follow_waves()
        for design, wave in self.waves.items():
            if sim in wave.sims:
                return self.design_path(design)
        last = self.planned - 1
        raise InputError(f"There is no simulation {sim}. This study's are numbered 0 to {last}.")

    def label_of(self, method: str) -> str:
        """A job on a cluster reads the study file anew, and may find it edited."""
        for label, name in self._names.items():
            if method.startswith(name):
                return label
        raise InputError("A method changed while the study was running. Run it again.")

    def parts(self, label: str | None = None, generator: str = "") -> Parts:
        recipe, study = self.recipe, self.study
        if generator and not generator.startswith(_name(recipe.generator, study.seed)):
            raise InputError("The generator changed while the study was running. Run it again.")
        method = None if label is None else recipe.methods[label]
        return Parts(study.seed, study.folds, recipe.generator, method, recipe.needs_folds)

    def table(self) -> Table:
        root = f"{self.store}/{self.generator}"
        code = {"generator": self.generator, "metrics": self.scores}
        code |= {f"method {label}": folder for label, folder in self.methods.items()}
        about = self.recipe.about | {"name": self.study.name, "seed": self.study.seed, "code": code}
        ledgers = [root, f"{root}/scores/{self.scores}"]
        ledgers += [f"{root}/fits/{method}" for method in self.scoring.methods]
        return Table(about, self.methods, ledgers)

    def _extension_key(self, earlier: Iterable[str], basis: Any) -> str:
        """A wave that depends on results is named by all that made them, so it is never stale."""
        return f"more-{digest([list(earlier), self.table().ledgers, basis])}"

    def _step(self, generator: str, folder: str, batch: Batch) -> str:
        root = f"{self.store}/{generator or self.generator}"
        return f"{root}/{folder}/{batch.design}/{batch.span}.jsonl"

    def _variant(self, parent: str, name: str, parts: list[Part]) -> str:
        expected = [path for part in parts for path in (*part.reads, *part.named)]
        return current_variant(parent, name, expected, self._content)


def _name(part: Part, *context: Any) -> str:
    """Which paths exist, and where its source lies, are no part of it."""
    keyed = msgspec.structs.replace(part, named=[], source_file="")
    readable = re.sub(r"\W", "", part.name, flags=re.ASCII)
    return f"{readable[:30]}-{digest([RUNNER_REVISION, keyed, context])}"
