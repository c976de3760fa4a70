"""Runs recordings through a relay on the host, an emulator or a board."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import CheckError, InputError
from hifrelay.base.progress import track
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import Event, events_of
from hifrelay.host.reading import ReadOptions, Stretch, find_recordings, open_recording
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Scaler, Stimulus, required_roles

HOST = "host twin (the device's C, compiled for this computer)"

# Sees each piece of a file, with its decisions and the time of its stretch's first sample.
Observer = Callable[[Path, Stimulus, NDArray[np.void], float], None]


@dataclass
class Replayed:
    """One file. `verdict` is None if it could not be read, or was too short for one."""

    path: Path
    target: str
    events: list[Event] = field(default_factory=list)
    verdict: str | None = None
    duration_s: float = 0.0
    notes: list[str] = field(default_factory=list)
    error: str | None = None


class Replayer:
    """A context manager. With a `board` or `port`, events are the device's, checked against the host's."""

    def __init__(
        self,
        model: Model,
        settings: Settings | None = None,
        board: str | None = None,
        port: str | None = None,
        observer: Observer | None = None,
    ) -> None:
        if model.front_end is None:
            raise InputError("--model: was trained on a feature table, and reads no waveforms")
        self._model, self._settings, self._observer = model, settings, observer
        self._rate_hz, self._relay, self._stack = model.front_end.rate_hz, Relay(model), ExitStack()
        self._device = None
        if board or port:
            from hifrelay.hil.target import open_target

            self._device = self._stack.enter_context(open_target(model, board, port))

    def __enter__(self) -> "Replayer":
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.__exit__(*error)  # type: ignore[arg-type]

    def files(self, paths: Iterable[Path], options: ReadOptions) -> Iterator[Replayed]:
        """Searches folders, and goes on past a file that cannot be read."""
        options = replace(options, required=required_roles(self._model))
        found = find_recordings(list(paths))
        for path in track(found, "Replaying", len(found)) if len(found) > 1 else found:
            result = Replayed(path, self._device.description if self._device else HOST)
            try:
                with open_recording(path, options) as file:
                    for stretch in file.stretches:
                        self._stretch(stretch, result)
                    result.duration_s, result.notes = (
                        file.duration_s,
                        list(dict.fromkeys(file.notes + result.notes)),
                    )
            except InputError as error:
                result.error = str(error)
            except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
                result.error = f"{error.filename}: {error.strerror}"
            yield result

    def _stretch(self, stretch: Stretch, result: Replayed) -> None:
        file, chunks = stretch.file, stretch.chunks(self._rate_hz)
        first = next(chunks)
        head = Recording(dict(first), self._rate_hz, file.line_hz, str(file.path))
        scaler = Scaler(self._model, self._settings, head, file.peaks)
        result.notes += scaler.notes
        pieces: Iterable[Stimulus] = map(scaler.stimulus, chain([first], chunks))
        if self._device:
            whole = list(pieces)
            pieces = [replace(whole[0], frames=np.concatenate([piece.frames for piece in whole]))]
        running = self._relay.start(scaler.config)
        for piece in pieces:
            decisions = self._checked(piece, running.feed(piece.frames), result)
            events = events_of(decisions, piece, self._model)
            result.events += [replace(event, time_s=event.time_s + stretch.start_s) for event in events]
            if decisions["classified"].any():
                result.verdict = self._model.classes[decisions["verdict"][-1]]
            if self._observer:
                self._observer(result.path, piece, decisions, stretch.start_s)

    def _checked(self, stimulus: Stimulus, expected: NDArray[np.void], result: Replayed) -> NDArray[np.void]:
        if not self._device:
            return expected
        from hifrelay.hil.difference import find_difference

        decisions = self._device.run(stimulus)
        if difference := find_difference(expected, decisions, self._model):
            raise CheckError(f"{result.path}: {result.target} differs from the host at {difference}")
        return decisions
