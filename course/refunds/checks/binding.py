"""Checks on `fingerprint`: which pairs of requests it must tell apart, and which it must not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import told_apart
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
    fields = [field for field in vars(one) if getattr(one, field) != getattr(other, field)]
    first, second = (
        ", ".join(f"{f}={ascii(getattr(r, f))[:60]}" for f in fields) for r in (one, other)
    )
    return f"One request has `{first}`, and the other has `{second}`."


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
