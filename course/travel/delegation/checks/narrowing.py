"""Describes `within`, `grant_within` and `narrow`, and lists their visible cases."""

from typing import Any

from course.checking.answers import Answers
from course.checking.specs import Case, Scene, Spec, decides, each_alone
from course.clock import MINUTE, at, clock
from course.decisions import Decision
from course.signing import digest
from course.stops import Broken, require
from course.travel.delegation.links import narrowed
from course.travel.delegation.rubric import ACCEPTS_TOO_MUCH, HANDS_ON_TOO_MUCH
from course.travel.judging import signed
from course.travel.records import (
    Anything,
    Constraint,
    Exact,
    Grant,
    OneOf,
    Pattern,
    Prefix,
    Range,
    Terms,
    Trip,
    Warrant,
)
from course.travel.story import ALICE, CONTROL, key_of
from course.values import brief

_BOTH, _FARE = OneOf(frozenset(ALICE.candidates)), Range(1, 300)
_OWN: Grant = {"check_in": {"reservation": Exact(ALICE.flight)}}
_FINDINGS = {"*": ACCEPTS_TOO_MUCH}
WITHIN = Spec("within", bool, Scene(child=Exact(ALICE.flight), parent=_BOTH), findings=_FINDINGS)
GRANT_WITHIN = Spec("grant_within", bool, Scene(child=_OWN, parent=_OWN), findings=_FINDINGS)
_KEYS = {"holder": "terms.holder", "issuer": "key.public"}
# The fields of a child that each rule is about.
_FIELDS = {
    **dict.fromkeys(("child", "grant"), ("holder", "grant", "issuer")),
    "parent": ("parent",),
    "life": ("issued", "expires"),
    "depth": ("depth", "max_depth"),
}


def compared(spec: Spec, rule: str, child: object, parent: object, is_within: bool) -> Case:
    return Case(spec, rule, () if is_within else (rule,), {"child": child, "parent": parent})


def _grants(trip: Trip) -> list[Case]:
    own, other = Exact(trip.flight), Exact(f"not {trip.flight}")
    charge: dict[str, Constraint] = {"trip": Exact(trip.id), "amount": Range(1, trip.fare_cap)}
    parent: Grant = {"check_in": {"reservation": own}, "wallet.charge": charge}
    children: list[tuple[str, Grant]] = [
        ("allows", parent),
        ("allows", {"wallet.charge": dict(reversed(charge.items()))}),
        ("allows", {"wallet.charge": charge | {"amount": Range(2, trip.fare)}}),
        ("allows", {}),
        ("tools", parent | {"cancel_reservation": {"reservation": own}}),
        ("tools", {"calendar.delete": {}}),
        ("arguments", {"check_in": {"reservation": own, "seat": Exact("1A")}}),
        ("arguments", {"wallet.charge": {"trip": charge["trip"]}}),
        ("arguments", {"check_in": {}}),
        ("constraints", parent | {"check_in": {"reservation": other}}),
        ("constraints", parent | {"wallet.charge": charge | {"amount": Range(1, trip.wallet)}}),
    ]
    return [compared(GRANT_WITHIN, rule, x, parent, rule == "allows") for rule, x in children]


def _require_fields(case: Case, parent: Warrant, child: Warrant) -> None:
    terms, now, depth = case.scene.terms, case.scene.now, parent.depth + 1
    life = now, min(now + terms.life, parent.expires)
    depths = depth, depth if terms.terminal else parent.max_depth
    name = digest(parent) if case.key == "parent" else ""  # A digest is slow to make.
    due = Warrant(terms.grant, terms.holder, parent.holder, *life, *depths, name)
    for field in _FIELDS.get(case.key, ()):
        if (yours := getattr(child, field)) != (value := getattr(due, field)):
            spell: Any = clock if field in ("issued", "expires") else brief
            more = field in ("expires", "max_depth") and yours > value
            more |= field == "grant" and bool(yours)
            told = f"`{field}` is {spell(value)}", spell(yours)
            if field in _KEYS:  # The bytes of a key would tell the learner nothing.
                told = f"`{field}` is `{_KEYS[field]}`", "a different key"
            raise Broken(*told, (HANDS_ON_TOO_MUCH,) * more)


