"""Chooses the reader for a file."""

from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.host.reading.arrays import open_arrays
from hifrelay.host.reading.comtrade import open_comtrade, sibling
from hifrelay.host.reading.delimited import open_delimited
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.source import Source


def open_source(path: Path, options: ReadOptions) -> Source:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    suffix = path.suffix.lower()
    if suffix in (".cfg", ".cff"):
        return open_comtrade(path, options)
    if suffix in (".dat", ".hdr", ".inf") and (header := sibling(path, ".cfg")):
        return open_comtrade(header, options)
    if suffix in (".mat", ".npz"):
        return open_arrays(path, options)
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: is a workbook; save the sheet as CSV")
    return open_delimited(path, options)
