"""An image of each disturbance, for its type and zone. firmware/core/hif_scalogram.c draws it.

A *signal* is one phase, or the mean of three, less its last cycle before the disturbance. A *pixel* is that
signal's mean square in one band of a db5 bank, over 6.4 ms. Features run over band, time and signal.
"""

from collections.abc import Sequence

from hifrelay.codegen.features.definition import LOG2_STEPS, Feature, FeatureSet, FrontEnd, log_feature

WAVELET = "db5"
BANDS = ("d3", "d4", "d5", "a5")
COLUMNS = 8
# Below these a pixel shows only how noisy the recorder is: 2 A, and 0.55% of the voltage.
DARKEST_CURRENT = 2 * LOG2_STEPS
DARKEST_VOLTAGE = -15 * LOG2_STEPS


def _pixel(band: str, column: int, signal: str) -> Feature:
    where = f"in band {band}, column {column}"
    if signal.startswith("v"):
        return log_feature(f"{signal}_{band}_{column}", "", f"squared change in {signal} {where}, per unit")
    return log_feature(f"{signal}_{band}_{column}", "A^2", f"squared change in {signal} {where}")


def _pixels(front_end: FrontEnd) -> list[Feature]:
    signals = [first.replace("a", phase) for first in front_end.channels[::3] for phase in "abc0"]
    return [_pixel(band, column, signal) for band in BANDS for column in range(COLUMNS) for signal in signals]


def _generated(front_end: FrontEnd, kept: Sequence[Feature]) -> dict[str, str]:
    from hifrelay.codegen.templating import render
    from hifrelay.codegen.wavelet import bank_sources

    slots = {feature.name: slot for slot, feature in enumerate(kept)}
    header = render(
        "hif_pixels.h.j2",
        rows=len(BANDS),
        columns=COLUMNS,
        darkest_current=DARKEST_CURRENT,
        darkest_voltage=DARKEST_VOLTAGE,
        slots=[slots.get(pixel.name, -1) for pixel in _pixels(front_end)],
    )
    return bank_sources(WAVELET, 5) | {"hif_pixels.h": header}


FEATURE_SETS = {
    "scalogram": FeatureSet(
        extractor="hif_scalogram.h",
        supervisor="hif_locator.h",
        roles=("ia", "ib", "ic", "va", "vb", "vc"),
        optional_roles=(("ia2", "ib2", "ic2"),),
        rate_hz=10_000,
        max_rate_hz=10_000,
        offered=_pixels,
        generated=_generated,
    )
}
