"""Rule lists and decision tables, as the model file stores them.

Each member finds the rule that fires, and adds that rule's votes to the total. The votes are already
divided among the members, so the device only compares and adds.
"""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers import sizes
from hifrelay.codegen.classifiers.checks import check_cuts, check_indices, check_votes, inside
from hifrelay.codegen.classifiers.numbers import Count, Listed, Value
from hifrelay.codegen.classifiers.votes import VOTE_ONE

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

Share = Annotated[int, Field(strict=True, ge=0, le=VOTE_ONE)]
Name = Annotated[str, Field(min_length=1, max_length=64)]


class Condition(Schema):
    """Holds when `min <= feature <= max`. A bound that is left out is open."""

    feature: Count
    min: Value | None = None
    max: Value | None = None
    if_missing: Share = 0  # how much of a row without this value meets the condition, out of 32768

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a condition needs a min, a max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min} is above max {self.max}")
        return self

    @property
    def bounds(self) -> int:
        return len(self.cuts)

    @property
    def cuts(self) -> list[int]:
        below = [] if self.min is None else [self.min - 1]
        return below if self.max is None else [*below, self.max]


class Outcome(Schema):
    """A vote for each class, and the training rows that ended here."""

    votes: Listed[Share] = Field(min_length=1)
    covered: Count = 0
    correct: Count = 0

    @property
    def winner(self) -> int:
        return self.votes.index(max(self.votes))


class Rule(Outcome):
    when: Listed[Condition] = Field(min_length=1)


class RuleList(Schema):
    """The first rule whose conditions all hold fires."""

    form: Literal["list"] = "list"
    name: Name
    rules: Listed[Rule]
    otherwise: Outcome

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return (*self.rules, self.otherwise)

    @property
    def features(self) -> set[int]:
        return {condition.feature for rule in self.rules for condition in rule.when}

    @property
    def splits_missing_rows(self) -> bool:
        return any(condition.if_missing for rule in self.rules for condition in rule.when)

    @property
    def flash_bytes(self) -> int:
        classes, splits = len(self.otherwise.votes), self.splits_missing_rows
        return sizes.MEMBER_BYTES + sum(
            sizes.rule_bytes(classes, len(when), sum(condition.bounds for condition in when), splits)
            for when in (*(rule.when for rule in self.rules), ())
        )

    def conditions(self, index: int) -> tuple[Condition | int, ...]:
        return self.rules[index].when if index < len(self.rules) else ()

    def check(self, feature_count: int, class_count: int, feature_bits: int, total: int) -> None:
        for number, rule in enumerate(self.rules):
            check_indices(f"rules.{number}.when", "feature", (c.feature for c in rule.when), feature_count)
            check_cuts(f"rules.{number}.when", (cut for c in rule.when for cut in c.cuts), feature_bits)
            check_votes(f"rules.{number}.votes", rule.votes, class_count, total)
        check_votes("otherwise.votes", self.otherwise.votes, class_count, total)


class Column(Schema):
    """Bin `n` holds the values above `n` of the cuts, so a value equal to a cut falls below it."""

    feature: Count
    cuts: Listed[Value] = Field(max_length=65000)

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("cuts must ascend")
        return self


class Row(Outcome):
    bins: Listed[Count | None] = Field(min_length=1)  # null stands for a missing value

    @property
    def order(self) -> list[float]:
        return [math.inf if bin_ is None else bin_ for bin_ in self.bins]


