"""From an estimator fitted on integer features to the rules of a model file."""

import math

import numpy as np

from hifrelay.base.errors import CheckError
from hifrelay.codegen.classifiers import rules as spec
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_ONE, to_votes
from hifrelay.train.rules.base import RuleClassifier
from hifrelay.train.rules.coding import Scale
from hifrelay.train.rules.lookup import Table, find_rows
from hifrelay.train.rules.rule_list import RuleList, ValueTest, run_rules


def lower(estimator: RuleClassifier, X: np.ndarray, y: np.ndarray, class_count: int) -> spec.Rules:
    """X holds whole numbers, with NaN for a missing one; y and `classes_` are indices below `class_count`.

    Raises `CheckError` unless the stored rules give every row of X the estimator's votes and fired rules.
    """
    if not np.array_equal(X, np.rint(X), equal_nan=True):
        raise CheckError("only features that are whole numbers can be lowered without changing a decision")
    slots, one = estimator.classes_, VOTE_ONE // len(estimator.members_)
    voters: list[spec.Voter] = []
    for name, member in estimator.members_.items():
        expected, fired = member.vote(X, one)
        votes = np.zeros((len(member), class_count), np.int64)
        votes[:, slots] = to_votes(member.probabilities, one)
        covered = np.bincount(fired, minlength=len(member))
        correct = np.bincount(fired[votes.argmax(axis=1)[fired] == y], minlength=len(member))
        outcomes = [
            {"votes": line, "covered": rows, "correct": right}
            for line, rows, right in zip(votes.tolist(), covered.tolist(), correct.tolist(), strict=True)
        ]
        voter = _table(name, member, outcomes) if isinstance(member, Table) else _list(name, member, outcomes)
        stored, stored_fired = stored_votes(voter, X)
        changed = (stored[:, slots] != expected).any(axis=1) | (stored_fired != fired)
        if changed.any():
            raise CheckError(f"{name}: as integers it would decide {changed.sum()} training rows differently")
        voters.append(voter)
    rules = spec.Rules(voters=tuple(voters))
    rules.check(X.shape[1], class_count)
    return rules


def _list(name: str, member: RuleList, outcomes: list[dict]) -> spec.RuleList:
    rules = [
        spec.Rule(when=tuple(_condition(test) for test in tests), **outcome)
        for tests, outcome in zip(member.rules[:-1], outcomes, strict=False)
    ]
    return spec.RuleList(name=name, rules=tuple(rules), otherwise=spec.Outcome(**outcomes[-1]))


def _condition(test: ValueTest) -> spec.Condition:
    low = math.ceil(test.low) if test.low > -math.inf else None
    high = math.floor(test.high) if test.high < math.inf else None
    if low is None and high is None:  # any value at all
        low = MISSING + 1
    return spec.Condition(feature=test.feature, min=low, max=high, if_missing=test.share)


def _table(name: str, member: Table, outcomes: list[dict]) -> spec.DecisionTable:
    columns, bins = [], []
    for feature, scale, codes in zip(member.features, member.scales, member.keys.T, strict=True):
        tops = np.floor(scale.points).astype(np.int64)
        # A category has a bin to itself, so that one which training never saw finds no row.
        cuts = np.union1d(tops - 1, tops) if scale.categorical else tops
        bin_by_code = np.searchsorted(cuts, tops).tolist() + ([] if scale.categorical else [len(cuts)])
        bins.append([bin_by_code[code] if code < scale.levels else None for code in codes])
        columns.append(spec.Column(feature=feature, cuts=tuple(cuts.tolist())))
    rows = [
        spec.Row(bins=key, **outcome) for key, outcome in zip(zip(*bins, strict=True), outcomes, strict=False)
    ]
    return spec.DecisionTable(
        name=name, columns=tuple(columns), rows=tuple(rows), otherwise=spec.Outcome(**outcomes[-1])
    )


def stored_votes(voter: spec.Voter, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The votes and fired rules of the stored integers."""
    leaves = np.array([outcome.votes for outcome in voter.outcomes])
    if isinstance(voter, spec.RuleList):
        rules = [
            tuple(
                ValueTest(
                    each.feature,
                    -math.inf if each.min is None else each.min,
                    math.inf if each.max is None else each.max,
                    each.if_missing,
                )
                for each in rule.when
            )
            for rule in voter.rules
        ]
        return run_rules([*rules, ()], leaves, X)
    scales = [Scale(np.array(column.cuts, dtype=np.float64), False) for column in voter.columns]
    keys = [
        [scale.levels if bin_ is None else bin_ for scale, bin_ in zip(scales, row.bins, strict=True)]
        for row in voter.rows
    ]
    features = tuple(column.feature for column in voter.columns)
    fired = find_rows(features, scales, np.array(keys, dtype=np.int64).reshape(len(keys), len(scales)), X)
    return leaves[fired], fired
