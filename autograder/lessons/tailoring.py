"""Adds cases to a derived description that are made for one learner's code, from its literals."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from autograder.lessons.literals import Literals, literals_of, solution_passes
from autograder.lessons.relations import Relation
from course.checking.answers import Answers
from course.checking.specs import ABSENT, Case, Changes, checks_of, together

MAX_CASES, MAX_COSTLY_CASES = 900, 90  # that one answer's words add to one description
MAX_FLOOD, MAX_COSTLY_FLOOD = 2100, 260  # different calls, to overflow a cache
MIN_TRIED = 6  # different values, which show that a text may be anything
MAX_REPEATS = 130  # of one refused call, to trip a counter

Kind = tuple[str, tuple[str, ...]]  # the rule that a case is scored under, and those that it breaks


class Tailor:
    """`case` makes the case of a rule and some changes. `singles` has each relation's cases."""

    def __init__(
        self,
        valid: Case,
        relations: Sequence[Relation],
        singles: Sequence[Sequence[Case]],
        case: Callable[[str, Changes], Case],
        is_costly: bool,
    ) -> None:
        self._valid, self._scene = valid, valid.spec.valid
        self._relations, self._singles, self._case = relations, singles, case
        self._firsts = {(x.key, x.broken): x for x in reversed([*itertools.chain(*singles)])}
        self._first_fault = next((kind for kind in reversed(self._firsts) if kind[1]), None)
        self._most = MAX_COSTLY_CASES if is_costly else MAX_CASES
        self._flood = MAX_COSTLY_FLOOD if is_costly else MAX_FLOOD
        self._takes_any = functools.cache(self._is_open)
        # Classmates share many words, so each word's cases are kept.
        self._made = functools.lru_cache(maxsize=100)(self._make)
        self._fair = functools.lru_cache(maxsize=1000)(self._like)

    def leading(self) -> list[list[Case]]:
        """Returns the single changes. The first of each kind leads to the new cases of its kind."""
        leads = {
            case: replace(case, more=functools.partial(self._run, kind))
            for kind, case in self._firsts.items()
        }
        return [[leads.get(case, case) for case in own] for own in self._singles]

    def _run(self, kind: Kind, lead: Case, answers: Answers) -> None:
        literals, lesson = literals_of(answers, lead.spec.function), answers.own.lesson
        each = literals.each()
        each = each[: self._most // max(1, len(self._made(each[0])))] if each else []
        for check in checks_of(x for one in each for x in self._fair(kind, lead, lesson, one)):
            check.run(answers)
        if answers.is_long_lived and lead.broken and literals.numbers:
            together(lead.rule, self._many(kind, lead, lesson, literals)).run(answers)

    def _like(self, kind: Kind, lead: Case, lesson: str, literal: Literals) -> list[Case]:
        """The new cases copy `lead`, because a lesson may have moved it to another rule or spec."""
        alike = (x for x in self._made(literal) if (x.key, x.broken) == kind)
        cases = (replace(lead, changes=x.changes, note="", more=None) for x in alike)
        return [case for case in cases if solution_passes(lesson, case.run)]

    def _make(self, literal: Literals) -> list[Case]:
        cases = []
        for rule, changes in self._tries(literal):
            # A lesson's own relation may not expect such a text, and a record may refuse it.
            with contextlib.suppress(Exception):
                cases.append(self._case(rule, changes))
        return cases[:: len(cases) * 3 // self._most + 1]  # Three words always fit.

    def _tries(self, literal: Literals) -> Iterator[tuple[str, Changes]]:
        """Puts the literal into each text that a relation varies, and into each dictionary."""
        paired = set[str]()
        for relation in self._relations:
            given, own = relation.member or (relation.link or ("", ""))[::-1]
            if relation.rule and self._takes_any(given, str):
                paired |= {given, own}
                kind = type(self._scene.at(own))
                for a, b in literal.pairs(self._scene.at(given)):
                    yield relation.rule, {own: kind([a]) if relation.member else a, given: b}
        for path, rule in self._paths.items():
            value = self._scene.at(path)
            if self._takes_any(path, dict):
                names = [x for x in literal.words if "." not in x and x not in value]
                yield from ((rule, {f"{path}.{x}": y}) for x in names for y in (True, "other"))
            elif self._takes_any(path, str) and path not in paired:
                yield from ((rule, {path: text}) for text in literal.texts(value)[1:6])

    def _is_open(self, path: str, kind: type) -> bool:
        """Where the usual cases try only a few texts or fields, the lesson may allow no others."""
        if path not in self._paths or type(self._scene.at(path)) is not kind:
            return False
        changes = [case.changes for case in itertools.chain(*self._singles)]
        if kind is dict:
            tried = {x for own in changes for x in own if x.rpartition(".")[0] == path}
            added = [x for x in tried if self._scene.at(x) is ABSENT]
            return len(added) >= MIN_TRIED // 2
        return len({repr(own[path]) for own in changes if path in own}) >= MIN_TRIED

    @functools.cached_property
    def _paths(self) -> dict[str, str]:
        """Each path that a relation changes, and the path above it, with that relation's rule."""
        found: dict[str, str] = {}
        for relation, cases in zip(self._relations, self._singles, strict=True):
            for path in dict.fromkeys(path for case in cases for path in case.changes):
                for place in filter(None, (path, path.rpartition(".")[0])):
                    with contextlib.suppress(LookupError, AttributeError):
                        self._scene.at(place)
                        found.setdefault(place, relation.rule)
        return found

    def _many(self, kind: Kind, lead: Case, lesson: str, literals: Literals) -> list[Case]:
        """Returns more calls than any number in the code: one fault, then different valid calls."""
        steps = [lead] * literals.size(0, MAX_REPEATS)
        if kind == self._first_fault and (count := literals.size(0, self._flood)):
            steps += [*self._firsts.values(), self._valid, *self._different_calls(lesson, count)]
        return [replace(x, spec=lead.spec) for x in (*steps, self._valid)]

    def _different_calls(self, lesson: str, count: int) -> list[Case]:
        def numbered(number: int, paths: Sequence[str]) -> Case:
            values = {path: self._scene.at(path) for path in paths}
            changes = {
                p: x + (number if type(x) is int else str(number)) for p, x in values.items()
            }
            return self._case(self._valid.key, changes)

        paths: list[str] = []
        for path in self._paths:
            with contextlib.suppress(Exception):  # Most values cannot take a number.
                ends = [numbered(number, [*paths, path]) for number in (1, count)]
                if all(not x.broken and solution_passes(lesson, x.run) for x in ends):
                    paths.append(path)
        return [numbered(number, paths) for number in range(1, count)]
