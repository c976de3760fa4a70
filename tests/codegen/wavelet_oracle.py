"""The arithmetic that hif_bank.h states, on whole signals in integers that cannot overflow."""

import numpy as np


def streams(bank, samples):
    """Every detail and approximation, by name."""
    values, result = samples.astype(np.int64), {}
    for detail, approximation in zip(bank.details, bank.approximations, strict=True):
        high, low = (np.convolve(values, taps)[1 : len(values) : 2] for taps in (bank.high, bank.low))
        result[detail.name] = high // 2**detail.shift
        values = result[approximation.name] = (2 * low + 2**approximation.shift) // 2 ** (
            approximation.shift + 1
        )
    return result


def energies(bank, samples, runs):
    """A row for each run of samples between takes."""
    values, ends = streams(bank, samples), np.cumsum([0, *runs])
    columns = []
    for band in bank.bands:
        squares = np.diff(
            np.cumsum([0, *values[band.name].astype(object) ** 2], dtype=object)[ends // band.stride]
        )
        columns.append(squares // 2**band.energy_shift * band.energy_gain // 2**bank.gain_bits)
    return np.array(columns).T.tolist()


def worst_case(bank):
    """Full-scale samples that drive every partial sum to both extremes, then steady extremes."""
    patterns, response = [], np.ones(1)
    for level in range(len(bank.details)):
        for taps in (bank.high, bank.low):
            spread = np.kron(taps, np.arange(2**level) == 0)
            for count in range(1, len(taps) + 1):
                signs = np.sign(np.convolve(response, spread[: count << level]))[::-1]
                # Ending on a block boundary puts the pattern under an output of every level.
                aligned = np.pad(signs, (-len(signs) % bank.block, 0))
                patterns += [aligned, -aligned]
        response = np.convolve(response, spread)
    patterns.append(np.zeros(-sum(map(len, patterns)) % bank.max_samples))
    steps = np.arange(bank.max_samples)
    patterns += [np.ones(bank.max_samples), -np.ones(bank.max_samples)]
    patterns += [(-1) ** (steps >> level) for level in range(len(bank.details))]
    return np.clip(np.concatenate(patterns) * 32768, -32768, 32767).astype(np.int16)
