"""XGBoost, LightGBM and CatBoost, lowered to the same trees as scikit-learn's."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hifrelay.codegen.classifiers.trees import Trees
from hifrelay.train.extras import import_extra
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.search import fit_best
from hifrelay.train.pool.tree_lowering import (
    LEAST_SCORE,
    Nodes,
    boosted,
    last_below,
    lines,
    lower_tree,
    one_class_each,
    to_scores,
    widen,
)

_SIZE = {"n_estimators": 40, "max_depth": 4, "learning_rate": 0.3}


def xgboost(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    estimator = import_extra("xgboost", "boosters").XGBClassifier(
        **_SIZE, base_score=0.5, random_state=data.seed
    )
    fitted = fit_best("xgboost", estimator, data, search, **params)
    return lower_xgboost(fitted, np.unique(data.y), data.class_count)


def lower_xgboost(fitted: Any, classes: np.ndarray, class_count: int) -> Trees:
    """For a model with `base_score=0.5`, at which every class starts even."""
    saved = json.loads(fitted.get_booster().save_raw("json"))
    nodes = []
    for tree in saved["learner"]["gradient_booster"]["model"]["trees"]:
        numbers = np.array(tree["split_conditions"], np.float32)  # a split's threshold, or a leaf's value
        cuts, scores = last_below(numbers, np.less), lines(to_scores(numbers[:, None]))
        nodes.append(
            Nodes(tree["split_indices"], cuts, tree["left_children"], tree["right_children"], scores)
        )
    return one_class_each(nodes, np.zeros(1 if len(classes) == 2 else len(classes)), classes, class_count)


def lightgbm(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    estimator = import_extra("lightgbm", "boosters").LGBMClassifier(
        **_SIZE, reg_lambda=1.0, random_state=data.seed, deterministic=True, force_row_wise=True, verbose=-1
    )
    fitted = fit_best("lightgbm", estimator, data, search, **params)
    return lower_lightgbm(fitted, np.unique(data.y), data.class_count)


def lower_lightgbm(fitted: Any, classes: np.ndarray, class_count: int) -> Trees:
    nodes = []
    for tree in fitted.booster_.dump_model()["tree_info"]:
        order, below = [tree["tree_structure"]], []
        for node in order:
            below.append(len(order) if "threshold" in node else -1)
            order += [node["left_child"], node["right_child"]] if "threshold" in node else []
        nodes.append(
            Nodes(
                [node.get("split_feature", 0) for node in order],
                last_below([node.get("threshold", 0) for node in order]),
                below,
                [child + 1 for child in below],
                lines(to_scores([[node.get("leaf_value", 0)] for node in order])),
            )
        )
    return one_class_each(nodes, np.zeros(1 if len(classes) == 2 else len(classes)), classes, class_count)


def catboost(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    estimator = import_extra("catboost", "boosters").CatBoostClassifier(
        **_SIZE | {"n_estimators": 100},
        loss_function="MultiClass",
        random_state=data.seed,
        verbose=False,
        allow_writing_files=False,
    )
    fitted = fit_best("catboost", estimator, data, search, **params)
    return lower_catboost(fitted, np.unique(data.y), data.class_count)


def lower_catboost(fitted: Any, classes: np.ndarray, class_count: int) -> Trees:
    """Its trees make one test at each depth, and the last of `splits` sets a leaf number's highest bit."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.json"
        fitted.save_model(str(path), format="json")
        saved = json.loads(path.read_text())
    scale, start = saved["scale_and_bias"]
    trees = []
    for tree in saved["oblivious_trees"]:
        levels = (tree["splits"] or [])[::-1]
        splits = [split for depth, split in enumerate(levels) for _ in range(2**depth)]
        values = to_scores(scale * np.reshape(tree["leaf_values"], (-1, len(classes))))
        below = [2 * node + 1 for node in range(len(splits))] + [-1] * len(values)
        nodes = Nodes(
            [split["float_feature_index"] for split in splits],
            last_below(np.array([split["border"] for split in splits], np.float32)),
            below,
            [child + 1 for child in below],
            [()] * len(splits) + lines(widen(values, classes, class_count)),
        )
        trees.append(lower_tree(nodes))
    return boosted(trees, widen(to_scores(start), classes, class_count, 2 * LEAST_SCORE))
