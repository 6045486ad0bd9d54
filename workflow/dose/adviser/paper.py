"""The reproduction of the paper's study, which comes with the package."""

from pathlib import Path

from dose.results import Results, read_results

_PACKAGE = Path(__file__).resolve().parents[1]


def reproduction() -> Results:
    """From inside an installed package, or else from the checkout."""
    packaged = _PACKAGE / "reference" / "reproduction.parquet"
    in_checkout = _PACKAGE.parents[1] / "results" / "reference" / "reproduction.parquet"
    return read_results(packaged if packaged.exists() else in_checkout)
