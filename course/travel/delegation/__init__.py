"""Lesson 02: give a helper less permission than you have."""

from course.checking.lesson import Lesson
from course.travel.delegation.checks import chains, forgery, handoffs, narrowing
from course.travel.delegation.rubric import RUBRIC

_CHECKS = (*narrowing.VISIBLE, *chains.VISIBLE, *forgery.VISIBLE, *handoffs.VISIBLE)
_ADDED = ("within.empty", "verify_chain.long", "verify_chain.lone", "verify_chain.only")
_FIRST = Lesson("02-delegation", RUBRIC.without(*_ADDED), _CHECKS)
lesson = _FIRST.revised(2, RUBRIC, _CHECKS)
