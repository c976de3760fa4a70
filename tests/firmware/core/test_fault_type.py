import numpy as np
import pytest

from tests.firmware.core.waves import Feeder, arcing_alarms, select

FAULTS = [("lg", phases) for phases in "abc"] + [("lllg", "abc")]
FAULTS += [(kind, phases) for kind in ("ll", "llg") for phases in ("ab", "bc", "ac")]


def short_circuit(feeder, kind, phases, rms_a, onset_s, end_s):
    """The current of an R-L source, with the DC offset that lets it start from zero."""
    rows, first = ["abc".index(phase) for phase in phases], np.argmax(feeder.during(onset_s))
    steady = np.array([feeder.sine(row, rms_a, 1.2) for row in rows])
    if kind != "lg":
        steady -= steady.mean(axis=0) * (0.5 if kind == "llg" else 1)
    decay = np.exp(-np.maximum(feeder.time_s - onset_s, 0) / 0.008)
    feeder.amps[rows] += (steady - steady[:, first, None] * decay) * feeder.during(onset_s, end_s)


@pytest.mark.parametrize(("kind", "phases"), FAULTS)
def test_type_and_phases_within_30_ms_at_any_inception_angle(kind, phases):
    for seed in range(12):
        feeder, onset_s = Feeder(0.5, hertz=(50, 60)[seed % 2], seed=seed), 0.1 + 0.0017 * seed
        short_circuit(feeder, kind, phases, (500, 1500, 6000)[seed % 3], onset_s, 0.3)
        events = feeder.events(inputs={"full_scale_a": 3000})
        (typed,) = select(events, element="fault_type")
        assert (typed.kind, typed.phases) == (kind, phases)
        assert 0 < typed.time_s - onset_s <= 0.030
        assert not arcing_alarms(events)


def saturate(feeder, knee_a, remanence):
    """Ideal CTs, which give nothing while their flux is at the knee. `knee_a` rms just reaches it."""
    per_amp = 2 * np.pi * feeder.hertz / feeder.rate_hz / (np.sqrt(2) * knee_a)
    for amps, flux in zip(feeder.amps, remanence, strict=True):
        for at, step in enumerate((per_amp * amps).tolist()):
            held = min(max(flux + step, -1), 1)
            amps[at], flux = (held - flux) / per_amp, held


@pytest.mark.parametrize("full_scale_a", [1500, 20_000])
@pytest.mark.parametrize("kind", ["ll", "llg"])
def test_earth_is_told_through_clipping_and_saturated_cts(kind, full_scale_a):
    for seed in range(24):
        feeder, onset_s = Feeder(0.16, seed=seed), 0.1 + 0.00083 * seed
        short_circuit(feeder, kind, "bc", 6000, onset_s, 1)
        saturate(feeder, 3000, feeder.rng.uniform(-0.7, 0.7, 3))
        typed, *_ = select(feeder.events(inputs={"full_scale_a": full_scale_a}), element="fault_type")
        # A CT that saturates at once can hide its phase, but the fault is still one to earth.
        assert typed.kind in {"ll": ("ll",), "llg": ("llg", "lg")}[kind], seed


def test_a_load_step_is_no_fault():
    feeder = Feeder(load_a=300)
    feeder.amps *= 1 + 0.4 * feeder.during(0.2)
    assert not select(feeder.events(), element="fault_type")
