"""The recurrence matrix that the device's C computes, for a report or a notebook."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.features.recurrence import STATES
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare


@dataclass(frozen=True)
class Matrices:
    """Each is of the cycle that ends at its time, on the phase with the largest differential."""

    time_s: NDArray[np.float64]
    distances_a: NDArray[np.float64]  # [step, state, state]


@cache
def _relay() -> Relay:
    name = "recurrence-matrix"
    definition = feature_set(name)
    assert definition.offered
    front_end = FrontEnd(rate_hz=definition.rate_hz, channels=definition.roles, adc_bits=16)
    features = tuple(definition.offered(front_end))
    return Relay(Model(front_end=front_end, feature_set=name, features=features, classes=(QUIET_CLASS,)))


def recurrence_matrices(recording: Recording) -> Matrices:
    relay = _relay()
    stimulus = prepare(recording, relay.model)
    steps = relay.run(stimulus)
    if not len(steps):
        raise InputError(f"{recording.name}: is shorter than a cycle")
    upper = np.zeros((len(steps), STATES, STATES))
    upper[:, *np.triu_indices(STATES, 1)] = 2.0 ** (steps["features"] * relay.model.features[0].scale)
    return Matrices(steps["frame"] / stimulus.rate_hz, upper + upper.transpose(0, 2, 1))
