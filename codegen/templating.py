"""Renders the C templates."""

import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def comment_text(text: object) -> str:
    """Make any text safe inside a one-line C comment: no delimiter, trigraph or line splice survives."""
    printable = re.sub(r"[^ -~]|\\", "_", str(text))
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable)


def identifier(text: str) -> str:
    """The upper-case tail of a C name. Different texts may give the same one."""
    return re.sub(r"[^A-Z0-9]+", "_", text.upper()).strip("_")[:48]


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=comment_text, identifier=identifier, flatten=chain.from_iterable)
    return environment


def render(template: str, **context: object) -> str:
    """Templates pass users' text through the `comment` or `identifier` filter."""
    return _environment().get_template(template).render(context)
