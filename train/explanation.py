"""A model's rules in words, and why one record or table row got its verdict."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING, Rules
from hifrelay.codegen.classifiers.rules import Voter
from hifrelay.codegen.classifiers.screened import Screen, ScreenedRules
from hifrelay.codegen.classifiers.wording import condition_text, quantity
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings

if TYPE_CHECKING:
    from hifrelay.host.reading import ReadOptions
    from hifrelay.host.recording import Recording


@dataclass(frozen=True)
class RuleEntry:
    """`when` is empty for the rule that fires when no other does. Coverage is of the training rows."""

    number: int
    when: list[str]
    then: str
    probabilities: dict[str, float]
    covered: int
    correct: int
    coverage: float


@dataclass(frozen=True)
class MemberRules:
    name: str
    form: str
    rules: list[RuleEntry]


@dataclass(frozen=True)
class ScreenRule:
    """A rule of the arc screen. Every one that holds multiplies the odds of an arc by its `odds`."""

    number: int
    when: list[str]
    odds: float


@dataclass(frozen=True)
class Listing:
    """`features` are those that some rule tests."""

    hash: str
    classes: list[str]
    features: list[dict[str, str]]
    members: list[MemberRules]
    flash_bytes: int
    screen: list[ScreenRule]


@dataclass(frozen=True)
class MemberVote:
    """`values` are the features that the rule tests. `shared`: other rules had a part in the vote."""

    name: str
    rule: RuleEntry
    values: dict[str, str]
    probabilities: dict[str, float]
    shared: bool


@dataclass(frozen=True)
class Explanation:
    verdict: str
    time_s: float | None  # of the step shown; None for a table row
    probabilities: dict[str, float]
    members: list[MemberVote]
    notes: tuple[str, ...] = ()
    label: str | None = None  # what the data says it is
    screen: tuple[ScreenRule, ...] = ()  # those that held, strongest first


def list_rules(model: Model) -> Listing:
    rules = _rules(model)
    screen = rules.screen if isinstance(rules, ScreenedRules) else None
    used = sorted(set(screen.features if screen else ()).union(*(voter.features for voter in rules.voters)))
    return Listing(
        model.hash,
        list(model.classes),
        [model.features[index].model_dump(include={"name", "unit", "description"}) for index in used],
        [MemberRules(voter.name, voter.form, _entries(model, voter)) for voter in rules.voters],
        rules.flash_bytes,
        [_screen_rule(model, screen, rule) for rule in range(len(screen.scores))] if screen else [],
    )


def explain_file(
    model: Model, path: Path, index: int | None, options: "ReadOptions", settings: Settings | None = None
) -> Explanation:
    """One recording, or with `index` one record of a data set or list, or one row of a feature table."""
    if model.front_end is None:
        from hifrelay.train.tables import encode_rows, read_table

        rows = encode_rows(read_table(path, labelled=False), model)
        if index is None and len(rows) > 1:
            raise InputError(f"{path}: has {len(rows)} rows; give it as DATA, with --index N")
        return explain_row(model, rows[_within(path, index or 0, len(rows))])

    from hifrelay.host.reading import read_recording
    from hifrelay.train.data import open_records, options_for

    options = options_for(model, options)
    if index is None:
        return explain_recording(model, read_recording(path, options), settings)
    records = open_records(path, options)
    record = records[_within(path, index, len(records))]
    return replace(explain_recording(model, record.recording, settings), label=record.truth.label)


def explain_row(model: Model, features: np.ndarray) -> Explanation:
    """Run the generated C on one row of integer features."""
    from hifrelay.host.relay import Relay

    _rules(model)
    (votes,), (fired,) = Relay(model).classify(features[None])
    members = _member_votes(model, features, fired)
    return Explanation(model.classes[votes.argmax()], None, _shares(model, votes), members)


def explain_recording(model: Model, recording: "Recording", settings: Settings | None = None) -> Explanation:
    """Run the relay, and explain the step from which its verdict stood to the end."""
    from hifrelay.host.relay import Relay
    from hifrelay.host.stimulus import prepare

    _rules(model)
    stimulus = prepare(recording, model, settings)
    decisions = Relay(model).run(stimulus)
    steps = decisions[decisions["classified"] > 0]
    if not len(steps):
        raise InputError(f"{recording.name}: ends before the relay has classified anything")
    verdict = steps["verdict"][-1]
    standing = steps[np.flatnonzero(steps["verdict"] != verdict).max(initial=-1) + 1 :]
    # The verdict smooths several steps' votes, so look for the first step that itself voted for it.
    step = standing[np.argmax(standing["votes"].argmax(axis=1) == verdict)]
    return Explanation(
        model.classes[verdict],
        int(step["frame"]) / stimulus.rate_hz,
        _shares(model, step["votes"]),
        _member_votes(model, step["features"], step["fired"]),
        stimulus.notes,
        screen=_screen_rules_held(model, step["features"]),
    )


def _within(path: Path, index: int, count: int) -> int:
    if not 0 <= index < count:
        raise InputError(f"{path}: --index {index} is outside 0 to {count - 1}")
    return index


def _rules(model: Model) -> Rules:
    if not isinstance(model.classifier, Rules):
        raise InputError("this model has no rules to explain")
    return model.classifier


def _shares(model: Model, votes: "np.ndarray | tuple[int, ...]") -> dict[str, float]:
    return dict(zip(model.classes, (np.array(votes) / np.sum(votes)).tolist(), strict=True))


def _entries(model: Model, voter: Voter) -> list[RuleEntry]:
    outcomes = voter.outcomes
    total = max(1, sum(outcome.covered for outcome in outcomes))
    return [
        RuleEntry(
            index + 1,
            [condition_text(model, condition) for condition in voter.conditions(index)],
            model.classes[outcome.winner],
            _shares(model, outcome.votes),
            outcome.covered,
            outcome.correct,
            outcome.covered / total,
        )
        for index, outcome in enumerate(outcomes)
    ]


def _screen_rule(model: Model, screen: Screen, rule: int) -> ScreenRule:
    when = [condition_text(model, condition) for condition in screen.conditions(rule)]
    return ScreenRule(rule + 1, when, screen.odds(rule))


def _screen_rules_held(model: Model, features: np.ndarray) -> tuple[ScreenRule, ...]:
    if not isinstance(model.classifier, ScreenedRules):
        return ()
    screen = model.classifier.screen
    held = [_screen_rule(model, screen, rule) for rule in screen.holding(features.tolist())]
    return tuple(sorted(held, key=lambda rule: -abs(np.log(rule.odds))))


def _member_votes(model: Model, features: np.ndarray, fired: np.ndarray) -> list[MemberVote]:
    members = []
    for voter, index in zip(_rules(model).voters, fired.tolist(), strict=False):
        votes = voter.outcomes[index].votes
        if (features.astype(np.int64) == MISSING).any():
            from hifrelay.train.rules.lowering import stored_votes

            row = np.where(features == MISSING, np.nan, features)
            votes = tuple(stored_votes(voter, row[None])[0][0].tolist())
        tested = [each if isinstance(each, int) else each.feature for each in voter.conditions(index)]
        if voter.form == "table":
            tested = sorted(voter.features)
        values = {model.features[each].name: _value(model, each, int(features[each])) for each in tested}
        rule = _entries(model, voter)[index]
        members.append(
            MemberVote(voter.name, rule, values, _shares(model, votes), votes != voter.outcomes[index].votes)
        )
    return members


def _value(model: Model, feature: int, value: int) -> str:
    return "missing" if value == MISSING else quantity(model.features[feature], value)
