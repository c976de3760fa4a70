import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.library import library_sources
from hifrelay.hil.case import load_case, save_case
from hifrelay.hil.comparison import compare
from hifrelay.hil.difference import Difference, find_difference
from hifrelay.hil.firmware import application_sources
from hifrelay.hil.junit import errors_as_junit, write_junit
from hifrelay.hil.target import HostTarget, open_target
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.host.writing import write_csv
from tests.hil.rig import adc_frames, compile_application, feeder, rule_model


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_csv(feeder(0.3), folder / "quiet.csv")
    write_csv(feeder(0.6, fault_a=30), folder / "arc.csv")
    (folder / "list.csv").write_text("path,label\nquiet.csv,normal\narc.csv,hif\n")
    return folder / "list.csv"


@pytest.fixture
def hil(cli, model_file, tmp_path):
    def run(data, port, *more):
        junit = tmp_path / "junit.xml"
        options = (
            "--board",
            "pico",
            "--port",
            port,
            "--model",
            model_file,
            "--junit",
            junit,
            "--case-dir",
            tmp_path,
        )
        return cli("hil", data, *options, *more), ElementTree.parse(junit).getroot()[0]

    return run


def test_a_sound_device_passes(hil, start_device, listing):
    url = start_device().url
    done, suite = hil(listing, url, "--json")
    summary = done.json
    assert (done.status, summary["records"], summary["mismatches"], summary["case"]) == (0, 2, 0, None)
    assert summary["decisions"] == pytest.approx(0.9 * 100, abs=3)
    assert summary["host_accuracy"] == summary["device_accuracy"] == 1
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("3", "0", "0")
    assert re.search(r"Records\s+1\s", hil(listing, url, "--limit", 1)[0].out)


def test_one_altered_threshold_is_caught_and_its_case_replays(hil, start_device, model, listing, tmp_path):
    # The threshold moves from 8 A to 32 A. The golden vectors' changes lie under and over both.
    altered = library_sources(rule_model(threshold=80))["hif_classifier.c"]
    sources = application_sources(model, "pico") | {"hif_classifier.c": altered}
    url = start_device(compile_application(sources, tmp_path)).url
    done, suite = hil(listing, url, "--json")
    summary = done.json
    assert (done.status, summary["model_hash"]) == (1, model.hash)
    assert summary["first_mismatch"]["field"] == "votes[normal]"
    assert (summary["host_accuracy"], summary["device_accuracy"]) == (1, 0.5)
    assert "votes[normal] is 0 on the host and 32768 on the device" in done.err
    assert "votes[normal]" in suite[2].find("failure").get("message")
    assert suite[1].find("failure") is None

    replayed = hil(summary["case"], url, "--json")[0]
    assert (replayed.status, replayed.json["first_mismatch"]["frame"]) == (
        1,
        summary["first_mismatch"]["frame"],
    )
    assert hil(summary["case"], start_device().url)[0].status == 0

    unsaved = hil(summary["case"], url, "--case-dir", listing)[0]
    assert unsaved.status == 1
    assert re.search("on the device.*; the case could not be saved", unsaved.err)


def test_one_altered_tap_is_caught_by_comparison_and_by_the_self_test(
    hil, start_device, model, listing, tmp_path
):
    sources = application_sources(model, "pico")
    sources["hif_bank.c"], count = re.subn(
        r"(high =\s+-?)(\d+)", lambda found: f"{found[1]}{int(found[2]) + 1}", sources["hif_bank.c"]
    )
    assert count == 1
    device = start_device(compile_application(sources, tmp_path), adc=adc_frames(feeder(), 1500))
    done, suite = hil(listing, device.url, "--json")
    assert (done.status, done.json["self_test_passed"]) == (1, False)
    assert re.fullmatch(r"features\[\w+_d\d\]", done.json["first_mismatch"]["field"])
    assert suite[0].find("failure") is not None
    assert device.pins == [(0, 0)]


