"""The same data with white noise added, to see what a model can stand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hifrelay.host.recording import LazyRecords, Record, Recording, Truth
from hifrelay.train.data import Data, truths_of
from hifrelay.train.tables import FeatureTable


@dataclass(frozen=True)
class NoisyRecords(LazyRecords):
    """`noise_rms` gives the amps or volts to add to a channel. A record always gets the same noise."""

    clean: Sequence[Record]
    noise_rms: float | Callable[[Recording, str], float]
    seed: int = 0

    @property
    def truths(self) -> list[Truth]:
        return truths_of(self.clean)

    def __len__(self) -> int:
        return len(self.clean)

    def _load(self, index: int) -> Record:
        record, random = self.clean[index], np.random.default_rng([self.seed, index])
        channels = {}
        for role, wave in record.recording.channels.items():
            rms = self.noise_rms(record.recording, role) if callable(self.noise_rms) else self.noise_rms
            channels[role] = wave + rms * random.standard_normal(len(wave), np.float32)
        return replace(record, recording=replace(record.recording, channels=channels))


def with_noise(data: Data, snr_db: float, seed: int = 0) -> Data:
    """Noise `snr_db` below the rms of each channel's first cycle, or the spread of each numeric column."""
    share = 10 ** (-snr_db / 20)
    if isinstance(data, FeatureTable):
        return noisy_table(data, lambda values: share * float(np.nanstd(values)), seed)

    def noise_rms(recording: Recording, role: str) -> float:
        first_cycle = recording.channels[role][: round(recording.rate_hz / recording.line_hz)]
        return share * float(np.sqrt(np.mean(first_cycle**2)))

    return NoisyRecords(data, noise_rms, seed)


def noisy_table(
    table: FeatureTable, noise_rms: float | Callable[[np.ndarray], float], seed: int = 0
) -> FeatureTable:
    random, columns = np.random.default_rng(seed), []
    for column in table.columns:
        if not column.levels and not np.isnan(column.values).all():
            rms = noise_rms(column.values) if callable(noise_rms) else noise_rms
            column = replace(column, values=random.normal(column.values, rms))
        columns.append(column)
    return replace(table, columns=tuple(columns))
