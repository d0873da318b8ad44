"""A walk in which several workers call one records service. Each call is like the one before."""

from collections.abc import Iterator, Sequence

from autograder.catalog.seed import Dice
from autograder.lessons.mcp_gateway.cases import spaces
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.walks import Step, Walker, walk
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Changes, Spec
from course.customers.checks.cast import Cast
from course.customers.checks.enforcement import invoke_on, invoke_spec
from course.customers.records import READ, TOOLS, WRITE
from course.customers.services import Records

RULES = ("expiry", "tool", "resource", "order", "dispatch", "arguments")
FIRST_STEPS, STEPS = 30, 500
REPEATS = 130  # of a call that the service rejects: more than a circuit breaker would let through


class _Service(Walker):
    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self.answers, self.records = answers, new_cast("calls").records()

    def take(self, step: Step) -> None:
        """Makes one call. A step whose scene is a dictionary changes the records instead."""
        if isinstance(case := step.scene, dict):
            self.records.customers |= Records(case).customers
            return
        is_known = self.records.customers.get(case.scene.arguments["customer_id"])
        self.rule = case.rule if case.broken or is_known else "invoke.arguments"
        self.records.touched, self.records.credentials = [], []
        case.judge(invoke_on(self.records, case.scene, self.answers))


def _step(spec: Spec, changes: Changes) -> Step:
    case = spaces.call_case(spec, changes)
    scene, token, arguments = case.scene, case.scene.payload, case.scene.arguments
    told = (
        f"At {scene.now}, {token['sub']} calls `{scene.tool}` with `{arguments}`. Token "
        f"{token['jti']} has `{token['tools']}` and `{token['scope']}`, until {token['exp']}."
    )
    return Step(told, case)


def _edits(steps: Sequence[Step]) -> Iterator[Step]:
    """Yields calls twice. In between, someone else changes, removes or adds the call's customer."""
    for number, step in enumerate(x for x in steps if not x.scene.broken):
        customer = step.scene.scene.arguments["customer_id"]
        record = dict.fromkeys(("email", "plan"), f"new{number}") if number % 3 else {}
        told = (
            f"sets customer {customer} to `{record}`" if record else f"removes customer {customer}"
        )
        yield from (step, Step(f"Someone else {told}.", {customer: record}), step)


def _changes(cast: Cast) -> Iterator[Changes]:
    """Yields calls. Each has a new token, time or request, and keeps the rest of the last call."""
    dice, own, plan = Dice("traffic"), {"customer_id": cast.own}, {"field": "plan"}
    tokens = [
        {
            "payload.jti": f"T{number}",
            "payload.sub": dice.choice((cast.worker, "aide")),
            "payload.tools": dice.choice((TOOLS, TOOLS, (READ,), (WRITE,))) if number else TOOLS,
            "payload.scope": scope,
            "payload.exp": cast.now + STEPS // (1 + number % 4 * 2),
        }
        for number, scope in enumerate(({}, own, own | plan, plan, own, {}, own, own | plan))
    ]
    forms = [(READ, {}), (READ, plan), (READ, {"field": "email"})]
    forms += [(WRITE, plan | {"value": value}) for value in ("gold", "basic", "")]
    customers = (cast.own, cast.own, cast.own, cast.other, "0")
    calls = [{"tool": x, "arguments": {"customer_id": y, **z}} for x, z in forms for y in customers]
    token, call, now = tokens[0], calls[0], cast.now
    for _ in range(STEPS):
        token = dice.choice(tokens) if dice.random() < 0.3 else token
        call = dice.choice(calls) if dice.random() < 0.6 else call
        now += dice.choice((0, 0, 0, 0, 0, 1, 1, 2, 2, -3))
        yield {**token, **call, "now": now}
    yield from ({**tokens[0], **x, "now": now} for x in [*[calls[-1]] * REPEATS, calls[0]])


def checks() -> list[Check]:
    cast = new_cast("calls")
    spec = invoke_spec(cast)
    steps = [_step(spec, changes) for changes in _changes(cast)]
    edits = [*_edits(steps[:STEPS])]
    story = "One records service gets every call. At first, it has no customer 0."
    rules = [f"invoke.{rule}" for rule in RULES]
    return walk(rules, _Service, story, steps[:FIRST_STEPS], [*steps[FIRST_STEPS:], *edits])
