"""Write docs/reproduction.md from `page.md.jinja` and results tables: `RESULTS DEEP_GRID PAGE`."""

from pathlib import Path

import jinja2
import pandas as pd

from dose.analysis.layout import Layout
from dose.analysis.summary import partial_note
from dose.io.outputs import with_se
from dose.papers import published
from dose.papers.comparison import AGREES, Reproduction, agreement, grid_depths
from dose.results import Results, read_results


def render(results: Results, deep_grid: Results) -> str:
    layout, deep = Layout(results), Layout(deep_grid)
    reproduction = Reproduction(layout)
    tests = reproduction.tests()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dose.papers", "."),
        keep_trailing_newline=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.md.jinja").render(
        simulations=f"{len(layout):,}",
        partial=partial_note(results),
        failed=int((results.table["status"] != "ok").sum()),
        about=results.about,
        win_rates=markdown(reproduction.win_rates()),
        steps=markdown(reproduction.steps()),
        deep_simulations=f"{len(deep):,}",
        depths=markdown(grid_depths(deep)),
        agreement=markdown(agreement(tests)),
        tables={
            f"Table {table}: MSE of {' less '.join(response)}": markdown(
                _side_by_side(tests[tests["table"] == table])
            )
            for table, response in enumerate(published.RESPONSES, start=1)
        },
    )


def _side_by_side(tests: pd.DataFrame) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for test in tests.itertuples():
        row = rows.setdefault(
            test.term,
            {
                "term": test.term,
                "published F (p)": f"{test.published:.3f} ({test.published_p:.3f})",
                "at our N": f"{test.scaled:.2f}",
            },
        )
        verdict = "" if test.verdict == AGREES else f" *{test.verdict}*"
        row[test.variant] = f"{with_se(test.statistic, test.se)} ({test.p_value:.3f}){verdict}"
    return pd.DataFrame(rows.values())


def markdown(table: pd.DataFrame) -> str:
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(results: str, deep_grid: str, page: str) -> None:
    Path(page).write_text(render(read_results(results), read_results(deep_grid)), encoding="utf-8")
