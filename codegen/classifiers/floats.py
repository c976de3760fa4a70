"""scikit-learn models that stay in floating point. micromlgen writes their code; it is not bit-exact."""

import re
import textwrap
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from hifrelay.base.errors import InputError, ToolError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import check_indices
from hifrelay.codegen.classifiers.numbers import Count, Listed, Value
from hifrelay.codegen.classifiers.votes import MISSING
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    import numpy as np

    from hifrelay.codegen.model import Model

MAX_NUMBERS = 20_000  # micromlgen spends some 20 bytes of code on each
MAX_INPUTS = 120  # each is an argument of one call, and C99 promises 127
Real = Annotated[float, Field(ge=-1e12, le=1e12)]
_METHOD = re.compile(r"^ *((?:int|float) \w+\(float \*x[^)]*\)) \{$", re.MULTILINE)


class Input(Schema):
    """`(feature - centre) / spread`, and 0 for a missing feature."""

    feature: Count
    centre: Value
    spread: float = Field(ge=1e-3, le=1e12)


def standardise(X: "np.ndarray", inputs: tuple[Input, ...]) -> "np.ndarray":
    import numpy as np

    columns = X[:, [each.feature for each in inputs]].astype(np.float64)
    scaled = (columns - [each.centre for each in inputs]) / [each.spread for each in inputs]
    return np.where(columns == MISSING, 0, scaled)


class SupportVectors(Schema):
    """libsvm's one-against-one layout: `counts` vectors for each class in turn, and an intercept a pair."""

    form: Literal["svm"] = "svm"
    kernel: Literal["rbf", "linear"]
    gamma: float = Field(ge=1e-12, le=1e12)
    counts: Listed[Annotated[int, Field(strict=True, ge=1)]]
    intercepts: Listed[Real]
    coefficients: Listed[Listed[Real]]
    vectors: Listed[Listed[Real]]

    def fits(self, classes: int) -> bool:
        return (
            (len(self.counts), sum(self.counts)) == (classes, len(self.vectors))
            and len(self.intercepts) == classes * (classes - 1) // 2
            and [len(line) for line in self.coefficients] == [len(self.vectors)] * (classes - 1)
        )

    def scores(self, rows: "np.ndarray") -> "np.ndarray":
        import numpy as np
        from scipy.spatial.distance import cdist

        vectors, classes = np.array(self.vectors), len(self.counts)
        linear = self.kernel == "linear"
        kernels = rows @ vectors.T if linear else np.exp(-self.gamma * cdist(rows, vectors, "sqeuclidean"))
        owner, wins = np.repeat(range(classes), self.counts), np.zeros((len(rows), classes))
        for (i, j), intercept in zip(combinations(range(classes), 2), self.intercepts, strict=True):
            weights = (owner == i) * self.coefficients[j - 1] + (owner == j) * self.coefficients[i]
            wins[np.arange(len(rows)), np.where(kernels @ weights + intercept > 0, i, j)] += 1
        return wins

    def stand_in(self) -> Any:
        """What micromlgen reads of an estimator. With two classes it subtracts the terms, not adds them."""
        import numpy as np

        fields = {
            "kernel": self.kernel,
            "gamma": self.gamma,
            "coef0": 0,
            "degree": 0,
            "support_vectors_": self.vectors,
            "n_support_": np.array(self.counts),
            "intercept_": self.intercepts,
            "dual_coef_": np.array(self.coefficients) * (-1 if len(self.counts) == 2 else 1),
        }
        return type("SVC", (), fields)()


class Linear(Schema):
    """A vector and an intercept for each class, even if there are only two."""

    form: Literal["logistic"] = "logistic"
    intercepts: Listed[Real]
    vectors: Listed[Listed[Real]]

    def fits(self, classes: int) -> bool:
        return len(self.intercepts) == len(self.vectors) == classes

    def scores(self, rows: "np.ndarray") -> "np.ndarray":
        return rows @ list(zip(*self.vectors, strict=True)) + self.intercepts

    def stand_in(self) -> Any:
        fields = {"coef_": self.vectors, "intercept_": self.intercepts, "classes_": self.intercepts}
        return type("LogisticRegression", (), fields)()


class FloatModel(Schema):
    """The winner gets the whole vote. `labels` are the model's classes that the estimator knows."""

    kind: Literal["float"] = "float"
    inputs: Listed[Input] = Field(min_length=1, max_length=MAX_INPUTS)
    labels: Listed[Count] = Field(min_length=2)
    estimator: Annotated[SupportVectors | Linear, Field(discriminator="form")]

    @property
    def members(self) -> tuple[str, ...]:
        return (self.estimator.form,)

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        check_indices("inputs", "feature", (each.feature for each in self.inputs), feature_count)
        check_indices("labels", "class", self.labels, class_count)
        vectors = self.estimator.vectors
        if not self.estimator.fits(len(self.labels)) or any(len(row) != len(self.inputs) for row in vectors):
            raise InputError(
                f"estimator: does not fit {len(self.inputs)} inputs and {len(self.labels)} labels"
            )
        if (numbers := len(vectors) * len(self.inputs)) > MAX_NUMBERS:
            raise InputError(
                f"estimator.vectors: hold {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}; "
                "lower max_rows or max_axes"
            )

    def predict(self, X: "np.ndarray") -> "np.ndarray":
        """The classes in double precision, as scikit-learn gives them."""
        import numpy as np

        return np.array(self.labels)[self.estimator.scores(standardise(X, self.inputs)).argmax(axis=1)]

    def emit(self, model: "Model") -> dict[str, str]:
        from micromlgen import port

        functions = c_functions(port(self.estimator.stand_in()))
        return {"hif_classifier.c": render("hif_floats.c.j2", model=model, spec=self, functions=functions)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        return f"favours {model.classes[fired]}"

    def outline(self, model: "Model") -> list[str]:
        size = f"{len(self.estimator.vectors)} vectors of {len(self.inputs)} features"
        return [f"{self.estimator.form} with {size}, in floating point and so not bit-exact"]


def c_functions(ported: str) -> list[str]:
    """The methods of micromlgen's C++ class as C functions, helpers first."""
    functions = []
    for method in _METHOD.finditer(ported):
        depth, end = 1, method.end()
        for brace in re.finditer("[{}]", ported[end:]):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                end += brace.start()
                break
        body = textwrap.indent(textwrap.dedent(ported[method.end() : end]).strip(), "    ")
        # It passes a count where va_start needs the last named argument, and never calls va_end.
        body, starts = re.subn(r"va_start\(w, \d+\)", "va_start(w, x)", body)
        body = body.replace("return ", "va_end(w);\n    return ") if starts else body
        functions.append(f"static {method[1]}\n{{\n{body}\n}}")
    if not functions:
        raise ToolError("micromlgen wrote code of an unknown form; install version 1.1")
    return functions[::-1]
