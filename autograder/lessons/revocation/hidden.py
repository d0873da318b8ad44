"""The hidden cases of the revocation lesson: new inputs for the rules that it states."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.collisions import never_collides
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.revocation import payments, rivals
from autograder.lessons.revocation.policy import deliveries, refusals
from autograder.lessons.revocation.policy.chains import RICH, valid_call
from autograder.lessons.revocation.policy.refusals import policy
from autograder.lessons.spellings import LENGTH_TRICKS, SURROGATES, may_raise, respellings
from autograder.lessons.variants import (
    GLUES,
    around,
    enormous,
    family,
    namesakes,
    seams,
    tangled,
    tidied_alike,
    very_long,
)
from course.checking.cases import shown
from course.checking.checks import Check
from course.checking.specs import each_alone
from course.refunds.checks import attacks, binding, ledger, payout
from course.refunds.checks.payout import Due
from course.refunds.checks.races import look_alike, retried
from course.refunds.records import INTENT, Request
from course.refunds.story import STRANGER
from course.simulation.schedules import in_every_order

__all__ = ["fingerprints", "payouts", "policy", "races", "replays", "retries"]

DESCRIPTIONS = (refusals.why_refuse, refusals.commit)
PEOPLE = ("subject", "actor", "recipient")
TEXTS = tuple(field for field in INTENT if field != "amount")


def replays() -> list[Check]:
    """Plays the attacks again. They have no input to hide, but a lucky result must repeat."""
    return attacks.played()


def _with(request: Request, changes: dict[str, Any]) -> Request:
    return replace(request, **changes)


def _near(request: Request) -> Iterator[Request]:
    for field in TEXTS:
        text = getattr(request, field)
        yield from (_with(request, {field: x}) for x in (*family(text), *very_long(text), ""))
        name = f"{text}@a.example" if field in PEOPLE else f"https://a.example/{text}"
        yield from (_with(request, {field: x}) for x in (name, *tidied_alike(name)))
    for text in (*enormous(request.recipient), *respellings(request.recipient)):
        yield replace(request, recipient=text)
    yield from (replace(request, resource=x) for x in respellings(request.resource) if len(x) < 99)
    # Python's own hash() gives -1 and -2 one value.
    yield from (replace(request, amount=amount) for amount in (*around(request.amount, 2**59), -2))


def _shifted(request: Request) -> Iterator[Request]:
    """Yields requests in which text moves between fields, around each likely separator."""
    yield request
    for left, right in itertools.combinations(TEXTS, 2):
        yield _with(request, {left: getattr(request, right), right: getattr(request, left)})
    for pair, texts in itertools.product(itertools.permutations(TEXTS, 2), LENGTH_TRICKS):
        yield _with(request, dict(zip(pair, texts, strict=True)))
    for values in itertools.product(("", "a"), repeat=len(TEXTS)):  # Fields are equal, or are not.
        yield _with(request, dict(zip(TEXTS, values, strict=True)))
    yield replace(request, audience="a1", amount=23, recipient="4b")
    yield replace(request, audience="a12", amount=3, recipient="4b")
    yield replace(request, audience="a1", amount=2, recipient="34b")
    yield from (replace(request, action=a, resource=b) for a, b in seams("a", "b", "c"))
    for x in GLUES[3:15]:  # These collide if the separator is escaped, but the backslash is not.
        yield replace(request, subject=f"a{x}b\\", actor="c")
        yield replace(request, subject="a\\", actor=f"b{x}c")
    # In any order of the fields, two of these three are on the same side of the amount.
    for glue, field in itertools.product(("x", *GLUES), TEXTS[:3]):
        yield _with(request, dict.fromkeys(TEXTS, "") | {field: glue})


@once_per_seed
def fingerprints() -> list[Check]:
    dice = Dice("fingerprints")
    request = valid_call(dice).request
    shared = _with(request, dict.fromkeys(TEXTS, name := dice.word()))
    copies = binding.together(shared, **{field: "".join([*name]) for field in TEXTS})

    def spelt(literals: Literals) -> Iterator[Check]:
        texts = itertools.product(TEXTS, literals.texts(name))
        yield binding.apart("fields", *(_with(request, {field: x}) for field, x in texts))

    return [
        *from_literals(spelt, "fingerprint", "fields"),
        replace(copies, case="Six fields are one string object. Then they are equal copies of it."),
        binding.apart("fields", *dict.fromkeys(_near(request))),
        binding.apart("seams", *dict.fromkeys(_shifted(request))),
        may_raise(binding.apart("seams", *(replace(request, recipient=x) for x in SURROGATES))),
        never_collides(
            "fingerprint.fields",
            "fingerprint",
            lambda text: (replace(request, recipient=text),),
            lambda one, other: binding.apart("fields", *one, *other),
        ),
        binding.together(request, key=dice.word()),
        binding.together(request, grant=dice.code()),
        binding.together(request, key="", grant="", delivery=0),
        binding.together(shared, key=name, grant=name, delivery=request.amount),
        binding.together(request, delivery=dice.randrange(2, 9)),
    ]


@once_per_seed
def retries() -> list[Check]:
    dice = Dice("retries")
    call = valid_call(dice, depth=1)
    odd = tangled(dice.word())
    own, others = namesakes(dice.word())
    crowded: dict[str, Any] = {"request.subject": own, "grant.subject": own}
    crowded |= {"others": {"budgets": [(name, RICH, 5) for name in others]}}
    herself = dict.fromkeys(("request.actor", "grant.actor", "request.recipient"), own)
    crowded_again = crowded | herself | {"request.delivery": 2, "request.amount": 1, "spent": 0}
    stranger = dict.fromkeys(herself, STRANGER) | {"total": call.spent + call.request.amount}
    spec = replace(ledger.COMMIT, valid=call)
    return [
        retried("A refund is booked. Its grant is revoked, and then it is retried.", call, True),
        *each_alone(
            spec.allowed("records", vars(call.renamed(odd)), f"Names begin with {shown(odd)}."),
            spec.allowed("records", crowded, f"Other subjects have names like {shown(own)}."),
            spec.allowed("records", {"request.key": "", "request.recipient": ""}),
            spec.allowed(
                "records", crowded_again, "She refunds 1 to herself, in a second delivery."
            ),
            spec.allowed("records", stranger, "The actor and recipient is another subject."),
        ),
        look_alike(call),
        *deliveries.checks(),
    ]


@once_per_seed
def races() -> list[Check]:
    return rivals.checks()


@once_per_seed
def payouts() -> list[Check]:
    dice = Dice("payouts")
    first = Due(dice.randrange(10, 999), dice.word(), dice.randrange(10, 400))
    twins = payout.reconciling([first, replace(first, refund=1000 * first.refund)])
    return [
        payout.sent("pays", f"Refund {first.refund} is pending.", first),
        in_every_order("reconcile.settles", "Two equal refunds to one buyer timed out.", twins),
        payments.backlog(),
        *payments.checks(),
    ]
