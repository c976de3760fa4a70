import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.base.errors import InputError
from hifrelay.host.reading import ReadOptions, inspect_recording, read_recording, survey
from hifrelay.host.reading.dialect import Dialect
from hifrelay.host.reading.table import read_table
from tests.host.reading.waves import csv_text, load, phases, saved, stretch_errors

TIMES = np.arange(400) / 4000
WAVE = load(TIMES)
PLAIN = csv_text(TIMES, WAVE)
BODY = PLAIN.partition("\n")[2]
UNTIMED = re.sub(r"(?m)^[^,\n]*,", "", BODY)


def numbered(text, start=0):
    return "".join(f"{n},{line}\n" for n, line in enumerate(text.splitlines(), start))


def assert_is_the_wave(recording, tolerance=1e-3):
    assert (recording.rate_hz, recording.line_hz) == (4000, 50)
    np.testing.assert_allclose(phases(recording), WAVE, atol=tolerance)


SAVED = {
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"([^,\n]+)", r'"\1"', PLAIN).replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "aligned": "  time (s)   Ia (A)   Ib (A)  Ic (A)\n" + re.sub(r"(?m)^|,", "   ", BODY),
    "blanks and decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "old Mac": PLAIN.replace("\n", "\r"),
    "Windows": "\ufeff" + PLAIN.replace("\n", "\r\n") + "\x1a",
    "title, empty rows, total": "Feeder 7, March,,\n,,,\n"
    + PLAIN.replace("\n0.05", "\n,,,\n\n0.05")
    + "Total,1,2,3\n",
    "numbers in the title": "Record,12\n2024\nGain:,1,1,1\n" + PLAIN,
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", PLAIN),
    "repeated header": PLAIN.replace("\n0.050000", "\ntime,ia,ib,ic\n0.050000"),
    "a column of text": re.sub(r"(?m)^(?=.)", "bay,", PLAIN),
    "NumPy comment": "# " + PLAIN,
    "pandas index": ",time,ia,ib,ic\n" + numbered(BODY),
    "units row": "Time,IL1,IL2,IL3\n[s],[A],[A],[A]\n" + BODY,
    "ATP": " Time , Current , Current , Current\n Second , SRC A , SRC B , SRC C\n , BUS A , BUS B , BUS C\n"
    + BODY,
    "phase row": "Time,Current,Current,Current\n,A,B,C\n" + BODY,
    "milliseconds": csv_text(TIMES * 1e3, WAVE, "Time (ms),Ia,Ib,Ic"),
    "microseconds": csv_text(TIMES * 1e6 - 2e4, WAVE, "t [µs],Ia,Ib,Ic", ".0f"),
    "milliseconds unnamed": csv_text(TIMES * 1e3, WAVE),
    "epoch": csv_text(TIMES + 1.7e9, WAVE, "timestamp,ia,ib,ic", ".6f"),
    "clock": re.sub(r"(?m)^0\.", "2024-03-01 12:00:00.", PLAIN),
    "time of day": re.sub(r"(?m)^0\.", "12:00:00.", PLAIN),
    "UTC": re.sub(r"(?m)^0(\.\d+)", r"2031-03-01T12:00:00\1Z", PLAIN),
    "local date": re.sub(r"(?m)^0\.", "01-03-2024 12:00:00.", PLAIN),
    "a sheet of empty rows": PLAIN + ",,,\n" * 60_000,
    "typeset minus": PLAIN.replace("-", "\u2212"),
    "Fortran": "time,ia,ib,ic\n" + re.sub(r"(?m)$(?<=\d)", "D+00", BODY),
    "kiloamps": "time,Ia (kA),Ib_kA,Ic/kA\n" + re.sub(r"(,[-\d.]+)", r"\1e-3", BODY),
    "rate in the preamble": "Model,X1\nSample Interval,2.5e-4\n\nia,ib,ic\n" + UNTIMED,
    "Rigol": "X,ia,ib,ic,Start,Increment,\nSequence,A,A,A,-0.05,2.5e-04\n"
    + numbered(UNTIMED).replace("\n", ",\n"),
}


@pytest.mark.parametrize("style", SAVED)
def test_every_way_of_saving_reads_the_same(tmp_path, style, any_blocks):
    assert_is_the_wave(read_recording(saved(tmp_path, SAVED[style])))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gbk"])
def test_encodings(tmp_path, encoding, any_blocks):
    assert_is_the_wave(read_recording(saved(tmp_path, "Départ été\n" + PLAIN, encoding=encoding)))


def test_no_header_needs_the_options(tmp_path):
    path = saved(tmp_path, UNTIMED.replace(",", "\t\t\t").replace("\n", "\t\t\t\n"), "wave.txt")
    with pytest.raises(InputError, match=r"--rate HZ.*--channels"):
        read_recording(path)
    with pytest.raises(InputError, match="--channels ia=NAME"):
        read_recording(path, ReadOptions(rate_hz=4000))
    assert_is_the_wave(read_recording(path, ReadOptions("ia=1,ib=2,ic=3", 4000)))
    assert_is_the_wave(read_recording(saved(tmp_path, "\ufeff" + BODY), ReadOptions("ia=2,ib=3,ic=4")))


