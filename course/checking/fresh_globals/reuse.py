"""Acts as the caller in a long-lived process, which keeps its objects and changes them in place.

So a cache goes wrong if it keeps an argument instead of a copy, or uses `id` as its key. So does an
answer that changes an argument.
"""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from course.values import RECORD_NAMES, SCALARS, field_names, interned, plain, unchecked


class ResultChanged(Exception):
    """A call has changed the object that the call before it returned."""


class _LastCall(NamedTuple):
    given: tuple[object, ...] = ()  # as the check made them
    args: tuple[object, ...] = ()  # as the call has left them
    result: object = None

    def reused(self, place: int, value: object) -> object:
        """A caller that passes the same value again does not know that the answer changed it."""
        if place >= len(self.args):
            return refilled(None, value)
        old = self.args[place]
        is_spoilt = [self.given[place]] == [value] != [old] and old is not self.result
        return old if is_spoilt else refilled(old, value)


class KeptObjects:
    """Gives a function the objects of its last call again, and keeps its last result."""

    def __init__(self) -> None:
        self._last = _LastCall()

    def call(self, function: Callable[..., object], given: tuple[object, ...]) -> object:
        # They are taken out, so that a call which overlaps this one gets objects of its own.
        last, self._last = self._last, _LastCall()
        args = tuple(last.reused(place, value) for place, value in enumerate(given))
        as_it_was = refilled(None, last.result)
        result = function(args)
        # An answer may change an argument and return it. That object is then ours to reuse.
        if [last.result] != [as_it_was] and args == given:
            raise ResultChanged
        self._last = _LastCall(given, args, result)
        return refilled(None, plain(result))


def refilled(old: Any, new: Any) -> Any:
    """Returns a value that equals `new`, and is made of the objects in `old` where it can be.

    It shares nothing that can change with `new`. So with None for `old`, it makes a copy.

    >>> old = ({"roles": ["admin"]}, 1)
    >>> refilled(old, ({"roles": []}, 2)), old
    (({'roles': []}, 2), ({'roles': []}, 1))
    """
    kind = type(new)
    if kind in SCALARS:
        return old if type(old) is kind and old == new else new
    if kind in RECORD_NAMES:
        before = _fields(old) if type(old) is kind else []
        fields = _each_refilled(before, _fields(new))
        return old if before and _are_same(fields, before) else interned(unchecked(kind, *fields))
    if kind not in (tuple, list, dict, set):
        return new
    old = old if type(old) is kind else kind()
    if kind is tuple:
        items = _each_refilled(old, new)
        return old if _are_same(items, old) else tuple(items)
    if kind is list:
        old[:] = _each_refilled(old, new)
    else:
        contents = new if kind is set else {key: refilled(old.get(key), new[key]) for key in new}
        old.clear()
        old.update(contents)
    return old


def _fields(record: object) -> list[Any]:
    return [getattr(record, name) for name in field_names(type(record))]


def _each_refilled(old: Sequence[Any], new: Sequence[Any]) -> list[Any]:
    return list(map(refilled, itertools.chain(old, itertools.repeat(None)), new))


def _are_same(items: Sequence[Any], others: Sequence[Any]) -> bool:
    return len(items) == len(others) and all(map(operator.is_, items, others))
