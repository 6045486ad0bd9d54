"""A page made of sections and blocks, as one HTML file. All text is escaped."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from dose.io.outputs import format_cell, numeric_columns, one_line


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Names with their values."""

    items: Mapping[str, object]


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str = ""
    strong: Sequence[bool] = ()  # the rows to stress

    def numeric(self) -> list[bool]:
        return numeric_columns(self.frame)


@dataclass(frozen=True)
class Picture:
    png: Path
    caption: str

    def encoded(self) -> str:
        return base64.b64encode(self.png.read_bytes()).decode("ascii")


@dataclass(frozen=True)
class Folded:
    """Blocks that show when the reader opens them."""

    summary: str
    blocks: Sequence["Block"]
    open: bool = False


@dataclass(frozen=True)
class Explorer:
    """The map to explore. It fills a section, which shows only once its scripts have run."""

    data: Mapping[str, object]
    caption: str


@dataclass(frozen=True)
class Script:
    """Code of our own or of a library, never a user's text. The page lets no other run."""

    source: str
    module: bool = False

    def digest(self) -> str:
        return base64.b64encode(hashlib.sha256(self.source.encode()).digest()).decode("ascii")


# A string is a paragraph.
Block = str | Heading | Bullets | Facts | Table | Picture | Folded | Explorer


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    sections: Mapping[str, Sequence[Block]],
    warning: str = "",
    scripts: Sequence[Script] = (),
) -> None:
    """`sections` maps each heading to its blocks. A `warning` stands above them all."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dose.report", "."),
        autoescape=True,
        finalize=lambda value: one_line(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["cell"] = format_cell
    environment.filters["kind"] = lambda block: type(block).__name__
    page = environment.get_template("page.html.jinja").render(
        title=title, subtitle=subtitle, sections=sections, warning=warning, scripts=scripts
    )
    path.write_text(page, encoding="utf-8")
