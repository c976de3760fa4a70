"""A whole HIL run: from data to a comparison, a JUnit file and a saved case."""

from dataclasses import dataclass
from pathlib import Path

from hifrelay.base.errors import CheckError, InputError
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.hil.case import save_case
from hifrelay.hil.comparison import Comparison, Trial, compare, compare_trials
from hifrelay.hil.junit import write_junit
from hifrelay.hil.target import open_targets
from hifrelay.host.stimulus import Stimulus
from hifrelay.train.data import Data


@dataclass(frozen=True)
class Rig:
    board: str | None = None
    port: str | None = None
    emulators: int = 2
    drive_outputs: bool = False


def run_session(
    data: Data | Stimulus,
    model: Model,
    rig: Rig,
    settings: Settings | None = None,
    limit: int | None = None,
    junit: Path | None = None,
    case_dir: Path = Path(),
) -> tuple[Comparison, Path | None]:
    """`data` may be a saved case's stimulus. Gives the comparison, and where its first mismatch was saved."""
    records = 1 if isinstance(data, Stimulus) else min(limit or len(data), len(data))
    emulators = max(1, min(rig.emulators, records))
    with open_targets(model, rig.board, rig.port, emulators, rig.drive_outputs) as targets:
        if isinstance(data, Stimulus):
            comparison = compare_trials(model, [Trial(data)], targets, 1)
        else:
            comparison = compare(model, data, targets, settings, limit)
    if junit:
        write_junit(comparison, junit)
    if not comparison.first_mismatch:
        return comparison, None
    try:
        return comparison, save_case(*comparison.first_mismatch, model, case_dir)
    except (InputError, OSError) as error:
        raise CheckError(f"{comparison.failure}; the case could not be saved: {error}") from None
