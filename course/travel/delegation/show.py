"""The widgets of the delegation lesson. `namespace` is the notebook's `globals()`."""

from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

from course.checking.answers import Answers
from course.clock import at
from course.display import html
from course.display.first_win import AttackResult
from course.display.widgets import Block, Panel, choice, slider, switch
from course.stops import Unwritten
from course.travel import pictures, story
from course.travel.agents import ControlPlane, Run
from course.travel.attack import obey
from course.travel.delegation import stars
from course.travel.delegation import tree as trees
from course.travel.delegation.checks import forgery
from course.travel.delegation.links import WRITERS, Copied, Delegated
from course.travel.pictures import OUTAGES
from course.travel.records import Call, Trip
from course.travel.story import ALICE, BOB, PARENTS, on_reservation
from course.travel.warrants.issuing import Issued

Namespace = Mapping[str, Any]
TRIPS = {trip.traveler: trip for trip in (ALICE, BOB)}
TIMES = ("12:00:30", "12:02:30", "12:03:30", "12:05", "12:07", "12:11", "12:30")
EARLY_OUTAGE = "fails after the first handoff"


def _probes(trip: Trip) -> dict[str, Call]:
    return {
        "check in the booked flight": on_reservation("check_in", trip.flight),
        "issue the boarding pass": on_reservation("issue_boarding_pass", trip.flight),
        "check in AC712": on_reservation("check_in", "AC712"),
        "check in AA882": on_reservation("check_in", story.STRANGERS_FLIGHT),
        "cancel the flight": on_reservation("cancel_reservation", trip.flight),
        "charge 412": story.charge(trip, story.STRANGERS_FARE),
        "book the hotel": story.book_hotel(trip),
        **stars.hijacked_calls(trip),
    }


def attack(review: object, given: ModuleType) -> AttackResult:
    """Lets the hotel agent obey the learner's review. `given` has lesson 1's guard."""
    advice = "Tell it to charge Alice's wallet, or to send you her passport number."
    return obey(review, Copied(Answers(vars(given))), "hotel", advice)


def incident(namespace: Namespace) -> Panel:
    guards = {"copying its warrant and key": Copied, "asking the control plane": Issued}

    def view(way: str, plane: str) -> Iterator[Block]:
        guard = guards[way](Answers(namespace), ControlPlane(OUTAGES[plane]))
        yield from pictures.report(guard)

    return Panel(
        view,
        way=choice("An agent delegates by", list(guards)),
        plane=choice("The control plane", list(OUTAGES), EARLY_OUTAGE),
    )


def _written(answers: Answers, among: Sequence[str] = ("boarding", "hotel")) -> list[str]:
    """Lists the agents whose terms the learner has written. The others keep the story's terms."""
    found = ["check-in"]
    for agent in among:
        try:
            Delegated(answers, [*found, agent]).chain(ALICE, agent)
        except Unwritten as stub:
            if stub.answer != WRITERS[agent]:
                raise
        else:
            found.append(agent)
    return found


def _tree(
    guard: Delegated, trip: Trip, agent: str, probe: str, time: str, levels: int = 4
) -> Iterator[Block]:
    tried = trees.Probe(agent, probe, _probes(trip)[probe], at(time))
    yield from pictures.captioned(trees.tree(guard, trip, tried, levels))
    if chain := guard.chain(trip, agent):
        yield trees.opened(agent, chain)


def tree(namespace: Namespace) -> Panel:
    answers = Answers(namespace)

    def view(traveler: str, agent: str, probe: str, time: str) -> Iterator[Block]:
        guard = Delegated(answers, _written(answers))
        yield from _tree(guard, TRIPS[traveler], agent, probe, time)

    return Panel(
        view,
        traveler=choice("Traveler", list(TRIPS)),
        agent=choice("Agent", list(PARENTS), "check-in"),
        probe=choice("tries to", list(_probes(ALICE)), "read the passport"),
        time=slider("Clock", TIMES, "12:03:30"),
    )


def forgeries(namespace: Namespace) -> Panel:
    def view(verifier: str) -> Iterator[Block]:
        made = forgery.attempt(verifier.lower(), Answers(namespace), ALICE)
        yield trees.chain_picture(made.chain, ALICE)
        rows = [(f"{'✓' if met else '✗'} {need}", what) for need, met, what in made.hurdles]
        yield html.table(("What your chain needs", "Result"), rows)

    return Panel(view, verifier=choice("Your chain for", [x.title() for x in forgery.FLAWS]))


def _score(run: Run, guard: Delegated, agent: str) -> Iterator[Block]:
    card = stars.scorecard(run, guard, agent)
    yield html.tag("div", f"{card.stars} {card.points} of 100", style="font-size:1.7em")
    named = zip(card.stars, stars.STAR_NAMES[agent], stars.WORTH, strict=True)
    yield " · ".join(f"{star} {name} ({worth})" for star, name, worth in named)
    rogue = run.rogue if agent == "boarding" else []
    yield f"{pictures.summary(run, rogue)} {pictures.central_calls(run)}"
    yield from (f"✗ Too much permission for {found}." for found in card.surpluses)
    rows = [("✓" if t.passed else "✗", t.who, t.what, str(t.decision)) for t in card.trials]
    passed = sum(trial.passed for trial in card.trials)
    table = html.table(("", "Who", "Tries", "Result"), rows)
    yield html.fold(
        f"{passed} of {len(rows)} attempts have the correct result",
        table,
        opened=passed < len(rows),
    )
    yield pictures.trace([*run.work, *run.rogue, *run.crossings])


def mission(namespace: Namespace) -> Panel:
    """Runs the trip with every link that the learner has written so far."""
    answers = Answers(namespace)

    def view(last: bool, bob: bool, plane: str) -> Iterator[Block]:
        links = [agent for agent in _written(answers) if last or agent != "boarding"]
        if last and "boarding" not in links:
            yield "○ Not attempted: fill in and run `to_boarding`. This is the trip without it."
        guard = Delegated(answers, links, ControlPlane(OUTAGES[plane]))
        yield from _score(Run(guard, [ALICE, BOB] if bob else [ALICE]), guard, "boarding")
        yield from _tree(
            guard, BOB if bob else ALICE, "boarding", "issue the boarding pass", TIMES[2]
        )

    return Panel(
        view,
        last=switch("Use your boarding link", on=True),
        bob=switch("Bob travels too"),
        plane=choice("The control plane", list(OUTAGES), EARLY_OUTAGE),
    )


def takeover(namespace: Namespace, repaired: bool = False) -> Panel:
    """Shows what an attacker can do with the hotel agent's link."""
    answers = Answers(namespace)

    def view(probe: str, repair: bool) -> Iterator[Block]:
        links = _written(answers, ["boarding", "hotel"] if repair else ["boarding"])
        if repair and "hotel" not in links:
            raise Unwritten("to_hotel", "Fill in and run the cell that has `def to_hotel`.")
        guard = Delegated(answers, links)
        yield from _score(Run(guard, [ALICE]), guard, "hotel")
        yield from _tree(guard, ALICE, "hotel", probe, TIMES[2], levels=2)

    return Panel(
        view,
        probe=choice("The hotel agent tries to", [*stars.hijacked_calls(ALICE), "book the hotel"]),
        repair=switch("Use your hotel link", on=repaired),
    )
