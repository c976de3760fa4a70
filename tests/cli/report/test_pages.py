import hashlib

import numpy as np
import pytest

from hifrelay.cli.report import sections
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import save_model
from hifrelay.hil import tools
from hifrelay.host.writing import write_comtrade, write_csv
from hifrelay.train import reproduce
from tests.cli.report.reader import read_page
from tests.firmware.bench_rig import needs
from tests.hil.rig import feeder, rule_model, table_model

MARKUP = "<img src=x onerror=f()>$\\x$"


@pytest.fixture
def run(cli, tmp_path):
    def with_report(*arguments, model=None):
        if model:
            save_model(model, tmp_path / "model.json")
            arguments += ("--model", tmp_path / "model.json")
        done = cli(*arguments, "--report", tmp_path / "page.html")
        return done, read_page(tmp_path / "page.html")

    return with_report


@pytest.fixture
def unbuilt_images(monkeypatch, tmp_path):
    """Cross-compiling is slow, and the test of `hil` covers it."""
    (tmp_path / "hifrelay.bin").write_bytes(b"")
    monkeypatch.setattr(
        sections, "build_firmware", lambda _, board: Image(board, tmp_path, 65536, 32768, 900)
    )


@pytest.fixture
def listing(tmp_path):
    for name, fault_a in (("quiet", 0), ("arc", 30), ("missed", 0)):
        write_csv(feeder(0.3, fault_a, 0.1), tmp_path / f"{name}.csv")
    (tmp_path / "labels.csv").write_text("path,label\nquiet.csv,normal\narc.csv,hif\nmissed.csv,hif\n")
    return tmp_path / "labels.csv"


def test_evaluate(run, listing, unbuilt_images):
    done, page = run("evaluate", listing, "--json", model=rule_model())
    assert done.json["confusion"] == [[1, 0], [1, 1]]
    assert ["normal", "1", "0"] in page.rows and ["hif", "1", "1"] in page.rows
    assert ["STM32F405/407", "65,536 bytes, 12.5% of 512 KiB"] in [row[:2] for row in page.rows]
    wanted = (
        "66.67%",
        "ROC",
        "pickup: hif",
        "d5",
        "jrip: if change >",
        rule_model().hash,
        "hifrelay evaluate",
    )
    assert [words for words in wanted if words not in page.text] == []
    assert hashlib.sha256(listing.read_bytes()).hexdigest() in page.text
    assert page.drawings == 3


def test_a_table_model_with_markup_for_a_class(run, tmp_path, unbuilt_images):
    (tmp_path / "rows.csv").write_text(f"x0,class\n-3,normal\n-2,normal\n4,{MARKUP}\n5,{MARKUP}\n")
    _, page = run("evaluate", tmp_path / "rows.csv", model=table_model(1).replace(classes=("normal", MARKUP)))
    assert [MARKUP, "0", "2"] in page.rows and [f"jrip: if x0 > -1 then {MARKUP} (100%)"] in page.rows
    assert f"1.000  {MARKUP[:22]}" in page.text


def test_replay_of_many_files_is_bounded_and_draws_the_gravest(run, tmp_path, monkeypatch):
    monkeypatch.setattr("hifrelay.cli.commands.replay.DRAWN_RECORDS", 2)
    folder = tmp_path / "in"
    for number in range(4):
        write_comtrade(feeder(0.2), folder / f"a{number}.cfg")
    write_comtrade(feeder(25, 2500, 20.0, 20.1), folder / "z<b onclick=f()>.cfg")
    (folder / "bad<script>.csv").write_text("time,ia,ib,ic\n0,1,2,3\n0.001,1,<script>,3\n")
    done, page = run("replay", folder, model=rule_model())
    assert done.status == 2
    assert page.drawings == 3 and (tmp_path / "page.html").stat().st_size < 400_000
    assert "The gravest 2 of 5" in page.text and "trip: " in page.text and "'<script>'" in page.text
    assert page.rows[1][0].endswith("z<b onclick=f()>.cfg")
    pair = (folder / "a0.cfg").read_bytes() + (folder / "a0.dat").read_bytes()
    assert [str(folder / "a0.cfg"), hashlib.sha256(pair).hexdigest()] in page.rows


@pytest.mark.parametrize("seconds", [0.002, 0.03])
def test_replay_of_a_record_too_short_for_a_verdict(run, tmp_path, seconds):
    write_comtrade(feeder(seconds), tmp_path / "short.cfg")
    done, page = run("replay", tmp_path / "short.cfg", model=rule_model())
    assert done.status == 0 and "too short for the relay to arm" in page.text


def test_reproduce(run, monkeypatch):
    rows = [
        reproduce.Row("Table 3", "accuracy", 0.9875, 0.97, headline=True, ours_paper_features=0.4),
        reproduce.Row("Table 4", "latency_ms", 12.0, None, note="not run"),
    ]
    monkeypatch.setattr(reproduce, "reproduce", lambda *_: rows)
    _, page = run("reproduce", "hif-ensemble", "--seed", 77, "--per-class", 5)
    assert ["Table 3 *", "accuracy", "0.9875", "0.4000", "0.9700", ""] in page.rows and page.drawings == 1
    assert "--seed 77" in page.text and "not of the paper's size" in page.text
    assert "microgrid 1" in run("reproduce", "hif-ensemble")[1].text


def test_the_page_never_replaces_a_recording(cli, listing):
    recording = listing.with_name("arc.csv")
    before = recording.read_bytes()
    done = cli("replay", "--report", recording, listing.with_name("quiet.csv"))
    assert done.status == 2 and "--report" in done.err and recording.read_bytes() == before


@pytest.mark.slow
@needs(tools.NODE)
def test_hil(run, listing):
    done, page = run(
        "hil", listing, "--board", "pico", "--emulators", 1, "--limit", 2, "--json", model=rule_model()
    )
    assert ["Decisions", str(done.json["decisions"])] in page.rows and ["Mismatches", "0"] in page.rows
    assert (
        "rp2040js" in page.text and "Raspberry Pi Pico" in page.text and "Verdicts on 2 records" in page.text
    )


def test_thinning_keeps_a_one_sample_pulse():
    from hifrelay.cli.report.waveform import extremes

    wave = np.sin(np.arange(24001) / 76)
    wave[[12345, 24000]] = 5, -5
    kept = extremes(wave, 800)
    assert {12345, 24000} <= set(kept) and len(kept) <= 1600 and kept.max() == 24000


@pytest.mark.parametrize(("tone_hz", "band"), [(9000, 1), (2100, 3), (530, 5)])
def test_a_tone_shows_in_its_own_band_at_its_rms(tone_hz, band):
    from hifrelay.cli.report.waveform import band_levels

    levels = band_levels(np.sqrt(2) * np.sin(2 * np.pi * tone_hz * np.arange(4801) / 24000), 480)[:, 5]
    assert levels.argmax() == band - 1 and levels.max() == pytest.approx(1, rel=0.12)
