"""Known waves, and small writers that are independent of the product's."""

import struct

import numpy as np

from hifrelay.host.reading import open_recording

ABC = ("ia", "ib", "ic")
ANALOGS = [f"{n},I{p},{p},,A,0.01,0,0,-32767,32767,1,1,P" for n, p in enumerate("ABC", 1)]


def load(times, line_hz=50.0, peak=300.0):
    """Three balanced phases, [3, samples]."""
    return peak * np.sin(2 * np.pi * (line_hz * np.asarray(times) - np.arange(3)[:, None] / 3) + 0.7)


def phases(recording):
    return np.array([recording.channels[role] for role in ABC])


def csv_text(times, values, header="time,ia,ib,ic", time_format=".9f"):
    rows = (
        ",".join([format(t, time_format), *(f"{v:.4f}" for v in row)])
        for t, row in zip(times, values.T, strict=True)
    )
    return "\n".join([header, *rows]) + "\n"


def saved(folder, text, name="wave.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def comtrade_pair(
    folder, counts, *, kind="ASCII", analogs=ANALOGS, rates=None, stamps=None, line="50", multiplier="1"
):
    """`rates` holds the header's lines from the number of rates to the last section."""
    counts = np.asarray(counts)
    samples = counts.shape[1]
    stamps = np.arange(samples) * 250 if stamps is None else stamps
    header = [
        "station,device,1999", f"{len(analogs) + 1},{len(analogs)}A,1D", *analogs, "1,trip,,,0", line,
        *(rates or ["1", f"4000,{samples}"]),
        "01/02/2020,10:00:00.000000", "01/02/2020,10:00:00.050000", kind, multiplier,
    ]  # fmt: skip
    code = {"ASCII": None, "BINARY": "h", "BINARY32": "i", "FLOAT32": "f"}[kind.upper()]
    data = b""
    for number, (stamp, row) in enumerate(zip(stamps, counts.T.tolist(), strict=True), 1):
        if code:
            data += struct.pack(f"<II{len(row)}{code}H", number, int(stamp), *row, 0)
        else:
            data += ",".join(map(str, [number, stamp, *row, 0])).encode() + b"\r\n"
    (folder / "record.dat").write_bytes(data)
    return saved(folder, "\r\n".join(header) + "\r\n", "record.cfg")


def counts_at(times, line_hz=50.0):
    return np.round(load(times, line_hz) * 100).astype(int)


def stretch_errors(path, line_hz=50.0, rate_hz=24000):
    """For each stretch: its start, its length, and its largest distance from `load` at the model's rate."""
    found = []
    with open_recording(path) as file:
        for stretch in file.stretches:
            values = np.concatenate(
                [[chunk[role] for role in ABC] for chunk in stretch.chunks(rate_hz)], axis=1
            )
            times = stretch.start_s + np.arange(values.shape[1]) / rate_hz
            found.append((stretch.start_s, stretch.duration_s, np.abs(values - load(times, line_hz)).max()))
        return found, file.notes
