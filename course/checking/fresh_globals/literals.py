"""Lists the texts, patterns and numbers that a learner's function spells out."""

import collections
import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from course.checking.fresh_globals.ownership import is_learners, is_learners_class
from course.checking.fresh_globals.reach import Reach, names_in

MAX_LITERALS = 500  # of one function, and the items of one table
MAX_CHARACTERS = 1000  # in one literal
NAME_MARK = "()"  # ends a name that the code uses, to tell it from a text
MIN_CAPACITY = 32  # A shorter list is just a list.
MAX_DEPTH = 6  # of tables and functions inside each other


def literals_in(function: object) -> tuple[str | int, ...]:
    """Returns the literals of `function` and of the learner's code that it uses, shortest first.

    >>> notebook = {"__name__": "__main__"}
    >>> exec("STAFF = {'root'}\\ndef is_staff(user): return user in STAFF or user == 0", notebook)
    >>> literals_in(notebook["is_staff"])
    (0, 'root', 'STAFF()')
    """
    ours = [vars(x) for path, x in list(sys.modules.items()) if path.startswith("course.")]
    parts = (x for thing in Reach(function).objects for x in _parts(thing, ours))
    return tuple(sorted(set(flattened(parts)), key=lambda x: (len(repr(x)), repr(x))))[
        :MAX_LITERALS
    ]


def _parts(thing: object, ours: list[dict[str, Any]]) -> list[object]:
    """Returns what one of the learner's functions or classes holds or names, but no docstring."""
    parts: list[object] = []
    if isinstance(thing, FunctionType) and is_learners(thing.__globals__):
        values = {name: thing.__globals__.get(name) for name in names_in(thing.__code__)}
        named = [value for name, value in values.items() if _is_own_data(name, value, ours)]
        defaults = [thing.__defaults__, thing.__kwdefaults__]
        used = [f"{name}{NAME_MARK}" for name in values]
        parts = [*thing.__code__.co_consts, *defaults, *named, *map(_capacity, named), *used]
    elif isinstance(thing, type) and is_learners_class(thing):
        parts = [value for name, value in vars(thing).items() if not name.startswith("__")]
    return [part for part in parts if part is not thing.__doc__] if parts else []


def _is_own_data(name: str, value: object, ours: list[dict[str, Any]]) -> bool:
    """Whether a global is data that the notebook has defined, and not imported from the course."""
    if value is None or callable(value) or isinstance(value, ModuleType):
        return False
    return all(module.get(name) is not value for module in ours)


def flattened(things: Iterable[Any], depth: int = MAX_DEPTH) -> Iterator[str | int]:
    """Yields the texts and numbers in `things`, which may be tables, patterns or code."""
    for thing in things if depth else ():
        kind = type(thing)
        if kind is int and thing.bit_length() <= 64:
            yield thing
        elif kind in (str, bytes) and 0 < len(thing) <= MAX_CHARACTERS:
            yield thing if kind is str else thing.decode("latin-1")
        elif kind in (re.Pattern, CodeType):
            inner = thing.co_consts if kind is CodeType else [thing.pattern]
            yield from flattened(inner, depth - 1)
        elif kind in (tuple, list, set, frozenset, dict) and len(thing) <= MAX_LITERALS:
            yield from flattened([*thing, *(thing.values() if kind is dict else ())], depth - 1)


def _capacity(thing: object) -> int | None:
    """Returns the size of a cache, which the notebook may spell out only where it makes it."""
    if type(thing) is collections.deque:
        return thing.maxlen
    return len(thing) if type(thing) is list and len(thing) >= MIN_CAPACITY else None
