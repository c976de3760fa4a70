"""The scalogram paper's own images, as a baseline: denoised voltages under a continuous wavelet transform.

They need floats and the true onset, so they never reach a device. The wavelet and the image's size are ours.
"""

from functools import cache

import numpy as np
import pywt
from numpy.typing import NDArray

from hifrelay.codegen.features.scalogram import WAVELET
from hifrelay.host.recording import PHASE_VOLTAGES, Record

LEVELS = 2
MORLET = "cmor1.0-1.0"
ROWS, COLUMNS = 8, 16
HIGHEST_HZ = 1250
BEFORE_S, AFTER_S = 0.04, 0.052  # the part of a record that is transformed
SHOWN_S = (-0.006, 0.04)  # and the part that the columns cover
MEDIAN_OF_NOISE = 0.6745  # the median magnitude of a unit normal variable


def denoised(waves: NDArray[np.floating]) -> NDArray[np.floating]:
    """Shrinks the details of each row by Donoho and Johnstone's universal threshold."""
    length = waves.shape[-1]
    approximation, *details = pywt.wavedec(waves, WAVELET, level=LEVELS)
    noise = np.median(np.abs(details[-1]), axis=-1, keepdims=True) / MEDIAN_OF_NOISE
    threshold = noise * np.sqrt(2 * np.log(length))
    shrunk = [detail - np.clip(detail, -threshold, threshold) for detail in details]
    return pywt.waverec([approximation, *shrunk], WAVELET)[..., :length]


@cache
def _transform(rate_hz: float, line_hz: float) -> NDArray[np.complex64]:
    """[sample, pixel]. The transform is linear, so its answer to each impulse serves every record."""
    before = round(BEFORE_S * rate_hz)
    columns = before + np.rint(np.linspace(*SHOWN_S, COLUMNS) * rate_hz).astype(int)
    impulses = np.eye(before + round(AFTER_S * rate_hz))
    scales = pywt.frequency2scale(MORLET, np.geomspace(HIGHEST_HZ, line_hz, ROWS) / rate_hz)
    rows = [pywt.cwt(impulses, [scale], MORLET, method="fft")[0][0][:, columns] for scale in scales]
    return np.hstack(rows).astype(np.complex64)


def scalogram(record: Record) -> NDArray[np.float32]:
    """[row, column, phase], flattened. The last row is the line frequency. A quiet record gives its end."""
    recording = record.recording
    transform = _transform(recording.rate_hz, recording.line_hz)
    onset_s = min(record.truth.onset_s or np.inf, recording.duration_s - AFTER_S)
    first = round((onset_s - BEFORE_S) * recording.rate_hz)
    waves = np.array([recording.channels[role][first : first + len(transform)] for role in PHASE_VOLTAGES])
    healthy_v = waves[:, : round(2 * recording.rate_hz / recording.line_hz)].std(axis=1, keepdims=True)
    return np.abs(denoised(waves / healthy_v) @ transform).T.ravel()
