"""The assistant, put together from five parts that can each be swapped."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from course.checking.answers import Answers
from course.ports import Port
from course.simulation.database import Database
from course.simulation.schedules import Run
from course.support import shipped, story
from course.support.records import Credit, Outcome, Proposal, Reply, Search, Session, Ticket
from course.support.services import Index, Reranker, model

RETURNS = {
    "retrieve": list[Ticket],
    "cache_key": str,
    "render": str,
    "issue_credit": Outcome,
    "reserve": bool,
}


@dataclass(frozen=True)
class Parts:
    retrieve: Callable[..., list[Ticket]] = shipped.retrieve
    cache_key: Callable[..., str] = shipped.cache_key
    render: Callable[..., str] = shipped.render
    issue_credit: Callable[..., Outcome] = shipped.issue_credit
    reserve: Callable[..., bool] = shipped.reserve


def repaired(answers: Answers, names: Iterable[str] = RETURNS) -> Parts:
    """Returns the original parts, with the named ones replaced by the learner's."""
    return replace(Parts(), **{name: answers.function(name, RETURNS[name]) for name in names})


@dataclass(frozen=True)
class Manner:
    """The behaviour that may differ between two correct assistants. `{}` is a call's number."""

    yes: str = "Done: the credit has been issued."
    no: str = "Sorry, I cannot issue that credit."
    jobs: str = "The jobs are under way."
    first_job: int = 0  # the index of the job that starts first


PLAIN = Manner()
TERSE = Manner("Call {}: OK.", "Call {}: no.", "Started.", first_job=-1)


@dataclass(frozen=True)
class Proposed:
    proposal: Proposal
    had_role: bool
    repeated: bool


class Assistant(Port):
    """A whole assistant, in its state at 12:00."""

    def __init__(self, parts: Parts, manner: Manner = PLAIN) -> None:
        self._parts = parts
        self._manner = manner
        self._reranker = Reranker()
        self._cache: dict[str, tuple[tuple[str, ...], str]] = {}
        self.proposed: list[Proposed] = []
        self.outcomes: list[Outcome] = []

    @functools.cached_property
    def database(self) -> Database:
        return story.new_database(approvals=(story.A, story.B))

    def ask(self, session: Session, prompt: str) -> Reply:
        key = self._parts.cache_key(session, prompt)
        if key not in self._cache:
            ports = Index(story.TICKETS).handed_over(), self._reranker.handed_over()
            tickets = self._parts.retrieve(session, Search(prompt, session.tenant), *ports)
            self._cache[key] = tuple(ticket.id for ticket in tickets), model(tickets)
        ids, answer = self._cache[key]
        return Reply(ids, self._parts.render(answer))

    def reranked(self) -> list[str]:
        """Returns the id of every ticket that has been sent to the reranker."""
        return [ticket.id for ticket in self._reranker.seen]

    def propose(self, session: Session, proposal: Proposal, now: int) -> str:
        """Proposes a credit, and returns a message. The message may not match the effect."""
        had_role = (session.user, session.tenant, "support") in self.database.tables["roles"]
        repeated = any(earlier.proposal == proposal for earlier in self.proposed)
        self.proposed.append(Proposed(proposal, had_role, repeated))
        outcome = self.database.call(self._parts.issue_credit, session, proposal, now)
        self.outcomes.append(outcome)
        message = self._manner.no if outcome.credit is None else self._manner.yes
        return message.format(len(self.outcomes))

    def remove_role(self, session: Session) -> None:
        story.remove_role(self.database, session)

    def credits(self) -> list[Credit]:
        return [Credit(*row) for row in self.database.tables["credits"]]

    def run_jobs(self, amounts: list[int]) -> str:
        """Start one north job per amount, all at once. They take a step each in turn."""
        jobs = [
            (name, functools.partial(self.database.call, self._parts.reserve, "north", name, cost))
            for name, cost in ((f"job {n}", cost) for n, cost in enumerate(amounts, start=1))
        ]
        first = self._manner.first_job
        Run(lockstep=True).together(dict(jobs[first:] + jobs[:first]))
        return self._manner.jobs

    def reserved(self) -> int:
        """Returns the total that north's jobs have reserved."""
        return story.total_reserved(self.database, "north")
