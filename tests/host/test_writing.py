from datetime import datetime

import comtrade
import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.reading import ReadOptions, read_recording
from hifrelay.host.recording import Recording
from hifrelay.host.writing import write_comtrade, write_csv

TIMES = np.arange(2400) / 24000
CHANNELS = {
    role: (peak * np.sin(2 * np.pi * 60 * TIMES + angle)).astype(np.float32)
    for angle, (role, peak) in enumerate({"ia": 300, "ib": 200, "ic": 100, "in": 0.01, "va": 9000}.items())
}
RECORDING = Recording(CHANNELS, 24000, 60, name="bay 1,\nnorth")


def test_the_comtrade_package_reads_what_is_written(tmp_path):
    start = datetime(2024, 3, 25, 12, 0, 1, 500)
    path = write_comtrade(RECORDING, tmp_path / "a.b", trigger_s=0.04, start=start)
    theirs = comtrade.load(str(path))
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.b.cfg", "a.b.dat"]
    assert (theirs.station_name, theirs.frequency, theirs.start_timestamp) == ("bay 1 north", 60, start)
    assert theirs.analog_channel_ids == list(CHANNELS)
    assert [channel.uu for channel in theirs.cfg.analog_channels] == list("AAAAV")
    assert theirs.trigger_time == pytest.approx(0.04)
    np.testing.assert_array_equal(theirs.analog, list(CHANNELS.values()))
    np.testing.assert_allclose(theirs.time, TIMES, atol=1e-7)


@pytest.mark.parametrize(("write", "name"), [(write_comtrade, "a.cfg"), (write_csv, "a.csv")])
def test_round_trip_is_exact(tmp_path, write, name):
    again = read_recording(write(RECORDING, tmp_path / name))
    assert (again.rate_hz, again.line_hz, list(again.channels)) == (24000, 60, list(CHANNELS))
    np.testing.assert_array_equal(list(again.channels.values()), list(CHANNELS.values()))


def test_two_circuits_come_back_for_a_model_that_needs_both(tmp_path):
    roles = ("ia", "ib", "ic", "ia2", "ib2", "ic2")
    recording = Recording({role: n * CHANNELS["ia"] for n, role in enumerate(roles, 1)}, 24000, 60)
    again = read_recording(write_comtrade(recording, tmp_path / "a.cfg"), ReadOptions(required=roles))
    assert [round(float(again.channels[role].max()) / 300) for role in roles] == [1, 2, 3, 4, 5, 6]


def test_a_refused_write_leaves_the_old_files(tmp_path):
    path = write_comtrade(RECORDING, tmp_path / "a.cfg")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match="ib: every channel needs the same number"):
        write_comtrade(Recording(CHANNELS | {"ib": CHANNELS["ib"][:5]}, 24000, 60), path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_no_name_is_written_as_a_formula(tmp_path):
    recording = Recording({"= =SUM(A1)": CHANNELS["ia"]}, 24000, 60, name="@bay")
    assert write_csv(recording, tmp_path / "a.csv").read_text().startswith("time,SUM(A1)\n")
    theirs = comtrade.load(str(write_comtrade(recording, tmp_path / "a.cfg")))
    assert (theirs.station_name, theirs.analog_channel_ids) == ("bay", ["SUM(A1)"])
