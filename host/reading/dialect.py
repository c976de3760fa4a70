"""How a text table was saved: its encoding, separator and decimal mark."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet

SEPARATORS = ("\t", ";", "|", ",", " ")  # " " stands for any run of blanks
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "cp1251", "cp866"]
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "?", "-", "--", "---")
PADDING = " \t\r\n\x1a\x00\xa0"
HEAD_BYTES = 1 << 18

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(inf|infinity|nan)", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([, '\u2019]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([. '\u2019]\d{3})+(,\d*)?"),
}


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    decimal: str = "."

    def split(self, line: str) -> list[str]:
        if '"' in line:
            cells = self._quoted_rows([" ".join(line.split()) if self.separator == " " else line])[0]
        else:
            cells = line.split(None if self.separator == " " else self.separator)
        return [cell.strip(PADDING) for cell in cells]

    def ends_inside_quotes(self, line: str) -> bool:
        return line.count('"') % 2 == 1 and len(self._quoted_rows([line, ""])) == 1

    def _quoted_rows(self, lines: Sequence[str]) -> list[list[str]]:
        try:
            return list(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))
        except csv.Error:  # a cell of over 128 KiB is no name or number, quoted or not
            return [line.split(self.separator) for line in lines]

    def number(self, cell: str) -> float:
        """The cell's value: NaN if it is blank or marked missing, ValueError if it is text."""
        if cell in MISSING:
            return math.nan
        if self.decimal == "." and _NUMBER.fullmatch(cell):
            return float(cell)
        text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
        text = text.lower().replace("d", "e")  # Fortran writes 1.0D+03
        if _GROUPED[self.decimal].fullmatch(text):
            text = re.sub(rf"[^-\d{self.decimal}]", "", text)
        text = text.replace(self.decimal, ".")
        if not _NUMBER.fullmatch(text):
            raise ValueError(f"{cell[:40]!r} is not a number")
        return float(text)

    def is_number(self, cell: str) -> bool:
        try:
            return not math.isnan(self.number(cell))
        except ValueError:
            return False


def encoding_of(data: bytes) -> str:
    return (chardet.detect(data, include_encodings=ENCODINGS)["encoding"] or "utf-8").lower()


def text_lines(data: bytes, encoding: str | None = None) -> list[str]:
    text = data.decode(encoding or encoding_of(data), "replace")
    return re.split("\r\n|\r|\n", text)


def read_head(path: Path) -> bytes:
    """The first whole lines of a file."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if len(head) < HEAD_BYTES:
        return head
    end = max(head.rfind(b"\n"), head.rfind(b"\r")) + 1
    return head[: end + head.startswith(b"\0", end)] or head


def sniff_dialect(lines: Sequence[str]) -> Dialect:
    """Choose the separator that gives the most rows of one width, and then the most numbers."""
    filled = [line for line in lines if line.strip(PADDING + ",;") and not line.startswith("#")]
    sample = filled[:: len(filled) // 50 + 1]

    def reading(separator: str) -> tuple[tuple[bool, int, bool], Dialect]:
        rows = [Dialect(separator).split(line) for line in sample]
        width, agreeing = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        cells = [cell for row in rows if len(row) == width for cell in row if cell]
        dialect = Dialect(separator, _decimal_mark(cells))
        numeric = sum(map(dialect.is_number, cells)) / max(len(cells), 1)
        # Blanks also separate the words of text, and pad other separators: they count only among numbers.
        plausible = width > 1 and (separator != " " or numeric > 0.7)
        return (plausible, round(2 * agreeing / max(len(rows), 1)), numeric > 0.7), dialect

    score, dialect = max(map(reading, SEPARATORS), key=lambda scored: scored[0])
    return dialect if score[0] else Dialect()


def _decimal_mark(cells: Sequence[str]) -> str:
    """A comma only if more cells need it to be. `1,234` fits either, and is read as a decimal."""
    point, comma = Dialect(decimal="."), Dialect(decimal=",")
    with_point = sum(point.is_number(cell) for cell in cells if cell.rfind(".") > cell.rfind(","))
    with_comma = [cell for cell in cells if cell.rfind(",") > cell.rfind(".") and comma.is_number(cell)]
    sure_comma = sum(not point.is_number(cell) for cell in with_comma)
    return "," if sure_comma > with_point or (with_comma and not with_point) else "."
