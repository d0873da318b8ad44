"""Answers whose scores are known: the solution, an alternative right answer, and named mistakes."""

import functools
import inspect
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from autograder.catalog.lessons import Source, module_of, package_folder
from autograder.catalog.notebooks import read_json
from course.checking.answers import Caller
from course.checking.fresh_globals import Snapshot
from course.checking.rubric import FULL, Rubric


@dataclass(frozen=True)
class Edit:
    """Replaces `old`, which must occur exactly once, in an exercise's solution.

    With no `old`, `new` is added at the end of the cell, where it can define a function again.
    """

    exercise: str
    old: str
    new: str


@dataclass(frozen=True)
class Mistake:
    """`points` lists the criteria that it costs, with what they then earn.

    `rule` is a rule that the learner must be told of.
    """

    name: str
    edits: tuple[Edit, ...]
    rule: str
    points: Mapping[str, int]
    critical: tuple[str, ...] = ()

    def answers(self, source: Source) -> dict[str, str]:
        answers = dict(source.solutions)
        for edit in self.edits:
            code = answers[edit.exercise]
            if edit.old and code.count(edit.old) != 1:
                raise ValueError(f"{self.name}: {edit.old!r} occurs {code.count(edit.old)} times")
            edited = code.replace(edit.old, edit.new) if edit.old else f"{code}\n\n\n{edit.new}"
            answers[edit.exercise] = edited
        return answers

    def expected(self, source: Source) -> dict[str, int]:
        return {c.name: self.points.get(c.name, FULL) for c in source.lesson.rubric.criteria}


@dataclass(frozen=True)
class Editor:
    """Writes a lesson's mistakes, and asks its rubric where each one belongs.

    >>> editor = Editor(Source("06-tenant-boundary").lesson.rubric)
    >>> editor.edit("pays late", "why_refuse.expiry", "now >=", "now >").points
    {'design': 1}
    """

    rubric: Rubric

    def edits(
        self, name: str, rule: str, edits: Iterable[Edit], *critical: str, points: int = 1
    ) -> Mistake:
        """A mistake that costs only the criterion of `rule`, which then earns `points`."""
        criterion = self.rubric.criterion_of(rule)
        return Mistake(name, tuple(edits), rule, {criterion.name: points}, critical)

    def edit(
        self, name: str, rule: str, old: str, new: str, *critical: str, points: int = 1
    ) -> Mistake:
        """As `edits`, with one edit to the exercise that `rule` belongs to."""
        edit = Edit(rule.partition(".")[0], old, new)
        return self.edits(name, rule, [edit], *critical, points=points)

    def redefine(self, function: str, body: str, parameters: str = "*args") -> Edit:
        """Replaces one of the learner's functions with one whose `body` is a single line."""
        exercise = self.rubric.answers[function]
        return Edit(exercise.name, "", f"def {function}({parameters}): {body}")


def mistakes(source: Source) -> tuple[Mistake, ...]:
    return tuple(module_of(source.name, "mistakes").MISTAKES)


def alternative_answers(source: Source) -> dict[str, str]:
    """Reads the `# %% exercise` cells of alternative.py. Its imports join the first cell."""
    text = (package_folder(source.name) / "alternative.py").read_text(encoding="utf-8")
    imports, *parts = re.split(r"^# %% (\w+)\n", text, flags=re.MULTILINE)
    answers = dict(zip(parts[::2], parts[1::2], strict=True))
    first = next(iter(source.solutions))
    return answers | {first: imports + answers[first]}


def solved(source: Source, answers: Mapping[str, str]) -> dict[str, Any]:
    """The released notebook, with `answers` typed into its answer cells."""
    notebook = read_json(source.root / "release" / source.name / source.path.name)
    for cell in notebook["cells"]:
        if (name := cell["metadata"].get("nbgrader", {}).get("grade_id")) in answers:
            cell["source"] = answers[name]
    return notebook


# The ways in which a mutant loosens a comparison of text, as its name ends.
AS_TEXT = (
    "ignores case",
    "ignores padding",
    "folds look-alikes",
    "reads 255 characters",
    "takes a longer left",
    "takes a longer right",
)


def equivalent(reason: str, *starts: str, ends: Iterable[str] = ("",)) -> dict[str, str]:
    """Part of a lesson's EQUIVALENT: the mutants with each of `starts` and each of `ends`.

    >>> equivalent("Both are ours.", "send: `a == b`", ends=AS_TEXT[:1])
    {'send: `a == b` ignores case': 'Both are ours.'}
    """
    return {f"{start} {end}".strip(): reason for start in starts for end in ends}


@functools.cache
def solution(lesson: str) -> dict[str, Any]:
    """Every name that the lesson's given cells and solutions define, to put flaws into.

    >>> solution("06-tenant-boundary")["jobs_that_fit"].__name__
    'jobs_that_fit'
    """
    source = Source(lesson)
    namespace: dict[str, Any] = {"__name__": __name__}
    sys.path.insert(0, folder := str(source.path.parent))
    try:
        for code in (*source.given, *source.solutions.values()):
            exec(code, namespace)
    finally:
        sys.path.remove(folder)
    return namespace


@functools.cache
def solution_callers(lesson: str) -> dict[str, Caller]:
    """Returns the solution's functions, which run with no time limit."""
    functions = {name: x for name, x in solution(lesson).items() if inspect.isfunction(x)}
    return {name: Caller(name, x, Snapshot(x), timed=False) for name, x in functions.items()}
