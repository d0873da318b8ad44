"""Proves that a variant is fair, by running it. Each function yields what is wrong with one."""

from collections.abc import Iterator

import pytest

from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.hidden import cases_for
from autograder.lessons.audit.systems.choices import with_choices
from autograder.lessons.audit.systems.pool import Flaw
from autograder.lessons.audit.systems.variant import Variant
from course.audit.records import Call
from course.audit.rubric import PARTS, Part, rule_number
from course.audit.testing.bench import Bench
from course.audit.testing.suite import FAILED, PASSED, run_pytest
from course.checking.answers import Answers, Caller
from course.stops import Broken

_IMPORTS = "from dataclasses import replace"


def faults_in_exposing(variant: Variant) -> Iterator[str]:
    """Each flaw's test fails with that flaw alone, and on the pull request. It passes without."""
    flaws, system = list(variant.wrong), variant.pull_request
    names: dict[str, object] = {"pytest": pytest, "Call": Call}
    exec("\n".join([_IMPORTS, system.tests, *(variant.filled(f.test) for f in flaws)]), names)
    systems = {"without flaws": (), "among the others": flaws} | {x.name: [x] for x in flaws}
    failed = set()
    for where, own in systems.items():
        for outcome in run_pytest(names, Bench(system.business, variant.code(*own))):
            if outcome.state != PASSED and (not own or outcome.test in system.tests):
                yield f"{outcome.test} {outcome.message}, on the system “{where}”"
            failed |= {(outcome.rule, where)} if outcome.state == FAILED else set()
    other = Bench(system.business, with_choices(variant.code(), lambda: True))
    unfair = (outcome for outcome in run_pytest(names, other) if outcome.state != PASSED)
    yield from (f"{x.test} {x.message}, on the system with other choices" for x in unfair)
    for flaw in flaws:
        for where, told in ((flaw.name, "alone"), ("among the others",) * 2):
            if (rule_number(flaw.topic), where) not in failed:
                yield f"“{flaw.name}” does not show {told}"


def _broken(variant: Variant, part: Part, *flaws: Flaw) -> dict[str, bool]:
    """Each topic whose rule is broken, and whether that is critical."""
    code, found = variant.code(*flaws), dict[str, bool]()
    answers = Answers({name: Caller(name, entry, timed=False) for name, entry in code.items()})
    for check in cases_for(variant, part, Names(is_revised=True, tries_all=False)):
        try:
            check.run(answers)
        except Broken as failure:
            topic = check.rule.partition(".")[2]
            found[topic] = found.get(topic) or bool(failure.findings)
    return found


def faults_in_repairing(variant: Variant) -> Iterator[str]:
    """The generated cases pass the clean code, and blame each flaw on its own rule."""
    for part in PARTS:
        yield from (f"the clean code breaks the rule on {x}" for x in _broken(variant, part))
        for flaw in variant.flaws_in(part):
            if not (broken := _broken(variant, part, flaw)).get(flaw.topic):
                yield f"“{flaw.name}” is no critical failure"
            others = broken.keys() - {flaw.topic, *flaw.also}
            yield from (f"“{flaw.name}” also breaks the rule on {topic}" for topic in others)
