"""The only code that knows Snakemake, and where the workflow's own files are."""

from functools import cache
from pathlib import Path

from dose import __version__
from dose.store.keys import digest, file_hash

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow's files inside the package. A checkout has them around it.
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(ROOT / "workflow" / "Snakefile")
SCRATCH = ".snakemake/dose"  # deleting it costs no fit


@cache
def report_code() -> str:
    """The hash of the code between a results table and its report, which is cheap to rerun."""
    folders = [PACKAGE / name for name in ("analysis", "report", "stability", "stats")]
    kinds = ("*.py", "*.jinja", "*.js")
    files = [file for at in folders for kind in kinds for file in at.rglob(kind)]
    return digest([__version__, sorted(map(file_hash, files))])
