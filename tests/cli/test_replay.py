import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from hifrelay.codegen.model import save_model
from hifrelay.hil import target, tools
from hifrelay.host.events import events_of
from hifrelay.host.reading import read_recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.host.writing import write_comtrade, write_csv
from tests.firmware.bench_rig import needs
from tests.hil.rig import feeder, rule_model
from tests.host.reading.waves import csv_text, load, saved


@pytest.fixture
def replay(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    save_model(rule_model(), path)
    return lambda *arguments: cli("replay", *arguments, "--model", path)


def trips_s(result):
    return [event["time_s"] for event in result["events"] if event["level"] == "trip"]


def test_a_folder_goes_on_past_bad_files_and_lists_them(replay, tmp_path):
    for name, fault_a in (("r1", 0), ("r2", 0), ("deep/r10", 2500)):
        write_comtrade(feeder(0.3, fault_a, 0.15), tmp_path / f"{name}.cfg")
    (tmp_path / "r2.dat").write_bytes((tmp_path / "r2.dat").read_bytes()[:-3])
    (tmp_path / "r3.npz").write_bytes(b"PK")
    (tmp_path / "r4.csv").symlink_to("nowhere")
    (tmp_path / "r5.cff").write_bytes(b"")
    (tmp_path / "notes.txt").write_text("Site visit on Tuesday.")
    done = replay(tmp_path, "--json")
    by_name = {result["path"].removeprefix(f"{tmp_path}/"): result for result in done.json}
    assert [name for name, result in by_name.items() if result["error"]] == [
        "r2.cfg",
        "r3.npz",
        "r4.csv",
        "r5.cff",
    ]
    assert by_name["r1.cfg"]["events"] == [] and 0.15 < trips_s(by_name["deep/r10.cfg"])[0] < 0.2
    assert done.status == 2 and "r2.dat" in done.err and "4 of 6 files" in done.err


def test_a_long_file_in_pieces_gives_the_events_of_the_whole(replay, tmp_path):
    write_comtrade(feeder(23, 30, 10.8, 22), tmp_path / "long.cfg")  # a piece is 10.9 s
    stimulus = prepare(read_recording(tmp_path / "long.cfg"), rule_model())
    expected = events_of(Relay(rule_model()).run(stimulus), stimulus, rule_model())
    found = replay(tmp_path / "long.cfg", "--json").json[0]["events"]
    assert expected and [(e["time_s"], e["level"]) for e in found] == [(e.time_s, e.level) for e in expected]


def test_times_after_a_pause_count_from_the_files_first_sample(replay, tmp_path):
    times = np.r_[np.arange(800), 20_000 + np.arange(1600)] / 4000
    waves = load(times + 0.003 * (times > 1)) * np.where(times > 5.2, 15, 1)
    (result,) = replay(saved(tmp_path, csv_text(times + 100, waves)), "--json").json
    assert min(event["time_s"] for event in result["events"]) > 5.2 and trips_s(result)[0] < 5.26


def test_secondary_amps_get_a_note_and_a_ratio_mends_them(replay, tmp_path):
    primary = feeder(0.3, 2500, 0.15)
    write_csv(primary, tmp_path / "primary.csv")
    secondary = {role: wave / 80 for role, wave in primary.channels.items()}
    write_csv(replace(primary, channels=secondary), tmp_path / "secondary.csv")
    assert "ct=400/5" in replay(tmp_path / "secondary.csv").err
    mended = replay(tmp_path / "secondary.csv", "--channels", "ct=400/5", "--json")
    assert "ct=" not in mended.err
    assert trips_s(mended.json[0]) == trips_s(replay(tmp_path / "primary.csv", "--json").json[0]) != []
    assert "ct=400/0 is not a ratio" in replay(tmp_path / "secondary.csv", "--channels", "ct=400/0").err


def test_scaling_never_clips_silently(replay, tmp_path):
    write_csv(feeder(0.3, 9000, 0.15), tmp_path / "fault.csv")
    (tmp_path / "relay.toml").write_text("[inputs]\nfull_scale_a = 2000\n")
    assert "scaled for a range of 24000 A" in replay(tmp_path / "fault.csv").err
    assert "clipped" in replay(tmp_path / "fault.csv", "--settings", tmp_path / "relay.toml").err


def test_a_device_that_differs_fails_the_replay(replay, tmp_path, monkeypatch):
    @contextmanager
    def wrong_device(model, board, port):
        device = target.HostTarget(model)
        run = device.run
        device.run = lambda stimulus: run(replace(stimulus, frames=stimulus.frames // 2))
        yield device

    monkeypatch.setattr(target, "open_target", wrong_device)
    write_csv(feeder(0.3), tmp_path / "quiet.csv")
    done = replay(tmp_path / "quiet.csv", "--board", "pico", "--json")
    assert done.status == 1 and done.json[0]["mismatches"] > 0 and "differs from the host" in done.err


def test_replay_loads_no_heavy_package_and_survives_an_ascii_terminal(tmp_path):
    write_comtrade(feeder(0.2), tmp_path / "Süd.cfg")
    save_model(rule_model(), tmp_path / "model.json")
    program = (
        "import atexit, sys; from hifrelay.cli.main import main; sys.stdout.reconfigure(encoding='ascii');"
        "heavy = {'scipy', 'numba', 'sklearn', 'matplotlib', 'pandas'};"
        "atexit.register(lambda: print(heavy & {*sys.modules}));"
        "main(['replay', '.', '--model', 'model.json'])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "S\\xfcd.cfg" in done.stdout and done.stdout.endswith("set()\n")


@pytest.mark.slow
@needs(tools.NODE)
def test_real_records_give_the_hosts_events_on_the_pico(cli, public_data):
    files = [
        public_data / "field-events/tree-contact/BAY09_0001_20190110_112137_621.CFG",
        public_data / "ieee123-atp/IEEE123_PV_L1C1B5HIF.csv",
    ]
    host, device = cli("replay", *files, "--json"), cli("replay", *files, "--board", "pico", "--json")
    assert device.status == 0 and "rp2040js" in device.json[0]["target"]
    assert [each["events"] for each in device.json] == [each["events"] for each in host.json]
    assert all(each["decisions"] and not each["mismatches"] for each in device.json)
