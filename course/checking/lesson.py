"""A lesson's rubric and visible checks, as a notebook uses them."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from course.checking import feedback
from course.checking.checks import Check, Result, Runner, State
from course.checking.rubric import CAP, FULL, Criterion, Rubric
from course.display.notebook import with_helpers

FIRST_EDITION = 1  # of a notebook that names none
CAPPED_EDITION = 2  # From this edition on, every lesson's rubric states the cap.
LONG_LIVED_EDITION = 2  # Earlier notebooks promised that each call starts afresh.


@dataclass(frozen=True, repr=False)
class Report:
    """How one exercise did on its visible checks."""

    rubric: Rubric
    results: tuple[Result, ...]

    def __repr__(self) -> str:
        return feedback.as_text(feedback.sections(self.rubric, self.results))

    def _repr_html_(self) -> str:
        return feedback.as_html(feedback.sections(self.rubric, self.results))


@dataclass(frozen=True, repr=False)
class Score:
    """How one criterion did."""

    rubric: Rubric
    criterion: Criterion
    results: tuple[Result, ...]
    out_of: float = FULL

    @property
    def faults(self) -> list[str]:
        return [result.note for result in self.results if result.state is State.CHECKER_ERROR]

    @functools.cached_property
    def wrong(self) -> set[str]:
        """Every exercise, rule, finding and state of a check that counts against the criterion."""
        names = set()
        for result in self.results:
            if result.state is not State.RIGHT:
                names |= {result.check.exercise, result.check.rule, str(result.state)}
                names |= set(result.failure.findings if result.failure else ())
        return names

    @property
    def points(self) -> int:
        return self.criterion.points(self.wrong)

    @property
    def anchor(self) -> str:
        return self.criterion.anchors[self.points]

    @property
    def critical_failures(self) -> list[str]:
        return [name for name in self.rubric.critical if name in self.wrong]

    @property
    def is_capped(self) -> bool:
        """Whether it has a critical failure that caps the grade."""
        rubric, failures = self.rubric, (result.failure for result in self.results)
        return rubric.cap is not None and any(
            rubric.critical.keys() & failure.findings
            and rubric.uncapped.isdisjoint(failure.findings)
            for failure in failures
            if failure
        )

    @functools.cached_property
    def sections(self) -> list[feedback.Section]:
        return feedback.sections(self.rubric, self.results)

    def __repr__(self) -> str:
        # nbgrader takes this for the cell's points. It refuses more than the maximum, and so
        # leaves the notebook ungraded when the fault is ours.
        points = self.points if os.environ.get("NBGRADER_EXECUTION") == "autograde" else self._seen
        return "inf" if self.faults else f"{points * self.out_of / FULL:g}"

    @property
    def _seen(self) -> int:
        """Validate must not fail an answer because an earlier one keeps it from being tried."""
        tried = tuple(result for result in self.results if not result.is_waiting)
        if {result.state for result in tried} == {State.NOT_ATTEMPTED}:
            return 0  # The rule that makes it 0 may have only hidden checks.
        return replace(self, results=tried).points

    def _repr_html_(self) -> str:
        points = "no score" if self.faults else f"{self._seen} of {FULL}"
        heading = f"{self.criterion.title}: {points} on these checks"
        is_paper = any(feedback.UNDECIDED in section.summary for section in self.sections)
        if self._seen and (is_paper or any(result.is_waiting for result in self.results)):
            heading = f"{self.criterion.title}: at most {points} on these checks"
        return feedback.as_html(self.sections, heading=heading, folded=True)


@dataclass(frozen=True, repr=False)
class Lesson:
    """A lesson's name, rubric and visible checks. The notebook calls its methods.

    A lesson gets a new edition whenever it scores something new. A world exports the first
    edition, and each notebook picks the edition that it states, so that it keeps its scoring.

    >>> from course.checking.rubric import Exercise
    >>> fits = Exercise("fits", "Check the amount", {"limit": "It is at most 100"})
    >>> limits = Criterion("limits", "Limits", (fits,), ("None", "Some", "All"), ({"fits"},))
    >>> check = Check("fits.limit", "", lambda answers: answers.call("fits", 5, returns=bool))
    >>> lesson = Lesson("07-limits", Rubric((limits,), {}, 2), [check])
    >>> lesson.check("fits", {"fits": lambda amount: amount <= 100})
    ✓ Check the amount: 1 of 1 checks pass
    >>> lesson.score("limits", lesson.visible("limits"), {})
    0
    """

    name: str
    rubric: Rubric
    checks: Sequence[Check]
    number: int = FIRST_EDITION
    _editions: Mapping[int, tuple[Rubric, Sequence[Check]]] = field(default_factory=dict)

    @property
    def editions(self) -> dict[int, tuple[Rubric, Sequence[Check]]]:
        """The rubric and visible checks of each edition that changed them."""
        return dict(self._editions) or {self.number: (self.rubric, self.checks)}

    @property
    def latest(self) -> "Lesson":
        return self.edition(max(CAPPED_EDITION, *self.editions))

    def revised(self, number: int, rubric: Rubric, checks: Sequence[Check]) -> "Lesson":
        """The same lesson, which now also knows a later edition."""
        later = self.editions | {number: (rubric, checks)}
        return replace(self, _editions=later).edition(self.number)

    def edition(self, number: int) -> "Lesson":
        """The lesson as the notebooks of that edition state it."""
        editions = self.editions
        if not FIRST_EDITION <= number <= max(CAPPED_EDITION, *editions):
            raise ValueError(
                f"This notebook is edition {number} of {self.name}, and the `course` package here "
                "does not have that edition. Use the package that came with the notebook."
            )
        rubric, checks = editions[max(known for known in editions if known <= number)]
        rubric = replace(rubric, cap=CAP if number >= CAPPED_EDITION else None)
        lesson = Lesson(self.name, rubric, checks, number, editions)
        return replace(lesson, checks=lesson._stated(checks))

    def _stated(self, checks: Iterable[Check]) -> list[Check]:
        """Without the checks of a rule that only another edition states."""
        others = {rule for rubric, _ in self._editions.values() for rule in rubric.rule_ids}
        unstated = others - self.rubric.rule_ids
        return [check for check in checks if check.rule not in unstated]

    def check(self, exercise: str, namespace: Mapping[str, Any]) -> Report:
        """Run one exercise's visible checks on the functions in `namespace`."""
        if exercise not in self.rubric.exercises:
            raise ValueError(f"No exercise {exercise!r}. Try: {', '.join(self.rubric.exercises)}.")
        checks = [check for check in self.checks if check.exercise == exercise]
        return Report(self.rubric, self._run(checks, namespace))

    def doubts(self, functions: Iterable[str], namespace: Mapping[str, Any]) -> list[str]:
        """Warns a widget's reader if one of `functions`, or an answer that it calls, is wrong."""
        names = with_helpers(functions, namespace)
        drawn = {self.rubric.answers[name].name for name in names if name in self.rubric.answers}
        return [
            f"✗ Your answer to “{exercise.title}” fails a check, and this picture uses it. "
            f'To see why, run `lesson.check("{name}", globals())`.'
            for name, exercise in self.rubric.exercises.items()
            if name in drawn
            and any(r.state is State.WRONG for r in self.check(name, namespace).results)
        ]

    def visible(self, criterion: str) -> list[Check]:
        rules = self.rubric.criterion(criterion).rule_ids
        return [replace(check, is_visible=True) for check in self.checks if check.rule in rules]

    def score(
        self,
        criterion: str,
        checks: Sequence[Check],
        namespace: Mapping[str, Any],
        out_of: float = FULL,
    ) -> Score:
        """`out_of` is the test cell's points, for an instructor who has changed them."""
        results = self._run(checks, namespace)
        return Score(self.rubric, self.rubric.criterion(criterion), results, out_of)

    def _run(self, checks: Sequence[Check], namespace: Mapping[str, Any]) -> tuple[Result, ...]:
        long_lived = self.rubric.long_lived and self.number >= LONG_LIVED_EDITION
        runner = Runner(self.rubric, self.checks, namespace, self.name)
        return runner.run(self._stated(checks), long_lived)
