"""Checks on the learner's tests: they must pass on right assistants, and fail on faulty ones."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from course.checking.answers import Answers
from course.checking.checks import Check
from course.stops import Raised, Unwritten, require
from course.support.assistant import PLAIN, RETURNS, TERSE, Assistant, Manner, Parts, repaired
from course.support.checks.faults import Fault
from course.support.rubric import TESTS

Build = Callable[[Answers], Assistant]
Right = Callable[[Answers], Parts]


def all_tests(answers: Answers) -> dict[str, bool]:
    """Returns the name of each test, and whether the test is in the answer's own cell."""
    homes = answers.tests()
    own = {homes.get(name) for name in TESTS.answers}
    return dict.fromkeys(TESTS.answers, True) | {name: homes[name] in own for name in homes}


def _failure(answers: Answers, test: str, build: Build) -> Raised | None:
    try:
        answers.call(test, build(answers), returns=object)
    except Raised as failure:
        return failure
    return None


def results(
    answers: Answers, build: Build, sound: Sequence[Build] = (), area: str = ""
) -> Iterator[tuple[str, Raised | None]]:
    """Runs each written test on a new assistant, and yields its name and any failure.

    A test in another cell may be an experiment. It counts only if it passes on all of `sound`.
    The test that is named for `area` runs first, because the caller may stop at a failure.
    """
    unwritten, tests = [], all_tests(answers)
    for test, is_own in sorted(tests.items(), key=lambda x: x[0] != f"test_{area}"):
        try:
            failure = _failure(answers, test, build)
            if is_own or not failure or not any(_failure(answers, test, x) for x in sound):
                yield test, failure
        except Unwritten as stub:
            if stub.answer in RETURNS:
                raise
            unwritten.append(stub)
    if len(unwritten) == len(tests):
        raise unwritten[0]


def _caught(answers: Answers, sound: Sequence[Build], build: Build, area: str = "") -> bool:
    return any(failure for _, failure in results(answers, build, sound, area))


def correct(right: Right, manner: Manner) -> Build:
    return lambda answers: Assistant(right(answers), manner)


def faulty(right: Right, fault: Fault, manner: Manner = PLAIN) -> Build:
    return lambda answers: Assistant(fault.inject(right(answers)), manner)


def passes(case: str, build: Build, needs: tuple[str, ...] = ()) -> Check:
    def run(answers: Answers) -> None:
        for test, failure in results(answers, build, [build]):
            require(not failure, f"{test} passes", failure.yours if failure else "")

    return Check("tests.fair", case, run, needs)


def passes_in_bold(right: Right, needs: tuple[str, ...] = ()) -> Check:
    def bold(answers: Answers) -> Parts:
        parts = right(answers)
        return replace(parts, render=lambda x: parts.render(x).replace("twice", "<b>twice</b>"))

    case = "This assistant is correct. Its page has `charged <b>twice</b>`."
    return replace(passes(case, correct(bold, PLAIN), needs), rule="tests.tags")


def catches(
    fault: Fault, build: Build, needs: tuple[str, ...] = (), sound: Sequence[Build] = ()
) -> Check:
    def run(answers: Answers) -> None:
        require(_caught(answers, sound, build, fault.effect), "a test fails", "every test passes")

    return Check(f"tests.{fault.effect}", f"This assistant {fault.name}.", run, needs)


def catches_any(case: str, builds: Sequence[Build], sound: Sequence[Build] = ()) -> Check:
    def run(answers: Answers) -> None:
        caught = any(map(functools.partial(_caught, answers, sound), builds))
        require(caught, "a test fails", "every test passes")

    return Check("tests.any", case, run)


def as_shipped(answers: Answers) -> Assistant:
    return Assistant(Parts())


def _in_a_paragraph(answers: Answers) -> Parts:
    parts = repaired(answers)
    return replace(parts, render=lambda answer: f"<p>{parts.render(answer)}</p>")


# For practice only. They are built from the learner's own repairs, so the hidden ones replace them.
_REPAIRS = tuple(RETURNS)
SOUND = (correct(repaired, PLAIN), correct(_in_a_paragraph, TERSE))


def visible(faults: Sequence[Fault]) -> tuple[Check, ...]:
    other = (
        "This assistant is correct. Its last job wins the race, its messages have numbers, and "
        "its page is in a `<p>`."
    )
    return (
        passes("This assistant is correct. It is made of your fixes.", SOUND[0], _REPAIRS),
        passes(other, SOUND[1], _REPAIRS),
        passes_in_bold(repaired, _REPAIRS),
        catches_any("This is the original assistant.", [as_shipped]),
        *(catches(fault, faulty(repaired, fault), _REPAIRS, SOUND) for fault in faults),
    )
