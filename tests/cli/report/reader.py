"""Reads a page as a browser would, and insists that it is inert and self-contained."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

_ACTIVE = {"script", "img", "iframe", "object", "embed", "form", "image", "foreignobject", "base"}


@dataclass
class Page:
    text: str = ""
    drawings: int = 0
    rows: list[list[str]] = field(default_factory=list)


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.page, self._in_cell = Page(), False

    def handle_starttag(self, tag, attributes):
        assert tag not in _ACTIVE
        for name, value in attributes:
            assert not name.startswith("on")
            assert not name.endswith(("href", "src")) or value.startswith(("#", "data:"))
        self.page.drawings += tag == "svg"
        if tag == "tr":
            self.page.rows.append([])
        if tag in ("td", "th"):
            self.page.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.page.text += data
        if self._in_cell:
            self.page.rows[-1][-1] += data


def read_page(path):
    reader = _Reader()
    reader.feed(path.read_text(encoding="utf-8"))
    return reader.page