def test_a_sample_counter_is_not_a_time(tmp_path):
    with pytest.raises(InputError, match="--rate"):
        read_recording(saved(tmp_path, "sample,ia,ib,ic\n" + numbered(UNTIMED)))


def test_pscad_names_come_from_the_inf_file(tmp_path):
    names = ['Desc="x" Group="Main" Units=""'] * 10 + [
        f'Desc="I{p}" Group="Main" Max=2 Units="kA"' for p in "abc"
    ]
    saved(tmp_path, "".join(f"PGB({n}) Output {name}\n" for n, name in enumerate(names, 1)), "run.inf")
    text = "\n" + re.sub(r",([-\d.]+)", r"   \1E-03", BODY)
    assert_is_the_wave(read_recording(saved(tmp_path, text, "run_02.out")))


def test_a_scope_with_its_settings_beside_the_samples(tmp_path):
    settings = ["Record Length,400,", "Sample Interval,2.5e-4,", "Source,CH1,"] + [",,"] * 397
    text = "".join(f"{left},{t:.6f},{v:.4f},\n" for left, t, v in zip(settings, TIMES, WAVE[0], strict=True))
    recording = read_recording(saved(tmp_path, text), ReadOptions(required=("ia",)))
    np.testing.assert_allclose(recording.channels["ia"], WAVE[0], atol=1e-3)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.075,1,oops,3", "line 302: ib: 'oops' is not a number"),
        ("0.075,1,2", "line 302: ic: the row ends after 3 of 4"),
        ("0.075,1,2,3,4", "line 302: 5 fields, where 4"),
        ("0.01,1,2,3", "line 302: time: goes backwards"),
        ("about 0.075,1,2,3", "line 302: time: 'about 0.075' is not a number"),
        ("#DIV/0!,1,2,3", "line 302: time: '#DIV/0!' is not a number"),
        (",1,2,3", "line 302: time: is missing"),
    ],
)
def test_a_bad_row_is_located(tmp_path, row, message, any_blocks):
    with pytest.raises(InputError, match=f"wave.csv: {message}"):
        read_recording(saved(tmp_path, re.sub(r"0\.075000000,.*", row, PLAIN)))


@pytest.mark.parametrize("time", ["", "n/a", "#REF!", "about 0"])
def test_a_bad_first_row_is_not_taken_for_a_header(tmp_path, time):
    with pytest.raises(InputError, match="line 2: time"):
        read_recording(saved(tmp_path, PLAIN.replace("0.000000000", time)))


@pytest.mark.parametrize("cell", ["", "NaN", "#N/A", "inf", "9.9e37"])
@pytest.mark.parametrize("time", ["0.000000000", "0.075000000"])
def test_a_missing_cell_is_filled(tmp_path, cell, time):
    assert_is_the_wave(
        read_recording(saved(tmp_path, re.sub(rf"({time},).*?,", rf"\g<1>{cell},", PLAIN))), 0.01
    )


@pytest.mark.parametrize(
    ("rate_hz", "digits"),
    [
        (24000, ".6f"),
        (24000, ".5f"),
        (4096, ".4f"),
        (4096, ".3f"),
        (15360, ".6g"),
        (7680, ".4e"),
        (24000, ""),
    ],
)
def test_rounded_times_are_still_even(tmp_path, rate_hz, digits, any_blocks):
    times = np.arange(4500) / rate_hz
    recording = read_recording(saved(tmp_path, csv_text(times, load(times), time_format=digits)))
    assert recording.rate_hz == rate_hz
    np.testing.assert_allclose(phases(recording), load(times), atol=1e-3)


def test_times_with_two_decimals(tmp_path):
    times = np.arange(8000) / 4000
    recording = read_recording(saved(tmp_path, csv_text(times, load(times), time_format=".2f")))
    assert (recording.rate_hz, recording.samples, recording.line_hz) == (4000, 8000, 50)


RANDOM = np.random.default_rng(3)
UNEVEN = {
    "jitter": (np.arange(2000) + RANDOM.uniform(-0.3, 0.3, 2000)) / 1e4,
    "random": np.cumsum(RANDOM.uniform(1e-5, 2e-4, 2000)),
    "solver": np.sort(np.r_[np.arange(2000) / 1e4, 0.1 + np.geomspace(1e-12, 5e-5, 30), 0.05]),
    "drift": np.cumsum(1 / np.linspace(3800, 3900, 2000)),
    "lost rows": np.delete(np.arange(2000), [100, 500, 501, *range(900, 920)]) / 1e4,
}


@pytest.mark.parametrize("style", UNEVEN)
def test_uneven_steps(tmp_path, style, any_blocks):
    times = UNEVEN[style] - UNEVEN[style][0]
    ((_, duration_s, error),), _ = stretch_errors(
        saved(tmp_path, csv_text(times, load(times), time_format=".12f"))
    )
    assert duration_s == pytest.approx(times[-1], abs=1.5 * np.diff(times).max())
    assert error < 0.01