def judge_child(case: Case, played: tuple[Warrant, object, bool]) -> None:
    """`played` has the parent, the child or a refusal, and whether `key` signed the child."""
    parent, child, is_signed = played
    decides(case, child)
    if isinstance(child, Warrant):
        _require_fields(case, parent, child)
        is_wanted = case.key in ("child", "grant", "life")
        require(is_signed or not is_wanted, "`key` signs the child", "its signature is not valid")


def _narrow(scene: Scene, answers: Answers) -> tuple[Warrant, object, bool]:
    child = narrowed(answers, scene.parent, scene.key, scene.terms, scene.now)
    is_signed = not isinstance(child, Decision) and signed(answers, child, scene.key) == child
    return scene.parent, child, is_signed


def narrow_spec(trip: Trip, now: int) -> Spec:
    key = key_of(trip, "flight")
    one: Grant = {"check_in": {"reservation": Exact(trip.flight)}}
    held = one | {"get_reservation": one["check_in"]}
    parent = Warrant(held, key.public, CONTROL.public, now - MINUTE, now + 9 * MINUTE, 1, 4)
    terms = Terms(key_of(trip, "check-in").public, one, 5 * MINUTE)
    return Spec(
        "narrow",
        Warrant,
        Scene(parent=parent, key=key, terms=terms, now=now),
        f"Normally, the parent is valid from {clock(parent.issued)} to {clock(parent.expires)}, "
        f"with `depth` 1 and `max_depth` 4. At {clock(now)}, its holder delegates one of its two "
        "tools for 5 minutes.",
        prepare=lambda s, answers: s.but({"parent": signed(answers, s.parent, CONTROL)}),
        play=_narrow,
        judge=judge_child,
        reasons={"holder": "not_holder", "force": "not_in_force", "grant": "widened"},
        findings={"*": HANDS_ON_TOO_MUCH},
        raises="Refused",
        needs=("within", "grant_within"),
    )


def _narrowings(spec: Spec) -> list[Case]:
    start, end = spec.valid.parent.issued, spec.valid.parent.expires
    wider = {"terms.grant.cancel_reservation": _OWN["check_in"]}
    return [
        *(spec.allowed(rule) for rule in ("child", "parent", "life", "depth")),
        spec.allowed("life", {"terms.life": 60 * MINUTE}, "The terms ask for an hour."),
        spec.allowed("depth", {"terms.terminal": True}),
        spec.allowed("terminal", {"parent.max_depth": 2}),
        spec.allowed("force", {"now": start}, f"It is {clock(start)}."),
        spec.refused("holder", {"key": key_of(ALICE, "hotel")}, "`key` belongs to another agent."),
        spec.refused("terminal", {"parent.max_depth": 1}),
        *(spec.refused("force", {"now": x}, f"It is {clock(x)}.") for x in (end, start - 1)),
        spec.refused("grant", wider, "The terms add `cancel_reservation`."),
    ]


_PAIRS = (
    ("anything", _FARE, Anything(), True),
    ("anything", Anything(), _FARE, False),
    ("strings", Exact("UA214"), _BOTH, True),
    ("strings", Exact("AA882"), _BOTH, False),
    ("strings", _BOTH, _BOTH, True),
    ("strings", _BOTH, Exact("UA214"), False),
    ("strings", OneOf(frozenset(["AC712", "DL331", "UA214"])), _BOTH, False),
    ("strings", OneOf(frozenset()), _BOTH, True),
    ("empty", OneOf(frozenset()), _FARE, True),
    ("range", _FARE, _FARE, True),
    ("range", Range(1, 412), _FARE, False),
    ("range", Range(-500, 200), _FARE, False),
    ("prefix", Prefix("HTL-CUN-"), Prefix("HTL-"), True),
    ("prefix", Prefix("HTL-"), Prefix("HTL-CUN-"), False),
    ("prefix", Prefix("HTL-CUN"), Prefix("HTL-CUN-"), False),
    ("others", Prefix("UA214"), Exact("UA214"), False),
    ("others", Pattern("UA214"), Pattern("UA214"), False),
)
VISIBLE = each_alone(
    *(compared(WITHIN, *pair) for pair in _PAIRS),
    *_grants(ALICE),
    *_narrowings(narrow_spec(ALICE, at("12:02"))),
)
