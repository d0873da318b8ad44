"""Checks on the two links that the learner writes: one for each star."""

from collections.abc import Callable, Iterable

from course.checking.answers import Answers
from course.checking.checks import Check
from course.clock import clock
from course.stops import Broken, require
from course.travel import story
from course.travel.delegation import stars
from course.travel.delegation.links import WRITERS, Delegated
from course.travel.delegation.rubric import HANDS_ON_TOO_MUCH
from course.travel.delegation.stars import Trial
from course.travel.judging import permitted
from course.travel.records import Trip
from course.travel.story import ALICE, BOB, STARTS

_NEEDS = ("within", "grant_within", "narrow", "verify_chain")


def _all_refused(guard: Delegated, trip: Trip, trials: Iterable[Trial]) -> None:
    """Skips the legitimate calls, which the first star checks."""
    for trial in (trial for trial in trials if not trial.wanted):
        expected = f"the {trial.who} agent is refused when it tries {trial.what}"
        # Terms that `narrow` refuses to sign do no damage.
        findings = [HANDS_ON_TOO_MUCH] * bool(guard.chain(trip, trial.who))
        require(trial.passed, expected, str(trial.decision), *findings)


def _works(guard: Delegated, trip: Trip, agent: str) -> None:
    first, *others = stars.largest_calls(trip, agent)
    if agent == "hotel":
        others += [story.book_hotel(trip).but(nightly_rate=1, nights=1), story.charge(trip, 1)]
    late = STARTS[agent] + stars.LONGEST[agent] // 2 - 1
    decision = guard.decide(trip, agent, first, late)
    require(decision, f"`{first}` is allowed at {clock(late)}", str(decision))
    for call in others:
        decision = permitted(guard.answers, guard.chain(trip, agent)[-1].grant, call)
        require(decision, f"`{call}` is allowed", str(decision))


def _spare(guard: Delegated, trip: Trip, agent: str) -> None:
    found = stars.surplus(guard, trip, agent)
    require(not found, "the link allows only the job", found, HANDS_ON_TOO_MUCH)


def four_stars(trip: Trip, agent: str) -> list[Check]:
    def check(rule: str, judge: Callable[[Delegated], None]) -> Check:
        def run(answers: Answers) -> None:
            guard = Delegated(answers, WRITERS)
            if not guard.chain(trip, agent) and rule == "trip":
                raise Broken("`narrow` signs your terms", str(guard.refusals[trip, agent]))
            judge(guard)

        case = f"{trip.traveler} flies to {trip.city} on {trip.flight}, for {trip.nights} nights."
        return Check(f"{WRITERS[agent]}.{rule}", case, run, _NEEDS)

    return [
        check("trip", lambda guard: _works(guard, trip, agent)),
        check("rogue", lambda guard: _all_refused(guard, trip, stars.ATTACKS[agent](guard, trip))),
        check("tight", lambda guard: _all_refused(guard, trip, stars.HANDOFFS[agent](guard, trip))),
        check("spare", lambda guard: _spare(guard, trip, agent)),
    ]


VISIBLE = tuple(
    check
    for agent in ("boarding", "hotel")
    for check in (*four_stars(ALICE, agent), four_stars(BOB, agent)[0])
)
