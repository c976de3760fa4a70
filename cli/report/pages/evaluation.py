from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hifrelay.cli.report import provenance, sections
from hifrelay.cli.report.examples import examples_section, origin_of
from hifrelay.cli.report.page import Page, Tile
from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.relay import HOST_TWIN
from hifrelay.train.data import Data


def evaluation_page(
    arguments: Sequence[str],
    path: Path,
    data: Data,
    model: Model,
    settings: Settings | None,
    scores: Mapping[str, Any],
) -> Page:
    """After cross-validation, `model` is one trained on all the data."""
    plan = scores.get("cross_validation")
    tiles = [
        *sections.score_tiles(scores),
        Tile("Records", f"{len(data):,}", f"of {len(scores['classes'])} classes"),
    ]
    if (alarms := scores.get("events", {}).get("false_alarms")) and alarms["events"]:
        count = alarms["false_alarms"]
        detail = f"in {alarms['events']:,} healthy records"
        tiles.append(Tile("False alarms", f"{count:,}", detail, "warn" if count else "good"))
    images, failures = sections.images_for(model, list(BOARDS))
    facts = provenance.data_facts(path, data) + provenance.model_facts(model, settings)
    if plan:
        facts.insert(0, ("Cross-validation", ", ".join(f"{name} {value}" for name, value in plan.items())))
    not_held_out = "The model here was trained on all the data, so they are not held out." if plan else ""
    return Page(
        f"{'Cross-validation on' if plan else 'Evaluation on'} {path.name}",
        f"{len(data):,} {origin_of(data)}, on the {HOST_TWIN}.",
        tiles,
        [
            sections.verdict_section(scores),
            sections.event_section(scores),
            examples_section(model, data, settings, not_held_out),
            sections.footprint_section(images, failures),
            provenance.repeat_section(arguments, facts + provenance.image_facts(images)),
        ],
    )
