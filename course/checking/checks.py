"""A check tries one rule on one case, and ends in one of five states."""

import contextlib
import enum
import io
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from course.checking.answers import Answers
from course.checking.rubric import Rubric
from course.stops import Broken, CheckerFault, Runaway, Unwritten
from course.values import Value, brief

PRINTED_CHARACTERS = 1000
MAX_STEPS_TOLD = 5
KEEPS_STATE = (
    "Your code passes this check when each call has a new process. It fails when one process "
    "serves the calls, because it keeps something from an earlier call, or changes an argument."
)


class State(enum.StrEnum):
    NOT_ATTEMPTED = "not attempted"
    BLOCKED = "blocked"
    WRONG = "wrong"
    RIGHT = "right"
    CHECKER_ERROR = "checker error"


@dataclass(frozen=True)
class Check:
    """`run` returns if the rule holds and raises Broken if not. `case` tells the situation.

    `needs` names exercises that must pass their visible checks first. It is for practice: a
    scored check that needed another criterion would make one mistake cost two. `form_only` marks a
    check that looks at the shape of an answer on paper, since more would give the answer away. If
    its `run` returns text, that says what it has seen.
    `cases` counts the situations, if it tries several.

    >>> from course.stops import require
    >>> def run(answers):
    ...     said = answers.call("fits", 101, returns=bool)
    ...     require(not said, "False", str(said))
    >>> check = Check("fits.limit", "The limit is 100, and the amount is 101.", run)
    >>> check.run(Answers({"fits": lambda amount: True}))
    Traceback (most recent call last):
    course.stops.Broken: expected: False; yours: True
    """

    rule: str
    case: str
    run: Callable[[Answers], object]
    needs: tuple[str, ...] = ()
    form_only: bool = False
    cases: int = 1
    is_visible: bool = False  # set by `Lesson.visible`

    @property
    def exercise(self) -> str:
        return self.rule.partition(".")[0]


@dataclass(frozen=True)
class Result:
    check: Check
    state: State
    failure: Broken | None = None
    note: str = ""
    printed: str = ""
    is_waiting: bool = False  # It is written, and cannot be tried until another answer is right.


class _Tail(io.StringIO):
    """Keeps the end of what is printed. Anything on stderr would make nbgrader score a zero."""

    kept = ""

    def write(self, text: str) -> int:
        self.kept = (self.kept + text[-PRINTED_CHARACTERS:])[-PRINTED_CHARACTERS:]
        return len(text)


def _in_words(result: object) -> str:
    if isinstance(result, Broken):
        return f"an error ({result.yours})"
    return f"`{str(result)[:140] if isinstance(result, Value) else brief(result)}`"


def _steps(history: Sequence[tuple[str, object]]) -> str:
    """Tells the last calls that one process served before a check failed."""
    steps = [
        f"Call {number}: the result of `{name}` is {_in_words(said)}."
        for number, (name, said) in list(enumerate(history, start=1))[-MAX_STEPS_TOLD:]
    ]
    return " ".join([*steps, f"The check fails after call {len(history)}."]) if steps else ""


class Runner:
    """Runs checks on one learner's answers.

    Each call has a new process. With `long_lived`, an exercise whose code leaves anything behind
    takes each check again, in one process. Other code would only give the same results twice.
    """

    def __init__(
        self,
        rubric: Rubric,
        visible: Sequence[Check],
        namespace: Mapping[str, Any],
        lesson: str = "",
    ) -> None:
        self._rubric = rubric
        self._visible = visible
        self._answers = Answers(namespace, lesson=lesson)
        self._long_lived = Answers(namespace, long_lived=True, lesson=lesson)
        self._long_lived.runaways = self._answers.runaways
        self._passes: dict[str, bool] = {}

    def run(self, checks: Iterable[Check], long_lived: bool = False) -> tuple[Result, ...]:
        results = [self._quietly(check, self._answers) for check in checks]
        if long_lived and self._answers.stateful:
            return tuple(map(self._in_one_process, results))
        return tuple(results)

    def _in_one_process(self, first: Result) -> Result:
        functions = self._rubric.exercises[first.check.exercise].answers
        if first.state is not State.RIGHT or self._answers.stateful.isdisjoint(functions):
            return first
        self._long_lived.restart()
        again = self._quietly(first.check, self._long_lived)
        if not again.failure:
            return again
        # A reason for 0 says that a rule is missing altogether, which the first run has disproved.
        serious = {*self._rubric.critical, *self._rubric.uncapped}
        again.failure.findings = tuple(x for x in again.failure.findings if x in serious)
        return replace(again, note=f"{_steps(self._long_lived.history)} {KEEPS_STATE}".strip())

    def _quietly(self, check: Check, answers: Answers) -> Result:
        if unmet := [name for name in check.needs if not self._passed(name)]:
            own = self._rubric.exercises[check.exercise].answers
            is_written = any(self._answers.is_written(name) for name in own)
            return replace(self._blocked(check, unmet[0]), is_waiting=is_written)
        tail = _Tail()
        with contextlib.redirect_stdout(tail), contextlib.redirect_stderr(tail):
            result = self._result(check, answers)
        return replace(result, printed=tail.kept) if tail.kept else result

    def _result(self, check: Check, answers: Answers) -> Result:
        try:
            seen = check.run(answers)
        except Broken as failure:
            if isinstance(failure, Runaway):
                self._answers.runaways[failure.answer] = failure
            failure.__context__ = None
            return Result(check, State.WRONG, failure.with_traceback(None))
        except Unwritten as unwritten:
            owner = self._rubric.answers.get(unwritten.answer)
            if owner and owner.name != check.exercise:
                return self._blocked(check, owner.name)
            return Result(check, State.NOT_ATTEMPTED, note=str(unwritten))
        except (Exception, CheckerFault) as error:
            note = traceback.format_exception_only(error)[-1].strip()
            return Result(check, State.CHECKER_ERROR, note=note)
        return Result(
            check, State.RIGHT, note=seen if check.form_only and type(seen) is str else ""
        )

    def _passed(self, exercise: str) -> bool:
        if exercise not in self._passes:
            checks = (check for check in self._visible if check.exercise == exercise)
            results = (self._quietly(check, self._answers) for check in checks)
            self._passes[exercise] = all(result.state is State.RIGHT for result in results)
        return self._passes[exercise]

    def _blocked(self, check: Check, by: str) -> Result:
        title = self._rubric.exercises[by].title
        return Result(check, State.BLOCKED, note=f"Finish “{title}” first.")
