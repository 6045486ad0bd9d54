"""The report's map to explore, driven in Chromium and set against the analysis in Python."""

import re
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from dose.analysis.job import analyse
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis
from dose.analysis.summary import CLEAR
from dose.analysis.surrogate import CRITICAL_T
from dose.analysis.winner_map import WinnerMap
from dose.report.figures.maps import UNDECIDED
from dose.report.figures.style import PALETTE
from dose.report.job import Report

UNIT = {"range": [0, 1]}
CLOSING, TEX, QUOTED = "</script><b>a</b><!--", r"$$\alpha$$", '"it\'s" a.b[0] @{x}'


class Reader:
    """Someone with the report open."""

    def __init__(self, page):
        self.page, self.map = page, page.locator("#explorer-map")
        page.wait_for_selector("#explorer-map[aria-busy=false]")

    def control(self, name):
        return self.page.get_by_role("combobox", name=name, exact=True)

    def choose(self, choices):
        for name, option in choices.items():
            self.control(name).select_option(label=option)

    def press(self, key, times=1):
        for _ in range(times):
            self.map.press(key)

    def text(self, part):
        return self.page.locator(f"#explorer-{part}").inner_text()

    def table(self, part):
        """Each cell is a list of its lines."""
        read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
        head, *rows = self.page.locator(f"#explorer-{part} tr").evaluate_all(read)
        return pd.DataFrame([[cell.split("\n") for cell in row] for row in rows], columns=head)

    def picture(self):
        """The pixels within the map's frame, the lowest row first, and its corner in the map."""
        self.page.evaluate("new Promise(done => setTimeout(requestAnimationFrame, 100, done))")
        pixels = imread(BytesIO(self.map.screenshot()))[:, :, :3]
        inked = (pixels < 0.95).any(axis=2)
        rows, columns = (np.flatnonzero(inked.mean(axis) > 0.7) for axis in (1, 0))
        return pixels[rows[-1] : rows[0] : -1, columns[0] : columns[-1]], (columns[0], rows[-1])


def assert_shows(cell, value, se):
    """The estimate and both bounds, each to its last digit, with enough digits to be of use."""
    texts = [cell[0], *cell[1].split(" to ")]
    shown = [Decimal(text.replace(",", "")) for text in texts]
    last = 10.0 ** min(each.as_tuple().exponent for each in shown)
    reach = CRITICAL_T * se
    expected = [value, value - reach, value + reach]
    assert list(map(float, shown)) == pytest.approx(expected, abs=0.51 * last, rel=0)
    assert last <= reach / 9


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Writes a study's page with no static figures, which are slow to draw."""

    def write(results):
        folder = tmp_path_factory.mktemp("explorer")
        for name in ("index.json", "undrawn.json"):
            (folder / name).write_text("[]")
        summary = analyse(results, Analysis(permutations=19))
        summary.save(folder / "analysis.json")  # as in the workflow
        Report(results, summary.load(folder / "analysis.json"), folder).write(folder / "page.html")
        return summary, folder / "page.html"

    return write


@pytest.fixture(scope="module")
def hypercube(make_results, written):
    factors = {
        "x": UNIT,
        TEX: {"range": [10, 1000], "log": True},
        "z": UNIT,
        "idle": UNIT,
        QUOTED: {"levels": [CLOSING, "plain", "other"]},
    }
    methods = {
        CLOSING: lambda at: 1 + at["z"] + 0.2 * (at[QUOTED] == "plain"),
        TEX: lambda at: 0.2 + at["z"] + at["x"] + 0.2 * np.log10(at[TEX]),
        "poor": lambda at: 2 + at["z"] * at["x"],
    }
    metrics = {"mse": "lower", "<i>gain</i>": "higher"}
    results = make_results({"simulations": 60, "factors": factors}, methods, metrics=metrics)
    return results, *written(results)


