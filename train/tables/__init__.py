"""Feature tables: reading CSV and ARFF, and turning their rows into the device's integers."""

from hifrelay.train.tables.encoding import encode_rows, features_of
from hifrelay.train.tables.reading import is_table, read_table
from hifrelay.train.tables.table import Column, FeatureTable

__all__ = ["Column", "FeatureTable", "encode_rows", "features_of", "is_table", "read_table"]
