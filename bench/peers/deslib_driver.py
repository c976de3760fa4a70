"""Runs DESlib on the rows in one .npz file, and saves its answers in another.

It runs beside an older scikit-learn. Our side imports `fit_pool` and `timed`, so that both do the same.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

SELECTORS = {
    "ola": ("dcs", "OLA", {}),
    "desp": ("des", "DESP", {}),
    "knora-e": ("des", "KNORAE", {}),
    "knora-u": ("des", "KNORAU", {}),
    "mcb": ("dcs", "MCB", {"selection_method": "best"}),  # its default draws among equals, and is slower
    "meta-des": ("des", "METADES", {}),
}


def fit_pool(kind: str, X: np.ndarray, y: np.ndarray) -> list[Any]:
    """`bagged` is ten trees on resampled rows, like DESlib's own default. `mixed` has no tied outputs."""
    if kind == "bagged":
        samples = np.random.RandomState(0).randint(len(y), size=(10, len(y)))
        return [DecisionTreeClassifier(random_state=0).fit(X[rows], y[rows]) for rows in samples]
    members = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (4, 8)]
    members += [
        RandomForestClassifier(10, max_depth=8, random_state=0),
        GaussianNB(),
        GaussianNB(var_smoothing=1),
    ]
    return [member.fit(X, y) for member in members]


def timed(work: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    """The result, and the least CPU time of the runs."""
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        result = work()
        times_s.append(time.process_time() - start_s)
    return result, min(times_s)


def main(source: str, target: str) -> None:
    given = dict(np.load(source))
    pool = fit_pool(str(given["pool"]), given["pool_X"], given["pool_y"])
    answers = {"members": np.array([member.predict_proba(given["X"]) for member in pool])}
    for name, (module, selector, options) in SELECTORS.items():
        made = getattr(import_module(f"deslib.{module}"), selector)(pool, n_jobs=1, **options)
        predict = partial(made.fit(given["reference_X"], given["reference_y"]).predict, given["X"])
        answers[name], answers[f"{name} s"] = map(np.asarray, timed(predict, int(given["repeats"])))
    np.savez(target, **answers)  # type: ignore[arg-type]


if __name__ == "__main__":
    main(*sys.argv[1:])
