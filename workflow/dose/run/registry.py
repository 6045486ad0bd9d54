"""The built-in parts, by the name that a study file uses. None is imported until it is needed.

A stored result is keyed by its part's revision and the runner's, never by our source. Raise a
revision whenever its numbers change: tests/workflow/test_revisions.py fails if you forget.
"""

from typing import NamedTuple

from dose.run.part import Part

RUNNER_REVISION = 1  # of seeds, folds, designs, the adapters and scoring


class BuiltIn(NamedTuple):
    module: str
    revision: int


BUILT_IN = {
    "generator": {
        "toeplitz_blocks": BuiltIn("dose.generators.toeplitz", 2),
        "plasmode": BuiltIn("dose.generators.plasmode", 2),
        "snps": BuiltIn("dose.papers.snps", 1),
    },
    "method": {
        "ridge": BuiltIn("dose.methods.penalised", 3),
        "lasso": BuiltIn("dose.methods.penalised", 3),
        "elastic_net": BuiltIn("dose.methods.penalised", 3),
        "ridge_as_coded": BuiltIn("dose.papers.coded_ridge", 1),
        "elastic_net_as_coded": BuiltIn("dose.papers.coded_elastic_net", 3),
        **dict.fromkeys(
            ["selection_lasso", "adaptive_lasso", "scad_one_step", "scad"],
            BuiltIn("dose.methods.selection", 3),
        ),
    },
    "metric": dict.fromkeys(
        [
            *("mse", "mae", "pearson", "concordance", "auc", "log_loss", "brier", "c_index"),
            *("precision", "recall", "f1", "selection_stability", "time"),
        ],
        BuiltIn("dose.metrics", 1),
    ),
    "stability": {
        "split": BuiltIn("dose.stability.sources", 3),
        "select": BuiltIn("dose.stability.parts", 4),
    },
}

LOWER_IS_BETTER = {"mse", "mae", "log_loss", "brier", "time"}
# The responses that a part suits, if not all.
SUITS = {
    **dict.fromkeys(["ridge_as_coded", "elastic_net_as_coded"], ("continuous",)),
    **dict.fromkeys(["mse", "mae", "pearson", "concordance"], ("continuous", "binary")),
    **dict.fromkeys(["auc", "log_loss", "brier"], ("binary",)),
    "c_index": ("survival",),
}


def built_in(kind: str, name: str) -> Part:
    module, revision = BUILT_IN[kind][name]
    return Part(kind=kind, name=name, module=module, builtin=True, version=str(revision))
