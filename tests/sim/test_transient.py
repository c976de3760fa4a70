"""The solver against closed forms, and against ngspice."""

import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.spice import EVENTS, ONSET_S, RATE_HZ, Case, Sines, error_share
from hifrelay.sim.circuit import EARTH, Circuit, Port, Switch, across
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.sim.transient import Transient

RAD_S, STEP_S, PEAK_V = 2 * math.pi * 50, 1 / 24_000, 1000.0
ONSET = round(ONSET_S * RATE_HZ)


def source_behind(ohm, henry):
    """PEAK_V cos(wt) at node `out`, behind R and L."""
    circuit = Circuit()
    port = Port(branch=circuit.add_series("out", EARTH, ohm, henry), weights=[1])
    circuit.devices.append(Sines([port], np.array([PEAK_V + 0j]), RAD_S))
    return circuit


@given(ohm=st.floats(0.1, 5), henry=st.floats(0.002, 0.1), sample=st.integers(1, 480))
def test_a_short_circuit_has_the_textbook_offset(ohm, henry, sample):
    circuit, closes_s = source_behind(ohm, henry), sample * STEP_S
    fault = circuit.add_switch(Switch("out", EARTH, 0.01, closes_s))
    amps = Transient(circuit, [fault], 50, STEP_S).advance(2400)[0, sample + 1 :]
    time_s, impedance = np.arange(sample + 1, 2400) * STEP_S, complex(ohm + 0.01, RAD_S * henry)
    steady = (PEAK_V / impedance * np.exp(1j * RAD_S * np.append(closes_s, time_s))).real
    expected = steady[1:] - steady[0] * np.exp(-(time_s - closes_s) * impedance.real / henry)
    # The textbook has no resistor across its inductor; ours takes up to 0.7% of the first samples' current.
    assert np.abs(amps - expected).max() < 0.01 * PEAK_V / abs(impedance)


def test_a_resonance_near_the_sample_rate_keeps_its_frequency():
    """The trapezoidal rule would put this one at 5.1 kHz."""
    henry, hertz = 1e-3, 6000
    circuit = source_behind(0.01, henry)
    circuit.add_capacitor("bank", EARTH, 1 / (henry * (2 * math.pi * hertz) ** 2))
    switch = circuit.add_switch(Switch("out", "bank", closes_s=0))
    amps = Transient(circuit, [switch], 50, STEP_S).advance(240)[0]
    assert np.abs(np.fft.rfft(amps, 24_000)).argmax() == pytest.approx(hertz, rel=0.01)


def test_a_switch_opens_at_current_zero_and_nothing_rings():
    circuit = source_behind(1, 0.03)
    switch = circuit.add_switch(Switch("out", EARTH, opens_s=0.0201))
    amps, volts = Transient(circuit, [switch, across("out")], 50, STEP_S).advance(1200)
    last = np.flatnonzero(amps)[-1]
    zero_s = 0.02 + (math.atan2(RAD_S * 0.03, 1) + math.pi / 2) / RAD_S
    assert last * STEP_S == pytest.approx(zero_s, abs=STEP_S)
    after = np.arange(last + 1, 1200)
    assert volts[after] == pytest.approx(PEAK_V * np.cos(RAD_S * STEP_S * after), abs=1)


@pytest.mark.skipif(not shutil.which("ngspice"), reason="needs ngspice")
@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("study", ["microgrid", pytest.param("ieee13", marks=pytest.mark.slow)])
def test_agrees_with_ngspice(study, event):
    simulation = Simulation(load_study(study))
    case = Case(simulation, event)
    ours, (reference, _), undisturbed = case.ours(), case.ngspice(4), Case(simulation, None).ours()
    assert error_share(ours, reference, undisturbed) < 0.01
    # Numerical ringing alternates from sample to sample, so it would show in the top of the spectrum.
    error, change = np.fft.rfft(np.array([ours - reference, reference - undisturbed])[..., ONSET:])
    assert np.linalg.norm(error[:, -error.shape[1] // 10 :]) < 0.001 * np.linalg.norm(change)
