"""Phase sizes and symmetrical components, for typing short circuits. hif_sequence.c computes them."""

from hifrelay.codegen.features.definition import FeatureSet, log_feature

_PARTS = {
    "high": "largest phase",
    "middle": "middle phase",
    "low": "smallest phase",
    "positive": "positive-sequence",
    "negative": "negative-sequence",
    "zero": "zero-sequence",
}
_CURRENT = tuple(
    log_feature(f"current_{name}", "A", f"{part} current")
    if name in ("high", "positive")
    else log_feature(f"current_{name}", "", f"{part} current over the largest phase current")
    for name, part in _PARTS.items()
)
_VOLTAGE = tuple(
    log_feature(f"voltage_{name}", "", f"{part} voltage over the healthy voltage")
    for name, part in _PARTS.items()
)

FEATURE_SETS = {
    "sequence": FeatureSet(
        extractor="hif_sequence.h",
        supervisor="hif_announcer.h",
        roles=("ia", "ib", "ic"),
        optional_roles=(("va", "vb", "vc"),),
        offered=lambda front_end: _CURRENT + (_VOLTAGE if "va" in front_end.channels else ()),
        computable=_CURRENT + _VOLTAGE,
    )
}
