import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dose.analysis.job import analyse
from dose.analysis.spec import Analysis, Figures
from dose.io.outputs import file_stem, latex_table, with_se, write_tsv
from dose.report.build import build_report
from dose.report.findings import metric_findings

UNIT = {"range": [0, 1]}
QUICK = Analysis(permutations=199), Figures(dpi=50)
MARKUP, FORMULA, MATH = "<script>alert(1)</script>", "=1+1", r"$\nope{$ 50% & é/../x"
PROBE = """() => {
  const root = document.documentElement;
  document.querySelectorAll("details").forEach(each => each.open = true);
  return {
    overflow: root.scrollWidth - root.clientWidth,
    images: [...document.images].map(each => each.naturalWidth),
    headings: [...document.querySelectorAll("h2")].map(each => each.textContent),
    deadLinks: [...document.links].filter(each => !document.querySelector(each.hash)).length,
    text: document.body.innerText,
  };
}"""


def prose(path):
    """A file's text, less a page's pictures and scripts."""
    return re.sub(r'base64,[^"]*|<script.*?</script>', "", path.read_bytes().decode(), flags=re.S)


@pytest.fixture(scope="module")
def crowded(make_results, tmp_path_factory):
    """Eight methods and eight factors, with awkward names and failures, not yet finished."""
    factors = dict.fromkeys(["x", MATH, "a factor with a rather long name", "d", "e", "f"], UNIT)
    factors |= {"size": {"range": [1, 1e4], "log": True}, "kind": {"levels": [MARKUP, FORMULA]}}
    names = [MARKUP, FORMULA, MATH, "Ridge", "ridge", "_hidden", "NA"]
    methods = {name: lambda at, i=i: 0.1 * i + at["x"] * (i % 3) for i, name in enumerate(names)}
    methods["fragile"] = lambda at: (0.7 - at["x"]).where(at["d"] < 0.8)
    results = make_results({"simulations": 100, "factors": factors}, methods, name="<i>é & co")
    results = replace(results, table=results.table[results.table["sim"] < 181])
    folder = tmp_path_factory.mktemp("crowded")
    build_report(results, folder, *QUICK)
    return folder


@pytest.mark.parametrize(("width", "scripts"), [(1200, True), (420, True), (420, False)])
def test_the_page_stands_alone_and_fits_its_window(crowded, open_page, width, scripts):
    page = open_page(crowded / "report.html", width, scripts)
    page.wait_for_selector("#explorer-map[aria-busy=false]" if scripts else "img")
    seen = page.evaluate(PROBE)
    assert seen["headings"][0] == "Findings"
    assert (seen["overflow"], seen["deadLinks"]) == (0, 0)
    assert len(seen["images"]) == len(list((crowded / "figures").glob("*.png")))
    assert min(seen["images"]) > 0
    assert "the gaps between methods depend most on x" in seen["text"]
    for text in (MARKUP, FORMULA, MATH, "<i>é & co", "ValueError: <b>singular</b>"):
        assert text in seen["text"]
    assert not re.search(r"\b(nan|None)\b", seen["text"].split("Provenance")[1])


def test_every_figure_has_its_own_files_inside_the_folder(crowded):
    index = json.loads((crowded / "figures" / "index.json").read_text())
    assert {"winner_map", "means", "bins"} <= {entry["names"][0] for entry in index}
    assert "went undrawn" in (crowded / "report.html").read_text(encoding="utf-8")
    assert len({entry["file"].lower() for entry in index}) == len(index)
    for entry in index:
        assert (crowded / "figures" / entry["file"]).with_suffix(".pdf").read_bytes()[:4] == b"%PDF"


def test_partial_results_are_marked_everywhere(crowded):
    note = "Partial results: 181 of 200 simulations."
    assert note in (crowded / "report.html").read_text(encoding="utf-8")
    assert note in (crowded / "tables" / "effects.tex").read_text(encoding="utf-8")
    assert set(pd.read_csv(crowded / "tables" / "wins.tsv", sep="\t")["partial"]) == {note}


