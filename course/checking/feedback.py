"""Tells a learner how the checks went: one line per rule, and one counterexample if it broke."""

import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from course.checking.checks import Result, State
from course.checking.rubric import Exercise, Rubric
from course.display import html
from course.stops import OUR_FAULT, NoAnswer

SYMBOLS = {
    State.CHECKER_ERROR: "⚠",
    State.WRONG: "✗",
    State.BLOCKED: "⊘",
    State.NOT_ATTEMPTED: "○",
    State.RIGHT: "✓",
}  # Worst first.
UNDECIDED = "This check tests only the form of your answer."


@dataclass(frozen=True)
class Line:
    """A rule, with the worst result among its checks."""

    rule: str
    result: Result
    critical: tuple[str, ...]

    @property
    def heading(self) -> str:
        return f"{SYMBOLS[self.result.state]} {self.rule}"

    @property
    def facts(self) -> list[tuple[str, str]]:
        failure = self.result.failure
        if self.result.state is State.CHECKER_ERROR:
            return [("", OUR_FAULT), ("error", self.result.note)]
        if not failure:
            return [("", self.result.note)] if self.result.note else []
        told = (self.result.check.case, failure.detail, self.result.note)
        return [
            ("", " ".join(filter(None, told))),
            ("expected", failure.expected),
            ("yours", failure.yours),
            *(("critical failure", name) for name in self.critical),
        ]


@dataclass(frozen=True)
class Section:
    """One exercise."""

    exercise: Exercise
    state: State
    summary: str
    lines: tuple[Line, ...]

    @property
    def heading(self) -> str:
        return f"{SYMBOLS[self.state]} {self.exercise.title}: {self.summary}"


def sections(rubric: Rubric, results: Sequence[Result]) -> list[Section]:
    return [
        _section(rubric, exercise, own)
        for exercise in rubric.exercises.values()
        if (own := [result for result in results if result.check.exercise == exercise.name])
    ]


def _worst(results: Sequence[Result]) -> Result:
    return min(results, key=lambda result: list(SYMBOLS).index(result.state))


def _section(rubric: Rubric, exercise: Exercise, results: list[Result]) -> Section:
    worst = _worst(results)
    if worst.state in (State.NOT_ATTEMPTED, State.BLOCKED):
        return Section(exercise, worst.state, f"{worst.state}. {worst.note}", ())
    if worst.state is State.RIGHT and all(result.check.form_only for result in results):
        seen = next((result.note for result in results if result.note), "the form is right.")
        return Section(exercise, worst.state, f"{seen} {UNDECIDED}", ())
    right = sum(result.state is State.RIGHT for result in results)
    summary = f"{right} of {len(results)} checks pass"
    lines = tuple(_lines(rubric, exercise, results))
    if len(results) - right > sum(line.result.state is not State.RIGHT for line in lines):
        summary += ". Only some of the failures are shown"
    return Section(exercise, worst.state, summary, lines)


def _lines(rubric: Rubric, exercise: Exercise, results: list[Result]) -> Iterator[Line]:
    told, by_rule = set(), collections.defaultdict(list)
    for result in results:
        by_rule[result.check.rule].append(result)
    for key, rule in exercise.rules.items():
        if not (own := by_rule[f"{exercise.name}.{key}"]):
            continue
        worst = _worst(own)
        if worst.state is State.RIGHT and all(result.check.form_only for result in own):
            continue  # A tick would say more than is known.
        if isinstance(worst.failure, NoAnswer):
            if worst.failure.yours in told:
                continue  # One exception is one mistake, however many rules it hid.
            told.add(worst.failure.yours)
        # A critical failure is always shown with the case that it was seen in.
        critical = {_critical(rubric, result): result for result in reversed(own)}
        lines = [Line(rule, result, names) for names, result in critical.items() if names]
        yield from reversed(lines or [Line(rule, worst, ())])


def _critical(rubric: Rubric, result: Result) -> tuple[str, ...]:
    findings = result.failure.findings if result.failure else ()
    return tuple(name for name in rubric.critical if name in findings)


def as_text(parts: Sequence[Section]) -> str:
    """The broken rules only: a terminal has no folds to put the rest in."""
    rows = []
    for section in parts:
        rows.append(section.heading)
        for line in section.lines:
            if line.result.state is not State.RIGHT:
                rows.append(f"  {line.heading}")
                rows += [f"      {f'{name}: ' if name else ''}{fact}" for name, fact in line.facts]
    return "\n".join(rows)


def as_html(parts: Sequence[Section], heading: str = "", folded: bool = False) -> Markup:
    title = html.tag("div", heading, style="font-weight:700;font-size:1.1em") if heading else ""
    blocks = (_section_html(section, folded) for section in parts)
    return html.tag("div", title, *blocks, style="line-height:1.5;padding:4px 0")


def _section_html(section: Section, folded: bool) -> Markup:
    if not section.lines:
        return html.paragraph(section.heading)
    first = next((line for line in section.lines if line.result.state is not State.RIGHT), None)
    lines = [_line_html(line, opened=line is first) for line in section.lines]
    inside = html.tag("div", *lines, style="margin:2px 0 6px 18px")
    return html.fold(section.heading, inside, opened=bool(first) or not folded)


def _line_html(line: Line, opened: bool) -> Markup:
    if not line.facts:
        return html.tag("div", html.words(line.heading), style="margin-left:14px")
    rows = [
        html.tag("div", html.tag("b", f"{name}: ") if name else "", html.words(fact))
        for name, fact in line.facts
    ]
    if line.result.printed:
        rows.append(html.fold("What your code printed", html.tag("pre", line.result.printed)))
    if line.result.failure and line.result.failure.picture:
        rows.append(line.result.failure.picture.html())
    style = f"margin:4px 0 8px 18px;padding-left:10px;border-left:3px solid {html.RULE}"
    return html.fold(line.heading, html.tag("div", *rows, style=style), opened=opened)
