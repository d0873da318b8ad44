"""A lesson's rubric, as data. The notebook, the feedback and the docs all show this one."""

import functools
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

FULL = 2  # Every criterion earns 0, 1 or 2.
CAP = 0.5  # the share of the points that a critical failure leaves, at most
LONG_LIVED_RULE = """\
The grader is the program that scores your work. It calls each of your functions many times, in two
ways. Your code must be right in both ways:

- The grader restarts Python between calls, so global variables lose their values.
- One Python process handles many calls, as a real server does. If your function uses a database,
  two calls may also run at the same time. They then share their global variables.

Do not change a list, set or dictionary that your function was given, or one that it returned
earlier. The code that called your function still uses it.

The rest matters only if you save a result in a global variable, to reuse it later. That is called a
*cache*. Compute the result again whenever any input has changed, such as the user, the time or the
stored data. Save a copy of each input that is a list, set or dictionary, because it may be changed
and passed again. You may return the same saved result twice."""


@dataclass(frozen=True)
class Exercise:
    """What a learner writes, and every rule that it is held to.

    `name` is the answer cell's id, and the function in it unless `functions` lists others.
    A rule's id is `name.key`.

    >>> Exercise("fits", "Check the amount", {"limit": "It is at most 100"}).answers
    ('fits',)
    """

    name: str
    title: str
    rules: Mapping[str, str]
    functions: tuple[str, ...] = ()

    @property
    def answers(self) -> tuple[str, ...]:
        return self.functions or (self.name,)

    @property
    def rule_ids(self) -> set[str]:
        return {f"{self.name}.{key}" for key in self.rules}

    def only(self, *keys: str) -> "Exercise":
        """The exercise with just these rules, so that several criteria can share one answer."""
        return replace(self, rules={key: self.rules[key] for key in keys})

    @property
    def is_pytest(self) -> bool:
        """Whether it is answered by whatever tests pytest collects from the notebook."""
        return self.name.startswith("test_")


@dataclass(frozen=True)
class Criterion:
    """Earns 2 with nothing wrong, 0 when all of some group in `zero_when` is wrong, else 1.

    A group lists exercises, rule ids and findings. `anchors` says the same in words, for 0, 1, 2.

    >>> anchors = ("Nothing is allowed", "Part of the way", "Right")
    >>> criterion = Criterion("limits", "Limits", (), anchors, zero_when=({"fits.allows"},))
    >>> [criterion.points(wrong) for wrong in (set(), {"fits.limit"}, {"fits.allows"})]
    [2, 1, 0]
    """

    name: str
    title: str
    exercises: tuple[Exercise, ...]
    anchors: tuple[str, str, str]
    zero_when: tuple[Set[str], ...]

    @property
    def rule_ids(self) -> set[str]:
        return {rule for exercise in self.exercises for rule in exercise.rule_ids}

    def points(self, wrong: Set[str]) -> int:
        if not wrong:
            return FULL
        return 0 if any(group <= wrong for group in self.zero_when) else 1


@dataclass(frozen=True)
class Rubric:
    """`critical` maps the name of each critical failure to when it is seen.

    `Lesson.edition` sets `cap`. A critical failure that comes with one of the findings in
    `uncapped` does not cap the grade, and `uncapped_note` tells the learner so. `long_lived`
    states LONG_LIVED_RULE, and has it checked. `Lesson` never checks it in a first edition.

    >>> fits = Exercise("fits", "Check the amount", {"limit": "It is at most 100"})
    >>> limits = Criterion("limits", "Limits", (fits,), ("None", "Some", "All"), ())
    >>> rubric = Rubric((limits,), {"Overspends": "101 is allowed"}, pass_mark=2)
    >>> rubric.max_score, rubric.rule("fits.limit")
    (2, 'It is at most 100')
    """

    criteria: tuple[Criterion, ...]
    critical: Mapping[str, str]
    pass_mark: int
    cap: float | None = None
    uncapped: Set[str] = frozenset()
    uncapped_note: str = ""
    long_lived: bool = False

    @property
    def max_score(self) -> int:
        return FULL * len(self.criteria)

    @functools.cached_property
    def exercises(self) -> dict[str, Exercise]:
        """Each exercise with all its rules, whichever criteria they count toward."""
        found: dict[str, Exercise] = {}
        for part in (part for criterion in self.criteria for part in criterion.exercises):
            earlier = found.get(part.name, part)
            found[part.name] = replace(part, rules={**earlier.rules, **part.rules})
        return found

    @functools.cached_property
    def rule_ids(self) -> set[str]:
        return {rule for criterion in self.criteria for rule in criterion.rule_ids}

    @property
    def answers(self) -> dict[str, Exercise]:
        """Each function that the learner writes, with its exercise."""
        return {name: e for e in self.exercises.values() for name in e.answers}

    def criterion(self, name: str) -> Criterion:
        return {criterion.name: criterion for criterion in self.criteria}[name]

    def criterion_of(self, rule_id: str) -> Criterion:
        return {rule: c for c in self.criteria for rule in c.rule_ids}[rule_id]

    def without(self, *names: str, pass_mark: int | None = None) -> "Rubric":
        """An earlier edition's rubric, which lacked these criteria, rules and critical failures.

        >>> fits = Exercise("fits", "Check the amount", {"limit": "At most 100", "sign": "Over 0"})
        >>> limits = Criterion("limits", "Limits", (fits,), ("None", "Some", "All"), ())
        >>> Rubric((limits,), {}, pass_mark=2).without("fits.sign").rule_ids
        {'fits.limit'}
        """

        def older(exercise: Exercise) -> Exercise:
            return exercise.only(
                *(x for x in exercise.rules if f"{exercise.name}.{x}" not in names)
            )

        criteria = (
            replace(c, exercises=tuple(e for e in map(older, c.exercises) if e.rules))
            for c in self.criteria
            if c.name not in names
        )
        critical = {name: when for name, when in self.critical.items() if name not in names}
        pass_mark = self.pass_mark if pass_mark is None else pass_mark
        return replace(self, criteria=tuple(criteria), critical=critical, pass_mark=pass_mark)

    def rule(self, rule_id: str) -> str:
        exercise, key = rule_id.split(".")
        return self.exercises[exercise].rules[key]

    def markdown(self) -> str:
        cap = f" With a critical failure, your grade is at most {self.cap or 1:.0%} of the points."
        cap = f"{cap} {self.uncapped_note}".rstrip() if self.cap else ""
        return "\n".join(
            [
                f"The lesson is worth {self.max_score} points. To pass, you need {self.pass_mark} "
                "points or more, and no critical failure. A critical failure is a mistake that "
                f"would do real damage.{cap}",
                "",
                "| Criterion | 0 points | 1 point | 2 points |",
                "|:--|:--|:--|:--|",
                *(f"| **{c.title}** | {' | '.join(c.anchors)} |" for c in self.criteria),
                "",
                "| Critical failure | When it happens |",
                "|:--|:--|",
                *(f"| **{name}** | {when} |" for name, when in self.critical.items()),
            ]
        )
