"""Rules in words, with features by name and thresholds in physical units."""

from typing import TYPE_CHECKING

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers.rules import Condition, Outcome, Voter
from hifrelay.codegen.classifiers.votes import MISSING

if TYPE_CHECKING:
    from hifrelay.codegen.model import Feature, Model


def quantity(feature: "Feature", value: int, unit: bool = True) -> str:
    """An integer feature value as its level, or with enough digits to tell it from the next integer."""
    if feature.levels:
        return feature.levels[value] if 0 <= value < len(feature.levels) else "another value"
    physical, above = feature.physical(value), feature.physical(value + 1)
    digits = next((n for n in range(4, 11) if f"{physical:.{n}g}" != f"{above:.{n}g}"), 4)
    return f"{float(f'{physical:.{digits}g}'):.12g} {feature.unit if unit else ''}".rstrip()


def condition_text(model: "Model", condition: Condition | int) -> str:
    if isinstance(condition, int):
        return f"{model.features[condition].name} is missing"
    feature, low, high = model.features[condition.feature], condition.min, condition.max
    if high is None and (low is None or low == MISSING + 1):
        return f"{feature.name} is not missing"
    if feature.levels:
        levels = feature.levels[max(low or 0, 0) : None if high is None else max(high + 1, 0)]
        return f"{feature.name} is {' or '.join(levels) or 'another value'}"
    # A lower bound is shown as the cut just below it, so that both sides of a cut show the same number.
    above = "" if low is None else quantity(feature, low - 1, unit=high is None)
    if high is None:
        return f"{feature.name} > {above}"
    return f"{above}{' < ' if above else ''}{feature.name} <= {quantity(feature, high)}"


def cut_text(model: "Model", feature: int, threshold: int) -> str:
    """What holds on the lower side of a tree's split."""
    return condition_text(model, Condition.model_construct(feature=feature, max=threshold))


def outcome_text(model: "Model", outcome: Outcome) -> str:
    return f"{model.classes[outcome.winner]} ({outcome.votes[outcome.winner] / sum(outcome.votes):.0%})"


def rule_text(model: "Model", voter: Voter, index: int) -> str:
    if not 0 <= index < len(voter.outcomes):
        raise InputError(f"{voter.name}: has no rule {index + 1}")
    then = outcome_text(model, voter.outcomes[index])
    if index == len(voter.outcomes) - 1:
        return f"otherwise {then}"
    when = " and ".join(condition_text(model, condition) for condition in voter.conditions(index))
    return f"if {when} then {then}"
