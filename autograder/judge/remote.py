"""The learner's process, as the judge sees it. Nothing that comes from it is trusted."""

import contextlib
import functools
import itertools
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import Any

from autograder.judge.launcher import Launcher
from autograder.judge.time_budget import POLL_SECONDS, Exhausted, OutOfTime, TimeBudget
from autograder.sandbox import wire
from autograder.sandbox.scratch import ScratchFull, check_scratch
from course.checking.answers import NEW_PROCESS, Caller, ErrorInfo, error_info
from course.checking.fresh_globals.literals import flattened
from course.checking.timer import CALL_SECONDS, SUITE, allowance, too_slow
from course.handin.losses import WHOLE_CELL
from course.handin.mending import Code, Mended
from course.ports import Handle, PortError
from course.stops import Runaway
from course.values import TooLarge, TypeMismatch, fit

CELL_SECONDS = 5
MAX_STARTS = 60
MAX_PORT_CALLS = 5000  # in one call
BATCH = 100  # calls in one message
_FOR_THE_LEARNER = (PortError, TypeMismatch, sqlite3.Error)
_LOST = (ConnectionError, wire.Garbled, OutOfTime, ScratchFull)


class Remote:
    """Runs a submission's cells, and runs them again in a new process if an answer kills it."""

    def __init__(self, launcher: Launcher, mended: Mended, budget: TimeBudget) -> None:
        self.notes: dict[int, str] = {}  # about cells that did not finish, by number
        self.failures: dict[tuple[int, int], str] = {}  # of statements, by cell and line
        self.tests: dict[str, str] = {}  # as `Answers.tests` gives them
        self.last_change = 0  # the last cell that may have spoilt what was above it
        self.stateful: set[str] = set()  # the functions that have left something after a call
        self._launcher = launcher
        self._code, self._files = list(mended.code), mended.files
        self._definitions_only: set[int] = set()
        self._may_catch_up = True
        self._budget = budget
        self._process = contextlib.ExitStack()
        self._channel: wire.Channel | None = None
        self._midway = False
        self._has_been_called = False
        self._starts = 0
        self._scratch, self._exchanges = "", itertools.count()

    def close(self) -> None:
        self._channel, self._midway, self._has_been_called = None, False, False
        self._process.close()

    def function(self, name: str) -> Caller:
        return _StandIn(name, self)

    def load(self) -> None:
        """A cell that has to be stopped gets a second try with only its definitions, then none."""
        while not self._channel:
            self._start()
            for cell in self._code:
                if cause := self._run(cell):
                    self._demote(cell, cause)
                    break
            else:
                self._catch_up()

    def _demote(self, cell: Code, cause: str) -> None:
        self.close()
        if cell.number in self._definitions_only:
            self._code.remove(cell)
            self._leave_out(cell, f"{cause}, and was left out")
        else:
            self._definitions_only.add(cell.number)
            self.notes[cell.number] = f"{cause}. Only its definitions were kept"

    def _leave_out(self, cell: Code, why: str) -> None:
        self.notes[cell.number] = self.failures[cell.number, WHOLE_CELL] = why

    def _catch_up(self) -> None:
        if not self._may_catch_up:
            return
        self._budget.start(CELL_SECONDS)
        try:
            found = wire.decode(self._exchange(wire.order("catch up"))[-1], {}.__getitem__)
            failures, self.tests = fit(found, tuple[dict[tuple[int, int], str], dict[str, str]])
            self.failures |= {place: cause[:300] for place, cause in failures.items()}
        except (*_LOST, TypeMismatch):
            self._may_catch_up = False
            self.close()

    def _start(self) -> None:
        self._starts += 1
        if self._starts > MAX_STARTS:
            raise Exhausted
        started = self._process.enter_context(self._launcher.process(self._files))
        connection, pid, self._scratch = started
        connection.settimeout(POLL_SECONDS)
        self._budget.follow(None)  # Starting up is our work, not the learner's.
        self._channel = wire.Channel(connection, self._waited)
        try:
            self._channel.receive()
        except ConnectionError:
            raise self._launcher.failure() from None
        self._budget.follow(pid)

    def _waited(self) -> None:
        self._budget.waited()
        check_scratch(self._scratch)

    def _run(self, cell: Code) -> str | None:
        """Why the process cannot go on after this cell, if it cannot."""
        self._budget.start(CELL_SECONDS)
        try:
            data = wire.order(
                "cell", cell.source, cell.number in self._definitions_only, cell.number
            )
            failure, changed = _cell_result(self._exchange(data)[-1])
        except TooLarge:
            self._leave_out(cell, f"was left out: it is over {wire.MAX_FRAME:,} bytes")
            return None
        except OutOfTime:
            return f"was stopped after {CELL_SECONDS} seconds"
        except ScratchFull as full:
            return full.told
        except _LOST:
            return "ended Python"
        if changed:
            self.last_change = max(self.last_change, cell.number)
        if failure is None:
            return None
        if "MemoryError" in failure.kinds:
            return "ran out of memory"
        self.notes.setdefault(cell.number, failure.told)
        return None

    def _exchange(self, data: bytes) -> list[Any]:
        if not self._channel:
            raise ConnectionError("another call ended the process")
        self._midway = True
        self._channel.send(data)
        message = self._channel.receive()
        self._midway = False
        self._budget.heard()
        # A process that has written a file says that it keeps state. It may lie, but not for long.
        if message[:1] + message[2:3] == ["done", True] or not next(self._exchanges) % 20:
            check_scratch(self._scratch)
        return message

    def call(
        self, name: str, args: tuple[object, ...], number: int, process: int, races: bool = False
    ) -> object:
        # Every run of the tests starts alike, or they could tell the systems apart without trying.
        if name == SUITE and self._has_been_called:
            self.close()
            self._starts -= 1
        return self._ask(name, "call", args, number, process, races)

    def literals(self, name: str) -> tuple[str | int, ...]:
        """A process that sends nonsense only spares itself some cases, so it is not blamed."""
        found = self._ask(name, "literals", (), 0, NEW_PROCESS)
        return tuple(flattened([found], depth=2))

    def apply(self, request: object) -> object:
        """As `references.apply`, given its function, arguments and keyword arguments."""
        return self._ask("The answer", "apply", request, 0, NEW_PROCESS)

    def call_each(
        self, name: str, pickled: Sequence[bytes], number: int, process: int
    ) -> Iterator[object]:
        for start in range(0, len(pickled), BATCH):
            yield from self._batch(
                name, list(pickled[start : start + BATCH]), number + start, process
            )

    def _batch(self, name: str, pickled: list[bytes], number: int, process: int) -> list[object]:
        """A batch has the time and the room of one call. If that is too little, it is split."""
        try:
            results = self._ask(name, "each", pickled, number, process)
        except (Runaway, TooLarge):
            if len(pickled) == 1:
                raise
            results = None
        if type(results) is list and len(results) == len(pickled):
            return results
        if len(pickled) == 1:
            return [results]
        return [self._batch(name, [one], number + n, process)[0] for n, one in enumerate(pickled)]

    def _ask(self, name: str, verb: str, args: object, *details: int) -> object:
        self.load()
        self._has_been_called = True
        self._budget.start(CALL_SECONDS * (calls := allowance(name)))
        ports = _Ports()
        try:
            order = wire.order(verb, name, args, *details, refer=ports.refer)
            return self._converse(name, order, ports, calls)
        except ScratchFull as full:
            self.close()
            raise Runaway(name, full.told) from None
        except _LOST as error:
            self.close()
            ended = Runaway(name, "ended Python, or broke its link to the grader")
            raise too_slow(name) if isinstance(error, OutOfTime) else ended from None
        finally:
            if self._midway:
                self.close()  # A message was cut short, so the two sides are out of step.

    def _converse(self, name: str, data: bytes, ports: "_Ports", calls: int) -> object:
        started = time.process_time()
        for count in range(1, MAX_PORT_CALLS * calls + 1):
            if not count % 20 and time.process_time() - started > 5 * CALL_SECONDS * calls:
                break  # It keeps the judge busy, with slow SQL for example.
            match self._exchange(data):
                case ["done", list(deferred), bool(keeps_state), result]:
                    if keeps_state:
                        self.stateful.add(name)
                    return ports.finish(deferred, result)
                case ["use", list(deferred), int(ticket), call]:
                    data = ports.use(ticket, [*deferred, call])
                case _:
                    raise wire.Garbled("not a message")
        raise OutOfTime


