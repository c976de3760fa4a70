"""The columns of a user's feature table, passed through unchanged."""

from hifrelay.codegen.features.definition import FeatureSet

FEATURE_SETS = {"table": FeatureSet(extractor="hif_table.h", supervisor="hif_announcer.h")}
