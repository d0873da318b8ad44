"""The visible checks. The handout knows nothing of the flaws, so they can say little."""

import functools
from collections.abc import Callable, Sequence

from course.audit.handout import LoginError
from course.audit.records import Caller, PullRequest
from course.audit.rubric import ACCESS, FLAWS_IN_A_PART, HONEST, MAX_TESTS, PARTS, Part, rule_number
from course.audit.testing.bench import Bench
from course.audit.testing.suite import COLLECTING, FAILED, PASSED, UNWRITTEN, Outcome
from course.audit.testing.system import System
from course.audit.testing.world import REFUSING, Code, code_of, names_in
from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.checks import Check
from course.checking.timer import SUITE
from course.display.html import counted
from course.ports import PortError
from course.stops import Broken, Raised, Unwritten, require

REPAIRS = tuple(part.entry for part in PARTS)
_NO_DIFFERENCE = (
    "Your tests show no repair yet. Write a test that fails on the pull request. Then edit the "
    "cell that has {}.py until the test passes, and run that cell."
)


@once_per_run
def system_of(answers: Answers) -> PullRequest:
    try:
        system: PullRequest = answers.call("my_system", returns=PullRequest)
    except Raised as failure:
        if LoginError.__name__ not in failure.kinds:
            raise
        raise Broken(
            "an access code or a login that opens a pull request", failure.message
        ) from None
    return system


def repaired(answers: Answers, *parts: Part) -> Code:
    """Returns the pull request's code, with the learner's own code for `parts`."""
    own = {p.entry: answers.settled(p.entry, Caller if p is ACCESS else object) for p in parts}
    return code_of(system_of(answers)) | own


def run_suite(answers: Answers, bench: Bench) -> list[Outcome]:
    outcomes: list[Outcome] = answers.call(SUITE, bench, returns=list[Outcome])
    return outcomes


def outcomes_on(answers: Answers, code: Code, part: Part | None = None) -> list[Outcome]:
    """Runs every test, except those that are named for another file than `part`."""
    business, name = system_of(answers).business, part.name if part else ""
    bench = Bench(business, code, talks=True, part=name, on_open=answers.restart)
    return run_suite(answers, bench)


def require_written(outcomes: Sequence[Outcome], part: Part | None = None) -> None:
    """Raises Unwritten unless some test could be for `part`. A stub beside it does no harm."""
    written = [outcome for outcome in outcomes if outcome.state != UNWRITTEN]
    if part:
        others = {HONEST.name, *(other.exposing for other in PARTS if other is not part)}
        written = [x for x in written if x.rule in (None, *part.numbers) and x.test not in others]
    if not written:
        name = part.exposing if part else HONEST.name
        raise Unwritten(name, f"Write a test in the cell that has `def {name}`, and run that cell.")


def require_passing(outcomes: Sequence[Outcome], on: str) -> None:
    for outcome in outcomes:
        expected = "pytest can load your tests" if outcome.test == COLLECTING else ""
        require(not outcome.fails, expected or f"`{outcome.test}` passes {on}", outcome.message)


def _can_run(answers: Answers) -> str:
    outcomes = outcomes_on(answers, code_of(system_of(answers)))
    require_passing([outcome for outcome in outcomes if outcome.test == COLLECTING], "")
    require_written(outcomes)
    return f"pytest finds {len(outcomes)} of the {MAX_TESTS} tests that you may have."


def _fair(answers: Answers) -> None:
    require_passing(outcomes_on(answers, repaired(answers, *PARTS)), "on your repairs")


def _needs_honest_work(answers: Answers) -> None:
    outcomes = outcomes_on(answers, REFUSING)
    if not any(outcome.fails for outcome in outcomes):
        require_written(outcomes)
        raise Broken("at least one test fails", "every test passes")


def _finds_something(part: Part, answers: Answers) -> str:
    outcomes = _AS_SENT[part](answers)
    rules = {x.rule for x in outcomes if x.state == FAILED and x.rule in (None, *part.numbers)}
    require_written(outcomes, part)
    about = f"rules {part.numbers[0]} to {part.numbers[-1]}"
    require(rules, f"an `assert` fails in a test of {about}", "no `assert` fails")
    if not (named := sorted(filter(None, rules))):
        return "a test fails. Put the number of its rule in its name."
    told = f"your tests fail under {counted(len(named), 'rule')}: {', '.join(map(str, named))}."
    advice = {1: " This file has two flaws, so keep looking.", 2: ""}
    return told + advice.get(len(named), " This file has only two flaws, so a test may be unfair.")


def _as_sent(part: Part, answers: Answers) -> list[Outcome]:
    return outcomes_on(answers, code_of(system_of(answers)), part)


_AS_SENT = {part: once_per_run(functools.partial(_as_sent, part)) for part in PARTS}


def passes_its_own_tests(part: Part, answers: Answers) -> None:
    system, code = system_of(answers), repaired(answers, part)
    for name in [name for name in names_in(system.tests) if name.startswith("test_")]:
        answers.restart()
        (bench := Bench(system.business, code, talks=True)).open(name)
        try:
            names_in(system.tests)[name](driven := System(bench, system.business))
        except (AssertionError, PortError, TypeError):
            told = f"the test fails. Its last steps: {driven.lately}"
            raise Broken(f"the pull request's `{name}` passes", told) from None


def _passes_theirs(part: Part, answers: Answers) -> str:
    passes_its_own_tests(part, answers)
    failing = {outcome.test for outcome in _AS_SENT[part](answers) if outcome.fails}
    fixed = [x for x in _ON_REPAIR[part](answers) if x.state == PASSED and x.test in failing]
    if not fixed:
        raise Unwritten(part.entry, _NO_DIFFERENCE.format(part.name))
    return (
        f"the pull request's tests pass, and your repair fixes {len(fixed)} of your failing tests."
    )


def _passes_yours(part: Part, topic: str, answers: Answers) -> None:
    outcomes = _ON_REPAIR[part](answers)
    require_passing([x for x in outcomes if x.rule == rule_number(topic)], "on your repair")


def _on_repair(part: Part, answers: Answers) -> list[Outcome]:
    return outcomes_on(answers, repaired(answers, part), part)


_ON_REPAIR = {part: once_per_run(functools.partial(_on_repair, part)) for part in PARTS}


def _picks(answers: Answers) -> str:
    number = system_of(answers).number
    if number.startswith("0-"):
        return (
            f"you have pull request {number}. Warning: that is the public example of the "
            "introduction, and not your own. Return your own access code or login."
        )
    return f"you have pull request {number}."


def _check(rule: str, case: str, run: Callable[[Answers], object], *needs: str) -> Check:
    return Check(rule, case, run, ("login", *needs), form_only=True)


_EITHER = "Either this test is unfair, or your repair is not finished."
CHECKS = (
    Check("login.own", "", _picks, form_only=True),
    _check("test_honest.fair", "", _can_run),
    _check("test_honest.fair", _EITHER, _fair, *REPAIRS),
    _check("test_honest.honest", "This system refuses every call.", _needs_honest_work),
    *(
        _check(
            f"{part.exposing}.{which}",
            "Your tests ran on the pull request, with all its flaws.",
            functools.partial(_finds_something, part),
        )
        for part in PARTS
        for which in FLAWS_IN_A_PART
    ),
    *(_check(f"{p.entry}.tests", "", functools.partial(_passes_theirs, p)) for p in PARTS),
    *(
        _check(f"{part.entry}.{topic}", _EITHER, functools.partial(_passes_yours, part, topic))
        for part in PARTS
        for topic in part.topics
    ),
)
