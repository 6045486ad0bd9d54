"""`dose advise`."""

import argparse
import sys
from pathlib import Path

from dose.adviser.ask import ask
from dose.adviser.schedule import SECONDS
from dose.errors import Obstacles

# Taken as text, so that the adviser names a bad one along with all else that is wrong.
_SIMULATING = {
    "outcome": "continuous (default), binary or survival",
    "goal": "prediction (default) or selection",
    "seconds": f"the most time to simulate for (default: {SECONDS:g})",
    "replicates": "simulate just so many data sets a scenario, however long that takes",
    "seed": "default: 1",
    "cores": "default: those available, up to 16",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "known", nargs="*", metavar="FACTOR=VALUE", help="n, p, rho, phi, and eta or r2; as n=200"
    )
    parser.add_argument("--matrix", type=Path, help="your features, to simulate outcomes on")
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that is no feature, such as the response; may be repeated",
    )
    parser.add_argument(
        "--genes-in-rows",
        action=argparse.BooleanOptionalAction,
        help="whether the matrix has a row for each feature and a column for each sample",
    )
    parser.add_argument(
        "--results",
        metavar="FILE",
        help="rank a study's methods from its results.parquet, or `paper` for the reproduction",
    )
    parser.add_argument(
        "--metric", help="default: mse, brier, c_index or f1; with --results, the study's first"
    )
    parser.add_argument(
        "--method",
        action="append",
        dest="methods",
        metavar="NAME",
        help="rank only these; may be repeated",
    )
    simulating = parser.add_argument_group("without --results")
    for name, summary in _SIMULATING.items():
        simulating.add_argument(f"--{name}", help=summary)
    simulating.add_argument(
        "--quiet", dest="progress", action="store_false", default=None, help="show no progress"
    )


def run(arguments: argparse.Namespace) -> None:
    options, known, obstacles = dict(vars(arguments)), dict[str, str](), Obstacles()
    for word in options.pop("known"):
        name, equals, value = word.partition("=")
        if not equals or name in known:
            obstacles.append(f"Give each factor once, as in n=200. {word!r} does not fit.")
        else:
            known[name] = value
    try:
        print(ask(known, obstacles, **options))
    except KeyboardInterrupt:
        sys.exit(130)
