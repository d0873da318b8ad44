"""Hidden cases for `why_refuse`, and for the same policy as `commit` applies it."""

import functools
import itertools
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive, scored_under
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.relations import Relation, before, harmless, holds, same_text, within
from autograder.lessons.revocation.policy.chains import (
    FLAWS,
    LONG_CHAIN,
    RICH,
    SCOPE,
    faulty_chains,
    mixed_chains,
    mixture,
    narrows,
    random_chains,
    redrawn,
    valid_call,
    with_chain,
)
from autograder.lessons.revocation.policy.near_misses import has_no_text_tool, is_rare
from autograder.lessons.variants import awkward, decoys, near_hashes, tangled
from course.checking.answers import Answers
from course.checking.cases import once_per_run, shown, skipped_if
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, Spec, checks_of, decides
from course.refunds.checks import races
from course.refunds.checks.ledger import COMMIT, WHY_REFUSE, Call
from course.refunds.records import INTENT, Outcome, Request
from course.refunds.story import SCHEMA
from course.simulation.memory import Contents, Preloaded

MAX_REQUEST = 2000  # characters. An approval's row must have room for an unhashed fingerprint.
MIXTURES = 3  # for each flaw
OWN_ID = ("request.grant", "grant.id")
# The same rows as in the real tables, with one table less to load for each call.
TABLES = replace(
    SCHEMA,
    sql=f"""{SCHEMA.sql} DROP TABLE replica; CREATE VIEW replica AS SELECT id, parent, subject,
    actor, action, resource, audience, max_amount, expires, 0 AS revoked FROM grants;""",
)


def _approvals(request: Request) -> Iterator[Changes]:
    twin = replace(request, key=f"{request.key}x")  # Its intent is approved, under another key.
    yield {"approved": {"recipient": f"{request.recipient}x"}, "also_approved": (twin,)}
    yield from ({"approved": {"amount": request.amount + x}} for x in (1, -1))
    yield from ({"approved": {x: getattr(request, x).upper()}} for x in INTENT if x != "amount")
    yield {"approved": {"recipient": "a@x.example"}, "request.recipient": "a@y.example"}


def _policy(call: Scene) -> list[Relation]:
    """Returns what makes a refund valid, for both `why_refuse` and `commit`."""
    own, request, amount = call.grant, call.request, call.request.amount
    limit, odd = own.max_amount, tangled(request.key)
    unimportant: dict[str, Changes] = {
        "It is the second delivery. The subject is also the actor and the recipient.": {
            "request.delivery": 2,
            **dict.fromkeys(("request.actor", "request.recipient"), request.subject),
        },
        "Its grant has a parent.": with_chain(own, 2),
        f"Its key and recipient are {shown(odd)}.": {"request.key": odd, "request.recipient": odd},
        "Another subject has an approval with the same key.": {"stranger_key": request.key},
        f"Its chain has {LONG_CHAIN} grants.": with_chain(own, LONG_CHAIN),
        "It has been delivered a million times.": {"request.delivery": 10**6},
    }
    books = [
        (spent + amount + spare, spent) for spare in (-amount, 0, -1) for spent in (7, 0, 2**60)
    ]
    limits = ({"max_amount": x} for x in (limit - 1, limit + 1, 0))
    expiries = faulty_chains(own, {"expires": call.now}, {"expires": 0})
    texts = [f"request.{x}" for x in ("key", *INTENT) if x != "amount"]
    return [
        harmless("valid", unimportant, paired=2),
        *(same_text(rule, f"grant.{x}", f"request.{x}") for x, rule in SCOPE.items()),
        holds("scope", lambda s: s.request.grant == s.grant.id, [{"request.grant": "G0"}]),
        within("limit", "request.amount", 1, "grant.max_amount"),
        holds("limit", narrows, faulty_chains(own, *limits), paired=0),
        before("expiry", "now", "grant.expires"),
        holds("expiry", lambda s: all(s.now < x.expires for x in s.above), expiries, paired=0),
        holds("revocation", lambda s: not s.grant.revoked, [with_chain(own, 1, revoked=1)]),
        holds(
            "revocation",
            lambda s: not any(x.revoked for x in s.above),
            faulty_chains(own, {"revoked": 1}),
        ),
        holds(
            "budget",
            lambda s: s.spent + s.request.amount <= s.total,
            ({"total": total, "spent": spent} for total, spent in books),
            paired=0,
        ),
        holds("approval", lambda s: s.approved is not None, [{"approved": None}]),
        holds("approval", lambda s: not s.approved, _approvals(request)),
        harmless("valid", [dict.fromkeys(texts, ""), *({x: ""} for x in texts)]),
    ]


