"""What the estimators share: reading X, y, weights and groups, and turning votes into predictions."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hifrelay.codegen.classifiers.votes import VOTE_ONE
from hifrelay.train.rules.coding import Coded, Examples
from hifrelay.train.rules.lookup import Table
from hifrelay.train.rules.rule_list import RuleList, ValueTest

Member = RuleList | Table
_NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class TableEstimator(BaseEstimator):
    """Takes numbers, categories and missing values."""

    nominal: ArrayLike | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _examples(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[Examples, np.ndarray]:
        """Check the training rows; return those of some weight, and the classes."""
        self.categories_ = self._find_categories(X)
        X, y = validate_data(self, self._numbered(X), y, **_NUMBERS)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        self.nominal_ = self._declared_nominal(X.shape[1], getattr(self, "feature_names_in_", ()))
        self.nominal_[list(self.categories_)] = True

        weights = np.ones(len(X))
        if sample_weight is not None:
            weights = check_array(
                sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
            )
            if weights.shape != (len(X),):
                raise ValueError(f"sample_weight has shape {weights.shape}; expected {(len(X),)}")
            if weights.min() < 0 or not weights.any():
                raise ValueError("sample_weight must not be negative, and not every weight may be zero")
        kept = slice(None) if weights.all() else weights > 0
        units = None
        if groups is not None:
            check_consistent_length(X, groups)
            units = np.unique(column_or_1d(groups)[kept], return_inverse=True)[1]
        return Examples(X[kept], labels[kept], weights[kept], units, self.nominal_, len(classes)), classes

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self.categories_:  # a wrong column is named before its text is looked up
            validate_data(self, X, reset=False, skip_check_array=True)
        return validate_data(self, self._numbered(X), reset=False, order="C", **_NUMBERS)

    def _declared_nominal(self, width: int, names: Any) -> np.ndarray:
        declared = list(np.atleast_1d(np.asarray([] if self.nominal is None else self.nominal, dtype=object)))
        if len(declared) == width and all(isinstance(item, bool | np.bool_) for item in declared):
            return np.array(declared, dtype=bool)
        mask = np.zeros(width, dtype=bool)
        for item in declared:
            if isinstance(item, str) and item in list(names):
                mask[list(names).index(item)] = True
            elif isinstance(item, int | np.integer) and not isinstance(item, bool) and -width <= item < width:
                mask[item] = True
            else:
                raise ValueError(f"nominal: {item!r} is not a column; give names, indices or a full mask")
        return mask

    def _find_categories(self, X: Any) -> dict[int, np.ndarray]:
        """The values of each column that holds categories which are not numbers."""
        if not hasattr(X, "iloc") and (self.nominal is None or np.asarray(X).dtype.kind not in "OUS"):
            return {}
        import pandas as pd

        if np.ndim(X) != 2:
            return {}
        frame = pd.DataFrame(X)
        if hasattr(X, "iloc"):
            text = np.array([dtype.kind in "OUSb" for dtype in frame.infer_objects().dtypes], dtype=bool)
        else:
            text = self._declared_nominal(frame.shape[1], ())
        return {
            int(column): np.array(sorted(frame.iloc[:, column].dropna().unique(), key=str), dtype=object)
            for column in np.flatnonzero(text)
        }

    def _numbered(self, X: Any) -> Any:
        """X with each such category as its index. One that training never saw becomes -1."""
        if not self.categories_:
            return X
        import pandas as pd

        frame = pd.DataFrame(X).copy(deep=False)
        for column, categories in self.categories_.items():
            values = frame.iloc[:, column].astype(object)
            codes = pd.Index(categories, dtype=object).get_indexer(values)
            frame.isetitem(column, np.where(values.isna(), np.nan, codes))
        return frame


class RuleClassifier(ClassifierMixin, TableEstimator):
    """Predicts from whole-number votes, exactly as the generated C does."""

    members_: dict[str, Member]

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Learn the rules.

        A weight of 3 counts as three equal rows. Rows with the same `groups` value, such as windows of one
        recording, are held out together whenever a learner checks its rules.
        """
        discretise = self.get_params(deep=False).get("discretise", "nominal")
        if discretise not in ("ordered", "nominal", None):
            raise ValueError(f"discretise must be 'ordered', 'nominal' or None, not {discretise!r}")
        examples, self.classes_ = self._examples(X, y, sample_weight, groups)
        self.members_ = self._learn(examples, examples.coded(discretise))
        return self

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        raise NotImplementedError

    def _check(self, name: str, least: float, whole: bool = True, optional: bool = False) -> None:
        if not (optional and getattr(self, name) is None):
            check_scalar(getattr(self, name), name, Integral if whole else Real, min_val=least)

    def _vote(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows(X)
        one = VOTE_ONE // len(self.members_)
        votes, fired = zip(*(member.vote(rows, one) for member in self.members_.values()), strict=True)
        return np.sum(votes, axis=0), np.column_stack(fired)

    def votes(self, X: Any) -> np.ndarray:
        """The integer votes of the generated C, [row, class]. A row adds up to about 32768."""
        return self._vote(X)[0]

    def apply(self, X: Any) -> np.ndarray:
        """The index of the rule that fired, [row, member]. A member's last rule is its default."""
        return self._vote(X)[1]

    def rules_text(self) -> str:
        """Every member's rules, with the training weight that each gets right and that it covers."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)])
        lines = []
        for title, member in self.members_.items():
            lines.append(f"{title}:")
            for tests, counts in member.entries():
                when = " and ".join(self._test_text(names[test.feature], test) for test in tests)
                then = f"{self.classes_[counts.argmax()]} ({counts.max():g}/{counts.sum():g})"
                lines.append(f"  if {when} then {then}" if when else f"  otherwise {then}")
        return "\n".join(lines)

    def _test_text(self, name: str, test: ValueTest) -> str:
        if np.isnan(test.low):
            return f"{name} is missing"
        if self.nominal_[test.feature]:
            categories = self.categories_.get(test.feature)
            return f"{name} is {f'{test.low:g}' if categories is None else categories[int(test.low)]}"
        cut = np.nextafter(test.low, -np.inf)
        if test.high == np.inf:
            return f"{name} > {cut:.10g}"
        return f"{f'{cut:.10g} < ' if cut > -np.inf else ''}{name} <= {test.high:.10g}"

    def predict_proba(self, X: Any) -> np.ndarray:
        votes = self.votes(X)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The class with most votes; a tie goes to the first in `classes_`."""
        winners = self.votes(X).argmax(axis=1)
        return self.classes_[winners]
