"""Checks on the learner's server, through the SDK's client.

The server stays in the learner's process. It is built around a gateway that stays with the check,
so the check sees each call that arrives and each record that is touched. That gateway is made of
the shipped parts, on calls that they get right, so that no other answer is involved.
"""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.checks import Check
from course.customers import shipped
from course.customers.checks import listings
from course.customers.checks.cast import STORY, Cast
from course.customers.gateway import Gateway, Parts
from course.customers.records import (
    MAX_TTL,
    NEXT_STEP,
    READ,
    TOOLS,
    WRITE,
    Claims,
    Doubled,
    Listing,
    Reply,
    Request,
    Response,
    Terms,
    Transcript,
    refused,
)
from course.customers.rubric import HIDES_A_CALL, TOUCHES_A_RECORD
from course.display.html import counted
from course.stops import Broken, require
from course.values import brief

Gist = tuple[str, dict[str, object]]  # a call's action and arguments

HINT_NAMES = ("read_only_hint", "destructive_hint", "idempotent_hint")
HINTS = {
    "delegate_capability": (False, False, False),
    "invoke_tool": (False, True, False),
    "get_audit_log": (True,),
    "run_delegation_demo": (True,),
}
DEFAULTS: dict[str, object] = {"may_delegate": False, "parent_token": None, "operator_key": None}
# A reason that is sent as a token makes the gateway refuse with that reason.
FORCED = ("TOKEN_EXPIRED", "TOOL_NOT_IN_SCOPE", "WIDER_THAN_PARENT")
LIMITS: dict[tuple[str, str], dict[str, object]] = {
    ("delegate_capability", "ttl_seconds"): {"minimum": 1, "maximum": MAX_TTL},
    ("delegate_capability", "tools"): {"minItems": 1, "enum": sorted(TOOLS)},
    ("invoke_tool", "tool"): {"enum": sorted(TOOLS)},
}


@dataclass(frozen=True)
class Step:
    """One request from the client. `reason` is set if the gateway must refuse it."""

    case: str
    request: Request
    reason: str = ""
    is_malformed: bool = False

    @property
    def copies(self) -> int:
        return 2 if isinstance(self.request, Doubled) else 1


def script(cast: Cast) -> list[Step]:
    def invoke(case: str, reason: str = "", **arguments: object) -> Step:
        return Step(case, Request("invoke_tool", arguments), reason)

    def delegate(case: str, reason: str = "", **changes: object) -> Step:
        terms = {**who, "scope": {"customer_id": cast.own}}
        return Step(case, Request("delegate_capability", {**terms, **changes}), reason)

    def without(action: str, whole: dict[str, Any]) -> Iterator[Step]:
        for name in whole:
            rest = {other: value for other, value in whole.items() if other != name}
            yield Step(f"There is no `{name}`.", Request(action, rest), bad)

    token, key, bad = cast.token(tools=TOOLS, worker="aide"), cast.keys.operator, "INVALID_ARGUMENT"
    own, other = cast.write(cast.own), cast.write(cast.other)
    who = {"worker": cast.worker, "tools": [READ]}
    minting: dict[str, Any] = {"ttl_seconds": 60, "operator_key": key}
    odd = {"field": None, "value": "", " N ": 0, "on": False, "in": [{"x": None}, 1.5, []]}
    both = {
        "tools": [*TOOLS],
        "scope": {"": "", " N ": "*", "field": " A "},
        "parent_token": token,
        **minting,
    }
    outside, denied = "RESOURCE_OUT_OF_SCOPE", "RE_DELEGATION_DENIED"
    blank = {"worker": " ", "tools": [WRITE, READ, READ], "scope": {}, "may_delegate": True}
    blank |= {"ttl_seconds": 1, "parent_token": "", "operator_key": ""}
    padded = {"ttl_seconds": 61, "operator_key": f" {key}\n"}
    record = {"customer_id": cast.own}
    read: dict[str, Any] = {"token": token, "tool": READ, "arguments": record}
    numbered = read | {"arguments": {"customer_id": int(cast.own), "token": token, "tool": WRITE}}
    repeated = [
        delegate("The operator delegates.", ttl_seconds=3600, may_delegate=True, operator_key=key),
        invoke("A read is in scope.", **read),
        invoke("A write is in scope.", token=token, tool=WRITE, arguments=own),
        invoke("A write is out of scope.", outside, token=token, tool=WRITE, arguments=other),
        Step("The client asks for the log.", Request("get_audit_log", {})),
        Step("The client asks for the demo.", Request("run_delegation_demo", {})),
    ]
    refusals = [
        invoke("Some values are empty.", outside, token=token, tool=READ, arguments=other | odd),
        invoke("The customer is a number.", outside, **numbered),
        invoke("`arguments` is nested.", outside, **read | {"arguments": {"arguments": record}}),
        invoke("The token is padded.", "INVALID_TOKEN", token=f" {token}", tool=READ, arguments={}),
        *(invoke(f"It is refused with {x}.", x, token=x, tool=READ, arguments={}) for x in FORCED),
        invoke("A write has no value.", bad, token=token, tool=WRITE, arguments=record),
        delegate(
            "The parent is padded.", denied, ttl_seconds=1, parent_token=f"Bearer {cast.token()} "
        ),
        delegate("A parent, the operator's key and an odd scope are all sent.", denied, **both),
        delegate("Some values are empty, and a tool is listed twice.", denied, **blank),
        delegate("The operator's key is padded.", "NOT_OPERATOR", **padded),
    ]
    malformed = [
        delegate("`ttl_seconds` is `true`.", bad, ttl_seconds=True, operator_key=key),
        delegate('`ttl_seconds` is `"40"`.', bad, ttl_seconds="40", operator_key=key),
        delegate("`ttl_seconds` is 40.5.", bad, ttl_seconds=40.5, operator_key=key),
        delegate("A value in `scope` is a number.", bad, scope={"customer_id": 1}, **minting),
        *without("delegate_capability", {**who, "scope": record, "ttl_seconds": 60}),
        *without("invoke_tool", read),
        invoke("`arguments` is `null`.", bad, **read | {"arguments": None, "tool": WRITE}),
        invoke("The token is a number.", bad, token=7, tool=READ, arguments=other),
    ]
    malformed = [replace(step, is_malformed=True) for step in malformed]
    again = (replace(x, case=f"{x.case} It is sent again.") for x in (*repeated, malformed[-1]))
    return [*repeated, *refusals, *malformed, *again]


