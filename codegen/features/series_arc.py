"""Features of one current at 100 kHz, for series arcs. firmware/core/hif_series_features.c computes them.

Each describes one line cycle. *Early* is the first 2 ms after each zero of the current's fundamental.
The *height* is half of the current's swing. The current is *at rest* within a tenth of that from zero,
and *flows* beyond a third. A *trend* is a running mean of the logarithm, to which each cycle gives a quarter.
"""

from collections.abc import Sequence
from dataclasses import replace

from hifrelay.codegen.features.definition import LOG2_STEPS, Feature, FeatureSet, FrontEnd, log_feature

ARC_CLASS = "series_arc"
_DETAILS = ("d1", "d2", "d3", "d4", "d5")
_BANDS = (*_DETAILS, "a5")


def _fine_ratio(name: str, description: str) -> Feature:
    return Feature(name=name, description=description, encoding="log2", scale=1 / (4 * LOG2_STEPS))


_POOL = (
    log_feature("change_rate", "A/ms", "steepest step from one sample to the next"),
    Feature(name="zero_rest", unit="ms", description="early time within a tenth of the peak", scale=0.01),
    log_feature("dissimilarity", "", "sine of the angle whose cosine is the similarity to the last cycle"),
    log_feature("third", "", "third harmonic over the fundamental"),
    log_feature("fifth", "", "fifth harmonic over the fundamental"),
    log_feature("variance", "A^2", "variance of the current"),
    log_feature("peak_to_peak", "A", "highest sample less the lowest"),
    _fine_ratio("kurtosis", "kurtosis of the current"),
    *(log_feature(f"peak_{band}", "A", f"largest modulus in wavelet band {band}") for band in _DETAILS),
    *(log_feature(f"energy_{band}", "A^2", f"energy a sample in wavelet band {band}") for band in _BANDS),
    *(
        log_feature(f"early_{band}", "A^2", f"early energy a sample in wavelet band {band}")
        for band in _BANDS
    ),
)

_RATIOS = {
    "hiss_d1": "typical level of band d1 while current flows, over the noise",
    "hiss_d2_d3": "typical level of bands d2 and d3 while current flows, over the noise",
    "hiss_d4_d5": "typical level of bands d4 and d5 while current flows, over the noise",
    "stillness": "least swing in 0.24 ms at rest, over the height",
    "crossing_slope": "typical step in 0.32 ms at rest, over the height",
    "shoulder": "sharpest bend of the waveform at rest, over the height",
    "kink": "sharpest bend within 0.16 ms at rest, over the noise",
    "spikes": "one more than the number of spikes at rest",
    "rest_jitter": "change in the time at rest since the last cycle, in steps of 0.08 ms",
    "size_jitter": "change in the current's growth from cycle to cycle",
    "restrike": "sharpest bend at rest in the change since the last cycle, over the noise",
    "change_peak": "sharpest bend anywhere in the change since the last cycle, over the noise",
    "flicker_fast": "roughness over 0.08 ms of the change a cycle, while current flows, over the noise",
    "flicker": "roughness over 0.32 ms of the change a cycle, while current flows, over the noise",
    "flicker_slow": "roughness over 0.96 ms of the change a cycle, while current flows, over the noise",
    "uneven_strike": "sharpest bend at rest in the difference of the half cycles, over the noise",
    "asymmetry": "roughness of the difference of the half cycles while current flows, over the noise",
}

_OURS = (
    log_feature("noise", "A", "rms noise of a sample, from band d1 at its quietest"),
    log_feature("rest", "", "share of the cycle at rest, weighed by nearness to zero"),
    _fine_ratio("rms_step", "rms over that of the last cycle, from a half to 2"),
    Feature(name="persistence", description="how much of the last cycle's change recurs", scale=1 / 64),
    Feature(name="persistence_trend", description="trend of persistence", scale=1 / 64),
    *(log_feature(name, "", description) for name, description in _RATIOS.items()),
    *(log_feature(f"{name}_trend", "", f"trend of {name}") for name in ("dissimilarity", *_RATIOS)),
)


def _wavelet_bank(_: FrontEnd, kept: Sequence[Feature]) -> dict[str, str]:
    from hifrelay.codegen.wavelet import bank_sources

    return bank_sources("db4", 5, peaks=any(feature.name.startswith("peak_d") for feature in kept))


_SERIES_ARC = FeatureSet(
    extractor="hif_series.h",
    supervisor="hif_series_trip.h",
    roles=("ia",),
    rate_hz=100_000,
    max_rate_hz=100_000,
    offered=lambda _: _POOL + _OURS,
    computable=_POOL + _OURS,
    generated=_wavelet_bank,
    scores="trips",
    finds_disturbances=False,
)

FEATURE_SETS = {"series-arc": _SERIES_ARC, "series-arc-paper": replace(_SERIES_ARC, offered=lambda _: _POOL)}
