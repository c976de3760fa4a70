"""Each paper's figures beside ours. A paper's module defines `reproduce(plan)`."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from hifrelay.base.errors import InputError

# With the fields of a Plan that only some papers use.
PAPERS = {
    "hif-ensemble": (),
    "multiple-classifiers": ("data", "search"),
    "recurrence": (),
    "scalogram-cnn": (),
    "series-arc": ("data",),
}


@dataclass(frozen=True)
class Plan:
    """The defaults are the papers' sizes. Smaller ones are quick, and say little."""

    per_class: int | None = None
    folds: int | None = None
    seed: int | None = None  # default: the study's own
    data: Path | None = None  # a data set that the paper used, which the user has
    search: int = 0  # grid points to try for each learner, where the paper searched


@dataclass(frozen=True)
class Row:
    """Rates are fractions. Every figure of ours is simulated unless the note says otherwise."""

    case: str
    metric: str
    paper: float | None
    ours: float | None  # None: not run
    headline: bool = False  # the paper gives it in its abstract or conclusion
    ours_paper_features: float | None = None  # where our default features differ from the paper's
    note: str = ""


def reproduce(paper: str, plan: Plan | None = None) -> list[Row]:
    name = paper.lower().removesuffix(".txt")
    if name not in PAPERS:
        raise InputError(f"no paper {paper!r}; choose from {', '.join(PAPERS)}")
    for option in ("data", "search"):
        if getattr(plan, option, None) and option not in PAPERS[name]:
            raise InputError(f"--{option}: does not apply to {name}")
    return list(import_module(f"{__name__}.{name.replace('-', '_')}").reproduce(plan or Plan()))
