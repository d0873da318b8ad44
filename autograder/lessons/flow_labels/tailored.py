"""Spends the costly cases only on code that could get them wrong."""

import importlib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from autograder.lessons.literals import Literals, from_literals, literals_of
from autograder.lessons.relations import Relation, same_text
from autograder.lessons.variants import tangled, very_long
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.fresh_globals.literals import NAME_MARK
from course.checking.specs import Case, checks_of

_MODULES = ("re", "fnmatch", "html", "pathlib", "posixpath", "unicodedata", "urllib.parse")
_TOOLS = (str, *map(importlib.import_module, _MODULES))
_NAMES = {name for tool in _TOOLS for name in getattr(tool, "__all__", dir(tool))}
_NAMES |= {"int", "float", "repr", "ascii", "filter", "loads", "dumps", "zip", "difflib"}
_NAMES -= {"join", "count"}  # The lesson has a `join`, and lists have a `count`.
_IN_SQL = re.compile(r"like|glob|collate|lower|upper|trim|str\b|replace *\(|cast|\|\|", re.I)


def _handles_text(answers: Answers, function: str) -> bool:
    """Whether the code has a tool to tidy or match text, or a number at which to cut it."""
    found = [x for x in answers.own.literals(function) if isinstance(x, str)]
    return any(number > 3 for number in literals_of(answers, function).numbers) or any(
        x.removesuffix(NAME_MARK) in _NAMES if x.endswith(NAME_MARK) else _IN_SQL.search(x)
        for x in found
    )


def if_text_is_handled(check: Check) -> Check:
    """Returns `check`, which has rare spellings. `plain_pairs` are enough for other code."""

    def run(answers: Answers) -> None:
        if answers.is_long_lived or _handles_text(answers, check.exercise):
            check.run(answers)

    return replace(check, run=run)


def plain_pairs(text: str) -> list[tuple[str, str]]:
    """Returns the pairs that operators can confuse, and one awkward text that must match itself."""
    odd, others = f" {tangled(text)}{'x' * 300} ", (f"other-{text}", f"{text} ", "")
    pairs = [pair for other in others for pair in ((other, text), (text, other))]
    return [*pairs, (text, text.swapcase()), (text, text[::-1]), very_long(text), (odd, odd)]


def same_plainly(rule: str, own: str, given: str) -> Relation:
    """As `same_text`, with only the `plain_pairs`."""
    return replace(
        same_text(rule, own, given),
        tries=lambda valid: ({own: a, given: b} for a, b in plain_pairs(valid.at(own))),
    )


def singles(cases: Iterable[Case]) -> list[Case]:
    """Returns the derived cases that have one change, and that lead to no others."""
    return [replace(case, more=None) for case in cases if not case.parts]


def tailored(function: str, rule: str, make: Callable[[Literals], Iterable[Case]]) -> Check:
    """Returns a check of the cases that `make` builds from the literals in the learner's code."""
    return from_literals(f"{function}.{rule}", function, lambda literals: checks_of(make(literals)))
