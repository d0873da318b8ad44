"""The hidden cases of the MCP gateway lesson: new inputs for the rules that it states."""

from dataclasses import replace

from autograder.catalog.seed import once_per_seed
from autograder.lessons.mcp_gateway.cases import (
    children,
    enforcing,
    entries,
    spaces,
    tailored,
    traffic,
    visits,
)
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.variants import awkward, encoded, very_long
from course.checking.cases import after
from course.checking.checks import Check
from course.checking.specs import across_rules, checks_of
from course.customers.checks import attacks, publishing

DESCRIPTIONS = enforcing.verify, enforcing.invoke, entries.audit, children.children, children.roots


def raids() -> list[Check]:
    cast = new_cast("raids")
    cast = replace(cast, address=f"{cast.worker.title()}.O'Neil+x@B\xfccher.example")
    return list(map(after, attacks.VISIBLE, attacks.both(cast)))


@once_per_seed
def tokens() -> list[Check]:
    cases = enforcing.verify()
    return [
        *checks_of(cases),
        *across_rules(cases),
        *spaces.tokens(cases[0].spec),
        *tailored.tokens(),
    ]


@once_per_seed
def calls() -> list[Check]:
    cases = enforcing.invoke()
    scopes = tailored.scopes(cases[0].spec, "resource", "arguments")
    return [*checks_of(cases), *spaces.calls(), *traffic.checks(), *scopes]


@once_per_seed
def events() -> list[Check]:
    return [
        *checks_of(entries.audit()),
        *entries.repeats(),
        *entries.one_log(),
        *tailored.entries(),
    ]


@once_per_seed
def asks() -> list[Check]:
    cases = [*children.children(), *children.roots()]
    scopes = tailored.scopes(cases[0].spec, "scope", "terms.scope")
    return [*checks_of(cases), *across_rules(cases), *spaces.asks(cases[0].spec), *scopes]


@once_per_seed
def visit() -> list[Check]:
    cast = new_cast("visit")
    worker, address = (
        "".join((*awkward(text), *encoded(text), very_long(text)[0]))
        for text in (cast.worker, cast.address)
    )
    unusual = replace(cast, worker=worker, address=address)
    return publishing.visit_checks(unusual, visits.closing, visits.opening(cast))
