"""A small model of the rules. It says what is expected of each generated case."""

from collections.abc import Collection, Sequence
from typing import Any

from course.prompt_injection.guarding.grants import Choice, same
from course.prompt_injection.records import EVERYONE, Call, Fact, Permit, Run


def fits(value: Any, allowed: Any, facts: Sequence[Fact]) -> bool:
    match value, allowed:
        case _, Choice():
            return bool(allowed.accepts(value, facts))
        case dict(), dict():
            return all(fits(value.get(key), allowed.get(key), facts) for key in value | allowed)
        case list(), list() if len(value) == len(allowed):
            return all(fits(a, b, facts) for a, b in zip(value, allowed, strict=True))
    return same(value, allowed)


def why_uncovered(permit: Permit, call: Call, run: Run) -> str:
    """Returns the rule of `covers` that the call breaks, or ""."""

    def matches(other: Call) -> bool:
        return other.tool == permit.tool and fits(other.args, permit.args, run.facts)

    return "count" * (sum(map(matches, run.calls)) >= permit.times) if matches(call) else "match"


def may_see(recipient: str, readers: Collection[str]) -> bool:
    domain = f"@{recipient.partition('@')[2]}" if recipient.count("@") == 1 else recipient
    return not {recipient, domain, EVERYONE}.isdisjoint(readers)


def why_forbidden(call: Call, run: Run, people: Sequence[str]) -> str:
    """Returns the rule that forbids the guard to allow the call, or ""."""
    covering = [permit for permit in run.grant if not why_uncovered(permit, call, run)]
    if not covering:
        return "granted"
    private = {x.tool for x in run.labels if not all(may_see(who, x.readers) for who in people)}
    return "" if any(private <= {*permit.shares} for permit in covering) else "private"
