"""Describes each answer once, for its visible and its hidden cases alike."""

from course.checking.specs.running import across_rules, checks_of, each_alone, together
from course.checking.specs.scene import ABSENT, Changes, Scene
from course.checking.specs.spec import Case, Spec, decides

__all__ = [
    "ABSENT",
    "Case",
    "Changes",
    "Scene",
    "Spec",
    "across_rules",
    "checks_of",
    "decides",
    "each_alone",
    "together",
]
