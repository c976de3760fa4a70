import numpy as np
import pytest

from tests.host.reading.waves import csv_text, load, saved

TIMES = np.arange(800) / 4000


def test_json(cli, tmp_path):
    report = cli("inspect", saved(tmp_path, csv_text(TIMES, load(TIMES, 60))), "--json").json
    assert (report["samples"], report["rate_hz"], report["line_hz"], report["problems"]) == (
        800,
        4000,
        60,
        [],
    )
    assert [(c["name"], c["role"], c["unit"]) for c in report["channels"]] == [
        (r, r, "A") for r in ("ia", "ib", "ic")
    ]
    assert report["channels"][0]["rms"] == pytest.approx(300 / 2**0.5, rel=1e-5)


def test_two_circuits_are_listed_and_neither_is_chosen(cli, tmp_path):
    header = "time,[b]F1 Ia,[b]F1 Ib,[b]F1 Ic,F2 Ia,F2 Ib,F2 Ic"
    path = saved(tmp_path, csv_text(TIMES, np.vstack([load(TIMES)] * 2), header))
    assert {channel["role"] for channel in cli("inspect", path, "--json").json["channels"]} == {None}
    shown = cli("inspect", path)
    assert shown.status == 0
    assert "--channels ia=5,ib=6,ic=7" in shown.out and "[b]F1 Ia" in shown.out


@pytest.mark.parametrize("name", ["a.csv", "a.cfg", "a.cff", "a.dat", "a.mat", "a.npz", "a.xlsx"])
@pytest.mark.parametrize(
    "content",
    [None, b"", b"hello\nworld\n", np.random.default_rng(0).bytes(5000)],
    ids=["absent", "empty", "prose", "noise"],
)
def test_what_is_no_recording_gets_one_line(cli, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = cli("inspect", tmp_path / name)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert name in result.err
