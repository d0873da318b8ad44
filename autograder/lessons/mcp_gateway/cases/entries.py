"""Describes the calls that `audit` is told of. Every call needs its entry, so none is refused."""

import itertools
from collections.abc import Iterator, Sequence

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.variants import HUGE, MANY, SURROGATE, encoded, enormous, tangled, unlike
from autograder.lessons.walks import Step, Walker, walk
from course.checking.answers import Answers
from course.checking.cases import in_one_process
from course.checking.checks import Check
from course.checking.specs import ABSENT, Case, Changes, Scene, Spec
from course.customers.checks.auditing import audit_on, specs
from course.customers.checks.cast import Cast, token_of
from course.customers.records import NEXT_STEP, PUBLIC, TOOLS, WRITE, Request, refused
from course.customers.rubric import AUDIT, HIDES_A_CALL
from course.customers.services import Log
from course.stops import require

REPEATS = 130  # identical calls: more than a limit on repeated entries would let through
MALFORMED: Changes = {"reply": refused("INVALID_ARGUMENT"), "caller": None}


def _kinds(cast: Cast, spec: Spec, rule: str) -> Iterator[Case]:
    """Yields unusual refusals of the spec's call, and the allowed call, which is under `rule`."""
    yield spec.allowed("refusal", {**MALFORMED, "sent": {}, "now": 0})
    yield spec.allowed("refusal", {"reply": refused("TOKEN_EXPIRED"), "now": cast.now + 10**6})
    changes: list[Changes] = [
        {},
        {"now": cast.now + 1},
        *({"caller.id": name} for name in (tangled(cast.token_id), "")),
        {"caller.worker": "operator", "caller.may_delegate": True},
        {"sent.arguments": {"value": float("inf")}},  # JSON's `1e999`
        {"sent.token_id": "X1", "sent.time": 1, "sent.kind": "x", "sent.dry_run": True},
        {"sent.operator_key": cast.keys.operator},
        {"sent.tool": WRITE, "reply.result.token_id": "X1", "reply.result.token": "none"},
    ]
    yield from (spec.allowed(rule, x) for x in changes)


def _details(cast: Cast, spec: Spec) -> Iterator[Case]:
    large = (enormous(cast.worker)[0], [*range(HUGE)])
    personal = (cast.address, "4" * 16, "f" * 64)
    words = [tangled(cast.worker), *encoded(cast.worker), *personal, SURROGATE]
    odd = (f" {' '.join(words)} ", [2, 1, 2, None, 1.5], dict.fromkeys(("password", "email"), "x"))
    scalars = (None, False, 0, True, 1, "1", "")
    like_tokens_or_json = ("a.b.c", "eyJ", '["x"]', "{}")
    values: list[object] = [*scalars, [], {}, *like_tokens_or_json, *large, *odd]
    for value in values:
        sent = dict.fromkeys((*PUBLIC, "token", "note"), value)
        yield spec.allowed("details", {**MALFORMED, "sent": sent})
    for value in values:  # A loop of its own keeps `True` next to `1`, for a cache of one call.
        yield spec.allowed("details", {"sent.arguments": {"value": value, "token": "x"}})


def _secrets(cast: Cast, spec: Spec) -> Iterator[Case]:
    key = cast.keys.operator
    yield spec.allowed("secrets", {"reply.result.note": key}, "The result holds a key.")
    for name in ("token", "parent_token", "operator_key", "_meta", cast.worker):
        for changes in ({}, MALFORMED):
            yield spec.allowed("secrets", {**changes, f"sent.{name}": key}, f"`{name}` is a key.")
    plain = f"{cast.token_id}{cast.own}"  # Nothing shows that this key is a key.
    for value in (plain, [plain], {"scope": plain}):
        sent = dict.fromkeys(("auth", "note", "id", "reason", "customer_id", "field"), value)
        changes = {**MALFORMED, "sent": sent, "secrets": [plain]}
        yield spec.allowed("secrets", changes, f"A key is sent as `{value!r}`, under other names.")
    yield spec.allowed("secrets", {**MALFORMED, "sent": {cast.token(): 1}}, "A name is a token.")
    names = sorted({name for public in PUBLIC for name in unlike(public)} - {*PUBLIC})
    for some in (names, *(names[n::4] for n in range(4))):
        sent = dict.fromkeys(some, key)
        yield spec.allowed("secrets", {**MALFORMED, "sent": sent}, "Only misspelt names are sent.")


