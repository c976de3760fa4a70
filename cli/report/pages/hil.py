from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.cli.output import percent
from hifrelay.cli.report import provenance, sections
from hifrelay.cli.report.examples import examples_section, origin_of
from hifrelay.cli.report.page import Page, Remark, Section, Tile
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.hil.comparison import Comparison, sampled_indices
from hifrelay.host.stimulus import Stimulus
from hifrelay.train.data import Data, source_of, truths_of
from hifrelay.train.prediction import predict
from hifrelay.train.scores.metrics import classification_scores


def _host_verdicts(model: Model, data: Data, settings: Settings, comparison: Comparison) -> Section:
    compared = np.array(sampled_indices(len(data), len(comparison.outcomes)))
    try:
        scores = classification_scores(predict(model, data, compared, settings), truths_of(data))
    except InputError as error:  # a record can be long enough to compare, and too short for a verdict
        return Section("Verdicts", [Remark(f"Not scored: {error}", "warn")])
    scores |= {"model_hash": model.hash, "data": source_of(data)}
    whose = "The device's are the same." if comparison.passed else "These are the host's."
    return sections.verdict_section(scores, whose)


def hil_page(
    arguments: Sequence[str],
    path: Path,
    data: Data | Stimulus,
    model: Model,
    settings: Settings,
    board: str,
    comparison: Comparison,
) -> Page:
    summary = comparison.summary()
    tiles = [sections.mismatch_tile(comparison.mismatches, comparison.decisions)]
    tiles += [
        Tile(f"{side.title()} accuracy", percent(accuracy), f"on {summary['records']:,} records")
        for side in ("host", "device")
        if (accuracy := summary[f"{side}_accuracy"]) is not None
    ]
    images, failures = sections.images_for(model, [board])
    parts = [sections.device_section([comparison]), sections.footprint_section(images, failures)]
    if not isinstance(data, Stimulus):
        parts.append(_host_verdicts(model, data, settings, comparison))
        parts.append(examples_section(model, data, settings, "They ran on the host."))
    facts = provenance.data_facts(path, data) + provenance.model_facts(model, settings)
    what = "A saved mismatch" if isinstance(data, Stimulus) else f"{summary['records']:,} {origin_of(data)}"
    return Page(
        f"The device {'matches the host' if comparison.passed else 'failed'} on {path.name}",
        f"{what}, on the {comparison.target}.",
        tiles,
        [*parts, provenance.repeat_section(arguments, facts + provenance.image_facts(images))],
    )
