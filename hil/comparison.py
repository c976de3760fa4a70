"""Runs records on the host twin and on a target, and compares every decision."""

import random
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers.floats import FloatModel
from hifrelay.codegen.layout import OUTPUTS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.hil.device import Run
from hifrelay.hil.difference import Difference, find_difference
from hifrelay.hil.target import Target
from hifrelay.host.recording import Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus
from hifrelay.train.data import Data, stimuli, truths_of

LINK_COUNTS = ("damaged_packets", "resent_packets", "restarts")


@dataclass(frozen=True)
class Trial:
    stimulus: Stimulus
    truth: Truth | None = None


@dataclass(frozen=True)
class Outcome:
    """One record. A verdict is None if the record was too short for any decision."""

    name: str
    label: str | None
    host_verdict: str | None
    device_verdict: str | None
    decisions: int
    difference: Difference | None
    signal_s: float  # 0 for a table row
    wall_s: float
    device_s: float | None
    worst_step_s: float | None
    latency_s: dict[str, float]  # from the true onset to each output that rose after it
    link: dict[str, int]
    float_agreement: tuple[bool, ...] | None = None  # of each step with scikit-learn, for a float model


@dataclass(frozen=True)
class Comparison:
    target: str
    model_hash: str
    self_test_passed: bool
    outcomes: list[Outcome]
    wall_s: float
    first_mismatch: tuple[Stimulus, Difference] | None

    @property
    def decisions(self) -> int:
        return sum(outcome.decisions for outcome in self.outcomes)

    @property
    def mismatches(self) -> int:
        return sum(outcome.difference.mismatches for outcome in self.outcomes if outcome.difference)

    @property
    def failure(self) -> str | None:
        """One line that says why the target failed, if it did."""
        reasons = []
        if self.first_mismatch:
            stimulus, difference = self.first_mismatch
            count = f"{self.mismatches} of {self.decisions} decisions differ"
            reasons.append(f"{count}, first in {stimulus.name} at {difference}")
        if not self.self_test_passed:
            reasons.append("the device failed its power-on self-test")
        return "; ".join(reasons) or None

    @property
    def passed(self) -> bool:
        return self.failure is None

    def summary(self) -> dict[str, Any]:
        """What `hifrelay hil --json` prints."""
        labelled = [outcome for outcome in self.outcomes if outcome.label is not None]
        first = self.first_mismatch
        floats = [each.float_agreement for each in self.outcomes if each.float_agreement is not None]
        return {
            "target": self.target,
            "model_hash": self.model_hash,
            "passed": self.passed,
            "self_test_passed": self.self_test_passed,
            "records": len(self.outcomes),
            "decisions": self.decisions,
            "mismatches": self.mismatches,
            "bit_exact": not floats,
            "float_disagreement": _mean([not agrees for steps in floats for agrees in steps]),
            "host_accuracy": _mean([each.host_verdict == each.label for each in labelled]),
            "device_accuracy": _mean([each.device_verdict == each.label for each in labelled]),
            "first_mismatch": first and {"record": first[0].name, **asdict(first[1])},
            "device_step_us": self._step_us(),
            "trip_latency_ms": self._latency_ms("trip"),
            "alarm_latency_ms": self._latency_ms("alarm"),
            "records_per_s": len(self.outcomes) / self.wall_s,
            "times_real_time": sum(outcome.signal_s for outcome in self.outcomes) / self.wall_s or None,
            "link": {name: sum(outcome.link[name] for outcome in self.outcomes) for name in LINK_COUNTS},
        }

    def _step_us(self) -> dict[str, float] | None:
        worst = [outcome.worst_step_s for outcome in self.outcomes if outcome.worst_step_s is not None]
        if not worst:
            return None
        total_s = sum(outcome.device_s or 0.0 for outcome in self.outcomes)
        return {"mean": 1e6 * total_s / self.decisions, "worst": 1e6 * max(worst)}

    def _latency_ms(self, output: str) -> dict[str, float] | None:
        times = [1e3 * outcome.latency_s[output] for outcome in self.outcomes if output in outcome.latency_s]
        return (
            {"records": len(times), "median": float(np.median(times)), "worst": max(times)} if times else None
        )


