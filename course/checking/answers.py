"""Calls a learner's function, and turns whatever goes wrong into words."""

import dis
import functools
import inspect
import itertools
import linecache
import operator
import pickle
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from course.checking.fresh_globals import Process, Snapshot, is_racing, set_aside
from course.checking.fresh_globals.literals import literals_in
from course.checking.fresh_globals.ownership import is_learners
from course.checking.fresh_globals.reuse import ResultChanged, refilled
from course.checking.timer import with_time_limit
from course.display.notebook import as_it_stands
from course.stops import Broken, NoAnswer, Raised, Stop, Unwritten
from course.values import TypeMismatch, Value, brief, fit, plain, type_name

UNDEFINED = "<undefined>"
MAX_BATCH = 10_000
MAX_TESTS = 40
WATCHED_CALLS = 12  # of a function, to see whether it changes its arguments
STILL_A_STUB = (
    "{0} still raises NotImplementedError. Write your answer in the cell that has `def {0}`, "
    "delete the `raise` line, and run that cell."
)
NEW_PROCESS = 0  # in place of a process's number: the call has a process to itself

_process_numbers = itertools.count(1)
_process = functools.lru_cache(maxsize=1)(lambda number: Process())  # One lives at a time.


class ErrorInfo(Value):
    """An exception as data: its class and bases, its message, and where the notebook was."""

    kinds: tuple[str, ...]
    message: str = ""
    function: str = ""
    line: str = ""

    @property
    def told(self) -> str:
        return (
            f"raised {': '.join(filter(None, (*self.kinds[:1], self.message)))[:200].rstrip('.')}"
        )


def error_info(error: BaseException) -> ErrorInfo:
    kinds = tuple(kind.__name__ for kind in type(error).__mro__)
    message = " ".join(str(error).split())[:300]
    for frame, number in reversed([*traceback.walk_tb(error.__traceback__)]):
        if is_learners(frame.f_globals):
            code = frame.f_code
            line = linecache.getline(code.co_filename, number or 0).strip()[:140]
            return ErrorInfo(kinds, message, code.co_name, line)
    return ErrorInfo(kinds, message)


class Caller:
    """Calls one of the learner's functions where it lives. Under the judge, a stand-in does.

    A call gives what the function returns, or an ErrorInfo. `number` seeds `random`, so that each
    call is repeatable. Calls with the same `process` share their variables. A call that `races`
    shares them even while it waits for a port.
    """

    def __init__(
        self, name: str, function: object, snapshot: Snapshot | None = None, timed: bool = True
    ) -> None:
        self.name = name
        self._function = function
        self._snapshot = snapshot
        self._keeps_state = False
        self._calls = itertools.count()
        self._run = functools.partial(with_time_limit, name) if timed else operator.call

    @property
    def test_home(self) -> str | None:
        """Names the cell that defined the function, or is None if the function is not a test."""
        try:
            inspect.signature(self._function).bind(None)  # type: ignore[arg-type]
            return str(inspect.unwrap(self._function).__code__.co_filename)  # type: ignore[arg-type]
        except (TypeError, ValueError, AttributeError):
            return None

    @property
    def keeps_state(self) -> bool:
        """Whether a call has changed a variable or an argument, which a later call would find."""
        return self._keeps_state

    def literals(self) -> tuple[str | int, ...]:
        """Returns the texts and numbers in the function, and in all that it uses."""
        return literals_in(self._function)

    def call(
        self, args: tuple[object, ...], number: int, process: int = NEW_PROCESS, races: bool = False
    ) -> object:
        if self._function is None:
            return ErrorInfo((UNDEFINED,))
        try:
            with set_aside():
                if process:
                    return self._joined(process).call(self.name, args, number, self._run, races)
                return self._call_afresh(args, number)
        except (Stop, KeyboardInterrupt):
            raise
        except BaseException as error:
            return error_info(error)

    def _call_afresh(self, args: tuple[object, ...], number: int) -> object:
        snapshot = self._snapshot or Snapshot(self._function)
        # Copying costs time, so only the first calls, and one call of each batch, are watched.
        is_watched = next(self._calls) < WATCHED_CALLS or number % MAX_BATCH == 1
        before = refilled(None, args) if is_watched else args
        try:
            return snapshot.call(args, number, self._run)
        finally:
            self._keeps_state |= snapshot.keeps_state or before != args

    def _joined(self, number: int) -> Process:
        """Returns the process with that number, after adding this function to it."""
        if self.name not in (process := _process(number)).snapshots:
            process.add(self.name, self._snapshot or Snapshot(self._function))
        return process

    def settle(self) -> None:
        """Looks just once for what the function can change. No cell may be run from now on."""
        self._snapshot = self._snapshot or Snapshot(self._function)

    def call_each(self, pickled: Sequence[bytes], number: int, process: int) -> Iterator[object]:
        """Makes one call for each tuple of arguments. The course pickled them, not a learner."""
        if not process:
            self.settle()
        for offset, args in enumerate(pickled):
            yield self.call(pickle.loads(args), number + offset, process)


