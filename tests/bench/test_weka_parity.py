import shutil

import numpy as np
import pytest

from bench.weka_parity import METHODS, compare

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("javac"), reason="WEKA needs a JDK")]


def test_cuts_equal_wekas_and_no_learner_is_behind(public_data):
    parity = compare(sorted((public_data / "arff").glob("*.arff")), repeats=3)
    assert parity.cuts > 10_000
    assert parity.columns_cut_differently == 0
    for method in METHODS:
        scores = [score for score in parity.scores if score.method == method]
        assert len(scores) == 13
        assert np.mean([score.ours - score.weka for score in scores]) > -1, method
        assert [score for score in scores if score.rows > 200 and score.ours - score.weka <= -3] == []

    sizes = {(s.method, s.table): s.our_rules / s.weka_rules for s in parity.scores if s.rows > 200}
    # The one known miss of the factor 1.5, which docs/results.md states.
    assert sizes.pop(("decision-table", "ionosphere")) == pytest.approx(1.51, abs=0.05)
    assert {key: ratio for key, ratio in sizes.items() if not 1 / 1.5 < ratio < 1.5} == {}