def test_the_first_view_is_the_static_map(hypercube, open_page):
    results, summary, path = hypercube
    reader = Reader(open_page(path))
    cells = summary.of("winner_map", "mse")[:256]
    assert {CLEAR, "too close to call"} == set(cells["verdict"])
    pixels, (left, bottom) = reader.picture()
    height, width = np.array(pixels.shape[:2]) / 16
    colours = dict(zip(results.about.methods, PALETTE, strict=False))
    alike = [
        to_hex(pixels[int((cell.y_cell + 0.25) * height), int((cell.x_cell + 0.25) * width)])
        == UNDECIDED.get(cell.verdict, colours[cell.leader]).lower()
        for cell in cells.itertuples()
    ]
    assert sum(alike) >= 256 - 9  # the diamonds and the cursor may hide as many

    for cell in cells[::51].itertuples():
        at = {"x": left + (cell.x_cell + 0.5) * width, "y": bottom - (cell.y_cell + 0.5) * height}
        reader.map.click(position=at)
        assert reader.text("setting") == f"{cell.x_factor} = {cell.x}, {cell.y_factor} = {cell.y}"
        close = f"Too close to call between {cell.leader} and {cell.rival}."
        assert reader.text("verdict") == (
            f"{cell.leader} wins." if cell.verdict == CLEAR else close
        )
        gaps = reader.table("estimates")["minus the leader"]
        assert_shows(gaps[results.about.methods.index(cell.rival)], cell.margin, cell.se)

    reader.choose({"idle": "0.9"})  # the map keeps its cells
    assert reader.text("setting").endswith(f"{cell.y_factor} = {cell.y}, idle = 0.9")
    at = pd.DataFrame({cell.x_factor: [15.5 / 16], cell.y_factor: 15.5 / 16, "idle": 0.9})
    value, se = WinnerMap(Layout(results), "mse").at(at).expected
    assert_shows(reader.table("estimates")["estimate"][2], value[0, 2], se[0, 2])


def test_set_factors_give_the_surrogates_numbers(hypercube, open_page):
    results, _, path = hypercube
    reader, metric = Reader(open_page(path)), "<i>gain</i>"
    title = f"{metric} (higher is better)"
    reader.choose({"Metric": title, "Horizontal axis": "z", "Vertical axis": TEX})
    reader.choose({QUOTED: CLOSING, "x": "0.5"})
    steps = reader.control("x").locator("option").count() - 1
    reader.press("ArrowLeft", steps)
    reader.press("ArrowUp", steps)
    at = pd.DataFrame({"z": [0.5 / steps], TEX: 1 - 0.5 / steps, QUOTED: 0.0, "x": 0.5})
    size = 10 * 100 ** at[TEX][0]
    assert reader.text("setting") == (
        f"z = {at['z'][0]:.4g}, {TEX} = {size:.4g}, {QUOTED} = {CLOSING}, x = 0.5"
    )

    found, table = WinnerMap(Layout(results), metric).at(at), reader.table("estimates")
    assert table["method"].tolist() == [[CLOSING, "leads"], [TEX, "worse"], ["poor", "worse"]]
    truths = np.array([1, 0.7 + 0.2 * np.log10(size), 2]) + np.array([1, 1, 0.5]) * at["z"][0]
    assert found.expected.value[0] == pytest.approx(-truths, abs=0.15)
    for method, row in table.iterrows():
        assert_shows(row["estimate"], *(each[0, method] for each in found.expected))
        if method:
            behind, se = (each[0, method] for each in found.behind)
            assert_shows(row["minus the leader"], -behind, se)

    rows = results.table[results.table[QUOTED] == CLOSING]
    places = rows.groupby("sim")[[f"unit:{name}" for name in ("z", TEX, "x")]].first()
    nearest = ((places - at[["z", TEX, "x"]].to_numpy()) ** 2).sum(axis=1).nsmallest(8).index
    listed = reader.table("simulations").map(lambda cell: cell[0])
    assert listed["simulation"].astype(int).tolist() == nearest.tolist()
    poor = rows[rows["method"] == "poor"].set_index("sim").loc[nearest]
    assert listed["poor"].astype(float).tolist() == pytest.approx(poor[metric].tolist(), rel=1e-4)
    assert listed["z"].astype(float).tolist() == pytest.approx(poor["z"].tolist(), rel=1e-3)
    assert set(listed[QUOTED]) == {CLOSING}


def test_the_keyboard_reaches_everything(hypercube, open_page):
    reader = Reader(open_page(hypercube[2], width=360))
    keyboard, first = reader.page.keyboard, reader.text("setting")
    reader.control("Horizontal axis").focus()
    keyboard.press("ArrowDown")  # to the vertical axis's factor, so the two swap
    assert reader.text("setting").split(", ") == first.split(", ")[::-1]
    for key in ("Tab", "Tab", "ArrowDown"):
        keyboard.press(key)
    before = reader.text("setting")
    assert before.count(" = ") == 3
    for key in ("Tab", "Tab", "Tab", "ArrowRight"):
        keyboard.press(key)
    assert reader.text("setting") != before
    assert reader.text("setting").split(", ")[1:] == before.split(", ")[1:]
    keyboard.press("Tab")
    assert not reader.map.evaluate("map => map.matches(':focus-within')")
    assert reader.page.evaluate("document.documentElement.scrollWidth") == 360


def test_without_scripts_and_in_print_there_are_no_controls(hypercube, open_page):
    printed = Reader(open_page(hypercube[2])).page
    printed.emulate_media(media="print")
    for page in (printed, open_page(hypercube[2], scripts=False)):
        assert page.get_by_role("heading", name="Winner map").is_visible()
        assert "Explore" not in page.inner_text("body")
        assert page.locator("select:visible").count() == 0