def _mean(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None


def _latencies(run: Run, trial: Trial) -> dict[str, float]:
    """Signal time up to the deciding frame, plus the device's time for that step."""
    if trial.truth is None or trial.truth.onset_s is None:
        return {}
    after_onset_s = run.decisions["frame"] / trial.stimulus.rate_hz - trial.truth.onset_s
    latencies = {}
    for output in ("trip", "alarm"):
        for index in np.flatnonzero(run.decisions["outputs"] & OUTPUTS[output])[:1]:
            if after_onset_s[index] >= 0:
                latencies[output] = float(
                    after_onset_s[index] + (0 if run.step_s is None else run.step_s[index])
                )
    return latencies


def _verdict(decisions: NDArray[np.void], model: Model) -> str | None:
    """A faulty device may send an index that names no class."""
    return dict(enumerate(model.classes)).get(int(decisions["verdict"][-1])) if len(decisions) else None


def _float_agreement(decisions: NDArray[np.void], model: Model) -> tuple[bool, ...] | None:
    """The host twin rounds as the device does, so only double precision shows what the export changed."""
    if not isinstance(model.classifier, FloatModel):
        return None
    steps = decisions[decisions["classified"] > 0]
    return tuple((model.classifier.predict(steps["features"]) == steps["votes"].argmax(axis=1)).tolist())


def _outcome(relay: Relay, trial: Trial, run: Run, wall_s: float) -> Outcome:
    expected = relay.run(trial.stimulus)
    step_s = run.step_s if len(run.decisions) else None
    return Outcome(
        name=trial.stimulus.name,
        label=trial.truth.label if trial.truth else None,
        host_verdict=_verdict(expected, relay.model),
        device_verdict=_verdict(run.decisions, relay.model),
        decisions=max(len(expected), len(run.decisions)),
        difference=find_difference(expected, run.decisions, relay.model),
        signal_s=len(trial.stimulus.frames) / trial.stimulus.rate_hz if relay.model.front_end else 0.0,
        wall_s=wall_s,
        device_s=None if step_s is None else float(step_s.sum()),
        worst_step_s=None if step_s is None else float(step_s.max()),
        latency_s=_latencies(run, trial),
        link={name: getattr(run, name) for name in LINK_COUNTS},
        float_agreement=_float_agreement(run.decisions, relay.model),
    )


def _run_in_order(trials: Iterable[Trial], targets: Sequence[Target]) -> Iterator[tuple[Trial, Run, float]]:
    """A thread for each target, which mostly waits on its port. Only a few records are held at once."""
    idle: SimpleQueue[Target] = SimpleQueue()
    for target in targets:
        idle.put(target)

    def run(trial: Trial) -> tuple[Trial, Run, float]:
        target, started = idle.get(), time.perf_counter()
        try:
            return trial, target.measure(trial.stimulus), time.perf_counter() - started
        finally:
            idle.put(target)

    pool = ThreadPoolExecutor(len(targets))
    pending: deque[Future[tuple[Trial, Run, float]]] = deque()
    try:
        for trial in trials:
            pending.append(pool.submit(run, trial))
            if len(pending) > 2 * len(targets):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # After an error or Ctrl-C, closing the ports ends the running threads.
        pool.shutdown(wait=False, cancel_futures=True)


def compare_trials(
    model: Model, trials: Iterable[Trial], targets: Sequence[Target], total: int | None = None
) -> Comparison:
    relay, outcomes, first_mismatch = Relay(model), [], None
    started = time.perf_counter()
    for trial, run, wall_s in track(
        _run_in_order(trials, targets), f"Testing {targets[0].description}", total
    ):
        outcomes.append(outcome := _outcome(relay, trial, run, wall_s))
        if outcome.difference and not first_mismatch:
            first_mismatch = (trial.stimulus, outcome.difference)
    healthy = all(target.self_test_passed for target in targets)
    wall_s = time.perf_counter() - started
    comparison = Comparison(targets[0].description, model.hash, healthy, outcomes, wall_s, first_mismatch)
    if not comparison.decisions:
        raise InputError("nothing was compared: the data holds no record long enough for a decision")
    return comparison


def sampled_indices(count: int, limit: int | None) -> list[int]:
    return sorted(random.Random(0).sample(range(count), min(limit or count, count)))


def compare(
    model: Model,
    data: Data,
    targets: Sequence[Target],
    settings: Settings | None = None,
    limit: int | None = None,
) -> Comparison:
    """Shares the records among `targets`. `limit` takes a fixed random sample, as data is often sorted."""
    chosen = sampled_indices(len(data), limit)
    truths = truths_of(data)
    trials = map(Trial, stimuli(data, model, chosen, settings), (truths[index] for index in chosen))
    return compare_trials(model, trials, targets, len(chosen))
