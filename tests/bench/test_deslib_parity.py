import numpy as np
import pytest

from bench.selection import side_by_side


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 5])
def test_the_six_selectors_predict_what_deslib_does(classes):
    results = list(side_by_side("mixed", classes, reference_rows=500, rows=3000))
    assert len({result.ours.tobytes() for result in results}) == 6
    for result in results:
        # With no vote cast DESlib's KNORA-U divides 0 by 0, and ours asks the whole pool.
        compared = ~result.hopeless if result.selector == "knora-u" else slice(None)
        assert np.array_equal(result.ours[compared], result.peer[compared]), result.selector
