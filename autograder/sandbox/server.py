"""Does what the judge asks: run a cell, or call a function.

The two sides take turns, one message each. A call that is waiting on a port sleeps in a greenlet,
so the judge can let another call run meanwhile. One that the judge has crashed is never woken.
"""

import functools
import importlib
import itertools
import threading
from collections.abc import Callable
from typing import Any

import greenlet

from autograder.sandbox import references, wire
from autograder.sandbox.machine import Machine
from course.checking.answers import NEW_PROCESS, Answers, Caller, error_info
from course.checking.fresh_globals import Snapshot, set_aside
from course.handin.shell import Shell
from course.ports import Handle
from course.values import plain

MAX_FAILURES = 1000


class Server:
    def __init__(self, channel: wire.Channel, shell: Shell) -> None:
        self._channel = channel
        self._shell = shell
        self._hub = greenlet.getcurrent()
        self._asleep: dict[int, Any] = {}
        self._idle: list[Any] = []
        self._numbers = itertools.count()
        self._deferred: list[object] = []
        self._turn = threading.RLock()
        self._callers: dict[str, Caller] = {}
        self._machine = Machine()
        self._is_applying = False
        self._process = NEW_PROCESS  # of the last call
        self._handles: dict[object, Handle] = {}  # so that `is` finds a port again in one process

    def serve(self) -> None:
        """Never returns: the channel raises when the judge hangs up."""
        self._channel.send(wire.frame("ready"))
        while True:
            message = self._channel.receive_order(self._port)
            while message:
                message = self._dispatch(*message)

    def _dispatch(self, verb: str, *details: Any) -> Any:
        """Gives back a message if the code that it ran has read one meant for another."""
        if verb == "cell":
            before = self._shell.names_now()
            failure = self._shell.run(*details)
            return self._finish((failure, self._shell.may_have_spoilt(before)))
        if verb == "catch up":
            failures = dict(itertools.islice(self._shell.catch_up().items(), MAX_FAILURES))
            return self._finish((failures, Answers(self._shell.user_ns).tests()))
        if verb == "literals":
            return self._finish(Answers(self._shell.user_ns).literals(details[0]))
        if work := {"call": self._call, "each": self._each, "apply": self._apply}.get(verb):
            worker = self._idle.pop() if self._idle else greenlet.greenlet(self._work)
            worker.gr_context = None  # So that no context variable outlives its call.
            return worker.switch(functools.partial(work, *details))
        return self._asleep.pop(details[0]).switch([verb, *details])

    def _work(self, job: Callable[[], None]) -> None:
        """Does one job after another, since Python maps new memory for each greenlet's frames."""
        while True:
            job()
            self._idle.append(greenlet.getcurrent())
            job = self._hub.switch(None)

    def _call(self, name: str, *call: Any) -> None:
        self._finish(self._result(name, *call), self._keeps_state(name))

    def _each(self, name: str, pickled: list[bytes], number: int, process: int) -> None:
        calls = enumerate(map(wire.unpickled, pickled), start=number)
        results = [self._result(name, args, n, process) for n, args in calls]
        self._finish(results, self._keeps_state(name))

    def _keeps_state(self, name: str) -> bool:
        return name in self._callers and self._callers[name].keeps_state

    def _apply(self, name: str, request: tuple[Any, Any, Any], number: int, process: int) -> None:
        if not self._is_applying:  # These calls share their state, as in a kernel.
            self._machine.restart()
            self._is_applying = True
        self._finish(references.apply(self._shell.user_ns, *request))

    def _result(
        self, name: str, args: tuple[object, ...], number: int, process: int, races: bool = False
    ) -> object:
        try:
            if name not in self._callers:  # Every cell has been run, so one snapshot will do.
                function = self._shell.user_ns.get(name)
                self._callers[name] = Caller(name, function, Snapshot(function), timed=False)
            if process == NEW_PROCESS or process != self._process:
                self._machine.restart()
                self._handles.clear()
            self._process = process
            return self._callers[name].call(args, number, process, races)
        except BaseException as error:
            return error_info(error)

    def _finish(self, result: object, keeps_state: bool = False) -> None:
        keeps_state |= self._machine.has_written
        try:
            data = wire.frame("done", self._deferred, keeps_state, wire.encode(result, _number_of))
        except (ValueError, RecursionError) as error:
            data = wire.frame("done", [], keeps_state, wire.encode(error_info(error), _number_of))
        self._deferred = []
        self._channel.send(data)

    def _port(self, reference: Any) -> Handle:
        number, kind, names, deferred, shortcut = reference
        methods = {
            name: functools.partial(self._defer if name in deferred else self._use, number, name)
            for name in names
        }
        handle = Handle(kind, shortcut(methods) if shortcut else methods)
        vars(handle)["_number"] = number
        key = (number, kind, tuple(names), tuple(deferred))
        return handle if shortcut else self._handles.setdefault(key, handle)

    def _defer(self, port: int, method: str, /, *args: object, **kwargs: object) -> None:
        self._deferred.append([port, method, *_encoded(args, kwargs)])

    def _use(self, port: int, method: str, /, *args: object, **kwargs: object) -> Any:
        ticket = next(self._numbers)
        call = [port, method, *_encoded(args, kwargs)]
        with self._turn:
            data = wire.frame("use", self._deferred, ticket, call)
            self._deferred = []
            self._channel.send(data)
            message = self._channel.receive_order(self._port)
        if message[0] not in ("value", "error") or message[1] != ticket:
            self._asleep[ticket] = greenlet.getcurrent()
            with set_aside():
                message = self._hub.switch(message)
        if message[0] == "error":
            module, name, text = message[2:]
            raise getattr(importlib.import_module(module), name)(text)
        return message[2]


def _encoded(args: tuple[object, ...], kwargs: dict[str, object]) -> tuple[object, object]:
    named = wire.encode(plain(kwargs), _number_of) if kwargs else None
    return wire.encode(plain(args), _number_of), named


def _number_of(handle: Handle) -> object:
    return vars(handle).get("_number")