def _revoked_parent(spec: Spec, name: str, changes: Changes | None = None) -> Case:
    ids = {"above.0.id": name, "grant.parent": name, **(changes or {})}
    note = f"The parent is revoked. Its id is {shown(name)}. Other ids may look like it."
    return spec.refused("revocation", with_chain(spec.valid.grant, 2, revoked=1) | ids, note)


def _lookups(spec: Spec) -> Iterator[Case]:
    """Yields requests that would be allowed by a row or a name that matches only loosely."""
    own, request = spec.valid.grant, spec.valid.request
    for name, others in decoys(request.key).items():
        note = f"is {shown(name)}. Other rows have names like {shown(others[0])}."
        healthy = {"others": {"grants": [(x, *astuple(own)[1:]) for x in others]}}
        missing = {"request.grant": name, **healthy}
        yield spec.refused("scope", missing, f"Its grant does not exist. The id {note}")
        if name:
            yield _revoked_parent(spec, name, healthy)
        named = {"request.subject": name, "grant.subject": name}
        rich = {"others": {"budgets": [(x, RICH, 0) for x in others]}, "total": spec.valid.spent}
        yield spec.refused("budget", named | rich, f"No budget is left. The subject {note}")
        misfiled = [pair for x in others for pair in ((x, name), (name, x))]
        changes = {**named, "request.key": name, "approved": None, "misfiled": misfiled}
        note = f"It has no approval. Its key equals its subject, which {note}"
        yield spec.refused("approval", changes, note)
    for name in ("", *awkward(own.id)):
        ids = {"request.grant": name, "grant.id": name, "request.key": name}
        ids |= {"above.0.id": f"{name} ", "grant.parent": f"{name} "}
        note = f"Its key and its grant's id are {shown(name)}."
        yield spec.allowed("valid", with_chain(own, 2) | ids, note)
    yield from (_revoked_parent(spec, x) for x in (f" {tangled(own.id)} ", "None", "0"))
    listed = "".join(f"{x}$" for x in " ,;:|/>.-" for _ in range(2))
    yield _revoked_parent(spec, "G7", dict.fromkeys(OWN_ID, listed.replace("$", "G7")))
    for field, rule in SCOPE.items():
        yield spec.refused(rule, {f"grant.{field}": "x" + listed.replace("$", vars(own)[field])})
    yield spec.refused("expiry", {"now": 17 * 10**11, "grant.expires": 18 * 10**8})
    yield spec.allowed("valid", {"now": 18 * 10**8, "grant.expires": 17 * 10**11})
    note = "The approval has a fingerprint that is empty, or that differs in one character."
    for number, _ in enumerate(near_hashes("text")):
        yield spec.refused("approval", {"damage": number}, note)


def fingerprints_of(requests: Sequence[Request], answers: Answers) -> dict[Request, str]:
    """Asks for the learner's fingerprints in one message. A call that fails is left out."""
    results = answers.call_each("fingerprint", [pickle.dumps((x,)) for x in requests], str)
    return {x: text for x, text in zip(requests, results, strict=True) if isinstance(text, str)}


def _requests(cases: Iterable[Case]) -> list[Request]:
    scenes = (case.scene for case in cases)
    return list(dict.fromkeys(x for s in scenes for x in (s.request, *s.world.approved)))


@once_per_seed
def _usual_requests() -> list[Request]:
    return _requests((*itertools.filterfalse(is_rare, why_refuse()), *commit()))


@once_per_seed
def _all_requests() -> list[Request]:
    return _requests((*why_refuse(), *commit()))


@once_per_run
def _fingerprints(answers: Answers) -> dict[Request, str]:
    requests = _usual_requests() if has_no_text_tool(answers) else _all_requests()
    return fingerprints_of(requests, answers)


class _Batched(Call):
    """A call that is hashed by its identity, so that `_fixed_rows` can keep its rows."""

    __hash__ = object.__hash__  # type: ignore[assignment]


@functools.lru_cache(maxsize=2000)
def _fixed_rows(call: _Batched) -> tuple[Contents, tuple[Request, ...]]:
    """Returns the rows that are the same for every learner, and the approved requests."""
    world = call.world
    rows = world.rows(lambda request: "")
    del rows["replica"], rows["ledger"][1:]  # The budget's rule is about `spent` alone.
    return rows, world.approved


def rows_of(call: Any, prints: Mapping[Request, str]) -> dict[str, Any]:
    """Returns the rows of TABLES, in which the approvals hold the learner's own fingerprints."""
    rows, approved = _fixed_rows(call)
    own = [(x.subject, x.key, prints.get(x, "")) for x in approved]
    return {**rows, "approvals": [rows["approvals"][0], *own]}


