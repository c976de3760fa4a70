"""The `zones` study, and how its faults are marked."""

import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.reproduce.scalogram_cnn import Marks

CLEAN = {"snr_db": 200, "impulses_per_s": 0}


def faults(mode, count, **event):
    feeder = load_study("zones").feeders[mode].model_dump()
    events = [{"kind": "zone_fault", "zone": 1, "ohm": 0.01, **event}]
    return Simulation(load_study("zones", feeders=[feeder], events=events, per_class=count, sensor=CLEAN))


def test_it_has_the_papers_1848_faults_for_each_mode():
    study = load_study("zones")
    labels = {event.class_name for event in study.events} - {"normal"}
    assert (len(labels), len(labels) * study.per_class / len(study.feeders)) == (11 * 3, 1848)


def test_faults_begin_at_eight_angles_of_the_voltage():
    eighths = []
    for record in faults(0, 24, type="ag", bus="632"):
        time_s = np.arange(500, 1000) / 10_000 - record.truth.onset_s
        turning = np.exp(-2j * np.pi * record.truth.frequency_hz * time_s)
        eighths.append(np.angle(1j * record.recording.channels["va"][500:1000] @ turning) / (np.pi / 4))
    # The bus lags the source by a few degrees.
    assert np.abs(eighths - np.rint(eighths)).max() < 8 / 45
    assert len(set(np.rint(eighths) % 8)) >= 7


def test_the_island_feeds_a_bolted_fault_through_the_storage_s_impedance():
    # 2,570 V behind 0.42 + 1.68j ohm, and 0.12 + 0.29j ohm of line.
    (record,) = faults(1, 1, type="abcg", bus="632")
    assert record.recording.channels["ia2"][-167:].std() == pytest.approx(2570 / abs(0.54 + 1.97j), rel=0.08)


@pytest.mark.parametrize(("kind", "earthed"), [("bc", False), ("bcg", True)])
def test_a_fault_draws_from_its_own_phases(kind, earthed):
    (record,) = faults(0, 1, type=kind, bus="633")
    a, b, c = (record.recording.channels[role][-167:] for role in ("ia", "ib", "ic"))
    assert record.truth.label == f"{kind}-zone1"
    assert a.std() < 100 and min(b.std(), c.std()) > 2000
    assert ((b + c).std() > 1000) == earthed


def test_a_bus_that_the_feeder_lacks_is_refused():
    with pytest.raises(InputError, match="zone_fault needs"):
        faults(0, 1, type="ag", bus="602")


def test_only_the_three_phase_pair_is_forgiven():
    labels = np.array(["abc-zone1", "ab-zone1", "abcg-zone2", "ag-zone3", "abc-zone1"])
    marks = Marks.of(labels, np.array(["abcg-zone1", "abg-zone1", "abcg-zone3", "normal", "ab-zone1"]))
    assert marks.exact_type.tolist() == [False, False, True, False, False]
    assert marks.type.tolist() == [True, False, True, False, False]
    assert marks.zone.tolist() == [True, True, False, False, True]
