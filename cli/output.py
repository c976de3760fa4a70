"""Results go to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say(*lines: object) -> None:
    print(*(printable(str(line)) for line in lines), sep="\n")


def note(message: str) -> None:
    """Line breaks are kept, for a compiler's output."""
    print(*map(printable, message.splitlines()), sep="\n", file=sys.stderr)


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.2f}%"


def printable(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Cells are plain text: a name from a user's file is never read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(printable, header), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    if title:
        say("", title)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 240).print(
        table
    )


def progress_bar(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    """A bar on a terminal; one line in a log."""
    if not sys.stderr.isatty():
        note(f"{description}...")
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=escape(description))
