import math

import numpy as np
import pytest

from hifrelay.sim.sensor import Sensor, SensorSettings

TIME_S = np.arange(24_000) / 24_000


def sine(amps, hertz=50):
    return math.sqrt(2) * amps * np.cos(2 * math.pi * hertz * TIME_S)


def measure(wave, role="ia", **settings):
    sensor = Sensor(SensorSettings(**settings), np.random.default_rng(0), ["ia"], {}, 50)
    primary = {"ia": wave, "in": wave}
    sensor.calibrate(primary)
    return sensor.measure(primary)[role].astype(float)


def test_the_adc_rounds_and_clips():
    amps = measure(np.array([0.3, 0.4, -0.4, 1000, 2000, -2000]), adc_bits=12, full_scale_a=1500)
    assert (amps / (1500 / 2048)).tolist() == [0, 1, -1, 1365, 2047, -2048]


def test_the_residual_channel_has_its_own_range():
    amps = measure(np.array([0.3, 500]), "in", adc_bits=12, residual_share=1, residual_full_scale_a=100)
    assert (amps / (100 / 2048)).tolist() == [6, 2047]


def test_noise_has_the_ratio_or_the_effective_bits_asked_for():
    assert (measure(sine(100), snr_db=20) - sine(100)).std() == pytest.approx(10, rel=0.02)
    error = measure(sine(100), adc_bits=12, effective_bits=9) - sine(100)
    assert error.std() == pytest.approx(3000 / 512 / math.sqrt(12), rel=0.02)


def test_impulses_come_at_their_rate_and_size():
    amps = measure(sine(0), impulses_per_s=200, impulse_size=0.02)
    assert np.median(np.abs(amps[amps != 0])) == pytest.approx(30, abs=0.05)
    assert np.count_nonzero(np.diff(amps != 0)) / 2 == pytest.approx(200, rel=0.2)


def test_a_narrow_recorder_is_3_db_down_at_its_bandwidth():
    amps = measure(sine(100, 1000), narrow_share=1, bandwidth_hz=1000)
    assert amps[2400:].std() == pytest.approx(100 / math.sqrt(2), rel=0.01)


def test_a_ct_is_true_below_its_knee_and_saturates_above_it():
    assert measure(sine(190), ct_knee_a=200) == pytest.approx(sine(190), abs=0.03)
    saturated = measure(sine(800), ct_knee_a=200)
    swing = np.ptp(np.cumsum(saturated)[2400:]) / np.ptp(np.cumsum(sine(200)))
    assert 1 < swing < 1.25  # the flux can hardly pass the knee's
