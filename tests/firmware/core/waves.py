"""Feeder currents drawn from formulas, so that they owe nothing to the simulator that trained the model."""

from functools import cache

import numpy as np

from hifrelay.codegen.model import load_model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import events_of
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train.scores.event_scores import ARC_KINDS


@cache
def shipped():
    return Relay(load_model())


class Feeder:
    """Slightly unbalanced load with harmonics and noise. `amps[phase]` may be changed in place."""

    def __init__(self, seconds=1.5, load_a=150.0, hertz=50.0, rate_hz=24_000, seed=0):
        self.rng, self.rate_hz, self.hertz = np.random.default_rng(seed), rate_hz, hertz
        self.time_s = np.arange(round(seconds * rate_hz)) / rate_hz
        self.angle = 2 * np.pi * (hertz * self.time_s + self.rng.random() - np.arange(3)[:, None] / 3)
        lagging = self.angle - 0.4
        shape = np.sin(lagging) + 0.02 * np.sin(3 * lagging + 1) + 0.03 * np.sin(5 * lagging + 2)
        self.amps = np.sqrt(2) * load_a * self.rng.uniform(0.92, 1.08, (3, 1)) * shape

    def during(self, start_s, end_s=np.inf):
        return (self.time_s >= start_s) & (self.time_s < end_s)

    def sine(self, phase, rms_a, lag=0.0):
        return np.sqrt(2) * rms_a * np.sin(self.angle[phase] - lag)

    def arc(self, phase, rms_a, spread=0.2):
        """Two diodes with unequal thresholds, and a resistance drawn afresh each half cycle."""
        volts, half = np.sin(self.angle[phase]), (self.angle[phase] // np.pi).astype(int)
        siemens = self.rng.uniform(1 - spread, 1 + spread, np.ptp(half) + 1)[half - half.min()]
        amps = siemens * (np.maximum(volts - 0.35, 0) + np.minimum(volts + 0.45, 0))
        return amps * rms_a / np.sqrt(np.mean(amps**2))

    def stimulus(self, noise_a=0.2, **settings):
        noisy = self.amps + noise_a * np.random.default_rng(1).standard_normal(self.amps.shape)
        nominal_hz = 50.0 if self.hertz < 55 else 60.0
        recording = Recording(dict(zip(("ia", "ib", "ic"), noisy, strict=True)), self.rate_hz, nominal_hz)
        return prepare(recording, shipped().model, Settings.model_validate(settings))

    def events(self, **settings):
        stimulus = self.stimulus(**settings)
        return events_of(shipped().run(stimulus), stimulus, shipped().model)


def select(events, **wanted):
    return [event for event in events if all(getattr(event, name) == value for name, value in wanted.items())]


def arcing_alarms(events):
    return [event for event in events if event.kind in ARC_KINDS and event.level in ("alarm", "trip")]
