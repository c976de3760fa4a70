"""The recurrence paper's sections III-B and III-C: tsfresh's features, ranked by a random forest."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hifrelay.host.recording import PHASE_CURRENTS, Record
from hifrelay.train.extras import import_extra
from hifrelay.train.selection.forest import ForestSelector

LARGEST = 1e30  # scikit-learn's trees work in 32-bit floats


def first_cycle(record: Record) -> np.ndarray:
    """[phase, sample]: the differential currents for a cycle from the true onset, the largest first."""
    recording = record.recording
    start = round((record.truth.onset_s or 0) * recording.rate_hz)
    cycle = slice(start, start + round(recording.rate_hz / recording.line_hz))
    waves = np.array([recording.channels[role] + recording.channels[f"{role}2"] for role in PHASE_CURRENTS])
    return waves[np.argsort(-waves[:, cycle].std(axis=1)), cycle].astype(float)


def rank_pool(records: Sequence[Record], seed: int = 0) -> "pd.Series[float]":
    """Each feature's share of the information about the class, added over the phases. The best is first."""
    tsfresh = import_extra("tsfresh", "tsfresh")
    waves = [wave for record in records for wave in first_cycle(record)]
    series = np.repeat(np.arange(len(waves)), [len(wave) for wave in waves])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a cycle is too short for some features, which are then missing
        table = tsfresh.extract_features(
            pd.DataFrame({"series": series, "amps": np.concatenate(waves)}),
            column_id="series",
            n_jobs=0,
            disable_progressbar=True,
        )
    rows = np.clip(table.to_numpy(float), -LARGEST, LARGEST).reshape(len(records), -1)
    selector = ForestSelector(n_estimators=500, random_state=seed)
    selector.fit(rows, [record.truth.label for record in records])
    names = [name.removeprefix("amps__") for name in table.columns]
    shares = pd.Series(selector.scores_.reshape(len(PHASE_CURRENTS), -1).sum(axis=0), names)
    return shares.sort_values(ascending=False, kind="stable")