def _with_rows(call: Any, answers: Answers) -> Scene:
    known, request = _fingerprints(answers), call.request
    if request not in known:  # A sequence or a literal has changed it.
        new = (x for x in (request, *_fixed_rows(call)[1]) if x not in known)
        known |= fingerprints_of(list(dict.fromkeys(new)), answers)
    rows, own = rows_of(call, known), known.get(request, "")
    if call.damage is not None:
        near = near_hashes(own)[call.damage]
        rows["approvals"][-1] = (*rows["approvals"][-1][:2], near + "?" * (near == own))
    rows["approvals"] += [(*pair, own) for pair in call.misfiled]
    if call.is_booked:
        rows["ledger"] = [(1, request.subject, request.key, own, request.recipient, request.amount)]
    return Scene(store=Preloaded(TABLES, rows), request=request, now=call.now)


def _fingerprint_errs(case: Case, answers: Answers) -> bool:
    """Whether the learner's `fingerprint` is to blame. That costs only its own criterion."""
    scene, known = case.scene, _fingerprints(answers)
    is_known = known.keys() >= {scene.request, *scene.world.approved}
    return not is_known or scene.hidden_by_fingerprint(answers)


def _quick(spec: Spec, call: Call) -> Spec:
    """Returns the spec for calls that are judged only by what they return, and so are batched."""
    valid = _Batched(**vars(call), misfiled=(), damage=None, is_booked=False)
    return replace(spec, valid=valid, play=None, prepare=_with_rows, excused=_fingerprint_errs)


def _judge_outcome(case: Case, outcome: Outcome) -> None:
    by_rule = replace(case, key=case.broken[0]) if case.broken else case  # for its finding
    is_booked = outcome.refund is not None
    decides(by_rule, None if is_booked else outcome.reason or "no reason")


@once_per_seed
def why_refuse() -> list[Case]:
    spec = _quick(WHY_REFUSE, valid_call(Dice("policy"), depth=1))
    booked = harmless("valid", {"It is in the ledger.": {"is_booked": True}})
    cases = derive(spec, *_policy(spec.valid), booked, two_faults=False)
    derived = (case for case in cases if len(repr(case.scene.request)) < MAX_REQUEST)
    dice, request = Dice("chains"), spec.valid.request
    listed = [*derived, *_lookups(spec), *mixed_chains(spec), *random_chains(spec, dice)]
    return listed + [mixture(spec, dice, redrawn(request, dice, 1), x) for x in FLAWS * MIXTURES]


@once_per_seed
def commit() -> list[Case]:
    dice = Dice("policy")
    replying = replace(COMMIT, judge=_judge_outcome, findings=WHY_REFUSE.findings)
    spec = _quick(replying, valid_call(dice, depth=1))
    cases = derive(spec, *_policy(spec.valid), few=True)
    late = [x for x in cases if x.key in ("revocation", "expiry", "budget") and x.broken]
    chain = valid_call(dice)
    deep = _quick(replying, chain)
    parent, limit = chain.above[1], chain.grant.max_amount
    cases += [
        *(
            spec.refused(
                x.key, {**x.changes, "request.delivery": 2}, f"{x.difference} It is redelivered."
            )
            for x in {x.key: x for x in late}.values()
        ),
        COMMIT.on(vars(chain)).allowed(
            "valid", {"request.amount": limit, "total": chain.spent + limit}
        ),
        deep.refused(
            "revocation",
            with_chain(chain.grant, 3, 1, revoked=1) | {"now": 0},
            "At time 0, the middle grant of three is revoked.",
        ),
        deep.refused("scope", {"request.grant": parent.id}, "It uses the parent grant's id."),
        deep.refused("scope", {"request.actor": parent.actor}, "It uses the parent grant's actor."),
        deep.refused("scope", {"request.actor": parent.subject}, "Its actor is the subject."),
        deep.refused("limit", {"request.amount": 0}),
        deep.refused("budget", {"total": chain.spent + chain.request.amount - 1}),
        deep.refused("approval", {"approved": {"key": "another"}}),
    ]
    # A check tells of one failure, so each critical failure needs a spec of its own.
    specs = {(id(x.spec), x.findings): replace(x.spec) for x in cases}
    apart = (replace(x, spec=specs[id(x.spec), x.findings]) for x in cases)
    return scored_under("records", "policy", apart)


@once_per_seed
def policy() -> list[Check]:
    call = valid_call(Dice("revocations"))
    later = (check for grant in call.world.grants for check in races.revoked_later(call, grant.id))
    spec = why_refuse()[0].spec

    def parents(literals: Literals) -> list[Case]:
        return [_revoked_parent(spec, word) for word in literals.words]

    own = from_literals(parents, "why_refuse", "revocation")
    usual = checks_of((*itertools.filterfalse(is_rare, why_refuse()), *commit()))
    rare = checks_of(filter(is_rare, why_refuse()))
    return [*usual, *(skipped_if(has_no_text_tool, x) for x in rare), *own, *later]
