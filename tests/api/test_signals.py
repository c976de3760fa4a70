import numpy as np
import pandas as pd
import pytest

from hifrelay import api
from tests.hil.rig import rule_model, table_model
from tests.host.reading.waves import csv_text, load, saved

pytestmark = pytest.mark.filterwarnings("ignore:samples. scaled for")
MODEL = rule_model()


def earth_fault(rate_hz=4000, line_hz=50, seconds=0.4):
    """3 kA rms more on phase b, from 0.2 s."""
    times = np.arange(round(seconds * rate_hz)) / rate_hz
    waves = load(times, line_hz)
    waves[1] += (times >= 0.2) * load(times, line_hz, 4243)[1]
    return waves


def first_trip(events):
    return next(event for event in events if event.level == "trip")


@pytest.mark.parametrize(
    ("rate_hz", "line_hz"), [(1000, 50), (1920, 60), (6400, 50), (24000, 60), (30000, 50)]
)
def test_a_fault_trips_on_its_phase_at_any_rate_and_load_alone_does_nothing(rate_hz, line_hz):
    waves = earth_fault(rate_hz, line_hz)
    trip = first_trip(api.detect(waves, rate_hz, model=MODEL))
    assert trip.phases == "b" and 0.2 < trip.time_s < 0.26
    assert api.detect(waves[:, : rate_hz // 5], rate_hz, model=MODEL) == []


def test_every_form_of_the_same_samples_gives_the_same_events(tmp_path):
    waves = np.round(earth_fault())
    named = dict(zip(("ia", "ib", "ic"), waves, strict=True))
    path = saved(tmp_path, csv_text(np.arange(1600) / 4000, waves))
    expected = api.detect(waves, 4000, model=MODEL)
    assert expected
    for form in (waves.T, waves.astype(np.int16), waves.tolist(), named, pd.DataFrame(named)):
        assert api.detect(form, 4000, model=MODEL) == expected
    assert api.detect(api.read(path), model=MODEL) == expected
    assert api.replay(path, model=MODEL)[0].events == expected


def test_missing_values_are_filled_with_a_warning_and_the_array_is_left_alone():
    waves = earth_fault()[:, :800].astype(np.float32)
    waves[0, 400:402] = np.nan
    masked = np.ma.array(np.nan_to_num(waves, nan=9e3), mask=np.isnan(waves))
    for form in (waves, masked):
        with pytest.warns(UserWarning, match="ia: 2 missing values"):
            assert api.detect(form, 4000, model=MODEL) == []
    assert np.isnan(waves).sum() == 2


def test_settings_come_as_an_object():
    off = api.Settings(overcurrent={"instantaneous_a": "off", "pickup_a": "off"})
    assert not [e for e in api.detect(earth_fault(), 4000, model=MODEL, settings=off) if e.level == "trip"]


def test_a_record_too_short_to_judge_is_not_passed_as_healthy():
    with pytest.warns(UserWarning, match="too short"):
        api.detect(earth_fault()[:, :60], 4000, line_hz=50, model=MODEL)


@pytest.mark.parametrize(
    ("samples", "rate_hz", "message"),
    [
        (earth_fault(), None, "rate_hz"),
        (earth_fault(), 40, "too slow"),
        (earth_fault(), 8000, "neither 50 nor 60 Hz"),
        (earth_fault()[:2], 4000, r"shape \(2, 1600\)"),
        (earth_fault()[0], 4000, "needs ib, ic"),
        (np.zeros((3, 4, 5)), 4000, "shape"),
        (earth_fault() + 0j, 4000, "real numbers"),
        ([[1, 2], [3]], 4000, "differ in length"),
        ({"ia": [1, 2], "ib": [1], "ic": [1]}, 4000, "one length"),
        ({"L1": [1, 2]}, 4000, "not one of the roles"),
        ([], 4000, "shape"),
    ],
)
def test_bad_samples(samples, rate_hz, message):
    with pytest.raises(api.InputError, match=message):
        api.detect(samples, rate_hz, model=MODEL)


def test_a_table_model_reads_no_waveform():
    with pytest.raises(api.InputError, match="feature table"):
        api.detect(earth_fault(), 4000, model=table_model(2))


def test_labelled_checks_its_onset():
    record = api.labelled(earth_fault(line_hz=60), "lg", 4000, onset_s=0.2, group="bay 1")
    assert (record.recording.line_hz, record.truth.onset_s, record.truth.group) == (60, 0.2, "bay 1")
    with pytest.raises(api.InputError, match="onset_s"):
        api.labelled(earth_fault(), "lg", 4000, onset_s=200)


def test_write_goes_by_the_suffix(tmp_path):
    recording = api.labelled(earth_fault(), "lg", 4000).recording
    assert api.write(recording, tmp_path / "a.CSV").read_text().startswith("time,ia,ib,ic\n0,")
    assert api.read(api.write(recording, tmp_path / "a.cfg")).samples == 1600
    with pytest.raises(api.InputError, match=r"a\.mat: name a \.csv or \.cfg"):
        api.write(recording, tmp_path / "a.mat")
