"""The parts of a page, and their rendering. All text is escaped; only drawings are markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hifrelay.base.files import write_atomic
from hifrelay.cli.output import printable
from hifrelay.cli.score_tables import Table

MOST_ROWS = 400
MOST_CHARACTERS = 1200

Tone = Literal["plain", "good", "warn", "bad"]


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    label: str
    value: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    wide: bool = False


@dataclass(frozen=True)
class Remark:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Facts:
    """Names and values to copy, such as hashes."""

    pairs: Sequence[tuple[str, object]]


@dataclass(frozen=True)
class Card:
    """One record."""

    title: str
    badge: Remark
    about: str
    blocks: Sequence["Block"]


Block = Table | Chart | Remark | Facts | Card


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    intro: str = ""


@dataclass(frozen=True)
class Page:
    """Sections with no blocks are left out."""

    title: str
    subtitle: str
    tiles: Sequence[Tile]
    sections: Sequence[Section]


def legible(text: object, most: int = MOST_CHARACTERS) -> str:
    """Bounded, and free of characters that are invisible, reorder text or cannot be encoded."""
    whole = str(text)
    return printable(whole[:most]) + "…" * (len(whole) > most)


def _is_wide(table: Table) -> bool:
    columns = zip_longest(table.header, *table.rows[:MOST_ROWS], fillvalue="")
    return table.shaded or sum(4 + max(len(str(cell)) for cell in column) for column in columns) > 84


def write_page(page: Page, path: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else legible(value),
    )
    html = environment.get_template("page.html.j2").render(
        page=page,
        sections=[section for section in page.sections if section.blocks],
        kind=lambda block: type(block).__name__,
        is_wide=_is_wide,
        most_rows=MOST_ROWS,
        version=version("hifrelay"),
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )
    write_atomic(path, html)