class Answers:
    """A learner's functions, by name. Checks and widgets call them only through this.

    Each call has a new process, unless `long_lived` is set. Then one process serves every call
    until `restart`.

    >>> notebook = {"__name__": "__main__"}
    >>> exec("seen = []\\ndef count(): seen.append(1); return len(seen)", notebook)
    >>> for answers in (Answers(notebook), Answers(notebook, long_lived=True)):
    ...     print([answers.call("count", returns=int) for _ in range(3)], notebook["seen"])
    [1, 1, 1] []
    [1, 2, 3] []
    """

    def __init__(
        self, namespace: Mapping[str, Any], long_lived: bool = False, lesson: str = ""
    ) -> None:
        self.lesson = lesson
        self._namespace = namespace
        self._literals: dict[str, tuple[str | int, ...]] = {}
        self._remembered: dict[str, tuple[object, Callable[..., Any]]] = {}
        self._numbers = itertools.count(step=MAX_BATCH)
        self._process = next(_process_numbers) if long_lived else NEW_PROCESS
        self.runaways: dict[str, Broken] = {}
        self.stateful: set[str] = set()  # the functions that have left something after a call
        self.history: list[tuple[str, object]] = []  # the long-lived process's calls and results

    @property
    def is_long_lived(self) -> bool:
        return self.own._process != NEW_PROCESS

    def restart(self) -> None:
        """Gives the next calls a new long-lived process. Call it before starting a new world."""
        if self.is_long_lived:
            self.own._process, self.own.history = next(_process_numbers), []

    def call(self, name: str, *args: object, returns: Any) -> Any:
        """Calls the function `name`. Raises Broken unless its result fits the type `returns`.

        >>> answers = Answers({"double": lambda n: 2 * n})
        >>> answers.call("double", 21, returns=int)
        42
        >>> answers.call("double", "a", returns=int)
        Traceback (most recent call last):
        course.stops.NoAnswer: expected: double returns int; yours: it returned 'aa'
        """
        return self._result(self._caller(name), returns, *args)

    def _result(self, caller: Caller, returns: Any, *args: object) -> Any:
        said = caller.call(plain(args), next(self._numbers), self._process, is_racing.get())
        result = _fitted(caller.name, said, returns)
        if caller.keeps_state:
            self.stateful.add(caller.name)
        if self._process:
            self.history.append((caller.name, result))
        if isinstance(result, Stop):
            raise result
        return result

    def call_each(self, name: str, pickled: Sequence[bytes], returns: Any) -> list[Any]:
        """As `call` on each of many tuples of arguments, which hold no port, in one message.

        A call that fails gives its NoAnswer in place of a value.

        >>> calls = [pickle.dumps((n,)) for n in (1, 0)]
        >>> print(*Answers({"part": lambda n: 6 // n}).call_each("part", calls, int), sep="\\n")
        6
        expected: no exception; yours: part raised ZeroDivisionError: ...
        """
        results, caller = [], self._caller(name)
        for result in caller.call_each(pickled, next(self._numbers), self._process):
            results.append(fitted := _fitted(name, result, returns))
            if isinstance(fitted, Unwritten):
                raise fitted
        if caller.keeps_state:
            self.stateful.add(name)
        return results

    def is_written(self, name: str) -> bool:
        """Whether `name` is a function that cannot end as its stub did. It is not called.

        >>> def stub(): raise NotImplementedError()
        >>> Answers({"stub": stub}).is_written("stub")
        False
        """
        code = getattr(self._namespace.get(name), "__code__", None)
        steps = dis.get_instructions(code) if code else ()
        return bool(code) and all(step.argval != "NotImplementedError" for step in steps)

    def literals(self, name: str) -> tuple[str | int, ...]:
        """Returns the texts and numbers that the function `name` spells out. It is not called."""
        if name not in self._literals:
            self._literals[name] = self._caller(name).literals()
        return self._literals[name]

    def tests(self) -> dict[str, str]:
        """Each `test_*` function of one argument, with a name for the cell that defined it.

        >>> list(Answers({"test_ids": lambda system: 0, "test_scratch": lambda: 0}).tests())
        ['test_ids']
        """
        names = [name for name in self._namespace if str(name).startswith("test_")]
        homes = {name: self._as_caller(name).test_home for name in names}
        return dict(itertools.islice(((n, h) for n, h in homes.items() if h), MAX_TESTS))

    @property
    def own(self) -> "Answers":
        """The learner's own functions, where a check has been lent some of ours."""
        return self

    def _caller(self, name: str) -> Caller:
        if name in self.runaways:
            raise self.runaways[name]
        return self._as_caller(name)

    def _as_caller(self, name: str) -> Caller:
        function = as_it_stands(name, self._namespace.get(name))
        return function if isinstance(function, Caller) else Caller(name, function)

    def function(self, name: str, returns: Any) -> Callable[..., Any]:
        """`call` as a function of the arguments alone, to hand to other code.

        >>> list(map(Answers({"double": lambda n: 2 * n}).function("double", int), [1, 2]))
        [2, 4]
        """
        return lambda *args: self.call(name, *args, returns=returns)

    def settled(self, name: str, returns: Any) -> Callable[..., Any]:
        """As `function`, and far faster for many calls. Keep it no longer than one check.

        >>> Answers({"double": lambda n: 2 * n}).settled("double", int)(4)
        8
        """
        (caller := self._caller(name)).settle()
        return functools.partial(self._result, caller, returns)

    def remembered(self, name: str, returns: Any) -> Callable[..., Any]:
        """Asks each question once. It is for setting a scene, never for the answer on trial."""
        function = as_it_stands(name, self._namespace.get(name))
        if name not in self._remembered or self._remembered[name][0] is not function:
            self._remembered[name] = function, functools.cache(self.function(name, returns))
        return self._remembered[name][1]


def _fitted(name: str, result: object, returns: Any) -> Any:
    """`result` as the type `returns`, or the Stop that says why it is not."""
    if isinstance(result, ErrorInfo):
        return _stop_for(name, result)
    try:
        return fit(result, returns)
    except TypeMismatch:
        return NoAnswer(f"{name} returns {type_name(returns)}", f"it returned {brief(result)}")


def _stop_for(name: str, what: ErrorInfo) -> Stop:
    if UNDEFINED in what.kinds:
        return Unwritten(name, f"{name} is not defined. Run the cell that has `def {name}`.")
    if "NotImplementedError" in what.kinds:
        culprit = what.function or name
        return Unwritten(culprit, STILL_A_STUB.format(culprit))
    if ResultChanged.__name__ in what.kinds:
        changed = f"{name} changed the object that it returned from its last call"
        return NoAnswer("a result stays the same after it is returned", changed)
    kind = next((kind for kind in what.kinds if kind != TypeMismatch.__name__), "an error")
    yours = f"{what.function or name} raised {kind}"
    yours += f": {what.message}" if what.message else ""
    yours += f", at `{what.line}`" if what.line else ""
    return Raised(yours, what.kinds, what.message)
