"""Generators, inverters and the conditions of a healthy feeder, against hand calculations."""

import math

import numpy as np
import pytest

from hifrelay.sim.circuit import Switch, across
from hifrelay.sim.events.faults import short_circuit
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from tests.sim.rig import CYCLE, TWO_BUS, currents, phasors, scene_of, site_of, study_of, waves

ISLAND = """Clear
Set DefaultBaseFrequency=50
New Circuit.test bus1=grid basekv=11
New Line.pcc bus1=grid bus2=set switch=yes
New Generator.set bus1=set kv=11 kva=2000 kw=100 xd=1.6 xdp=0.3 xdpp=0.2 h=1
New Line.feeder bus1=set bus2=yard r1=0.01 r0=0.01 x1=0.01 x0=0.01 c1=0 c0=0
New Load.yard bus1=yard kv=11 kw=20 pf=1
"""
YARD = ["yard.1", "yard.2", "yard.3"]


@pytest.fixture
def island(tmp_path):
    (path := tmp_path / "island.dss").write_text(ISLAND)
    return scene_of(site_of(path, open=["pcc"]), end_s=4)


@pytest.mark.parametrize("study", ["microgrid", "ieee13"])
def test_a_run_starts_in_steady_state(study):
    record = Simulation(load_study(study, only=["quiet"]))[0]
    sizes = np.abs(phasors(currents(record), cycle=480))
    assert np.ptp(sizes, axis=1).max() < 0.002 * sizes.mean()


def test_a_generator_s_fault_current_starts_subtransient_and_decays(island):
    paths = short_circuit(island, YARD, True, 1e-3, math.inf)
    turn = np.exp(2j * math.pi / 3 * np.arange(3))
    positive = np.abs(turn @ phasors(waves(island, paths, 12))) / 3
    rated_a = 2e6 / (math.sqrt(3) * 11e3)
    assert positive[2] == pytest.approx(rated_a / 0.2, rel=0.1)
    assert positive[11] == pytest.approx(rated_a / 0.3, rel=0.15)


def test_half_load_lowers_an_island_s_frequency_by_half_its_droop(island):
    for node in YARD:
        island.circuit.add_switch(Switch(node, "earth", 11e3**2 / 1e6, closes_s=0.04))
    volts = phasors(waves(island, [across("yard.1")], 200))[0, -20:]
    hertz = 50 * (1 + np.angle(volts[1:] / volts[:-1]).mean() / (2 * math.pi))
    assert hertz == pytest.approx(50 * (1 - 0.04 / 2), abs=0.05)
    assert np.abs(volts).mean() == pytest.approx(11e3 / math.sqrt(3), rel=0.02)


def test_an_inverter_follows_the_sun_and_limits_its_fault_current(tmp_path):
    (path := tmp_path / "pv.dss").write_text(TWO_BUS + "New PVSystem.s bus1=b kv=12.47 kva=900 pmpp=900\n")
    scene = scene_of(site_of(path), irradiance=0.5)
    short_circuit(scene, ["b.1", "b.2", "b.3"], True, 0.8, math.inf)
    ports = scene.inverters[0].ports
    alpha_a, beta_a, alpha_v, beta_v = waves(scene, [*ports, *(port.terms for port in ports)], 15)
    assert -(alpha_a * alpha_v + beta_a * beta_v)[:CYCLE].mean() == pytest.approx(450e3, rel=0.01)
    assert np.hypot(alpha_a, beta_a)[-CYCLE:].mean() == pytest.approx(1.2 * 900e3 / 12.47e3, rel=0.02)


def relay_power(**conditions):
    record = study_of({"kind": "quiet"}, load_a=100, conditions=conditions, sensor={"voltages": True})[0]
    volts = np.array([record.recording.channels[role] for role in ("va", "vb", "vc")])
    return (phasors(volts) * phasors(currents(record)).conj()).sum(axis=0).mean()


def test_power_factor_can_lead_and_power_can_reverse():
    lagging, leading = relay_power(power_factor=0.8), relay_power(power_factor=0.8, leading_share=1)
    assert (lagging - leading).imag == pytest.approx(2 * 0.75 * lagging.real, rel=0.1)
    exporting = relay_power(power_factor=0.8, generating_share=1, generation=4)
    assert exporting.real == pytest.approx(-(1 / 0.8 - 1 / 4) * lagging.real, rel=0.1)


def test_flutter_moves_the_phases_together_in_its_band():
    conditions = {"flutter": 0.03, "flutter_hz": 5, "flutter_one_phase_share": 0}
    record = study_of({"kind": "quiet"}, load_a=100, conditions=conditions, duration_s=5)[0]
    sizes = np.abs(phasors(currents(record)))
    assert 0.005 < sizes[0].std() / sizes[0].mean() < 0.035
    assert np.corrcoef(sizes).min() > 0.8
    assert 2 < np.abs(np.fft.rfft(sizes[0] - sizes[0].mean())).argmax() / 5 < 8


def test_a_long_healthy_run_does_not_depend_on_its_chunks():
    simulation = Simulation(load_study("field", sensor={"impulses_per_s": 0}))
    whole, pieces = (
        np.concatenate([chunk.channels["ia"] for chunk in simulation.healthy(0.6, chunk_s, number=1)])
        for chunk_s in (0.6, 0.07)
    )
    assert len(whole) == 14_400
    np.testing.assert_array_equal(whole, pieces)
