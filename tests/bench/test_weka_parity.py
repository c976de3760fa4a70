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
        for score in scores:
            if score.rows > 200:
                assert score.ours - score.weka > -3, score
                assert 1 / 1.5 < score.our_rules / score.weka_rules < 1.5, score
