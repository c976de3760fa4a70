"""Rule learners as scikit-learn estimators. `hifrelay.train` exports the public ones."""
