from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hifrelay.api.trace import Tracer, unwrapped_frames
from hifrelay.codegen.layout import decision_dtype
from hifrelay.host.events import Event
from hifrelay.host.recording import Recording
from hifrelay.host.stimulus import prepare
from tests.hil.rig import rule_model

MODEL, RATE_HZ, SAMPLES = rule_model(), 24000, 96000
NOISE = np.random.default_rng(0).normal(0, 100, (3, SAMPLES))
WHOLE = prepare(Recording(dict(zip(("ia", "ib", "ic"), NOISE, strict=True)), RATE_HZ, 50), MODEL)
STEPS = np.zeros(SAMPLES // 480, decision_dtype(MODEL))
STEPS["frame"], STEPS["classified"] = np.arange(480, SAMPLES + 1, 480), 1


@settings(max_examples=30)
@given(cuts=st.sets(st.integers(1, SAMPLES - 1), max_size=5), alarm=st.integers(2, len(STEPS)))
def test_the_excerpt_surrounds_the_gravest_event_however_the_record_is_cut(cuts, alarm):
    levels = {480: "pickup", 480 * alarm: "alarm"}
    tracer, edges = Tracer(MODEL, 4.0), [0, *sorted(cuts), SAMPLES]
    for start, stop in pairwise(edges):
        events = [
            Event(at / RATE_HZ, "hif", "a", level, "arcing")
            for at, level in levels.items()
            if start < at <= stop
        ]
        steps = STEPS[(STEPS["frame"] > start) & (STEPS["frame"] <= stop)]
        tracer.feed(replace(WHOLE, frames=WHOLE.frames[start:stop]), steps, events, start)
    trace, end = tracer.trace(), min(max(480 * alarm + 7200, RATE_HZ), SAMPLES)
    assert trace.start_s == pytest.approx(end / RATE_HZ - 1)
    np.testing.assert_allclose(trace.waves["ib"], NOISE[1, end - RATE_HZ : end], atol=0.03)
    np.testing.assert_allclose(trace.step_s, trace.start_s + np.arange(1, 51) / 50)
    np.testing.assert_allclose(trace.peaks_a["ic"], np.abs(NOISE[2]).reshape(100, -1).max(axis=1), atol=0.03)


def test_time_runs_on_when_the_frame_count_wraps():
    steps = STEPS[:2].copy()
    steps["frame"] = 2**32 - 100, 380
    assert unwrapped_frames(steps, 2**32 - 200).tolist() == [2**32 - 100, 2**32 + 380]
