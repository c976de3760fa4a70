"""The average of the class probabilities of a decision table, JRip and PART."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone

from hifrelay.train.rules.base import Member, RuleClassifier
from hifrelay.train.rules.coding import Coded, Examples
from hifrelay.train.rules.jrip import JRipClassifier
from hifrelay.train.rules.part import PARTClassifier
from hifrelay.train.rules.table import DecisionTableClassifier


class RuleVoteClassifier(RuleClassifier):
    """Discretises once, fits the three learners, and averages their probabilities.

    Parameters
    ----------
    table, jrip, part : the members, if not the defaults. Give one to tune it, as in `part__confidence`.
        The vote's `discretise`, `nominal` and `random_state` take the place of theirs.
    max_bytes : the flash for all three. Each may use an equal part of what those before it have left.
    discretise, nominal : see `PARTClassifier`. The decision table always bins numbers.
    random_state : seeds JRip.
    """

    def __init__(
        self,
        *,
        table: DecisionTableClassifier | None = None,
        jrip: JRipClassifier | None = None,
        part: PARTClassifier | None = None,
        discretise: str | None = "ordered",
        max_bytes: int | None = None,
        nominal: ArrayLike | None = None,
        random_state: Any = 0,
    ) -> None:
        self.table = table
        self.jrip = jrip
        self.part = part
        self.discretise = discretise
        self.max_bytes = max_bytes
        self.nominal = nominal
        self.random_state = random_state

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        self._check("max_bytes", 0, optional=True)
        steps = [
            (
                clone(self.table or DecisionTableClassifier()),
                data if self.discretise else examples.coded("nominal"),
            ),
            (clone(self.jrip or JRipClassifier()).set_params(random_state=self.random_state), data),
            (clone(self.part or PARTClassifier()), data),
        ]
        members: dict[str, Member] = {}
        for learner, coded in steps:
            if self.max_bytes is not None:
                left = self.max_bytes - sum(member.flash_bytes for member in members.values())
                share = max(0, left) // (len(steps) - len(members))
                learner.max_bytes = share if learner.max_bytes is None else min(share, learner.max_bytes)
            members |= learner._learn(examples, coded)
        return members
