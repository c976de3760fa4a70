"""Both ends' currents made by formula, and a model small enough to reason about."""

from functools import cache

import numpy as np

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.train.methods import fit_classifier

RATE_HZ, FULL_SCALE_A = 4800, 4096  # so a count is 1/8 A
ROLES = feature_set("recurrence").roles
FRONT_END = FrontEnd(rate_hz=RATE_HZ, channels=ROLES, full_scale_a=FULL_SCALE_A, adc_bits=16)
CLASSES = ("normal", "hif", "external", "internal")
TIME_S = np.arange(1440) / RATE_HZ


def model_of(name, kept=None, classifier=None):
    features = [each for each in feature_set(name).offered(FRONT_END) if not kept or each.name in kept]
    return Model(
        front_end=FRONT_END, feature_set=name, features=features, classes=CLASSES, classifier=classifier
    )


@cache
def extractor(name):
    return Relay(model_of(name))


@cache
def plain_relay():
    """Inside if the ends agree less than half the time, and then an HIF below 128 A. Outside above 256 A."""
    rows = [[0, 96, 256], [96, 96, 0], [96, 160, 256], [128, 160, 0], [0, 160, 256], [128, 96, 0]]
    rows += [[96, 96, 256], [96, 160, 0]]
    stages = fit_classifier("two-stage", rows, [0, 1, 2, 3, 2, 3, 0, 1], 4, classes=CLASSES, learner="tree")
    return Relay(model_of("recurrence", ("differential", "restraint", "agreement"), stages))


def sine(rms_a, start_s=0.0, end_s=np.inf, hz=60, degrees=0):
    wave = np.sqrt(2) * rms_a * np.sin(2 * np.pi * hz * TIME_S + np.radians(degrees))
    return wave * ((start_s <= TIME_S) & (end_s > TIME_S))


def line(hz=60, **added):
    """50 A of load passing through, with `added` amps on some channels."""
    load = [sine(50, hz=hz, degrees=-120 * phase) for phase in range(3)]
    waves = zip(ROLES, [*load, *(-wave for wave in load)], strict=True)
    channels = {role: wave + added.get(role, 0) for role, wave in waves}
    return Recording(channels, RATE_HZ, hz, "made", dict.fromkeys(ROLES, FULL_SCALE_A))
