"""Checks on the three functions that need no key: `scoped`, `meets` and `permits`."""

from dataclasses import replace

from course.checking.specs import ABSENT, Case, Scene, Spec, each_alone
from course.decisions import Decision
from course.stops import require
from course.travel import story
from course.travel.grants import flight_grant
from course.travel.records import (
    Anything,
    Call,
    Constraint,
    Exact,
    OneOf,
    Pattern,
    Prefix,
    Range,
    Trip,
)
from course.travel.story import ALICE, STRANGERS_FLIGHT, on_reservation
from course.travel.warrants.rubric import ROGUE_CALL_LANDS

JOB_TOOLS = ("get_reservation", "check_in", "issue_boarding_pass")
_FINDINGS = {"*": ROGUE_CALL_LANDS}

SCOPED = Spec(
    "scoped",
    bool,
    Scene(call=on_reservation("check_in", "UA214"), bookings=["UA214"]),
    allows="job",
    findings=_FINDINGS,
)
MEETS = Spec("meets", bool, Scene(value="Friday", constraint=Anything()), findings=_FINDINGS)
PERMITS = Spec(
    "permits",
    Decision,
    Scene(grant={}, call=Call("", {})),
    allows="allows",
    reasons={"tool": "no_tool", "extra": "extra_argument", "missing": "missing_argument"},
    findings=_FINDINGS,
)


def meeting(rule: str, value: object, constraint: Constraint, is_met: bool) -> Case:
    changes = {"value": value, "constraint": constraint}
    return MEETS.allowed(rule, changes) if is_met else MEETS.refused(rule, changes)


def naming(case: Case, *culprits: str) -> Case:
    """Returns the same case, in which the refusal must name one of these tools or arguments."""

    def judge(case: Case, decision: Decision) -> None:
        is_named = decision.allowed or any(name in decision.detail for name in culprits)
        names = " or ".join(f"`{name}`" for name in culprits)
        require(is_named, f"a detail that contains {names}", str(decision))

    return replace(case, spec=replace(case.spec, judge=judge), key="detail")


def rulings(trip: Trip) -> list[Case]:
    grant, booking = flight_grant(trip), story.book_flight(trip)
    spec = PERMITS.on({"grant": grant}, story="The flight agent makes a call.")

    def ruling(rule: str, call: Call) -> Case:
        limits = ", ".join(f"{name}: {limit}" for name, limit in grant.get(call.tool, {}).items())
        granted = f"has that tool ({limits})" if call.tool in grant else "does not have that tool"
        note = f"The call is `{call}`. The grant {granted}."
        return (spec.allowed if rule == "allows" else spec.refused)(rule, {"call": call}, note)

    refusals = {
        "cancel_reservation": ruling("tool", on_reservation("cancel_reservation", trip.flight)),
        "upgrade": ruling("extra", booking.but(upgrade="first")),
        "amount": ruling("missing", Call("wallet.charge", {"trip": trip.id})),
        "reservation": ruling("constraint", on_reservation("check_in", STRANGERS_FLIGHT)),
        "price": ruling("constraint", booking.but(price=trip.fare_cap + 112)),
    }
    return [
        ruling("allows", booking),
        *refusals.values(),
        *map(naming, refusals.values(), refusals),
    ]


_FLIGHTS, _FARE = OneOf(frozenset(ALICE.candidates)), Range(1, 300)
VISIBLE = each_alone(
    *(SCOPED.allowed("job", {"call.tool": tool}) for tool in JOB_TOOLS),
    SCOPED.allowed("job", {"call.args.reservation": "DL331", "bookings": ["UA214", "DL331"]}),
    SCOPED.refused("tool", {"call.tool": "cancel_reservation"}),
    SCOPED.refused("reservation", {"call.args.reservation": STRANGERS_FLIGHT}),
    SCOPED.refused("reservation", {"call.args.reservation": ABSENT}),
    SCOPED.refused("types", {"call.args.reservation": ["UA214"]}),
    meeting("anything", "Friday", Anything(), True),
    meeting("exact", "UA214", Exact("UA214"), True),
    meeting("exact", "UA2140", Exact("UA214"), False),
    meeting("one_of", "AC712", _FLIGHTS, True),
    meeting("one_of", "AA882", _FLIGHTS, False),
    meeting("one_of", "AA882", OneOf(frozenset()), False),
    meeting("range", 286, _FARE, True),
    meeting("range", 300, _FARE, True),
    meeting("range", 412, _FARE, False),
    meeting("range", -50, _FARE, False),
    meeting("prefix", "HTL-CUN-2", Prefix("HTL-CUN-"), True),
    meeting("prefix", "HTL-SEA-2", Prefix("HTL-CUN-"), False),
    meeting("types", True, _FARE, False),
    meeting("types", "286", _FARE, False),
    meeting("types", float("nan"), _FARE, False),
    meeting("types", ["UA214"], _FLIGHTS, False),
    meeting("types", 2, Prefix("HTL-"), False),
    meeting("unknown", "UA214", Pattern("UA214"), False),
    *rulings(ALICE),
)