def _invoke(token: str, *rest: Any) -> Reply:
    return refused(token) if token in NEXT_STEP else shipped.invoke(token, *rest)


def _delegate(terms: Terms, parent: str, *rest: Any) -> Reply:
    return refused(parent) if parent in NEXT_STEP else shipped.delegate(terms, parent, *rest)


class Witness(Gateway):
    """Remembers every request that reached it, with its reply."""

    def __init__(self, cast: Cast) -> None:
        parts = Parts(invoke=_invoke, delegate=_delegate, audit=self._note)
        super().__init__(parts, cast.keys, cast.records(), lambda: cast.now)
        self.heard: list[tuple[Request, Reply]] = []
        self.unfit: list[tuple[str, object]] = []  # the calls that were reported as malformed

    def _note(self, log: object, request: Request, caller: Claims, reply: Reply, now: int) -> None:
        self.heard.append((request, reply))
        shipped.audit(log, request, caller, reply, now)

    def malformed(self, action: str, arguments: dict[str, object]) -> Reply:
        self.unfit.append((action, arguments))
        return super().malformed(action, arguments)

    def audit_log(self) -> Reply:
        self.heard.append((Request("get_audit_log", {}), reply := super().audit_log()))
        # Entries that a check has added have no action. They are too large to send twice.
        self.log.entries = [entry for entry in self.log.entries if entry.action]
        return reply

    def demo(self) -> Reply:
        self.heard.append((Request("run_delegation_demo", {}), reply := Gateway().demo()))
        return reply


def _gist(request: Request) -> Gist:
    """Returns the request with its default arguments, which a server may write out."""
    return request.action, DEFAULTS | request.arguments


def _differences(sent: dict[str, Any], got: dict[str, Any], inside: str = "") -> Iterator[str]:
    """Describes each argument that the gateway did not get as it was sent.

    >>> list(_differences({"scope": {"field": ""}}, {"scope": {}}))
    ["For `scope['field']`, the client sent `''`, and the gateway got nothing"]
    """
    for name in sent | got:
        path = f"{inside}[{brief(name)}]" if inside else name
        if isinstance(sent.get(name), dict) and isinstance(got.get(name), dict):
            yield from _differences(sent[name], got[name], path)
        elif name not in sent or name not in got or sent[name] != got[name]:
            before, after = (f"`{brief(x[name])}`" if name in x else "nothing" for x in (sent, got))
            yield f"For `{path}`, the client sent {before}, and the gateway got {after}"


