import numpy as np
import pytest
from scipy.io import savemat

from hifrelay.base.errors import InputError
from hifrelay.host.reading import ReadOptions, read_recording
from tests.host.reading.waves import load, phases

TIMES = np.arange(400) / 4000
WAVE = load(TIMES, 60)
LAYOUTS = {
    "vectors": {"ia": WAVE[0], "ib": WAVE[1][:, None], "ic": WAVE[2], "time": TIMES},
    "rate": {"Ia": WAVE[0], "Ib": WAVE[1], "Ic": WAVE[2], "Fs": 4000, "note": "text"},
    "matrix": {"tout": TIMES, "Iabc": WAVE.T},
    "rows": {"dt": 1 / 4000, "current": WAVE},
    "headings": {"data": np.vstack([TIMES, WAVE]).T, "names": np.array(["time", "ia", "ib", "ic"])},
}


def check(path, options=None):
    recording = read_recording(path, ReadOptions(options))
    assert (recording.rate_hz, recording.line_hz) == (4000, 60)
    np.testing.assert_allclose(phases(recording), WAVE, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    np.savez(tmp_path / "a.npz", **LAYOUTS[layout])
    savemat(tmp_path / "a.mat", LAYOUTS[layout])
    check(tmp_path / "a.npz")
    check(tmp_path / "a.mat")


def test_simulink_structure_with_time(tmp_path):
    savemat(tmp_path / "a.mat", {"Scope": {"time": TIMES, "signals": {"values": WAVE.T, "label": "Iabc"}}})
    check(tmp_path / "a.mat")


def test_simulink_to_file_matrix(tmp_path):
    savemat(tmp_path / "a.mat", {"ans": np.vstack([TIMES, WAVE])})
    check(tmp_path / "a.mat", "ia=2,ib=3,ic=4")


def test_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", ia=np.array([{}], object))
    with pytest.raises(InputError, match="plain arrays"):
        read_recording(tmp_path / "a.npz")


def test_a_mat_file_with_an_unknown_kind_of_array_is_refused(tmp_path):
    savemat(path := tmp_path / "a.mat", LAYOUTS["rate"])
    data = bytearray(path.read_bytes())
    data[144] = 99  # the first array's class, after the file's header and two tags
    path.write_bytes(data)
    with pytest.raises(InputError, match="not a readable MAT-file"):
        read_recording(path)


def test_arrays_of_unequal_length_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", time=TIMES, ia=WAVE[0], ib=WAVE[1], ic=WAVE[2, :-1])
    with pytest.raises(InputError, match="no channel is clearly ic"):
        read_recording(tmp_path / "a.npz")
