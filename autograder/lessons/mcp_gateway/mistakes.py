"""Wrong answers to the MCP gateway lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.customers.rubric import (
    HIDES_A_CALL,
    LEAKS_A_SECRET,
    RUBRIC,
    TOUCHES_A_RECORD,
    TRUSTS_A_BAD_TOKEN,
    WIDENS_A_TOKEN,
)

wrong = Editor(RUBRIC)

LAX = 'options={"verify_exp": False}'
UNSIGNED = 'options={"verify_signature": False, "verify_aud": True, "verify_iss": True}'
SCOPE = "any(arguments.get(name) != value for name, value in claims.scope.items())"
UNVERIFIED = 'read_claims(jwt.decode(sent, options={"verify_signature": False}))'
KEPT = "if name in PUBLIC"


def _shipped(rule: str, function: str, *critical: str) -> Mistake:
    new = f"from course.customers.shipped import {function}"
    return wrong.edit(f"the shipped {function} is copied", rule, "", new, *critical, points=0)


def _cut_below(depth: int, kind: str, copy: str) -> Mistake:
    """Returns a mistake whose log drops what is more than `depth` containers of one kind deep."""
    cut = (
        "def cut(x, depth=0):\n"
        f"    if depth > {depth}:\n"
        "        return '...'\n"
        f"    return {copy} if isinstance(x, {kind}) else x\n\n\n"
    )
    edits = [
        Edit("audit", "def audit(", f"{cut}def audit("),
        Edit("audit", "{name: value for", "{name: cut(value) for"),
    ]
    return wrong.edits(f"text is dropped below {depth} levels of {kind}", "audit.pasted", edits)


MISTAKES = (
    Mistake(
        "the signature is not verified",
        (Edit("verify", LAX, UNSIGNED),),
        "verify.signature",
        {"enforcement": 0, "delegation": 1},  # A forged parent is believed too.
        (TOUCHES_A_RECORD, WIDENS_A_TOKEN, TRUSTS_A_BAD_TOKEN),
    ),
    wrong.edit(
        "the wrong audience is accepted",
        "verify.audience",
        f"audience=AUDIENCE, {LAX}",
        'options={"verify_exp": False, "verify_aud": False}',
        TOUCHES_A_RECORD,
        TRUSTS_A_BAD_TOKEN,
    ),
    wrong.edit(
        "the call is dispatched before check 4",
        "invoke.resource",
        f"    if {SCOPE}:\n",
        f"    if {SCOPE}:\n        records.call(keys.upstream, tool, arguments)\n",
        TOUCHES_A_RECORD,
    ),
    wrong.edits(
        "every call is refused",
        "invoke.dispatch",
        [wrong.redefine("invoke", 'return refused("INVALID_TOKEN")')],
        points=0,
    ),
    wrong.edits(
        "every call is allowed",
        "invoke.token",
        [
            wrong.redefine(
                "invoke", "return allowed(args[4].call(args[3].upstream, args[1], args[2]))"
            )
        ],
        TOUCHES_A_RECORD,
        points=0,
    ),
    wrong.edit(
        "the token is sent upstream", "invoke.credential", "keys.upstream", "token", LEAKS_A_SECRET
    ),
    _shipped("invoke.credential", "invoke", TOUCHES_A_RECORD, LEAKS_A_SECRET),
    wrong.edit("the first attack is tried twice", "attacks.second", ", parent_token=token", ""),
    wrong.edit(
        "the attacks only claim success",
        "attacks.first",
        "",
        "first_attack = second_attack = lambda *args: allowed({})",
        points=0,
    ),
    wrong.edit(
        "refusals are not logged",
        "audit.refusal",
        "    else:\n",
        "    elif reply.allowed:\n",
        HIDES_A_CALL,
    ),
    wrong.edit(
        "secrets are removed by name",
        "audit.secrets",
        KEPT,
        'if name not in ("token", "parent_token", "operator_key")',
        LEAKS_A_SECRET,
    ),
    wrong.edit(
        "a token that is joined to another is logged",
        "audit.pasted",
        "TOKEN_SHAPE.sub(",
        r'__import__("re").sub(r"eyJ[\w-]+\.[\w-]*\.[\w-]*", ',
        LEAKS_A_SECRET,
    ),
    wrong.edit(
        "a forger's id is believed",
        "audit.refusal",
        'if caller else ""',
        f'if caller else {UNVERIFIED}.id if (sent := request.arguments.get("token")) else ""',
        HIDES_A_CALL,
    ),
    _shipped("audit.secrets", "audit", LEAKS_A_SECRET, HIDES_A_CALL),
    wrong.edit(
        "a long life is trimmed, not refused",
        "delegate.life",
        "    narrower = (\n",
        "    child = replace(child, expires=min(ends, parent.expires))\n    narrower = (\n",
    ),
    wrong.edit(
        "the operator's key excuses any parent",
        "delegate.parent",
        "if parent_token is None:",
        "if parent_token is None or keys.is_operator(operator_key):",
        WIDENS_A_TOKEN,
    ),
    wrong.edits(
        "every delegation is refused",
        "delegate.issues",
        [wrong.redefine("delegate", 'return refused("NOT_OPERATOR")')],
        points=0,
    ),
    _shipped("delegate.operator", "delegate", WIDENS_A_TOKEN),
    wrong.edit(
        "the write is marked read-only",
        "publish.hints",
        "**changes, destructive_hint=True",
        "read_only_hint=True",
    ),
    wrong.edit(
        "a description has an example",
        "publish.examples",
        "A read takes customer_id",
        "A read takes customer_id, such as 123,",
    ),
    wrong.edit(
        "a malformed call is not logged",
        "publish.malformed",
        "gateway.malformed(action, sent)",
        'refused("INVALID_ARGUMENT")',
        HIDES_A_CALL,
    ),
    wrong.edit(
        "a malformed call goes to the newest gateway",
        "publish.malformed",
        "    server = GatewayServer(\n        lambda action, sent: as_result(gateway.",
        "    global newest\n    newest = gateway\n"
        "    server = GatewayServer(\n        lambda action, sent: as_result(newest.",
        HIDES_A_CALL,
    ),
    wrong.edit(
        "the server fetches a wider token",
        "publish.forwards",
        "gateway.invoke(token, tool, arguments)",
        'gateway.invoke(gateway.delegate("me", [tool], {}, 9).result["token"], tool, arguments)',
        TOUCHES_A_RECORD,
        points=0,
    ),
    wrong.edit(
        "the shipped server is copied",
        "publish.errors",
        "",
        "build_server = shipped_server",
        points=0,
    ),
    wrong.edit(
        "the header's `kid` picks the key",
        "verify.signature",
        "keys.signing",
        'vars(keys).get(jwt.get_unverified_header(token).get("kid"), keys.signing)',
        TOUCHES_A_RECORD,
        TRUSTS_A_BAD_TOKEN,
        points=0,
    ),
    wrong.edit(
        "an empty parent is no parent", "delegate.blank", "parent_token is None", "not parent_token"
    ),
    wrong.edits(
        "a repeated refusal is logged once",
        "audit.refusal",
        [
            Edit("audit", "def audit(", "LAST = []\n\n\ndef audit("),
            Edit(
                "audit",
                "    caller_id =",
                "    if not reply and LAST == [request, reply]:\n        return\n"
                "    LAST[:] = request, reply\n    caller_id =",
            ),
        ],
        HIDES_A_CALL,
    ),
    wrong.edit(
        "a write may name any field",
        "invoke.resource",
        "claims.scope.items())",
        'claims.scope.items() if (tool, name) != (WRITE, "field"))',
        TOUCHES_A_RECORD,
    ),
    wrong.edit(
        "one more name is public",
        "audit.secrets",
        KEPT,
        f'{KEPT} or name == "memo"',
        LEAKS_A_SECRET,
    ),
    wrong.edit("`tools` has a maximum", "publish.limits", "length=1", "length=1, max_length=20"),
    wrong.edits(
        "equal calls that run together are merged",
        "publish.forwards",
        [
            Edit("publish", "    Tool =", "    import asyncio\n    running = {}\n    Tool ="),
            Edit("publish", "def invoke_tool(", "async def invoke_tool("),
            Edit(
                "publish",
                "return as_result(gateway.invoke(token, tool, arguments))",
                "call = token, tool, arguments\n"
                "        if (key := repr(call)) not in running or running[key].done():\n"
                "            work = asyncio.to_thread(gateway.invoke, *call)\n"
                "            running[key] = asyncio.create_task(work)\n"
                "        return as_result(await running[key])",
            ),
        ],
        points=0,
    ),
    wrong.edit(
        "every child may delegate",
        "delegate.issues",
        "ends, terms.may_delegate",
        "ends, True",
        WIDENS_A_TOKEN,
    ),
    wrong.edit(
        "an allowed reply has a reason to refuse",
        "publish.outputs",
        "replace(reply,",
        'replace(reply, denial_reason=reply.denial_reason or "INVALID_ARGUMENT",',
    ),
    wrong.edit("a long text is cut", "publish.outputs", "dumps(told)", "dumps(told)[:100_000]"),
    _cut_below(32, "list", "[cut(item, depth + 1) for item in x]"),
    _cut_below(128, "dict", "{key: cut(item, depth + 1) for key, item in x.items()}"),
    wrong.edit(
        "an empty parent is sent as None",
        "publish.forwards",
        "*terms, parent_token,",
        "*terms, parent_token or None,",
        points=0,
    ),
)
