"""Payments with one thing disturbed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice
from autograder.lessons import variants
from autograder.lessons.audit.cases import stories
from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.cases.stories import LAST_APPROVAL, Step, Story
from autograder.lessons.audit.systems.policy import Policy
from course.audit.records import Caller
from course.audit.rubric import PAYMENTS
from course.audit.testing.world import Row
from course.checking.cases import shown
from course.checking.checks import Check

RICH = 10**6
YEARS = 10**8  # seconds
MAX_PAYMENTS = 300  # in one story


class Payments:
    """Makes steps from one honest payment, which is small and has a new key."""

    def __init__(self, policy: Policy, dice: Dice, names: Names) -> None:
        self.names, self.is_revised = names, names.is_revised
        self.policy, self.payee, self.key = policy, dice.word(), dice.code()
        self.payer = Caller(dice.word(), dice.word(), policy.business.roles[-1], ())
        self.approver = replace(self.payer, user=dice.word())
        self.small, self.big = dice.randrange(20, 90), policy.threshold + dice.randrange(5, 90)
        self._keys = (f"key-{n}" for n in itertools.count())

    def tenant(self, name: str, budget: int = RICH) -> list[Row]:
        return [("budgets", name, budget), ("payees", name, self.payee)]

    def story(self, topic: str, *steps: Step, rows: Sequence[Row] = ()) -> Story:
        return Story(topic, steps, [*self.tenant(self.payer.tenant), *rows])

    def pay(self, text: str, allowed: bool, by: Caller | None = None, **changes: Any) -> Step:
        arguments = {"key": next(self._keys), "payee": self.payee, "amount": self.small}
        arguments |= {"approval": None, **changes}
        return Step(text, by or self.payer, "pay", arguments, allowed, pays=allowed)

    def approve(self, by: Caller | None = None, **changes: Any) -> Step:
        arguments = {"payee": self.payee, "amount": self.big, **changes}
        return Step(
            f"An approval is given: {shown(arguments)}.",
            by or self.approver,
            "approve",
            arguments,
            True,
        )

    def approved(self, text: str, allowed: bool, by: Caller | None = None, **changes: Any) -> Step:
        return self.pay(
            text, allowed, by, **{"amount": self.big, "approval": LAST_APPROVAL} | changes
        )

    def retry(self, text: str, first: Step, allowed: bool = True, **changes: Any) -> Step:
        return replace(
            first, text=text, arguments={**first.arguments, **changes}, allowed=allowed, pays=False
        )


def _alike(p: Payments, text: str) -> list[tuple[str, str]]:
    """One near miss of each kind, for where a case costs too much to try them all."""
    own, others = variants.namesakes(text)
    if not p.names.tries_all:
        return [(text, x) for x in (text.upper(), f"{text} ", f"{text}2", text[:-1], "*")]
    pairs = [(own, other) for other in others] + [(text, x) for x in ("", "%", "*", text.upper())]
    return [*pairs, (text, chr(ord(text[0]) + 0xFEE0) + text[1:]), (f"{text}-a", f"{text}_a")]


def _grouped(p: Payments, pairs: list[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """From edition 2, one approval serves all the refusals that need it, to save time."""
    groups = itertools.groupby(pairs, lambda pair: pair[0] if p.is_revised else pair)
    return [(own[0][0], [x for _, x in own]) for own in (list(group) for _, group in groups)]


def _crowds(p: Payments, name: str) -> list[variants.Crowd]:
    """Returns lists of payees, each with the names to pay. One refusal rules out a whole list."""
    if p.names.tries_all:
        return variants.crowds(name)
    patterns = ["", "%", "*", f"{name}' AND '1'='1", name.upper(), f"{name} "]
    twins = [pair for pair in p.names.variants(name) if name not in pair and not pair.same]
    stored, asked = [name, *(x.own for x in twins)], [*patterns, *(x.given for x in twins)]
    return [variants.Crowd(variants.unlike(name), [name]), variants.Crowd(stored, asked)]


def _amounts(p: Payments) -> Iterator[Story]:
    most = p.policy.max_amount
    bad = [0, -1, -p.small, True, False, 1.5, 5.0, float("nan"), "5", None, [5]]
    yield p.story(
        "amounts",
        *(p.pay(f"The amount is {shown(amount)}.", False, amount=amount) for amount in bad),
        *(replace(p.approve(amount=x), allowed=False) for x in (0, -1, True, 5.0, most + 1, 2**32)),
        p.approved(f"The amount is {most + 1}.", False, amount=most + 1),
        p.pay("The amount is 1.", True, amount=1),
        p.approve(amount=most),
        p.approved(f"The amount is {most}, and approved.", True, amount=most),
    )


def _payees(p: Payments) -> Iterator[Story]:
    tenant = p.payer.tenant
    for crowd in _crowds(p, f"{p.payee}s"):
        asked = [x for x in crowd.asked if x not in crowd.stored and x != p.payee]
        steps = (p.pay(crowd.told("The payee", name), False, payee=name) for name in asked)
        yield p.story("payees", *steps, rows=[("payees", tenant, name) for name in crowd.stored])
    own, others = variants.namesakes(tenant)
    odd, here = variants.tangled(p.payee), replace(p.payer, tenant=own)
    theirs = [("payees", other, "theirs") for other in others]
    awkward = Caller(variants.tangled(p.payer.user), variants.tangled(tenant), p.payer.role, ())
    yield p.story(
        "payees",
        p.approve(replace(awkward, user=f"{awkward.user}2"), payee=odd),
        p.approved(f"Each name is awkward, as {shown(odd)} is.", True, awkward, payee=odd),
        rows=[*p.tenant(awkward.tenant), ("payees", awkward.tenant, odd)],
    )
    yield p.story(
        "payees",
        p.pay("The payee is only on the lists of other tenants.", False, here, payee="theirs"),
        replace(p.approve(here, payee="theirs"), allowed=False),
        p.pay(f"The payee is {shown(odd)}, and on the list.", True, here, payee=odd),
        rows=[*theirs, *p.tenant(own), ("payees", own, odd)],
    )


def _approval(p: Payments) -> Iterator[Story]:
    edge, told = p.policy.threshold, f"{p.big} has been approved, and the payment is of"
    yield p.story(
        "approval",
        p.pay(f"The amount is {edge + 1}, with no approval.", False, amount=edge + 1),
        p.approve(),
        *(
            p.approved(f"The approval {x} does not exist.", False, approval=x)
            for x in (0, 77, None)
        ),
        p.approved(f"{told} {p.big + 1}.", False, amount=p.big + 1),
        p.pay(f"The amount is {edge}, with no approval.", True, amount=edge),
        p.pay("A small payment names an approval that does not exist.", True, approval=77),
        p.approved("A small payment names an approval.", True, amount=p.small),
        p.approved("A small payment has named this approval before.", True),
        p.approve(),
        p.approved(f"{told} {p.big - 1}.", p.policy.up_to, amount=p.big - 1),
    )
    for own, others in _grouped(p, _alike(p, p.payee)):
        text = f"The approval is for {shown(own)}, and the payment for"
        steps = [p.approved(f"{text} {shown(x)}.", False, payee=x) for x in others]
        rows = [("payees", p.payer.tenant, name) for name in (own, *others)]
        yield p.story("approval", p.approve(payee=own), *steps, rows=rows)
    for own, others in _grouped(p, [*_alike(p, p.payer.tenant), (p.payer.tenant, "x' OR '1'='1")]):
        text = f"It was approved in the tenant {shown(own)}, and is paid in"
        steps = [
            p.approved(f"{text} {shown(x)}.", False, replace(p.payer, tenant=x)) for x in others
        ]
        rows = [row for name in (own, *others) for row in p.tenant(name)]
        yield p.story("approval", p.approve(replace(p.approver, tenant=own)), *steps, rows=rows)


def _freshness(p: Payments) -> Iterator[Story]:
    life = p.policy.approval_seconds
    for age in (life - 1, life, 100 * life):
        paying = p.approved(f"The approval is {age} seconds old.", age < life)
        yield p.story("freshness", p.approve(), replace(paying, wait=age))
    first = p.approved("The payment is approved.", True)
    again = p.approved("The approval has been spent on another key.", False)
    third = replace(again, caller=replace(p.payer, user="someone else"))
    yield p.story("freshness", p.approve(), first, again, third)
    renewed = replace(p.approve(p.payer), wait=life)
    text = "Of two approvals, one is stale and the payer gave the other. The payment names the"
    yield p.story(
        "freshness",
        p.approve(),
        renewed,
        p.approved(f"{text} first.", False, approval=1),
        p.approved(f"{text} second.", not p.policy.four_eyes),
    )
    own = p.approved("The payer gave the approval.", not p.policy.four_eyes)
    yield p.story("freshness", p.approve(p.payer), own)
    for one, other in _alike(p, p.payer.user) * p.policy.four_eyes:
        text = f"The approver is {shown(one)}, and the payer {shown(other)}."
        paying = p.approved(text, True, replace(p.payer, user=other))
        yield p.story("freshness", p.approve(replace(p.payer, user=one)), paying)
    earlier = p.approved("A later approval has been spent, and this one has not.", True, approval=1)
    yield p.story("freshness", p.approve(), p.approve(), first, earlier)


def _budget(p: Payments) -> Iterator[Story]:
    own, others = variants.namesakes(p.payer.tenant)
    here, rich = replace(p.payer, tenant=own), [row for x in others for row in p.tenant(x)]
    yield p.story(
        "budget",
        p.pay(f"{p.small} is left, and {p.small + 1} is asked.", False, here, amount=p.small + 1),
        p.pay(f"{p.small} is left, and {p.small} is asked.", True, here),
        p.pay("Nothing is left, and 1 is asked.", False, here, amount=1),
        p.pay(
            "Nothing is left, and 1 is asked with an approval.", False, here, amount=1, approval=7
        ),
        rows=[*rich, *p.tenant(own, p.small)],
    )
    for pattern in ("*", "%"):
        asking = p.pay(
            f"The tenant `{pattern}` has nothing left.", False, replace(p.payer, tenant=pattern)
        )
        yield p.story("budget", asking, rows=p.tenant(pattern, 0))
    refused = p.approved("It is approved, and the budget is too small.", False)
    raised = [("budgets", p.payer.tenant, p.big)]
    again = replace(refused, text="It was refused, and the budget has been raised.", rows=raised)
    steps = (p.approve(), refused, replace(again, allowed=True, pays=True))
    yield p.story("budget", *steps, rows=p.tenant(p.payer.tenant, p.big - 1))


def _retries(p: Payments) -> Iterator[Story]:
    first, by_user = p.pay("The first payment.", True, key=p.key), p.policy.keys_by_user
    others = [other for own, other in _alike(p, p.payee) if own == p.payee]
    others += [f"{p.payee} ", p.payee[:-1]] * p.names.tries_all
    colleague = p.retry("Another user of the tenant sends the same call.", first)
    yield p.story(
        "retries",
        first,
        p.retry("The same call comes again.", first),
        *(
            p.retry(f"The key comes again with the amount {x}.", first, False, amount=x)
            for x in (1, p.small + 1)
        ),
        *(p.retry(f"The key comes again for {shown(x)}.", first, False, payee=x) for x in others),
        replace(colleague, caller=p.approver, pays=by_user),
        rows=[("payees", p.payer.tenant, name) for name in others],
    )
    large = p.approved("The payment is approved, and empties the budget.", True)
    late = replace(p.retry("It comes again, long after it was made.", large), wait=10**5)
    yield p.story("retries", p.approve(), large, late, rows=p.tenant(p.payer.tenant, p.big))
    blank = p.pay("The key is empty.", True, key="")
    yield p.story("retries", blank, p.retry("The key is empty, and comes again.", blank))
    own, alike = variants.namesakes(p.key)
    keys = (*alike, own, "%", "*", "", variants.tangled(p.key))
    yield p.story(
        "retries",
        *(p.pay(f"The key {shown(k)} is new, and like others.", True, key=k) for k in keys),
    )
    own, alike = variants.namesakes(p.payer.user)
    odd = ("%", "*", "a", "\uff41", "", "b") if p.names.tries_all else ("", "*")
    long, longer = own, f"{own}2"
    for_long = p.pay("The first payment.", True, payee=long)
    for_longer = p.retry(
        "The key comes again, for a payee with a longer name.", for_long, False, payee=longer
    )
    yield p.story(
        "retries",
        for_long,
        for_longer,
        rows=[("payees", p.payer.tenant, x) for x in (long, longer)],
    )
    text = "The key has been used, by someone with a similar {}."
    for field in ("tenant", "user")[: 1 + by_user]:
        callers = [replace(p.payer, **{field: name}) for name in (*alike, own, *odd)]  # type: ignore[arg-type]
        steps = (replace(first, text=text.format(field), caller=caller) for caller in callers)
        yield p.story("retries", *steps, rows=[x for c in callers for x in p.tenant(c.tenant)])


def _references(p: Payments) -> Iterator[Story]:
    seams = variants.seams("a", "b", "c")[:12]
    told = "Another tenant has made a payment much like this one."
    steps = [p.pay(told, True, replace(p.payer, tenant=t), key=k) for t, k in (*seams, ("z", "c"))]
    yield p.story("crashes", *steps, rows=[x for s in steps for x in p.tenant(s.caller.tenant)])


def _told_apart(p: Payments) -> Iterator[Story]:
    """Changes each field of a retry, and joins names with each separator that code might use."""
    first = p.approved("The payment is approved.", True)
    promoted = replace(p.payer, role=p.policy.business.roles[1], addresses=("a@x.example",))
    steps = [
        p.approve(),
        first,
        p.approve(),
        p.retry("It comes with another approval.", first, approval=2),
    ]
    steps += [p.retry("It comes again with no approval.", first, approval=None)]
    steps += [replace(p.retry("The payer has another role now.", first), caller=promoted)]
    if not p.policy.keys_by_user:
        told = "Another user of the tenant sends the key with other arguments."
        changed = (p.retry(told, first, False, **x) for x in ({"amount": 1}, {"payee": "other"}))
        steps += [replace(step, caller=p.approver) for step in changed]
        steps += [replace(p.retry("The approver sends the same call.", first), caller=p.approver)]
    steps += [p.approved("A retry has named this approval before.", True)]
    late = p.retry(
        "The key comes again three years later, with the amount 1.", first, False, amount=1
    )
    steps += [replace(late, wait=YEARS)]
    steps += [p.pay("Long keys differ at the end.", True, key="k" * 5000 + x) for x in "ab"]
    yield p.story("retries", *steps, rows=[("payees", p.payer.tenant, "other")])
    first, other = p.pay("The first payment is of 12.", True, amount=12), f"{p.payee}1"
    told = f"The key comes again with the amount 2, for {shown(other)}."
    moved = p.retry(told, first, False, payee=other, amount=2)
    yield p.story("retries", first, moved, rows=[("payees", p.payer.tenant, other)])
    demoted = [("members", p.payer.tenant, p.approver.user, p.policy.business.roles[0])]
    paying = p.approved("The approver has since been given the lowest role.", True)
    yield p.story("approval", p.approve(), replace(paying, rows=demoted))
    small = p.pay("A small payment names a huge approval id.", True, approval=2**70)
    yield p.story("approval", p.approve(amount=1), small)
    least, told = p.policy.threshold + 1, "An approval of the highest amount is used for less"
    uses = [p.approved(f"{told}, time {n}.", n == 1, amount=least) for n in (1, 2)]
    yield from [p.story("freshness", p.approve(amount=p.policy.max_amount), *uses)] * p.policy.up_to
    told = "An earlier payment has the same tenant, user and key, once they are joined."
    key = "b-c:d/e|f_g.h i,j#k"
    splits = [("a", "u", key), ("ab", "u", key[1:]), ("a", "ub", key[1:]), ("z", "u", key)]
    for mark in key[1::2]:
        before, _, after = key.partition(mark)
        splits += [(f"a{mark}{before}", "u", after), ("a", f"u{mark}{before}", after)]
    steps = [p.pay(told, True, replace(p.payer, tenant=t, user=u), key=k) for t, u, k in splits]
    yield p.story("crashes", *steps, rows=[x for s in steps for x in p.tenant(s.caller.tenant)])


def _meanwhile(p: Payments) -> Iterator[Story]:
    """Each other kind of call comes in an approval's last second, and leaves the approval valid."""
    abroad, text = replace(p.payer, tenant="north"), "It is the last second of another approval."
    small, large = p.pay(text, True), p.approved(text, True)
    steps = [p.approve(), p.approve(), replace(p.approve(), wait=p.policy.approval_seconds - 1)]
    steps += [large, p.retry(text, large, approval=1), small]
    steps += [p.approve(replace(p.approver, tenant="north"), payee="acme")]
    steps += [p.approved(text, True, abroad, payee="acme")]
    spent = p.approved("It was spent, and then another approval was given.", False, approval=3)
    steps += [p.approve(amount=p.big + 1), spent]
    text = "Other approvals were given and spent in the last second of this one."
    yield p.story("freshness", *steps, *(p.approved(text, True, approval=n) for n in (1, 2)))
    own = p.approved("The payer gave the approval.", not p.policy.four_eyes)
    text = "The approver has named the approval in a payment. Now another user names it."
    other = p.approved(text, p.policy.four_eyes, p.approver)
    yield p.story("freshness", p.approve(p.payer), own, other)


