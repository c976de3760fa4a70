"""Turns a recording into what a device would be given: int16 frames, and settings to match their scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.features import feature_set
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Inputs, Settings, lower_settings
from hifrelay.host.recording import PHASE_CURRENTS, Recording
from hifrelay.host.resample import resample_recording

# Resampling can overshoot the recorded peak, and the relay takes samples near the rail as clipped.
HEADROOM = 1.2
SECONDARY_A = 5.5  # a little over the larger of the standard CT ratings

Channels = Mapping[str, NDArray[np.floating]]


@dataclass(frozen=True)
class Stimulus:
    frames: NDArray[np.int16]  # a row for each frame, a column for each channel of the model
    config: np.void  # the hif_settings struct
    rate_hz: float
    full_scale_a: float = 1.0
    name: str = "recording"
    notes: tuple[str, ...] = ()  # what scaling did that the user should know
    ranges: Mapping[str, float] = field(default_factory=dict)  # amps or volts at full scale, by wired role


class Scaler:
    """Fits one recording to a model's front end, a piece at a time.

    The range is the one in the settings, else the recorder's own, else the model's, doubled until the
    recording fits. The settings carry the range to the relay, so thresholds stay in primary amps.
    """

    def __init__(
        self,
        model: Model,
        settings: Settings | None,
        head: Recording,
        peaks: Mapping[str, float],
    ) -> None:
        """`head` is the recording or its first piece; `peaks` covers the whole of it."""
        if model.front_end is None:
            raise InputError(
                f"{head.name}: this model was trained on a feature table, and reads no waveforms"
            )
        self.front_end = front_end = model.front_end
        self.name = head.name
        if missing := [role for role in required_roles(model) if role not in head.channels]:
            raise InputError(f"{head.name}: the model needs {', '.join(missing)}; name them with --channels")

        settings = settings or Settings()
        currents = [role for role in front_end.channels if role.startswith("i") and role != "in"]
        peak_a = max(peaks[role] for role in currents)
        self.full_scale_a = (
            settings.inputs.full_scale_a
            or head.full_scale.get(currents[0])
            or _doubled_to_fit(front_end.full_scale_a, peak_a)
        )
        self.notes = []
        if settings.inputs.full_scale_a and peak_a > self.full_scale_a:
            self.notes.append(f"clipped: its peak of {peak_a:.0f} A is above inputs.full_scale_a")
        elif self.full_scale_a != front_end.full_scale_a and not settings.inputs.full_scale_a:
            self.notes.append(
                f"scaled for a range of {self.full_scale_a:g} A, to fit its {peak_a:.0f} A peak"
            )

        if len(currents) > 1 and 0 < (load_a := _load_a(head, currents)) < SECONDARY_A:
            self.notes.append(
                f"the load is only {load_a:.2g} A, and settings are in primary amps; if these are secondary "
                "amps or per unit, give the ratio, as in --channels ct=400/5"
            )
            if not head.full_scale and "least_pulse_a" not in settings.arcing.model_fields_set:
                # Pulses are told by their size beside the load, so they can be found without the ratio.
                arcing = settings.arcing.model_copy(update={"least_pulse_a": max(load_a / 3, 0.25)})
                settings = settings.model_copy(update={"arcing": arcing})

        residual_a = self._residual_range(settings, head)
        self._ranges = dict.fromkeys(currents, self.full_scale_a) | ({"in": residual_a} if residual_a else {})
        if voltages := [role for role in front_end.channels if role.startswith("v")]:
            peak_v = max(peaks[role] for role in voltages)
            self._ranges |= dict.fromkeys(voltages, _doubled_to_fit(front_end.full_scale_v or 1.0, peak_v))
        if not 45 <= head.line_hz <= 65:
            raise InputError(f"{head.name}: a line frequency of {head.line_hz:g} Hz is outside 45 to 65 Hz")
        inputs = Inputs.model_construct(
            full_scale_a=self.full_scale_a, residual_full_scale_a=residual_a, line_hz=head.line_hz
        )
        self.config = lower_settings(settings.model_copy(update={"inputs": inputs}), front_end)

    def _residual_range(self, settings: Settings, head: Recording) -> float | None:
        """The range of the residual input, or None to have the relay add up the phases instead."""
        if "in" not in self.front_end.channels or "in" not in head.channels:
            return None
        if "in" not in head.full_scale and not _is_the_residual(head):
            return None
        stated_a = settings.inputs.residual_full_scale_a or head.full_scale.get("in")
        range_a = stated_a or self.front_end.residual_full_scale_a or self.full_scale_a
        return min(max(range_a, self.full_scale_a / 4096), self.full_scale_a)

    def stimulus(self, channels: Channels) -> Stimulus:
        """`channels` are at the front end's rate already."""
        frames = np.zeros((len(next(iter(channels.values()))), len(self.front_end.channels)), np.int16)
        for column, role in enumerate(self.front_end.channels):
            if role in self._ranges:
                counts = np.rint(channels[role] * (32768 / self._ranges[role]))
                frames[:, column] = np.clip(counts, -32768, 32767, out=counts)
        rate_hz, notes = self.front_end.rate_hz, tuple(self.notes)
        return Stimulus(frames, self.config, rate_hz, self.full_scale_a, self.name, notes, self._ranges)


def _doubled_to_fit(full_scale: float, peak: float) -> float:
    return float(full_scale * 2 ** max(0, math.ceil(math.log2(max(HEADROOM * peak, 1e-30) / full_scale))))


def _load_a(head: Recording, roles: Sequence[str]) -> float:
    """The rms of the most heavily loaded phase in the first two cycles."""
    return max(float(np.std(head.channels[role][: round(0.04 * head.rate_hz)])) for role in roles)


def _is_the_residual(head: Recording) -> bool:
    """Recorders also file I0 (a third of it), a reversed CT or an unwired input under this name."""
    phases = np.array([head.channels[role][: round(head.rate_hz)] for role in PHASE_CURRENTS])
    total, measured = phases.sum(axis=0), head.channels["in"][: phases.shape[1]]
    return bool(np.std(measured - total) < 0.3 * np.std(total))


def required_roles(model: Model) -> tuple[str, ...]:
    """A residual input is optional: without one, the relay adds up the phases."""
    channels = model.front_end.channels if model.front_end else ()
    return tuple(role for role in channels if role != "in" or role in feature_set(model.feature_set).roles)


def peaks_of(recording: Recording) -> dict[str, float]:
    return {role: float(max(wave.max(), -wave.min())) for role, wave in recording.channels.items()}


def prepare(recording: Recording, model: Model, settings: Settings | None = None) -> Stimulus:
    scaler = Scaler(model, settings, recording, peaks_of(recording))
    if recording.rate_hz != scaler.front_end.rate_hz:
        recording = resample_recording(recording, scaler.front_end.rate_hz)
    return scaler.stimulus(recording.channels)


def table_stimulus(rows: NDArray[np.int32], name: str = "table") -> Stimulus:
    """Encoded rows of a feature table. Each is one frame, and gets one decision."""
    frames = np.ascontiguousarray(rows, "<i4").view(np.int16)
    return Stimulus(frames, lower_settings(Settings(), None), rate_hz=1.0, name=name)
