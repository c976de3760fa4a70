"""Scores, host beside device, and footprint, as parts of a page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hifrelay.base.errors import HifError
from hifrelay.base.progress import track
from hifrelay.cli.output import percent
from hifrelay.cli.report.charts import detection_chart, roc_chart
from hifrelay.cli.report.page import Block, Chart, Remark, Section, Tile
from hifrelay.cli.score_tables import Table, comparison_rows, protection_tables, verdict_tables
from hifrelay.codegen.boards import find_board
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import Model
from hifrelay.hil.comparison import Comparison
from hifrelay.hil.firmware import build_firmware, missing_inputs


def score_tiles(scores: Mapping[str, Any], accuracy: str = "Accuracy") -> list[Tile]:
    names = {"accuracy": accuracy, "hif_success_rate": "HIF success rate"}
    return [
        Tile(name, percent(scores[key]), f"95%: {' to '.join(map(percent, scores['intervals'][key]))}")
        for key, name in names.items()
        if key in scores
    ]


def mismatch_tile(mismatches: int, decisions: int) -> Tile:
    return Tile(
        "Mismatches", f"{mismatches:,}", f"in {decisions:,} decisions", "bad" if mismatches else "good"
    )


def verdict_section(scores: Mapping[str, Any], intro: str = "") -> Section:
    summary, confusion, *rest = verdict_tables(scores)
    blocks: list[Block] = [confusion]
    if scores["roc"]:
        blocks.append(Chart("ROC of each class against the rest, with its area", roc_chart(scores)))
    if by_current := scores.get("hif_by_current"):
        series = {"verdict is HIF": by_current}
        if alarms := scores.get("events", {}).get("hif", {}).get("by_current"):
            series["alarm on the right phase"] = alarms
        blocks.append(Chart("Detection against fault current, with 95% intervals", detection_chart(series)))
    intro = f"A record's verdict is the class that the streaming relay reaches on it. {intro}"
    return Section("Verdicts", [*blocks, summary, *(table for table in rest if table.rows)], intro)


def event_section(scores: Mapping[str, Any]) -> Section:
    intro = "An alarm needs evidence over many cycles, so a record that ends soon after its onset shows none."
    return Section("Alarms and trips", protection_tables(scores), intro)


def device_section(comparisons: Sequence[Comparison], failures: Iterable[str] = ()) -> Section:
    blocks: list[Block] = [Remark(failure, "bad") for failure in failures]
    blocks += [Remark(f"{each.target}: {each.failure}", "bad") for each in comparisons if each.failure]
    if comparisons:
        columns = [comparison_rows(each.summary()) for each in comparisons]
        rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
        shown = [row for row in rows if set(row[1:]) != {"-"}]
        blocks.append(Table("", ("", *(each.target for each in comparisons)), shown))
    differing = [
        (outcome.name, outcome.host_verdict, outcome.device_verdict, outcome.difference)
        for each in comparisons
        for outcome in each.outcomes
        if outcome.difference
    ]
    if differing:
        blocks.append(
            Table("Records that differ", ("record", "host", "device", "first difference"), differing)
        )
    return Section(
        "Host beside device",
        blocks,
        "Features, votes and events are compared at every step, with no tolerance.",
    )


def images_for(model: Model, boards: Sequence[str]) -> tuple[list[Image], list[str]]:
    """The images, and why any cannot be built or cannot protect."""
    images, failures = [], []
    for board in track(boards, "Sizing the images", len(boards)):
        try:
            images.append(build_firmware(model, board))
        except HifError as error:
            failures.append(f"No image for the {board}: {error}")
        if missing := missing_inputs(model, board):
            failures.append(
                f"The {board} has no input for {', '.join(missing)}: it can be tested, but not protect."
            )
    return images, failures


def footprint_section(images: Sequence[Image], failures: Iterable[str] = ()) -> Section:
    def used(count: int, available: int) -> str:
        return f"{count:,} bytes, {count / available:.1%} of {available // 1024:,} KiB"

    rows = [
        (
            (board := find_board(image.board)).title,
            used(image.flash_bytes, board.flash_bytes),
            used(image.ram_bytes, board.ram_bytes),
            f"{image.stack_bytes:,} bytes",
        )
        for image in images
    ]
    table = [Table("", ("board", "flash", "RAM, stack included", "worst-case stack"), rows)] if rows else []
    blocks: list[Block] = [*table, *(Remark(failure, "warn") for failure in failures)]
    return Section(
        "Footprint", blocks, "Of the whole image: relay, drivers, disturbance recorder and serial link."
    )
