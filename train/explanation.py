"""A model in words, and why one record or table row got its verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING, Classifier, Rules
from hifrelay.codegen.classifiers.rules import Voter
from hifrelay.codegen.classifiers.screened import Screen, ScreenedRules
from hifrelay.codegen.classifiers.wording import condition_text, quantity
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.train.feature_use import feature_shares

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
class _Overview:
    """`features` are those that the model reads, each with its `share` of use."""

    hash: str
    classes: list[str]
    features: list[dict[str, Any]]


@dataclass(frozen=True)
class Listing(_Overview):
    """A model of rules."""

    members: list[MemberRules]
    flash_bytes: int
    screen: list[ScreenRule]


@dataclass(frozen=True)
class Outline(_Overview):
    """Any other model. `outline` is a tree's rules, or else the model's form and size."""

    outline: list[str]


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
    """A model of rules fills `members`, and any other `reasons`."""

    verdict: str
    time_s: float | None  # of the step shown; None for a table row
    probabilities: dict[str, float]
    members: list[MemberVote]
    reasons: list[str]  # what each member reports
    values: dict[str, str]  # of the features that the model reads, the most used first
    notes: tuple[str, ...] = ()
    label: str | None = None  # what the data says it is
    screen: tuple[ScreenRule, ...] = ()  # those that held, strongest first


def explain_model(model: Model) -> Listing | Outline:
    classifier, classes = _classifier(model), list(model.classes)
    features = [
        model.features[index].model_dump(include={"name", "unit", "description"}) | {"share": share}
        for index, share in sorted(_features_read(model).items())  # a description may lean on the one before
    ]
    if not isinstance(classifier, Rules):
        return Outline(model.hash, classes, features, classifier.outline(model))
    screen = classifier.screen if isinstance(classifier, ScreenedRules) else None
    return Listing(
        model.hash,
        classes,
        features,
        [MemberRules(voter.name, voter.form, _entries(model, voter)) for voter in classifier.voters],
        classifier.flash_bytes,
        [_screen_rule(model, screen, rule) for rule in range(len(screen.scores))] if screen else [],
    )


def explain_file(
    model: Model, path: Path, index: int | None, options: "ReadOptions", settings: Settings | None = None
) -> Explanation:
    """One recording, or with `index` one record of a data set or list, or one row of a feature table."""
    if model.front_end is None:
        from hifrelay.train.tables import encode_rows, is_table, read_table

        if not is_table(path):
            raise InputError(f"{path}: is not a CSV or ARFF feature table, and this model reads only those")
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

    _classifier(model)  # without one, the C has no `hif_classify`
    (votes,), (fired,) = Relay(model).classify(features[None])
    return _explained(model, votes.argmax(), features, votes, fired)


def explain_recording(model: Model, recording: "Recording", settings: Settings | None = None) -> Explanation:
    """Run the relay, and explain the step from which its verdict stood to the end."""
    from hifrelay.host.relay import Relay
    from hifrelay.host.stimulus import prepare
    from hifrelay.train.steps import classified_steps

    stimulus = prepare(recording, model, settings)
    steps = classified_steps(Relay(model), stimulus)
    verdict = steps["verdict"][-1]
    standing = steps[np.flatnonzero(steps["verdict"] != verdict).max(initial=-1) + 1 :]
    # The verdict smooths several steps' votes, so look for the first step that itself voted for it.
    step = standing[np.argmax(standing["votes"].argmax(axis=1) == verdict)]
    found = _explained(model, verdict, step["features"], step["votes"], step["fired"])
    return replace(found, time_s=int(step["frame"]) / stimulus.rate_hz, notes=stimulus.notes)


def _explained(
    model: Model, verdict: np.integer, features: np.ndarray, votes: np.ndarray, fired: np.ndarray
) -> Explanation:
    classifier, members, reasons = _classifier(model), [], []
    if isinstance(classifier, Rules):
        rules = zip(classifier.voters, fired.tolist(), strict=False)  # a screen reports after the voters
        members = [_member_vote(model, voter, index, features) for voter, index in rules]
    else:
        reasons = [
            f"{name}: {classifier.describe(model, member, int(fired[member]))}"
            for member, name in enumerate(classifier.members)
        ]
    return Explanation(
        verdict=model.classes[verdict],
        time_s=None,
        probabilities=_shares(model, votes),
        members=members,
        reasons=reasons,
        values=_values(model, features, _features_read(model)),
        screen=_screen_rules_held(model, features),
    )


def _within(path: Path, index: int, count: int) -> int:
    if not 0 <= index < count:
        raise InputError(f"{path}: --index {index} is outside 0 to {count - 1}")
    return index


def _classifier(model: Model) -> Classifier:
    if model.classifier is None:
        raise InputError("classifier: the model has none")
    return model.classifier


def _features_read(model: Model) -> dict[int, float]:
    """Each one's share of use, the largest first."""
    shares = feature_shares(_classifier(model), len(model.features))
    return {
        index: float(shares[index]) for index in np.argsort(-shares, kind="stable").tolist() if shares[index]
    }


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


def _member_vote(model: Model, voter: Voter, index: int, features: np.ndarray) -> MemberVote:
    votes = voter.outcomes[index].votes
    if (features.astype(np.int64) == MISSING).any():
        from hifrelay.train.rules.lowering import stored_votes

        row = np.where(features == MISSING, np.nan, features)
        votes = tuple(stored_votes(voter, row[None])[0][0].tolist())
    tested = [each if isinstance(each, int) else each.feature for each in voter.conditions(index)]
    if voter.form == "table":
        tested = sorted(voter.features)
    rule, shared = _entries(model, voter)[index], votes != voter.outcomes[index].votes
    return MemberVote(voter.name, rule, _values(model, features, tested), _shares(model, votes), shared)


def _values(model: Model, features: np.ndarray, indices: Iterable[int]) -> dict[str, str]:
    chosen = ((model.features[index], int(features[index])) for index in indices)
    return {each.name: "missing" if value == MISSING else quantity(each, value) for each, value in chosen}
