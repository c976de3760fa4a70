"""Transformer ratios that a file does not state: `ct=400/5` and `vt=100` in `--channels`."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.source import Block, Source

RATIO_KEYS = {"ct": "i", "vt": "v"}  # to the first letter of the roles that each scales


def parse_ratio(key: str, text: str) -> float:
    """`80`, `400/5` or `400:5`. A negative ratio reverses the polarity."""
    primary, secondary = [*re.split("[/:]", text, maxsplit=1), "1"][:2]
    try:
        ratio = float(primary) / float(secondary)
    except (ValueError, ZeroDivisionError):
        ratio = math.nan
    if not 1e-9 <= abs(ratio) <= 1e9:
        raise InputError(f"--channels: {key}={text} is not a ratio, like {key}=400/5 or {key}=0.25")
    return ratio


def with_ratios(source: Source, roles: Mapping[str, int], ratios: Mapping[str, float]) -> Source:
    """The source with the channels in `roles` multiplied, on top of any ratio that the file states."""
    gains, channels = np.ones((len(source.channels), 1), np.float32), list(source.channels)
    for key, ratio in ratios.items():
        for role, index in roles.items():
            if role.startswith(RATIO_KEYS[key]):
                gains[index] = ratio
                channels[index] = replace(channels[index], unit="A" if key == "ct" else "V")

    def blocks(indexes: Sequence[int]) -> Iterator[Block]:
        for block in source.blocks(indexes):
            with np.errstate(over="ignore"):  # a scope's out-of-range mark still counts as missing
                values = block.values * gains[list(indexes)]
            yield Block(values, block.times)

    return replace(source, channels=channels, blocks=blocks) if ratios else source
