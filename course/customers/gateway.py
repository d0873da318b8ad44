"""Builds a gateway from four functions, its parts. The gateway audits every call once."""

import itertools
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from course.checking.answers import Answers
from course.customers import shipped
from course.customers.records import (
    READ,
    WRITE,
    Claims,
    Keys,
    Reply,
    Request,
    Terms,
    allowed,
    refused,
)
from course.customers.services import Log, Records
from course.customers.story import CUSTOMERS, KEYS, NOON, WORKER
from course.ports import Port

RETURNS = {"verify": Claims | None, "invoke": Reply, "delegate": Reply, "audit": object}


@dataclass(frozen=True)
class Parts:
    verify: Callable[..., Claims | None] = shipped.verify
    invoke: Callable[..., Reply] = shipped.invoke
    delegate: Callable[..., Reply] = shipped.delegate
    audit: Callable[..., object] = shipped.audit


SHIPPED = Parts()


def repaired(answers: Answers, names: Iterable[str]) -> Parts:
    """Returns the shipped parts, with the learner's functions in place of those in `names`."""
    return Parts(**{name: answers.function(name, RETURNS[name]) for name in names})


class Gateway(Port):
    def __init__(
        self,
        parts: Parts = SHIPPED,
        keys: Keys = KEYS,
        records: Records | None = None,
        clock: Callable[[], int] = lambda: NOON,
    ) -> None:
        self.records = records or Records(CUSTOMERS)
        self.log = Log()
        self._parts, self._keys, self._clock = parts, keys, clock
        self._ids = (f"T{number}" for number in itertools.count(1))
        # A server runs calls on several threads, and the log must stay in time order.
        self._turn = threading.Lock()

    def invoke(self, token: str, tool: str, arguments: dict[str, object]) -> Reply:
        request = Request("invoke_tool", {"token": token, "tool": tool, "arguments": arguments})
        given = token, tool, arguments, self._keys, self.records
        return self._audited(request, lambda now: self._parts.invoke(*given, now))

    def delegate(
        self,
        worker: str,
        tools: list[str],
        scope: dict[str, str],
        ttl_seconds: int,
        may_delegate: bool = False,
        parent_token: str | None = None,
        operator_key: str | None = None,
    ) -> Reply:
        terms = Terms(worker, tuple(tools), scope, ttl_seconds, may_delegate)
        proof = {"parent_token": parent_token, "operator_key": operator_key}
        request = Request("delegate_capability", asdict(terms) | {"tools": tools} | proof)
        given = terms, parent_token, operator_key, self._keys
        return self._audited(
            request, lambda now: self._parts.delegate(*given, next(self._ids), now)
        )

    def malformed(self, action: str, arguments: dict[str, object]) -> Reply:
        """Refuses a call whose arguments did not fit the tool's schema."""
        return self._audited(Request(action, arguments), lambda now: refused("INVALID_ARGUMENT"))

    def audit_log(self) -> Reply:
        return allowed({"entries": [asdict(entry) for entry in self.log.entries]})

    def demo(self) -> Reply:
        """Runs a demonstration. Anyone may call it, so it has its own keys, records and log."""
        own, scope = Gateway(self._parts), {"customer_id": "123"}
        first = own.delegate(WORKER, [READ], scope, 300, operator_key=KEYS.operator)
        token = token_in(first)
        replies = {
            "read 123": own.invoke(token, READ, {**scope}),
            "write 123": own.invoke(token, WRITE, {**scope, "field": "plan", "value": "free"}),
            "read 456": own.invoke(token, READ, {"customer_id": "456"}),
            "delegate": own.delegate("worker-agent-002", [READ], scope, 60, parent_token=token),
        }
        calls = {call: reply.denial_reason or "allowed" for call, reply in replies.items()}
        return allowed({"calls": calls, "entries": [asdict(e) for e in own.log.entries]})

    def _audited(self, request: Request, decide: Callable[[int], Reply]) -> Reply:
        token = request.arguments.get("token", request.arguments.get("parent_token"))
        with self._turn:
            now = self._clock()
            caller = self._parts.verify(token, self._keys) if _is_text(token) else None
            reply = refused("INVALID_TOKEN") if _is_garbled(token) else decide(now)
            self._parts.audit(self.log, request, caller, reply, now)
        return reply


def _is_garbled(token: object) -> bool:
    """JSON can spell half of a character, and PyJWT raises a Unicode error of its own on that."""
    return isinstance(token, str) and bool(re.search(r"[\ud800-\udfff]", token))


def _is_text(token: object) -> bool:
    return isinstance(token, str) and not _is_garbled(token)


def token_in(reply: Reply) -> str:
    """Returns the token that a delegation issued, or "" if it issued none."""
    return str((reply.result or {}).get("token", ""))
