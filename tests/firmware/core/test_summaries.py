"""The features that sum up a disturbance, on waves whose values can be worked out by hand."""

import numpy as np
import pytest

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare

CYCLE = 480
ROLES = ("ia", "ib", "ic", "va", "vb", "vc")
TURNS = np.arange(25 * CYCLE + 50) / CYCLE


def phases(peak, turns=TURNS, lag=0.0):
    return peak * np.cos(2 * np.pi * (turns - np.arange(3)[:, None] / 3) - lag)


@pytest.fixture(scope="module")
def last_step():
    front_end = FrontEnd(channels=ROLES, full_scale_a=1000, full_scale_v=20_000, adc_bits=16)
    features = tuple(feature_set("default").offered(front_end))
    model = Model(front_end=front_end, feature_set="default", features=features, classes=("a", "b"))
    relay = Relay(model)

    def run(currents, voltages=None):
        waves = (*currents, *(phases(9000) if voltages is None else voltages))
        decisions = relay.run(prepare(Recording(dict(zip(ROLES, waves, strict=True)), 24_000, 50), model))
        values = decisions[decisions["classified"] > 0]["features"][-1].tolist()
        return {each.name: each.physical(value) for each, value in zip(features, values, strict=True)}

    return run


@pytest.mark.parametrize(
    ("strikes", "count", "span", "since"),
    [
        ({}, 0, 0, 64),
        ({8: 200}, 1, 1, 16),
        ({0: 300, 8: 200, 11: -100, 20: 250}, 3, 13, 4),  # the first cycle sets what is usual
        ({5: 25, 9: 800}, 1, 1, 15),  # a trifle before the real strike is dropped
    ],
)
def test_strikes_are_counted(last_step, strikes, count, span, since):
    currents = phases(100)
    for cycle, amps in strikes.items():
        currents[1, cycle * CYCLE + 150 :][:15] += amps
    found = last_step(currents)
    assert (found["strike_count"], found["strike_span"], found["strike_since"]) == (count, span, since)


def test_a_strike_between_phases_has_no_ground_part(last_step):
    currents = phases(100)
    currents[:2, 8 * CYCLE + 150 :][:, :15] += [[200], [-200]]
    assert last_step(currents)["strike_ground"] < 0.01


def test_energising_raises_the_load(last_step):
    assert last_step(phases(np.where(TURNS < 1.3, 2, 100)))["load_rise"] == pytest.approx(50, rel=0.06)


@pytest.mark.parametrize("onset", [8.0, 8.37, 8.98])
@pytest.mark.parametrize("lag_cycles", [0.01, 0.15])
def test_a_jump_rises_as_its_time_constant_says(last_step, onset, lag_cycles):
    since = np.maximum(TURNS - onset, 0)
    added = phases(80) - phases(80, onset) * np.exp(-since / lag_cycles)
    found = last_step(phases(100, lag=0.4) + added * (since > 0))
    start = np.linspace(0, 1, 500)
    vector = [np.exp(2j * np.pi * t) - np.exp(-t / lag_cycles) for t in (start, start + 3 / 32)]
    assert found["jump_rise"] == pytest.approx(np.abs(vector[1] - vector[0]).max(), rel=0.15)
    assert found["jump"] == pytest.approx(80 / np.sqrt(2), rel=0.06)
    assert found["jump_third"] > 0.9
    assert found["jump_ground"] < 0.01


@pytest.mark.parametrize("both_crests", [True, False])
def test_an_arc_under_the_noise_stands_out_and_noise_does_not(last_step, both_crests):
    volts = phases(1)[2]
    arc = np.sign(volts) * np.maximum((np.abs(volts) if both_crests else volts) - 0.85, 0)
    arc *= (TURNS > 12) * 0.15 / np.sqrt(np.mean(arc**2))
    healthy = phases(140, lag=0.4) + np.random.default_rng(0).normal(0, 1, (20, 3, len(TURNS)))
    arcing = [last_step(currents + np.outer([0, 0, 1], arc)) for currents in healthy]
    # The largest of some 200 independent normal values is about 2.7.
    noise = [last_step(currents)["crest_step_over_noise"] for currents in healthy]
    assert np.mean(noise) == pytest.approx(2.7, abs=0.3)
    # Told the shape, the onset and the load, a detector would reach 0.15 * sqrt(480 * 12 * 13 / 25) = 8.2.
    assert 0.7 * 8.2 < np.mean([found["crest_step_over_noise"] for found in arcing]) < 8.2
    assert np.median([found["crest_step_age"] for found in arcing]) == pytest.approx(13, abs=2)


def test_a_balanced_ramp_off_frequency_is_no_crest_step(last_step):
    noise = np.random.default_rng(0).normal(0, 1, (3, len(TURNS)))
    assert last_step(phases(140 + TURNS, 1.01 * TURNS) + noise)["crest_step_over_noise"] < 4.5


def test_a_neutral_shift_is_read_through_unequal_dividers(last_step):
    faulted = TURNS > 8.2
    currents = phases(100)
    currents[0] += faulted * phases(30)[0]
    voltages = (phases(9000) - faulted * phases(4500)[0]) * [[1], [0.6], [1.3]]
    found = last_step(currents, voltages)
    assert found["voltage_low"] == pytest.approx(0.5, abs=0.01)
    assert found["voltage_high"] == pytest.approx(np.sqrt(1.75), abs=0.01)
    assert found["voltage_shift"] == pytest.approx(0.5, rel=0.08)
    assert found["spell_age"] == 17
    assert found["residual_over_load"] == pytest.approx(30 / 130, rel=0.08)
