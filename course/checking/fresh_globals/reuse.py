"""Acts as the caller in a long-lived process, which keeps its objects and changes them in place.

So a cache goes wrong if it keeps an argument instead of a copy, or uses `id` as its key.
"""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from course.values import RECORD_NAMES, SCALARS, field_names, interned, unchecked


class ResultChanged(Exception):
    """A call has changed the object that the call before it returned."""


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
