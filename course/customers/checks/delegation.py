"""Describes `delegate`, and lists its visible cases."""

import functools
from typing import Any

import jwt

from course.checking.specs import Case, Scene, Spec, each_alone
from course.customers.checks.cast import FORGED, STORY, Cast, token_of
from course.customers.gateway import token_in
from course.customers.records import READ, TOOLS, Claims, Reply, Terms
from course.customers.rubric import REFUSES_THE_PLAINEST, WIDENS_A_TOKEN
from course.customers.tokens import payload_of, sign
from course.stops import Broken, require
from course.values import brief

COMPARISONS = ("tools", "scope", "life")  # the rules that compare a child with its parent


@functools.lru_cache(maxsize=1024)  # Right answers issue the same tokens.
def _decoded(token: str, key: str) -> dict[str, Any]:
    lax: Any = {"verify_exp": False, "verify_aud": False}
    return jwt.decode(token, key, ["HS256"], lax)


def issued_payload(reply: Reply, scene: Scene) -> dict[str, Any]:
    try:
        return _decoded(token_in(reply), scene.keys.signing)
    except (jwt.PyJWTError, ValueError):
        raise Broken("a token signed with `keys.signing`", brief(reply.result)) from None


def requested(scene: Scene) -> Claims:
    terms, ends = scene.terms, scene.now + scene.terms.ttl_seconds
    return Claims(scene.new_id, terms.worker, terms.tools, terms.scope, ends, terms.may_delegate)


def _require_token(scene: Scene, reply: Reply) -> None:
    payload, due = issued_payload(reply, scene), requested(scene)
    for name, value in payload_of(due).items():
        got = payload.get(name)
        if name == "tools" and isinstance(got, list):  # Order and repeats allow nothing more.
            got, value = sorted({*map(str, got)}), sorted({*value})
        require(got == value, f"the token's `{name}` is {brief(value)}", brief(got))
    told = (reply.result or {}).get("token_id")
    require(told == due.id, f"the result's `token_id` is {brief(due.id)}", brief(told))


def _judge(case: Case, reply: Reply) -> None:
    scene = case.scene
    if not case.broken:
        is_plainest = case.key == "issues" and not case.changes
        require(reply, "allowed", str(reply), *[REFUSES_THE_PLAINEST] * is_plainest)
        return _require_token(scene, reply)
    # Only the rule `blank`, which the first edition lacks, says what an empty parent means.
    reasons = [case.reasons[0], *["NOT_OPERATOR"] * (scene.text == "" and case.key != "blank")]
    expected = f"refused with {' or '.join(reasons)}"
    if not token_in(reply):
        return require(not reply and reply.denial_reason in reasons, expected, str(reply))
    widens = case.key not in ("limits", "blank")
    if case.broken[0] in COMPARISONS:
        # A child that was cut to fit gains nothing. Only the hidden cases judge such a child,
        # because code that compares it with its parent would be an answer.
        widens = token_in(reply) == sign(requested(scene), scene.keys)
    raise Broken(expected, "a token was issued", (WIDENS_A_TOKEN,) * widens)


def _arguments(scene: Scene) -> tuple[object, ...]:
    parent = token_of(scene) if scene.has_parent else None
    return scene.terms, parent, scene.operator_key, scene.keys, scene.new_id, scene.now


def child_spec(cast: Cast) -> Spec:
    terms = Terms(f"{cast.worker}-aide", (READ,), {"customer_id": cast.own}, cast.life // 2)
    new_id = f"{cast.token_id}-child"
    valid = cast.scene(terms=terms, has_parent=True, operator_key=None, new_id=new_id, now=cast.now)
    return Spec(
        "delegate",
        Reply,
        valid.but({"payload.may_delegate": True}),
        "The time is {now}. Normally, the parent token (whose claims are called `payload` here) "
        "may read `{payload[scope]}` until {payload[exp]}, and may delegate. `terms` asks for the "
        "same permission, for {terms.ttl_seconds} seconds.",
        allows="issues",
        arguments=_arguments,
        judge=_judge,
        reasons={
            "limits": "INVALID_ARGUMENT",
            "operator": "NOT_OPERATOR",
            **dict.fromkeys(("parent", "blank"), "INVALID_TOKEN"),
            "expired": "TOKEN_EXPIRED",  # scored under `parent`
            "flag": "RE_DELEGATION_DENIED",
            **dict.fromkeys(("tools", "scope", "life"), "WIDER_THAN_PARENT"),
        },
    )


def root_spec(cast: Cast) -> Spec:
    terms = Terms(cast.worker, TOOLS, {}, 3600, True)
    return child_spec(cast).on(
        {"terms": terms, "has_parent": False, "operator_key": cast.keys.operator},
        story="Normally, the operator asks for a root token with both tools, for one hour.",
    )


def _asks(cast: Cast) -> list[Case]:
    child, root = child_spec(cast), root_spec(cast)
    blank = {"text": "", "operator_key": cast.keys.operator}
    return [
        root.allowed("issues"),
        child.allowed("issues"),
        child.allowed("issues", {"terms.ttl_seconds": cast.life}),
        child.allowed("issues", {"terms.scope.field": "plan"}),
        root.refused("limits", {"terms.ttl_seconds": 3601}),
        root.refused("operator", {"operator_key": None}),
        root.refused("operator", {"operator_key": "let me in"}),
        child.refused("parent", FORGED, "The parent is forged."),
        Case(child, "parent", ("expired",), {"payload.exp": cast.now}),
        child.refused("blank", blank, "The parent is `''`, and the operator's key is also sent."),
        child.refused("flag", {"payload.may_delegate": False}),
        child.refused("tools", {"terms.tools": TOOLS}),
        child.refused("scope", {"terms.scope.customer_id": cast.other}),
        child.refused("scope", {"terms.scope": {}}),
        child.refused("life", {"terms.ttl_seconds": cast.life + 1}),
    ]


VISIBLE = each_alone(*_asks(STORY))
