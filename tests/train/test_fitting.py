import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.recording import Record, Recording, Truth
from hifrelay.train import data
from hifrelay.train.fitting import train_model


def records(labels, peak_a):
    amps = peak_a * np.sin(2 * np.pi * (np.arange(800) / 80 - np.arange(3)[:, None] / 3))
    recording = Recording(dict(zip(("ia", "ib", "ic"), amps, strict=True)), 4000, 50)
    return [Record(recording, Truth(str(label))) for label in range(labels)]


@pytest.mark.parametrize(
    ("labels", "peak_a", "message"),
    [(1, 100, "the data has 1"), (201, 100, "2 to 200 classes"), (2, 1e9, "check their units.*full_scale_a")],
)
def test_records_that_no_model_could_hold_are_refused(labels, peak_a, message):
    with pytest.raises(InputError, match=message):
        train_model(records(labels, peak_a))


def test_a_list_keeps_the_recordings_that_fit_and_reads_the_rest_again(tmp_path, monkeypatch):
    rows = np.column_stack([np.arange(800) / 4000, *records(1, 100)[0].recording.channels.values()])
    for name in "ab":
        np.savetxt(tmp_path / f"{name}.csv", rows, "%.5f", ",", header="time,ia,ib,ic", comments="")
    (tmp_path / "list.csv").write_text("path,label\na.csv,x\nb.csv,y\n")
    one = data.open_data(tmp_path / "list.csv")[0].recording.channels
    monkeypatch.setattr(data, "KEPT_BYTES", 3 * one["ia"].nbytes)
    listed = data.open_data(tmp_path / "list.csv")
    assert listed[0] is listed[0]
    assert listed[1] is not listed[1]
    with pytest.raises(InputError, match="--label: names a column of a feature table"):
        data.open_data(tmp_path / "list.csv", label="kind")
