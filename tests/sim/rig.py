"""Small scenes, and phasors read from their waveforms."""

from pathlib import Path

import numpy as np

from hifrelay.sim.conditions import Conditions
from hifrelay.sim.opendss import read_feeder
from hifrelay.sim.scene import Scene
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.site import FeederSettings, Site
from hifrelay.sim.study import load_study
from hifrelay.sim.transient import Transient

CYCLE = 400  # samples
STIFF = Path(__file__).parent / "stiff.dss"
TWO_BUS = """Clear
New Circuit.test bus1=s basekv=12.47 MVAsc3=200 MVAsc1=180
New Line.feeder bus1=s bus2=a length=2 units=km r1=0.2 x1=0.4 r0=0.5 x0=1.3 c1=10 c0=5
New Line.two bus1=a bus2=b length=2 units=km r1=0.2 x1=0.4 r0=0.5 x0=1.3 c1=10 c0=5
New Load.a bus1=a kv=12.47 kw=1500 pf=0.95
New Load.b bus1=b.1 phases=1 kv=7.2 kw=600 pf=0.9
"""


def site_of(file, **settings):
    """A site at the load that its file gives."""
    settings = FeederSettings(**{"file": str(file), "relay": "feeder", "load_scale": 1} | settings)
    return Site(settings, read_feeder(settings.path))


def scene_of(site, end_s=1.0, seed=0, **conditions):
    return Scene(site, Conditions(**conditions), np.random.default_rng(seed), 0.04, end_s)


def waves(scene, probes, cycles):
    return Transient(scene.circuit, probes, scene.line_hz, 1 / (CYCLE * scene.line_hz)).advance(
        CYCLE * cycles
    )


def phasors(wave, order=1, cycle=CYCLE):
    """The rms phasor of one harmonic in each cycle, along the last axis."""
    return np.fft.rfft(wave.reshape(*wave.shape[:-1], -1, cycle))[..., order] * np.sqrt(2) / cycle


def study_of(*events, load_a=1, **changes):
    """Events at 0.1 s on a 60 Hz feeder with almost no load, so that the relay sees little else."""
    defaults = {
        "events": list(events),
        "feeders": [{"file": str(STIFF), "relay": "feeder", "load_a": load_a}],
        "conditions": {"line_hz": [60]} | changes.pop("conditions", {}),
        "onset_s": 0.1,
    }
    return Simulation(load_study("microgrid", **defaults | changes))


def currents(record):
    return np.array([record.recording.channels[role] for role in ("ia", "ib", "ic")], float)
