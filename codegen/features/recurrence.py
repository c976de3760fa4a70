"""Features of a line's differential currents, over the last cycle and renewed every quarter of one.

Both ends count current into the line, so the *differential* is their sum. A cycle is 80 points. Most features
describe the phase whose differential is largest. firmware/core/hif_differential_features.c computes them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from hifrelay.codegen.features.definition import Feature, FeatureSet, FrontEnd, log_feature
from hifrelay.codegen.templating import render

INTERNAL_CLASS, EXTERNAL_CLASS = "internal", "external"
POINTS, STATES = 80, 16
SCALE, SHIFT = 10, 3  # of the Ricker coefficient that the paper chose


def _share(name: str, description: str) -> Feature:
    return Feature(name=name, unit="%", description=description, scale=100 / 256)


_PAPER = tuple(
    log_feature(f"distance_{a}{b}", "A", f"distance between the Ricker coefficients of phases {a} and {b}")
    for a, b in combinations("abc", 2)
)

_OF_CYCLE = (
    log_feature("differential", "A", "rms of the differential's fundamental"),
    log_feature("restraint", "A", "rms of the two ends' fundamentals, added"),
    _share("operate", "differential over restraint"),
    _share("next_phase", "the second largest differential over the largest"),
    _share("agreement", "share of the current at points where the ends agree within an eighth"),
    _share("dwell", "share of the cycle in which the differential is under an eighth of its peak"),
    log_feature("crest", "", "the differential's peak over that of its fundamental"),
    _share("offset", "the differential's mean over its peak"),
    _share("steepest", "largest step between points, over twice the peak"),
    log_feature("travel", "", "the steps between points added up, over the peak"),
    # These two rank high in the tsfresh pool, where the second is `change_quantiles`.
    log_feature("variance", "A^2", "variance of the differential"),
    log_feature("middle_change", "A", "mean step between points that lie between the 20% and 80% quantiles"),
    log_feature("roughness", "", "geometric mean of the second differences, over the peak"),
)

_OF_MATRIX = (
    log_feature("span", "", "largest entry of the recurrence matrix, over the differential's peak"),
    _share("recurrence_rate", "share of the matrix's entries under a quarter of the largest"),
    *(
        _share(f"{name}_{lag}", f"{what} distance between states {lag}/16 cycle apart, over the largest")
        for lag in (1, 4, 8)
        for name, what in (("nearest", "least"), ("farthest", "greatest"))
    ),
)

_ENTRIES = {f"r_{row}_{column}": (row, column) for row, column in combinations(range(STATES), 2)}
_MATRIX = tuple(
    log_feature(name, "A", f"distance between states {row} and {column}")
    for name, (row, column) in _ENTRIES.items()
)


def _ricker(offset: float) -> float:
    """Equation 1 of the paper."""
    square = (offset / SCALE) ** 2
    return 2 / (math.sqrt(3 * SCALE) * math.pi**0.25) * (1 - square) * math.exp(-square / 2)


def _tables(_: FrontEnd, kept: Sequence[Feature]) -> dict[str, str]:
    text = render(
        "hif_recurrence_tables.h.j2",
        points=POINTS,
        states=STATES,
        scale=SCALE,
        shift=SHIFT,
        ricker=[round(4096 * _ricker(point - (POINTS - 1) / 2)) for point in range(POINTS)],
        sines=[round(512 * math.sin(2 * math.pi * point / POINTS)) for point in range(POINTS * 5 // 4)],
        uses_matrix=bool({each.name for each in kept} & {each.name for each in _OF_MATRIX + _MATRIX}),
        entries=[(slot, *_ENTRIES[each.name]) for slot, each in enumerate(kept) if each.name in _ENTRIES],
    )
    return {"hif_recurrence_tables.h": text}


_RECURRENCE = FeatureSet(
    extractor="hif_differential.h",
    supervisor="hif_differential_trip.h",
    roles=("ia", "ib", "ic", "ia2", "ib2", "ic2"),
    rate_hz=4800,
    max_rate_hz=4800,
    offered=lambda _: _OF_CYCLE + _OF_MATRIX,
    computable=_PAPER + _OF_CYCLE + _OF_MATRIX,
    generated=_tables,
    scores="differential",
)

FEATURE_SETS = {
    "recurrence": _RECURRENCE,
    "recurrence-paper": replace(_RECURRENCE, offered=lambda _: _PAPER),
    "recurrence-matrix": replace(_RECURRENCE, offered=lambda _: _MATRIX),
}
