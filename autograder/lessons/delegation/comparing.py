"""Lists pairs of constraints and of grants, each with whether the first is within the second."""

import itertools
from collections.abc import Collection, Iterable, Iterator

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.delegation import spaces
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.relations import HOPEFUL_FIELDS
from autograder.lessons.variants import (
    GLUES,
    HUGE,
    MANY,
    enormous,
    near_misses,
    positions,
    variants,
)
from autograder.lessons.warrants.cast import LARGEST, NAMES, joined_alike, new_trip, rare_pairs
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.checks import Check
from course.checking.specs import Case
from course.travel.delegation.checks.narrowing import GRANT_WITHIN, WITHIN, compared
from course.travel.grants import travel_grant
from course.travel.records import Anything, Constraint, Exact, Grant, OneOf, Pattern, Prefix, Range

Pair = tuple[str, Constraint, Constraint, bool]  # a rule, a child, its parent, whether it is within
Grants = tuple[str, Grant, Grant, bool]
_FAULTS = ("", "constraints", "tools", "", "constraints", "arguments")


def _one_of(*texts: str) -> OneOf:
    return OneOf(frozenset(texts))


def _spellings(pairs: Iterable[tuple[str, str]]) -> Iterator[Pair]:
    for own, given in pairs:
        starts = given[: len(own)] == own
        yield "strings", Exact(given), Exact(own), own == given
        yield "strings", _one_of(given), Exact(own), own == given
        yield "strings", _one_of(given, "other"), _one_of(own, "other"), own == given
        yield "strings", _one_of(given), Prefix(own), starts
        yield "strings", Exact(given), _one_of(own, "other"), own == given
        yield "prefix", Prefix(given), Prefix(own), starts


def _texts(word: str, others: list[str]) -> Iterator[Pair]:
    yield from _spellings([*variants(word), *rare_pairs(word)])
    yield from [*_spellings([enormous(word)])][1:]  # The given lines compare two `Exact`s.
    yield "strings", _one_of("a1", "A2", "a3"), Prefix("a"), False
    yield from (("strings", _one_of(f"a{x}b"), _one_of("a", "b"), False) for x in ("", *GLUES))
    yield "strings", _one_of("a", "b"), _one_of("a", "b"), True
    yield "strings", _one_of("a or b"), _one_of("a", "b"), False  # The two print alike.
    for stray in others:  # A set has no order, so each in turn is the one that the parent lacks.
        rest = [other for other in others if other != stray]
        yield "strings", _one_of(*others), _one_of(*rest), False
    yield "strings", _one_of(*others[1:]), _one_of(*others), True
    for stray in ("", "~"):  # They sort before and after the others.
        yield "strings", _one_of(word, f"{word}2", stray), Prefix(word), False
    yield "strings", _one_of(word), _one_of(), False
    yield "strings", Exact("a"), _one_of("a", "b"), True
    yield "strings", Exact("a"), Exact(str(_one_of("a", "b"))), False  # The two print alike.
    for parent in (Prefix(word + separator) for separator in "/-.: "):
        yield from (("prefix", Prefix(word + end), parent, False) for end in ("", "x"))
    crowd = [f"{word}{n}" for n in range(HUGE)]
    for stray in ("!", f"{word}5x", "~"):
        yield "strings", _one_of(*crowd, stray), _one_of(*crowd), False
    yield "strings", _one_of(*crowd), Prefix(word), True


def _ranges(low: int, high: int) -> Iterator[Pair]:
    for a, b in ((low, high), (0, high), (-low, 0), (-high, -low), (0, 0), (-1, low)):
        ends = sorted({a - 1, a, a + 1, 0, b - 1, b, b + 1, 10**9})
        for start, end in itertools.combinations_with_replacement(ends, 2):
            inside = {start, end} <= set(range(a, b + 1))
            yield "range", Range(start, end), Range(a, b), inside
    for big in (LARGEST, 2**53, 2**53 + 3, 10**30):  # As floats, most equal their neighbours.
        yield "range", Range(low, big + 1), Range(low, big), False
        yield "range", Range(-big - 1, high), Range(-big, high), False
    yield "range", Range(high, low), Range(low, high), True  # Nothing meets this child.
    yield "range", Range(low + 1, low + 2), Range(high, low), False  # Nothing meets this parent.


