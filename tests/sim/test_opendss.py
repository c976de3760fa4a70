"""Waveforms against OpenDSS's own load flow and fault solution."""

import csv
import math

import numpy as np
import pytest

from bench.feeders import write_large_feeder
from hifrelay.base.errors import InputError
from hifrelay.sim import nodal
from hifrelay.sim.circuit import across
from hifrelay.sim.events.faults import short_circuit
from hifrelay.sim.events.switching import CapacitorSwitching
from hifrelay.sim.feeder import bus_of
from hifrelay.sim.opendss import read_feeder, solve_file
from hifrelay.sim.span import span
from tests.sim.rig import TWO_BUS, phasors, scene_of, site_of, waves


@pytest.fixture(scope="module")
def ieee13():
    return site_of("ieee13")


def settled(scene, probes, cycles=4):
    return np.abs(phasors(waves(scene, probes, cycles))[:, -1])


def element_amps(engine, name):
    engine.Circuit.SetActiveElement(name)
    return np.array(engine.CktElement.CurrentsMagAng()[::2])


def assert_matches_load_flow(site):
    engine, scene = solve_file(site.settings.path), scene_of(site)
    solved = zip(engine.Circuit.AllNodeNames(), engine.Circuit.AllBusVMag(), strict=True)
    expected = {node: volts for node, volts in solved if volts > 50 and bus_of(node) in site.live}
    ours = settled(scene, [*map(across, expected), *scene.currents.values()])
    assert ours[:-3] == pytest.approx(list(expected.values()), rel=0.005)
    assert ours[-3:] == pytest.approx(element_amps(engine, site.relay.name)[:3], rel=0.005)


def test_ieee13_matches_the_load_flow(ieee13):
    assert_matches_load_flow(ieee13)


def test_epri_s_own_ieee13_file_matches_its_load_flow(public_data):
    assert_matches_load_flow(site_of(public_data / "ieee13/opendss/IEEE13Nodeckt.dss", relay="Line.650632"))


def test_ieee13_matches_the_published_profile(ieee13, public_data):
    with (public_data / "ieee13/published_voltage_pu.csv").open() as file:
        published = {
            f"{row['bus']}.{number}": float(row[phase])
            * (480 if row["bus"] == "634" else 4160)
            / math.sqrt(3)
            for row in csv.DictReader(file)
            for number, phase in enumerate("abc", 1)
            if row[phase]
        }
    assert len(published) == 35
    ours = settled(scene_of(ieee13), [*map(across, published)])
    assert ours == pytest.approx(list(published.values()), rel=0.005)


@pytest.mark.parametrize("bus", ["632", "634", "671", "675", "680"])
def test_bolted_faults_match_opendss(ieee13, bus):
    for numbers, earthed in (("1", True), ("23", False), ("13", True), ("123", True)):
        scene, nodes = scene_of(ieee13), [f"{bus}.{number}" for number in numbers]
        paths = short_circuit(scene, nodes, earthed, 1e-4, math.inf)
        engine = solve_file(ieee13.settings.path)
        ends = f"bus1={bus}.{'.'.join(numbers)}" if earthed else f"bus1={nodes[0]} bus2={nodes[1]}"
        engine.Text.Commands([f"New Fault.f phases={len(paths)} {ends} r=1e-4", "Solve"])
        expected = element_amps(engine, "Fault.f")[: len(paths)]
        assert settled(scene, paths, 15) == pytest.approx(expected, rel=0.02)