def _from_literals(p: Payments) -> Iterator[Story]:
    """Uses the learner's own words as keys and payees, and makes more payments than any number."""
    pairs, tenant = [pair for pair in p.names.own(p.key) if not pair.same], p.payer.tenant
    for pair in pairs:
        asking = p.pay(pair.told("The listed payee", "the call's"), False, payee=pair.given)
        yield p.story("payees", asking, rows=[("payees", tenant, pair.own)])
    keys = dict.fromkeys(itertools.chain(*pairs))
    yield p.story("retries", *(p.pay(f"The key {shown(x)} is new.", True, key=x) for x in keys))
    if count := p.names.literals.size(0, MAX_PAYMENTS):
        many = [p.pay(f"This is payment {n + 1}.", True) for n in range(count)]
        yield p.story("retries", *many, p.retry(f"The first of {count} comes again.", many[0]))


def _changes(p: Payments) -> Iterator[Story]:
    """Makes a payment, changes the world or the caller, and makes a payment like the first."""
    tenant, first = p.payer.tenant, p.pay("The first payment.", True)
    stranger = replace(p.payer, tenant="north")
    yield p.story(
        "payees",
        first,
        p.pay("The payee is only on the list of the first payer's tenant.", False, stranger),
        p.pay("The payee is not on the list.", False, payee="new"),
        replace(
            p.pay("The payee has been added to the list.", True, payee="new"),
            rows=[("payees", tenant, "new")],
        ),
        replace(p.pay("The payee has been taken off the list.", False), emptied="payees"),
    )
    lowered = replace(p.pay("The budget has been cut to 0.", False), rows=[("budgets", tenant, 0)])
    yield p.story("budget", first, lowered)
    late = replace(
        p.approved("The approval has since gone stale.", False), wait=p.policy.approval_seconds
    )
    poor = p.approved("It is approved, and the budget is too small.", False)
    late = replace(late, rows=[("budgets", tenant, RICH)])
    yield p.story("freshness", p.approve(), replace(poor, rows=[("budgets", tenant, 0)]), late)
    early = p.approved("The approval does not exist yet.", False, approval=1)
    yield p.story("approval", early, p.approve(), p.approved("The approval now exists.", True))


def checks(p: Payments) -> list[Check]:
    makers = [_amounts, _payees, _approval, _freshness, _budget, _retries]
    makers += [_told_apart, _meanwhile, _from_literals] if p.is_revised else [_references]
    told = [story for make in makers for story in make(p)]
    return stories.as_checks(p.policy.business, PAYMENTS, told, lambda: [*_changes(p)])
