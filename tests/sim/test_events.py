"""What each event draws, and whether its record tells the truth about it."""

import math
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.sim.arcs import ArcModel, clipped_sine_rms
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from tests.sim.rig import CYCLE, currents, phasors, study_of

ONSET = 6 * CYCLE


def change(record):
    """The relay's currents less their last cycle before the event."""
    amps = currents(record)
    return amps - np.tile(amps[:, ONSET - CYCLE : ONSET], amps.shape[1] // CYCLE)


def on_phase(record):
    return change(record)["abc".index(record.truth.phases[0])]


def rms(wave):
    return np.sqrt(np.mean(wave**2, axis=-1))


def test_all_eleven_shunt_faults_flow_in_their_own_phases():
    types = ["lg", "ll", "llg", "lll", "lllg"]
    records = study_of(
        *({"kind": "shunt_fault", "type": name, "ohm": 20} for name in types), per_class=12, duration_s=0.15
    )[:]
    assert len({record.truth.kind for record in records}) == 11
    for record in records:
        amps = rms(change(record)[:, ONSET:])
        assert "".join(np.array(list("abc"))[amps > 50]) == record.truth.phases
        assert amps.max() == pytest.approx(record.truth.fault_current_a, rel=0.03)
        earth_a = rms(change(record).sum(axis=0)[ONSET:])
        assert (earth_a > 50) == (record.truth.label in ("lg", "llg"))


@given(st.floats(0, 0.97))
def test_clipped_sine_rms(threshold):
    sine = np.sin(np.linspace(0, math.pi, 20_000, endpoint=False))
    assert clipped_sine_rms(threshold) == pytest.approx(rms(np.maximum(sine - threshold, 0)), rel=1e-4)


@pytest.mark.parametrize("model", get_args(ArcModel))
def test_an_arc_draws_its_current_from_its_true_onset(model):
    event = {"kind": "hif", "model": model, "current_a": 20, "arc_voltage": 0.5, "steady_share": 1}
    records = study_of(event, per_class=5, duration_s=1)[:]
    for record in records:
        amps, first = on_phase(record), round(record.truth.onset_s * 24_000)
        assert ONSET <= first < ONSET + CYCLE
        assert np.abs(amps[: first - 1]).max() < 0.1
        assert rms(amps[first:]) == pytest.approx(record.truth.fault_current_a, rel=0.03)
        assert np.abs(phasors(amps, 3)[-20:]).mean() > 0.03 * np.abs(phasors(amps)[-20:]).mean()
    assert np.median([rms(on_phase(record)[-20 * CYCLE :]) for record in records]) == pytest.approx(
        20, rel=0.25
    )


def test_a_constant_diode_arc_repeats_and_others_build_up_or_go_out():
    def cycles(**settings):
        event = {"kind": "hif", "model": "diode", "current_a": 20} | settings
        return np.array([np.abs(phasors(on_phase(r)))[7:] for r in study_of(event, per_class=12)[:]])

    constant = cycles(constant_share=1)
    assert (np.ptp(constant, axis=1) < 0.005 * constant.mean(axis=1)).all()
    building = cycles(constant_share=0, steady_share=1)
    assert (building[:, 0] / building[:, -1]).min() < 0.4
    assert (cycles(constant_share=0, steady_share=0, extinction=0.3)[:, 10:] < 0.1).any()


def test_each_surface_draws_the_current_of_its_ranges():
    records = Simulation(load_study("microgrid", only=["hif"], per_class=50))[:]
    amps = {}
    for record in records:
        amps.setdefault(record.truth.surface, []).append(record.truth.fault_current_a)
    # By hand, from the middle of each range at a peak of 8.98 kV.
    expected = {"wet_soil": 10, "grass": 1.3, "wet_asphalt": 0.7, "dry_soil": 0.3, "dry_concrete": 0.07}
    for surface, typical in expected.items():
        assert typical / 2.5 < np.median(amps[surface]) < typical * 2.5
        assert min(amps[surface]) > 0


def test_a_broken_conductor_drops_load_and_then_arcs():
    event = {"kind": "broken_conductor", "model": "diode", "fall_s": 0.1, "current_a": 5}
    record = study_of(event, load_a=200)[0]
    sizes = np.abs(phasors(currents(record)))["abc".index(record.truth.phases)]
    assert sizes[10] < 0.95 * sizes[4]
    assert record.truth.break_s == 0.1
    assert 0.2 <= record.truth.onset_s < 0.22
    assert record.recording.duration_s == pytest.approx(0.6)


def test_an_intermittent_arc_is_a_few_sub_cycle_pulses():
    record = study_of({"kind": "intermittent_arc", "peak_a": 100, "strikes_per_s": 20})[0]
    amps = np.abs(on_phase(record))
    assert 40 < amps.max() < 160
    assert 0 < np.mean(amps > 10) < 0.2


@pytest.mark.parametrize("kind", ["load_step", "capacitor", "load_ramp", "mixed_load"])
@pytest.mark.parametrize("connection", ["three_phase", "phase_earth", "phase_phase"])
@pytest.mark.parametrize("action", ["on", "off"])
def test_switched_plant_changes_its_phases_by_its_current(kind, connection, action):
    event = {"kind": kind, "connection": connection, "action": action, "current_a": 20}
    record = study_of(event | ({"ramp_s": 0.1} if kind == "load_ramp" else {}), duration_s=0.3)[0]
    expected = [20 * (phase in record.truth.phases) for phase in "abc"]
    slack = 0.3 if kind == "mixed_load" else 0.05  # its harmonics' pulse adds to its fundamental
    assert np.abs(phasors(change(record)))[:, -1] == pytest.approx(expected, rel=slack, abs=0.3)


@pytest.mark.parametrize("connection", ["three_phase", "phase_earth"])
def test_a_motor_draws_its_starting_current_until_it_is_up_to_speed(connection):
    event = {"kind": "motor_start", "connection": connection, "current_a": 50, "run_up_s": 0.2}
    sizes = np.abs(phasors(on_phase(study_of(event, duration_s=1)[0])))
    assert sizes[8] == pytest.approx(50, rel=0.15)
    assert sizes[-1] < 0.35 * sizes[8]


def test_rectifiers_and_inrush_have_their_known_harmonics():
    def share(event, order, cycle):
        amps = on_phase(study_of(event | {"current_a": 20})[0])
        return abs(phasors(amps, order)[cycle] / phasors(amps)[cycle])

    drive = {"kind": "rectifier", "ramp_s": 0.01}
    assert share(drive, 5, -1) > 0.2 > 0.05 > share(drive, 3, -1)
    assert share(drive | {"connection": "phase_earth"}, 3, -1) > 0.4
    assert share({"kind": "inrush", "connection": "phase_earth", "remanence": 0.8, "knee": 1}, 2, 8) > 0.15


def test_a_tap_change_scales_the_load_and_a_neighbour_s_fault_passes():
    tap = {"kind": "tap_change", "step": 0.02, "single_phase_share": 0}
    sizes = np.abs(phasors(currents(study_of(tap, load_a=100)[0])))
    assert np.abs(sizes[:, -1] / sizes[:, 0] - 1) == pytest.approx(0.02, abs=0.001)
    fault = {
        "kind": "neighbour_fault",
        "types": ["lllg"],
        "line_ohm": 0.5,
        "ohm": 0.05,
        "cleared_after_cycles": 6,
    }
    sizes = np.abs(phasors(currents(study_of(fault, load_a=100)[0])))
    assert (sizes[:, 9] < 0.9 * sizes[:, 0]).all()
    assert sizes[:, -1] == pytest.approx(sizes[:, 0], rel=0.005)


@pytest.mark.parametrize("split", ["train", "test"])
def test_every_field_event_runs(split):
    study = load_study("field", split=split, duration_s=0.35)
    events = [
        event.model_copy(update={"weight": 1, "label": f"e{k}"}) for k, event in enumerate(study.events)
    ]
    simulation = Simulation(study.model_copy(update={"events": events, "per_class": 1}))
    assert len(simulation) == len(events)
    for event, record in zip(events, simulation[:], strict=True):
        assert record.truth.feeder in {feeder.name for feeder in study.feeders if feeder.split == split}
        assert (record.truth.onset_s is None) == (event.kind == "quiet")
        assert rms(currents(record)).min() > 0.1