def _kinds(number: int) -> Iterator[Pair]:
    """Yields constraints of different kinds that are spelt alike."""
    text = str(number)
    wide: list[Constraint] = [Range(number, number), Prefix(text), Prefix(""), Pattern(text)]
    strings: list[Constraint] = [Exact(text), _one_of(text), _one_of(), Exact("")]
    for kind in (*wide, *strings, Constraint()):
        yield "anything", kind, Anything(), True
        yield "anything", Anything(), kind, False
    yield "anything", Anything(), Anything(), True
    yield from (("empty", _one_of(), kind, True) for kind in (*wide, *strings, Constraint()))
    # A cache that ignores the kind would give these two results for the pairs below.
    yield "prefix", Prefix(text), Prefix(text), True
    yield "strings", Exact(text), Exact(text), True
    for child, parent in itertools.product(wide, wide + strings):
        if type(child) is not type(parent) or isinstance(child, Pattern):
            yield "others", child, parent, False
    for child, parent in itertools.product(strings[:2], (Range(number, number), Pattern(text))):
        yield "strings", child, parent, False


def _grants(dice: Dice) -> Iterator[Grants]:
    tool, name, free = dice.word(), dice.word(), Anything()
    for own, given in variants(tool):
        yield "tools", {given: {}}, {own: {}}, own == given
        yield "arguments", {tool: {given: free}}, {tool: {own: free}}, own == given
    for own, given in near_misses(name):
        yield "arguments", {tool: {own: free}}, {tool: {own: free, given: free}}, False
        yield "arguments", {tool: {own: free, given: free}}, {tool: {own: free}}, False
    for added in HOPEFUL_FIELDS:
        yield "arguments", {tool: {name: free, added: free}}, {tool: {name: free}}, False
    for (a, b), (c, d) in joined_alike(*sorted((tool, "x", name))):
        yield "tools", {a: {b: free}}, {c: {d: free}}, False
        yield "arguments", {tool: {a: free, b: free}}, {tool: {c: free, d: free}}, False
        wide: Grant = {a: {b: free}, c: {d: free}}
        for first, second in (((a, b), (c, d)), ((c, d), (a, b))):
            yield "constraints", wide, wide | {first[0]: {first[1]: Exact(second[0])}}, False
    yield "tools", {tool: {}}, {}, False
    yield "tools", {}, {}, True
    yield "arguments", {tool: {name: free}}, {tool: {}}, False
    yield "arguments", {tool: {}}, {tool: {name: free}}, False
    yield from random_grants(dice, 240)
    yield from _pairings(tool, name)
    yield from _real_tools(travel_grant(new_trip(dice)))
    words = [f"{name}{n}" for n in range(HUGE // 8)]
    tools: Grant = {word: {name: Exact(word)} for word in words}
    limits: dict[str, Constraint] = {word: Exact(word) for word in words}
    unknown: Grant = {tool: dict.fromkeys(words, Pattern(name))}
    yield "constraints", unknown, unknown, False
    yield "tools", dict(reversed(tools.items())), tools, True
    for word in (words[n] for n in positions(words)):
        yield "tools", tools, {x: tools[x] for x in tools if x != word}, False
        yield "constraints", tools | {word: {name: Exact(name)}}, tools, False
        yield "constraints", {tool: limits | {word: Exact(name)}}, {tool: limits}, False


def _pairings(one: str, other: str) -> Iterator[Grants]:
    """Yields every way to put three constraints on two tools, and on two arguments of one tool.

    Equal parts are one object, as `dict.fromkeys` makes them. The parent has the other order.
    """
    kinds: list[Constraint] = [Exact("A"), Exact("B"), Anything()]
    limits = {kind: {one: kind} for kind in kinds}
    for a, b, x, y in itertools.product(kinds, repeat=4):
        fits = x in (a, kinds[-1]) and y in (b, kinds[-1])
        tools = {one: limits[a], other: limits[b]}, {other: limits[y], one: limits[x]}
        yield "constraints", *tools, fits
        yield "constraints", {one: {one: a, other: b}}, {one: {other: y, one: x}}, fits
    shared = dict.fromkeys((one, other), limits[kinds[0]])
    yield from (("arguments", shared, shared | {tool: {}}, False) for tool in shared)


def _real_tools(whole: Grant) -> Iterator[Grants]:
    """Yields each fault on each tool of the story, since code may trust a tool that only reads."""
    for tool, limits in whole.items():
        own: Grant = {tool: dict.fromkeys(limits, Exact("A"))}
        yield "tools", own, {"ping": {}}, False
        for name in limits:
            yield "constraints", {tool: own[tool] | {name: Anything()}}, own, False
            yield "arguments", {tool: {x: y for x, y in own[tool].items() if x != name}}, own, False


def random_grants(dice: Dice, count: int) -> Iterator[Grants]:
    """Yields grants with every kind of constraint. Each has one fault, in any place, or none."""
    rows: list[Pair] = [*_kinds(7), *_spellings([("a", "a"), ("a", "ab"), ("ab", "a")])]
    rows += [("range", Range(a, b), Range(2, 8), a > 1 and b < 9) for a in (1, 3) for b in (8, 9)]
    good, bad = ([x[1:3] for x in rows if x[0] != "empty" and x[3] is y] for y in (True, False))

    def some(least: int) -> list[str]:
        return dice.sample(NAMES, dice.randint(least, 3))

    for fault in itertools.islice(itertools.cycle(_FAULTS), count):
        pairs = {tool: {name: dice.choice(good) for name in some(0)} for tool in some(2)}
        (tool, spare), name = dice.sample([*pairs], 2), dice.choice(NAMES)
        pairs[tool][name] = dice.choice(bad if fault == "constraints" else good)
        child, parent = (
            {x: {y: pairs[x][y][side] for y in _shuffled(dice, pairs[x])} for x in order}
            for side, order in enumerate([pairs, _shuffled(dice, pairs)])
        )
        if fault == "tools":
            del parent[tool]
        if fault == "arguments":
            del dice.choice((child, parent))[tool][name]
        if dice.random() < 0.3:
            del child[spare]
        yield fault or "constraints", child, parent, not fault


def _shuffled(dice: Dice, names: Collection[str]) -> list[str]:
    return dice.sample([*names], len(names))


def _pairs() -> list[Pair]:
    dice = Dice("comparisons")
    low = dice.randrange(10, 90)
    texts = _texts(dice.word(), [dice.word() for _ in range(MANY)])
    return [*texts, *_ranges(low, low + dice.randrange(10, 900)), *_kinds(low)]


def _within_is_wrong(case: Case, answers: Answers) -> bool:
    child, parent, ours = case.scene.child, case.scene.parent, solution("02-delegation")["within"]
    shared = ((child[tool], parent[tool]) for tool in child if tool in parent)
    pairs = ((a[name], b[name]) for a, b in shared for name in a if name in b)
    return any(errs("within", pair, ours(*pair))(answers) for pair in pairs)


@once_per_seed
def within() -> list[Case]:
    return [*(compared(WITHIN, *pair) for pair in _pairs()), *spaces.constraints()]


@once_per_seed
def grant_within() -> list[Case]:
    def grant(constraint: Constraint) -> Grant:
        return {"tool": {"argument": constraint}}

    valid = dict.fromkeys(("child", "parent"), grant(Exact("A")))
    spec = GRANT_WITHIN.on(valid, excused=_within_is_wrong)
    pairs = (pair[1:] for pair in _pairs() if pair[0] != "empty")  # The first edition lacks it.
    return [
        *(compared(spec, *row) for row in _grants(Dice("grants"))),
        *(compared(spec, "constraints", grant(a), grant(b), yes) for a, b, yes in pairs),
        *spaces.grants(spec),
    ]


def _own_constraints(literals: Literals) -> Iterator[Case]:
    yield from (compared(WITHIN, *row) for row in _spellings(literals.pairs("text")))
    for size in (number + 2 for number in literals.numbers if number < 5 * HUGE):
        crowd = [f"{place:04}" for place in range(size)]
        for stray in crowd[-3:]:
            yield compared(WITHIN, "strings", _one_of(*crowd), _one_of(*{*crowd} - {stray}), False)


def _own_names(literals: Literals) -> Iterator[Case]:
    free, spec = Anything(), grant_within()[0].spec
    for a, b in literals.pairs("text"):
        rows: list[tuple[Grant, Grant, bool]] = [
            ({b: {}}, {a: {}}, a == b),
            ({a: {b: free}}, {a: {a: free}}, a == b),
            ({a: {a: free, b: free}}, {a: {a: free}}, a == b),
            ({a: {a: free}}, {a: {a: free, b: free}}, a == b),
            ({a: {b: free}}, {a: {b: Exact("A")}}, False),
        ]
        # One special name is one mistake. Under both `tools` and `constraints`, it would score 0.
        yield from (compared(spec, "arguments", *row) for row in rows)


def special_cases() -> list[Check]:
    """Returns checks that are made from the words and numbers in the learner's own code."""
    return [
        *from_literals(_own_constraints, "within", "strings", "prefix"),
        *from_literals(_own_names, "grant_within", "arguments"),
    ]
