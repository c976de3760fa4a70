from collections.abc import Sequence

from hifrelay.api.demo import Demo
from hifrelay.cli.report import provenance, sections
from hifrelay.cli.report.examples import example_cards
from hifrelay.cli.report.page import Page, Section, Tile
from hifrelay.cli.report.records import (
    HOW_TO_READ,
    with_glossary,
)
from hifrelay.codegen.boards import BOARDS


def demo_page(arguments: Sequence[str], demo: Demo) -> Page:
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
    first, *others = with_glossary(example_cards(demo.model, demo.test, None), demo.model)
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
