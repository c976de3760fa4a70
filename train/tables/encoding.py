"""A table's columns as the device's integers."""

import math

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model
from hifrelay.train.tables.table import Column, FeatureTable, name_key, number_text

LARGEST = 2**31 - 3  # a rule's bound may be one more


def features_of(table: FeatureTable) -> tuple[Feature, ...]:
    return tuple(map(_feature, table.columns))


def encode_rows(table: FeatureTable, model: Model) -> np.ndarray:
    """The int32 features of each row, with columns matched to the model's by name."""
    if model.front_end is not None:
        raise InputError(f"{table.path}: is a feature table, and this model reads waveforms; give --model")
    columns = {name_key(column.name): column for column in table.columns}
    encoded = []
    for feature in model.features:
        column = columns.get(name_key(feature.name))
        if column is None:
            raise InputError(f"{table.path}: has no feature column {feature.name!r}, which the model needs")
        if column.levels and not feature.levels:
            raise InputError(
                f"{table.path}: {column.name}: holds words such as {column.levels[-1][:40]!r}, "
                "and the model expects numbers"
            )
        encoded.append(_encode(column, feature))
    return np.column_stack(encoded)


def _feature(column: Column) -> Feature:
    """Numbers get the finest power of ten at which the column fits 32 bits: about nine digits.

    Outliers may be clipped for the sake of the rest, which keeps them above every threshold among the rest.
    """
    if column.levels:
        return Feature(name=column.name, levels=column.levels)
    values = np.unique(column.values[~np.isnan(column.values)])
    sizes = np.sort(np.abs(values[values != 0]))
    if not len(sizes):
        return Feature(name=column.name)

    def scaled_for(size: float) -> Feature:
        exponent = math.ceil(math.log10(size) - math.log10(LARGEST))
        return Feature(name=column.name, scale=float(f"1e{max(exponent, -300)}"))

    def distinct(feature: Feature) -> int:
        return len(np.unique(_encode(Column(column.name, values), feature)))

    candidates = dict.fromkeys(map(scaled_for, np.quantile(sizes, [1, 0.99, 0.9, 0.5], method="lower")))
    counts = {feature: distinct(feature) for feature in candidates}
    most = max(counts.values())
    return next(feature for feature, count in counts.items() if count >= 0.99 * most)


def _encode(column: Column, feature: Feature) -> np.ndarray:
    known = ~np.isnan(column.values)
    encoded = np.full(len(known), MISSING, np.int32)
    if feature.levels:
        distinct, places = np.unique(column.values[known], return_inverse=True)
        names = [column.levels[int(each)] if column.levels else number_text(each) for each in distinct]
        exact = {level: index for index, level in enumerate(feature.levels)}
        loose = {name_key(level): index for level, index in exact.items()}
        # A category that the model has never seen meets no test.
        encoded[known] = np.array([exact.get(name, loose.get(name_key(name), -1)) for name in names])[places]
    else:
        limit = LARGEST * feature.scale
        encoded[known] = np.rint(np.clip(column.values[known], -limit, limit) / feature.scale)
    return encoded