@pytest.mark.skipif(shutil.which("pdftotext") is None, reason="needs Poppler")
def test_figures_keep_names_as_text_and_carry_the_partial_mark(crowded):
    command = ["pdftotext", crowded / "figures" / "failures.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert MATH in text
    assert "Partial results" in text


def test_findings_say_what_was_planted(crossing):
    text = " ".join(metric_findings(analyse(crossing, QUICK[0]), "mse"))
    assert "The overall winner is steady" in text
    assert "the mse of steady depends most on y (" in text
    assert "the gaps between methods depend most on x (" in text
    assert "The strongest interaction is x with y" in text
    assert "flips where x is 0 to 0.125: there sloped beats steady" in text
    assert "Following it improves" in text


def test_findings_claim_nothing_from_noise(make_results):
    methods = dict.fromkeys("ab", lambda at: 0 * at["x"])
    results = make_results({"simulations": 100, "factors": {"x": UNIT, "y": UNIT}}, methods)
    text = " ".join(metric_findings(analyse(results, QUICK[0]), "mse"))
    assert "too close to call between" in text
    assert "No factor has a significant effect" in text
    assert "not significantly reversed" in text
    assert "improves" not in text


def constant(at):
    return 0.1 + 0 * at["sim"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("design", "methods", "noise", "says"),
    [
        ({"simulations": 1, "factors": {"x": UNIT}}, {"a": constant, "b": constant}, 1, "too few"),
        ({"simulations": 3, "factors": {"x": UNIT, "y": UNIT}}, {"a": constant}, 1, "only method"),
        ({"replicates": 5, "factors": {"k": {"value": 1}}}, {"a": constant}, 1, "No factor varies"),
        (
            {"replicates": 12, "factors": {"on": {"levels": [True, False]}}},
            {"a": constant, "b": constant},
            0,
            "All methods tie on mse",
        ),
        (
            {"simulations": 24, "factors": {"x": UNIT}},
            {
                "left": lambda at: at["x"].where(at["x"] < 0.5),
                "right": lambda at: at["x"].where(at["x"] > 0.6),
                "never": lambda at: np.nan * at["x"],
            },
            1,
            "Fits of never failed in 100.0%",
        ),
        (
            {"simulations": 4, "factors": {"x": UNIT}},
            {"never": lambda at: np.nan * at["x"]},
            1,
            "No method has a mse score",
        ),
    ],
)
def test_degenerate_studies_get_a_report(make_results, tmp_path, design, methods, noise, says):
    report = build_report(make_results(design, methods, noise), tmp_path, *QUICK)
    text = prose(report)
    assert says in text
    assert not re.search(r"\bnan\b", text)


def test_a_spreadsheet_gets_text_and_exact_numbers(tmp_path):
    table = pd.DataFrame({"@name": ["=1+1", " +x", "-2.5", "a\tb"], "value": [-0.1, 1 / 3, 0, 1]})
    write_tsv(table, tmp_path / "t.tsv")
    back = pd.read_csv(tmp_path / "t.tsv", sep="\t")
    assert back["'@name"].tolist() == ["'=1+1", "' +x", "-2.5", "a b"]
    assert "\t0.3333333333333333\n" in (tmp_path / "t.tsv").read_text()


def test_control_characters_break_no_file(make_results, tmp_path):
    results = make_results({"replicates": 3, "factors": {"k": {"value": 1}}}, {"a": constant})
    message = "\x1b[31mone\x1b[0m\r\ntwo\tthree\rfour\x00\x07\u2028\x85end"
    build_report(
        replace(results, table=results.table.assign(status="error", message=message)),
        tmp_path,
        *QUICK,
    )
    for name in ("tables/failures.tsv", "tables/failures.tex", "report.html", "findings.txt"):
        text = (tmp_path / name).read_bytes().decode()
        assert "one two three four" in text
        assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028]", text)
    assert len((tmp_path / "tables" / "failures.tsv").read_text("utf-8").splitlines()) == 2


def test_latex_gets_text():
    latex = latex_table(pd.DataFrame({"a_b": [r"[x] \input{y} 5% & $#"]}), "~")
    assert r"a\_b \\" in latex
    assert r"{[}x{]} \textbackslash{}input\{y\} 5\% \& \$\# \\" in latex


NAMES = st.lists(st.text("aA-_ /.é", max_size=3), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NAMES, NAMES)
def test_file_names_are_plain_and_distinct(first, second):
    assert re.fullmatch("[a-z0-9_-]+", file_stem(*first))
    assert (file_stem(*first) == file_stem(*second)) == (first == second)


def test_an_estimate_is_rounded_to_its_error():
    assert with_se(0.912345, 0.01432) == "0.912 ± 0.014"
    assert with_se(1234.56, 120.4) == "1235 ± 120"
    assert with_se(0.9046, 0.0029, percent=True) == "90.5% ± 0.3"
