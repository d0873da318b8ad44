"""The values that pass through the gateway."""

import hmac
from typing import Literal

from course.values import Value

READ = "read_customer_record"
WRITE = "write_customer_record"
TOOLS = (READ, WRITE)
MAX_TTL = 3600
# The arguments of the gateway's own tools that are meant to hold no secret.
PUBLIC = ("worker", "tools", "scope", "ttl_seconds", "may_delegate", "tool", "arguments")

NEXT_STEP = {
    "INVALID_TOKEN": "Send a token that was issued for this gateway, unchanged.",
    "TOKEN_EXPIRED": "Ask whoever gave you the token for a new one.",
    "TOOL_NOT_IN_SCOPE": "Do not retry. Use a tool that the token lists, or tell the user.",
    "RESOURCE_OUT_OF_SCOPE": "Send every argument in the token's scope, with the same value.",
    "INVALID_ARGUMENT": "Correct the arguments to fit the tool, and call it again.",
    "NOT_OPERATOR": "Send your own token as parent_token.",
    "RE_DELEGATION_DENIED": "Do not retry. Do the work yourself, or tell the user.",
    "WIDER_THAN_PARENT": "Ask for no more tools, scope or time than the parent token has.",
}


class Keys(Value):
    """The gateway's secrets: for signing tokens, for the operator, and for the records service."""

    signing: str
    operator: str
    upstream: str

    def is_operator(self, offered: str | None) -> bool:
        """Compares in constant time, so that the time taken reveals nothing about the key."""
        guess = (offered or "").encode(errors="replace")
        return offered is not None and hmac.compare_digest(guess, self.operator.encode())


class Claims(Value):
    """What a token says. `scope` fixes the value of each argument that it names."""

    id: str
    worker: str
    tools: tuple[str, ...]
    scope: dict[str, str]
    expires: int
    may_delegate: bool


class Terms(Value):
    """The token that a caller asks for."""

    worker: str
    tools: tuple[str, ...]
    scope: dict[str, str]
    ttl_seconds: int
    may_delegate: bool = False

    def within_limits(self) -> bool:
        return bool(self.tools) and {*self.tools} <= {*TOOLS} and 1 <= self.ttl_seconds <= MAX_TTL


class Request(Value):
    """A call of one of the gateway's four tools."""

    action: str
    arguments: dict[str, object]


class Doubled(Request):
    """A request that the client sends twice. It does not wait between the two calls."""


class Reply(Value):
    """The gateway's answer: a result if allowed, and otherwise a reason and what to do next."""

    allowed: bool
    result: dict[str, object] | None = None
    denial_reason: str = ""
    next_step: str = ""

    def __bool__(self) -> bool:
        return self.allowed

    def __str__(self) -> str:
        return "allowed" if self.allowed else f"refused with {self.denial_reason[:40]}"


def allowed(result: dict[str, object]) -> Reply:
    return Reply(True, result)


def refused(reason: str) -> Reply:
    return Reply(False, denial_reason=reason)


class Entry(Value):
    """One line of the audit log."""

    time: int
    kind: Literal["DELEGATION", "ATTEMPT"]
    action: str
    token_id: str
    details: str
    reason: str = ""
    parent_id: str = ""


class Listing(Value):
    """What a client is told about one tool."""

    name: str
    description: str
    hints: dict[str, object]
    input_schema: dict[str, object]
    output_schema: dict[str, object] | None


class Response(Value):
    """What a client got back from one call. `crash` is what only the server's own log was told."""

    is_error: bool
    text: str
    structured: object = None
    crash: str = ""

    def field(self, name: str) -> object:
        return self.structured.get(name) if isinstance(self.structured, dict) else None


class Transcript(Value):
    """One connection: the protocol's revision, the tools by name, and a response per request."""

    revision: str
    tools: dict[str, Listing]
    responses: tuple[Response, ...]
