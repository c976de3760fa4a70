import contextlib
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.base.errors import InputError
from hifrelay.host.reading import ReadOptions, inspect_recording, open_recording, read_recording
from tests.host.reading.waves import ANALOGS, comtrade_pair, counts_at, load, phases, stretch_errors

TIMES = np.arange(800) / 4000
COUNTS = counts_at(TIMES)
KINDS = ["ASCII", "Binary", "BINARY32", "float32"]


def edit(path, old, new):
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("padding", [b"", b"\x1a", b"\x1a" * 128, b"\0" * 50, b"\r\n\r\n"], ids=len)
def test_every_data_type_with_any_padding(tmp_path, kind, padding, any_blocks):
    path = comtrade_pair(tmp_path, COUNTS, kind=kind)
    for file in (path, path.with_suffix(".dat")):
        file.write_bytes(file.read_bytes() + padding)
    recording = read_recording(path.with_suffix(".dat"))
    assert (recording.rate_hz, recording.line_hz) == (4000, 50)
    np.testing.assert_allclose(phases(recording), COUNTS / 100, rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("marker", ["--- file type: {} ---", "-- File Type  {} ---"])
def test_cff(tmp_path, kind, marker):
    path = comtrade_pair(tmp_path, COUNTS, kind=kind)
    parts = {
        "CFG": path.read_bytes(),
        "INF": b"",
        "HDR": b"notes\r\n",
        f"DAT {kind}": path.with_suffix(".dat").read_bytes(),
    }
    (tmp_path / "one.cff").write_bytes(
        b"\xef\xbb\xbf"
        + b"".join(marker.format(name).encode() + b"\r\n" + part for name, part in parts.items())
    )
    np.testing.assert_allclose(phases(read_recording(tmp_path / "one.cff")), COUNTS / 100, rtol=1e-6)


def test_a_cff_of_dashes_is_refused(tmp_path):
    (tmp_path / "one.cff").write_bytes(b"-" * 200_000)
    with pytest.raises(InputError, match="a CFF file needs"):
        read_recording(tmp_path / "one.cff")


def test_values_become_primary_amps(tmp_path):
    analogs = [
        "1,IA,A,,A,0.5,2,0,-32767,32767,600,5,s",
        "2,IB,B,,kA,0.001,0,0,-32767,32767,600,5,P",
        "3,IC, the third,C,,mA,4,,,,,600,5,S",
    ]
    recording = read_recording(comtrade_pair(tmp_path, np.full((3, 10), 10), analogs=analogs))
    np.testing.assert_allclose(phases(recording)[:, 0], [7 * 120, 10, 0.04 * 120], rtol=1e-6)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"station,device,1999", b"station,device"),
        (b"station,device,1999", b""),
        (b"station", "变电站".encode("gbk") + b"\xff\x81"),
        (b"\r\n", b"\n\n"),
        (b"\r\n", b"\r"),
        (b",", b" , "),
        (b",1,1,P", b""),
        (b"\r\n50\r\n", b"\r\n\r\n"),
        (b"\r\n50\r\n", b"\r\n0\r\n"),
        (b"\r\n50\r\n", b"\r\n49.98\r\n"),
        (b"01/02/2020,10:00:00.000000", b","),
        (b"01/02/2020,10:00:00.050000", b""),
        (b"01/02/2020,10:00:00.050000", b"00/00/00,25:61:xx"),
        (b"ASCII\r\n1\r\n", b"ascii"),
        (b"4000,800", b"4000,700"),
        (b"4000,800", b"4000.000,801"),
        (b"\r\n1\r\n4000,800", b"\r\n0\r\n0,800"),
        (b"\r\n1\r\n4000,800", b"\r\n0"),
    ],
)
def test_loosely_written_headers(tmp_path, old, new):
    path = comtrade_pair(tmp_path, COUNTS)
    edit(path, old, new)
    recording = read_recording(path)
    assert (recording.rate_hz, recording.line_hz) == (4000, 50)
    np.testing.assert_allclose(phases(recording), COUNTS / 100, rtol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"4,3A,1D", b"5,3A,1D", "line 2: channel counts"),
        (b"4,3A,1D", b"5,4A,1D", "line 6: analog channel 4"),
        (b"4,3A,1D", b"3,2A,1D", "line 5: status channel 1"),
        (b"B,,A,0.01", b"B,,A,x", "line 4: analog channel 2 multiplier: 'x'"),
        (b"1,1,P", b"600,0,S", "line 3: analog channel 1 ratio"),
        (b"4000,800", b"-4000,800", "line 9: sample rate"),
        (b"4000,800", b"1e300,800", "sample rate: .* is outside"),
        (b"4000,800", b"4000,1e30", "line 9: last sample"),
        (b"BINARY", b"BINARY64", "line 12: data type"),
        (b"BINARY", b"BINARY32", r"record.dat: offset \d+: sample"),
        (b"4000,800", b"4000,9000000000", "ends after 800 samples"),
        (b"\r\n50\r\n", b"\r\n60\r\n", "says 60 Hz, but the signal is at 50 Hz; give --line-hz 50"),
        (b"4000,800", b"8000,800", "signal is at 100 Hz; check the sample rate"),
    ],
)
def test_an_inconsistent_header_is_named(tmp_path, old, new, message):
    path = comtrade_pair(tmp_path, COUNTS, kind="BINARY")
    edit(path, old, new)
    with pytest.raises(InputError, match=message):
        read_recording(path)


