"""Makes a check use the solution for every function but those of the exercise that it judges.

In the notebook, a check on `verify` signs its cases with the learner's own `sign`, since `course`
holds no answer. In grading, that would make one mistake cost two criteria.
"""

import copy
import pickle
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.known_answers import solution_callers
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.lesson import Lesson

# A whole class needs the same valid chains, and encoding them is most of the judge's work.
_PURE = frozenset({"sign", "signed_by", "prove", "narrow", "verify_chain"})
_MAX_REMEMBERED = 2000
_remembered: dict[bytes, object] = {}


class _Lent(Answers):
    def __init__(self, lesson: Lesson, learner: Answers, judged: Collection[str]) -> None:
        super().__init__(solution_callers(lesson.name))
        self._learner, self._judged = learner, judged

    @property
    def own(self) -> Answers:
        return self._learner

    def call_each(self, name: str, pickled: Sequence[bytes], returns: Any) -> list[Any]:
        if name in self._judged:
            return self._learner.call_each(name, pickled, returns)
        return super().call_each(name, pickled, returns)

    def call(self, name: str, *args: object, returns: Any) -> Any:
        if name in self._judged:
            return self._learner.call(name, *args, returns=returns)
        if name not in _PURE:
            return super().call(name, *args, returns=returns)
        question = pickle.dumps((name, args))  # Only as a key: it is never loaded.
        if question not in _remembered:
            if len(_remembered) >= _MAX_REMEMBERED:
                _remembered.clear()
            _remembered[question] = super().call(name, *args, returns=returns)
        return copy.deepcopy(_remembered[question])


def on_our_code(lesson: Lesson, checks: Iterable[Check]) -> list[Check]:
    def lend(check: Check) -> Check:
        judged = lesson.rubric.exercises[check.exercise].answers
        return replace(check, needs=(), run=lambda own: check.run(_Lent(lesson, own, judged)))

    return [lend(check) for check in checks]
