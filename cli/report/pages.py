"""The page of each command. `arguments` is the command line that it ran with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hifrelay.api.examples import first_of_each_class
from hifrelay.api.replayer import Replayed
from hifrelay.api.trace import gravity
from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.cli.output import percent
from hifrelay.cli.report import provenance, sections
from hifrelay.cli.report.charts import paper_chart
from hifrelay.cli.report.page import MOST_ROWS, Block, Card, Chart, Page, Remark, Section, Tile
from hifrelay.cli.report.records import (
    HOW_TO_READ,
    LEVEL_TONES,
    event_text,
    example_card,
    replay_card,
    with_glossary,
)
from hifrelay.cli.score_tables import Table, reproduction_table
from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.hil.comparison import Comparison, sampled_indices
from hifrelay.host.reading.folders import files_of
from hifrelay.host.relay import HOST_TWIN
from hifrelay.host.stimulus import Stimulus
from hifrelay.train.data import Data, source_of, truths_of
from hifrelay.train.metrics import classification_scores
from hifrelay.train.prediction import predict
from hifrelay.train.reproduce import Plan, Row

if TYPE_CHECKING:
    from hifrelay.api.demo import Demo

MOST_CHARTED_ROWS = 40
Arguments = Sequence[str]


def _cards(model: Model, data: Data, settings: Settings | None) -> list[Card]:
    examples = first_of_each_class(model, data, settings)
    return [example_card(example, model) for example in track(examples, "Drawing the report", len(examples))]


def _examples_section(model: Model, data: Data, settings: Settings | None, intro: str = "") -> Section:
    intro = f"The first of each class, up to eight. {intro} {HOW_TO_READ if model.front_end else ''}"
    return Section(
        "Records" if model.front_end else "Rows", with_glossary(_cards(model, data, settings), model), intro
    )


def _origin(data: Data) -> str:
    simulated = source_of(data).get("origin") == "simulated"
    return "simulated records, not field recordings" if simulated else "records from the user's files"


def evaluation_page(
    arguments: Arguments,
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
        f"{len(data):,} {_origin(data)}, on the {HOST_TWIN}.",
        tiles,
        [
            sections.verdict_section(scores),
            sections.event_section(scores),
            _examples_section(model, data, settings, not_held_out),
            sections.footprint_section(images, failures),
            provenance.repeat_section(arguments, facts + provenance.image_facts(images)),
        ],
    )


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
    arguments: Arguments,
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
        parts.append(_examples_section(model, data, settings, "They ran on the host."))
    facts = provenance.data_facts(path, data) + provenance.model_facts(model, settings)
    what = "A saved mismatch" if isinstance(data, Stimulus) else f"{summary['records']:,} {_origin(data)}"
    return Page(
        f"The device {'matches the host' if comparison.passed else 'failed'} on {path.name}",
        f"{what}, on the {comparison.target}.",
        tiles,
        [*parts, provenance.repeat_section(arguments, facts + provenance.image_facts(images))],
    )


def replay_page(
    arguments: Arguments, results: Sequence[Replayed], model: Model, settings: Settings, board: str | None
) -> Page:
    read = [result for result in results if not result.error]
    bad = [(result.error,) for result in results if result.error]
    events = [event for result in read for event in result.events]
    seconds = sum(result.duration_s for result in read)
    detail = f"{seconds:,.2f} s of waveform" + f"; {len(bad):,} could not be read" * bool(bad)
    tiles = [Tile("Recordings", f"{len(read):,}", detail, "warn" if bad else "plain")]
    for level in ("pickup", "alarm", "trip"):
        count = sum(event.level == level for event in events)
        among = sum(any(event.level == level for event in result.events) for result in read)
        tone = LEVEL_TONES[level] if count else "plain"
        tiles.append(Tile(f"{level.title()}s", f"{count:,}", f"in {among:,} of the recordings", tone))

    target, device = results[0].target, Section("", [])
    if target != HOST_TWIN:
        tiles.append(
            sections.mismatch_tile(
                *(sum(getattr(r, key) for r in read) for key in ("mismatches", "decisions"))
            )
        )
        rows = [
            (result.path, result.decisions, result.mismatches, result.first_mismatch or "-")
            for result in sorted(read, key=lambda result: not result.mismatches)
        ]
        table = Table(target, ("recording", "decisions", "mismatches", "first difference"), rows)
        device = Section("Host beside device", [table])
    images, failures = sections.images_for(model, [board]) if board else ([], [])

    read.sort(key=lambda result: -max(map(gravity, result.events), default=0))
    traced = [result for result in read if result.trace]
    cards = [replay_card(result, model) for result in track(traced, "Drawing the report", len(traced))]
    some = f"The gravest {len(traced)} of {len(read):,} recordings. " * (len(traced) < len(read))
    hashes = [(result.path, provenance.sha256(files_of(result.path))) for result in read[:MOST_ROWS]]
    repeat = provenance.repeat_section(
        arguments, provenance.model_facts(model, settings) + provenance.image_facts(images)
    )
    inputs = [Table("Inputs; a COMTRADE pair is hashed as .cfg then .dat", ("recording", "SHA-256"), hashes)]
    return Page(
        f"Replay of {results[0].path.name if len(results) == 1 else f'{len(results):,} files'}",
        f"On the {target}, at sensitivity {settings.sensitivity}.",
        tiles,
        [
            Section("Files", _file_tables(read)),
            Section("Could not be read", [Table("", (), bad)] if bad else []),
            device,
            Section("Records", with_glossary(cards, model), some + HOW_TO_READ),
            sections.footprint_section(images, failures),
            Section(repeat.title, [*repeat.blocks, *(inputs if hashes else ())]),
        ],
    )


def _file_tables(results: Sequence[Replayed]) -> list[Table]:
    rows = []
    for result in results:
        chief = max(result.events, key=gravity, default=None)
        gravest = f"{event_text(chief)} at {chief.time_s:.4f} s" if chief else "-"
        cells = (f"{result.duration_s:,.3f}", result.verdict or "too short", len(result.events), gravest)
        rows.append((result.path, *cells))
    notes = [(result.path, note) for result in results if not result.trace for note in result.notes]
    tables = (
        Table("", ("recording", "seconds", "last verdict", "events", "gravest event"), rows),
        Table("Notes on the files that are not drawn", ("recording", "note"), notes),
    )
    return [table for table in tables if table.rows]


def reproduction_page(arguments: Arguments, paper: str, plan: Plan, rows: Sequence[Row]) -> Page:
    both = [row for row in rows if row.paper is not None and row.ours is not None]
    rates = [row for row in both if 0 <= (row.paper or 0) <= 1 and 0 <= (row.ours or 0) <= 1]
    headline = [row for row in rates if row.headline] or rates
    tiles = [
        Tile(f"Ours: {row.metric}", f"{row.ours:.4g}", f"paper {row.paper:.4g} · {row.case}")
        for row in ([row for row in both if row.headline] or both)[:4]
    ]
    tiles.append(Tile("Figures compared", f"{len(both):,}", f"of {len(rows):,} rows"))
    chart: list[Block] = [Chart("", paper_chart(headline[:MOST_CHARTED_ROWS]), wide=True)] if headline else []
    if plan.per_class or plan.folds:
        chart.insert(0, Remark("This run is not of the paper's size, so its figures may say little.", "warn"))
    facts: list[provenance.Fact] = [
        ("Seed", _study_seeds() if plan.seed is None else plan.seed),
        ("Records a class", plan.per_class or "as in the paper"),
        ("Folds", plan.folds or "as in the paper"),
    ]
    return Page(
        f"Reproduction of {paper}",
        "The paper's figures beside ours. Ours are simulated unless a note says otherwise.",
        tiles,
        [
            Section("Paper beside ours", chart),
            Section("Every figure", [reproduction_table(paper, rows)]),
            provenance.repeat_section(arguments, facts),
        ],
    )


def _study_seeds() -> str:
    from hifrelay.sim.study import built_in_studies, load_study

    return "each study's own: " + ", ".join(f"{name} {load_study(name).seed}" for name in built_in_studies())


def demo_page(arguments: Arguments, demo: "Demo") -> Page:
    comparisons = [run.comparison for run in demo.boards if run.comparison]
    images = [run.image for run in demo.boards]
    tiles = sections.score_tiles(demo.scores, "Accuracy, unseen seed")
    if comparisons:
        tiles.append(sections.mismatch_tile(demo.mismatches, sum(each.decisions for each in comparisons)))
    tiles += [
        Tile(
            BOARDS[image.board].title,
            f"{image.flash_bytes / 1024:.0f} KiB",
            f"flash; {image.ram_bytes / 1024:.0f} KiB RAM",
        )
        for image in images
    ]
    first, *others = with_glossary(_cards(demo.model, demo.test, None), demo.model)
    facts = [
        *provenance.data_facts(demo.training.path, demo.training, "Training data"),
        *provenance.data_facts(demo.test.path, demo.test, "Test data"),
        *provenance.model_facts(demo.model, None),
        *provenance.image_facts(images),
    ]
    return Page(
        "From waveform to a checked decision",
        f"A simulated 11 kV microgrid: rules learnt from {len(demo.training):,} records, compiled for two "
        f"emulated boards, and tested on {len(demo.test):,} unseen ones.",
        tiles,
        [
            Section("A high-impedance fault", [first]),
            sections.device_section(
                comparisons, [f"{run.board}: {run.error}" for run in demo.boards if run.error]
            ),
            sections.footprint_section(images),
            sections.verdict_section(demo.scores, "These are the host's, on every unseen record."),
            Section("The other classes", others, f"The first unseen record of each. {HOW_TO_READ}"),
            provenance.repeat_section(arguments, facts),
        ],
    )
