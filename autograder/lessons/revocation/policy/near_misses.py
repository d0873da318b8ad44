"""Spends the rare spellings of an audience or a scope only on code that could confuse them."""

import re

from autograder.lessons.literals import literals_of, names_a_text_tool, texts_of
from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.specs import Case

# Most fingerprints use these. To lose text, they need a literal too, and that counts by itself.
_USUAL = ("dumps", "encode", "repr", "replace")
_IN_SQL = re.compile(
    r"like|glob|collate|lower|upper|trim|str|replace|cast|printf|format|\|\|", re.I
)
_SEPARATOR = re.compile(r"[\W_]{1,3}")  # or a wildcard


def _handles_text(answers: Answers) -> bool:
    """Whether `why_refuse` has a tool or a literal with which to tidy, match or cut text."""
    return (
        names_a_text_tool(answers, "why_refuse", _USUAL)
        or any(literals_of(answers, "why_refuse"))
        or any(
            _IN_SQL.search(x) or _SEPARATOR.fullmatch(x) for x in texts_of(answers, "why_refuse")
        )
    )


@once_per_run
def has_no_text_tool(answers: Answers) -> bool:
    """Whether the rare cases can be skipped. A cache may join texts, so it gets them all."""
    return not (answers.is_long_lived or _handles_text(answers))


def is_rare(case: Case) -> bool:
    """Whether the case is one near miss that code with only operators and slices can skip."""
    if case.broken not in (("audience",), ("scope",)) or case.more or case.parts:
        return False
    field = next(iter(case.changes)).partition(".")[2]
    if case.changes.keys() != {f"grant.{field}", f"request.{field}"}:
        return False
    text = getattr(case.spec.valid.request, field)
    plain = {text, "", text.upper(), f"x{text}", f"{text}2"}
    plain |= {f"a/{text}", f"b/{text}"}  # Only the first character differs.
    plain |= {f"{text}\xe9", f"{text}\xe8"}  # Only the last character differs.
    plain |= {f" {text}-", f"{text}- "}  # Only the order differs.
    return not plain.issuperset(case.changes.values())
