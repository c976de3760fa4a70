"""Feature selection as `--select NAME[:COUNT]` runs it. scikit-learn is imported only when one is fitted."""

from importlib import import_module

from hifrelay.base.errors import InputError
from hifrelay.train.methods import TrainingSet

SELECTORS = {
    "fisher": "filters:FisherSelector",
    "fisher-mi": "wrappers:FisherMISelector",
    "forest": "forest:ForestSelector",
    "mrmr": "filters:MRMRSelector",
    "relieff": "filters:ReliefFSelector",
    "pruning": "wrappers:PruningSelector",
}


def parse_selection(text: str) -> tuple[str, int | None]:
    """The selector's name, and how many features it is to keep."""
    name, colon, count = (part.strip() for part in text.lower().partition(":"))
    name = name.replace("_", "-")
    if name not in SELECTORS:
        raise InputError(f"--select: {name!r} is not one of {', '.join(SELECTORS)}")
    if colon and not (count.isdecimal() and len(count) < 9 and int(count) > 0):
        raise InputError(f"--select {text}: expected a number of features after the colon, as in {name}:10")
    return name, int(count) if colon else None


def select_columns(text: str | None, data: TrainingSet) -> list[int]:
    """The columns of `data.X` to keep, in their own order. With no `text`, all of them."""
    offered = data.X.shape[1]
    if text is None:
        return list(range(offered))
    name, count = parse_selection(text)
    if count and count > offered:
        raise InputError(f"--select {text}: there are only {offered} features")
    module, estimator = SELECTORS[name].split(":")
    selector = getattr(import_module(f"{__name__}.{module}"), estimator)(count, categorical=data.nominal)
    if "random_state" in selector.get_params():
        selector.set_params(random_state=data.seed)
    selector.fit(data.numbers, data.y, data.groups)
    return list(selector.get_support(indices=True).tolist())