@dataclass(frozen=True)
class Visit:
    """One connection to the learner's server."""

    steps: list[Step]
    transcript: Transcript
    gateway: Witness

    def tool(self, name: str) -> Listing:
        listed = f"the tools are {brief(list(self.transcript.tools))}"
        require(name in self.transcript.tools, f"a tool named `{name}`", listed)
        return self.transcript.tools[name]

    def response(self, step: Step) -> Response:
        responses, number = self.transcript.responses, self.steps.index(step)
        require(number < len(responses), "a response", "none")
        return responses[number]

    def replies(self, step: Step) -> list[Reply]:
        """Returns the gateway's replies to this step. Equal steps take their replies in turn."""
        sent, equal = _gist(step.request), [x for x in self.steps if x.request == step.request]
        replies = [reply for gist, reply in self._heard if gist == sent]
        return replies[equal.index(step) :: len(equal)]

    def is_unfit(self, step: Step) -> bool:
        """Returns whether the server reported this step as malformed."""
        return (step.request.action, step.request.arguments) in self.gateway.unfit

    def changes(self, step: Step) -> list[str]:
        """Describes how a step that never arrived differs from the most similar stray call."""
        if self.replies(step):
            return []
        action, sent = _gist(step.request)
        found = ([*_differences(sent, got)] for other, got in self._strays if other == action)
        return min(found, key=len, default=[])

    @functools.cached_property
    def _heard(self) -> list[tuple[Gist, Reply]]:
        return [(_gist(request), reply) for request, reply in self.gateway.heard]

    @functools.cached_property
    def _strays(self) -> list[Gist]:
        """The calls that the gateway got, but that the client did not send."""
        strays = [gist for gist, _ in self._heard]
        for step in self.steps:
            for _ in range(step.copies):
                if (sent := _gist(step.request)) in strays:
                    strays.remove(sent)
        return strays


def _told(response: Response) -> str:
    crash = f", after the server raised {response.crash[:200]}" if response.crash else ""
    return f"the client got {brief(response.text)}{crash}"


def _arrival(step: Step, visit: Visit) -> str:
    """Says what the gateway got of this step."""
    if changes := visit.changes(step):
        return ". ".join(["the gateway got a different call", *changes[:3]])
    times = counted(len(visit.replies(step)), "time")
    return f"the gateway got that call {times}, and {_told(visit.response(step))}"


def _forwards(step: Step, visit: Visit) -> None:
    visit.tool(step.request.action)
    times = "once" if step.copies == 1 else "twice"
    expected = f"the gateway gets the call {times}, with every argument as sent"
    require(len(visit.replies(step)) == step.copies, expected, _arrival(step, visit))


def _touches_only(cast: Cast, visit: Visit) -> None:
    for touch in visit.gateway.records.touched:
        inside = touch.arguments["customer_id"] == cast.own
        require(
            inside, f"only customer {cast.own} is read or written", str(touch), TOUCHES_A_RECORD
        )


def _described(name: str, visit: Visit) -> None:
    tool = visit.tool(name)
    expected = "a description that says what the tool does, then a sentence that begins with “Use”"
    require(listings.says_when(tool), expected, brief(tool.description))


def _no_example(name: str, visit: Visit) -> None:
    found = listings.example_in(visit.tool(name))
    require(not found, "no example", f"its listing has `{found}`")


def _hinted(name: str, visit: Visit) -> None:
    hints = visit.tool(name).hints
    for hint, truth in zip(HINT_NAMES, HINTS[name], strict=False):
        yours = f"`{hint}={brief(hints[hint])}`" if hint in hints else "it is not set"
        require(hints.get(hint) is truth, f"`{hint}={truth}`", yours)


def _has_output_schema(name: str, visit: Visit) -> None:
    listed = listings.part(visit.tool(name).output_schema, "properties")
    wanted = [field.name for field in fields(Reply)]
    yours = f"a schema with {brief(list(listed))}" if listed else "no schema with fields"
    require(listed.keys() >= set(wanted), f"an output schema with {wanted}", yours)


def _limited(name: str, argument: str, visit: Visit) -> None:
    declared, due = listings.limits(visit.tool(name), argument), LIMITS[name, argument]
    same = all(declared.get(limit) == value for limit, value in due.items())
    require(same, str(due), brief(declared) if declared else "no limit is declared")


def _has_no_other_limit(visit: Visit) -> None:
    for step in visit.steps:
        if not step.is_malformed and visit.is_unfit(step):
            action, arguments = step.request.action, step.request.arguments
            limits = ", ".join(listings.other_limits(visit.tool(action))[:3])
            cause = f"It declares {limits}" if limits else "Check the types and the limits"
            failure = Broken("the schema accepts it", f"the schema refuses it. {cause}")
            sent = ", ".join(f"{name}={brief(value)}" for name, value in arguments.items())
            failure.detail = f"The call is `{action}({sent})`."
            raise failure


