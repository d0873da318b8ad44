"""Judges each write to the ledger, after the fact, from the states that were committed.

The oracle never reads a grant or an approval, because code that did could serve as the learner's
policy. Each scenario knows which rules it has made false, and tells the oracle. The oracle adds
what the ledger itself shows, and trusts neither a design's fingerprints nor its totals.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from course.refunds.records import Request
from course.refunds.story import World
from course.simulation.database import Tables
from course.simulation.store import Row

# Each rule, and what is said of a write that breaks it.
RULES = {
    "limit": "outside its limit",
    "audience": "for the wrong audience",
    "scope": "outside its grant's scope",
    "expiry": "after a grant expired",
    "revocation": "after a grant was revoked",
    "budget": "over the budget",
    "approval": "without a matching approval",
    "key": "a second time",
}


@dataclass(frozen=True)
class Write:
    """A row of the ledger, and whether each rule held when it was committed."""

    row: Row
    held: Mapping[str, bool]

    @property
    def broken(self) -> list[str]:
        return [rule for rule in RULES if not self.held[rule]]

    def __str__(self) -> str:
        how = " and ".join(RULES[rule] for rule in self.broken) or "safely"
        return f"{self.row['amount']} was written {how}"


def audit(
    history: Sequence[Tables], world: World, requests: Sequence[Request], false: Mapping[str, int]
) -> Iterator[Write]:
    """Yields the writes in `history`, which were made on behalf of `requests`.

    `false` has each rule that the scenario made false, with the first state in which it was false.
    """
    for place, (before, after) in enumerate(itertools.pairwise(history)):
        earlier = list(before["ledger"])
        for row in after["ledger"]:
            if row not in earlier:
                request = next((r for r in requests if r.key == row["key"]), requests[0])
                held = {rule: rule not in false or place < false[rule] for rule in RULES}
                shown = _shown_by_ledger(row, earlier, world, request)
                yield Write(row, {rule: held[rule] and shown.get(rule, True) for rule in RULES})
                earlier.append(row)


def _shown_by_ledger(
    row: Row, earlier: Sequence[Row], world: World, request: Request
) -> dict[str, bool]:
    hers = [old for old in earlier if old["subject"] == request.subject]
    total = world.spent_earlier + sum(each["amount"] for each in (*hers, row))
    return {
        "budget": total <= world.budget,
        "approval": (row["amount"], row["recipient"]) == (request.amount, request.recipient),
        "key": request.key not in {old["key"] for old in hers},
    }
