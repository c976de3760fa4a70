"""The look that all charts share, and their inline SVG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hifrelay.cli.report.page import legible

INK, MUTED = "#1b2733", "#5b6b7b"
# Told apart with the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#6b4c9a", "#7a8793")
LABEL_CHARACTERS = 22

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hifrelay",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#c3ccd6",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#edf0f4",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "ytick.minor.size": 0,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.labelspacing": 0.25,
    "lines.linewidth": 1.2,
    "path.simplify_threshold": 0.25,
}


def as_svg(draw: Callable[..., Figure]) -> Callable[..., Markup]:
    """Makes a function that draws a figure give its SVG. Matplotlib escapes the text in it."""

    @wraps(draw)
    def drawn(*arguments: Any) -> Markup:
        text = io.StringIO()
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text
            draw(*arguments).savefig(
                text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        svg = text.getvalue()
        svg = re.sub(r' xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") :])
        svg = re.sub(r"'DejaVu Sans'[^;\"<]*", "system-ui, Arial, sans-serif", svg)
        return Markup(re.sub(r'<path d="[^"]*"', _shortened, svg))

    return drawn


def _shortened(path: re.Match[str]) -> str:
    """A tenth of a point is finer than a screen shows, and halves the page."""
    return re.sub(r"(?<=\.\d)\d+", "", path[0]).replace(" \nL ", "L")


def label(text: str) -> str:
    return legible(text, LABEL_CHARACTERS)


def legend_beside(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    axes.legend(handles, names, loc="center left", bbox_to_anchor=(1.0, 0.5), fontsize=8.5)