def test_the_page_keeps_the_licence_and_runs_no_other_script(hypercube, browser, tmp_path):
    text = hypercube[2].read_text(encoding="utf-8")
    assert "Copyright (c) Anaconda, Inc., and Bokeh Contributors" in text
    assert re.search(r"default-src 'none';.*script-src( 'sha256-[^']+'){2}\">", text)
    added = text.replace("</main>", "</main><script>document.title = 'ran'</script>")
    (tmp_path / "added.html").write_text(added, encoding="utf-8")
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto((tmp_path / "added.html").as_uri())
        assert Reader(page).page.title() == "study"


def test_a_factorial_shows_each_scenarios_own_coverage(make_estimates, written, open_page):
    factors = {"n": {"levels": [10, 20, 40]}, "errors": {"levels": ["normal", "skewed"]}}
    methods = {
        "exact": lambda at: {"estimate": at["z"], "se": 1.0},
        "narrow": lambda at: {"estimate": at["z"], "se": np.where(at["n"] == 10, 0.5, 1)},
    }
    results = make_estimates({"replicates": 200, "factors": factors}, methods)
    reader = Reader(open_page(written(results)[1]))
    reader.choose({"Metric": "coverage for theta (target 0.95)", "Colour": "narrow: estimate"})
    reader.press("ArrowLeft", 2)
    assert reader.text("setting") == "n = 10, errors = skewed"
    rows = results.table.query("n == 10 and errors == 'skewed' and method == 'narrow'")
    covers = rows["estimate:theta"].abs() <= 0.5 * 1.959964
    table = reader.table("estimates")
    assert table["method"].tolist() == [
        ["exact", "not clearly off"],
        ["narrow", "below the target"],
    ]
    assert_shows(table["estimate"][1], covers.mean(), covers.sem())
    assert "clearly off the target" in reader.text("legend")
    red, _, blue = reader.picture()[0][30, 20]
    assert red > blue + 0.2
    listed = reader.table("simulations")["simulation"].str[0].astype(int)
    assert listed.tolist() == rows["sim"].tolist()[:8]
    assert "among 48 of the 1,200" in reader.page.inner_text("#explorer")


def test_failures_and_gaps_in_the_design_give_no_numbers(make_results, written, open_page):
    rows = pd.DataFrame({"x": np.linspace(0, 0.6, 150)})
    methods = {
        "tiny": lambda at: 2e-20 + 1e-21 * np.sin(at["sim"]),
        "fragile": lambda at: (1e-20 + 1e-21 * np.cos(at["sim"])).where(at["x"] > 0.2),
    }
    results = make_results({"rows": rows, "factors": {"x": UNIT}}, methods, noise=0)
    reader = Reader(open_page(written(results)[1]))
    assert reader.page.locator("select:visible").count() == 2  # one factor leaves no axes to pick
    assert not reader.page.locator("#explorer-limit").is_visible()
    assert reader.text("verdict") == "fragile wins."
    found = WinnerMap(Layout(results), "mse").at(pd.DataFrame({"x": [8.5 / 16]}))
    assert_shows(reader.table("estimates")["estimate"][1], *(each[0, 1] for each in found.expected))
    reader.press("ArrowLeft", 7)
    fragile = reader.table("estimates").iloc[1]
    assert reader.text("verdict") == "tiny wins."
    assert (fragile["method"], fragile["estimate"]) == (["fragile", "most fits fail"], [""])
    assert float(fragile["share with no score"][0]) > 0.9
    assert set(reader.table("simulations")["fragile"].str[0]) == {"\N{EN DASH}"}
    reader.press("ArrowRight", 14)
    assert reader.text("verdict") == "No winner: no data."
    assert not re.search(r"\d", reader.text("estimates"))


def test_with_many_factors_every_choice_on_offer_has_its_map(make_results, written, open_page):
    factors = {f"f{index}": UNIT for index in range(13)}
    results = make_results({"simulations": 40, "factors": factors}, {"only": lambda at: at["f7"]})
    _, path = written(results)
    reader, rng = Reader(open_page(path)), np.random.default_rng(0)
    assert "averages over the weakest 1 factor" in reader.page.inner_text("main")
    for _ in range(25):
        controls = reader.page.locator("select:visible:enabled")
        control = controls.nth(rng.integers(2, controls.count()))
        values = control.locator("option:enabled").evaluate_all(
            "all => all.map(each => each.value)"
        )
        control.select_option(rng.choice(values))
        assert re.search(r"\d to -?\d|no data", reader.text("estimates"))
    assert reader.page.locator("#explorer-limit").is_visible()
    assert path.stat().st_size < 2e6
