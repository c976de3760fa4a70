"""Data sets, and the command that writes them."""

import json
import zipfile

import comtrade
import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from tests.sim.rig import TWO_BUS


@pytest.fixture(scope="module")
def simulation():
    return Simulation(load_study("field", per_class=1, duration_s=0.35, sensor={"voltages": True}))


@pytest.fixture(scope="module")
def written(simulation, tmp_path_factory):
    path = tmp_path_factory.mktemp("sim") / "field.hifdata"
    write_dataset(path, simulation.study, simulation)
    return path


def test_a_data_set_returns_what_was_simulated(simulation, written):
    dataset = DataSet(written)
    assert dataset.study == simulation.study
    for read, made in zip(dataset, simulation, strict=True):
        assert read.truth == made.truth
        np.testing.assert_equal(read.recording.channels, made.recording.channels)


def test_the_file_reads_as_its_page_describes(simulation, written):
    with zipfile.ZipFile(written) as archive:
        entry = json.loads(archive.read("index.json"))["records"][3]
        counts = np.frombuffer(archive.read("records/0000003.int16"), "<i2").reshape(-1, entry["samples"])
    for row, (role, full_scale) in zip(counts, entry["full_scale"].items(), strict=True):
        assert row * full_scale / 32768 == pytest.approx(simulation[3].recording.channels[role], rel=1e-6)


def test_a_record_does_not_depend_on_the_count_of_records_but_does_on_the_seed():
    def second_hif(**changes):
        simulation = Simulation(load_study("microgrid", **changes))
        return simulation[len(simulation.classes) + simulation.classes.index("hif")].recording.channels["ia"]

    np.testing.assert_array_equal(second_hif(per_class=2), second_hif(only=["hif"]))
    assert (second_hif(seed=2) != second_hif()).any()


def test_damaged_and_newer_files_are_refused(written, tmp_path):
    content, path = written.read_bytes(), tmp_path / "bad.hifdata"
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="not a whole data set"):
        DataSet(path)
    path.write_bytes(content[:500] + bytes([content[500] ^ 1]) + content[501:])
    with pytest.raises(InputError, match="is damaged"):
        DataSet(path)[0]
    method = content.rindex(b"PK\x01\x02") + 10  # how the index is compressed
    path.write_bytes(content[:method] + b"\x63" + content[method + 1 :])
    with pytest.raises(InputError, match="is damaged"):
        DataSet(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("index.json", '{"format": "hifrelay data set", "version": 2}')
    with pytest.raises(InputError, match="version 2"):
        DataSet(path)


def test_a_failed_run_leaves_the_old_file(simulation, tmp_path):
    def failing():
        yield simulation[0]
        raise InputError("diverged")

    (path := tmp_path / "old.hifdata").write_text("old")
    with pytest.raises(InputError):
        write_dataset(path, simulation.study, failing())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_another_library_reads_the_comtrade_export(cli, tmp_path):
    out, folder = tmp_path / "set.hifdata", tmp_path / "files"
    result = cli("simulate", "microgrid", "--per-class", 1, "--out", out, "--comtrade", folder, "--json")
    assert result.json["records"] == 8
    rows = (folder / "labels.csv").read_text().splitlines()[1:]
    for row, record in zip(rows, DataSet(out), strict=True):
        name, label = row.split(",")
        theirs = comtrade.load(str(folder / name))
        assert (label, theirs.frequency) == (record.truth.label, 50)
        assert theirs.trigger_time == pytest.approx(record.truth.onset_s or 0, abs=1e-6)
        ours = np.array(list(record.recording.channels.values()))
        assert np.abs(np.array(theirs.analog) - ours).max() < 900 / 32768


def test_the_command_explains_a_feeder_given_as_a_study_and_a_clipped_load(cli, tmp_path):
    (tmp_path / "mine.dss").write_text(TWO_BUS)
    result = cli("simulate", tmp_path / "mine.dss", "--out", tmp_path / "out")
    assert (result.status, "is a feeder, not a study" in result.err) == (2, True)
    (tmp_path / "mine.toml").write_text('extends = "microgrid"\nper_class = 1\n[sensor]\nfull_scale_a = 5')
    assert "clips the ADC in 8 of 8" in cli("simulate", tmp_path / "mine.toml", "--out", tmp_path / "out").err


def test_an_export_replaces_an_earlier_one_but_not_the_user_s_list(cli, tmp_path):
    out, listing = tmp_path / "set.hifdata", tmp_path / "labels.csv"
    command = (
        "simulate",
        "microgrid",
        "--only",
        "quiet",
        "--per-class",
        1,
        "--out",
        out,
        "--comtrade",
        tmp_path,
    )
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    out.unlink()
    listing.write_text(mine := "path,label\nnormal-00000.cfg,tree contact\n")
    assert (cli(*command).status, listing.read_text(), out.exists()) == (2, mine, False)


def test_the_data_set_does_not_replace_its_feeder(cli, tmp_path):
    (feeder := tmp_path / "mine.dss").write_text(TWO_BUS)
    study = 'extends = "microgrid"\nper_class = 1\nfeeders = [{ file = "mine.dss", relay = "feeder" }]'
    (tmp_path / "mine.toml").write_text(study)
    assert (cli("simulate", tmp_path / "mine.toml", "--out", feeder).status, feeder.read_text()) == (
        2,
        TWO_BUS,
    )


def simulated_bytes(cli, path, *options):
    assert cli("simulate", "field", "--per-class", 3, "--out", path, *options).status == 0
    return path.read_bytes()


@pytest.mark.slow
def test_any_count_of_workers_writes_the_same_file(cli, tmp_path):
    alone, together = (simulated_bytes(cli, tmp_path / "out", "--workers", count) for count in (1, 3))
    assert alone == together


@pytest.mark.slow
def test_a_dask_cluster_writes_the_same_file(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        there = simulated_bytes(cli, tmp_path / "out", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert there == simulated_bytes(cli, tmp_path / "out", "--workers", 1)
