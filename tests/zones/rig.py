"""Three-phase waveforms made by formula, and the scalogram's C with no classifier."""

from functools import cache

import numpy as np

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare

RATE_HZ = 10_000
CHANNELS = ("ia", "ib", "ic", "va", "vb", "vc", "ia2", "ib2", "ic2")
FRONT_END = FrontEnd(rate_hz=RATE_HZ, line_hz=60, channels=CHANNELS, full_scale_a=10_000, full_scale_v=7000)
PIXELS = tuple(feature_set("scalogram").offered(FRONT_END))
MODEL = Model(front_end=FRONT_END, feature_set="scalogram", features=PIXELS, classes=("normal", "fault"))


@cache
def relay():
    return Relay(MODEL)


def healthy(hz=60.0, seconds=0.2, noise=0.0):
    """100 A and 2,400 V rms. `noise` is a share of those."""
    time_s, random, waves = np.arange(round(seconds * RATE_HZ)) / RATE_HZ, np.random.default_rng(0), {}
    for index, role in enumerate(CHANNELS):
        wave = np.sqrt(2) * np.sin(2 * np.pi * (hz * time_s - index / 3))
        waves[role] = (2400 if role[0] == "v" else 100) * (wave + noise * random.standard_normal(len(wave)))
    return waves


def added(waves, role, rms, start_s, stop_s=np.inf, hz=60.0):
    time_s = np.arange(len(waves[role])) / RATE_HZ
    flowing = (time_s >= start_s) & (time_s < stop_s)
    return waves | {
        role: waves[role] + flowing * np.sqrt(2) * rms * np.cos(2 * np.pi * hz * (time_s - start_s))
    }


def stimulus(waves, line_hz=60, model=MODEL):
    return prepare(Recording(waves, RATE_HZ, line_hz), model)


def run(waves, line_hz=60):
    return relay().run(stimulus(waves, line_hz))


def image(decision):
    """log2 of each pixel, [band, column, signal]."""
    return decision["features"].reshape(4, 8, -1) / 16
