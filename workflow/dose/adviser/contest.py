"""Which methods are simulated, and by which metric they are ranked."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from msgspec.structs import replace

from dose.errors import Obstacles
from dose.generators.response import Response
from dose.run.part import Part
from dose.run.registry import BUILT_IN, LOWER_IS_BETTER, SUITS, built_in
from dose.wording import suggest

Goal = Literal["prediction", "selection"]


class Contender(NamedTuple):
    part: Part
    is_slow: bool = False  # a fit takes several times the lasso's


def _method(name: str, **options: Any) -> Part:
    return replace(built_in("method", name), options=options)


_STABILITY = Part(kind="method", name="stability", module="dose.adviser.selector", builtin=True)
CONTENDERS = {  # roughly, the quickest first
    "ridge": Contender(_method("ridge")),
    "ridge_as_coded": Contender(_method("ridge_as_coded")),
    "ridge_as_coded_refit": Contender(_method("ridge_as_coded", refit=True)),
    "lasso": Contender(_method("lasso")),
    "lasso_1se": Contender(_method("lasso", rule="1se")),
    "adaptive_lasso": Contender(_method("adaptive_lasso")),
    "scad": Contender(_method("scad")),
    "scad_one_step": Contender(_method("scad_one_step")),
    "stability": Contender(_STABILITY),
    "enet_as_coded": Contender(_method("elastic_net_as_coded"), is_slow=True),
    "enet": Contender(_method("elastic_net"), is_slow=True),
}
_USUAL_METHODS = {
    "prediction": ["ridge", "lasso", "enet"],
    "selection": ["lasso", "lasso_1se", "adaptive_lasso", "scad", "stability", "enet"],
}
_SELECTION_METRICS = ["f1", "precision", "recall"]
_PREDICTION_METRICS = {"continuous": "mse", "binary": "brier", "survival": "c_index"}
_METRICS = [name for name in BUILT_IN["metric"] if name not in ("time", "selection_stability")]


class Contest(NamedTuple):
    outcome: str
    goal: str
    metric: str
    methods: list[str]  # in the order of CONTENDERS

    @property
    def sign(self) -> int:
        """What turns a score into a loss."""
        return 1 if self.metric in LOWER_IS_BETTER else -1


def choose_contest(
    outcome: str,
    goal: str | None,
    metric: str | None,
    methods: Sequence[str] | None,
    obstacles: Obstacles,
) -> Contest:
    """A metric implies its goal. The result means nothing if an obstacle was noted."""
    implied = "selection" if metric in _SELECTION_METRICS else "prediction"
    goal = implied if goal is None else goal
    _is_among("outcome", outcome, get_args(Response), obstacles)
    _is_among("goal", goal, get_args(Goal), obstacles)
    if metric is None:
        metric = "f1" if goal == "selection" else _PREDICTION_METRICS.get(outcome, "mse")
    elif _is_among("metric", metric, _METRICS, obstacles):
        _check_outcome(metric, metric, outcome, obstacles)
        if goal != implied and goal in get_args(Goal):
            obstacles.append(f"{metric} scores {implied}, not {goal}. Change --metric or --goal.")
    methods = methods or _USUAL_METHODS.get(goal, [])
    for name in methods:
        if _is_among("method", name, CONTENDERS, obstacles):
            _check_outcome(name, CONTENDERS[name].part.name, outcome, obstacles)
    if "stability" in methods and goal == "prediction":
        obstacles.append("stability lists variables and predicts nothing. Give --goal selection.")
    return Contest(outcome, goal, metric, [name for name in CONTENDERS if name in methods])


def _is_among(kind: str, name: str, choices: Any, obstacles: Obstacles) -> bool:
    if name not in choices:
        obstacles.append(f"There is no {kind} {name!r} to simulate. {suggest(name, choices)}")
    return name in choices


def _check_outcome(name: str, part: str, outcome: str, obstacles: Obstacles) -> None:
    if outcome in get_args(Response) and outcome not in (suited := SUITS.get(part, [outcome])):
        obstacles.append(f"{name} needs --outcome {' or '.join(suited)}, not {outcome}.")
