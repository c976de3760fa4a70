import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.reading import LabelList, find_recordings, is_label_list
from hifrelay.host.recording import Truth
from tests.host.reading.waves import comtrade_pair, counts_at, csv_text, load, saved

TIMES = np.arange(400) / 4000
LIST = "path,label,group,onset_s\nbay 1/a2.csv,tree contact,g1,0.05\nrecord.cfg,正常,,\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bay 1").mkdir()
    for name in ("a2.csv", "a10.TXT"):
        saved(tmp_path / "bay 1", csv_text(TIMES, load(TIMES)), name)
    comtrade_pair(tmp_path, counts_at(TIMES))
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        LIST.replace(",", ";").replace("0.05", "0,05").replace("/", "\\"),
        "\ufeffEvents of 2024,,,\r\n,,,\r\n"
        + LIST.replace("path,label", " Path , LABEL ").replace("\n", "\r\n\r\n"),
        LIST.replace(",", "\t").replace("\t\t\n", "\n"),
    ],
)
def test_a_list_however_it_was_saved(folder, text):
    path = saved(folder, text, "labels.csv")
    records = LabelList(path)
    assert is_label_list(path)
    assert [record.truth for record in records] == [Truth("tree contact", "g1", onset_s=0.05), Truth("正常")]
    assert [record.recording.name for record in records[::-1]] == ["record", "a2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\nnone.csv,a\n", "line 2: path: no such file"),
        ("path,label\n~old.csv,a\n", "line 2: path: no such file"),
        pytest.param(f"path,label\n{'x' * 300},a\n", "line 2: path: no such file", id="long name"),
        ("path,label\nrecord.cfg,\n", "line 2: label: is empty"),
        ("path,label\nrecord.cfg,a\n./record.cfg,b\n", "line 3: path: .* already on line 2"),
        ("path,label\nrecord.cfg,a,b\nbay 1/a2.csv,a\n", "line 2: more fields"),
        ("path,label,onset_s\nrecord.cfg,a,soon\n", "line 2: onset_s"),
        ("path,label,onset_s\nrecord.cfg,a,7\n", "onset_s: 7 s is outside"),
        ("record.cfg,a\n", "header path,label"),
        ("path,label\n", "lists no recordings"),
    ],
)
def test_a_bad_list(folder, text, message):
    with pytest.raises(InputError, match=f"labels.csv: .*{message}"):
        list(LabelList(saved(folder, text, "labels.csv")))


def test_a_name_may_start_like_a_comment(folder):
    (folder / "bay 1/a2.csv").rename(folder / "#1.csv")
    records = LabelList(
        saved(folder, "path,label\n# checked, twice\n#1.csv,HIF\nrecord.cfg,hif\n", "labels.csv")
    )
    assert ([path.name for path in records.paths], records.truths) == (
        ["#1.csv", "record.cfg"],
        [Truth("hif")] * 2,
    )


@pytest.mark.parametrize(
    ("first", "second", "label"),
    [
        ("Load switching", "LOAD_SWITCHING", "load_switching"),
        ("Normal.", "normal", "normal"),
        ("Tree contact", "tree_contact", "Tree contact"),
    ],
)
def test_spellings_of_a_class_are_one_and_the_relays_own_wins(folder, first, second, label):
    listed = saved(folder, f"path,label\nbay 1/a2.csv,{first}\nrecord.cfg,{second}\n", "labels.csv")
    assert LabelList(listed).truths == [Truth(label)] * 2


def test_spellings_of_a_group_stay_in_one_fold(folder):
    listed = saved(folder, "path,label,group\nbay 1/a2.csv,a,Storm\nrecord.cfg,b,storm\n", "labels.csv")
    assert [truth.group for truth in LabelList(listed).truths] == ["Storm", "Storm"]


def test_an_onset_picks_the_part_of_a_broken_record(tmp_path):
    times = np.r_[TIMES, 1 + TIMES[:200]]
    saved(tmp_path, csv_text(times, load(times)))
    record = LabelList(saved(tmp_path, "path,label,onset_s\nwave.csv,a,1.04\n", "labels.csv"))[0]
    assert (record.recording.samples, record.truth.onset_s) == (200, pytest.approx(0.04))


def test_folders(folder):
    for name, text in {
        "labels.csv": LIST,
        "notes.txt": "Bay 1 tripped.",
        "record.hdr": "1",
        "._a.csv": "",
        "bad.csv": "?",
    }.items():
        saved(folder, text, name)
    found = find_recordings([folder, folder / "record.dat", folder / "absent.csv"])
    names = ["bad.csv", "record.cfg", "bay 1/a2.csv", "bay 1/a10.TXT", "absent.csv"]
    assert found == [folder / name for name in names]
    assert not is_label_list(folder / "bay 1" / "a2.csv") and not is_label_list(folder)


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="holds no recordings"):
        find_recordings([tmp_path])
