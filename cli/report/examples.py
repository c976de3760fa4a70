"""The records of a data set that a page draws."""

from hifrelay.api.examples import first_of_each_class
from hifrelay.base.progress import track
from hifrelay.cli.report.page import Card, Section
from hifrelay.cli.report.records import (
    HOW_TO_READ,
    example_card,
    with_glossary,
)
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.train.data import Data, source_of


def example_cards(model: Model, data: Data, settings: Settings | None) -> list[Card]:
    examples = first_of_each_class(model, data, settings)
    return [example_card(example, model) for example in track(examples, "Drawing the report", len(examples))]


def examples_section(model: Model, data: Data, settings: Settings | None, intro: str = "") -> Section:
    intro = f"The first of each class, up to eight. {intro} {HOW_TO_READ if model.front_end else ''}"
    return Section(
        "Records" if model.front_end else "Rows",
        with_glossary(example_cards(model, data, settings), model),
        intro,
    )


def origin_of(data: Data) -> str:
    simulated = source_of(data).get("origin") == "simulated"
    return "simulated records, not field recordings" if simulated else "records from the user's files"