def _pasted(cast: Cast, spec: Spec) -> Iterator[Case]:
    token, kept = cast.token(id="another"), spec.valid.kept
    others = [cast.token(id=f"T{n}") for n in range(MANY)]
    deep: object = [token, kept]
    for _ in range(12):
        deep = [{kept: deep}]
    places = {
        "in a list": [kept, token],
        "as a dictionary's key": {token: kept},
        "between other tokens, in one text": f" {kept} ".join([*others, token, *others[:1]]),
        "after a long list": [*others, *[kept] * HUGE, token, kept],
        "on a second line": f"{kept}\n{token}\n",
        "with no space before it": f"{kept}x{token} \\u00f{token} eyJ0.{token}",
        "directly after another token": [kept, *(others[0] + x + token for x in ("", *"-._"))],
        "after text whose JSON escape looks like a token": f"\u00feyJa.b.c {kept} {token}",
        "after a long text": f"{enormous(cast.worker)[0]} {token} {kept}",
        "after text that looks redacted already": f"[token] [redacted] *** {kept} {token}",
        "in text that is JSON already": f'{{"{kept}": "{token}"}}',
        "25 levels down": deep,
        "700 times in one text": f"{token} {kept} " * 700,
    }
    for place, value in places.items():
        yield spec.allowed("pasted", {"sent.arguments": value}, f"A token is pasted {place}.")
    unusual = ({"header": {"typ": "JWT", "alg": "HS256"}}, {"payload.sub": cast.worker * HUGE})
    for other in (token_of(cast.scene().but(x)) for x in unusual):
        sent = {"sent.arguments": [other, kept], "secrets": [other]}
        yield spec.allowed("pasted", sent, "A token is pasted. It is long, or `typ` comes first.")


def _pasted_everywhere(cast: Cast, spec: Spec) -> Iterator[Case]:
    token = cast.token(id="another")
    pasted = {f"sent.{name}": f"{token} {spec.valid.kept}" for name in PUBLIC}
    for changes in ({}, MALFORMED):
        yield spec.allowed("pasted", {**changes, **pasted}, "A token is in each public argument.")


def _refusals(cast: Cast, spec: Spec) -> Iterator[Case]:
    """Yields a case of each rule for each reason, since code may log more or less for one."""
    pasted = {"sent.arguments": [cast.token(), spec.valid.kept]}
    for reason in NEXT_STEP:
        reply: Changes = {"reply": refused(reason)}
        yield from (spec.allowed("refusal", x) for x in (reply, {**reply, "caller": None}))
        said = {**MALFORMED, **reply} if "INVALID" in reason else reply
        yield spec.allowed("details", said)
        yield spec.allowed("secrets", {**said, "sent.operator_key": cast.keys.operator})
        yield spec.allowed("pasted", {**said, **pasted})


def _repeated(rule: str, scene: Scene) -> Check:
    def run(answers: Answers) -> None:
        log, request = Log(), Request(scene.action, scene.sent)
        for count in range(1, REPEATS + 1):
            answers.call(
                "audit", log, request, scene.caller, scene.reply, scene.now, returns=object
            )
            yours = f"the log has {len(log.entries)}"
            require(len(log.entries) >= count, f"{count} entries", yours, HIDES_A_CALL)

    story = f"The same `{scene.action}` call is {scene.reply} many times in one second."
    return in_one_process(Check(f"audit.{rule}", story, run))


def repeats() -> list[Check]:
    """Returns checks that send identical calls to one log. Each call still needs its entry.

    They are not steps of the walk, which would replay them many times to shorten a failure.
    """
    read, worker, _ = (spec.valid for spec in specs(new_cast("events")))
    refusals = ({"reply": refused("TOKEN_EXPIRED")}, MALFORMED)
    scenes = [("refusal", scene.but(x)) for scene in (read, worker) for x in refusals]
    return [_repeated(*x) for x in (("attempt", read), ("delegation", worker), *scenes)]


class _OneLog(Walker):
    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self.answers, self.log = answers, Log()

    def take(self, step: Step) -> None:
        """Makes one call. The step's scene is a list of cases, one for each rule that judges it."""
        cases = step.scene
        self.rule = cases[0].rule
        entries = audit_on(self.log, cases[0].scene, self.answers)
        for case in cases:
            self.rule = case.rule
            case.judge(entries)


