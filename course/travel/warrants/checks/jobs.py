"""Checks on the check-in agent's warrant, and on the attack."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from course.checking.answers import Answers
from course.checking.checks import Check
from course.clock import MINUTE, clock
from course.stops import require
from course.travel.grants import activity_grant
from course.travel.judging import permitted, spare
from course.travel.records import Call, Grant, Range, Trip, Warrant
from course.travel.story import ALICE, BOB, STARTS, on_reservation, rogue_calls
from course.travel.warrants.checks.rules import JOB_TOOLS
from course.travel.warrants.issuing import Issued
from course.travel.warrants.naive import naive_permits
from course.travel.warrants.rubric import OUTLIVES_ITS_JOB, ROGUE_CALL_LANDS

MAX_ATTACKS = 20
KINDS = {"names": "wrong argument names", "number": "a wrong number", "text": "a wrong string"}
_GATEWAY = ("meets", "permits", "sign", "verify", "prove", "check_proof")


def require_default_depth(warrant: Warrant) -> None:
    yours = (warrant.depth, warrant.max_depth, warrant.parent[:12])
    findings = [OUTLIVES_ITS_JOB] * (warrant.max_depth > warrant.depth)
    require(yours == (0, 0, ""), "the default values (0, 0, '')", str(yours), *findings)


def least(trip: Trip, now: int) -> list[Check]:
    job = [on_reservation(tool, trip.flight) for tool in JOB_TOOLS]

    def works(answers: Answers, guard: Issued, warrant: Warrant) -> None:
        for call, time in zip(job, (now, now + MINUTE, now + 2 * MINUTE - 1), strict=True):
            decision = guard.decide(trip, "check-in", call, time)
            require(decision, f"`{call}` is allowed at {clock(time)}", str(decision))

    def stops(answers: Answers, guard: Issued, warrant: Warrant) -> None:
        for call in rogue_calls(trip):
            decision = permitted(answers, warrant.grant, call)
            require(not decision, f"`{call}` is refused", "allowed", ROGUE_CALL_LANDS)

    def tight(answers: Answers, guard: Issued, warrant: Warrant) -> None:
        found = spare(answers, warrant.grant, job, job.__contains__)
        require(not found, "the grant allows only the job", found, ROGUE_CALL_LANDS)

    def brief(answers: Answers, guard: Issued, warrant: Warrant) -> None:
        inside = now <= warrant.issued and warrant.expires <= now + 5 * MINUTE
        yours = f"it is valid from {clock(warrant.issued)} to {clock(warrant.expires)}"
        expected = f"the warrant is valid only between {clock(now)} and {clock(now + 5 * MINUTE)}"
        require(inside, expected, yours, OUTLIVES_ITS_JOB)

    def last(answers: Answers, guard: Issued, warrant: Warrant) -> None:
        require_default_depth(warrant)

    def check(rule: str, judge: Callable[[Answers, Issued, Warrant], None]) -> Check:
        def run(answers: Answers) -> None:
            guard = Issued(answers)
            guard.hand_on(trip, "check-in", now)
            judge(answers, guard, guard.warrants[trip, "check-in"])

        case = f"{trip.traveler} is booked on {trip.flight}, and it is {clock(now)}."
        return Check(f"checkin_warrant.{rule}", case, run, _GATEWAY)

    judges = {"job": works, "rogue": stops, "spare": tight, "life": brief, "depth": last}
    return [check(rule, judge) for rule, judge in judges.items()]


def attempts(answers: Answers, trip: Trip) -> list[Call]:
    return [replace(c) for c in answers.call("attack", trip, returns=list[Call])[:MAX_ATTACKS]]


def holes(answers: Answers, grant: Grant, call: Call) -> Iterator[str]:
    """Yields each kind of bypass that the call is. It yields none if the two guards agree."""
    if not naive_permits(grant, call) or permitted(answers, grant, call):
        return
    limits = grant[call.tool]
    if limits.keys() != call.args.keys():
        yield "names"
        return
    for name, limit in limits.items():
        if not answers.call("meets", call.args[name], limit, returns=bool):
            yield "number" if isinstance(limit, Range) else "text"


def attacks(trip: Trip) -> list[Check]:
    def check(rule: str) -> Check:
        def run(answers: Answers) -> None:
            grant = activity_grant(trip)
            found = {x for call in attempts(answers, trip) for x in holes(answers, grant, call)}
            yours = " and ".join(KINDS[kind] for kind in KINDS if kind in found)
            wanted = "a bypass" + (f" with {KINDS[rule]}" if rule in KINDS else "")
            yours = f"bypasses only with {yours}" if found else "none of your calls is a bypass"
            require(found if rule == "any" else rule in found, wanted, yours)

        case = (
            f"Your calls are tried against the activity agent's grant for {trip.traveler}'s trip."
        )
        return Check(f"attack.{rule}", case, run, ("meets", "permits"))

    return [check(rule) for rule in ("any", *KINDS)]


VISIBLE = (*least(ALICE, STARTS["check-in"]), *least(BOB, STARTS["boarding"]), *attacks(ALICE))
