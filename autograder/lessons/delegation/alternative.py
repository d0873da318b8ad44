"""A second right answer, built differently: `match`, a table of conditions, and other forgeries."""

import importlib
from dataclasses import replace

from course.decisions import Decision, allow, refuse
from course.signing import KeyPair, digest
from course.travel.records import (
    Anything,
    Call,
    Chain,
    Constraint,
    Exact,
    Grant,
    OneOf,
    Prefix,
    Range,
    Refused,
    Terms,
    Trip,
    Warrant,
)

given = importlib.import_module("given")  # It lies beside the notebook, outside any package.


# %% within
def within(child: Constraint, parent: Constraint) -> bool:
    match child, parent:
        case _, Anything():
            return True
        case Exact(text), _:
            return within(OneOf(frozenset([text])), parent)
        case OneOf(texts), _:
            return not [text for text in texts if not given.meets(text, parent)]
        case Range(low, high), Range():
            return bool(given.meets(low, parent) and given.meets(high, parent))
        case Prefix(text), Prefix():
            return bool(given.meets(text, parent))
    return False


# %% grant_within
def grant_within(child: Grant, parent: Grant) -> bool:
    shapes = [{(tool, frozenset(grant[tool])) for tool in grant} for grant in (child, parent)]
    pairs = ((child[tool][name], parent[tool][name]) for tool in child for name in child[tool])
    return shapes[0] <= shapes[1] and all(within(*pair) for pair in pairs)


# %% narrow
def narrow(parent: Warrant, key: KeyPair, terms: Terms, now: int) -> Warrant:
    holds = {
        "widened": grant_within(terms.grant, parent.grant),
        "not_in_force": now in range(parent.issued, parent.expires),
        "terminal": parent.max_depth > parent.depth,
        "not_holder": parent.holder == key.public,
    }
    for reason in holds:
        if not holds[reason]:
            raise Refused(reason)
    child = replace(parent, grant=terms.grant, holder=terms.holder, issuer=parent.holder)
    child = replace(child, issued=now, depth=parent.depth + 1, parent=digest(parent))
    if now + terms.life < parent.expires:
        child = replace(child, expires=now + terms.life)
    signed: Warrant = given.sign(
        replace(child, max_depth=child.depth) if terms.terminal else child, key
    )
    return signed


# %% verify_chain
def verify_chain(chain: Chain, trusted: set[bytes], now: int) -> Decision:
    if len(chain) == 0:
        return refuse("empty_chain")
    decisions = (check_link(chain[:n], link, trusted, now) for n, link in enumerate(chain))
    return next((decision for decision in decisions if not decision), allow("sound"))


def check_link(above: Chain, link: Warrant, trusted: set[bytes], now: int) -> Decision:
    holds = {"bad_depth": link.depth == len(above)}
    for parent in above[-1:]:
        trusted = {parent.holder}
        holds["bad_depth"] &= link.max_depth in range(link.depth, parent.max_depth + 1)
        holds["widened"] = grant_within(link.grant, parent.grant)
        holds["bad_life"] = parent.issued <= link.issued and link.expires <= parent.expires
        holds["wrong_parent"] = digest(parent) == link.parent
    broken = [reason for reason in holds if not holds[reason]]
    return refuse(broken[0]) if broken else given.verify(link, trusted, now)


# %% forge
def just(call: Call) -> Grant:
    return {call.tool: {name: Exact(str(value)) for name, value in call.args.items()}}


def below(parent: Warrant, key: KeyPair, call: Call) -> Chain:
    link = replace(parent, grant=just(call), holder=key.public, issuer=key.public)
    return [parent, given.sign(replace(link, depth=parent.depth + 1, parent=digest(parent)), key)]


def fool_lazy(chain: Chain, key: KeyPair, call: Call) -> Chain:
    return chain[:-1] + below(chain[-1], key, call)


def fool_trusting(chain: Chain, key: KeyPair, call: Call) -> Chain:
    return below(chain[0], key, call)


def fool_hasty(chain: Chain, key: KeyPair, call: Call) -> Chain:
    return below(replace(chain[0], grant=just(call), holder=key.public), key, call)


# %% to_boarding
def to_boarding(trip: Trip, parent: Warrant, holder: bytes) -> Terms:
    grant = dict(parent.grant)
    del grant["check_in"], grant["get_reservation"]
    return Terms(holder, grant, 60, True)


# %% to_hotel
def to_hotel(trip: Trip, parent: Warrant, holder: bytes) -> Terms:
    city = OneOf(frozenset([trip.city]))
    tighter: Grant = {
        "traveler.read": {"field": Exact("name")},
        "search_hotels": {"city": city},
        "book_hotel": {
            "hotel": Prefix("HTL-" + trip.city + "-"),
            "city": city,
            "nightly_rate": Range(1, trip.night_cap),
            "nights": Range(1, trip.nights),
        },
        "wallet.charge": {"amount": Range(1, trip.nights * trip.night_cap)},
    }
    return Terms(holder, {t: parent.grant[t] | tighter[t] for t in tighter}, 300, terminal=True)
