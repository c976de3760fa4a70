"""The six dynamic selectors beside DESlib's, with the same pool and rows. Times are CPU time on one core."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from bench.packages import installed
from bench.peers import deslib_driver
from bench.row import Row
from hifrelay.base.progress import track
from hifrelay.train.pool.selection import SELECTORS

PINS = (
    "deslib==0.3.7",
    "scikit-learn==1.5.2",
    "numpy==2.1.3",
    "scipy==1.14.1",
    "joblib==1.4.2",
    "threadpoolctl==3.5.0",
)
FEATURES = 15  # as in the paper's first data set
REFERENCE_ROWS = (200, 2_000, 20_000)


@dataclass(frozen=True)
class Result:
    selector: str
    ours: np.ndarray
    peer: np.ndarray
    ours_s: float
    peer_s: float
    hopeless: np.ndarray  # rows on whose neighbours every member is always wrong


def side_by_side(
    pool: str, classes: int, reference_rows: int, rows: int, repeats: int = 1
) -> Iterator[Result]:
    X, y = make_classification(
        2 * reference_rows + rows, FEATURES, n_informative=8, n_classes=classes, class_sep=1.5, random_state=0
    )
    first, reference, queries = np.split(np.arange(len(y)), [reference_rows, 2 * reference_rows])
    given = {"pool_X": X[first], "pool_y": y[first], "reference_X": X[reference], "reference_y": y[reference]}
    peer = _deslib(given | {"X": X[queries], "pool": np.array(pool), "repeats": np.array(repeats)})
    members = deslib_driver.fit_pool(pool, X[first], y[first])
    if not np.allclose(peer["members"], [member.predict_proba(X[queries]) for member in members]):
        raise RuntimeError("the two releases of scikit-learn trained different pools")
    with threadpool_limits(1):
        for name, selector in SELECTORS.items():
            fitted = selector(members).fit(X[reference], y[reference])
            hopeless = ~fitted.right_[fitted.nearest_(X[queries], fitted.k_)].any(axis=(1, 2))
            ours, ours_s = deslib_driver.timed(partial(fitted.predict, X[queries]), repeats)
            yield Result(name, ours, peer[name], ours_s, float(peer[f"{name} s"]), hopeless)


def _deslib(given: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | one_thread | {"PYTHONPATH": str(installed(*PINS))}
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("given.npz", "answers.npz")]
        np.savez(files[0], **given)  # type: ignore[arg-type]
        # -S keeps our own packages out of its sight.
        command = [sys.executable, "-S", "-W", "ignore", deslib_driver.__file__, *map(str, files)]
        subprocess.run(command, env=environment, check=True)
        with np.load(files[1]) as answers:
            return dict(answers)


def run() -> Iterator[Row]:
    for size in track(REFERENCE_ROWS, "Selecting"):
        for pool in ("bagged", "mixed"):
            for each in side_by_side(pool, 5, size, 4_000, repeats=3):
                yield Row(
                    f"{each.selector}, {pool} pool, {size:,} reference rows",
                    1e6 * each.ours_s / len(each.ours),
                    1e6 * each.peer_s / len(each.ours),
                    "us a row",
                    f"{(each.ours != each.peer).sum()} of {len(each.ours):,} predictions differ",
                )