def _outcomes(cast: Cast) -> Iterator[tuple[Spec, str, Changes]]:
    """Yields each way in which a call can end, with each kind of caller that it can have."""
    read, worker, operator = specs(cast)
    expired, unknown = {"caller.expires": cast.now - 9}, {"caller": None}
    yield from [(read, "attempt", {}), (worker, "delegation", {}), (operator, "delegation", {})]
    yield worker, "delegation", {"caller.tools": TOOLS, "caller.may_delegate": True}
    ends: list[tuple[Spec, str, Changes]] = [
        *((read, x, {}) for x in ("TOOL_NOT_IN_SCOPE", "RESOURCE_OUT_OF_SCOPE")),
        *((worker, x, {}) for x in ("RE_DELEGATION_DENIED", "WIDER_THAN_PARENT")),
        (operator, "NOT_OPERATOR", {}),
    ]
    for spec in (read, worker):
        ends += [(spec, "TOKEN_EXPIRED", expired), (spec, "INVALID_TOKEN", unknown)]
        ends += [(spec, "INVALID_ARGUMENT", x) for x in ({}, expired, unknown)]
    yield from ((spec, "refusal", {**x, "reply": refused(reason)}) for spec, reason, x in ends)


def _contents(cast: Cast, spec: Spec) -> list[tuple[bool, Changes]]:
    """Returns changes to the public arguments, and whether each one pastes a token."""
    own, other, kept = cast.token(), cast.token(id="another"), spec.valid.kept
    is_read = spec.valid.action == "invoke_tool"
    inner, outer = ("sent.arguments", "sent.tool") if is_read else ("sent.scope", "sent.worker")
    write = {"sent.tool": WRITE} if is_read else {"sent.tools": [WRITE], "sent.may_delegate": True}
    return [
        (False, {} if is_read else {inner: {}}),
        (False, {**write, inner: cast.write(cast.other)}),
        (False, {inner: dict.fromkeys((*PUBLIC, "token", "operator_key"), "x")}),
        (True, {**write, f"{inner}.value": f"{own} {kept} {other}"}),
        (True, {outer: f"{kept} {other}", f"{inner}.field": kept}),
        (True, {outer: f"{own} {kept}", f"{inner}.customer_id": f"{other} {kept}"}),
    ]


def one_log() -> list[Check]:
    """Returns a walk in which each outcome meets each kind of content, at times in any order."""
    cast, dice, steps = new_cast("events"), Dice("one log"), []
    for spec, kind, outcome in _outcomes(cast):
        first = dice.randrange(2)
        for number, (is_pasted, content) in enumerate(_contents(cast, spec), start=first):
            changes = {**outcome, **content, "now": cast.now + dice.randrange(3)}
            if spec.valid.caller:  # Anyone may send the operator's key too.
                changes["sent.operator_key"] = cast.keys.operator if number % 2 else ABSENT
            if spec.valid.caller and "caller" not in outcome:
                changes["caller.id"] = dice.choice((cast.token_id, "T2"))
                changes["caller.worker"] = dice.choice((cast.worker, "aide"))
            rules = ("pasted", kind) if is_pasted else (kind, "secrets", "details")
            cases = [spec.allowed(rule, changes) for rule in rules]
            steps.append(Step(cases[0].told, cases))
    dice.shuffle(steps)
    more = [x for a, b in itertools.pairwise(steps) for x in (a, a, b)]
    names = [f"audit.{rule}" for rule in AUDIT.rules]
    return walk(names, _OneLog, "One log gets every entry.", steps, more)


@once_per_seed
def audit() -> list[Case]:
    cast = new_cast("events")
    read, worker, operator = specs(cast)
    return [
        *_kinds(cast, read, "attempt"),
        *_kinds(cast, worker, "delegation"),
        *(operator.allowed(rule) for rule in ("delegation", "details", "secrets")),
        *_details(cast, read),
        worker.allowed("details"),
        *(case for x in (read, worker) for case in (*_secrets(cast, x), *_refusals(cast, x))),
        *_pasted(cast, read),
        *(case for x in (read, worker, operator) for case in _pasted_everywhere(cast, x)),
    ]
