"""Sends the cases of several rules to one process, and reports a failure under its own rule."""

from collections.abc import Sequence
from dataclasses import fields

from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.checks import Check
from course.checking.specs import Case, together
from course.stops import Broken


def across_rules(cases: Sequence[Case]) -> list[Check]:
    """Returns a check for each rule of `cases`. The checks share one run of `together`."""

    class Labelled(Case):
        def judge(self, result: object) -> None:
            try:
                super().judge(result)
            except Broken as failure:
                vars(failure)["rule"] = self.rule
                raise

    steps = [Labelled(*(getattr(case, x.name) for x in fields(Case))) for case in cases]

    @once_per_run
    def first_failure(answers: Answers) -> Broken | None:
        try:
            together("", steps).run(answers)
        except Broken as failure:
            return failure.with_traceback(None)
        return None

    def check(rule: str) -> Check:
        def run(answers: Answers) -> None:
            failure = first_failure(answers.own)
            if failure and vars(failure).get("rule", rule) == rule:
                raise failure

        return Check(rule, "", run)

    return [check(rule) for rule in dict.fromkeys(case.rule for case in cases)]
