"""Small data sets, and a classifier's C run on them."""

import numpy as np
from sklearn.datasets import make_classification

from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model
from hifrelay.host.relay import Relay


def blobs(classes=3, rows=600, features=6, scale=100, seed=0):
    """Overlapping classes, in integers. The first half is for training."""
    X, y = make_classification(
        rows,
        features,
        n_informative=features - 1,
        n_redundant=0,
        n_classes=classes,
        flip_y=0.05,
        random_state=seed,
    )
    return np.rint(X * scale).astype(np.int32), y


def model_of(classifier, features, classes):
    return Model(
        front_end=None,
        feature_set="table",
        features=[Feature(name=f"x{n}") for n in range(features)],
        classes=[f"class {n}" for n in range(classes)],
        classifier=classifier,
    )


def run(classifier, X, classes):
    """The votes as fractions, and `fired`."""
    votes, fired = Relay(model_of(classifier, X.shape[1], classes)).classify(X)
    return votes / 32768, fired
