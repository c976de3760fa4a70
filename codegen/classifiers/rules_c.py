"""Rule lists and decision tables as C."""

from typing import TYPE_CHECKING, Any

from hifrelay.codegen.classifiers import sizes
from hifrelay.codegen.classifiers.rules import Condition, DecisionTable, RuleList, Rules
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_BITS
from hifrelay.codegen.classifiers.wording import condition_text, outcome_text, quantity, rule_text
from hifrelay.codegen.templating import identifier, render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model


def emit(rules: Rules, model: "Model") -> dict[str, str]:
    may_be_missing = model.front_end is None
    members: list[dict[str, Any]] = []
    for number, voter in enumerate(rules.voters):
        context = _table(voter, model) if isinstance(voter, DecisionTable) else _list(voter, may_be_missing)
        name = "_".join(filter(None, [f"member{number}", identifier(voter.name).lower()]))
        members.append(context | {"voter": voter, "name": name, "number": number})
    text = render(
        "hif_classifier.c.j2",
        model=model,
        members=members,
        forms={member["form"] for member in members},
        may_be_missing=may_be_missing,
        vote_bits=VOTE_BITS,
        has_cuts=any(member["form"] == "table" and any(member["cuts"]) for member in members),
        comparison=lambda condition, guarded=may_be_missing: _comparison(condition, guarded),
        describe=lambda voter, index: rule_text(model, voter, index),
        condition_text=lambda condition: condition_text(model, condition),
        outcome_text=lambda outcome: outcome_text(model, outcome),
    )
    return {"hif_classifier.c": text}


def _comparison(condition: Condition, may_be_missing: bool) -> str:
    x, low, high = f"x[{condition.feature}]", condition.min, condition.max
    if low == MISSING + 1 and high is None:
        return f"{x} != HIF_NO_VALUE"
    if low == high:
        return f"{x} == {low}"
    tests = [f"{x} != HIF_NO_VALUE"] if low is None and may_be_missing else []
    tests += [] if low is None else [f"{x} > {low - 1}"]
    tests += [] if high is None else [f"{x} <= {high}"]
    return " && ".join(tests)


def _list(voter: RuleList, may_be_missing: bool) -> dict[str, Any]:
    form = "split" if may_be_missing and voter.splits_missing_rows else "list"
    return {"form": form if voter.rules else "constant"}


def _table(voter: DecisionTable, model: "Model") -> dict[str, Any]:
    bits = 8 * sizes.bin_bytes(voter.cut_counts)
    missing = (1 << bits) - 1
    keys = [[missing if bin_ is None else bin_ for bin_ in row.bins] for row in voter.rows]
    cuts = [[(cut, _cut_text(model, column.feature, cut)) for cut in column.cuts] for column in voter.columns]
    return {
        "form": "table" if keys else "constant",
        "bits": bits,
        "missing": missing,
        "bins": keys,
        "cuts": cuts,
    }


def _cut_text(model: "Model", feature: int, cut: int) -> str:
    return ("" if model.features[feature].levels else "up to ") + quantity(model.features[feature], cut)
