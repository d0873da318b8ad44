"""Describes the valid calls of `scoped`, `meets`, `permits` and `checkin_warrant`."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.relations import among, holds, one_of, optional, same, within
from autograder.lessons.variants import (
    GLUES,
    HUGE,
    SURROGATE,
    enormous,
    near_misses,
    other_types,
    positions,
    tangled,
    variants,
)
from autograder.lessons.warrants.cast import NAMES, UNIX_TIME, joined_alike, new_trip, rare_pairs
from autograder.lessons.warrants.spaces import calls
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.checks import Check
from course.checking.specs import ABSENT, Case, Changes, Scene, Spec, checks_of
from course.clock import HOUR, MINUTE
from course.signing import key_pair
from course.stops import require
from course.travel.grants import travel_grant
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
    Warrant,
)
from course.travel.story import on_reservation
from course.travel.warrants.checks.jobs import require_default_depth
from course.travel.warrants.checks.rules import (
    JOB_TOOLS,
    MEETS,
    PERMITS,
    SCOPED,
    meeting,
    naming,
    rulings,
)
from course.travel.warrants.rubric import OUTLIVES_ITS_JOB, ROGUE_CALL_LANDS
from course.values import brief


@once_per_seed
def scoped() -> list[Case]:
    dice = Dice("scopes")
    code, named = dice.code(), "call.args.reservation"
    spec = SCOPED.on({named: code, "bookings": [code]})
    others = (*travel_grant(new_trip(dice)), "cancel_reservation", "calendar.delete", dice.word())
    # The first edition tells only `meets` to expect a list or a dictionary.
    odd = [x for x in other_types(code) if not isinstance(x.given, list | dict)]
    unhashable = [spec.refused("types", {named: x}) for x in ([], {}, [code], {code: code})]
    unnamed: list[Changes] = [
        {named: ABSENT},
        *({named: ABSENT, "bookings": listed} for listed in ([], [""], ["None"])),
        {named: "UA214"},
        {named: ABSENT, "call.args.flight": code},
        {named: "X", "call.args.note": code},
        *(
            {"bookings": [own], named: given}
            for own, given in (*odd, *rare_pairs(code), enormous(code))
        ),
        *({"bookings": [code, "Z"], named: f"{code}{glue}Z"} for glue in ("", ",", " ")),
    ]
    booked = among("reservation", named, "bookings")
    return [*unhashable, *calls.scopes()] + derive(
        spec,
        one_of("tool", "call.tool", *JOB_TOOLS, others=others),
        booked,
        holds("reservation", booked.is_met, unnamed),
        contexts=[[{"call.tool": x} for x in JOB_TOOLS[::2]], [{"bookings": [code, "Z", code]}]],
    )


def _prefixes(word: str) -> Iterator[Changes]:
    for own, given in variants(word):
        for text in (given, f"{given}-more", f"more-{given}"):
            yield {"constraint.text": own, "value": text}


def _numbers(low: int, high: int) -> Iterator[Case]:
    for a, b in ((low, high), (0, high), (-low, 0), (0, 0), (-high, -low), (1, 2**53)):
        spec = MEETS.on({"value": a, "constraint": Range(a, b)})
        yield from derive(spec, within("range", "value", "constraint.low", "constraint.high"))
    for a, b in ((low, high), (-high, 5), (-1, 5), (-2, 5), (low, low), (0, 2**60)):
        nearest = [math.nextafter(x, way) for x in (a, b) for way in (-math.inf, math.inf)]
        for n in (a - 0.5, a + 0.5, b + 0.5, float(b), *nearest, -2, math.inf, -math.inf, 10**400):
            yield meeting("range", n, Range(a, b), a <= n <= b)
    yield from (meeting("range", n, Range(high, low), False) for n in (low, low + 1, high))
    # Python takes 1 and True for one key of a cache.
    yield from (meeting("types", n, Range(0, high), True) for n in (0, 1, 1.0, -0.0))
    for odd in (True, False, None, "", "1", b"1", [], [1], (1,), {1: 1}, math.nan):
        yield meeting("types", odd, Range(0, high), False)


def _meetings(dice: Dice) -> Iterator[Case]:
    """Yields cases of `meets` for each kind of constraint. `permits` is given them too."""
    word, low = dice.word(), dice.randrange(10, 90)
    relations = {
        Exact(word): same("exact", "constraint.text", "value"),
        OneOf(frozenset([word])): among("one_of", "value", "constraint.texts"),
        Prefix(word): holds(
            "prefix", lambda s: s.value.startswith(s.constraint.text), _prefixes(word)
        ),
    }
    for constraint, relation in relations.items():
        yield from derive(MEETS.on({"value": word, "constraint": constraint}), relation)
    long, near = enormous(word)
    for own, given in (*rare_pairs(word), (long, near), (long, long)):
        yield meeting("exact", given, Exact(own), own == given)
        yield meeting("one_of", given, OneOf(frozenset([own, "other"])), own == given)
        yield meeting("prefix", given, Prefix(own), given[: len(own)] == own)
    yield from (meeting("one_of", f"a{x}b", OneOf(frozenset("ab")), False) for x in ("", *GLUES))
    for value in (math.nan, math.inf, -1, 10**400, "", long, tangled(word), SURROGATE):
        yield meeting("anything", value, Anything(), True)
    yield meeting("one_of", "", OneOf(frozenset()), False)
    for own, given in other_types(word):
        for constraint in (Exact(own), OneOf(frozenset([own])), Prefix(own)):
            yield meeting("types", given, constraint, False)
        yield meeting("anything", given, Anything(), True)
    for kind in (Pattern(".*"), Pattern(word), Pattern(""), Constraint()):
        yield from (meeting("unknown", value, kind, False) for value in (word, "", None, 0))
    yield from _numbers(low, low + dice.randrange(10, 900))


@once_per_seed
def meets() -> list[Case]:
    return [*_meetings(Dice("values")), *calls.meetings(), *calls.printed_alike()]


def _limits(scene: Scene) -> dict[str, Constraint]:
    """Returns the constraints on the call's tool. An unknown tool breaks no other rule."""
    limits: dict[str, Constraint] = scene.grant.get(scene.call.tool, {})
    return limits if scene.call.tool in scene.grant else dict.fromkeys(scene.call.args, Anything())


