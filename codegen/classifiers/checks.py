"""The checks that classifiers share. Each error starts with the path of its field in the model file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hifrelay.base.errors import InputError


@contextmanager
def inside(field: str) -> Iterator[None]:
    """The errors of a part, with their paths led by the part's own."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{field}.{error}") from None


def check_indices(field: str, what: str, indices: Iterable[int], count: int) -> None:
    if (last := max(indices, default=-1)) >= count:
        raise InputError(f"{field}: uses {what} {last}; the model has 0 to {count - 1}")


def check_cuts(field: str, cuts: Iterable[int], feature_bits: int) -> None:
    """A cut is the last value of the lower side, so one outside the features' range would part nothing."""
    limit = 1 << feature_bits - 1
    for cut in cuts:
        if not -limit <= cut < limit - 1:
            raise InputError(f"{field}: a cut at {cut} is outside the range of {feature_bits}-bit features")


def check_votes(field: str, votes: Sequence[int], class_count: int, total: int) -> None:
    """Each vote may have been rounded by one."""
    if len(votes) != class_count:
        raise InputError(f"{field}: has {len(votes)} votes for {class_count} classes")
    if abs(sum(votes) - total) > class_count:
        raise InputError(f"{field}: votes add up to {sum(votes)}, and should to {total}")
    if min(votes) < 0 or max(votes) > total + 1:
        raise InputError(f"{field}: each vote must be from 0 to {total}")