def test_options_override_the_header(tmp_path):
    path = comtrade_pair(tmp_path, COUNTS, line="60", rates=["1", "8000,800"])
    recording = read_recording(path, ReadOptions(rate_hz=4000, line_hz=50))
    assert (recording.rate_hz, recording.line_hz) == (4000, 50)


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("BINARY", lambda data: data[:6400], "offset 6400: sample count: the data ends after 400"),
        ("BINARY", lambda data: data[:-3], "offset 12784: sample 800: the file ends inside a row"),
        ("BINARY", lambda data: data[:1600] + data[1616:], "offset 1600: sample number: 102"),
        ("BINARY", lambda data: b"", "ends after 0 samples"),
        ("ASCII", lambda data: data[: data.index(b"\n401,") + 1], "line 401: sample count"),
        ("ASCII", lambda data: data[: data.index(b"\n401,") + 13], "line 401: IB: the row ends"),
        ("ASCII", lambda data: data.replace(b"\n501,125000,", b"\n501,125000,x"), "line 501: IA: 'x"),
        ("ASCII", lambda data: data.replace(b"\r\n", b",5\r\n"), "line 1: 7 fields, where 6"),
    ],
)
def test_damaged_data_is_located(tmp_path, kind, damage, message, any_blocks):
    data = comtrade_pair(tmp_path, COUNTS, kind=kind).with_suffix(".dat")
    data.write_bytes(damage(data.read_bytes()))
    with pytest.raises(InputError, match=f"record.dat: .*{message}"):
        read_recording(data)


