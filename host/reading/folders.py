"""Finds the recordings in folders."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.host.reading.comtrade import sibling
from hifrelay.host.reading.dialect import read_head, text_lines
from hifrelay.host.reading.labels import is_label_list

RECORDING_SUFFIXES = (".cfg", ".cff", ".dat", ".mat", ".npz")
TABLE_SUFFIXES = (".csv", ".tsv")
TEXT_SUFFIXES = (".txt", ".out", ".adf", ".asc", ".prn", ".lvm")  # as often notes as samples


def find_recordings(paths: Iterable[Path | str]) -> list[Path]:
    """Files as named, and the recordings under folders in natural order. A COMTRADE pair counts once.

    A damaged recording is still listed, so that reading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        files = list(_walk(path)) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: holds no recordings (COMTRADE, CSV, text, .mat or .npz)")
        for file in files:
            header = sibling(file, ".cfg") if file.suffix.lower() == ".dat" and file.is_file() else None
            found.setdefault((header or file).resolve(), file)
    return list(found.values())


def files_of(path: Path) -> list[Path]:
    """The files that make up one recording: both of a COMTRADE pair, header first."""
    if path.suffix.lower() in (".cfg", ".dat", ".hdr", ".inf") and (header := sibling(path, ".cfg")):
        return [file for file in (header, sibling(header, ".dat")) if file]
    return [path]


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            (name for name in folders if not name.startswith((".", "__MACOSX"))), key=_natural
        )
        headers = {
            name.lower().removesuffix(".cfg") + ".dat" for name in names if name.lower().endswith(".cfg")
        }
        for name in sorted(names, key=_natural):
            if (
                not name.startswith((".", "~$"))
                and name.lower() not in headers
                and _is_recording(Path(parent, name))
            ):
                yield Path(parent, name)


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def _is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES + TEXT_SUFFIXES:
        return suffix in RECORDING_SUFFIXES
    try:
        if not stat.S_ISREG(path.stat().st_mode) or is_label_list(path):
            return False
        return suffix in TABLE_SUFFIXES or _is_mostly_numbers(path)
    except OSError:
        return True


def _is_mostly_numbers(path: Path) -> bool:
    text = "".join(text_lines(read_head(path)))
    return sum(map(text.count, "0123456789")) > len("".join(text.split())) / 3
