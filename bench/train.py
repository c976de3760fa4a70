"""Training the discretised vote, beside WEKA's on the same rows. Both times are CPU time on one core."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

from bench.row import Row
from bench.timing import cpu_s
from bench.weka import running_weka
from hifrelay.cli.output import note
from hifrelay.train.rules.vote import RuleVoteClassifier

REPEATS = {1_000: 10, 10_000: 2, 100_000: 1}
PATIENCE = 6  # WEKA needs many minutes for the largest size, and is stopped at this many times our time
CASES = {"as WEKA": "nominal", "ordered bins": "ordered"}
FEATURES, CLASSES, TEST_ROWS = 27, 8, 5_000
FIRST_CALL = """
import time, numpy
from hifrelay.train import RuleVoteClassifier
X = numpy.arange(60.0).reshape(30, 2)
start = time.process_time()
RuleVoteClassifier().fit(X, X[:, 0] // 20).predict(X)
print(time.process_time() - start)
"""


def run() -> Iterable[Row]:
    X, y = make_classification(
        max(REPEATS) + TEST_ROWS,
        FEATURES,
        n_informative=8,
        n_redundant=8,
        n_classes=CLASSES,
        n_clusters_per_class=1,
        class_sep=3.0,
        flip_y=0.005,
        random_state=0,
    )
    X = np.rint(16 * X)  # as fine as the relay's features
    with tempfile.TemporaryDirectory() as folder, running_weka() as weka:
        yield Row("first call, compiling", _first_call(folder), None, "s", "once after installing")
        yield Row("first call, cached", _first_call(folder), None, "s", "once a process")
        for size, repeats in REPEATS.items():
            note(f"{size:,} rows...")
            rows = np.r_[:size, -TEST_ROWS:0]
            weka.load(_write_arff(Path(folder) / "table.arff", X[rows], y[rows]))
            # The best of several runs, after the smaller sizes, leaves both sides compiled and warm.
            votes = {case: RuleVoteClassifier(discretise=bins) for case, bins in CASES.items()}
            ours = {
                case: cpu_s(partial(vote.fit, X[:size], y[:size]), repeats) for case, vote in votes.items()
            }
            limit_s = PATIENCE * max(ours.values()) if size == max(REPEATS) else 1e9
            fits = [weka.fit("vote-nominal", rows >= 0, limit_s=limit_s) for _ in range(repeats)]
            theirs = "stopped unfinished, so the ratio is a lower bound"
            if fits[0].rules:
                accuracy = np.mean(fits[0].probabilities.argmax(axis=1) == y[-TEST_ROWS:])
                theirs = f"{accuracy:.1%}, {fits[0].rules} rules"
            for case, vote in votes.items():
                accuracy, rules = (
                    vote.score(X[-TEST_ROWS:], y[-TEST_ROWS:]),
                    sum(map(len, vote.members_.values())),
                )
                remark = f"accuracy {accuracy:.1%}, {rules} rules; WEKA {theirs}"
                yield Row(f"{size:,} rows, {case}", ours[case], min(fit.seconds for fit in fits), "s", remark)


def _first_call(cache: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment))


def _write_arff(path: Path, X: np.ndarray, y: np.ndarray) -> Path:
    header = ["@relation bench", *(f"@attribute f{column} numeric" for column in range(FEATURES))]
    header += [f"@attribute class {{{','.join(map(str, range(CLASSES)))}}}", "@data"]
    np.savetxt(path, np.column_stack([X, y]), fmt="%d", delimiter=",", header="\n".join(header), comments="")
    return path
