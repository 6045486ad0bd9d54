"""`dose report`: the tables, figures and report of a study's results, or of others' estimates."""

import argparse
from collections.abc import Hashable
from pathlib import Path

import pandas as pd

from dose.analysis.estimates import as_results
from dose.analysis.layout import Layout
from dose.analysis.spec import Analysis, Figures, check_bins, checked
from dose.errors import InputError
from dose.io.matrix import find_column
from dose.io.tables import read_table
from dose.report.build import build_report
from dose.results import Results, read_results
from dose.study.recipe import run_stages
from dose.study.stability import stages

_FIELDS = {
    "estimate": "the estimates",
    "se": "their standard errors",
    "df": "their degrees of freedom",
    "low": "the intervals' lower bounds",
    "high": "their upper bounds",
    "p_value": "the p-values",
}
_OF_A_TABLE = [*_FIELDS, "truth", "method", "by", "replicate"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a results.parquet, or a table of estimates")
    parser.add_argument("--output", type=Path, help="a folder (default: results/<name>-report)")
    keys = parser.add_argument_group("as under `analysis` and `figures` in a study file")
    keys.add_argument("--bins", type=int, nargs="+", action="extend", help="one count, or several")
    keys.add_argument("--permutations", type=int)
    keys.add_argument("--average", choices=["mean", "median"], help="of a metric, by scenario")
    keys.add_argument("--level", type=float, help="of intervals (default: the study's, or 0.95)")
    keys.add_argument(
        "--null-value", type=float, help="that tests are of (default: the study's, or 0)"
    )
    keys.add_argument("--reference", metavar="METHOD", help="of relative precision")
    keys.add_argument("--dpi", type=int)
    keys.add_argument("--pairs", choices=["auto", "all", "best"])
    columns = parser.add_argument_group("the columns of a table of estimates made elsewhere")
    for field, holds in _FIELDS.items():
        columns.add_argument(f"--{field.replace('_', '-')}", metavar="COLUMN", help=holds)
    columns.add_argument("--truth", metavar="COLUMN", help="the true values, or one number")
    columns.add_argument("--method", metavar="COLUMN", help="the methods' names")
    columns.add_argument(
        "--by", metavar="COLUMN", nargs="+", action="extend", help="what makes a scenario"
    )
    columns.add_argument("--replicate", metavar="COLUMN", help="the data sets' numbers")


def run(arguments: argparse.Namespace) -> None:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    analysis, figures = (
        {key: given[key] for key in section.model_fields if key in given}
        for section in (Analysis, Figures)
    )
    made_elsewhere = given.keys() & _OF_A_TABLE
    results = _from_table(arguments) if made_elsewhere else _from_study(arguments.results)
    stored = results.about.settings.get("analysis", {})
    settings = checked(Analysis, "--", **stored | analysis), checked(Figures, "--", **figures)
    if arguments.bins:
        layout = Layout(results).even
        check_bins(settings[0], layout.sites.max() + 1, len(layout.ranged), layout.sampled)
    if arguments.permutations and made_elsewhere:
        raise InputError("--permutations: estimates by scenario need no such test. Remove it.")
    folder = arguments.output or Path("results", f"{Path(results.about.name).name}-report")
    if results.about.settings.get("kind") == "stability":
        if analysis or "pairs" in figures:
            raise InputError("Of these options, a stability study takes --output and --dpi alone.")
        print(f"The report is {run_stages(stages(settings[1]), arguments.results, folder)}")
        return
    print(f"The report is {build_report(results, folder, *settings)}")


def _from_study(path: Path) -> Results:
    try:
        return read_results(path)
    except InputError as error:
        hint = (
            " For a table of estimates, name its columns, as in --estimate b --se se --truth 0.5."
        )
        raise InputError(f"{error}{hint * ('written by DOSE' in str(error))}") from None


def _from_table(arguments: argparse.Namespace) -> Results:
    table = read_table(arguments.results)

    def column(key: str) -> Hashable | None:
        name = getattr(arguments, key)
        return None if name is None else find_column(table, name, f"--{key.replace('_', '-')}")

    is_number = pd.notna(pd.to_numeric(arguments.truth, "coerce")) and arguments.truth not in table
    truth = arguments.truth and (float(arguments.truth) if is_number else str(column("truth")))
    return as_results(
        table,
        {field: column(field) for field in _FIELDS},
        truth,
        column("method"),
        [find_column(table, name, "--by") for name in arguments.by or ()],
        column("replicate"),
        name=arguments.results.stem,
    )
