"""Stored results are keyed by revision numbers, so a part's numbers may change only with its own.

After raising a revision in run/registry.py, run this file with Python to renew the values.
"""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

from dose.contracts import Fit, Outcome, Sample
from dose.design.spec import Design
from dose.design.waves import build_wave
from dose.run.answer import as_result
from dose.run.calls import Generator, Method
from dose.run.fingerprint import fingerprint
from dose.run.load import load
from dose.run.part import Parts
from dose.run.registry import BUILT_IN, RUNNER_REVISION, built_in
from dose.run.scoring import Scorer
from dose.run.settings import Scoring
from dose.store.records import Drawn, Fitted, Scenario
from dose.store.values import pack, unpack
from dose.study.parts import GeneratorSpec, MethodSpec, MetricSpec

GOLDEN = Path(__file__).with_name("revisions.json")
MATRIX = Path(__file__).parents[1] / "reference" / "selection_tall.csv"
EFFECTS = {"n": 40, "p": 6, "phi": 0.5, "eta": 1}
OPTIONS = {
    "toeplitz_blocks": EFFECTS | {"rho": 0.5},
    "plasmode": EFFECTS | {"matrix": str(MATRIX)},
    "snps": {"n": 40},
}


def drawn(name, **options):
    return Sample(
        load(built_in("generator", name))(np.random.default_rng(0), **OPTIONS[name] | options)
    )


@cache
def predicting(p=6, response="continuous"):
    data = drawn("toeplitz_blocks", p=p, response=response).data
    return data, np.arange(40) % 4


def of_generator(name):
    responses = [{}] if name == "snps" else [{"response": each} for each in responses_of(name)]
    return [fingerprint(drawn(name, **options)) for options in responses]


def responses_of(name):
    return ["continuous"] if name.endswith("_as_coded") else ["continuous", "binary", "survival"]


def of_method(name):
    numbers = []
    for response in responses_of(name):
        for p in (6, 60):
            data, folds = predicting(p, response)
            task = data.as_sample(folds, np.random.default_rng(0)).data
            numbers.append(load(built_in("method", name))(task).predictions[:4].tolist())
    return numbers


def of_metric(name):
    y, rng = np.arange(20) % 2 * 1.0, np.random.default_rng(0)
    models = [np.array([0, 1]), np.array([1, 2, 3])]
    fit = Fit(rng.random(20), models[0], reselected=models)
    y = np.column_stack([rng.random(20), y]) if name == "c_index" else y
    truth = {"y_test": y, "support": np.arange(5) % 2 == 0}
    return load(built_in("metric", name))(Outcome(fit, truth, {}, 2.5))


def of_stability(name):
    snps = {"n": 200, "odds_ratio": 2, "allele_frequency": 0.3, "causal": [3]}
    source = {"seed": 1, "folds": 4, "snps": snps}
    resplit, half, nested = (
        load(built_in("stability", "split"))(None, experiment, 1, source).data
        for experiment in ("resplit", "half", "nested")
    )
    if name == "split":
        return fingerprint([resplit.cohort().x, half.training(), nested.training()])
    select = load(built_in("stability", "select"))
    errors = [select(resplit, method, True)["cv_errors"][:9:4] for method in ("lasso", "scad")]
    predictions = select(nested, "lasso", True)["min"]["predictions"][:3]
    selected = select(half, "lasso", True)["selected"]
    return np.concatenate([*errors, predictions, selected]).tolist()


def of_runner():
    """A design, its seeds and folds, the estimator adapter, and scoring."""
    factors = {"phi": {"range": [0.1, 0.9]}, "n": {"range": [30, 40], "integer": True}}
    [wave] = Design(simulations=5, factors=factors).waves(1)
    scenario: Scenario = build_wave(wave, [])[2]
    options = {"p": 6, "eta": 1, "rho": 0.5}
    generator = Generator(Parts(1, 4, GeneratorSpec(use="toeplitz_blocks", options=options).part()))
    setting = generator.setting(scenario)
    sample = generator.draw(setting, 0, seeded=True)
    spec = MethodSpec(use="sklearn.tree.ExtraTreeRegressor", grid={"max_depth": [1, 2, 4]})
    result = as_result(Method(spec.part()).prepare(sample.data, setting, 0, True)(), sample.data)
    data = Drawn(scenario.id, 0, 0, source=setting.source, truth=pack(sample.truth))
    scorer = Scorer(Scoring({"mse": MetricSpec(use="mse").part()}, ["tree"]))
    _, scored = scorer.score([(scenario, 0)], [data], [[Fitted(scenario.id, 0, 0, result=result)]])
    named = int(scenario.id[:4], 16)
    return [named, *scenario.unit.values(), *sample.data.folds[:5], *unpack(scored.columns["mse"])]


MAKERS = {
    "generator": of_generator,
    "method": of_method,
    "metric": of_metric,
    "stability": of_stability,
}
CASES = {"runner": (RUNNER_REVISION, of_runner)} | {
    f"{kind} {name}": (entry.revision, partial(MAKERS[kind], name))
    for kind, entries in BUILT_IN.items()
    for name, entry in entries.items()
}


def agrees(numbers, golden):
    """Other processors round differently, and a solver stops within its tolerance."""
    return np.shape(numbers) == np.shape(golden) and np.allclose(numbers, golden, 0, 2e-4)


@pytest.mark.parametrize("case", CASES)
def test_numbers_change_only_with_their_revision(case):
    (revision, make), golden = CASES[case], json.loads(GOLDEN.read_text())[case]
    assert revision == golden["revision"], "Renew the values, as this file's docstring says."
    assert agrees(make(), golden["numbers"]), "Raise this part's revision in run/registry.py."


if __name__ == "__main__":
    values = json.loads(GOLDEN.read_text())
    for case, (revision, make) in CASES.items():
        if values.get(case, {}).get("revision") != revision:
            values[case] = {"revision": revision, "numbers": np.round(make(), 6).tolist()}
    lines = [f"  {json.dumps(case)}: {json.dumps(values[case])}" for case in CASES]
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
