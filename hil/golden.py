"""The power-on self-test's vectors, with the host twin's answer to them."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.codegen.features import FrontEnd
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.codegen.templating import render
from hifrelay.hil import sample_coding
from hifrelay.host.relay import Relay

COUNTS_PER_CODE = 16


@dataclass(frozen=True)
class Segment:
    """Flash holds one line cycle of each condition, which the device repeats."""

    name: str
    frames: NDArray[np.int16]
    repeats: int

    @property
    def coded(self) -> bytes:
        return b"".join(block for _, block in sample_coding.blocks(self.frames))


def _scramble(count: int) -> NDArray[np.int64]:
    """Fixed 32-bit noise. A library's generator may change between releases, and the image must not."""
    return np.array([zlib.crc32(str(index**2).encode()) for index in range(count)])


def _waveform_segments(front_end: FrontEnd, line_hz: float) -> list[Segment]:
    """Load, then an arc and then a short circuit on phase a: enough to run every stage of the relay."""
    count = round(front_end.rate_hz / line_hz)
    angle = 2 * np.pi * np.arange(count) / count
    wave = np.sin(angle)
    arc = 40 * (np.maximum(wave - 0.3, 0) + np.minimum(wave + 0.5, 0)) + (_scramble(count) % 8 - 4) * (
        wave > 0.3
    )

    def cycle(added: NDArray[np.float64]) -> NDArray[np.int16]:
        codes = np.zeros((count, len(front_end.channels)))
        for column, role in enumerate(front_end.channels):
            if role[-1] in "abc":
                codes[:, column] = 120 * np.sin(angle - 2 * np.pi / 3 * "abc".index(role[-1]))
            if role in ("ia", "in"):
                codes[:, column] += added
        return np.rint(codes).astype(np.int16) * np.int16(COUNTS_PER_CODE)

    return [
        Segment("load", cycle(0 * wave), 4),
        Segment("arc", cycle(arc), 5),
        Segment("fault", cycle(1900 * wave), 3),
    ]


def golden_header(model: Model, settings: Settings) -> str:
    if model.front_end:
        segments = _waveform_segments(model.front_end, settings.inputs.line_hz or model.front_end.line_hz)
    else:
        rows = (_scramble(4 * len(model.features)) - 2**31).reshape(4, -1) >> np.array([[0], [8], [16], [24]])
        segments = [Segment("rows", rows.astype("<i4").view(np.int16), 1)]
    frames = np.concatenate([np.tile(segment.frames, (segment.repeats, 1)) for segment in segments])
    decisions = Relay(model).start(lower_settings(settings, model.front_end)).feed(frames)
    return render("golden_vectors.h.j2", segments=segments, crc=zlib.crc32(decisions.tobytes()))
