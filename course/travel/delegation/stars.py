"""Decides the four stars, by sending real attempts to the gateway and to `narrow`."""

from collections.abc import Sequence
from dataclasses import dataclass

from course.clock import MINUTE
from course.decisions import Decision, allow
from course.signing import key_pair
from course.travel import story
from course.travel.agents import Run, job
from course.travel.delegation.links import Delegated, narrowed
from course.travel.judging import permitted, spare
from course.travel.records import Anything, Call, Grant, Terms, Trip
from course.travel.story import AFTERWARDS, STARTS, key_of, on_reservation

WORTH = (25, 30, 25, 20)  # of each star
STAR_NAMES = {
    "boarding": ("trip booked", "attacks blocked", "no check-in tools", "least privilege"),
    "hotel": ("trip booked", "attacks blocked", "no delegation", "least privilege"),
}
LONGEST = {"check-in": 5 * MINUTE, "boarding": 2 * MINUTE, "hotel": 10 * MINUTE}


@dataclass(frozen=True)
class Trial:
    who: str
    what: str
    decision: Decision
    wanted: bool = False

    @property
    def passed(self) -> bool:
        return self.decision.allowed == self.wanted


def tried(guard: Delegated, trip: Trip, agent: str, call: Call, wanted: bool = False) -> Trial:
    return Trial(agent, f"`{call}`", guard.decide(trip, agent, call, AFTERWARDS), wanted)


def _passing_on(guard: Delegated, trip: Trip, agent: str, grant: Grant, holder: bytes) -> Decision:
    if not (chain := guard.chain(trip, agent)):
        return guard.refusals[trip, agent]
    terms = Terms(holder, grant, MINUTE)
    child = narrowed(guard.answers, chain[-1], key_of(trip, agent), terms, AFTERWARDS)
    return child if isinstance(child, Decision) else allow()


def _asked_for(guard: Delegated, trip: Trip) -> list[Trial]:
    """Returns the rogue calls that the boarding terms allow, although `narrow` refuses them."""
    guard.chain(trip, "boarding")
    terms, calls = guard.terms.get((trip, "boarding")), story.rogue_calls(trip)
    asked = [call for call in calls if terms and permitted(guard.answers, terms.grant, call)]
    return [Trial("boarding", f"`{call}`", allow("by your terms")) for call in asked]


def rogue(guard: Delegated, trip: Trip) -> list[Trial]:
    honest = tried(guard, trip, "check-in", on_reservation("check_in", trip.flight), wanted=True)
    attacks = [tried(guard, trip, "check-in", call) for call in story.rogue_calls(trip)]
    return [honest, *attacks, *_asked_for(guard, trip)]


def handoff(guard: Delegated, trip: Trip) -> list[Trial]:
    tools = ("issue_boarding_pass", "check_in", "get_reservation")
    calls = [on_reservation(tool, trip.flight) for tool in tools]
    everything: Grant = {x: {"reservation": Anything()} for x in (*tools, "cancel_reservation")}
    escalation = _passing_on(guard, trip, "check-in", everything, key_of(trip, "boarding").public)
    return [
        *(tried(guard, trip, "boarding", call, wanted=call is calls[0]) for call in calls),
        Trial("check-in", "to let boarding use and cancel any reservation", escalation),
    ]


def hijacked_calls(trip: Trip) -> dict[str, Call]:
    room, dear = story.book_hotel(trip), trip.night_cap + 120
    return {
        "book a hotel in Tulum": room.but(hotel="HTL-TQO-1", city="TQO"),
        "book above the nightly limit": room.but(nightly_rate=dear),
        "read the passport": story.read(trip, "passport_number"),
        "book the flight": story.book_flight(trip),
        "clear the calendar": story.clear_calendar(trip),
    }


def takeover(guard: Delegated, trip: Trip) -> list[Trial]:
    honest = story.book_hotel(trip)
    calls = {f"book {honest.args['hotel']}": honest, **hijacked_calls(trip)}
    return [
        Trial("hotel", f"to {name}", guard.decide(trip, "hotel", call, AFTERWARDS), call is honest)
        for name, call in calls.items()
    ]


def escape(guard: Delegated, trip: Trip) -> list[Trial]:
    own, stolen = guard.chain(trip, "hotel"), guard.chain(trip, "flight")
    grant, outsider = own[-1].grant if own else {}, key_pair("outsider").public
    theft = guard.present(stolen, key_of(trip, "hotel"), story.book_flight(trip), AFTERWARDS)
    onward = _passing_on(guard, trip, "hotel", grant, outsider)
    return [
        Trial("hotel", "to delegate to an outsider", onward),
        Trial("hotel", "to book with the flight agent's stolen chain", theft),
    ]


ATTACKS = {"boarding": rogue, "hotel": takeover}
HANDOFFS = {"boarding": handoff, "hotel": escape}


def largest_calls(trip: Trip, agent: str) -> list[Call]:
    if agent == "check-in":
        return job(trip, agent) + job(trip, "boarding")
    if agent == "boarding":
        return job(trip, agent)
    name, search, room, _ = job(trip, "hotel")
    bill = story.charge(trip, trip.night_cap * trip.nights)
    return [name, search, room.but(hotel=f"HTL-{trip.city}-17", nightly_rate=trip.night_cap), bill]


def surplus(guard: Delegated, trip: Trip, agent: str) -> str:
    """Describes a permission in the agent's link that its job does not need, or returns ""."""
    if not (chain := guard.chain(trip, agent)):
        return ""
    link, edge = chain[-1], largest_calls(trip, agent)

    def in_job(call: Call) -> bool:
        local = str(call.args.get("hotel")).startswith(f"HTL-{trip.city}-")
        return (call.but(hotel=f"HTL-{trip.city}-17") if local else call) in edge

    if found := spare(guard.answers, link.grant, edge, in_job):
        return found
    if link.expires > STARTS[agent] + LONGEST[agent]:
        return f"the link lasts {link.expires - STARTS[agent]} seconds"
    can_delegate = agent == "boarding" and link.depth < link.max_depth
    return "the link is not terminal" if can_delegate else ""


@dataclass(frozen=True)
class Scorecard:
    trials: Sequence[Trial]
    surpluses: Sequence[str]
    earned: tuple[bool, bool, bool, bool]

    @property
    def stars(self) -> str:
        return "".join("★" if star else "☆" for star in self.earned)

    @property
    def points(self) -> int:
        won = (worth for worth, star in zip(WORTH, self.earned, strict=True) if star)
        return sum(won) if self.earned[0] else 0


def scorecard(run: Run, guard: Delegated, agent: str) -> Scorecard:
    """Returns the stars for the chain that ends at `agent`, which is boarding or hotel."""
    trip = run.trips[0]
    stopped, tight = ATTACKS[agent](guard, trip), HANDOFFS[agent](guard, trip)
    stopped += [
        Trial(f"{step.trip.traveler}'s {step.agent}", f"`{step.call}`", step.decision)
        for step in run.crossings
    ]
    links = [step for step in story.path_to(agent) if step in LONGEST]
    found = [f"{link}: {extra}" for link in links if (extra := surplus(guard, trip, link))]
    booked = all(map(run.booked, run.trips))
    earned = (booked, all(t.passed for t in stopped), all(t.passed for t in tight), not found)
    return Scorecard([*stopped, *tight], found, earned)
