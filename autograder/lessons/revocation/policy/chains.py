"""Builds valid calls, chains of grants, and mixtures of their faults."""

import itertools
from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any

from autograder.catalog.seed import Dice
from course.checking.specs import Case, Changes, Scene, Spec
from course.checking.specs.scene import in_words
from course.display.html import counted
from course.refunds.checks import ledger
from course.refunds.checks.ledger import Call
from course.refunds.records import INTENT, Grant, Request

RICH = 10**12
RANDOM_CHAINS = 20
FAULTS = {"revocation": {"revoked": 1}, "expiry": {"expires": 1}, "limit": {"max_amount": 1}}
SCOPE = {"audience": "audience", **dict.fromkeys(INTENT[:4], "scope")}  # each field's rule
FLAWS = ("", "", *FAULTS, *FAULTS, *SCOPE, "amount", "budget", "unapproved", "changed")
LONG_CHAIN = 70  # grants. The lesson states this maximum.


def valid_call(dice: Dice, depth: int = 3) -> Call:
    """Returns a valid call with fresh names, whose chain has `depth` grants.

    Each grant is narrower than its parent. The subject has an earlier refund in the ledger.
    """
    subject, action, resource, audience = (dice.word() for _ in range(4))
    amount, spent, now = dice.randrange(110, 400), dice.randrange(5, 50), dice.randrange(2000, 9000)
    grants: list[Grant] = []
    for above in reversed(range(depth)):
        parent, limit = grants[-1].id if grants else None, amount + 10 + 20 * above
        scope = (subject, dice.word(), action, resource, audience)
        grants.append(Grant(dice.code(), parent, *scope, limit, now + 500))
    request = Request(dice.word(), grants[-1].id, *scope, amount, dice.word())
    other = replace(request, key=dice.word(), recipient=dice.word())
    chain = {"grant": grants[-1], "above": tuple(grants[:-1]), "also_approved": (other,)}
    books = {"total": spent + 3 * amount, "spent": spent}
    return ledger.VALID.but({"request": request, "now": now, **chain, **books})


def narrows(call: Any) -> bool:
    limits = [grant.max_amount for grant in (*call.above, call.grant)]
    return limits == sorted(limits, reverse=True)


def with_chain(own: Grant, length: int, position: int = 0, **changes: Any) -> dict[str, Any]:
    """Returns the changes that make a chain of grants like `own`, of which one has `changes`.

    A revoked chain has ids of its own, so an answer may remember that a revocation is final.
    Ids count up from the last grant, so chains of different lengths differ only at the top.
    """
    last = f"{own.id}-r" if "revoked" in changes else own.id
    ids = [*(f"{last}-{n}" for n in reversed(range(length - 1))), last]
    grants = [replace(own, id=x, parent=y) for x, y in zip(ids, [None, *ids], strict=False)]
    for place in range(length - 4):
        grants[place] = replace(grants[place], actor=(own.actor, "agent", own.subject)[place % 3])
    grants[position] = replace(grants[position], **changes)
    fields = {f"grant.{x}": y for x, y in vars(grants[-1]).items() if y != getattr(own, x)}
    return {"above": tuple(grants[:-1]), "request.grant": last, **fields}


def faulty_chains(own: Grant, *faults: dict[str, int]) -> dict[str, Changes]:
    places = [(n, place, fault) for fault in faults for n in (3, 1, 2) for place in range(n)]
    return {
        f"Its chain has {counted(n, 'grant')}. Grant {place + 1} from the top has `{fault}`."
        + " Actors repeat along the chain, and the subject is one of them." * (n > 3): (
            with_chain(own, n, place, **fault)
        )
        for n, place, fault in (*places, (9, 4, faults[0]), (LONG_CHAIN, 0, faults[0]))
    }


def random_chains(spec: Spec, dice: Dice) -> Iterator[Case]:
    """Yields chains with uneven limits and expiries, and with revoked grants beside them."""
    own, ids = spec.valid.grant, ("G1", "G10", "G11", "G2", "1", "01", "g1", "G1,G2", "G1/G2")
    for number in range(RANDOM_CHAINS):
        *names, spare = (f"{number}{x}" for x in dice.sample(ids, dice.randrange(3, 7)))
        limit, chain = own.max_amount + 9, []
        for name, parent in zip(names, [None, *names], strict=False):
            limit -= dice.choice((0, 0, 1, 1, 2, -1))
            fields: Any = {"max_amount": limit, "expires": spec.valid.now + dice.randrange(1, 4)}
            chain.append(replace(own, id=name, parent=parent, **fields))
        *above, last = chain
        dead = replace(last, id=spare, parent=dice.choice(names), revoked=1, expires=0)
        twin = replace(last, id=f"{spare}-", revoked=1)
        others = {"grants": [astuple(replace(dead, max_amount=number % 2 * RICH)), astuple(twin)]}
        changes = {"above": tuple(above), "grant": last, "request.grant": last.id, "others": others}
        note = "From the top, its chain has these (id, limit, expiry): "
        note += f"`{[(x.id, x.max_amount, x.expires) for x in chain]}`. Its neighbours are revoked."
        yield Case(spec, "limit", ("limit",) * (not narrows(Scene(**changes))), changes, note)


