"""Runs records through the relay at every sensitivity, and keeps what event scoring needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hifrelay.base.progress import track
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import CURRENT_UNITS_AT_FULL_SCALE, SENSITIVITIES, Settings, with_sensitivity
from hifrelay.host.events import Event, events_of
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare

DETECTION_LIMIT_S = 1.0
BASELINE_SIGNALS = {"residual overcurrent": "residual", "third harmonic": "third"}
BASELINE_DELAYS_S = (0.05, 0.1, 0.2, 0.3, 0.5, 0.8)

# A baseline's signal, its definite-time delay, and whether the feeder's standing level is taken off.
BaselineForm = tuple[str, float, bool]


@dataclass(frozen=True)
class Trial:
    truth: Truth
    duration_s: float
    residual_input: bool
    events: dict[int, list[Event]]  # by sensitivity
    baseline_a: dict[BaselineForm, float]  # the highest pickup at which that element would have operated


def run_trials(
    model: Model, records: Sequence[Record], settings: Settings, whole_dial: bool = True
) -> list[Trial]:
    relay, trials = Relay(model), []
    for record in track(records, "Scoring events", len(records)):
        stimulus, events = prepare(record.recording, model, settings), {}
        for sensitivity in SENSITIVITIES if whole_dial else (settings.sensitivity,):
            decisions = relay.run(replace(stimulus, config=with_sensitivity(stimulus.config, sensitivity)))
            events[sensitivity] = events_of(decisions, stimulus, model, with_rules=False)
        levels = _baseline_levels(decisions[decisions["classified"] > 0], stimulus, record.truth)
        wired = bool(stimulus.config["residual_gain"])
        trials.append(Trial(record.truth, record.recording.duration_s, wired, events, levels))
    return trials


def _baseline_levels(steps: NDArray[np.void], stimulus: Stimulus, truth: Truth) -> dict[BaselineForm, float]:
    """The baselines use the relay's own phasors, so they differ from it only in their logic."""
    times_s = steps["frame"] / stimulus.rate_hz
    cycle_s = float(steps["period"][-1]) / 65536 / stimulus.rate_hz if len(steps) else 1.0
    if truth.label == "hif" and truth.onset_s is not None:
        steps = steps[times_s <= truth.onset_s + DETECTION_LIMIT_S]
    levels = {}
    for name, field in BASELINE_SIGNALS.items():
        signal_a = steps[field] * (stimulus.full_scale_a / CURRENT_UNITS_AT_FULL_SCALE)
        for delay_s in BASELINE_DELAYS_S:
            cycles = max(1, round(delay_s / cycle_s))
            for relative in (False, True):
                level_a = np.abs(signal_a - signal_a[:1]) if relative else signal_a
                held = sliding_window_view(level_a, cycles).min(axis=1) if len(level_a) >= cycles else [0.0]
                levels[name, delay_s, relative] = float(np.max(held))
    return levels