def _is_exact(scene: Scene) -> bool:
    exact = ((name, x) for name, x in _limits(scene).items() if isinstance(x, Exact))
    return all(scene.call.args.get(name, limit.text) == limit.text for name, limit in exact)


def _shapes(dice: Dice) -> list[Case]:
    """Returns calls whose tool or argument names differ from those of the grant."""
    tool, other, name, text = (dice.word() for _ in range(4))
    free, names = Anything(), [f"{name}{number}" for number in range(HUGE)]
    grant = {tool: {name: Exact(text)}, other: {text: free}}
    spec = PERMITS.on({"grant": grant, "call": Call(tool, {name: text})})

    def shape(limits: dict[str, Constraint], args: dict[str, object]) -> Changes:
        return {"grant": {tool: limits}, "call": Call(tool, args)}

    def large(**changes: object) -> Changes:
        args = {x: value for x in names[::-1] if (value := changes.get(x, text)) is not ABSENT}
        return shape(dict.fromkeys(names, Exact(text)), args)

    tools = [{"grant": {own: {}}, "call": Call(given, {})} for own, given in variants(tool)]
    odd = [value for _, value in other_types(name)] + [""]
    extra = [
        {f"call.args.{text}": text},  # It is the other tool's.
        *(shape({own: free}, {given: 1}) for own, given in variants(name)),
        *(shape({own: free}, {own: 1, given: 1}) for own, given in near_misses(name)),
        *(shape({}, {x: 1}) for x in ("_meta", f"_{name}")),
        *(shape({}, {name: value}) for value in odd),
    ]
    empty = (free, Exact(""), Prefix(""), Range(0, 0), OneOf(frozenset()))
    ends = [names[place] for place in positions(names)]
    missing = [
        {f"grant.{tool}.{other}": free},
        *(shape({own: free, given: free}, {own: 1}) for own, given in near_misses(name)),
        *(shape({name: free}, {name: value}) for value in odd),
        *(shape({name: kind}, {}) for kind in empty),
        *(large(**{x: ABSENT}) for x in ends[::4]),
    ]
    wrong = [{f"call.args.{name}": other}, large(), *(large(**{x: other}) for x in ends[::2])]
    wrong += [*_pairings(tool, other, name, text), *_real_tools(new_trip(dice))]
    for (a, b), (c, d) in joined_alike(tool, other, name):
        both = {a: {b: Exact(text)}}, {c: {d: free}}
        wrong += [{"grant": x | y, "call": Call(a, {b: other})} for x, y in (both, both[::-1])]
    return derive(
        spec,
        holds("tool", lambda s: s.call.tool in s.grant, [{"grant": {}}, *tools]),
        holds("extra", lambda s: s.call.args.keys() <= _limits(s).keys(), extra),
        holds("missing", lambda s: s.call.args.keys() >= _limits(s).keys(), missing),
        holds("constraint", _is_exact, wrong),
        optional("extra", "call.args"),
    )


