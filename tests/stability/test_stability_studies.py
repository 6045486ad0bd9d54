"""Stability studies through the workflow."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from dose.errors import InputError
from dose.stability import repeated_cv, select
from dose.stability.figures import paths_figure
from dose.study.load import parse_study

NASTY = "<b>$x$ & 'y'</b>"
OWN = {
    "kind": "stability",
    "name": "own table",
    "data": {"file": "my cohort.csv", "response": "Status", "id": "person", "covariates": ["age"]},
    "methods": ["lasso", "adaptive_lasso"],
    "repeats": 6,
    "folds": 5,
    "halves": 20,
}
SUMMARY = "results/own table/runs.parquet"


def shipped(project, name):
    return yaml.safe_load((project.checkout / "config" / name).read_bytes())


def table(project, name):
    return pd.read_csv(project.out / "tables" / f"{name}.tsv", sep="\t")


def cohort():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.binomial(2, 0.3, (200, 5)), columns=[NASTY, "=1+1", "c", "d", "e"])
    ill = 1.5 * x[NASTY] + 0.4 * x["c"] - 1 + rng.logistic(size=200) > 0
    people = {"person": np.arange(200), "age": rng.integers(20, 70, 200)}
    return x.assign(**people, status=np.where(ill, "asthma", "control"))


def test_a_small_version_of_the_papers_study(project):
    study = shipped(project, "stability.yaml") | {"repeats": 12, "simulations": 5}
    study["snps"] |= {"n": 1200, "odds_ratio": 1.5}
    project.write(study | {"methods": ["lasso", "scad"]})
    project.run()

    for name, runs in {"resplit": 12, "simulated": 5, "simulated_bic": 5}.items():
        assert table(project, f"sizes_{name}")[["lasso", "scad"]].sum().tolist() == [runs] * 2
    assert "snp3" in set(table(project, "stable")["variable"])
    correlations = table(project, "correlations")
    assert (correlations["ours"] - correlations["published"]).abs().mean() < 0.05
    published = table(project, "published").query("source == 'published'")
    assert published["mean_size"].iloc[0] == pytest.approx(9.69)
    runs = pd.read_parquet(project.out / "runs.parquet")
    assert runs.query("experiment == 'simulated'")["lambda"].nunique() == 10
    page = (project.out / "report.html").read_text()
    assert "reconstruction" in page
    assert page.count('src="data:image/png') == page.count("src=") == 7
    assert (project.out / "figures" / "paths_lasso.pdf").exists()


def test_a_users_table_and_what_each_change_reruns(project):
    data = cohort()
    path = project.path / "my cohort.csv"
    data.to_csv(path, index=False, sep=";")
    project.write(OWN)
    project.run()

    page = (project.out / "report.html").read_text()
    assert "The case is the level &#39;asthma&#39;" in page
    assert "&lt;b&gt;$x$" in page
    assert NASTY not in page
    assert "'=1+1" in set(table(project, "frequencies")["variable"])
    assert NASTY in set(table(project, "stable")["variable"])

    def matches_the_function(repeats, **options):
        x = data.drop(columns=["person", "status"])
        direct = repeated_cv(x, data["status"], "lasso", repeats, 5, covariates=["age"], **options)
        runs = pd.read_parquet(project.out / "runs.parquet").query("method == 'lasso'")
        assert list(runs["selected"].map(tuple)) == list(direct["selected"])
        np.testing.assert_allclose(runs["cv_error"], direct["cv_error"])
        model = table(project, "models").query("tuning == 'averaged' and method == 'lasso'")
        expected = direct.attrs["averaged_model"]["coefficients"].values()
        np.testing.assert_allclose(model["coefficient"].iloc[1:], list(expected))

    def due(**changes):
        project.write(OWN | changes)
        return project.run("--dry-run").jobs

    matches_the_function(6)
    x = data.drop(columns=["person", "status"])
    direct = select(x, data["status"], halves=20, covariates=["age"]).sort_values("cluster")
    stored = table(project, "q_values").query("method == 'lasso'")
    np.testing.assert_allclose(stored[["frequency", "q_value"]], direct[["frequency", "q_value"]])
    path.touch()
    assert due(methods=["adaptive_lasso", "lasso"]) == {}
    assert due(figures={"dpi": 100}) == {"draw_figures": 1, "write_report": 1}
    assert set(due(rule="1se", fdr=0.2)) == {"collect", "analyse", "draw_figures", "write_report"}
    assert due(methods=[*OWN["methods"], "scad"])["fit"] == 1

    # A step cut short is redone, and more repeats keep the first ones, with no notes to go by.
    seconds = project.results().query("method == 'lasso'")["seconds"][:6].tolist()
    shutil.rmtree(project.path / ".snakemake")
    step = next(project.out.glob("store/*/fits/*/*/0-30.jsonl"))
    step.write_bytes(step.read_bytes()[:-50])
    project.write(OWN | {"methods": ["lasso"], "repeats": 9, "rule": "1se"})
    run = project.run(SUMMARY)
    assert run.jobs["fit"] == 1
    assert project.results()["seconds"][:6].tolist() == seconds
    matches_the_function(9, rule="1se")

    project.write(OWN | {"repeats": 9})
    assert "31 of 34 simulations are complete" in project.dose("status", "study.yaml").output
    assert "31 of 34" in project.dose("partial", "study.yaml").output
    assert "Partial results" in (project.out / "partial" / "report.html").read_text()
    assert "n_selected" in project.dose("replay", "study.yaml", 2, "lasso").output
    project.dose("report", project.out / "results.parquet", "--output", "again")
    assert "9 repeats" in (project.path / "again" / "report.html").read_text()

    data.head(199).to_csv(path, index=False, sep=";")
    assert due()["fit"] == 2


def test_a_fault_in_the_table_stops_the_run_before_any_job(project):
    data = cohort()
    data.loc[3, "c"] = np.nan
    data.to_csv(project.path / "my cohort.csv", index=False)
    project.write(OWN)
    run = project.run(check=False)
    assert run.returncode != 0
    assert "Missing values in c (1); rows 3. Set `missing`" in run.output
    assert "Traceback" not in run.output
    assert not project.out.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repeat": 5}, "Did you mean `repeats`"),
        ({"data": {"file": "a", "respons": "y"}}, "Did you mean `response`"),
        ({"snps": {}}, "Give one of"),
        ({"simulations": 5}, "need `snps`"),
        ({"data": None, "snps": {"n": 8}}, "too few for 5 folds"),
        ({"methods": ["ridge"]}, "'lasso', 'adaptive_lasso'"),
        ({"methods": ["lasso", "lasso"]}, "listed twice"),
        ({"methods": {"net": {"use": "elastic_net", "options": {"l1_ratio": 2}}}}, "l1_ratio"),
        ({"halves": 21}, "halves"),
        ({"fdr": 10}, "fdr"),
        ({"repeats": 100_000, "batch": 1}, "Set batch to 9"),
    ],
)
def test_a_fault_in_the_study_file_names_its_key(change, message):
    with pytest.raises(InputError, match=message):
        parse_study(OWN | change)


def test_the_joined_example_finds_weak_signals_less_stable(project):
    study = shipped(project, "selection_stability.yaml")
    fixed = {"n": 300, "p": 15, "phi": 0.3, "rho": 0.5}
    factors = {name: {"value": value} for name, value in fixed.items()}
    study["design"] = {"replicates": 8, "factors": factors | {"eta": {"levels": [0.15, 1.5]}}}
    study["methods"] = {name: study["methods"][name] for name in ("lasso", "scad")}
    del study["analysis"]
    project.write(study)
    project.run(project.table_target)

    results = project.results()
    assert set(results["status"]) == {"ok"}
    means = results.groupby("eta")[["selection_stability", "recall"]].mean()
    assert (means.loc[0.15] < means.loc[1.5]).all()


SELECTOR = """
import numpy as np