@pytest.mark.parametrize(
    ("gone", "message"), [(".dat", "put record.dat beside"), (".cfg", "put record.cfg beside")]
)
@pytest.mark.parametrize("kind", ["ASCII", "BINARY"])
def test_half_a_pair(tmp_path, kind, gone, message):
    comtrade_pair(tmp_path, COUNTS, kind=kind).with_suffix(gone).unlink()
    with pytest.raises(InputError, match=message):
        read_recording(next(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("kind", "code"),
    [("ASCII", 99999), ("ASCII", ""), ("BINARY", -32768), ("BINARY32", -(2**31)), ("FLOAT32", np.nan)],
)
def test_missing_values_leave_no_trace(tmp_path, kind, code, any_blocks):
    counts = COUNTS.astype(object)
    counts[0, [0, 57, 799]] = counts[1, 300:315] = code
    ((_, _, error),), notes = stretch_errors(comtrade_pair(tmp_path, counts, kind=kind))
    assert error < 0.03  # the file's step is 0.01 A
    assert "ib: 15 missing values were filled" in notes[1]


def test_a_long_run_of_missing_values_splits_the_record(tmp_path, any_blocks):
    counts = COUNTS.copy()
    counts[2, 300:400] = -32768
    path = comtrade_pair(tmp_path, counts, kind="BINARY")
    found, notes = stretch_errors(path)
    np.testing.assert_allclose(found, [(0, 0.075, 0), (0.1, 0.1, 0)], atol=0.02)
    assert (found[1][0], found[0][1]) == (0.1, 0.075)
    assert notes == ["no waveform from 0.0747 to 0.1000 s: a pause, slow sampling or missing values"]
    assert read_recording(path).samples == 300  # the part with the trigger


def test_a_dead_optional_channel_is_left_out_and_a_required_one_is_an_error(tmp_path):
    analogs = [*ANALOGS, "4,IN,N,,A,0.01,0,0,-32767,32767,1,1,P"]
    path = comtrade_pair(tmp_path, [*COUNTS, np.full(800, 99999)], analogs=analogs)
    assert list(read_recording(path).channels) == ["ia", "ib", "ic"]
    assert inspect_recording(path).channels[3].rms is None
    with pytest.raises(InputError, match="line 1: IN: 800 of 800 values are missing"):
        read_recording(path, ReadOptions("ia=1,ib=2,ic=4"))


def test_a_wave_clipped_at_the_stated_minimum_is_not_missing(tmp_path):
    counts = np.clip(2 * COUNTS, -32768, 32767)
    path = comtrade_pair(
        tmp_path, counts, kind="BINARY", analogs=[a.replace("-32767", "-32768") for a in ANALOGS]
    )
    np.testing.assert_allclose(phases(read_recording(path)), counts / 100, rtol=1e-6)


def test_skew_is_taken_out(tmp_path, any_blocks):
    skews_us = (0, 80, 410)
    analogs = [a.replace("0.01,0,0", f"0.01,0,{skew}") for a, skew in zip(ANALOGS, skews_us, strict=True)]
    counts = [counts_at(TIMES + skew * 1e-6)[row] for row, skew in enumerate(skews_us)]
    recording = read_recording(comtrade_pair(tmp_path, counts, analogs=analogs))
    np.testing.assert_allclose(phases(recording), load(TIMES), atol=0.02)


def sections(*parts):
    """Times and header lines for (rate, samples) sections."""
    steps = np.concatenate([np.full(count, 1 / rate) for rate, count in parts])
    ends = np.cumsum([count for _, count in parts])
    return np.cumsum(steps) - steps[0], [
        str(len(parts)),
        *(f"{rate},{end}" for (rate, _), end in zip(parts, ends, strict=True)),
    ]


@pytest.mark.parametrize(
    "parts",
    [
        [(4800, 480), (1200, 240)],
        [(1000, 100), (10000, 500), (1000, 300)],
        [(2401.5, 300), (2395.1, 24), (2410, 300)],
    ],
)
def test_sections_of_several_rates_join_up(tmp_path, parts, any_blocks):
    times, rates = sections(*parts)
    ((_, duration_s, error),), _ = stretch_errors(
        comtrade_pair(tmp_path, counts_at(times), rates=rates, stamps=0 * times)
    )
    assert duration_s == pytest.approx(times[-1], abs=1e-3)
    assert error < 0.1  # a cubic through 20 samples a cycle is out by 300 (2 pi / 20)^4 / 36 at its ends


def test_slow_sections_and_pauses_are_left_out_and_time_runs_on(tmp_path, any_blocks):
    times, rates = sections((4000, 400), (200, 50), (4000, 400), (4000, 400))
    times[850:] += 1.5
    found, notes = stretch_errors(
        comtrade_pair(tmp_path, counts_at(times), rates=rates, stamps=np.round(times * 1e6))
    )
    np.testing.assert_allclose([start_s for start_s, _, _ in found], [0, times[449], times[850]], atol=1e-6)
    assert max(error for _, _, error in found) < 0.02
    assert re.search(r"0\.099[78] to 0\.349[78] s", notes[0])


@pytest.mark.parametrize(("multiplier", "first"), [("1", 0), ("0.001", 2**32 - 10**8), ("2.5", 5000)])
def test_timestamps_alone(tmp_path, multiplier, first, any_blocks):
    times = np.arange(1000) / 3840
    stamps = (first + np.round(times * 1e6 / float(multiplier))) % 2**32
    path = comtrade_pair(
        tmp_path, counts_at(times), kind="BINARY", rates=["0", "0,1000"], stamps=stamps, multiplier=multiplier
    )
    assert read_recording(path).rate_hz == 3840


@given(
    st.sampled_from(KINDS),
    st.sampled_from([".cfg", ".dat"]),
    st.floats(0, 1),
    st.integers(0, 12),
    st.sampled_from([b"", b",", b"\n", b"0", b"-", b"9e99", b"\xff", b"\0"]),
)
def test_any_damage_gives_finite_samples_or_a_message(tmp_path_factory, kind, suffix, place, length, insert):
    path = comtrade_pair(tmp_path_factory.mktemp("damage"), COUNTS[:, :200], kind=kind).with_suffix(suffix)
    data = path.read_bytes()
    start = int(place * len(data))
    path.write_bytes(data[:start] + insert + data[start + length :])
    with contextlib.suppress(InputError), open_recording(path) as file:
        assert all(np.isfinite(phases(stretch.load())).all() for stretch in file.stretches)
