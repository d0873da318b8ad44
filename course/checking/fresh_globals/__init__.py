"""Gives each call of an answer the memory of a new process, or that of one long-lived process.

Concurrent calls stand for separate machines, and a crash forgets everything. So whatever a call
changes is put back when it ends, and set aside while another runs: a global, a class, a closure, a
cache, a lock or an attribute of a module. Nothing is copied, so every object stays itself.
A `Process` makes those changes again before its next call, and shares them between calls that race.
"""

import contextlib
import contextvars
import functools
import operator
import random
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from course.checking.fresh_globals.places import Place
from course.checking.fresh_globals.reach import Reach
from course.checking.fresh_globals.reuse import KeptObjects
from course.values import plain

_Contents = list[tuple[Place, list[Any]]]

# Whether the current activity runs beside others, of which none can crash. The explorer sets it.
is_racing = contextvars.ContextVar("is_racing", default=False)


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
        self.reach = Reach(function)
        self.before = [(place, place.read()) for place in self.reach.places]
        self.caches = [(place, old) for place, old in self.before if place.is_cache]
        self.keeps_state = False  # whether any call has changed something, even for a moment

    def call(self, args: tuple[object, ...], number: int = 0, run: Any = operator.call) -> Any:
        """Returns the function's result as plain values. Any other call must be `set_aside`.

        `number` seeds `random`, so that each call is repeatable. `run` is given the function and
        its arguments.
        """
        if not self.before:
            return plain(run(self._function, *args))
        _write(self.caches)  # A `Process` may have filled them.
        _running.append(_Running(self.before, self))
        try:
            return plain(self.call_in_place(args, number, run))
        finally:
            self.keeps_state |= bool(_restore(_running.pop().before))

    def call_in_place(self, args: tuple[object, ...], number: int, run: Any) -> Any:
        if self.reach.uses_chance:
            random.seed(number)
        for names in self.reach.hashing_globals:  # `hash` is removed like any other change.
            names.setdefault("hash", functools.partial(_salted_hash, number))
        return run(self._function, *args)


class Process:
    """The memory of a long-lived process. Each call finds what the last finished call left.

    Calls that race also see each other's unfinished changes, as threads do. The exception is code
    that may wait for another call: its lock would stop the race from being explored. The changes of
    a call that crashes are lost.
    """

    def __init__(self) -> None:
        self.snapshots: dict[str, Snapshot] = {}
        self._before: _Contents = []
        self.left: _Contents = []
        self._objects: dict[str, KeptObjects] = {}

    def add(self, name: str, snapshot: Snapshot) -> None:
        self.snapshots[name] = snapshot
        self._before += [(place, old) for place, old in snapshot.before if not place.is_cache]
        _write(snapshot.caches)

    def call(self, name: str, args: tuple[object, ...], number: int, run: Any, races: bool) -> Any:
        """As `Snapshot.call`, for a function that has been added."""
        snapshot = self.snapshots[name]
        is_shared = races and not snapshot.reach.may_wait
        _write(self.left)
        _running.append(_Running(self._before, snapshot, self if is_shared else None))
        has_finished = True
        try:
            call = functools.partial(snapshot.call_in_place, number=number, run=run)
            return self._objects.setdefault(name, KeptObjects()).call(call, args)
        except BaseException as error:
            has_finished = isinstance(error, Exception)
            raise
        finally:
            changes = _restore(_running.pop().before)
            if has_finished:
                self.left = changes


class _Running(NamedTuple):
    before: _Contents  # what the call found
    snapshot: Snapshot  # of its function
    shares_with: Process | None = None  # whose other calls see its changes while it waits


_running: list[_Running] = []  # the call that is running, if there is one


def set_aside() -> contextlib.AbstractContextManager[None]:
    """Hides the running call's changes, while other calls run."""
    return _set_aside() if _running else _NOTHING_TO_HIDE


_NOTHING_TO_HIDE = contextlib.nullcontext()


@contextlib.contextmanager
def _set_aside() -> Iterator[None]:
    before, snapshot, process = call = _running.pop()
    changes = _restore(before)
    snapshot.keeps_state |= bool(changes)
    if process:
        process.left = changes
    try:
        yield
    finally:
        _write(process.left if process else changes)
        _running.append(call)
