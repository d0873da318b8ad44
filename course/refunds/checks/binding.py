"""Checks on `fingerprint`: which pairs of requests it must tell apart, and which it must not."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import shown, told_apart
from course.checking.checks import Check
from course.refunds.records import Request
from course.refunds.rubric import BINDS_NOTHING, CONFUSES_REQUESTS
from course.refunds.story import FORTY
from course.stops import Broken, require

_SAME, _DIFFERENT = "the same fingerprint for both", "two different fingerprints"


def alike(answers: Answers, one: Request, other: Request) -> bool:
    first, second = (answers.call("fingerprint", r, returns=str) for r in (one, other))
    return bool(first == second)


def _difference(one: Request, other: Request) -> str:
    pairs = {field: (value, getattr(other, field)) for field, value in vars(one).items()}
    return " ".join(_two_values(field, a, b) for field, (a, b) in pairs.items() if a != b)


def _two_values(field: str, a: object, b: object) -> str:
    if shown(a) != shown(b):
        return f"`{field}` is {shown(a)} in one request, and {shown(b)} in the other."
    same = len(os.path.commonprefix([str(a), str(b)]))
    return f"`{field}` is a long text in both requests. The first {same:,} characters are equal."


def apart(rule: str, *requests: Request, findings: Sequence[str] = ()) -> Check:
    def confused(one: tuple[Request], other: tuple[Request], both: str) -> Broken:
        seen, detail = (CONFUSES_REQUESTS, *findings), _difference(*one, *other)
        return Broken(_DIFFERENT, _SAME, seen, detail=detail)

    return told_apart(f"fingerprint.{rule}", "fingerprint", [(r,) for r in requests], confused)


def together(request: Request, **changes: Any) -> Check:
    other = replace(request, **changes)

    def run(answers: Answers) -> None:
        require(alike(answers, request, other), _SAME, _DIFFERENT)

    case = _difference(request, other) if changes else "The same request arrives twice."
    return Check("fingerprint.stable", case, run)


_UNRELATED = Request("k1", "G2", "noor", "helper", "credit", "order-7", "wallet", 3, "buyer-2")
VISIBLE = (
    apart("fields", FORTY, replace(FORTY, amount=60)),
    apart("fields", FORTY, replace(FORTY, audience="gift-cards")),
    apart("fields", FORTY, _UNRELATED, findings=[BINDS_NOTHING]),
    apart("seams", *(replace(FORTY, subject=a, actor=b) for a, b in (("ab", "c"), ("a", "bc")))),
    apart(
        "seams", *(replace(FORTY, action=a, resource=b) for a, b in (("a:b", "c"), ("a", "b:c")))
    ),
    together(FORTY),
    together(FORTY, delivery=2),
)
