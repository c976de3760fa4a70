"""The flash that rules take on a Cortex-M0+, rounded up from compiled models. Learners budget with these."""

from collections.abc import Sequence

MAX_FLASH_BYTES = 32 * 1024  # half of the firmware's flash
MEMBER_BYTES = 256


def rule_bytes(classes: int, conditions: int, bounds: int, splits_missing: bool) -> int:
    return (
        2 * classes
        + 6
        + (14 + 28 * conditions + 8 * bounds if splits_missing else 4 * conditions + 8 * bounds)
    )


def bin_bytes(cut_counts: Sequence[int]) -> int:
    """The highest value of the type is kept for a missing feature."""
    return 1 if max(cut_counts, default=0) < 255 else 2


def table_bytes(classes: int, cut_counts: Sequence[int]) -> tuple[int, int]:
    """For a table with that many cuts in each column: the bytes with no rows, and those of each row."""
    fixed = MEMBER_BYTES + 2 * classes + sum(24 + 4 * count for count in cut_counts)
    return fixed, 2 * classes + bin_bytes(cut_counts) * len(cut_counts)
