"""The whole job: simulate, train, generate C, build both images, and check them on unseen waveforms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hifrelay.api import workflow
from hifrelay.base.errors import HifError
from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import Model, save_model
from hifrelay.hil.comparison import Comparison
from hifrelay.sim.dataset import DataSet
from hifrelay.train.prediction import predict
from hifrelay.train.scores.metrics import classification_scores

STUDY = "microgrid"
TRAINING_SEED, TEST_SEED = 1, 4  # features were developed on seeds 1 and 2


@dataclass(frozen=True)
class Sizes:
    """Records of each class. The boards get the first of the test records, as emulation is slow."""

    training: int
    test: int
    streamed: int


SIZES = Sizes(training=200, test=50, streamed=17)


@dataclass(frozen=True)
class BoardRun:
    """`error` says why there is no comparison, such as a missing emulator."""

    board: str
    image: Image
    comparison: Comparison | None = None
    error: HifError | None = None


@dataclass(frozen=True)
class Demo:
    model: Model
    training: DataSet
    test: DataSet
    scores: dict[str, Any]  # of the host's verdicts on every test record
    boards: Sequence[BoardRun]
    files: dict[str, Path]

    @property
    def mismatches(self) -> int:
        return sum(run.comparison.mismatches for run in self.boards if run.comparison)

    def summary(self) -> dict[str, Any]:
        """What `hifrelay demo --json` prints."""
        return {
            "study": STUDY,
            "origin": "simulated",
            "training": {"seed": TRAINING_SEED, "records": len(self.training)},
            "test": {"seed": TEST_SEED, "records": len(self.test)},
            "model_hash": self.model.hash,
            **{key: self.scores[key] for key in ("accuracy", "hif_success_rate", "classes", "confusion")},
            "mismatches": self.mismatches,
            "passed": all(run.comparison and run.comparison.passed for run in self.boards),
            "boards": [
                {"board": run.board, "flash_bytes": run.image.flash_bytes, "ram_bytes": run.image.ram_bytes}
                | (run.comparison.summary() if run.comparison else {"passed": False, "error": str(run.error)})
                for run in self.boards
            ],
            "files": {name: str(path) for name, path in self.files.items()},
        }


def run_demo(out: Path, announce: Callable[[str], object]) -> Demo:
    """`announce` is told of each stage as it begins. One board's failure does not stop the other's run."""
    files = {"model": out / "model.json", "c": out / "c", "firmware": out / "firmware"}
    announce(f"[1/5] Simulating the 11 kV microgrid: seed {TRAINING_SEED} to train, seed {TEST_SEED} to test")
    training = workflow.simulate(STUDY, out / "train.hifdata", per_class=SIZES.training, seed=TRAINING_SEED)
    test = workflow.simulate(STUDY, out / "test.hifdata", per_class=SIZES.test, seed=TEST_SEED, workers=1)

    announce(f"[2/5] Training the decision table, JRip and PART on {len(training)} records")
    model = workflow.train(training)
    save_model(model, files["model"])

    announce(f"[3/5] Generating C, and running it on this computer over {len(test)} unseen records")
    workflow.generate_c(model, files["c"])
    scores = {"model_hash": model.hash, "data": {"origin": "simulated"}}
    scores |= classification_scores(predict(model, test), test.truths)

    announce(f"[4/5] Building the images for {' and '.join(BOARDS)}")
    images = {board: workflow.build(model, board, files["firmware"] / board) for board in BOARDS}

    streamed, runs = test[: SIZES.streamed * len(model.classes)], []
    announce(f"[5/5] Streaming {len(streamed)} unseen records to each emulated board")
    for board, image in images.items():
        try:
            runs.append(BoardRun(board, image, workflow.hil(streamed, board, model)))
        except HifError as error:
            runs.append(BoardRun(board, image, error=error))
    return Demo(model, training, test, scores, runs, files)
