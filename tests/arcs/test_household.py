import numpy as np
import pytest

from hifrelay.sim import gaps
from hifrelay.sim.appliances import APPLIANCES
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.span import span
from hifrelay.sim.study import load_study

CLEAN = {
    "duration_s": 0.2,
    "onset_s": 0.06,
    "conditions": {"line_hz": [50], "frequency_offset_hz": 0, "frequency_drift_hz": 0, "voltage_thd": 0},
    "sensor": {"adc_bits": 16, "effective_bits": 16, "gain_error": 0, "offset": 0},
}


def records(count=1, **event):
    events = [{"kind": "appliance", "actions": ["running"], "supply": 1, "flicker": 0} | event]
    return Simulation(load_study("series-arc", events=events, per_class=count, **CLEAN))


def last_cycles(record):
    return record.recording.channels["ia"][-8000:]


def test_a_heater_obeys_ohms_law():
    # 52.9 ohm, behind 0.3 to 1.6 ohm of cable.
    assert 230 / 54.6 < last_cycles(records(load="heater", watts=1000)[0]).std() < 230 / 53.1


@pytest.mark.parametrize("load", APPLIANCES)
def test_each_appliance_draws_about_its_rating_and_nothing_once_off(load):
    assert 0.25 < last_cycles(records(load=load, watts=500)[0]).std() / (500 / 230) < 2
    for record in records(4, load=load, actions=["off"]):
        assert np.abs(last_cycles(record)).max() < 0.02  # the standby lamp


def test_an_arc_takes_its_burning_voltage_and_rests_until_it_can_strike(monkeypatch):
    monkeypatch.setitem(gaps.ARCS, "drawn", gaps.ArcRanges(span(30), span(70), span(0)))
    arcs = records(4, kind="series_arc", load="heater", watts=2000, electrodes=["drawn"])
    waves = np.array([record.recording.channels["ia"] for record in arcs])
    before, after, peak_v = np.abs(waves[:, :6000]), np.abs(waves[:, -12_000:]), 230 * 2**0.5
    crests = [np.quantile(each, 0.95, axis=1).mean() for each in (before, after)]
    assert crests[1] / crests[0] == pytest.approx(1 - 30 / peak_v, abs=0.025)
    assert (after < 0.1).mean() == pytest.approx(
        (np.arcsin(30 / peak_v) + np.arcsin(100 / peak_v)) / np.pi, rel=0.2
    )


def test_a_healthy_dimmer_has_the_shoulders_and_edges_of_an_arc():
    for record in records(3, load="dimmer"):
        wave = last_cycles(record)
        assert (np.abs(wave) < 0.05).mean() > 0.1
        assert np.abs(wave[20:] - wave[:-20]).max() > 0.25 * wave.max()


def test_leaving_a_load_out_leaves_it_out_beside_others_too():
    events = load_study("series-arc-masked", without=["dimmer"]).chosen_events
    assert len(events) == 15
    assert not any("dimmer" in (event.load, *event.beside) for event in events)