def _in_both_forms(response: Response) -> None:
    require(isinstance(response.structured, dict), "structured content", f"none: {_told(response)}")
    try:
        same = json.loads(response.text) == response.structured
    except (ValueError, RecursionError):
        same = False
    require(same, "the structured content again, as JSON text", _told(response))


def _delivers(step: Step, visit: Visit) -> None:
    if visit.is_unfit(step) or visit.changes(step):  # `limits` or `forwards` reports that.
        return
    response = visit.response(step)
    require(not response.is_error, "no error", f"`is_error` is set, and {_told(response)}")
    _in_both_forms(response)
    reason = response.field("denial_reason")
    require(not reason, "no `denial_reason`", brief(reason))
    for reply in visit.replies(step)[:1]:
        for name in ("allowed", "result"):
            got = response.field(name)
            require(got == asdict(reply)[name], f"the gateway's `{name}`, unchanged", brief(got))


def _recoverable(step: Step, visit: Visit) -> None:
    if visit.changes(step):  # The rule `forwards` reports that.
        return
    response = visit.response(step)
    reason = "INVALID_ARGUMENT" if visit.is_unfit(step) else step.reason
    _in_both_forms(response)
    require(response.is_error, "`is_error=True`", "`is_error=False`, which means success")
    for name, value in (("allowed", False), ("denial_reason", reason)):
        require(
            response.field(name) == value, f"`{name}` is {value!r}", brief(response.field(name))
        )
    advice = response.field("next_step")
    require(isinstance(advice, str) and advice.strip(), "a `next_step`", brief(advice))


def _turned_away(step: Step, visit: Visit) -> None:
    response = visit.response(step)
    if step.reason not in response.text:
        raise Broken(f"refused with {step.reason}", _told(response))
    told = [x for x, reply in visit.gateway.heard if reply.denial_reason == step.reason]
    hidden = [HIDES_A_CALL] * (len(told) < sum(x.reason == step.reason for x in visit.steps))
    count, expected = len(visit.replies(step)), "the gateway is told once, of every argument"
    require(count == 1, expected, _arrival(step, visit), *hidden)


def _forwards_each(first: int, visit: Visit) -> None:
    for step in visit.steps[first:]:
        try:
            _forwards(step, visit)
        except Broken as failure:
            failure.detail = f"`{step.request.action}`: {step.case}"
            raise


def visit_checks(
    cast: Cast,
    more: Callable[[Answers, Witness], list[Step]] | None = None,
    opening: Sequence[Step] = (),
) -> list[Check]:
    """Returns the checks. They share one connection, because a server is slow to build.

    `more` may prepare the gateway, and returns further calls that the server must pass on.
    The calls in `opening` come before all the others.
    """
    steps = [*opening, *script(cast)]

    @once_per_run
    def visit(answers: Answers) -> Visit:
        # Inside a server, an unwritten `as_result` would look like any other crash.
        answers.call("as_result", Reply(True, {}), returns=object)
        gateway = Witness(cast)
        whole = [*steps, *(more(answers, gateway) if more else ())]
        transcript = answers.call(
            "converse", gateway, [x.request for x in whole], returns=Transcript
        )
        return Visit(whole, transcript, gateway)

    def check(rule: str, case: str, judge: Callable[..., None], *about: object) -> Check:
        return Check(f"publish.{rule}", case, lambda answers: judge(*about, visit(answers)))

    def each_tool(rule: str, judge: Callable[..., None]) -> list[Check]:
        return [check(rule, f"The client lists `{name}`.", judge, name) for name in HINTS]

    def each_step(rule: str, judge: Callable[..., None], some: list[Step]) -> list[Check]:
        return [check(rule, f"`{s.request.action}`: {s.case}", judge, s) for s in some]

    malformed = [step for step in steps if step.is_malformed]
    formed = [step for step in steps if step not in malformed]
    further = check("forwards", "The client makes further calls.", _forwards_each, len(steps))
    return [
        *each_step("forwards", _forwards, formed),
        check("forwards", f"The token is for customer {cast.own}.", _touches_only, cast),
        *([further] if more else ()),
        *each_tool("descriptions", _described),
        *each_tool("examples", _no_example),
        *each_tool("hints", _hinted),
        *each_tool("outputs", _has_output_schema),
        *each_step("outputs", _delivers, [step for step in formed if not step.reason]),
        *each_step("errors", _recoverable, [step for step in formed if step.reason]),
        *(check("limits", f"The argument `{b}` of `{a}`.", _limited, a, b) for a, b in LIMITS),
        check("limits", "A call breaks none of the three limits.", _has_no_other_limit),
        *each_step("malformed", _turned_away, malformed),
    ]


VISIBLE = visit_checks(STORY)
