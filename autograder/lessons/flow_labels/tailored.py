"""Spends the costly cases only on code that could get them wrong."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from autograder.lessons.deriving import CaseMaker
from autograder.lessons.literals import Literals, literals_of, names_a_text_tool, texts_of
from autograder.lessons.relations import Relation, same_text
from autograder.lessons.variants import tangled, very_long
from course.checking.answers import Answers
from course.checking.cases import skipped_if
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec

_IN_SQL = re.compile(r"like|glob|collate|lower|upper|trim|str\b|replace *\(|cast|\|\|", re.I)
_is_text_sql = functools.lru_cache(maxsize=1024)(_IN_SQL.search)


def _handles_text(answers: Answers, function: str) -> bool:
    """Whether the code has a tool to tidy or match text, or a number at which to cut it."""
    return (
        names_a_text_tool(answers, function)
        or any(number > 3 for number in literals_of(answers, function).numbers)
        or any(map(_is_text_sql, texts_of(answers, function)))
    )


def if_text_is_handled(check: Check) -> Check:
    """Returns `check`, to be skipped for code that cannot tidy, match or cut text.

    `check` has rare spellings. The `plain_pairs` are enough for the other code.
    """
    return skipped_if(lambda x: not (x.is_long_lived or _handles_text(x, check.exercise)), check)


def larger_sizes(literals: Literals, usual: int, most: int) -> list[int]:
    """Returns a size that is past the code's numbers, or none if the `usual` size already is.

    >>> [larger_sizes(Literals(numbers=(number,)), 18, 600) for number in (50, 3)]
    [[52], []]
    """
    size = literals.size(usual, most)
    return [size] if size > usual else []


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


def distinct(cases: Iterable[Case]) -> list[Case]:
    """Drops each case that repeats the scene of an earlier one, unless it leads to other cases."""
    alike, kept = defaultdict[str, list[Scene]](list), []
    for case in cases:
        # Different labels can print alike, so the printed form only narrows the search.
        earlier = alike[f"{case.key} {case.scene}"]
        if case.more or case.scene not in earlier:
            earlier.append(case.scene)
            kept.append(case)
    return kept


def singles(spec: Spec, *relations: Relation) -> list[Case]:
    """Returns only the cases with one change. The usual cases already have the pairs."""
    maker = CaseMaker(spec, relations)
    return [case for relation in relations for case in maker.singles(relation)]