def test_a_broken_run_replaces_the_junit_file_with_an_error(hil, listing, tmp_path):
    done, suite = hil(listing, tmp_path / "ttyUSB9")
    assert (done.status, suite.get("errors")) == (2, "1")
    assert "cannot open the port" in done.err


def test_a_change_to_any_byte_is_found(model):
    host = Relay(model).run(prepare(feeder(0.05), model))
    assert find_difference(host, host.copy(), model) is None
    fields = set()
    for byte in range(host.itemsize):
        device = host.copy()
        device.view(np.uint8)[2 * host.itemsize + byte] ^= 1
        difference = find_difference(host, device, model)
        assert (difference.mismatches, difference.decision) == (1, 2)
        fields.add(difference.field)
    assert {
        "frame",
        "features[change]",
        "votes[hif]",
        "fired[jrip]",
        "events[5].level",
        "percent[2]",
    } <= fields
    assert find_difference(host, host[:-2], model).mismatches == 2
    assert find_difference(host[:0], host, model).field == "the number of decisions"


def test_latency_counts_from_the_true_onset(model):
    records = [Record(feeder(fault_a=2500), Truth("hif", onset_s=0.2)), Record(feeder(), Truth("normal"))]
    decisions = Relay(model).run(prepare(records[0].recording, model))
    trip_ms = decisions["frame"][decisions["outputs"] & 1 > 0][0] / 24 - 200
    summary = compare(model, records, [HostTarget(model), HostTarget(model)]).summary()
    assert summary["trip_latency_ms"] == pytest.approx({"records": 1, "median": trip_ms, "worst": trip_ms})
    assert summary["device_step_us"] is None


def test_comparing_nothing_is_no_pass(model):
    with open_target(model) as target, pytest.raises(InputError, match="nothing was compared"):
        compare(model, [Record(feeder(0.001), Truth("normal"))], [target])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2, "extra": 1}, "version: 2 is newer"),
        ({"model_hash": "ab" * 32}, "the case is for model abab"),
        ({"frames": "AAAA"}, "frames: not a whole number"),
        ({"settings": "AAAA"}, "settings: "),
    ],
)
def test_a_bad_case_is_refused(model, tmp_path, change, message):
    path = save_case(prepare(feeder(0.01), model), Difference(1, 0, 240, "frame", 1, 2), model, tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_case(path, model)


def test_the_pytest_fixture_runs_a_users_test_on_a_port(start_device, model_file, listing, tmp_path):
    (tmp_path / "test_user.py").write_text(
        "def test_alarm(hif_relay):\n"
        "    assert 'on port' in hif_relay.target.description\n"
        f"    events = hif_relay.events({str(listing.with_name('arc.csv'))!r})\n"
        "    assert 'alarm' in [event.level for event in events]\n"
    )
    options = [
        "-p",
        "hifrelay.hil.pytest_plugin",
        f"--hif-model={model_file}",
        f"--hif-port={start_device().url}",
    ]
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "1 passed" in done.stdout, done.stdout + done.stderr


def test_the_plugin_is_light_to_import():
    code = "import sys, hifrelay.hil.pytest_plugin; print({'numpy', 'pydantic', 'serial'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_ctrl_c_leaves_no_earlier_pass_in_the_junit_file(tmp_path):
    (tmp_path / "hil.xml").write_text("an earlier pass")
    with pytest.raises(KeyboardInterrupt), errors_as_junit(tmp_path / "hil.xml"):
        assert "did not finish" in (tmp_path / "hil.xml").read_text()
        raise KeyboardInterrupt
    assert '<error message="interrupted"' in (tmp_path / "hil.xml").read_text()


def test_any_record_name_stays_text_in_the_junit_file(model, tmp_path):
    records = [Record(feeder(0.05, name='<a b="&">]]>é\x00\n\ufffe\udc80'), Truth("normal"))]
    write_junit(compare(model, records, [HostTarget(model)]), tmp_path / "hil.xml")
    name = ElementTree.parse(tmp_path / "hil.xml").getroot()[0][1].get("name")
    assert name == '1 <a b="&">]]>é' + "\N{REPLACEMENT CHARACTER}" * 4
