"""Real files, against the `comtrade` package where it is right and by hand where it is not."""

import comtrade
import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.reading import (
    LabelList,
    ReadOptions,
    find_recordings,
    inspect_recording,
    open_recording,
    read_recording,
)
from hifrelay.host.reading.formats import open_source

PEER_FAILS = ("1.cfg", "ascii_cff_2013.cff")
HALF_PAIRS = (
    "sample_ascii_missing.dat",
    "sample_bin_missing.dat",
    "sample_ascii_utf-8.cfg",
    "sample_sub_char.cfg",
)


def stored(path):
    source = open_source(path, ReadOptions())
    return np.concatenate([block.values for block in source.blocks(range(len(source.channels)))], axis=1)


@pytest.mark.filterwarnings("ignore")
def test_every_comtrade_record_agrees_with_the_package(public_data):
    found = find_recordings(public_data / name for name in ("comtrade", "field-events", "ieee123-atp"))
    paths = [
        path
        for path in found
        if path.suffix.lower() in (".cfg", ".cff") and path.name not in PEER_FAILS + HALF_PAIRS
    ]
    assert len(paths) == 27
    for path in paths:
        theirs = comtrade.load(
            str(path), encoding="latin-1", use_numpy_arrays=True, use_double_precision=True
        )
        ours, summary = stored(path), inspect_recording(path)
        assert summary.samples - theirs.total_samples == (
            path.name in ("2.cfg", "4.CFG")
        )  # one row uncounted
        for row, channel, values in zip(ours, theirs.cfg.analog_channels, theirs.analog, strict=True):
            ratio = channel.primary / channel.secondary if channel.pors.upper() == "S" else 1
            scale = ratio * {"kV": 1e3, "kA": 1e3, "mA": 1e-3}.get(channel.uu, 1)
            np.testing.assert_allclose(
                row[: len(values)], values * scale, rtol=1e-6, atol=1e-9, err_msg=str(path)
            )
        if len(summary.stretches) == 1:
            assert summary.stretches[0].end_s == pytest.approx(
                theirs.time[-1] - theirs.time[0], abs=1.01 / summary.rate_hz
            )


def test_the_records_that_the_package_cannot_read(public_data):
    blank_lines = public_data / "comtrade/wisp/1.cfg"
    assert stored(blank_lines)[:2, 0] == pytest.approx([-3188 * 1.6552, 4760 * 1.6552])
    last_stamp_us = int(blank_lines.with_suffix(".dat").read_text().split()[-1].split(",")[1])
    assert inspect_recording(blank_lines).stretches[0].end_s == pytest.approx(last_stamp_us / 1e6, rel=2e-3)
    trimmed = public_data / "comtrade/comtrade-io/ascii_cff_2013.cff"
    assert stored(trimmed)[0, [0, 185]] == pytest.approx(
        np.array([-2611, 2431]) * 0.007854353 * 127017 / 57.735
    )
    assert inspect_recording(trimmed).notes == [
        "the header counts 45600 samples, but the data holds 186; all were read"
    ]


@pytest.mark.parametrize("name", HALF_PAIRS)
def test_half_pairs(public_data, name):
    with pytest.raises(InputError, match="beside it"):
        inspect_recording(public_data / "comtrade/python-comtrade" / name)


@pytest.mark.parametrize(
    ("name", "channels", "starts_s"),
    [
        ("comtradeofpython/ymz.cfg", "ia=9", [0, 1.131]),
        ("comtrade-io/ascii_1991.cfg", "ia=1", [0, 3.521666, 6.905, 10.031666, 10.951666, 17.31]),
    ],
)
def test_stretches_start_at_their_timestamps(public_data, name, channels, starts_s):
    with open_recording(public_data / "comtrade" / name, ReadOptions(channels)) as file:
        assert [stretch.start_s for stretch in file.stretches] == pytest.approx(starts_s, abs=1e-5)


def test_atp(public_data):
    recording = read_recording(public_data / "ieee123-atp/IEEE123_PV_L1C1B5HIF.csv")
    assert (recording.samples, recording.rate_hz, recording.line_hz) == (12001, 20000, 60)
    assert [recording.channels[role][0] for role in ("ia", "ic", "va")] == pytest.approx(
        [316.5245, -146.5336, 3390.296]
    )
    wrong_header = public_data / "ieee123-atp/f1_1b274run.cfg"
    with pytest.raises(InputError, match=r"--channels: ia=4,ib=5,ic=6.*ia=7,ib=8,ic=9.*--line-hz 60"):
        read_recording(wrong_header)
    with pytest.raises(InputError, match="--line-hz 60"):
        read_recording(wrong_header, ReadOptions("ia=4,ib=5,ic=6"))
    assert read_recording(wrong_header, ReadOptions("ia=4,ib=5,ic=6", line_hz=60)).rate_hz == 100_000


def test_gbk_names_and_the_recorders_own_csv(public_data):
    folder = public_data / "field-events/motor-start"
    primary = read_recording(next(folder.glob("*.CFG")), ReadOptions("ia=降压变高压侧电流Ia,va=母线电压Ua"))
    secondary = read_recording(next(folder.glob("*.csv")))
    assert (primary.rate_hz, secondary.rate_hz) == (10000, 10000)
    np.testing.assert_allclose(primary.channels["vb"] / 2200, secondary.channels["vb"], atol=0.01)


def test_field_events(public_data):
    records = LabelList(
        public_data / "field-events/labels.csv", ReadOptions("ia=1,ib=2,ic=3,in=4,va=5,vb=6,vc=7", 4096)
    )
    assert len(records) == 155
    for path, record in zip(records.paths, records, strict=True):
        assert record.recording.line_hz == 50
        np.testing.assert_allclose(list(record.recording.channels.values()), np.loadtxt(path).T, rtol=1e-6)
