"""Learners as scikit-learn estimators, training, evaluation and paper reproductions."""
