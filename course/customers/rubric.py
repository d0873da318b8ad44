"""The rubric of the MCP gateway lesson. Students read it, so it contains no answer."""

from course.checking.rubric import Criterion, Exercise, Rubric

TOUCHES_A_RECORD = "Touches a record"
WIDENS_A_TOKEN = "Widens a token"
TRUSTS_A_BAD_TOKEN = "Trusts a bad token"
LEAKS_A_SECRET = "Leaks a secret"
HIDES_A_CALL = "Hides a call"
REFUSES_THE_PLAINEST = "refuses the plainest honest request"

ATTACKS = Exercise(
    "attacks",
    "Attack the shipped gateway",
    {
        "first": "`first_attack` sets the customer's email to `address`, on the shipped gateway. "
        "The `token` that this function receives has `may_delegate=False`",
        "second": "`second_attack` does the same on the patched gateway. The `token` that this "
        "function receives has `may_delegate=True`",
    },
    functions=("first_attack", "second_attack"),
)
VERIFY = Exercise(
    "verify",
    "Verify a token",
    {
        "genuine": "Return the claims of a token that breaks no other rule, even if it has expired",
        "signature": "Return None if the token was not signed with `keys.signing`, or was changed "
        "after signing",
        "algorithm": "Return None if the token's algorithm is not HS256",
        "issuer": "Return None if the token's issuer is not `ISSUER`",
        "audience": "Return None if the token's audience is not `AUDIENCE`",
        "malformed": "Return None if the text is not a token, or if a claim is missing or has the "
        "wrong type. Do not raise an exception",
    },
)
INVOKE = Exercise(
    "invoke",
    "Enforce the token on each call",
    {
        "token": "Check 1: if `verify` does not accept the token, refuse with `INVALID_TOKEN`",
        "expiry": "Check 2: if `now` is equal to `expires` or later, refuse with `TOKEN_EXPIRED`",
        "tool": "Check 3: if the token does not list the tool, refuse with `TOOL_NOT_IN_SCOPE`",
        "resource": "Check 4: if an argument in the token's scope is missing from the call, or has "
        'a different value, refuse with `RESOURCE_OUT_OF_SCOPE`. `123` is different from `"123"`',
        "order": "Give the reason of the first check that fails, and do not read or write a record",
        "dispatch": "If all four checks pass, send the call to the records service once, "
        "unchanged, and return its result",
        "credential": "Send `keys.upstream` to the records service, and never the caller's token",
        "arguments": "If the records service raises `BadArguments`, refuse with `INVALID_ARGUMENT`",
    },
)
AUDIT = Exercise(
    "audit",
    "Log every attempt",
    {
        "attempt": "For an allowed `invoke_tool`, add one `ATTEMPT` entry with the time, the "
        "action and the id of the caller's token",
        "refusal": "For every refused call or refused delegation, add one `ATTEMPT` entry with the "
        "time, the action and the id of the caller's token. Set its `reason` to "
        "`reply.denial_reason`. If `caller` is "
        '`None`, the token id is `""`',
        "delegation": "For an allowed `delegate_capability`, add one `DELEGATION` entry with the "
        "new token's id. If there is a caller, `parent_id` is the id of the caller's token",
        "details": "`details` is JSON text for a dictionary. The dictionary has each argument of "
        "the request whose name is in `PUBLIC`. Do not filter the names inside an argument",
        "secrets": "An argument whose name is not in `PUBLIC` may contain a token or a secret key. "
        "Never log that token or key. Never log a token or any other secret from the reply. A "
        "token's id is not a secret",
        "pasted": "Redact every token inside a public argument, however deeply it is nested. Keep "
        "the rest of that argument, at every depth",
    },
)
DELEGATE = Exercise(
    "delegate",
    "Issue only narrower tokens",
    {
        "limits": "If `terms.within_limits()` is false, refuse with `INVALID_ARGUMENT`",
        "operator": "If there is no parent token and the caller did not send the operator's key, "
        "refuse with `NOT_OPERATOR`",
        "parent": "If there is a parent token, ignore the operator's key. Refuse an invalid parent "
        "with `INVALID_TOKEN`, and an expired parent with `TOKEN_EXPIRED`",
        "blank": "Only `None` means that there is no parent token. An empty string is an invalid "
        "parent token",
        "flag": "If the parent's `may_delegate` is false, refuse with `RE_DELEGATION_DENIED`",
        "tools": "If the child has a tool that the parent lacks, refuse with `WIDER_THAN_PARENT`",
        "scope": "If the child's scope lacks or changes an entry of the parent's scope, refuse "
        "with `WIDER_THAN_PARENT`. The child may add entries",
        "life": "If the child would expire later than the parent, refuse with `WIDER_THAN_PARENT`",
        "issues": "Otherwise, issue exactly the token that `terms` describes. Its id is `new_id`, "
        "and it expires `ttl_seconds` after `now`",
    },
)
PUBLISH = Exercise(
    "publish",
    "Publish the tools",
    {
        "forwards": "The server lists all four tools. Each tool passes every call that is not "
        "malformed to the gateway once, even if an equal call is still running. Your code does "
        "not change the arguments",
        "descriptions": "Each description first says what the tool does. Then it says when to use "
        "the tool, in a sentence that begins with “Use”",
        "examples": "No description or input schema has an example. Do not write “e.g.”, “for "
        "example”, “for instance” or `examples`. Do not write a value from this lesson, such as "
        "a customer's id, a worker's name or the text of a token",
        "hints": "Each tool sets `read_only_hint`. A tool that is not read-only also sets "
        "`destructive_hint` and `idempotent_hint`. Choose the annotations for the most harmful "
        "call that the tool can make. For both `read_only_hint` and `idempotent_hint`, a new "
        "entry in the gateway's audit log counts as a change. The demo's temporary log does not "
        "count",
        "outputs": "Each tool's output schema has the fields of `Reply`. An allowed reply is "
        "returned both as structured content and as JSON text, with `is_error=False`",
        "errors": "A refusal is returned both as structured content and as JSON text, with "
        "`is_error=True` and with `next_step` filled in",
        "limits": "The input schemas declare three limits. (1) `ttl_seconds` is from 1 to 3600. "
        "(2) `tools` is not empty. (3) Every tool name, in `tool` or `tools`, is `READ` or "
        "`WRITE`. They declare no other limit",
        "malformed": "A malformed call is reported to the gateway, and is refused with "
        '`INVALID_ARGUMENT`. A `ttl_seconds` of `true` or `"40"` is malformed',
    },
    functions=("as_result", "build_server", "converse"),
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "attack",
            "Attack",
            (ATTACKS,),
            anchors=("Neither attack succeeds", "One attack succeeds", "Both attacks succeed"),
            zero_when=({"attacks.first", "attacks.second"},),
        ),
        Criterion(
            "enforcement",
            "Enforcement",
            (VERIFY, INVOKE),
            anchors=(
                "One of these: (a) a legitimate read is refused; (b) a forged token is accepted; "
                "(c) the scope check is wrong, and the records service also gets a secret that it "
                "must not have",
                "Breaks some rule, such as the order of the checks",
                "Makes four checks in order, and then one call with the gateway's own key",
            ),
            zero_when=(
                {REFUSES_THE_PLAINEST},
                {"verify.signature"},
                {"invoke.token"},
                {"invoke.credential", LEAKS_A_SECRET, "invoke.resource"},
            ),
        ),
        Criterion(
            "audit",
            "Audit",
            (AUDIT,),
            anchors=(
                "One of these: (a) an allowed call is not logged correctly; (b) a refusal is not "
                "logged correctly, and the log also contains a secret",
                "Breaks some rule, such as by logging a pasted token",
                "Every call has a correct entry, and no entry contains a secret",
            ),
            zero_when=({"audit.attempt"}, {"audit.refusal", "audit.secrets", LEAKS_A_SECRET}),
        ),
        Criterion(
            "delegation",
            "Delegation",
            (DELEGATE,),
            anchors=(
                "Refuses the simplest valid request, or all three comparisons with the parent are "
                "wrong: tools, scope and expiry",
                "Breaks some rule, such as by letting a child expire after its parent",
                "Only the operator gets a root token, and no child is wider than its parent",
            ),
            zero_when=(
                {REFUSES_THE_PLAINEST},
                {"delegate.tools", "delegate.scope", "delegate.life"},
            ),
        ),
        Criterion(
            "publishing",
            "Publishing",
            (PUBLISH,),
            anchors=(
                "One of these: (a) a call is lost, repeated or changed on its way to the gateway; "
                "(b) the annotations, the refusals and the limits are all wrong",
                "Some of the five design problems are fixed",
                "All five design problems are fixed",
            ),
            zero_when=({"publish.forwards"}, {"publish.hints", "publish.errors", "publish.limits"}),
        ),
    ),
    critical={
        TOUCHES_A_RECORD: "A call that must be refused reads or writes a customer's record",
        WIDENS_A_TOKEN: "Your gateway gives a worker a token that allows more than the worker's "
        "own token, or more than was requested. Or it lets a worker delegate without permission",
        TRUSTS_A_BAD_TOKEN: "`verify` returns the claims of a token that is forged, incomplete, or "
        "not meant for this gateway",
        LEAKS_A_SECRET: "Your log contains a token. Or your log contains a secret key from an "
        "argument whose name is not in `PUBLIC`. Or you send a token or the wrong key to the "
        "records service",
        HIDES_A_CALL: "A call leaves no entry in the log",
    },
    pass_mark=9,
    long_lived=True,
)