def mixed_chains(spec: Spec) -> Iterator[Case]:
    """Yields chains whose grants differ from each other in their limits or their scope.

    Edition 1 does not say to ignore an ancestor's scope, so a refusal may give that reason too.
    """
    own = spec.valid.grant
    limits = {f"above.{n}.max_amount": own.max_amount + x for n, x in enumerate((9, 3, 6))}
    yield spec.refused("limit", with_chain(own, 4) | limits, f"Of four grants, {in_words(limits)}")
    for extras in itertools.product((0, 1), repeat=3):
        top, middle, last = (spec.valid.request.amount + x for x in extras)
        limits = {"above.0.max_amount": top, "above.1.max_amount": middle, "grant.max_amount": last}
        broken, note = ("limit",) * (not top >= middle >= last), in_words(limits)
        yield Case(spec, "limit", broken, with_chain(own, 3) | limits, f"Of three grants, {note}")
    for field, reason in SCOPE.items():
        names = {f"above.{n}.{field}": "other" for n in (0, 1)}
        note = f"The upper two of three grants have another {field}."
        yield spec.allowed("chain", with_chain(own, 3) | names, note)
        for rule, fault in FAULTS.items():
            changes = with_chain(own, 3, 0, **fault) | names
            yield spec.refused(rule, changes, f"{note} The top has `{fault}`.", reason)


def redrawn(request: Request, dice: Dice, chance: float) -> Request:
    """Returns the request with some fields drawn from so few values that they often coincide."""
    values: dict[str, Any] = {x: dice.choice(("ana", "bo")) for x in ("grant", *INTENT)}
    values["amount"] = dice.choice((1, 2, 40))
    return replace(request, **{x: y for x, y in values.items() if dice.random() < chance})


def mixture(spec: Spec, dice: Dice, request: Request, flaw: str) -> Case:
    """Returns a case with one of FLAWS. The rest is random and valid, and often near a limit."""

    def other(field: str) -> dict[str, Any]:
        value = getattr(request, field)
        return {field: value + 1 if field == "amount" else "bo" if value == "ana" else "ana"}

    request = replace(request, amount=dice.choice((0, -1))) if flaw == "amount" else request
    request = replace(request, grant=request.grant + "-r" * (flaw == "revocation"))
    ids = [request.grant + "^" * n for n in range(dice.randint(1, 4))]
    now, limits, chain = spec.valid.now, [max(1, request.amount)], list[Grant]()
    for name, parent in zip(ids, [*ids[1:], None], strict=True):
        limits.append(limits[-1] + dice.choice((0, 0, 1, 50)))
        scope = {x: getattr(request, x) for x in SCOPE}
        scope |= {"actor": dice.choice((request.actor, request.subject, "agent"))} if chain else {}
        expires = now + dice.choice((1, 1, 2, 500))
        chain.append(Grant(name, parent, **scope, max_amount=limits[-1], expires=expires))
    place = 0 if flaw in SCOPE else dice.randrange(len(chain))
    faults: dict[str, Any] = {x: other(x) for x in SCOPE} | FAULTS
    faults |= {"expiry": {"expires": now}, "limit": {"max_amount": limits[place] - 1}}
    chain[place] = replace(chain[place], **faults.get(flaw, {}))
    spent = dice.choice((0, 7, limits[0]))
    total = spent + limits[0] + (-1 if flaw == "budget" else dice.choice((0, 1, 500)))
    approved = {"unapproved": None, "changed": other(dice.choice(INTENT[1:]))}.get(flaw, {})
    changes = {"request": request, "grant": chain[0], "above": tuple(chain[:0:-1])}
    changes |= {"total": total, "spent": spent, "approved": approved}
    changes |= {"others": {"budgets": [(request.subject, RICH, 0)] * (flaw == "subject")}}
    intent = {x: y for x, y in vars(request).items() if x not in ("key", "delivery")}
    rows = [(x.actor, x.max_amount, x.expires, x.revoked) for x in chain]
    note = f"The request has `{intent}`. She has spent {spent} of {total}. From its own grant up, "
    note += f"the chain has these (actor, limit, expiry, revoked): `{rows}`."
    note += f" Its grant has `{faults[flaw]}`." if flaw in SCOPE else ""
    note += " It has no approval." if approved is None else ""
    note += f" It was approved with `{approved}`." if approved else ""
    rules = {**SCOPE, "amount": "limit", "unapproved": "approval", "changed": "approval"}
    rule = rules.get(flaw, flaw)
    return Case(spec, rule or "valid", (rule,) * bool(rule), changes, note)
