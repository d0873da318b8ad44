"""The refund world: a person, her agents, a queue, a ledger, and a provider that pays."""

from course.checking.lesson import Lesson
from course.refunds.checks import attacks, binding, payout, visible
from course.refunds.rubric import RUBRIC

_CHECKS = (*attacks.VISIBLE, *binding.VISIBLE, *visible.VISIBLE, *payout.VISIBLE)
_FIRST = RUBRIC.without("why_refuse.chain", "commit.later", "commit.moment")
lesson = Lesson("04-revocation", _FIRST, _CHECKS).revised(2, RUBRIC, _CHECKS)
