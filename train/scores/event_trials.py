"""Runs records through the relay at every sensitivity, and keeps what event scoring needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from joblib import Parallel, delayed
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
    relay = Relay(model)
    sensitivities = SENSITIVITIES if whole_dial else (settings.sensitivity,)

    def trial(record: Record) -> Trial:
        stimulus, events = prepare(record.recording, model, settings), {}
        for sensitivity in sensitivities:
            decisions = relay.run(replace(stimulus, config=with_sensitivity(stimulus.config, sensitivity)))
            events[sensitivity] = events_of(decisions, stimulus, model, with_rules=False)
        levels = _baseline_levels(decisions[decisions["classified"] > 0], stimulus, record.truth)
        wired = bool(stimulus.config["residual_gain"])
        return Trial(record.truth, record.recording.duration_s, wired, events, levels)

    # Most of the time is in the C, which frees the interpreter for another thread.
    trials = Parallel(2, backend="threading", return_as="generator")(map(delayed(trial), records))
    return list(track(trials, "Scoring events", len(records)))


def _baseline_levels(steps: NDArray[np.void], stimulus: Stimulus, truth: Truth) -> dict[BaselineForm, float]:
    """The baselines use the relay's own phasors, so they differ from it only in their logic."""
    times_s = steps["frame"] / stimulus.rate_hz
    cycle_s = float(steps["period"][-1]) / 65536 / stimulus.rate_hz if len(steps) else 1.0
    if truth.label == "hif" and truth.onset_s is not None:
        steps = steps[times_s <= truth.onset_s + DETECTION_LIMIT_S]
    signals = np.array([steps[field] for field in BASELINE_SIGNALS.values()])
    signals_a = signals * (stimulus.full_scale_a / CURRENT_UNITS_AT_FULL_SCALE)
    forms_a = np.stack([signals_a, np.abs(signals_a - signals_a[:, :1])], axis=1)  # [signal, relative, step]
    held_a = np.zeros((len(BASELINE_SIGNALS), len(BASELINE_DELAYS_S), 2))
    for column, delay_s in enumerate(BASELINE_DELAYS_S):
        if (cycles := max(1, round(delay_s / cycle_s))) <= len(steps):
            held_a[:, column] = sliding_window_view(forms_a, cycles, axis=2).min(axis=3).max(axis=2)
    return dict(
        zip(product(BASELINE_SIGNALS, BASELINE_DELAYS_S, (False, True)), held_a.ravel().tolist(), strict=True)
    )
