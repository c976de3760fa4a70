"""The integer conventions that every classifier shares."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

VOTE_BITS = 15
VOTE_ONE = 1 << VOTE_BITS
MISSING = -(1 << 31)  # a table model's feature with no value


def to_votes(probabilities: "ArrayLike", one: int = VOTE_ONE) -> "NDArray[np.int64]":
    """The one rounding of a probability: to the nearest 1/`one`, halves up. Equal inputs stay equal."""
    import numpy as np

    return np.floor(np.asarray(probabilities, dtype=np.float64) * one + 0.5).astype(np.int64)
