"""The map to explore: the analysis's atlas, the figures' colours, and the scripts that draw it."""

from collections.abc import Iterator
from importlib import resources
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex

from dose.analysis.summary import ABOVE, BELOW, TIED, TOO_CLOSE, Summary
from dose.io.outputs import one_line
from dose.report.figures.maps import UNDECIDED
from dose.report.figures.style import GREY, INK, colours
from dose.report.findings import aim_heading
from dose.report.findings.wording import Quantity, counted, listed
from dose.report.page import Block, Explorer, Script

_OWN_FILES = ("atlas.js", "readout.js", "colouring.js", "chart.js", "controls.js")
_BOKEH_FILES = ("bokeh.min.js", "bokeh-api.min.js")  # each opens with its licence


def explorer_section(summary: Summary) -> Iterator[Block]:
    if not (atlas := summary.atlas):
        return
    yield (
        "Choose what to map, then click a cell or move to it with the arrow keys. Each other "
        "factor is averaged over unless you set it, which can make the cells larger."
    )
    colour = dict(zip(summary.methods, map(to_hex, colours(len(summary.methods))), strict=True))
    metrics = [
        each
        | {"title": _title(summary, each["name"])}
        | {"methods": [{"name": name, "colour": colour[name]} for name in each["methods"]]}
        for each in atlas["metrics"]
    ]
    look = {
        "undecided": UNDECIDED,
        "tooClose": TOO_CLOSE,
        "tied": TIED,
        "offTarget": {side: f"{side} the target" for side in (ABOVE, BELOW)},
        "diverging": _palette("RdBu"),
        "sequential": _palette("viridis"),
        "blank": GREY,
        "ink": INK,
    }
    held, simulations = atlas["simulations"]["count"], atlas["simulations"]["of"]
    among = f", among {held:,} of the {simulations:,}" if held < simulations else ""
    yield Explorer(
        {"atlas": _tidied(atlas | {"metrics": metrics}), "look": look},
        f"The scores of the simulations nearest to the cell{among}. Diamonds mark them along a "
        "range, and a best score is bold. A factor that is averaged over can have any value.",
    )
    if any(each["target"] is not None for each in metrics):
        yield (
            "Among so many cells, some intervals miss a target by chance. So a method is called "
            "off target only if the adjusted tests of the whole study found it off on that side."
        )
    if left_out := atlas["leftOut"]["metrics"]:
        yield f"To keep the page small, it has no map of {listed(left_out)}."
    if weakest := atlas["leftOut"]["factors"]:
        yield f"The map always averages over the weakest {counted(weakest, 'factor')}."


def explorer_scripts() -> list[Script]:
    """BokehJS is read from Bokeh's installed files. Importing it would change warnings' filters."""
    bokeh = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    library = "\n".join((bokeh / name).read_text("utf-8") for name in _BOKEH_FILES)
    own = "\n".join((resources.files(__name__) / name).read_text("utf-8") for name in _OWN_FILES)
    return [Script(library), Script(own, module=True)]


def _title(summary: Summary, metric: str) -> str:
    return Quantity(summary, metric).name + aim_heading(summary, metric).removeprefix(metric)


def _palette(name: str) -> list[str]:
    return [to_hex(each) for each in matplotlib.colormaps[name](np.linspace(0, 1, 129))]


def _tidied(value: Any) -> Any:
    """Names read as they do in the rest of the page."""
    if isinstance(value, dict):
        return {key: _tidied(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_tidied(each) for each in value]
    return one_line(value) if isinstance(value, str) else value
