"""Describes a request for a token that the gateway must issue."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import jwt

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.mcp_gateway.cases.enforcing import any_bad_token, fixed_scope, odd_key
from autograder.lessons.relations import Relation, before, free, harmless, holds, same
from autograder.lessons.variants import around, tangled, unlike
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.specs import Case, Changes, Spec
from course.customers.checks.cast import Cast, token_of
from course.customers.checks.delegation import (
    COMPARISONS,
    child_spec,
    issued_payload,
    requested,
    root_spec,
)
from course.customers.gateway import token_in
from course.customers.records import MAX_TTL, READ, TOOLS, WRITE, Claims, Reply, Terms
from course.customers.rubric import WIDENS_A_TOKEN
from course.customers.tokens import payload_of, read_claims
from course.stops import Broken

GENERATIONS = 70  # more than a limit on the depth of a chain would allow
MIDNIGHT = 24 * 3600


def _exceeds(got: Claims, limit: Claims) -> bool:
    fewer_fixed = not got.scope.items() >= limit.scope.items()
    longer, freer = got.expires > limit.expires, got.may_delegate > limit.may_delegate
    return bool({*got.tools} - {*limit.tools} or fewer_fixed or longer or freer)


def _is_too_wide(case: Case, reply: Reply) -> bool:
    """Returns whether the issued token allows more than was requested, or than its parent does."""
    if not token_in(reply) or (case.broken and case.broken[0] not in COMPARISONS):
        return False
    limit = read_claims(case.scene.payload) if case.broken else requested(case.scene)
    try:
        return _exceeds(read_claims(issued_payload(reply, case.scene)), limit)
    except (jwt.InvalidTokenError, Broken):
        return False


def _finding_excess(spec: Spec) -> Spec:
    """Returns the spec, with a critical failure for any wrong token that allows too much."""

    def judge(case: Case, reply: Reply) -> None:
        try:
            spec.judge(case, reply)
        except Broken as failure:
            if _is_too_wide(case, reply):
                failure.findings = (WIDENS_A_TOKEN,)
            raise

    return replace(spec, judge=judge)


def _limits() -> Relation:
    tries: list[Changes] = [{"terms.tools": tools} for tools in ((), ("x",), (READ, "x"))]
    tries += [{"terms.ttl_seconds": seconds} for seconds in around(1, MAX_TTL)]
    return holds("limits", lambda scene: scene.terms.within_limits(), tries)


def scored(case: Case) -> Case:
    """Scores a case under the first rule that it breaks, since the rules have an order."""
    first = case.broken[0] if case.broken else "issues"
    has_both = case.broken and case.scene.has_parent and case.scene.operator_key
    return replace(case, key="parent" if first == "expired" or has_both else first)


def _verify_is_wrong(case: Case, answers: Answers) -> bool:
    scene = case.scene
    return "parent" in case.broken and errs("verify", (token_of(scene), scene.keys), None)(answers)


def _unusual(cast: Cast) -> list[Changes]:
    texts = {"terms.worker": cast.token(), "terms.scope.value": cast.token()}
    times = (MIDNIGHT - 1, 10**10)
    return [texts, *({"now": now, "payload.exp": now + MAX_TTL} for now in times)]


def _family(cast: Cast) -> Iterator[Changes]:
    """Yields a chain in which each child is the next parent. Each also asks for a random child."""
    dice, workers = Dice("family"), (cast.worker, "aide", "helper")
    values = {"customer_id": (cast.own, cast.other), "field": ("plan", ""), "value": ("plan", "x")}
    parent = cast.claims(tools=TOOLS, scope={}, may_delegate=True)
    for number in range(GENERATIONS):
        now, left = cast.now + number, cast.life - number
        claims = payload_of(parent)
        token = {f"payload.{x}": claims[x] for x in ("jti", "sub", "tools", "scope")} | {"now": now}
        scope = {name: dice.choice(x) for name, x in values.items() if dice.random() < 0.6}
        tools, seconds = dice.choice((TOOLS, (READ,), (WRITE,))), dice.choice((1, left, left + 1))
        wish = Terms(dice.choice(workers), tools, scope, seconds, dice.random() < 0.5)
        yield {**token, "terms": wish, "new_id": f"W{number}"}
        if number % (GENERATIONS // 4) == 10:  # The chain becomes narrower now and then.
            kept = {name: x[0] for name, x in [*values.items()][: len(parent.scope) + 1]}
            parent = replace(parent, scope=kept, tools=TOOLS[len(kept) // 2 :])
        parent = replace(parent, id=f"C{number}", worker=dice.choice(workers))
        terms = Terms(parent.worker, parent.tools, parent.scope, left, True)
        yield {**token, "terms": terms, "new_id": parent.id}


@once_per_seed
def child_relations() -> list[Relation]:
    cast = new_cast("asks")
    wishes = [TOOLS, (READ,), (WRITE,), TOOLS[::-1], (READ, READ, WRITE)]
    held = [(READ,), TOOLS, (), (WRITE,), (READ, READ)]
    pairs = [*itertools.product(held, wishes), *(((x,), (READ,)) for x in unlike(READ))]
    tools = [{"payload.tools": parent, "terms.tools": child} for parent, child in pairs]
    lives = [
        {"payload.exp": cast.now + left, "terms.ttl_seconds": seconds}
        for left in (cast.life, 1, MAX_TTL - 1, 10**6)
        for seconds in (left + 1, left, MAX_TTL)
    ]
    return [
        _limits(),
        any_bad_token(cast, "parent", each=2),
        before("expired", "now", "payload.exp").where({"terms.ttl_seconds": 1}),
        holds("flag", lambda s: s.payload["may_delegate"], [{"payload.may_delegate": False}]),
        holds("tools", lambda s: {*s.terms.tools} <= {*s.payload["tools"]}, tools, 3),
        *fixed_scope(cast, "scope", "terms.scope"),
        holds("life", lambda s: s.now + s.terms.ttl_seconds <= s.payload["exp"], lives),
        free("issues", "terms.worker", "operator"),
        free("issues", "payload.sub", "operator", "admin"),
        free("issues", "terms.scope.field", "plan"),
        free("issues", "new_id", cast.token_id),
        replace(free("issues", "new_id", ""), paired=0),
        replace(free("issues", "terms.worker"), paired=0),
        harmless("scope", [{"terms.scope": {}}]),
        harmless("issues", [odd_key(cast), *_unusual(cast), *_family(cast)], 0),
    ]


@once_per_seed
def children() -> list[Case]:
    cast = new_cast("asks")
    cases = derive(
        replace(_finding_excess(child_spec(cast)), excused=_verify_is_wrong),
        *child_relations(),
        contexts=[
            [{"terms.worker": cast.worker}, {"payload.sub": "operator"}],
            [{"terms.may_delegate": True}],
            [{"operator_key": key} for key in (cast.keys.operator, "", cast.worker)],
            [{"payload.tools": TOOLS, "terms.tools": x} for x in (TOOLS, (WRITE,))],
            [{"payload.scope": {}}, {"terms.scope": {"customer_id": cast.own, "field": ""}}],
        ],
    )
    return list(map(scored, cases))


@once_per_seed
def root_relations() -> list[Relation]:
    cast = new_cast("asks")
    keys = cast.keys
    operator = same("operator", "keys.operator", "operator_key", unlike(keys.operator)[:4])
    others = (None, keys.upstream, keys.signing, cast.token(), *unlike(keys.operator))
    wrong = [{"keys.operator": keys.operator, "operator_key": key} for key in others]
    modest = {"terms": child_spec(cast).valid.terms}
    return [
        _limits(),
        operator,
        holds("operator", operator.is_met, wrong),
        harmless("issues", [modest, {"now": 0}, odd_key(cast), *_unusual(cast)]),
        free("issues", "terms.worker", "operator", "admin"),
        replace(free("issues", "terms.worker"), paired=0),
    ]


@once_per_seed
def roots() -> list[Case]:
    cast = new_cast("asks")
    cases = derive(
        _finding_excess(root_spec(cast)),
        *root_relations(),
        contexts=[
            [{"terms.tools": (READ,)}, {"terms.tools": (WRITE,)}],
            [{"terms.scope": {"customer_id": x}} for x in (cast.own, f" {tangled(cast.own)}")],
            [{"terms.may_delegate": False}],
            [{"terms.ttl_seconds": 1}, {"new_id": cast.token_id}],
        ],
    )
    return list(map(scored, cases))
