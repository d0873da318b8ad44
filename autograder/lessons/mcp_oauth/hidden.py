"""The hidden cases of lesson 8."""

from collections.abc import Callable, Iterable

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.mcp_oauth.cases import (
    authorizing,
    exchanging,
    other_issuers,
    pinning,
    rotating,
    signing_in,
    verifying,
)
from autograder.lessons.mcp_oauth.cases.cast import fresh_cast
from course.checking.checks import Check
from course.checking.specs import Case, checks_of
from course.mcp_oauth.checks.attacks import attacks
from course.mcp_oauth.sign_in.checks import thefts

DESCRIPTIONS = (
    *(verifying.verify, other_issuers.verify, authorizing.challenge, authorizing.run_tool),
    *(signing_in.authorize, signing_in.may_redeem, pinning.pins),
)


def _tailored(rule: str, function: str, cases: Callable[[Literals], Iterable[Case]]) -> Check:
    return from_literals(rule, function, lambda literals: checks_of(cases(literals)))


@once_per_seed
def other_victims() -> list[Check]:
    return attacks(fresh_cast(Dice("victims")))


@once_per_seed
def tokens() -> list[Check]:
    return checks_of(verifying.verify())


@once_per_seed
def profiles() -> list[Check]:
    return checks_of(other_issuers.verify())


@once_per_seed
def key_sets() -> list[Check]:
    return list(rotating.checks())


@once_per_seed
def challenges() -> list[Check]:
    own = _tailored("challenge.step_up", "challenge", authorizing.tailored_scopes)
    return [*checks_of(authorizing.challenge()), own]


@once_per_seed
def errands() -> list[Check]:
    own = _tailored("run_tool.honest", "run_tool", authorizing.tailored_records)
    return [*checks_of(authorizing.run_tool()), own]


@once_per_seed
def exchanges() -> list[Check]:
    return exchanging.checks()


@once_per_seed
def other_sign_ins() -> list[Check]:
    return thefts(fresh_cast(Dice("thefts")))


@once_per_seed
def sign_ins() -> list[Check]:
    own = _tailored("authorize.consent", "authorize", signing_in.tailored_consents)
    return [*checks_of([*signing_in.authorize(), *signing_in.may_redeem()]), own]


@once_per_seed
def relistings() -> list[Check]:
    own = _tailored("pins.changed", "still_approved", pinning.tailored_fields)
    return [*checks_of(pinning.pins()), pinning.long_enough(), own]