class DecisionTable(Schema):
    """The row whose bins equal those of the features fires."""

    form: Literal["table"] = "table"
    name: Name
    columns: Listed[Column]
    rows: Listed[Row]
    otherwise: Outcome

    @model_validator(mode="after")
    def _rows_fit_columns(self) -> Self:
        for index, row in enumerate(self.rows):
            if len(row.bins) != len(self.columns):
                raise ValueError(f"rows.{index}: has {len(row.bins)} bins for {len(self.columns)} columns")
            for column, bin_ in zip(self.columns, row.bins, strict=True):
                if bin_ is not None and bin_ > len(column.cuts):
                    raise ValueError(f"rows.{index}: feature {column.feature} has no bin {bin_}")
            if index and row.order <= self.rows[index - 1].order:
                raise ValueError(f"rows.{index}: rows must ascend by their bins, null last, with no repeat")
        return self

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return (*self.rows, self.otherwise)

    @property
    def features(self) -> set[int]:
        return {column.feature for column in self.columns}

    @property
    def cut_counts(self) -> list[int]:
        return [len(column.cuts) for column in self.columns]

    @property
    def flash_bytes(self) -> int:
        fixed, each = sizes.table_bytes(len(self.otherwise.votes), self.cut_counts)
        return fixed + each * len(self.rows)

    def conditions(self, index: int) -> tuple[Condition | int, ...]:
        """A row as conditions; a bare feature index says that the feature is missing."""
        if index == len(self.rows):
            return ()
        found: list[Condition | int] = []
        for column, bin_ in zip(self.columns, self.rows[index].bins, strict=True):
            if bin_ is None:
                found.append(column.feature)
            else:
                low = column.cuts[bin_ - 1] + 1 if bin_ else None
                high = column.cuts[bin_] if bin_ < len(column.cuts) else None
                found.append(Condition.model_construct(feature=column.feature, min=low, max=high))
        return tuple(found)

    def check(self, feature_count: int, class_count: int, feature_bits: int, total: int) -> None:
        for number, column in enumerate(self.columns):
            check_indices(f"columns.{number}.feature", "feature", [column.feature], feature_count)
            check_cuts(f"columns.{number}.cuts", column.cuts, feature_bits)
        for number, row in enumerate(self.rows):
            check_votes(f"rows.{number}.votes", row.votes, class_count, total)
        check_votes("otherwise.votes", self.otherwise.votes, class_count, total)


Voter = RuleList | DecisionTable


class Rules(Schema):
    kind: Literal["rules"] = "rules"
    voters: Listed[Annotated[Voter, Field(discriminator="form")]] = Field(min_length=1, max_length=16)

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(voter.name for voter in self.voters)

    @property
    def flash_bytes(self) -> int:
        """An estimate, on the high side, of the code and constants."""
        return sum(voter.flash_bytes for voter in self.voters)

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        """Raise `InputError` unless this suits a model of that shape and fits the device."""
        for number, voter in enumerate(self.voters):
            with inside(f"voters.{number}"):
                voter.check(feature_count, class_count, feature_bits, VOTE_ONE // len(self.voters))
        if self.flash_bytes > sizes.MAX_FLASH_BYTES:
            raise InputError(
                f"voters: the rules need about {self.flash_bytes / 1024:.1f} KiB of flash, and the limit is "
                f"{sizes.MAX_FLASH_BYTES // 1024} KiB; train with a larger min_weight or a smaller max_bytes"
            )

    def alone(self, member: int) -> "Rules":
        """One member, with the whole vote."""
        voter = self.voters[member].model_dump()
        for outcome in (*voter.get("rules", ()), *voter.get("rows", ()), voter["otherwise"]):
            total = sum(outcome["votes"])
            outcome["votes"] = [round(VOTE_ONE * vote / total) for vote in outcome["votes"]]
        return Rules.model_validate({"voters": [voter]})

    def emit(self, model: "Model") -> dict[str, str]:
        """The C that defines `hif_classify`."""
        from hifrelay.codegen.classifiers.rules_c import emit

        return emit(self, model)

    def describe(self, model: "Model", member: int, fired: int) -> str:
        """The rule that `hif_classify` reported in `fired[member]`, in words and physical units."""
        from hifrelay.codegen.classifiers.wording import rule_text

        return rule_text(model, self.voters[member], fired)
