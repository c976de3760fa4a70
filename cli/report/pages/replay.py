from collections.abc import Sequence

from hifrelay.api.replayer import Replayed
from hifrelay.api.trace import gravity
from hifrelay.base.progress import track
from hifrelay.cli.report import provenance, sections
from hifrelay.cli.report.page import MOST_ROWS, Page, Section, Tile
from hifrelay.cli.report.records import (
    HOW_TO_READ,
    LEVEL_TONES,
    event_text,
    replay_card,
    with_glossary,
)
from hifrelay.cli.score_tables import Table
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.reading.folders import files_of
from hifrelay.host.relay import HOST_TWIN


def replay_page(
    arguments: Sequence[str], results: Sequence[Replayed], model: Model, settings: Settings, board: str | None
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
