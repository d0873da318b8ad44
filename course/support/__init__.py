"""The support world: one assistant, two tenants, and a tool that issues credits."""

from course.checking.lesson import Lesson
from course.support.checks import design, exposure, paper, suite
from course.support.checks.faults import FAULTS, first_edition
from course.support.rubric import RUBRIC

_CHECKS = (*paper.VISIBLE, *exposure.VISIBLE, *design.VISIBLE)
_FIRST = RUBRIC.without("retrieve.ignored", "render.plain", "issue_credit.claimed", "tests.tags")
lesson = Lesson(
    "06-tenant-boundary", _FIRST, (*_CHECKS, *suite.visible(first_edition.FAULTS))
).revised(2, RUBRIC, (*_CHECKS, *suite.visible(FAULTS)))
