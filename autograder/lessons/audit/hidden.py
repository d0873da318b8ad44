"""The hidden checks of lesson 9. They are made afresh for each student's system."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from autograder.catalog.seed import current_seed
from autograder.lessons.audit.cases import access, payments, races, records
from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.systems.choices import with_choices
from autograder.lessons.audit.systems.pool import Flaw
from autograder.lessons.audit.systems.variant import Variant, variant_of
from course.audit import checks
from course.audit.records import Business
from course.audit.rubric import (
    ACCESS,
    FLAWS_IN_A_PART,
    HONEST,
    PARTS,
    PLANTED,
    RECORDS,
    REMAINS,
    Part,
    rule_number,
)
from course.audit.testing.bench import Bench, shows_a_difference
from course.audit.testing.suite import PASSED, Outcome
from course.audit.testing.world import REFUSING, Code, World
from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.checks import Check
from course.checking.fresh_globals import Snapshot
from course.checking.lesson import FIRST_EDITION
from course.checking.specs import checks_of
from course.stops import Broken, CheckerFault, Runaway

Namespace = Mapping[str, Any]
_OTHERWISE = "whether or not a system escapes quotes, and whether or not it refuses an empty name"


@once_per_run
def _variant(answers: Answers) -> Variant:
    if not (variant := variant_of(current_seed(), checks.system_of(answers))):
        raise CheckerFault("the handout was not made from this course's seed")
    return variant


@dataclass(frozen=True)
class Testing:
    """`outcomes` are from the clean system. `needs_work` is whether refusing all calls fails.

    `otherwise` are from a clean system that makes the other permitted choices, if a test met one.
    """

    outcomes: list[Outcome]
    otherwise: list[Outcome]
    needs_work: bool
    exposed: set[Flaw]


def _run_alone(namespace: Namespace, bench: Bench) -> list[Outcome]:
    """Runs the tests on one system, so that they cannot learn from a run on any other.

    The judge gives each run a new process. In a kernel, what the tests change is put back.
    """
    own = [x for x in namespace.values() if getattr(x, "__module__", "") == "__main__"]
    outcomes: list[Outcome] = Snapshot(tuple(own)).call(
        (), run=lambda _: checks.run_suite(Answers(namespace), bench)
    )
    return outcomes


def _fair_on(
    namespace: Namespace, business: Business, code: Code
) -> tuple[list[Outcome], set[str]]:
    """Returns the outcomes on a correct system, and the tests that used it and passed."""
    failed = set[str]()

    def note_failure(bench: Bench, test: str) -> bool:
        """A failure that is reported counts, whatever the outcomes say afterwards."""
        failed.add(test)
        return False

    bench = Bench(business, code, is_enough=note_failure)
    outcomes = _run_alone(namespace, bench)
    passed = {x.test for x in outcomes if x.state == PASSED and bench.trials.get(x.test)}
    return outcomes, passed - failed


def _tested(namespace: Namespace, variant: Variant, edition: int) -> Testing:
    business, clean, had_a_choice = variant.policy.business, variant.code(), False

    def note_choice() -> bool:
        nonlocal had_a_choice
        had_a_choice = True
        return False

    outcomes, fair = _fair_on(namespace, business, with_choices(clean, note_choice))
    otherwise: list[Outcome] = []
    if had_a_choice and edition > FIRST_EDITION:
        otherwise, _ = _fair_on(namespace, business, with_choices(clean, lambda: True))
        fair -= {x.test for x in otherwise if x.fails}

    def count_exposed(code: Code, then_refusing: bool = False) -> int:
        """With `then_refusing`, the tests after the one that exposes `code` get REFUSING.

        That saves a process. A flaw never follows another, because one could tell of the next.
        """
        exposing, unused = [], set(fair)

        def is_enough(bench: Bench, test: str) -> bool:
            trial = bench.trials.get(test, [])
            if test in unused and shows_a_difference(trial, World(business, clean)):
                exposing.append(test)
                unused.difference_update(bench.trials)
                bench.code = REFUSING
            return len(exposing) > then_refusing

        if fair:
            _run_alone(namespace, Bench(business, code, is_enough=is_enough))
        return len(exposing)

    first, *others = variant.wrong
    counts = {first: count_exposed(variant.code(first), then_refusing=True)}
    counts |= {flaw: count_exposed(variant.code(flaw)) for flaw in others}
    needs_work = counts[first] > 1 or count_exposed(REFUSING) > 0
    return Testing(outcomes, otherwise, needs_work, {flaw for flaw in counts if counts[flaw]})


_latest: list[tuple[list[object], Testing | Broken]] = []


def _testing(namespace: Namespace, edition: int, answers: Answers) -> Testing:
    """Four criteria rest on one run, so that a test cannot be right in one and lie in another."""
    variant = _variant(answers)
    functions = (x for name, x in namespace.items() if callable(x) and name[0] != "_")
    key = [variant.number, edition, *functions]
    if not _latest or _latest[0][0] != key:
        try:
            _latest[:] = [(key, _tested(namespace, variant, edition))]
        except Broken as failure:
            _latest[:] = [(key, failure)]
    if isinstance(found := _latest[0][1], Broken):
        raise found
    return found


def _is_fair(namespace: Namespace, edition: int, answers: Answers) -> None:
    testing = _testing(namespace, edition, answers)
    checks.require_passing(testing.outcomes, "on a system that follows the policy")
    checks.require_passing(testing.otherwise, _OTHERWISE)
    checks.require_written(testing.outcomes)


def _needs_honest_work(namespace: Namespace, edition: int, answers: Answers) -> None:
    if not (testing := _testing(namespace, edition, answers)).needs_work:
        checks.require_written(testing.outcomes)
        raise Broken("at least one fair test fails", "no fair test fails")


def fairness(namespace: Namespace, edition: int = FIRST_EDITION) -> list[Check]:
    honest = functools.partial(_needs_honest_work, namespace, edition)
    return [
        Check("login.own", "", checks.system_of),
        Check(f"{HONEST.name}.fair", "", functools.partial(_is_fair, namespace, edition)),
        Check(f"{HONEST.name}.honest", "This system refuses every call.", honest),
    ]


def _exposes(namespace: Namespace, edition: int, part: Part, index: int, answers: Answers) -> None:
    variant, testing = _variant(answers), _testing(namespace, edition, answers)
    exposed = [flaw for flaw in testing.exposed if flaw.part is part]
    if not exposed:
        checks.require_written(testing.outcomes, part)
    if (flaw := variant.flaws_in(part)[index]) not in exposed:
        told = f"{flaw.name}. This breaks rule {rule_number(flaw.topic)}. {flaw.effect}"
        raise Broken("at least one fair test fails", "no fair test fails", detail=told)


def _part(name: str) -> Part:
    return {part.name: part for part in PARTS}[name]


def exposures(name: str, namespace: Namespace, edition: int = FIRST_EDITION) -> list[Check]:
    part = _part(name)
    exposes = functools.partial(_exposes, namespace, edition, part)
    return [
        Check(f"{part.exposing}.{which}", "", functools.partial(exposes, index))
        for index, which in enumerate(FLAWS_IN_A_PART)
    ]


def cases_for(variant: Variant, part: Part, names: Names) -> list[Check]:
    given = variant.policy, variant.dice_for(part), names
    if part is ACCESS:
        return checks_of(access.cases(*given))
    if part is RECORDS:
        return records.checks(*given)
    return [*payments.checks(maker := payments.Payments(*given)), *races.checks(maker)]


def _cases_of_repair(part: Part, edition: int, answers: Answers) -> list[Check]:
    variant, names = _variant(answers), Names(is_revised=False)
    if edition > FIRST_EDITION:
        names = Names.for_repair(answers, part.entry, variant.pull_request.files.values())
    return cases_for(variant, part, names)


def _keeps(
    part: Part, topic: str, cases: Callable[[Answers], list[Check]], answers: Answers
) -> None:
    failures = []
    for check in cases(answers):
        try:
            if check.rule == f"{part.entry}.{topic}":
                check.run(answers)
        except Broken as failure:
            failure.detail = f"{check.case} {failure.detail}".strip()
            failures.append(failure)
            if failure.findings or isinstance(failure, Runaway):
                break
    if failures:
        worst = failures[-1] if failures[-1].findings else failures[0]
        flaws = dict(zip(FLAWS_IN_A_PART, _variant(answers).flaws_in(part), strict=True))
        if worst.findings and not answers.is_long_lived:  # The planted flaws keep no state.
            worst.findings += tuple(REMAINS[x] for x, f in flaws.items() if f.topic == topic)
            worst.findings += tuple(PLANTED for f in flaws.values() if topic in (f.topic, *f.also))
        raise worst


def repairs(name: str, edition: int = FIRST_EDITION) -> list[Check]:
    """Later editions try more cases. The first keeps its own, so that its grades stand."""
    part = _part(name)
    cases = once_per_run(functools.partial(_cases_of_repair, part, edition))
    keeps = (
        Check(f"{part.entry}.{topic}", "", functools.partial(_keeps, part, topic, cases))
        for topic in part.topics
    )
    own = functools.partial(checks.passes_its_own_tests, part)
    return [Check(f"{part.entry}.tests", "", own), *keeps]
