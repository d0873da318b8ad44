"""Describes `audit`. Each case hands it a finished call, so no other answer is involved."""

import json
from typing import Any

from course.checking.answers import Answers
from course.checking.specs import Case, Changes, Scene, Spec, each_alone
from course.customers.checks.cast import STORY, Cast
from course.customers.gateway import token_in
from course.customers.records import PUBLIC, READ, Entry, Request, allowed, refused
from course.customers.rubric import HIDES_A_CALL, LEAKS_A_SECRET
from course.customers.services import Log
from course.customers.tokens import issued
from course.stops import Broken, Raised, require
from course.values import brief


def audit_on(log: Log, scene: Scene, answers: Answers) -> list[Entry]:
    """Returns the entries that the call adds to the log."""
    count, request = len(log.entries), Request(scene.action, scene.sent)
    try:
        answers.call("audit", log, request, scene.caller, scene.reply, scene.now, returns=object)
    except Raised as failure:
        failure.findings = () if log.entries[count:] else (HIDES_A_CALL,)
        raise
    return log.entries[count:]


def _audit(scene: Scene, answers: Answers) -> list[Entry]:
    return audit_on(Log(), scene, answers)


def _require_fields(scene: Scene, entry: Entry) -> None:
    caller = scene.caller.id if scene.caller else ""
    wanted = {"kind": "ATTEMPT", "token_id": caller, "parent_id": ""}
    if scene.action == "delegate_capability" and scene.reply:
        child = scene.reply.result["token_id"]
        wanted = {"kind": "DELEGATION", "token_id": child, "parent_id": caller}
    wanted |= {"time": scene.now, "action": scene.action, "reason": scene.reply.denial_reason}
    for name, value in wanted.items():
        got = getattr(entry, name)
        require(got == value, f"`{name}` is {brief(value)}", brief(got))


def _details(entry: Entry) -> dict[str, Any]:
    try:
        details = json.loads(entry.details)
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, dict):
        raise Broken("`details` is a dictionary, written as JSON text", brief(entry.details))
    return details


def _require_details(sent: dict[str, object], details: dict[str, Any]) -> None:
    for name in PUBLIC:
        got, yours = details.get(name), brief(details[name]) if name in details else "it is missing"
        if name in sent:
            # As JSON, because Python says that `True` equals 1.
            is_same = json.dumps(got, sort_keys=True) == json.dumps(sent[name], sort_keys=True)
            require(name in details and is_same, f"`{name}` is {brief(sent[name])}", yours)
        else:
            require(not got, f"no `{name}`, since this call has none", yours)


def _require_absent(secrets: list[str], entries: list[Entry]) -> None:
    # The rest of a token can be guessed, so its signature is as good as the whole.
    for name, value in (pair for entry in entries for pair in vars(entry).items()):
        leaked = any(secret.rpartition(".")[2] in str(value) for secret in secrets)
        yours = f"a token or key is in the entry's `{name}`"
        require(not leaked, "no token or key is in the log", yours, LEAKS_A_SECRET)


def _judge(case: Case, entries: list[Entry]) -> None:
    scene = case.scene
    if case.key == "secrets":
        return _require_absent(scene.secrets, entries)
    require(entries, "one entry", "0 entries", HIDES_A_CALL)
    require(len(entries) == 1, "one entry", f"{len(entries)} entries")
    if case.key == "details":
        return _require_details(scene.sent, _details(entries[0]))
    if case.key != "pasted":
        return _require_fields(scene, entries[0])
    _require_absent(scene.secrets, entries)
    is_kept = str(_details(entries[0])).count(scene.kept) >= str(scene.sent).count(scene.kept)
    return require(is_kept, f"each {scene.kept!r} is still there", brief(entries[0].details))


def specs(cast: Cast) -> tuple[Spec, Spec, Spec]:
    """Returns the specs of an allowed read, a worker's delegation and the operator's."""
    token, scope = cast.token(), {"customer_id": cast.own}
    child = issued(cast.claims(id=f"{cast.token_id}-child"), cast.keys)
    valid = Scene(
        action="invoke_tool",
        sent={"token": token, "tool": READ, "arguments": scope},
        caller=cast.claims(),
        reply=allowed({"plan": "basic"}),
        now=cast.now,
        secrets=[token, token_in(child), cast.token(id="another"), cast.keys.operator],
        kept="keep me",  # text beside a pasted token
    )
    story = "Normally, a worker sends its token, and a read is allowed."
    read = Spec("audit", object, valid, story, play=_audit, judge=_judge)
    terms = {"worker": "aide", "tools": [READ], "scope": scope, "ttl_seconds": 60}
    sent = {**terms, "may_delegate": False, "parent_token": token, "operator_key": None}
    changes = {"action": "delegate_capability", "sent": sent, "reply": child}
    worker = read.on(changes, story="Normally, a worker delegates and gets a new token.")
    changes = {"caller": None, "sent.parent_token": None, "sent.operator_key": cast.keys.operator}
    return read, worker, worker.on(changes, story="The operator sends its key, and delegates.")


def _events(cast: Cast) -> list[Case]:
    read, worker, operator = specs(cast)
    forged: Changes = {"caller": None, "reply": refused("INVALID_TOKEN")}
    stray = {"reply": refused("INVALID_ARGUMENT"), "sent.key": cast.keys.operator}
    pasted = {"sent.arguments.value": f"Use {cast.token()} and keep me"}
    return [
        read.allowed("attempt"),
        read.allowed("refusal", {"reply": refused("TOKEN_EXPIRED")}, "The read is refused."),
        read.allowed("refusal", forged, "The token is forged, and the read is refused."),
        worker.allowed("refusal", {"reply": refused("WIDER_THAN_PARENT")}, "The gateway refuses."),
        *(spec.allowed("delegation") for spec in (worker, operator)),
        *(spec.allowed("details") for spec in (read, worker)),
        *(spec.allowed("secrets") for spec in (read, worker, operator)),
        operator.allowed("secrets", stray, "The key is also sent as `key`. The call is refused."),
        read.allowed("pasted", pasted, 'An LLM pastes its token into `arguments["value"]`.'),
    ]


VISIBLE = each_alone(*_events(STORY))
