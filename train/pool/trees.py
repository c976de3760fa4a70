"""scikit-learn's tree learners as `train` runs them: sized for the device, and lowered to the model file."""

from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from hifrelay.codegen.classifiers.trees import Trees
from hifrelay.codegen.classifiers.votes import to_votes
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.search import fit_best
from hifrelay.train.pool.tree_lowering import (
    LEAST_SCORE,
    boosted,
    lines,
    lower_tree,
    one_class_each,
    sklearn_nodes,
    to_scores,
    widen,
)


def tree(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    estimator = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=512, random_state=data.seed)
    fitted = fit_best("tree", estimator, data, search, **params)
    return lower_single(fitted, np.unique(data.y), data.class_count)


def lower_single(fitted: DecisionTreeClassifier, classes: np.ndarray, class_count: int) -> Trees:
    votes = widen(to_votes(fitted.tree_.value[:, 0]), classes, class_count)
    return Trees(combine="single", trees=(lower_tree(sklearn_nodes(fitted, lines(votes), with_rows=True)),))


def forest(data: TrainingSet, search: int = 0, stop_early: bool = True, **params: Any) -> Trees:
    estimator = RandomForestClassifier(30, max_leaf_nodes=256, random_state=data.seed)
    return lower_forest(fit_best("forest", estimator, data, search, **params), np.unique(data.y), stop_early)


def lower_forest(fitted: RandomForestClassifier, classes: np.ndarray, stop_early: bool = True) -> Trees:
    """Each tree casts one vote, as in Breiman's forest. scikit-learn does the same when leaves are pure."""
    trees = tuple(
        lower_tree(sklearn_nodes(each, classes[each.tree_.value[:, 0].argmax(1)].tolist(), with_rows=True))
        for each in fitted.estimators_
    )
    return Trees(combine="majority", stop_early=stop_early, trees=trees)


def boosted_trees(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    estimator = GradientBoostingClassifier(
        n_estimators=40,
        learning_rate=0.2,
        max_depth=4,
        min_samples_leaf=max(1, min(20, len(data.y) // 200)),
        max_features="sqrt",
        init="zero",
        random_state=data.seed,
    )
    fitted = fit_best("boosted-trees", estimator, data, search, **params)
    nodes = [
        sklearn_nodes(each, lines(to_scores(fitted.learning_rate * each.tree_.value[:, 0])))
        for each in fitted.estimators_.ravel()
    ]
    return one_class_each(nodes, np.zeros(fitted.estimators_.shape[1]), np.unique(data.y), data.class_count)


def adaboost(data: TrainingSet, search: int = 0, **params: Any) -> Trees:
    """SAMME. The votes are its own estimate of the odds, which scikit-learn flattens."""
    estimator = AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), random_state=data.seed)
    fitted = fit_best("adaboost", estimator, data, search, **params)
    classes, trees = np.unique(data.y), []
    # A first tree with no errors ends the boosting, and gets the token weight 1.
    weights = fitted.estimator_weights_ if fitted.estimator_errors_[0] else [10.0]
    for each, weight in zip(fitted.estimators_, weights, strict=False):
        named = np.eye(data.class_count)[classes[each.tree_.value[:, 0].argmax(1)]]
        trees.append(lower_tree(sklearn_nodes(each, lines(to_scores(weight * named)))))
    return boosted(trees, widen(np.zeros(len(classes), int), classes, data.class_count, 2 * LEAST_SCORE))
