"""Sets methods side by side on one data set: how well each does, and what it costs on each board."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from hifrelay.base.errors import HifError, InputError
from hifrelay.base.progress import track
from hifrelay.codegen.boards import BOARDS, find_board
from hifrelay.codegen.classifiers.floats import FloatModel
from hifrelay.codegen.layout import decision_dtype
from hifrelay.codegen.model import Model
from hifrelay.hil.counting import Program
from hifrelay.hil.firmware import build_firmware
from hifrelay.train.crossval import make_folds
from hifrelay.train.data import Data, truths_of
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.methods import METHODS, find_method, is_ensemble
from hifrelay.train.noise import with_noise
from hifrelay.train.prediction import Predictions, accuracy, predict
from hifrelay.train.tables import FeatureTable, encode_rows

USUAL_METHODS = ("vote", "tree", "forest", "boosted-trees", "knn", "svm", "stacked-logistic", "meta-des")
HELD_OUT_FOLDS = 5
# Counting is slow, so a costly classifier is tried on fewer rows.
LEAST_ROWS, MOST_ROWS, MOST_INSTRUCTIONS = 4, 1000, 5_000_000


@dataclass(frozen=True)
class Cost:
    """Sizes are of the whole image. Instructions are of one call of the classifier, the most seen."""

    flash_bytes: int | None = None
    ram_bytes: int | None = None
    worst_instructions: int | None = None
    problem: str | None = None  # why it does not suit the board


@dataclass(frozen=True)
class Entry:
    method: str
    accuracy: float | None = None
    noisy_accuracy: float | None = None
    tested: int = 0
    bit_exact: bool | None = None
    boards: dict[str, Cost] = field(default_factory=dict)
    problem: str | None = None  # why it could not be trained


def compare_methods(
    data: Data,
    methods: Sequence[str] = USUAL_METHODS,
    recipe: Recipe | None = None,
    snr_db: float = 20,
    folds: int | None = None,
    boards: Sequence[str] = tuple(BOARDS),
) -> list[Entry]:
    """Each method is tested on a fifth of the data held out, or on all of it with `folds`.

    Models learn from the data as it is, and meet the noise only in the test. Costs are the first fold's.
    """
    methods = list(METHODS if list(methods) == ["all"] else dict.fromkeys(methods))
    for method in methods:
        find_method(method)
    boards, recipe = [find_board(board).name for board in boards], recipe or Recipe()
    if not -20 <= snr_db <= 200:
        raise InputError(f"--snr-db {snr_db:g}: must be from -20 to 200")
    splits = make_folds(truths_of(data), folds or HELD_OUT_FOLDS, seed=recipe.seed)[: folds or 1]
    trainer, noisy = Trainer(data, recipe), with_noise(data, snr_db, recipe.seed)
    models: dict[str, list[Model]] = {method: [] for method in methods}
    problems: dict[str, HifError] = {}
    for train, _ in splits:  # fold by fold, so that the ensembles share a pool
        for method in track(methods, "Training", len(methods)):
            params = {
                key: value for key, value in recipe.params.items() if key != "pool" or is_ensemble(method)
            }
            trainer.recipe = replace(recipe, params=params)
            try:
                models[method].append(trainer.fit(train, method))
            except HifError as error:
                problems[method] = error
    if len(problems) == len(methods):
        raise problems[methods[0]]

    def entry(method: str) -> Entry:
        if method in problems:
            return Entry(method, problem=str(problems[method]))
        pairs, first = list(zip(models[method], splits, strict=True)), trainer.for_device(models[method][0])
        clean, disturbed = (
            Predictions.joined([predict(model, each, test) for model, (_, test) in pairs])
            for each in (data, noisy)
        )
        rows = _trial_rows(trainer, first, splits[0][1])
        costs = {board: cost_on(board, first, rows) for board in boards}
        exact = not isinstance(first.classifier, FloatModel)
        return Entry(
            method, accuracy(clean, data), accuracy(disturbed, data), len(clean.records), exact, costs
        )

    return [entry(method) for method in track(methods, "Testing and building", len(methods))]


def _trial_rows(trainer: Trainer, model: Model, test: np.ndarray) -> np.ndarray:
    """Unseen rows, and in turn with them rows of shuffled columns, which reach the rare and slow paths."""
    if isinstance(trainer.data, FeatureTable):
        rows = encode_rows(trainer.data.take(test), model)
    else:
        offered = trainer.steps.template.features
        rows = trainer.rows(test).X[:, [offered.index(feature) for feature in model.features]]
    random = np.random.default_rng(0)
    return np.stack([random.permutation(rows), random.permuted(rows, axis=0)], axis=1).reshape(
        -1, rows.shape[1]
    )


def cost_on(board: str, model: Model, rows: np.ndarray) -> Cost:
    try:
        image = build_firmware(model, board)
    except InputError as error:
        return Cost(problem=str(error))
    program, layout = Program(image.elf.read_bytes(), find_board(board).cpu), decision_dtype(model)
    votes, fired = (program.allocate(bytes(layout[name].itemsize)) for name in ("votes", "fired"))
    counts: list[int] = []
    for row in islice(rows.astype(layout["features"].base), MOST_ROWS):
        before = program.instructions
        if before > MOST_INSTRUCTIONS and len(counts) >= LEAST_ROWS:
            break
        program.call("hif_classify", program.allocate(row.tobytes()), votes, fired)
        counts.append(program.instructions - before)
    slow = model.front_end and max(counts) * model.front_end.line_hz > find_board(board).clock_hz
    problem = "takes longer than a line cycle, so it cannot keep up in service" if slow else None
    return Cost(image.flash_bytes, image.ram_bytes, max(counts), problem)