@pytest.mark.parametrize("lost", [[2000], range(7, 4700, 60)], ids=len)
def test_lost_rows_among_rounded_times_add_no_noise(tmp_path, lost):
    times = np.delete(np.arange(4800), lost) / 24000
    ((_, _, error),), _ = stretch_errors(saved(tmp_path, csv_text(times, load(times), time_format=".6f")))
    assert error < 0.01


def test_a_pause_splits_the_record(tmp_path, any_blocks):
    times = np.r_[TIMES, 0.5031 + TIMES]
    path = saved(tmp_path, csv_text(times, load(times)))
    np.testing.assert_allclose(stretch_errors(path)[0], [(0, 0.1, 0), (0.5031, 0.1, 0)], atol=1e-3)
    with pytest.raises(InputError, match=r"breaks off at 0\.1000 s and is in 2 parts"):
        read_recording(path)


@pytest.mark.parametrize(("signal_hz", "nominal_hz"), [(48, 50), (52, 50), (58, 60), (62, 60)])
def test_line_frequency_comes_from_the_signal_even_after_a_dead_start(tmp_path, signal_hz, nominal_hz):
    times = np.arange(1500) / 1000
    noise = np.random.default_rng(4).normal(0, 1, (3, 1500))
    assert (
        read_recording(saved(tmp_path, csv_text(times, load(times, signal_hz) * (times > 1) + noise))).line_hz
        == nominal_hz
    )


def test_no_line_frequency_is_invented(tmp_path):
    path = saved(tmp_path, csv_text(TIMES, 0 * WAVE))
    with pytest.raises(InputError, match="--line-hz"):
        read_recording(path)
    assert inspect_recording(path).line_hz is None
    assert read_recording(path, ReadOptions(line_hz=60)).line_hz == 60


def test_narrow_pulses_show_their_frequency_and_drift_shows_none(tmp_path):
    times = np.arange(2000) / 4000
    pulses = load(times, 60, 1.0) ** 41
    assert read_recording(saved(tmp_path, csv_text(times, pulses))).line_hz == 60
    for seed in range(10):
        drift = np.random.default_rng(seed).normal(size=(3, 2000)).cumsum(axis=1)
        assert inspect_recording(saved(tmp_path, csv_text(times, drift))).line_hz is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1" * 200_000 + "x\n", "holds no rows of numbers"),
        ("1," * 20_000, "over 10000 columns"),
        ('"' + "x" * 200_000, "holds no rows of numbers"),
        (csv_text(TIMES * 1e-9, WAVE, "time (s),ia,ib,ic", "e"), r"sample rate: 4e\+12 Hz is outside"),
        ("Time step: 1e30\nia,ib,ic\n" + UNTIMED, "give the sample rate"),
    ],
    ids=lambda text: text[:12],
)
def test_junk_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_recording(saved(tmp_path, text))


def test_dated_times_run_on_past_midnight_and_past_a_remark(tmp_path, any_blocks):
    moments = np.datetime64("2024-12-31T23:59:59.950") + np.arange(400) * np.timedelta64(250, "us")
    text = csv_text(moments.astype(str), WAVE, time_format="").replace("\n2025", "\n# new year\n2025", 1)
    assert_is_the_wave(read_recording(saved(tmp_path, text)))


def test_only_a_long_file_shows_progress(tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(survey, "track", lambda blocks, title, _: shown.append(title) or blocks)
    read_recording(saved(tmp_path, PLAIN))
    assert shown == []
    monkeypatch.setattr(survey, "QUICK_BLOCKS", 0)
    assert_is_the_wave(read_recording(saved(tmp_path, PLAIN)))
    assert shown == ["Reading wave.csv", "Streaming wave.csv"]


def test_a_trend_log_is_no_waveform(tmp_path):
    with pytest.raises(InputError, match="10 Hz is too slow"):
        read_recording(saved(tmp_path, csv_text(np.arange(50) / 10, np.ones((3, 50)))))


@given(st.floats(-1e9, 1e9), st.sampled_from([",.3f", ".3f", "e", ""]))
def test_numbers_in_either_convention(value, style):
    text, expected = format(value, style), float(format(value, style.strip(",")))
    assert Dialect().number(text) == expected
    assert Dialect(";", ",").number(text.translate(str.maketrans(",.", ".,"))) == expected


def test_a_table_of_text(tmp_path):
    table = read_table(saved(tmp_path, 'My features;;\n\nx;y;class\n1,5;;"a;b"\n;;\n2;3,25;c\n'))
    assert (table.header, table.rows) == (
        ["x", "y", "class"],
        [(4, ["1,5", "", "a;b"]), (6, ["2", "3,25", "c"])],
    )
    assert table.dialect.number("1,5") == 1.5 and math.isnan(table.dialect.number(""))


def test_a_quoted_cell_may_span_lines_but_a_stray_quote_swallows_no_row(tmp_path):
    table = read_table(saved(tmp_path, 'a,b\n1,"two\nlines"\n2,12" pipe\n3,6" pipe\n4,"open\n5,last\n'))
    assert [(line, cells[1]) for line, cells in table.rows] == [
        (2, "two lines"),
        (4, '12" pipe'),
        (5, '6" pipe'),
        (6, "open"),
        (7, "last"),
    ]