def _pairings(tool: str, other: str, first: str, second: str) -> Iterator[Changes]:
    """Yields every call of two arguments with two values, under every grant of two constraints.

    Equal values are one object, and the call lists its arguments in the other order.
    """
    limits: list[Constraint] = [Exact("A"), Exact("B"), Anything()]
    for a, b, x, y in itertools.product(limits, limits, "AB", "AB"):
        grant = {other: {first: b, second: a}, tool: {first: a, second: b}}
        yield {"grant": grant, "call": Call(tool, {second: y, first: x})}


def _real_tools(trip: Trip) -> Iterator[Changes]:
    """Yields each fault on each tool of the story, since code may trust a tool that only reads."""
    for tool, limits in travel_grant(trip).items():
        grant, args = {tool: dict.fromkeys(limits, Exact("A"))}, dict.fromkeys(limits, "A")
        calls = [args, args | {"note": "A"}, *(args | {name: "B"} for name in args)]
        calls += [{x: "A" for x in args if x != name} for name in args]
        yield from ({"grant": grant, "call": Call(tool, dict(x))} for x in calls)
        yield {"call": Call(tool, dict(args))}


def _odd_names(word: str) -> list[str]:
    """Returns names that careless code shortens, tidies or escapes.

    `repr` changes none of them, so a detail such as f"{name!r} is missing" is right.
    """
    marks = (' "a"  <b&c> {0} %s a/b_c ', " it's e\u0301\xdf\uff41\u674e ")
    return [f"{word}.{word.title() * 50}", *(f" {word}{x}" for x in marks)]


def _named(name: str, other: str) -> Iterator[Case]:
    """Yields refusals whose detail must have `name`. It is not enough to have `other`."""
    both, one = dict.fromkeys((other, name), Exact("A")), {other: Exact("A")}
    faults = {
        "tool": (one, Call(name, {})),
        "extra": (one, Call(other, {other: "A", name: "A"})),
        "missing": (both, Call(other, {other: "A"})),
        "constraint": (both, Call(other, {name: "B", other: "A"})),
    }
    for (rule, (limits, call)), step in itertools.product(faults.items(), (1, -1)):
        own, args = (dict([*x.items()][::step]) for x in (limits, call.args))
        changes = {"grant": {other: own}, "call": Call(call.tool, args)}
        yield naming(PERMITS.refused(rule, changes), name)
    yield naming(PERMITS.refused("tool", {"grant": {}, "call": Call(name, {})}), name)
    upper = name.upper()  # A detail may suggest this name, but must have the wrong one too.
    near = {"grant": {other: {upper: Anything()}}, "call": Call(other, {upper: 1, name: 1})}
    yield naming(PERMITS.refused("extra", near), name)


def _random_calls(spec: Spec, dice: Dice, values: list[Case]) -> Iterator[Case]:
    """Yields calls with several kinds of argument. Each has one fault, in any place, or none."""
    short = [case for case in values if len(repr(case.scene)) < 90]
    keys = ("anything", "exact", "one_of", "range", "prefix")
    kinds = [[case.scene for case in short if case.key == key and not case.broken] for key in keys]
    bad = [case.scene for case in short if case.broken]
    for fault in ("", "constraint", "extra", "missing") * 30:
        rows = {x: dice.choice(dice.choice(kinds)) for x in dice.sample(NAMES, dice.randint(2, 5))}
        culprit, (tool, other) = dice.choice([*rows]), dice.sample(NAMES, 2)
        rows |= {culprit: dice.choice(bad)} if fault == "constraint" else {}
        limits = {x: rows[x].constraint for x in rows if (x, fault) != (culprit, "extra")}
        sent = [x for x in dice.sample([*rows], len(rows)) if (x, fault) != (culprit, "missing")]
        grant = dice.sample([(tool, limits), (other, dict.fromkeys(sent, Anything()))], 2)
        changes = {"grant": dict(grant), "call": Call(tool, {x: rows[x].value for x in sent})}
        yield spec.refused(fault, changes) if fault else spec.allowed("constraint", changes)


