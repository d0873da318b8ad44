"""Helpers for writing checks: excuses, scenarios that share a process, and values in messages."""

import os
import pickle
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from course.checking.answers import Answers
from course.checking.checks import Check
from course.ports import Port
from course.stops import Broken, NoAnswer

T = TypeVar("T")


@dataclass(frozen=True)
class Copied:
    """Stands for a port among the arguments of a `Spec`. The check never sees what it was asked."""

    port: Port

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.port).handed_over, (self.port,)


def errs(function: str, args: tuple[object, ...], right: object) -> Callable[[Answers], bool]:
    """An excuse: whether the learner's `function` fails to give `right` for `args`.

    >>> errs("fits", (101,), False)(Answers({"fits": lambda amount: True}))
    True
    """

    def excused(answers: Answers) -> bool:
        try:
            return bool(answers.own.call(function, *args, returns=object) != right)
        except NoAnswer:
            return True

    return excused


def fails(check: Check) -> Callable[[Answers], bool]:
    """An excuse: whether `check`, which is simpler and is charged by itself, fails.

    >>> from course.stops import require
    >>> fails(Check("", "", lambda answers: require(False, "a refusal", "it pays")))(Answers({}))
    True
    """

    def excused(answers: Answers) -> bool:
        try:
            check.run(answers)
        except Broken:
            return True
        return False

    return excused


def unless(check: Check, *excuses: Callable[[Answers], object]) -> Check:
    """`check`, whose failure is passed over if another mistake is to blame.

    >>> from course.stops import require
    >>> check = Check("pay.limit", "", lambda answers: require(False, "a refusal", "it pays"))
    >>> _ = unless(check, errs("fits", (101,), False)).run(Answers({"fits": lambda amount: True}))
    """

    def run(answers: Answers) -> None:
        try:
            check.run(answers)
        except Broken:
            if not any(excuse(answers) for excuse in excuses):
                raise

    return replace(check, run=run)


def skipped_if(is_needless: Callable[[Answers], object], check: Check) -> Check:
    """Returns `check`, to be skipped for answers in which it could find nothing."""
    return replace(check, run=lambda answers: is_needless(answers) or check.run(answers))


def in_one_process(check: Check) -> Check:
    """Returns `check`, to be run only in a long-lived process. It looks only for stale state."""
    return skipped_if(lambda answers: not answers.is_long_lived, check)


def in_new_processes(check: Check) -> Check:
    """Returns `check`, to be skipped in a long-lived process, where it would cost too much."""
    return skipped_if(lambda answers: answers.is_long_lived, check)


def after(earlier: Check, check: Check) -> Check:
    """Returns `check`, with `earlier` played before it whenever one process serves both."""

    def run(answers: Answers) -> None:
        if answers.is_long_lived:
            fails(earlier)(answers)
        check.run(answers)

    return replace(check, run=run)


def told_apart(
    rule: str,
    function: str,
    calls: Sequence[tuple[object, ...]],
    confused: Callable[[Any, Any, str], Broken],
) -> Check:
    """Each of `calls` gives a string of its own. `confused` tells of the first two that do not.

    >>> def confused(one, other, both): return Broken("two keys", f"{both} for {one} and {other}")
    >>> told_apart("key.case", "key", [("a",), ("A",)], confused).run(Answers({"key": str.lower}))
    Traceback (most recent call last):
    course.stops.Broken: expected: two keys; yours: a for ('a',) and ('A',)
    """
    pickled = [pickle.dumps(args) for args in calls]

    def run(answers: Answers) -> None:
        owners: dict[str, object] = {}
        for args, text in zip(calls, answers.call_each(function, pickled, str), strict=True):
            if isinstance(text, NoAnswer):
                text.detail = f"Its arguments are `{ascii(args)[:600]}`."
                raise text
            if owners.setdefault(text, args) != args:
                raise confused(owners[text], args, text)

    return Check(rule, "", run, cases=len(calls))


def shown(value: object, *others: object) -> str:
    """Returns `value` as code, with look-alike letters spelt out.

    Long text is cut down to its ends and its middle. If one of the `others` starts in the same way,
    the place where the two differ is shown instead of the middle.

    >>> print(shown("caf\u00e9"))
    `'caf\\xe9'`
    >>> "1" in shown("a" * 300 + "1" + "a" * 50, "a" * 300 + "2" + "a" * 50)
    True
    """
    if len(text := ascii(value)) < 200:
        return f"`{text}`"
    shared = (len(os.path.commonprefix([text, ascii(other)])) for other in others)
    place = next((n for n in shared if 40 <= n < len(text) - 20), len(text) // 2)
    return f"`{text[:40]}…{text[place - 9 : place + 9]}…{text[-20:]}`"


def once_per_run(work: Callable[[Answers], T]) -> Callable[[Answers], T]:
    """For a scenario that several rules judge. It is played once on each learner's answers.

    >>> played, answers = once_per_run(lambda answers: print("played")), Answers({})
    >>> played(answers), played(answers)
    played
    (None, None)
    """
    results: weakref.WeakKeyDictionary[Answers, T] = weakref.WeakKeyDictionary()

    def once(answers: Answers) -> T:
        if answers not in results:
            results[answers] = work(answers)
        return results[answers]

    return once
