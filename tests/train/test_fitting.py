import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.recording import Record, Recording, Truth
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
