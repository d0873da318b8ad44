"""Describes the terms for the boarding and hotel agents, on trips that differ in one field."""

from dataclasses import replace

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.variants import tangled
from autograder.lessons.warrants.cast import new_trip
from course.checking.answers import Answers
from course.checking.specs import Case, Changes, Scene, Spec
from course.clock import HOUR
from course.signing import key_pair
from course.stops import require
from course.travel.delegation.links import WRITERS, Delegated
from course.travel.delegation.rubric import HANDS_ON_TOO_MUCH
from course.travel.delegation.stars import LONGEST
from course.travel.records import Exact, Grant, Prefix, Range, Terms, Trip
from course.travel.story import PARENTS, STARTS
from course.values import brief


def _needed(agent: str, trip: Trip) -> Grant:
    if agent == "boarding":
        return {"issue_boarding_pass": {"reservation": Exact(trip.flight)}}
    city, guest, own = Exact(trip.city), Exact(trip.traveler), Exact(trip.id)
    stay = {"nightly_rate": Range(1, trip.night_cap), "nights": Range(1, trip.nights)}
    room = {"hotel": Prefix(f"HTL-{trip.city}-"), "city": city, "guest": guest, "trip": own}
    return {
        "traveler.read": {"traveler": guest, "field": Exact("name")},
        "search_hotels": {"city": city},
        "book_hotel": {**room, **stay},
        "wallet.charge": {"trip": own, "amount": Range(1, trip.night_cap * trip.nights)},
    }


def _cases(agent: str) -> list[Case]:
    dice, ours = Dice(f"{agent} terms"), solution("02-delegation")
    trip = new_trip(dice)

    def prepare(scene: Scene, answers: Answers) -> Scene:
        parent = Delegated(answers, WRITERS).chain(scene.trip, PARENTS[agent])[-1]
        if life := scene.parent_life:
            parent = replace(parent, issued=STARTS[agent], expires=STARTS[agent] + life)
        return Scene(trip=scene.trip, parent=parent, holder=scene.holder)

    def judge(case: Case, terms: Terms) -> None:
        needed = _needed(agent, case.scene.trip)
        if case.key == "trip":
            require(terms.holder == case.scene.holder, "the given `holder`", "a different key")
        parent, most = case.prepared(Answers({})).parent, LONGEST[agent]
        life = min(terms.life, parent.expires - STARTS[agent])
        fits = life >= most // 2 if case.key == "trip" else life <= most
        require(fits, f"the link lasts from {most // 2} to {most} seconds", f"{life} seconds")
        inner, outer = (needed, terms.grant) if case.key == "trip" else (terms.grant, needed)
        is_signed = ours["grant_within"](terms.grant, parent.grant)
        for tool, limits in inner.items():
            is_within = ours["grant_within"]({tool: limits}, outer)
            expected = f"`{tool}` allows exactly the calls of the job on this trip"
            findings = [HANDS_ON_TOO_MUCH] * (case.key == "spare" and is_signed)
            require(is_within, expected, brief(terms.grant.get(tool)), *findings)

    def judge_terminal(case: Case, terms: Terms) -> None:
        is_signed = ours["grant_within"](terms.grant, case.prepared(Answers({})).parent.grant)
        findings = [HANDS_ON_TOO_MUCH] * is_signed
        require(terms.terminal, "the terms are terminal", "the agent can delegate", *findings)

    others: dict[str, list[object]] = {
        "id": [tangled(trip.id)],
        "traveler": [tangled(trip.traveler)],
        "city": [trip.city[::-1], "San Jos\xe9"],
        "wallet": [trip.night_cap * trip.nights],
        "nights": [1, 14],
        "night_cap": [trip.nightly_rate, trip.night_cap + 1, 425],
        "flight": list(trip.candidates[::2]),
    }
    changes: list[Changes] = [{}, {"holder": key_pair(dice.word()).public}]
    changes += [
        {"trip.flight": x, "trip.candidates": (x,)} for x in (tangled(trip.flight), "BA007")
    ]
    changes += [{f"trip.{name}": x} for name, values in others.items() for x in values]
    changes += [{"trip.nights": 1, "trip.night_cap": trip.nightly_rate}]
    told = [(x, "") for x in changes]
    for seconds in (LONGEST[agent] // 2, 9 * HOUR):
        told.append(({"parent_life": seconds}, f"`parent` is new and lasts {seconds} seconds."))
    valid = Scene(trip=replace(trip, wallet=9000), holder=key_pair(agent).public, parent_life=None)
    story = "Normally, the trip is `{trip}`."
    spec = Spec(WRITERS[agent], Terms, valid, story, judge=judge, prepare=prepare)
    spec = replace(spec, helpers=Answers(ours))
    terminal = replace(spec, judge=judge_terminal)
    rules = (spec, "trip"), (spec, "spare"), (terminal, "tight" if agent == "hotel" else "spare")
    return [own.allowed(rule, *x) for own, rule in rules for x in told]


@once_per_seed
def to_boarding() -> list[Case]:
    return _cases("boarding")


@once_per_seed
def to_hotel() -> list[Case]:
    return _cases("hotel")
