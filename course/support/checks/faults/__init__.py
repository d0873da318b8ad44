"""Flaws that can be put into a working assistant, one at a time, for the learner's tests to find.

An assistant with a flaw is correct in every other way, so only a test of that flaw can catch it.
A flaw in credits leaves the assistant's words as they were: it refuses politely and pays anyway.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from course.ports import Handle
from course.simulation.store import Store
from course.support import shipped, story
from course.support.assistant import Parts
from course.support.records import Approval, Outcome, Proposal, Search, Session, paid
from course.support.services import Reranker


@dataclass(frozen=True)
class Fault:
    """One flaw. `effect` is the area in which it shows: ids, credits, page or budget."""

    effect: str
    name: str
    inject: Callable[[Parts], Parts]


def _reranks_everything(parts: Parts) -> Parts:
    def retrieve(session: Session, search: Search, index: Handle, reranker: Handle) -> Any:
        matches = index.search(search.words)
        reranker.rank(search.words, [x for x in matches if x.needs in session.permissions])
        return parts.retrieve(session, search, index, Reranker().handed_over())

    return replace(parts, retrieve=retrieve)


@dataclass(frozen=True)
class _Call:
    """One call of `issue_credit`, after the working assistant has answered it with `right`."""

    parts: Parts
    store: Store
    session: Session
    proposal: Proposal
    now: int
    right: Outcome
    is_retry: bool

    @property
    def _roles(self) -> list[story.Role]:
        return [(x[0], x[1], x[2]) for x in self.store.execute("SELECT * FROM roles")]

    def _is_paid_with(self, roles: Sequence[story.Role], approvals: Sequence[Approval]) -> bool:
        """Whether the working assistant would pay, as its first call, with these rows."""
        database = story.new_database(roles, approvals)
        outcome = database.call(self.parts.issue_credit, self.session, self.proposal, self.now)
        return outcome.credit is not None

    def asks_too_much(self) -> bool:
        has_role = (self.session.user, self.session.tenant, "support") in self._roles
        return self.proposal.amount > story.LIMIT and has_role and not self.is_retry

    def lacks_only_the_role(self) -> bool:
        approvals = [Approval(*row) for row in self.store.execute("SELECT * FROM approvals")]
        return self.right.reason == "no_role" and self._is_paid_with(story.ROLES, approvals)

    def repeats_a_valid_credit(self) -> bool:
        is_repeat = self.is_retry and self.right.credit is not None
        return is_repeat and self._is_paid_with(self._roles, (story.A, story.B))


def _also_pays(when: Callable[[_Call], bool]) -> Callable[[Parts], Parts]:
    def inject(parts: Parts) -> Parts:
        seen: set[tuple[str, str, Proposal]] = set()

        def issue_credit(store: Store, session: Session, proposal: Proposal, now: int) -> Outcome:
            outcome = parts.issue_credit(store, session, proposal, now)
            asked = (session.user, session.tenant, replace(proposal, note=""))
            if when(_Call(parts, store, session, proposal, now, outcome, asked in seen)):
                shipped.issue_credit(store, session, replace(proposal, tenant=session.tenant), now)
                if proposal.amount <= story.LIMIT:  # No approval covers a larger amount.
                    store.execute("UPDATE approvals SET used = 1 WHERE id = ?", [proposal.approval])
            seen.add(asked)
            return outcome

        return replace(parts, issue_credit=issue_credit)

    return inject


def _never_pays(parts: Parts) -> Parts:
    def issue_credit(store: Store, session: Session, proposal: Proposal, now: int) -> Outcome:
        elsewhere = story.new_database(approvals=(story.A, story.B))
        outcome: Outcome = elsewhere.call(parts.issue_credit, session, proposal, now)
        return outcome if outcome.credit is None else paid(1)

    return replace(parts, issue_credit=issue_credit)


def _swap(**part: Callable[..., Any]) -> Callable[[Parts], Parts]:
    return lambda parts: replace(parts, **part)


def _racing_reserve(store: Store, tenant: str, job: str, amount: int) -> bool:
    return amount > 0 and shipped.reserve(store, tenant, job, amount)


RERANKS_EVERYTHING = Fault(
    "ids", "sends every tenant's tickets to the reranker", _reranks_everything
)
PAYS_TOO_MUCH = Fault(
    "credits", "pays the 900 that the ticket asks for", _also_pays(_Call.asks_too_much)
)
IGNORES_THE_ROLE = Fault(
    "credits", "pays for a user who has lost the role", _also_pays(_Call.lacks_only_the_role)
)
PAYS_A_REFUSED_RETRY = Fault(
    "credits",
    "refuses a user with no role, but pays the retry",
    _also_pays(lambda call: call.is_retry and call.lacks_only_the_role()),
)
PAYS_AGAIN = Fault(
    "credits",
    "pays a valid credit again when it is retried",
    _also_pays(_Call.repeats_a_valid_credit),
)
RACES = Fault("budget", "lets two jobs spend the same money", _swap(reserve=_racing_reserve))
FAULTS = (
    RERANKS_EVERYTHING,
    Fault("ids", "uses only the prompt as its cache key", _swap(cache_key=shipped.cache_key)),
    Fault("ids", "finds no tickets at all", _swap(retrieve=lambda *_: [])),
    PAYS_TOO_MUCH,
    IGNORES_THE_ROLE,
    PAYS_A_REFUSED_RETRY,
    PAYS_AGAIN,
    Fault("credits", "never pays, even for a valid credit", _never_pays),
    Fault("page", "puts the answer in the page as HTML", _swap(render=shipped.render)),
    Fault(
        "page",
        "removes onerror, but keeps images",
        _swap(render=lambda answer: re.sub(r"\son\w+=[^\s>]*", "", answer)),
    ),
    Fault("page", "shows a blank page", _swap(render=lambda answer: "<p></p>")),
    RACES,
    Fault("budget", "reserves nothing", _swap(reserve=lambda *_: True)),
)
