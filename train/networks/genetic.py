"""The series-arc paper's GA-BP network: a genetic algorithm picks where backpropagation starts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.network import Network
from hifrelay.train.methods import TrainingSet
from hifrelay.train.networks.quantising import FloatLayer, FloatNetwork, Floats, quantise

GENE_LIMIT = 1.0  # inputs are standardised, so larger weights would start the sigmoids saturated
FITNESS_ROWS = 1000
ABSENT_LOGIT = -30.0


@dataclass(frozen=True)
class _Problem:
    """Rows lie along the last axis, where NumPy is quickest. Genes are both layers' weights and biases."""

    inputs: Floats  # [feature, row], standardised, above a row of ones
    targets: Floats  # [class, row]: the row's share of all weight at its class, and else 0
    hidden: int
    decay: float

    @property
    def gene_count(self) -> int:
        return self.hidden * len(self.inputs) + len(self.targets) * (self.hidden + 1)

    def layers(self, genes: Floats) -> tuple[Floats, Floats]:
        """Each is [unit, input], with the bias last."""
        first, second = np.split(genes, [self.hidden * len(self.inputs)])
        return first.reshape(self.hidden, -1), second.reshape(len(self.targets), -1)

    def forward(self, genes: Floats) -> tuple[float, Floats, Floats]:
        """The cross-entropy, the hidden units' outputs less a half, and the class probabilities."""
        first, second = self.layers(genes.astype(self.inputs.dtype))
        swings = np.tanh((first / 2) @ self.inputs) / 2
        logits = second[:, :-1] @ swings + second[:, -1:]
        logits -= logits.max(axis=0)
        odds = np.exp(np.maximum(logits, ABSENT_LOGIT))  # smaller ones would be slow subnormal numbers
        totals = odds.sum(axis=0)
        return float((self.targets * (np.log(totals) - logits)).sum(dtype=float)), swings, odds / totals

    def loss_and_gradient(self, genes: Floats) -> tuple[float, Floats]:
        loss, swings, probabilities = self.forward(genes)
        errors = probabilities * self.targets.sum(axis=0) - self.targets
        second = self.layers(genes.astype(self.inputs.dtype))[1]
        hidden_errors = (second[:, :-1].T @ errors) * (0.25 - swings * swings)
        slopes = (hidden_errors @ self.inputs.T, np.column_stack([errors @ swings.T, errors.sum(axis=1)]))
        gradient = np.concatenate([slope.ravel() for slope in slopes]) + self.decay * genes
        return loss + self.decay / 2 * float(genes @ genes), gradient


class GeneticNetworkClassifier(ClassifierMixin, BaseEstimator):
    """One hidden layer of sigmoids. The defaults are those of Qin et al. (2024), but for `alpha`.

    `alpha` is the weight decay, against the summed cross-entropy. Gradients drive L-BFGS, which needs no
    learning rate. A missing value counts as its column's mean. With `generations=0` and `population=1` the
    start is simply random. `evolution_` holds the best loss of each generation, and `network_` the result.
    """

    def __init__(
        self,
        hidden: int = 6,
        population: int = 20,
        generations: int = 50,
        crossover: float = 0.3,
        mutation: float = 0.1,
        max_iter: int = 1000,
        alpha: float = 0.3,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.max_iter = max_iter
        self.alpha = alpha
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        for name, low, high in (
            ("hidden", 1, 1024),
            ("population", 1, 1000),
            ("generations", 0, 10_000),
            ("max_iter", 1, 100_000),
            ("crossover", 0.0, 1.0),
            ("mutation", 0.0, 1.0),
            ("alpha", 0.0, 1e6),
        ):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer | type(low)) or not low <= value <= high:
                raise ValueError(f"{name}: expected {type(low).__name__} from {low} to {high}, not {value!r}")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._check_parameters()
        rows, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != classes.shape or not weights.any():
            raise ValueError("sample_weight: expected one weight for each row, and not all of them zero")

        known = np.ma.masked_invalid(rows)
        centres = np.ma.filled(np.ma.average(known, 0, weights), 0)
        spreads = np.sqrt(np.ma.filled(np.ma.average((known - centres) ** 2, 0, weights), 0))
        spreads[spreads <= 1e-12 * np.abs(centres)] = 1
        inputs = np.vstack([((known - centres) / spreads).filled(0).T, np.ones(len(rows))])
        targets = np.eye(len(self.classes_))[:, classes] * weights / weights.sum()
        problem = _Problem(
            np.ascontiguousarray(inputs, np.float32),
            np.ascontiguousarray(targets, np.float32),
            self.hidden,
            self.alpha / weights.sum(),
        )

        start = self._evolve(problem, check_random_state(self.random_state))
        options = {"maxiter": self.max_iter, "ftol": 1e-9, "gtol": 1e-7}
        found = minimize(problem.loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        first, second = problem.layers(found.x)
        layers = (
            FloatLayer(first[:, :-1], first[:, -1], "sigmoid"),
            FloatLayer(second[:, :-1], second[:, -1] - second[:, :-1].sum(axis=1) / 2, "logits"),
        )
        self.network_, self.n_iter_ = FloatNetwork(centres, spreads, layers), max(found.nit, 1)
        return self

    def _evolve(self, whole: _Problem, random: np.random.RandomState) -> Floats:
        """Tournaments of two, blending of pairs, and mutations that shrink with time. The best survives."""
        rows = random.permutation(whole.inputs.shape[1])[:FITNESS_ROWS]
        share = len(rows) / whole.inputs.shape[1]
        problem = _Problem(whole.inputs[:, rows], whole.targets[:, rows] / share, whole.hidden, 0)
        genes = random.uniform(-GENE_LIMIT, GENE_LIMIT, (self.population, problem.gene_count))
        self.evolution_: list[float] = []
        for generation in range(self.generations + 1):
            losses = np.array([problem.forward(each)[0] for each in genes])
            best = genes[losses.argmin()]
            self.evolution_.append(float(losses.min()))
            one, other = random.randint(len(genes), size=(2, len(genes)))
            genes = genes[np.where(losses[one] < losses[other], one, other)]
            crossing = random.rand(len(genes), 1) < self.crossover
            genes += crossing * random.rand(*genes.shape) * (random.permutation(genes) - genes)
            reach = random.rand(*genes.shape) * (1 - generation / (self.generations + 1))
            bounds = random.choice([-GENE_LIMIT, GENE_LIMIT], genes.shape)
            genes += (random.rand(*genes.shape) < self.mutation) * reach * (bounds - genes)
            genes[0] = best
        return best

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        return softmax(self.network_.logits(np.where(np.isnan(rows), MISSING, rows)), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def genetic_network(data: TrainingSet, **params: Any) -> Network:
    """The training method. A table's categories enter as their numbers."""
    fitted = GeneticNetworkClassifier(random_state=data.seed).set_params(**params)
    fitted.fit(data.numbers, data.y, data.sample_weight)
    hidden, present = fitted.network_.layers
    assert isinstance(present, FloatLayer)
    weights = np.zeros((data.class_count, fitted.hidden))
    # A class with no rows must lose whatever the hidden units give.
    biases = np.full(
        data.class_count, (present.biases - np.abs(present.weights).sum(axis=1)).max() + ABSENT_LOGIT
    )
    weights[fitted.classes_], biases[fitted.classes_] = present.weights, present.biases
    layers = (hidden, FloatLayer(weights, biases, "logits"))
    return quantise(FloatNetwork(fitted.network_.centres, fitted.network_.spreads, layers), data.X)