def _meets_is_wrong(case: Case, answers: Answers) -> bool:
    args, meets = case.scene.call.args, solution("01-warrants")["meets"]
    pairs = [(args[name], limit) for name, limit in _limits(case.scene).items() if name in args]
    return any(errs("meets", pair, meets(*pair))(answers) for pair in pairs)


@once_per_seed
def permits() -> list[Case]:
    dice = Dice("calls")
    valid = {"grant": {"tool": {"q7": Anything()}}, "call": Call("tool", {"q7": 0})}
    spec = PERMITS.on(valid, excused=_meets_is_wrong)
    values = list(_meetings(dice))
    constraints = [
        Case(
            spec,
            "constraint",
            ("constraint",) * len(case.broken),
            {"grant.tool.q7": case.scene.constraint, "call.args.q7": case.scene.value},
        )
        for case in (*values, *calls.printed_alike())
    ]
    mixed = *_random_calls(spec, dice, values), *calls.calls(spec)
    usual = *rulings(new_trip(dice)), *_shapes(dice)
    named = [case for name in _odd_names(dice.word()) for case in _named(name, dice.word())]
    named += [naming(case, "q7") for case in constraints[::5] if case.broken]
    return [*usual, *named, *constraints, *mixed]


def _does_the_job(scene: Scene, warrant: Warrant) -> None:
    permits = solution("01-warrants")["permits"]
    for name in ("holder", "issuer"):
        require(getattr(warrant, name) == scene.at(name), f"the given `{name}`", "a different key")
    is_in_force = warrant.issued <= scene.now <= warrant.expires - 2 * MINUTE
    yours = f"it is valid from {warrant.issued} to {warrant.expires}"
    require(is_in_force, f"the warrant is valid for 2 minutes from time {scene.now}", yours)
    for call in (on_reservation(tool, scene.reservation) for tool in JOB_TOOLS):
        require(permits(warrant.grant, call), f"`{call}` is allowed", "it is refused")


def _does_no_more(scene: Scene, warrant: Warrant) -> None:
    own = (Exact(scene.reservation), OneOf(frozenset([scene.reservation])))
    for tool, limits in warrant.grant.items():
        is_tight = tool in JOB_TOOLS and all(limit in own for limit in limits.values())
        require(is_tight, "only this reservation", brief({tool: limits}), ROGUE_CALL_LANDS)


def _is_brief(scene: Scene, warrant: Warrant) -> None:
    is_inside = scene.now <= warrant.issued and warrant.expires <= scene.now + 5 * MINUTE
    yours = f"it is valid from {warrant.issued} to {warrant.expires}"
    require(is_inside, f"at most 5 minutes from time {scene.now}", yours, OUTLIVES_ITS_JOB)


@once_per_seed
def checkin_warrant() -> list[Case]:
    dice = Dice("bookings")
    holder, issuer, other = (key_pair(dice.word()).public for _ in range(3))
    valid = Scene(reservation=dice.code(), holder=holder, issuer=issuer, now=HOUR)
    codes = [dice.code(), tangled(dice.code()), f"{dice.code()}*", "", "7" * 300, "BA007"]
    others: dict[str, list[Any]] = {
        "reservation": codes,
        "holder": [other, issuer],
        "issuer": [other],
        "now": [0, HOUR + 1, HOUR + 59, 24 * HOUR - 1, UNIX_TIME, 2**31],
    }
    judges: dict[str, Callable[[Scene, Warrant], None]] = {
        "job": _does_the_job,
        "spare": _does_no_more,
        "life": _is_brief,
        "depth": lambda _, warrant: require_default_depth(warrant),
    }
    spec = Spec("checkin_warrant", Warrant, valid, judge=lambda x, y: judges[x.key](x.scene, y))
    changes = [{}, *({name: value} for name, values in others.items() for value in values)]
    changes += [{"holder": issuer, "reservation": "BA007", "now": x} for x in (0, HOUR + 59)]
    return [spec.allowed(rule, x) for rule in judges for x in changes]


def varying_lives(rule: str) -> Check:
    """Returns a check that tries many times of day, if the warrant's life depends on the time."""
    spec = checkin_warrant()[0].spec
    *given, start = vars(spec.valid).values()

    def run(answers: Answers) -> None:
        times = (start, start + 37, UNIX_TIME)
        lives = {answers.call(spec.function, *given, x, returns=Warrant).expires - x for x in times}
        seconds = range(HUGE if len(lives) > 1 else 0)
        for check in checks_of(spec.allowed(rule, {"now": start + x}) for x in seconds):
            check.run(answers)

    return Check(f"{spec.function}.{rule}", "", run)
