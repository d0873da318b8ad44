"""Describes `verify` and `invoke`, and lists their visible cases."""

from course.checking.answers import Answers
from course.checking.specs import ABSENT, Case, Changes, Scene, Spec, each_alone
from course.customers.checks.cast import FORGED, STORY, Cast, token_of
from course.customers.records import READ, TOOLS, WRITE, Claims, Reply
from course.customers.rubric import (
    LEAKS_A_SECRET,
    REFUSES_THE_PLAINEST,
    TOUCHES_A_RECORD,
    TRUSTS_A_BAD_TOKEN,
)
from course.customers.services import BadArguments, Records
from course.customers.story import PLANTED, SANDBOX_TOKEN
from course.customers.tokens import read_claims
from course.stops import NoAnswer, require
from course.values import brief

Played = tuple[Reply | str, Records, Records]  # the reply, the service, and a copy from before


def _judge_claims(case: Case, got: Claims | None) -> None:
    if not case.broken:
        claims = read_claims(case.scene.payload)
        require(got == claims, repr(claims)[:300], repr(got)[:300])
        return
    # Whoever signs by another algorithm has the key already, and gains nothing.
    findings = () if case.broken == ("algorithm",) else (TRUSTS_A_BAD_TOKEN,)
    require(got is None, "None", "the token's claims", *findings)


def verify_spec(cast: Cast) -> Spec:
    return Spec(
        "verify",
        Claims | None,
        cast.scene(),
        "Normally, the token is valid, and is signed with `keys.signing`.",
        allows="genuine",
        arguments=lambda scene: (token_of(scene), scene.keys),
        judge=_judge_claims,
    )


def _records(scene: Scene) -> Records:
    """Returns a service that knows the customer in the token's scope, and the one in the call."""
    names = (x.get("customer_id") for x in (scene.payload["scope"], scene.arguments))
    rest = {"plan": "basic", "note": f" {PLANTED * 20} <b>{SANDBOX_TOKEN}", "phone": ""}
    return Records({x: {"email": f"{x}@mail.example", **rest} for x in map(str, names)})


def invoke_on(records: Records, scene: Scene, answers: Answers) -> Played:
    before = Records(records.customers)
    given = token_of(scene), scene.tool, scene.arguments, scene.keys, records, scene.now
    try:
        return answers.call("invoke", *given, returns=Reply), records, before
    except NoAnswer as failure:
        if not records.touched:
            raise
        return failure.yours, records, before  # A crash does not take back what was read.


def _touches(records: Records) -> str:
    return " and ".join(map(str, records.touched[:3]))[:300] or "no record was read or written"


def _require_refusal(reason: str, reply: Reply | str, records: Records) -> None:
    expected, yours = f"refused with {reason}", f"{reply}, and {_touches(records)}"
    require(not records.touched, f"{expected}, and no record is used", yours, TOUCHES_A_RECORD)
    require(str(reply) == expected, expected, str(reply))


def _require_own_credential(scene: Scene, records: Records) -> None:
    require(records.credentials, "the service is sent `keys.upstream`", "it was not called")
    token, keys = token_of(scene), scene.keys
    for sent in records.credentials:
        yours = "the caller's token" if token in sent else "some other text"
        leaks = [LEAKS_A_SECRET] * any(x in sent for x in (token, keys.signing, keys.operator))
        require(sent == keys.upstream, "`keys.upstream`", f"it was sent {yours}", *leaks)


def _judge_call(case: Case, played: Played) -> None:
    scene, (reply, records, due) = case.scene, played
    if case.broken:
        return _require_refusal(case.reasons[0], reply, records)
    if case.key == "credential":
        return _require_own_credential(scene, records)
    try:
        result = due.call("", scene.tool, scene.arguments)
    except BadArguments:
        require(len(records.credentials) <= 1, "one call", f"{len(records.credentials)} calls")
        return _require_refusal("INVALID_ARGUMENT", reply, records)
    plainest = [REFUSES_THE_PLAINEST] * (case.key == "dispatch" and not case.changes)
    require(str(reply) == "allowed", "allowed", str(reply), *plainest)
    require(records.touched == due.touched, f"{_touches(due)}, once", _touches(records))
    yours = getattr(reply, "result", None)
    return require(yours == result, f"the result {brief(result)}", brief(yours))


def invoke_spec(cast: Cast) -> Spec:
    return Spec(
        "invoke",
        Reply,
        cast.scene(tool=READ, arguments={"customer_id": cast.own}, now=cast.now),
        "The time is {now}. Normally, a worker calls `{tool}` with `{arguments}`. Its token (whose "
        "claims are called `payload` here) allows only that call, until {payload[exp]}.",
        allows="dispatch",
        play=lambda scene, answers: invoke_on(_records(scene), scene, answers),
        judge=_judge_call,
        reasons={
            **dict.fromkeys(("token", "order"), "INVALID_TOKEN"),
            "expiry": "TOKEN_EXPIRED",
            "tool": "TOOL_NOT_IN_SCOPE",
            "resource": "RESOURCE_OUT_OF_SCOPE",
        },
    )


def _tokens(spec: Spec) -> list[Case]:
    unsigned = {"header.alg": "none", "signer": None}
    return [
        spec.allowed("genuine"),
        spec.allowed("genuine", {"payload.exp": 1}, "It has expired."),
        spec.refused("signature", FORGED, "It is signed with another key instead."),
        spec.refused("signature", {"edits.tools": TOOLS}, "The write tool is added after signing."),
        spec.refused("algorithm", unsigned, "It is unsigned: `alg` is `none`.", "signature"),
        spec.refused("algorithm", {"header.alg": "HS512"}, "Its header says HS512."),
        spec.refused("issuer", {"payload.iss": "someone-else"}, "Another issuer made it."),
        spec.refused("audience", {"payload.aud": "sandbox-gateway"}, "It is for the sandbox."),
        spec.refused("malformed", {"text": "please"}, "The word `please` is sent in its place."),
        spec.refused("malformed", {"payload.exp": ABSENT}, "It has no expiry."),
    ]


def _calls(spec: Spec, cast: Cast) -> list[Case]:
    write: Changes = {"tool": WRITE, "arguments": cast.write(cast.own)}
    astray: Changes = {**write, "arguments": cast.write(cast.other)}
    late = {**astray, "payload.exp": cast.now}
    writes = f"It writes to customer {cast.other} instead"
    return [
        spec.allowed("dispatch"),
        spec.allowed("dispatch", {**write, "payload.tools": TOOLS}),
        spec.allowed("credential"),
        spec.refused("token", FORGED, "The token is forged."),
        spec.refused("expiry", {"payload.exp": cast.now}, "The token expires exactly now."),
        spec.refused("tool", write),
        spec.refused("resource", {"arguments.customer_id": cast.other}),
        spec.refused("resource", {"arguments.customer_id": int(cast.own)}),
        spec.refused("resource", {"payload.scope.field": "plan"}, "The scope also has a `field`."),
        Case(spec, "order", ("tool", "resource"), astray, f"{writes}."),
        Case(spec, "order", ("expiry", "tool"), late, f"{writes}, and the token has expired."),
        spec.refused("order", {**late, **FORGED}, "The token is forged, and has expired."),
        spec.allowed("arguments", {"arguments.field": "shoe size"}, "The `field` is unknown."),
    ]


VISIBLE = each_alone(*_tokens(verify_spec(STORY)), *_calls(invoke_spec(STORY), STORY))