def top(task):
    if len(task.x_test) == 1 and task.folds[0] == task.folds[2]:
        raise ValueError("unlucky")
    assert np.bincount(task.groups).max() == 2 and len(task.weights) == len(task.x_train)
    scores = np.corrcoef(np.log(task.y_train[:, 0]), task.x_train.T)[0, 1:]
    return {"selected": np.argsort(-abs(scores))[:2]}
"""


def test_survival_in_families_with_a_users_selector(project):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.standard_normal((200, 7)), columns=[*"abcdef", "age"])
    times = rng.exponential(size=200) / np.exp(data["c"] + 0.5 * data["age"])
    data = data.assign(days=times.clip(upper=2), dead=(times < 2) * 1, family=np.arange(200) // 2)
    data.assign(w=rng.uniform(1, 2, 200)).to_csv(project.path / "a.csv", index=False)
    (project.path / "mine.py").write_text(SELECTOR)
    source = {"file": "a.csv", "response": ["days", "dead"], "covariates": "age"}
    study = {"data": source | {"groups": "family", "weights": "w"}, "repeats": 12}
    project.write(OWN | study | {"methods": ["elastic_net", "mine.py:top"]})
    project.run()

    stable = table(project, "stable")[["method", "variable", "direction"]]
    assert stable.to_numpy().tolist() == [["elastic_net", "c", 1], ["top", "c", 1]]
    alone, ours = table(project, "prediction")["value"]
    assert 0.55 < alone < 0.68 < ours < 0.85
    failures = table(project, "failures")
    assert 0 < len(failures) < 12
    assert failures["message"].str.contains("unlucky").all()
    findings = (project.out / "findings.txt").read_text()
    assert findings.startswith("Elastic net, top: 1 variable passes a false discovery rate of 10%")
    assert f"top: {len(failures)} of its fits failed" in findings


def test_noise_gives_no_list_and_no_gain_in_prediction(project):
    data = pd.DataFrame(np.random.default_rng(0).standard_normal((60, 301))).add_prefix("g")
    data.to_csv(project.path / "a.csv", index=False)
    source = {"file": "a.csv", "response": "g0"}
    project.write(OWN | {"data": source, "methods": ["lasso"], "repeats": 0})
    project.run()

    assert table(project, "stable").empty
    assert table(project, "prediction")["gain"].max() <= 0
    assert "no variable passes" in (project.out / "report.html").read_text()


def test_a_large_table_gets_affordable_defaults(tmp_path):
    with (tmp_path / "a.bed").open("wb") as file:
        file.truncate(5000 * 100_000 // 4)
    for ending in ("bim", "fam"):
        (tmp_path / f"a.{ending}").touch()
    study = {"kind": "stability", "name": "a"}
    study["data"] = {"file": str(tmp_path / "a.bed"), "response": "PHENOTYPE"}
    recipe = parse_study(study).recipe()
    assert list(recipe.methods) == ["lasso"]
    assert len(recipe.waves[0].sims) < 55
    assert "the defaults are `repeats: " in recipe.about["settings"]["economy"]
    assert len(parse_study(study | {"repeats": 30}).recipe().waves[0].sims) >= 80


def test_a_selected_variable_that_is_not_on_the_path_leaves_the_figure_whole():
    described = {
        "lambdas": [1.0, 0.5],
        "paths": {"strong": [0, 0.3]},
        "times_chosen": [0, 4],
        "averaged": {"lambda": 0.5},
        "relative": False,
        "unreached": 0,
    }
    [legend] = paths_figure("lasso", described, {"by a hair": 1.0, "strong": 1.0}).legends
    assert [text.get_text() for text in legend.get_texts()] == ["strong"]
