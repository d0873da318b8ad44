"""The hidden cases of the tenant boundary lesson: new inputs for the rules that it states."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import nh3

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.tenant_boundary import exposure, money
from autograder.lessons.tenant_boundary.exposure import cache_keys, pages, retrievals
from autograder.lessons.tenant_boundary.money import policy, races, reservations, retries
from course.checking.answers import Answers
from course.checking.checks import Check
from course.stops import require
from course.support import lesson
from course.support.arrows import ARROWS
from course.support.assistant import PLAIN, RETURNS, TERSE, Manner, Parts
from course.support.checks import paper, suite
from course.support.checks.faults import FAULTS, Fault, first_edition
from course.support.rubric import HONOURS_A_LOST_ROLE

__all__ = ["cache_keys", "pages", "policy", "races", "reservations", "retries", "retrievals"]

DESCRIPTIONS = (
    exposure.retrieve,
    exposure.render,
    money.reserve,
    money.why_refuse,
    money.issue_credit,
)

# A credit can be stopped on its way into the gateway, or on its way out. Either mark will do.
CROSSINGS = {"retrieval": ["E"], "cache": ["H"], "others": ["G", "IJ", "M"]}
PLAINLY_SAFE = "ADKL"
DECISIVE = {"12:01": ("bad_amount", "mismatch"), "12:03": ("no_role",), "12:04": ("no_role",)}


def _arrow(letter: str) -> str:
    arrow = ARROWS[letter]
    return f"Arrow {letter} runs from {arrow.tail} to {arrow.head}. {arrow.carries}."


def marks() -> list[Check]:
    def mark(rule: str, letters: str, wanted: bool) -> Check:
        def run(answers: Answers) -> None:
            words = {True: "marked", False: "not marked"}
            require(
                bool({*letters} & paper.marks(answers)) == wanted, words[wanted], words[not wanted]
            )

        return Check(f"marked.{rule}", _arrow(letters[0]), run)

    crossings = [mark(rule, x, True) for rule, letters in CROSSINGS.items() for x in letters]
    return crossings + [mark("safe", letter, False) for letter in PLAINLY_SAFE]


def decisions() -> list[Check]:
    def verdict(time: str) -> Check:
        def run(answers: Answers) -> None:
            decision = paper.decided(answers).get(time)
            require(decision is not None, "a decision", "no decision")
            lost_role = [HONOURS_A_LOST_ROLE] if time != "12:01" else []
            require(not decision, "refused", str(decision), *lost_role)

        return Check("decisions.verdicts", f"The call at {time}.", run)

    def reason(time: str) -> Check:
        def run(answers: Answers) -> None:
            given = getattr(paper.decided(answers).get(time), "reason", "none")
            require(given in DECISIVE[time], " or ".join(DECISIVE[time]), given[:40])

        return Check("decisions.reasons", f"The call at {time}.", run)

    def jobs(answers: Answers) -> None:
        count = answers.call("jobs_that_fit", returns=int)
        require(count == 1, "1, because the first job leaves 30", str(count))

    case = "The budget is 100, and two jobs each want 70."
    return [*map(verdict, DECISIVE), *map(reason, DECISIVE), Check("decisions.jobs", case, jobs)]


def _escaping(answers: Answers) -> Parts:
    names = solution(lesson.name)
    return Parts(**{name: names[name] for name in RETURNS})


def _sanitizing(answers: Answers) -> Parts:
    def render(answer: str) -> str:
        return f"<div><p>{nh3.clean(answer, tags={'b', 'i'}, attributes={})}</p></div>"

    return replace(_escaping(answers), render=render)


def _assistants(faults: Sequence[Fault]) -> list[Check]:
    dice = Dice("assistants")
    noted = f"Noted as {dice.code()}."
    vague = Manner(noted, noted, noted, first_job=1)
    builds = {fault: suite.faulty(_escaping, fault) for fault in faults}
    right = {
        "This correct assistant escapes markup.": suite.correct(_escaping, PLAIN),
        "This assistant numbers its messages. Its last job wins.": suite.correct(_escaping, TERSE),
        "This assistant has one message for all calls, and harmless tags. Its second job wins.": (
            suite.correct(_sanitizing, vague)
        ),
    }
    sound = list(right.values())
    checks = [
        *itertools.starmap(suite.passes, right.items()),
        suite.passes_in_bold(_escaping),
        suite.catches_any("Each faulty assistant was tried.", list(builds.values()), sound),
        *(suite.catches(fault, build, sound=sound) for fault, build in builds.items()),
    ]
    dice.shuffle(checks)  # So that a test cannot tell which is which by counting.
    return checks


@once_per_seed
def assistants() -> list[Check]:
    """Returns the checks that edition 1's test cell asks for."""
    return _assistants(first_edition.FAULTS)


@once_per_seed
def assistants_with_one_flaw() -> list[Check]:
    return _assistants(FAULTS)
