import numpy as np
import pytest

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare

ROLES = ("ia", "ib", "ic", "va", "vb", "vc")
FRONT_END = FrontEnd(channels=ROLES, full_scale_a=30_000, full_scale_v=200_000, adc_bits=16)
MODEL = Model(
    front_end=FRONT_END,
    feature_set="sequence",
    features=feature_set("sequence").offered(FRONT_END),
    classes=["normal"],
)
A = np.exp(2j * np.pi / 3)


def phases(zero, positive, negative):
    return np.array([[1, 1, 1], [1, A**2, A], [1, A, A**2]]) @ [zero, positive, negative]


@pytest.mark.parametrize(("line_hz", "order"), [(50, [0, 1, 2]), (60, [0, 2, 1])])
def test_the_features_are_the_components_that_the_waves_were_made_of(line_hz, order):
    amps, volts = phases(2000j, 8000, -4000), 80_000 * phases(0.2, 0.6j, -0.3)
    time_s = np.arange(2400) / 24_000
    before = np.append(phases(0, 300, 0)[order], phases(0, 80_000, 0)[order])
    rms = np.where(time_s[:, None] < 0.04, before, np.append(amps[order], volts[order]))
    waves = np.sqrt(2) * (rms * np.exp(2j * np.pi * line_hz * time_s)[:, None]).real
    stimulus = prepare(Recording(dict(zip(ROLES, waves.T, strict=True)), 24_000, line_hz), MODEL)
    relay = Relay(MODEL)
    decisions = relay.run(stimulus)

    low, middle, high = np.sort(np.abs(amps))
    expected = [high, middle / high, low / high, 8000, 4000 / high, 2000 / high]
    expected += [*np.sort(np.abs(volts))[::-1] / 80_000, 0.6, 0.3, 0.2]
    assert len(decisions) == line_hz // 10
    assert decisions["features"][-1] + 0.5 == pytest.approx(16 * np.log2(expected), abs=0.7)

    running = relay.start(stimulus.config)
    pieces = [running.feed(piece) for piece in np.array_split(stimulus.frames, 37)]
    assert np.array_equal(np.concatenate(pieces), decisions)
