"""A whole HIL run: from the user's files to a comparison, a JUnit file and a saved case."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hifrelay.base.errors import HifError
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.hil import case
from hifrelay.hil.comparison import Comparison, Trial, compare, compare_trials
from hifrelay.hil.junit import write_junit, write_junit_error
from hifrelay.hil.target import open_targets

if TYPE_CHECKING:
    from hifrelay.host.reading import ReadOptions


@dataclass(frozen=True)
class Rig:
    board: str | None = None
    port: str | None = None
    emulators: int = 2
    drive_outputs: bool = False


def _compare(
    data: Path, model: Model, rig: Rig, settings: Settings | None, options: "ReadOptions", limit: int | None
) -> Comparison:
    if data.suffix.lower() == case.SUFFIX:
        trial = Trial(case.load_case(data, model))
        with open_targets(model, rig.board, rig.port, 1, rig.drive_outputs) as targets:
            return compare_trials(model, [trial], targets, 1)
    from hifrelay.train.data import open_records

    records = open_records(data, options)
    emulators = max(1, min(rig.emulators, limit or len(records), len(records)))
    with open_targets(model, rig.board, rig.port, emulators, rig.drive_outputs) as targets:
        return compare(model, records, targets, settings, limit)


def run_session(
    data: Path,
    model: Model,
    rig: Rig,
    settings: Settings | None,
    options: "ReadOptions",
    limit: int | None = None,
    junit: Path | None = None,
    case_dir: Path = Path(),
) -> tuple[Comparison, Path | None]:
    """`data` is a data set, a list of recordings or a saved case. Also returns where a mismatch was saved."""
    try:
        comparison = _compare(data, model, rig, settings, options, limit)
    except (HifError, OSError) as error:
        if junit:
            write_junit_error(error, junit)
        raise
    if junit:
        write_junit(comparison, junit)
    saved = case.save_case(*comparison.first_mismatch, model, case_dir) if comparison.first_mismatch else None
    return comparison, saved
