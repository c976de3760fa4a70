"""Currents made by formula, and models small enough to reason about."""

from functools import cache

import numpy as np

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.train.methods import fit_classifier

RATE_HZ = 100_000
FRONT_END = FrontEnd(rate_hz=RATE_HZ, channels=("ia",), full_scale_a=64)
FEATURES = {feature.name: feature for feature in feature_set("series-arc").offered(FRONT_END)}
TIME_S = np.arange(70_000) / RATE_HZ


def model_of(names, classifier=None):
    return Model(
        front_end=FRONT_END,
        feature_set="series-arc",
        features=tuple(FEATURES[name] for name in names),
        classes=("normal", "series_arc"),
        classifier=classifier,
    )


@cache
def whole_relay():
    return Relay(model_of(FEATURES))


@cache
def shoulder_model():
    """Calls a cycle an arc if the current is still to within 1/45 of its height. A sine moves by 1/13."""
    return model_of(["stillness"], fit_classifier("tree", [[-56], [-120]], [0, 1], 2))


def current(rms_a, hz=50, arc_s=(np.inf, np.inf), noise_a=0.01):
    """A sine that, within `arc_s`, stays at zero until it would pass a fifth of its peak."""
    wave = np.sin(2 * np.pi * hz * TIME_S)
    out = (arc_s[0] <= TIME_S) & (arc_s[1] > TIME_S) & (np.abs(wave) < 0.2)
    return np.sqrt(2) * rms_a * wave * ~out + noise_a * np.random.default_rng(0).standard_normal(len(wave))


def recording(amps, line_hz=50):
    return Recording({"ia": amps}, RATE_HZ, line_hz, "made", {"ia": 64})
