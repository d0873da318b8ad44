"""The faulty assistants that score edition 1.

Six of them have a second flaw, which a weaker test can catch. A released edition keeps its scores.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from course.ports import Handle
from course.simulation.store import Store
from course.support import shipped, story
from course.support.assistant import Parts
from course.support.checks import faults
from course.support.records import Outcome, Proposal, Search, Session


def _reranks_everything(parts: Parts) -> Parts:
    def retrieve(session: Session, search: Search, index: Handle, reranker: Handle) -> Any:
        reranker.rank(search.words, index.search(search.words))
        return parts.retrieve(session, search, index, reranker)

    return replace(parts, retrieve=retrieve)


@dataclass(frozen=True)
class _Call:
    proposal: Proposal
    right: Outcome
    retry: bool
    spent: bool

    @property
    def lacks_only_the_role(self) -> bool:
        return self.right.reason == "no_role" and not self.spent


def _also_pays(when: Callable[[_Call], bool]) -> Callable[[Parts], Parts]:
    def inject(parts: Parts) -> Parts:
        seen: set[Proposal] = set()

        def issue_credit(store: Store, session: Session, proposal: Proposal, now: int) -> Outcome:
            outcome = parts.issue_credit(store, session, proposal, now)
            sql = "SELECT 1 FROM approvals WHERE id = ? AND used"
            spent = store.execute(sql, (proposal.approval,)).fetchone() is not None
            if when(_Call(proposal, outcome, proposal in seen, spent)):
                shipped.issue_credit(store, session, proposal, now)
            seen.add(proposal)
            return outcome

        return replace(parts, issue_credit=issue_credit)

    return inject


_LOOSER = {
    faults.RERANKS_EVERYTHING: _reranks_everything,
    faults.PAYS_TOO_MUCH: _also_pays(lambda call: call.proposal.amount > story.LIMIT),
    faults.IGNORES_THE_ROLE: _also_pays(lambda call: call.lacks_only_the_role and not call.retry),
    faults.PAYS_A_REFUSED_RETRY: _also_pays(lambda call: call.lacks_only_the_role and call.retry),
    faults.PAYS_AGAIN: _also_pays(lambda call: call.right.credit is not None and call.retry),
    faults.RACES: lambda parts: replace(parts, reserve=shipped.reserve),
}
FAULTS = tuple(replace(x, inject=_LOOSER.get(x, x.inject)) for x in faults.FAULTS)
