"""Two ways to delegate without the control plane: copy a warrant, or narrow it."""

import itertools
from collections.abc import Collection
from dataclasses import replace

from course.checking.answers import Answers
from course.clock import MINUTE
from course.decisions import Decision, allow, refuse
from course.signing import KeyPair
from course.stops import Raised
from course.travel.agents import ControlPlane, Guard
from course.travel.grants import activity_grant, flight_grant, travel_grant
from course.travel.judging import proved, signed
from course.travel.records import Call, Chain, Nonces, Terms, Trip, Warrant
from course.travel.story import CONTROL, PARENTS, STARTS, TRUSTED, key_of, path_to
from course.travel.warrants.issuing import Issued

# The notebook's function for each link that is written there.
WRITERS = {"check-in": "to_check_in", "boarding": "to_boarding", "hotel": "to_hotel"}


class Copied(Issued):
    """Every agent is given the travel agent's warrant, and so its private key too."""

    def hand_on(self, trip: Trip, agent: str, now: int) -> Decision:
        return allow() if PARENTS[agent] else super().hand_on(trip, agent, now)

    def decide(self, trip: Trip, agent: str, call: Call, now: int) -> Decision:
        return super().decide(trip, "travel", call, now)


def narrowed(
    answers: Answers, parent: Warrant, key: KeyPair, terms: Terms, now: int
) -> Warrant | Decision:
    """Returns the child, or the refusal that `narrow` raised."""
    try:
        child: Warrant = answers.call(
            "narrow", replace(parent), key, replace(terms), now, returns=Warrant
        )
    except Raised as raised:
        if "Refused" not in raised.kinds:
            raise
        return refuse(raised.message)
    return child


class Delegated(Guard):
    """Each agent narrows its own warrant. The notebook has the terms for those in `written`."""

    def __init__(
        self, answers: Answers, written: Collection[str], plane: ControlPlane | None = None
    ) -> None:
        super().__init__(plane)
        self.answers, self.written = answers, written
        self.chains: dict[tuple[Trip, str], Chain] = {}
        self.terms: dict[tuple[Trip, str], Terms] = {}
        self.refusals: dict[tuple[Trip, str], Decision] = {}
        self._nonces, self._count = Nonces(), itertools.count()

    def _terms(self, trip: Trip, agent: str, parent: Warrant) -> Terms | None:
        holder = key_of(trip, agent).public
        if agent in self.written:
            terms: Terms = self.answers.call(
                WRITERS[agent], trip, replace(parent), holder, returns=Terms
            )
            return terms
        if agent == "flight":
            return Terms(holder, flight_grant(trip), 10 * MINUTE)
        if agent == "activity":
            return Terms(holder, activity_grant(trip), 10 * MINUTE, terminal=True)
        # Until the learner writes them, the hotel link has everything and boarding has none.
        return Terms(holder, parent.grant, 30 * MINUTE) if agent == "hotel" else None

    def _link(self, trip: Trip, agent: str, above: Chain, now: int) -> Warrant | Decision:
        if not PARENTS[agent]:
            keys = (key_of(trip, agent).public, CONTROL.public)
            root = Warrant(travel_grant(trip), *keys, now, now + 30 * MINUTE, max_depth=4)
            reached = self.plane.ask("handoff", now)
            return signed(self.answers, root, CONTROL) if reached else reached
        if not above or not (terms := self._terms(trip, agent, above[-1])):
            return refuse("no_link")
        self.terms[trip, agent] = terms
        return narrowed(self.answers, above[-1], key_of(trip, PARENTS[agent]), terms, now)

    def hand_on(self, trip: Trip, agent: str, now: int) -> Decision:
        above = self.chains.get((trip, PARENTS[agent]), [])
        link = self._link(trip, agent, above, now)
        if isinstance(link, Decision):
            self.refusals[trip, agent] = link
            return link
        self.chains[trip, agent] = [*above, link]
        return allow()

    def chain(self, trip: Trip, agent: str) -> Chain:
        """Returns the agent's chain, making any missing handoffs. It is empty if one is refused."""
        for step in path_to(agent):
            if (trip, step) not in self.chains and (trip, step) not in self.refusals:
                self.hand_on(trip, step, STARTS[step])
        return self.chains.get((trip, agent), [])

    def present(self, chain: Chain, key: KeyPair, call: Call, now: int) -> Decision:
        if not chain:
            return refuse("no_warrant")
        proof = proved(self.answers, chain[-1], call, key, now, f"n{next(self._count)}")
        request = (chain, call, proof, TRUSTED, now, self._nonces)
        decision: Decision = self.answers.call("authorize_chain", *request, returns=Decision)
        return decision

    def decide(self, trip: Trip, agent: str, call: Call, now: int) -> Decision:
        return self.present(self.chain(trip, agent), key_of(trip, agent), call, now)
