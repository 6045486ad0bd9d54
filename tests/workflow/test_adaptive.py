"""Adaptive waves through the workflow: the same points however it is run, and none stale."""

import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

PARTS = """
import os
from dose.contracts import Sample

def draw(rng, x, y, kind):
    return Sample((x + 0.2 * (kind == "b"), y, rng.normal(0, 0.05)))

def flat(data):
    return {"loss": 0.6}

def sloped(data):
    with open("calls.txt", "a") as calls:
        print("sloped", data[2], file=calls)
    if data[1] > 0.8:
        raise ValueError("too high")
    return {"loss": data[0] + data[2]}

def steep(data):
    return {"loss": 3 * data[1] + data[2]}

def loss(outcome):
    return outcome.result["loss"]

def doubled(outcome):
    return 2 * outcome.result["loss"]
"""
UNIT = {"range": [0, 1]}
STUDY = {
    "name": "waves",
    "design": {
        "simulations": [30, {"adaptive": 8}, 6, {"adaptive": 8}],
        "replicates": 2,
        "factors": {"x": UNIT, "y": UNIT, "kind": {"levels": ["a", "b"]}},
    },
    "generator": "parts.py:draw",
    "methods": {"flat": "parts.py:flat", "sloped": "parts.py:sloped"},
    "metrics": [{"use": "parts.py:loss", "better": "lower"}],
    "thresholds": {"border": {"factor": "x", "method": "sloped", "overtakes": "flat"}},
}


def assert_same(table, expected):
    assert_frame_equal(
        table[expected.columns].drop(columns="seconds"),
        expected.drop(columns="seconds"),
        check_exact=True,
    )


@pytest.fixture(scope="module")
def whole(new_project):
    project = new_project()
    project.save({"parts.py": PARTS})
    project.write(STUDY)
    project.run(project.table_target)
    (project.path / "calls.txt").unlink()
    return project


@pytest.fixture
def copied(project, whole):
    shutil.copytree(whole.path, project.path, dirs_exist_ok=True)
    return project


def test_the_table_marks_the_adaptive_points_which_lie_on_the_borders(whole):
    table = whole.results().query("method == 'sloped'")
    assert table["sim"].tolist() == list(range(208))
    assert table["point"].tolist() == [sim // 2 for sim in range(208)]
    assert table["adaptive"].equals(table["wave"].isin([1, 3]))
    adaptive = table[table["adaptive"]]
    assert adaptive["x"].between(0.3, 0.7).all() and (adaptive["status"] == "ok").mean() > 0.7
    assert adaptive["data:set"].is_unique
    assert pd.read_csv(whole.out / "results.tsv", sep="\t")["adaptive"].sum() == 2 * 64
    assert whole.run(whole.table_target, "--dry-run").jobs == {}


def test_an_interrupted_run_resumes_with_the_same_points_on_other_cores(project, whole, calls):
    project.save({"parts.py": PARTS})
    project.write(STUDY)
    assert "fit" not in project.run("--dry-run").jobs  # the screens have yet to size the batches
    project.write(STUDY | {"batch": 70})
    planned = project.run(project.table_target, "--dry-run").jobs
    assert planned["extend"] == 2 and planned["fit"] == 2 * 5
    project.run("results/waves/data/120", "--cores", 2)  # which stops once its wave is placed
    assert "120 of 208 simulations" in project.dose("status", "study.yaml").output
    assert len(before := set(calls(project))) == 120
    project.run(project.table_target, "--cores", 2)
    assert_same(project.results(), whole.results())
    assert len(set(calls(project)) - before) == 88


def test_a_new_metric_refits_nothing_and_a_new_method_moves_the_wave(copied, whole, calls):
    doubled = {"use": "parts.py:doubled", "better": "lower"}
    copied.write(STUDY | {"metrics": [*STUDY["metrics"], doubled]})
    copied.run(copied.table_target)
    assert_same(copied.results(), whole.results())
    assert calls(copied) == []

    design = STUDY["design"] | {"simulations": [30, {"adaptive": 8}]}
    copied.write(
        STUDY | {"design": design, "methods": STUDY["methods"] | {"steep": "parts.py:steep"}}
    )
    copied.run(copied.table_target)
    moved = copied.results().query("adaptive")
    assert (moved["y"] < 0.3).mean() > 0.3 and set(moved["x"]) != set(
        whole.results().query("wave == 1")["x"]
    )
    assert len(set(calls(copied))) <= 32

    copied.write(STUDY)
    assert copied.run(copied.table_target).jobs == {"collect": 1}
    assert_same(copied.results(), whole.results())


def test_fits_do_not_outlive_the_design_of_an_adaptive_wave(copied):
    min(copied.out.glob("store/design/more-*"), key=lambda path: path.stat().st_mtime).unlink()
    due = copied.run(copied.table_target, "--dry-run").jobs
    assert (due["extend"], due["generate"], due["fit"], due["collect"]) >= (1, 1, 2, 1)


def test_partial_results_have_a_report_with_the_threshold(copied):
    for step in copied.out.glob("store/*/fits/sloped*/more-*/176-*"):
        step.unlink()
    assert "176 of 208" in copied.dose("partial", "study.yaml").output
    found = pd.read_csv(copied.out / "partial/tables/thresholds.tsv", sep="\t")
    assert found["value"].tolist() == pytest.approx([0.6, 0.4], abs=0.03)
    findings = (copied.out / "partial/findings.txt").read_text()
    assert "At kind = a, by loss, sloped overtakes flat as x falls below 0." in findings
    assert "32 of the 176 simulations were placed" in findings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"folds": 5}, "only a DataSet is cut into `folds`"),
        ({"analysis": {"level": 0.9}, "batch": 50}, "analysis.level is for estimates"),
    ],
)
def test_a_key_that_the_parts_leave_idle_stops_the_run_at_the_screens(project, change, message):
    project.save({"parts.py": PARTS})
    project.write(STUDY | {"methods": {"flat": "parts.py:flat"}, "thresholds": {}} | change)
    project.shows_jobs = False
    run = project.run(check=False)
    assert run.returncode and message in run.output and not list(project.out.glob("store/*/data"))
