"""The device's C, compiled for this computer and run through cffi."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cffi import FFI
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.compiler import host_library
from hifrelay.codegen.layout import decision_dtype
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.host.stimulus import Stimulus

HOST_TWIN = "host twin (the device's C, compiled for this computer)"

_DECLARATIONS = """
bool hif_init(void *relay, const void *settings);
void hif_block(void *relay, bool blocked);
void hif_reset(void *relay);
size_t batch_state_bytes(void);
size_t batch_run(void *relay, const void *frames, size_t *count, void *out, size_t capacity);
void batch_classify(const void *rows, size_t count, void *votes, void *fired);
"""


@cache
def _ffi() -> FFI:
    ffi = FFI()
    ffi.cdef(_DECLARATIONS)
    return ffi


def _pointer(array: Any) -> Any:
    return _ffi().from_buffer(array)


class Relay:
    """A model's compiled library. `sources` replaces the generated C, to test a modified library."""

    def __init__(self, model: Model, sources: Mapping[str, str] | None = None) -> None:
        self.model = model
        self.dtype = decision_dtype(model)
        batch = Path(__file__).with_name("batch.c").read_text()
        self.library: Any = _ffi().dlopen(
            str(host_library({**(sources or library_sources(model)), "batch.c": batch}))
        )

    def start(self, config: np.void) -> "RunningRelay":
        return RunningRelay(self, config)

    def run(self, stimulus: Stimulus) -> NDArray[np.void]:
        """Every `hif_decision` on one record, from a fresh start."""
        return self.start(stimulus.config).feed(stimulus.frames)

    def classify(self, features: NDArray[np.integer]) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
        """The votes, and the rule that each member used, for rows of integer features."""
        rows = np.ascontiguousarray(features, self.dtype["features"].base)
        if rows.ndim != 2 or rows.shape[1] != len(self.model.features) or not np.array_equal(rows, features):
            raise InputError(f"features: expected rows of {len(self.model.features)} {rows.dtype} values")
        votes = np.zeros(len(rows), self.dtype["votes"])
        fired = np.zeros(len(rows), self.dtype["fired"])
        self.library.batch_classify(_pointer(rows), len(rows), _pointer(votes), _pointer(fired))
        return votes, fired


class RunningRelay:
    """One `hif_relay`. Its decisions do not depend on how the frames are split across `feed` calls."""

    def __init__(self, relay: Relay, config: np.void) -> None:
        self._relay = relay
        self._state = _pointer(np.zeros(relay.library.batch_state_bytes() // 8 + 1, np.uint64))
        if not relay.library.hif_init(self._state, _pointer(np.array(config))):
            raise InputError("the relay's settings are out of range")

    def feed(self, frames: NDArray[np.int16]) -> NDArray[np.void]:
        channels = self._relay.model.channels
        if frames.dtype != np.int16 or frames.ndim != 2 or frames.shape[1] != channels:
            raise InputError(
                f"frames: expected int16 of shape (n, {channels}), got {frames.dtype} {frames.shape}"
            )
        frames = np.ascontiguousarray(frames)
        pieces = []
        while True:
            out = np.empty(len(frames) // 128 + 256, self._relay.dtype)
            count = _ffi().new("size_t *", len(frames))
            made = self._relay.library.batch_run(
                self._state, _pointer(frames), count, _pointer(out), len(out)
            )
            pieces.append(out[:made])
            frames = frames[count[0] :]
            if not len(frames):
                return np.concatenate(pieces)

    def block(self, blocked: bool = True) -> None:
        self._relay.library.hif_block(self._state, blocked)

    def reset(self) -> None:
        self._relay.library.hif_reset(self._state)
