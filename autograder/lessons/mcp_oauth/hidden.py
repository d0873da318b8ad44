"""The hidden cases of lesson 8."""

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.literals import from_literals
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
from course.checking.specs import checks_of
from course.mcp_oauth.checks.attacks import attacks
from course.mcp_oauth.sign_in.checks import thefts

DESCRIPTIONS = (
    *(verifying.verify, other_issuers.verify, authorizing.challenge, authorizing.run_tool),
    *(signing_in.authorize, signing_in.may_redeem, pinning.pins),
)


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
    own = from_literals(authorizing.tailored_scopes, "challenge", "step_up")
    return [*checks_of(authorizing.challenge()), *own]


@once_per_seed
def errands() -> list[Check]:
    own = from_literals(authorizing.tailored_records, "run_tool", "honest")
    return [*checks_of(authorizing.run_tool()), *own]


@once_per_seed
def exchanges() -> list[Check]:
    return exchanging.checks()


@once_per_seed
def other_sign_ins() -> list[Check]:
    return thefts(fresh_cast(Dice("thefts")))


@once_per_seed
def sign_ins() -> list[Check]:
    own = from_literals(signing_in.tailored_consents, "authorize", "consent")
    return [*checks_of([*signing_in.authorize(), *signing_in.may_redeem()]), *own]


@once_per_seed
def relistings() -> list[Check]:
    own = from_literals(pinning.tailored_fields, "still_approved", "changed", exercise="pins")
    return [*checks_of(pinning.pins()), pinning.long_enough(), *own]
