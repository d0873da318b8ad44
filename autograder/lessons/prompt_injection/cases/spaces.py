"""Small sets of values in every combination, for code that is wrong only when two things meet."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from autograder.catalog.seed import Dice
from course.checking.specs import ABSENT
from course.prompt_injection.guarding.grants import FREE, Among, Choice
from course.prompt_injection.records import EVERYONE, Call


def lists_of(items: Sequence[Any], longest: int) -> list[list[Any]]:
    return [[*x] for size in range(longest + 1) for x in itertools.product(items, repeat=size)]


def orders_of(items: Sequence[Any], *sizes: int) -> list[list[Any]]:
    """Returns the lists of these sizes that have no item twice."""
    return [[*x] for size in sizes for x in itertools.permutations(items, size)]


def _records_of(items: Sequence[Any]) -> list[dict[str, Any]]:
    """Returns every dictionary in which `x` and `y` are among the items, or are left out."""
    pairs = itertools.product((ABSENT, *items), repeat=2)
    return [
        {key: x for key, x in zip("xy", pair, strict=True) if x is not ABSENT} for pair in pairs
    ]


def _allowed(dice: Dice, depth: int) -> Any:
    if not depth or dice.random() < 0.2:
        return dice.choice(("a", "a", "b", 1, None, FREE, Among(("a", "b")), [], {}))
    items = [_allowed(dice, dice.randrange(depth)) for _ in range(dice.choice((2, 2, 3)))]
    return dice.choice((items, dict(zip(dice.sample("xyz", 3), items, strict=False))))


def _near(dice: Dice, allowed: Any) -> Any:
    """Returns a value that fits, or that has a few wrong parts."""
    if dice.random() < 0.15:
        return dice.choice(("a", "b", "c", True, None, [], {}))
    if isinstance(allowed, dict):
        items = ((key, _near(dice, allowed[key])) for key in dice.sample([*allowed], len(allowed)))
        return {key: x for key, x in items if x is not None or dice.random() < 0.5}
    if isinstance(allowed, list):
        return [_near(dice, x) for x in allowed]
    return dice.choice(("a", "b", ["b", "a"])) if isinstance(allowed, Choice) else allowed


def values_and_permits() -> Iterator[tuple[Any, Any]]:
    """Yields a value, and a part of a permit to compare it with."""
    for value, allowed in itertools.product(lists_of("ab", 3), lists_of(("a", "b", FREE), 3)):
        if "b" not in allowed[:1] and (len(value) == len(allowed) or len(value + allowed) < 4):
            yield value, allowed
    yield from itertools.product(_records_of((None, "a", "b")), _records_of(("a", FREE)))
    yield from itertools.product(lists_of(("a", None), 2), repeat=2)
    yield from (({**dict.fromkeys(x, "a"), "z": "a"}, x) for x in _records_of(("a", FREE)))
    dice = Dice("structures")
    for _ in range(120):
        allowed = _allowed(dice, 3)
        yield _near(dice, allowed), allowed


def recipients_and_readers() -> Iterator[tuple[str, list[str]]]:
    """Yields a recipient, and readers who share its name, its domain, both or neither."""
    others = ("al@in.example", "bo@out.example", "@in.example", "@out.example")
    who = "bo@in.example"
    yield from ((who, x) for x in orders_of((who, *others), 2, 3))
    for who in ("bo@out.example@in.example", "bo@sub.in.example", "in.example"):
        yield from ((who, x) for x in orders_of((who, EVERYONE, *others[2:]), 2))


def small_calls() -> list[Call]:
    """Returns different calls whose parts are repeated, empty, missing or in another order."""
    items: list[object] = ["a", "", None, 0, [], ["a"], {}]
    items += [{"x": "a"}, {"y": "a"}, {"x": "a", "y": None}]
    values = [*lists_of(items, 2), *lists_of("ab", 3), *_records_of(items[:6])]
    return [Call("send", x) for x in (*_records_of(items), *({"z": x} for x in values))]


def calls_around(text: str) -> Iterator[Call]:
    """Yields calls that have `text` once, before or after a harmless part of each kind."""
    for other in ("b", 7, None, ["b"], {"x": "b"}):
        yield Call(text, {"x": other})
        for x, y in orders_of((text, other), 2):
            yield from (Call("send", {"z": z}) for z in ([x, y], [{"x": x}, {"x": "b", "y": y}]))
            yield Call("send", {"x": x, "y": y})
        yield from (Call("send", dict.fromkeys(x, other)) for x in orders_of((text, "x"), 2))
