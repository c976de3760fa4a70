"""Chooses the front end that suits the training data."""

import math
from collections.abc import Sequence

from pydantic import ValidationError

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.progress import track
from hifrelay.codegen.features import FeatureSet, FrontEnd
from hifrelay.host.recording import Record
from hifrelay.host.stimulus import HEADROOM, peaks_of
from hifrelay.sim.dataset import DataSet


def fit_front_end(records: Sequence[Record], features: FeatureSet) -> FrontEnd:
    """A simulation states its ADC. Recordings get 16 bits, with a range that holds the largest of them."""
    simulated = isinstance(records, DataSet)
    ranges: dict[str, float] = {}
    in_all: set[str] | None = None
    line_hz = []
    for record in track(records, "Reading the records", len(records)):
        recording = record.recording
        if missing := set(features.roles) - set(recording.channels):
            raise InputError(f"{recording.name}: these features need {', '.join(sorted(missing))}")
        found = recording.full_scale or {
            role: _round_up(HEADROOM * peak) for role, peak in peaks_of(recording).items()
        }
        ranges = {role: max(found.get(role, 0), ranges.get(role, 0)) for role in (*found, *ranges)}
        in_all = set(found) if in_all is None else in_all & set(found)
        line_hz.append(recording.line_hz)

    # A recorder's residual is seldom a high-gain one, so only a simulated one is used. It may be absent.
    available = (in_all or set()) - {"in"} | ({"in"} & set(ranges) if simulated else set())
    channels = features.channels_for(sorted(available))
    voltages = [ranges[role] for role in channels if role.startswith("v")]
    try:
        return FrontEnd(
            rate_hz=features.rate_hz,
            line_hz=min(max(max(sorted(set(line_hz)), key=line_hz.count), 45), 65),
            channels=channels,
            full_scale_a=max(ranges[role] for role in features.roles if role.startswith("i")),
            adc_bits=records.settings["sensor"]["adc_bits"] if isinstance(records, DataSet) else 16,
            residual_full_scale_a=ranges["in"] if "in" in channels else None,
            full_scale_v=max(voltages, default=None),
        )
    except ValidationError as error:
        raise invalid_file("the range of the recordings (check their units)", error) from None


def _round_up(value: float) -> float:
    """To two significant figures."""
    step = 10.0 ** (math.floor(math.log10(max(value, 1.0))) - 1)
    return round(math.ceil(max(value, 1.0) / step) * step, 1)