ADDITIONS = {
    "floating wye load": "New Load.n bus1=b.1.2.3.4 kv=12.47 kw=900",
    "open delta load": "New Load.n bus1=b.1.2.3 phases=2 conn=delta kv=12.47 kw=1500",
    "purely reactive load": "New Load.n bus1=b kv=12.47 kw=0 kvar=100",
    "opened load": "Open Load.b term=1",
    "opened conductor": "New Load.c bus1=b kv=12.47 kw=100\nOpen Line.two term=2 cond=2",
    "resistance earthing": "New Transformer.t buses=[b c.1.2.3.4] conns=[delta wye] kvs=[12.47 4.16]"
    " kvas=[2000 2000] wdg=2 rneut=5\nNew Load.c bus1=c.1 phases=1 kv=2.4 kw=100",
    "autotransformer": "New Autotrans.t buses=[b c] conns=[s w] kvs=[12.47 4.16] kvas=[2000 2000] xhx=3\n"
    "New Load.c bus1=c kv=4.16 kw=900",
    "regulator": "New Transformer.r phases=1 buses=[b.1 c.1] kvs=[7.2 7.2] kvas=[2000 2000] xhl=0.01\n"
    "New Regcontrol.r transformer=r winding=2 vreg=125 ptratio=60\n"
    "New Load.c bus1=c.1 phases=1 kv=7.2 kw=500",
    "series capacitor": "New Capacitor.s bus1=b bus2=c cuf=[500]\nNew Load.c bus1=c kv=12.47 kw=1000",
    "delta capacitor": "New Capacitor.s bus1=b conn=delta kvar=900 kv=12.47",
    "shunt reactor": "New Reactor.s bus1=b kvar=900 kv=12.47",
    "single-phase PV": "New PVSystem.s bus1=b.2 phases=1 kv=7.2 kva=300 pmpp=300",
    "three-phase PV": "New PVSystem.s bus1=b conn=delta kv=12.47 kva=900 pmpp=900",
    "loop": "New Line.three bus1=s bus2=b length=3 units=km r1=0.2 x1=0.4 r0=0.5 x0=1.3",
    "second source": "New Vsource.two bus1=b basekv=12.47 mvasc3=50 mvasc1=50",
    "neutral wire": "New Wiredata.w gmr=0.0244 diam=0.721 rac=0.306 runits=mi radunits=in gmrunits=ft\n"
    "New Linegeometry.g nconds=4 nphases=4 cond=1 wire=w x=-4 h=28 units=ft cond=2 wire=w x=-1.5 h=28\n"
    "~ cond=3 wire=w x=3 h=28 cond=4 wire=w x=0 h=24\n"
    "New Line.g bus1=b.1.2.3.0 bus2=c.1.2.3.4 geometry=g length=1 units=km\n"
    "New Load.c bus1=c.2.4 phases=1 kv=7.2 kw=500\nNew Reactor.g bus1=c.4 phases=1 r=10 x=0",
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_each_construction_matches_the_load_flow(tmp_path, name):
    (path := tmp_path / "feeder.dss").write_text(f"{TWO_BUS}{ADDITIONS[name]}\n")
    assert_matches_load_flow(site_of(path))


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("New Isource.test bus1=b amps=10", "isource.test: cannot be simulated"),
        ("New Fault.left bus1=b.1 r=100", "fault.left: cannot be simulated"),
        ("New Capacitor.tuned bus1=b kv=12.47 kvar=600 xl=10", "capacitor.tuned: .* Reactor"),
        ("New Load.back bus1=b kv=12.47 kw=-300", "load.back: .* negative power"),
        ("New Generator.small bus1=b.1 phases=1 kv=7.2 kw=50", "generator.small: .* three phases"),
        (
            "New PVSystem.two bus1=b.1.2 phases=2 kv=12.47 kva=50 pmpp=50",
            "pvsystem.two: .* one phase or three",
        ),
        ("New Generator.g bus1=b kv=12.47 kva=500 kw=100 xdpp=0", "generator.g: .* xdpp must be above zero"),
        (
            "New Load.c bus1=b kv=12.47 kw=9\nNew Line.c bus1=b bus2=s\xfcd",
            "save the feeder's files as UTF-8",
        ),
        ("Open Load.a term=1 cond=2", "load.a: .* some of its phases"),
        ("New Lien.x bus1=a", "Lien.* line: 7"),
        ("Clear", "defines no circuit"),
        (f"Set DefaultBaseFrequency=400\n{TWO_BUS}", "400 Hz"),
    ],
)
def test_what_cannot_be_simulated_is_named(tmp_path, addition, message):
    (path := tmp_path / "feeder.dss").write_text(f"{TWO_BUS}{addition}\n", encoding="latin-1")
    with pytest.raises(InputError, match=rf"feeder\.dss: .*{message}"):
        read_feeder(path)


def test_a_windows_file_with_reports_reads_alike_and_leaves_nothing(tmp_path, monkeypatch):
    (folder := tmp_path / "Netz Süd (2)").mkdir()
    monkeypatch.chdir(folder)
    text = TWO_BUS + "Solve\nShow voltages\nExport voltages\n"
    (folder / "Master.DSS").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "plain.dss").write_text(TWO_BUS)
    assert read_feeder(folder / "Master.DSS").volts == pytest.approx(
        read_feeder(tmp_path / "plain.dss").volts, rel=1e-4
    )
    assert [path.name for path in folder.iterdir()] == ["Master.DSS"]


def test_a_path_may_hold_quotes(tmp_path):
    (path := tmp_path / "Bob's 12\" (main).dss").write_text(TWO_BUS)
    assert "line.feeder" in read_feeder(path).links


def test_a_huge_file_is_refused(tmp_path):
    with (path := tmp_path / "huge.dss").open("wb") as file:
        file.truncate(1 << 31)
    with pytest.raises(InputError, match="64 MiB limit"):
        read_feeder(path)


def test_a_relay_on_a_neutral_is_refused(tmp_path):
    (path := tmp_path / "feeder.dss").write_text(TWO_BUS + "New Line.n phases=1 bus1=a.4 bus2=b.4\n")
    with pytest.raises(InputError, match="relay: carries no live phase"):
        site_of(path, relay="n")


def test_a_reduced_feeder_gives_the_whole_one_s_transient(tmp_path, monkeypatch):
    site = site_of(write_large_feeder(tmp_path / "large.dss", 24))

    def relay_amps(switched):
        scene = scene_of(site)
        if switched:
            CapacitorSwitching(kvar=span(600)).apply(scene, np.random.default_rng(0))
        return waves(scene, list(scene.currents.values()), 6)

    reduced, undisturbed = relay_amps(True), relay_amps(False)
    monkeypatch.setattr(nodal, "REDUCE_ABOVE_STATES", 10_000)
    whole = relay_amps(True)
    assert 0 < np.linalg.norm(reduced - whole) < 0.01 * np.linalg.norm(whole - undisturbed)
    monkeypatch.undo()
    assert_matches_load_flow(site)
