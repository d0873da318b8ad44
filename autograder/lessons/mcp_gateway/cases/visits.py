"""Ordinary calls to the learner's server, which vary the tools, the proof and the reply."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from autograder.lessons.mcp_gateway.cases import tailored
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from course.checking.answers import Answers
from course.customers.checks.cast import Cast
from course.customers.checks.publishing import Step, Witness
from course.customers.records import MAX_TTL, READ, TOOLS, WRITE, Doubled, Request

INVOKE, DELEGATE, BAD = "invoke_tool", "delegate_capability", "INVALID_ARGUMENT"


def _steps(cast: Cast) -> Iterator[Step]:
    token, key = cast.token(tools=TOOLS, may_delegate=True), cast.keys.operator
    own, log = {"customer_id": cast.own}, Step("It asks for the log.", Request("get_audit_log", {}))
    ask = {"worker": cast.worker, "tools": [READ], "scope": own, "ttl_seconds": 30}
    read = {"token": token, "tool": READ, "arguments": own | {"field": "email"}}
    write = {"token": token, "tool": WRITE, "arguments": cast.write(cast.own) | {"value": ""}}

    def step(action: str, sent: Mapping[str, object], reason: str = "") -> Step:
        names = {token: "a valid token", key: "the operator's key"}
        shown = {name: names.get(str(x), x) for name, x in sent.items()}
        return Step(f"It sends `{shown}`.", Request(action, {**sent}), reason)

    def malformed(action: str, sent: Mapping[str, object]) -> Step:
        return replace(step(action, sent, BAD), is_malformed=True)

    # The log is read after each kind of call, and one record is read before and after a write.
    yield from (log, malformed(INVOKE, {}), log, step(INVOKE, read), log)
    yield from (step(DELEGATE, {**ask, "operator_key": key}), log)
    yield from (step(INVOKE, x) for x in (write, write, read))
    for reason in ("TOOL_NOT_IN_SCOPE", "TOKEN_EXPIRED"):
        yield from (step(INVOKE, {**x, "token": reason}, reason) for x in (write, write, read))
    yield from (log, malformed(DELEGATE, {}))
    yield malformed(INVOKE, {"token": token, "tool": READ, **own})
    yield malformed(INVOKE, {**read, "tool": "delete_customer_record"})
    yield malformed(
        DELEGATE, {**ask, "ttl_seconds": MAX_TTL + 1, "parent_token": token, "note": ""}
    )
    wishes = itertools.cycle(itertools.product((False, True), ([WRITE], [READ], [WRITE, READ])))
    scopes = itertools.cycle((own, {}, own | {"field": "plan"}, own, {"field": "plan"}))
    for reason in ("", "", "", "TOKEN_EXPIRED", "WIDER_THAN_PARENT", "INVALID_TOKEN"):
        for proof, (flag, tools) in zip(({}, {"operator_key": key}), wishes, strict=False):
            terms = {**ask, "tools": tools, "scope": next(scopes), "may_delegate": flag}
            yield step(DELEGATE, {**terms, **proof, "parent_token": reason or token}, reason)


def _doubled(cast: Cast) -> list[Step]:
    """Returns calls that a server could merge, since an equal call is running at the same time."""
    token, own = cast.token(tools=TOOLS, id="twice", may_delegate=True), {"customer_id": cast.own}
    ask = {"worker": "twin", "tools": [READ], "scope": own, "ttl_seconds": 30}
    requests = (
        Doubled(INVOKE, {"token": token, "tool": READ, "arguments": own}),
        Doubled(INVOKE, {"token": token, "tool": WRITE, "arguments": cast.write(cast.own)}),
        Doubled(DELEGATE, {**ask, "parent_token": token}),
    )
    return [Step("The client sends two equal calls at the same time.", x) for x in requests]


def closing(answers: Answers, gateway: Witness) -> list[Step]:
    """Returns the last calls of a visit. Each must reach the gateway."""
    return [*_doubled(new_cast("visit")), *tailored.calls(answers, gateway)]


def opening(cast: Cast) -> list[Step]:
    """Returns the first calls of a visit, during which the log is still short."""
    numbered = enumerate(_steps(cast), start=1)
    return [replace(x, case=f"This is the client's call {n}. {x.case}") for n, x in numbered]