class _StandIn(Caller):
    def __init__(self, name: str, remote: Remote) -> None:
        super().__init__(name, None)
        self._remote = remote

    @property
    def test_home(self) -> str | None:
        return self._remote.tests.get(self.name)

    @property
    def keeps_state(self) -> bool:
        return self.name in self._remote.stateful

    def literals(self) -> tuple[str | int, ...]:
        return self._remote.literals(self.name)

    def call(
        self, args: tuple[object, ...], number: int, process: int = NEW_PROCESS, races: bool = False
    ) -> object:
        try:
            return self._remote.call(self.name, args, number, process, races)
        except TooLarge as error:  # An answer's own result has come back as an argument.
            return error_info(error)

    def call_each(self, pickled: Sequence[bytes], number: int, process: int) -> Iterator[object]:
        return self._remote.call_each(self.name, pickled, number, process)

    def __call__(self, *args: object) -> object:
        """For a test cell that an instructor has made to call an answer directly."""
        return self.call(args, 0)


def _cell_result(data: object) -> tuple[ErrorInfo | None, bool]:
    match wire.decode(data, {}.__getitem__):
        case (ErrorInfo() | None as failure, bool(changed)):
            return failure, changed
    raise wire.Garbled("not the result of a cell")


class _Ports:
    """The ports that one call has been given. It can reach no others."""

    def __init__(self) -> None:
        self._handles: list[Handle] = []

    def refer(self, handle: Handle) -> object:
        self._handles.append(handle)
        return [
            len(self._handles) - 1,
            handle._kind,
            list(handle._methods),
            handle._deferred,
            handle._shortcut,
        ]

    def resolve(self, number: Any) -> Handle:
        if type(number) is not int or not 0 <= number < len(self._handles):
            raise wire.Garbled("no such port")
        return self._handles[number]

    def use(self, ticket: int, calls: list[object]) -> bytes:
        """The reply to the last of `calls`, or the first error among them."""
        try:
            results = [self._make(call) for call in calls]
            return wire.order("value", ticket, results[-1], refer=self.refer)
        except (*_FOR_THE_LEARNER, TooLarge) as error:
            kind = ValueError if isinstance(error, TooLarge) else type(error)
            return wire.order("error", ticket, kind.__module__, kind.__name__, str(error)[:1000])

    def finish(self, deferred: list[object], result: object) -> object:
        try:
            for call in deferred:
                self._make(call)
        except _FOR_THE_LEARNER as error:
            return error_info(error)
        return wire.decode(result, self.resolve)

    def _make(self, call: Any) -> object:
        try:
            port, method, args, kwargs = call
            function = self.resolve(port)._methods[method]
            named = wire.decode(kwargs, self.resolve) if kwargs else {}
            bound = functools.partial(function, *wire.decode(args, self.resolve), **named)
        except (KeyError, TypeError, ValueError):
            raise wire.Garbled("not a call") from None
        return bound()
