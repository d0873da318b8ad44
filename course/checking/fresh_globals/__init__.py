"""Gives each call of an answer the memory of a new process, or that of one long-lived process.

Concurrent calls stand for separate machines, and a crash forgets everything. So whatever a call
changes is put back when it ends, and set aside while another runs: a global, a class, a closure, a
cache, a lock or an attribute of a module. Nothing is copied, so every object stays itself.
A `Process` makes those changes again before its next call.
"""

import contextlib
import functools
import operator
import random
import sys
from collections.abc import Iterator
from typing import Any

from course.checking.fresh_globals.places import Place
from course.checking.fresh_globals.reach import Reach
from course.checking.fresh_globals.reuse import KeptObjects
from course.values import plain

_Contents = list[tuple[Place, list[Any]]]


def _changes(before: _Contents) -> _Contents:
    return [
        (place, now)
        for place, old in before
        if len(now := place.read()) != len(old) or not all(map(operator.is_, now, old))
    ]


def _write(contents: _Contents) -> None:
    for place, items in contents:
        place.write(items)


def _restore(before: _Contents) -> _Contents:
    """Puts everything back as it was `before`, and returns what had changed."""
    if changes := _changes(before):
        changed = {id(place) for place, _ in changes}
        _write([(place, old) for place, old in before if id(place) in changed])
    return changes


def _has_text(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return any(map(_has_text, value))
    return isinstance(value, str | bytes)


def _salted_hash(salt: int, value: object) -> int:
    """Python gives a text another hash in each process. Existing dictionaries must still work."""
    is_salted = _has_text(value) and sys._getframe(1).f_code.co_name != "__hash__"
    return hash((salt, value) if is_salted else value)


class Snapshot:
    """All that `function` can reach and change, as it stands now."""

    def __init__(self, function: object) -> None:
        self._function: Any = function
        reach = Reach(function)
        self._uses_chance, self._hashing_globals = reach.uses_chance, reach.hashing_globals
        self.before = [(place, place.read()) for place in reach.places]
        self.caches = [(place, old) for place, old in self.before if place.is_cache]
        self.keeps_state = False  # whether any call has changed something

    def call(self, args: tuple[object, ...], number: int = 0, run: Any = operator.call) -> Any:
        """Returns the function's result as plain values. Any other call must be `set_aside`.

        `number` seeds `random`, so that each call is repeatable. `run` is given the function and
        its arguments.
        """
        if not self.before:
            return plain(run(self._function, *args))
        _write(self.caches)  # A `Process` may have filled them.
        _running.append(self.before)
        try:
            return plain(self.call_in_place(args, number, run))
        finally:
            self.keeps_state |= bool(_restore(_running.pop()))

    def call_in_place(self, args: tuple[object, ...], number: int, run: Any) -> Any:
        if self._uses_chance:
            random.seed(number)
        for names in self._hashing_globals:  # It is removed like any other change that a call made.
            names.setdefault("hash", functools.partial(_salted_hash, number))
        return run(self._function, *args)


class Process:
    """The memory of a long-lived process. Each call finds what the last finished call left.

    Calls that overlap do not see each other's changes, so a lock cannot stop a race from being
    explored. The changes of a call that crashes are lost.
    """

    def __init__(self) -> None:
        self.snapshots: dict[str, Snapshot] = {}
        self._before: _Contents = []
        self._left: _Contents = []
        self._objects: dict[str, KeptObjects] = {}

    def add(self, name: str, snapshot: Snapshot) -> None:
        self.snapshots[name] = snapshot
        self._before += [(place, old) for place, old in snapshot.before if not place.is_cache]
        _write(snapshot.caches)

    def call(self, name: str, args: tuple[object, ...], number: int, run: Any) -> Any:
        """As `Snapshot.call`, for a function that has been added."""
        _write(self._left)
        _running.append(self._before)
        has_finished = True
        try:
            call = functools.partial(self.snapshots[name].call_in_place, number=number, run=run)
            return self._objects.setdefault(name, KeptObjects()).call(call, args)
        except BaseException as error:
            has_finished = isinstance(error, Exception)
            raise
        finally:
            changes = _restore(_running.pop())
            if has_finished:
                self._left = changes


_running: list[_Contents] = []  # what the running call found, if there is such a call


def set_aside() -> contextlib.AbstractContextManager[None]:
    """Hides the running call's changes, while other calls run."""
    return _set_aside() if _running else _NOTHING_TO_HIDE


_NOTHING_TO_HIDE = contextlib.nullcontext()


@contextlib.contextmanager
def _set_aside() -> Iterator[None]:
    before = _running.pop()
    changes = _restore(before)
    try:
        yield
    finally:
        _write(changes)
        _running.append(before)
