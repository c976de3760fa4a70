"""Runs recordings through a relay on the host, an emulator or a board."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.api.trace import Trace, Tracer, unwrapped_frames
from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import Event, name_event
from hifrelay.host.reading import ReadOptions, RecordingFile, Stretch, find_recordings, open_recording
from hifrelay.host.recording import Recording
from hifrelay.host.relay import HOST_TWIN, Relay
from hifrelay.host.stimulus import Scaler, Stimulus, required_roles


@dataclass
class Replayed:
    """One file. `verdict` is None if it could not be read, or was too short for one."""

    path: Path
    target: str
    events: list[Event] = field(default_factory=list)
    verdict: str | None = None
    duration_s: float = 0.0
    decisions: int = 0
    mismatches: int = 0  # decisions in which the device differs from the host
    first_mismatch: str | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    trace: Trace | None = None

    def summary(self) -> dict[str, Any]:
        """What `hifrelay replay --json` prints."""
        plain = asdict(replace(self, trace=None)) | {"path": str(self.path)}
        del plain["trace"]
        return plain


_last_relay: list[Relay] = []


def _relay_for(model: Model) -> Relay:
    """Generating the C takes longer than most records do, so calls in a loop share it."""
    relay = next((kept for kept in _last_relay if kept.model.hash == model.hash), None) or Relay(model)
    _last_relay[:] = [relay]
    return relay


class Replayer:
    """A context manager. With a `board` or `port`, events are the device's, checked against the host's."""

    def __init__(
        self,
        model: Model,
        settings: Settings | None = None,
        board: str | None = None,
        port: str | None = None,
    ) -> None:
        if model.front_end is None:
            raise InputError("--model: was trained on a feature table, and reads no waveforms")
        self._model, self._settings = model, settings
        self._rate_hz, self._relay, self._stack = model.front_end.rate_hz, _relay_for(model), ExitStack()
        self._device = None
        if board or port:
            from hifrelay.hil.target import open_target

            self._device = self._stack.enter_context(open_target(model, board, port))
        self.target = self._device.description if self._device else HOST_TWIN

    def __enter__(self) -> "Replayer":
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def files(self, paths: Iterable[Path | str], options: ReadOptions, traces: int = 0) -> list[Replayed]:
        """Searches folders, and goes on past a bad file. The `traces` gravest results keep a trace."""
        options = replace(options, required=required_roles(self._model))
        found = find_recordings(paths)
        results, traced = [], []
        for path in track(found, "Replaying", len(found)) if len(found) > 1 else found:
            try:
                with open_recording(path, options) as file:
                    result = replace(self.recording(file, traces > 0), path=path)
            except InputError as error:
                result = Replayed(path, self.target, error=str(error))
            except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
                result = Replayed(path, self.target, error=f"{error.filename}: {error.strerror}")
            results.append(result)
            if result.trace:
                traced.append((result.mismatches > 0, result.trace.gravity, -len(results), result))
                if len(traced) > traces:
                    traced.sort(reverse=True)
                    traced.pop()[-1].trace = None
        return results

    def recording(self, file: RecordingFile, trace: bool = False) -> Replayed:
        """The relay starts afresh on each unbroken stretch."""
        result = Replayed(file.path, self.target, duration_s=file.duration_s)
        tracer = Tracer(self._model, file.duration_s) if trace else None
        for stretch in file.stretches:
            taken = 0
            for piece, decisions in self._run(stretch, result):
                events = list(self._events(decisions, taken, stretch.start_s))
                result.events += events
                result.decisions += len(decisions)
                if decisions["classified"].any():
                    result.verdict = self._model.classes[decisions["verdict"][-1]]
                if tracer:
                    tracer.feed(piece, decisions, events, taken, stretch.start_s)
                taken += len(piece.frames)
        result.notes = list(dict.fromkeys(file.notes + result.notes))
        result.trace = tracer.trace() if tracer else None
        return result

    def _run(self, stretch: Stretch, result: Replayed) -> Iterator[tuple[Stimulus, NDArray[np.void]]]:
        file, chunks = stretch.file, stretch.chunks(self._rate_hz)
        if (first := next(chunks, None)) is None:
            return
        head = Recording(dict(first), self._rate_hz, file.line_hz, str(file.path))
        scaler = Scaler(self._model, self._settings, head, file.peaks)
        result.notes += scaler.notes
        pieces = map(scaler.stimulus, chain([first], chunks))
        running = self._relay.start(scaler.config)
        if self._device is None:
            yield from ((piece, running.feed(piece.frames)) for piece in pieces)
            return
        from hifrelay.hil.difference import find_difference

        parts = list(pieces)
        whole = replace(parts[0], frames=np.concatenate([part.frames for part in parts]))
        expected, decisions = running.feed(whole.frames), self._device.run(whole)
        if difference := find_difference(expected, decisions, self._model):
            result.mismatches += difference.mismatches
            result.first_mismatch = result.first_mismatch or str(difference)
            decisions = expected  # a faulty device's indices may name nothing
        yield whole, decisions

    def _events(self, decisions: NDArray[np.void], taken: int, start_s: float) -> Iterator[Event]:
        eventful = decisions[decisions["event_count"] > 0]
        for decision, frame in zip(eventful, unwrapped_frames(eventful, taken).tolist(), strict=True):
            for event in decision["events"][: decision["event_count"]]:
                yield name_event(event, decision["fired"], start_s + frame / self._rate_hz, self._model)
