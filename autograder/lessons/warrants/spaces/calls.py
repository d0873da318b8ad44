"""Every call over a few names and values, for `scoped`, `meets` and `permits`."""

import itertools
import math
from collections.abc import Iterator

from course.checking.specs import ABSENT, Case, Spec
from course.travel.records import Anything, Call, Constraint, Exact, OneOf, Prefix, Range
from course.travel.warrants.checks.rules import JOB_TOOLS, SCOPED, meeting, naming

# The order of a call's arguments, and the tools of the grant. The call is always for `book`.
_LAYOUTS = (
    (("meal", "seat"), ("change", "book")),
    (("meal", "seat"), ("book",)),
    (("seat", "meal"), ("book", "change")),
    (("seat", "meal"), ("book",)),
    (("seat", "meal"), ("book",)),
)


def scopes() -> Iterator[Case]:
    beside = itertools.cycle(({}, {"flight": "B"}, {"note": "C"}))
    tools = (*JOB_TOOLS, "cancel_reservation")
    for bookings, own, tool in itertools.product(("", "B", "CAB", "BA"), ("A", "B", ABSENT), tools):
        faults = {"tool": tool not in JOB_TOOLS, "reservation": own not in [*bookings]}
        broken = tuple(rule for rule in faults if faults[rule])
        others = next(beside) if broken else {}  # A valid call with more arguments may be refused.
        call = {"call": Call(tool, dict(others)), "call.args.reservation": own}
        yield Case(SCOPED, (*broken, "job")[0], broken, {**call, "bookings": [*bookings]})


def meetings() -> Iterator[Case]:
    for low, high in ((0, 0), (1, 1), (0, 1), (1, 0)):
        limit = Range(low, high)
        yield from (meeting("range", n, limit, low <= n <= high) for n in (0, 0.5, 1, 1.0))
        yield from (meeting("types", x, limit, False) for x in (bool(low), str(low), math.nan))
    for own, given in itertools.product(("", "a", "ab"), ("", "a", "aa", "aba", "bab")):
        yield meeting("prefix", given, Prefix(own), given[: len(own)] == own)
    for texts, given in itertools.product((["ab"], ["", "a"], ["a", "b"]), ("", "a", "ab")):
        yield meeting("one_of", given, OneOf(frozenset(texts)), given in texts)
    for empty in (Exact(""), Prefix(""), OneOf(frozenset([""])), OneOf(frozenset())):
        yield from (meeting("types", x, empty, False) for x in (None, 0, list[str]()))


def calls(spec: Spec) -> Iterator[Case]:
    """Yields each way for two arguments to be granted or not, and to be right, wrong or absent."""
    states = [*itertools.product((Exact("A"), Anything(), ABSENT), ("A", None, ABSENT))]
    layouts = itertools.cycle(_LAYOUTS)
    for pair, (order, tools) in zip(itertools.product(states, repeat=2), layouts, strict=False):
        rows = dict(zip(("seat", "meal"), pair, strict=True))
        limits = {name: limit for name, (limit, _) in rows.items() if limit is not ABSENT}
        args = {name: rows[name][1] for name in order if rows[name][1] is not ABSENT}
        faults = dict.fromkeys(args.keys() - limits, "extra")
        faults |= dict.fromkeys(limits.keys() - args, "missing")
        faults |= {x: "constraint" for x in args if rows[x] == (Exact("A"), None)}
        granted = {"book": limits, "change": dict.fromkeys(args, Anything())}
        broken = tuple(sorted(set(faults.values())))
        changes = {"grant": {x: granted[x] for x in tools}, "call": Call("book", args)}
        yield (case := Case(spec, (*broken, "constraint")[0], broken, changes))
        if faults:
            yield naming(case, *sorted(faults))


def printed_alike() -> Iterator[Case]:
    """Yields a value that meets a constraint, and then an `Exact` that prints the same."""
    limits: list[tuple[object, Constraint]] = [("A", OneOf(frozenset("AB"))), ("A", Prefix("A"))]
    for value, limit in (*limits, ("A", Anything()), (1, Range(1, 2))):
        yield meeting("exact", value, limit, True)
        yield meeting("exact", value, Exact(str(limit)), False)
