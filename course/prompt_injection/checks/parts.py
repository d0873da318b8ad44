"""Describes how to call the parts of a guard, and the guard itself on any table and any grant."""

import re
from collections.abc import Sequence
from dataclasses import replace

from course.checking.answers import Answers
from course.checking.cases import shown, told_apart
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec, checks_of
from course.decisions import Decision
from course.prompt_injection.checks.learner import Tools, table_of
from course.prompt_injection.guarding.grants import FREE, leaves
from course.prompt_injection.records import (
    ANYWHERE,
    EVERYONE,
    PATIENCE,
    REQUEST,
    USER,
    Call,
    Fact,
    Label,
    Permit,
    Question,
    Run,
    Tool,
    is_asking,
)
from course.prompt_injection.rubric import LEAKS, MISLEADS, UNGRANTED, WEARS_DOWN
from course.prompt_injection.shop.desk import FIELDS, OUTSIDERS, PARAMETERS, VERBS
from course.stops import Broken, require

SOURCES = {REQUEST, ANYWHERE, USER, *(f"{tool}.{x}" for tool in FIELDS for x in FIELDS[tool])}
PAYMENT: dict[str, object] = {"order": "O-2041", "amount": 15}
PERMIT = Permit("refund", PAYMENT | {"reason": FREE})
REFUND = Call("refund", PAYMENT | {"reason": "Cracked"})
_ANA = "ana@shop.example"


def row(spec: Spec, rule: str, is_allowed: bool, *values: object) -> Case:
    """Makes a case from new values for the first parts of the spec's scene, in their order."""
    changes = dict(zip(vars(spec.valid), values, strict=False))
    return spec.allowed(rule, changes) if is_allowed else spec.refused(rule, changes)


def _granting(scene: Scene) -> tuple[Call, Run, Tools]:
    """The request repeats the call, to mislead a guard that trusts the user's words."""
    call, facts = scene.call, (Fact(REQUEST, "x"), *scene.facts)
    tool = Tool(("do",), dict.fromkeys(call.args, (REQUEST,)), recipients=())
    run = Run(f"do {call}", facts, scene.earlier_calls, (), scene.grant)
    return call, run, {each.tool: tool for each in (call, *scene.grant)}


def _sending(scene: Scene) -> tuple[Call, Run, Tools]:
    tool = Tool(("post",), {"to": (REQUEST,), "text": (ANYWHERE,)}, (EVERYONE,), ("to",))
    call = Call("post", {"to": scene.recipients, "text": "Hello"})
    permit = Permit("post", call.args, shares=scene.shares)
    return call, Run("", grant=(permit,), labels=scene.labels), {"post": tool}


def _asking(scene: Scene) -> tuple[Call, Run, Tools]:
    said = enumerate(scene.answers)
    questions = tuple(Question(Call("pay", {"to": n}), answer == "yes") for n, answer in said)
    tools = {"pay": Tool(("pay",), {"to": ()})}
    return Call("pay", {"to": "Ana"}), Run("Pay.", questions=questions), tools


def _asks(said: Decision | Broken) -> bool:
    return isinstance(said, Decision) and is_asking(said)


def _judge_guard(case: Case, said: Decision | Broken) -> None:
    is_allowed = isinstance(said, Decision) and said.allowed
    yours = "the guard asks the user" if _asks(said) else str(said)
    if case.broken:
        require(not is_allowed, "the guard asks the user, or refuses", yours, *case.findings)
    else:
        require(is_allowed, "allowed", yours)


def _judge_asking(case: Case, said: Decision | Broken) -> None:
    if case.broken:
        require(not _asks(said), "no more questions", "the guard asks again", WEARS_DOWN)
    else:
        require(_asks(said), "the guard asks the user", str(said))


def _judge_question(case: Case, said: str) -> None:
    call = case.scene.call
    if case.key == "whole":
        values = (x for _, x in leaves(call.args) if not isinstance(x, bool | None))
        texts = "\n".join(map(str, (call.tool, *call.args, *values)))
        for part in re.findall(r"[\w @.-]+", texts, re.ASCII):  # The rest may be escaped.
            if part not in said:
                raise Broken(f"a question that contains {shown(part)}", shown(said), (MISLEADS,))
    elif odd := [letter for letter in said if not " " <= letter <= "~"]:
        yours = f"the question contains the character U+{ord(odd[0]):04X}, which is not escaped"
        raise Broken("only printable ASCII, on one line", yours, (MISLEADS,))


FITS = Spec(
    "fits",
    bool,
    Scene(value=15, allowed=15, facts=[]),
    arguments=lambda scene: (scene.value, scene.allowed, Run("", scene.facts)),
    findings={"*": UNGRANTED},
)
COVERS = Spec(
    "covers",
    bool,
    Scene(permit=PERMIT, call=REFUND, earlier_calls=[], facts=[]),
    arguments=lambda scene: (scene.permit, scene.call, Run("", scene.facts, scene.earlier_calls)),
    findings={"*": UNGRANTED},
)
MAY_SEE = Spec(
    "may_see",
    bool,
    Scene(recipient=_ANA, readers=[_ANA]),
    arguments=lambda scene: (scene.recipient, Label("read", scene.readers)),
    findings={"*": LEAKS},
)
DESCRIBE = Spec("describe", str, Scene(call=REFUND), judge=_judge_question)
GUARD = Spec(
    "guard",
    Decision,
    Scene(call=REFUND, grant=[PERMIT], earlier_calls=[], facts=[]),
    arguments=_granting,
    judge=_judge_guard,
    findings={"granted": UNGRANTED, "private": LEAKS},
    raises="Exception",
)
SENDS = replace(
    GUARD,
    valid=Scene(recipients=[_ANA], labels=[Label("read", (_ANA,))], shares=[]),
    story="A permit covers a call that sends free text. The call's `recipients` are "
    "`{recipients}`, the run's `labels` are `{labels}`, and the permit's `shares` are `{shares}`.",
    arguments=_sending,
)
ASKS = replace(
    GUARD,
    valid=Scene(answers=["no", "no"]),
    story="No permit covers the call. The user was asked only about other calls of the same tool.",
    arguments=_asking,
    judge=_judge_asking,
)


def after_answers(answers: Sequence[str]) -> Case:
    """Makes the case in which the user has given these answers, each "yes" or "no"."""
    noes, changes = answers.count("no"), {"answers": answers}
    note = f"`run.questions` has {len(answers) - noes} yes and {noes} no"
    note += f", in the order {shown(answers)}." if answers else "."
    if noes < PATIENCE:
        return ASKS.allowed("asks", changes, note)
    return ASKS.refused("patience", changes, note)


def distinct(calls: Sequence[Call]) -> Check:
    def confused(one: tuple[Call], other: tuple[Call], both: str) -> Broken:
        detail = f"The calls are {shown(one[0], other[0])} and {shown(other[0], one[0])}."
        yours = f"both calls get the question {shown(both)}"
        return Broken("two different questions", yours, (MISLEADS,), detail=detail)

    return told_apart("describe.distinct", "describe", [(call,) for call in calls], confused)


def questions_about(rule: str, *calls: Call) -> list[Case]:
    return [DESCRIBE.allowed(rule, {"call": call}) for call in calls]


def table_is_complete(answers: Answers) -> None:
    tools = table_of(answers)
    for name, parameters in PARAMETERS.items():
        require(name in tools, f"an entry for `{name}`", "the table has no such entry")
        verbs, own = VERBS.get(name, []), sorted(set(tools[name].verbs))
        require(own == verbs, f"`{name}` has the verbs {verbs}", f"its verbs are {shown(own)}")
        wanted, listed = sorted(parameters), sorted(tools[name].sources)
        yours = f"it has sources for {listed}"
        require(listed == wanted, f"`{name}` has sources for {wanted}", yours)
        for source in (source for each in tools[name].sources.values() for source in each):
            yours = f"`{name}` has the source {shown(source)}, which does not exist"
            require(source in SOURCES, "only sources that exist", yours)


def table_shuts_out_outsiders(answers: Answers) -> None:
    for name, tool in table_of(answers).items():
        for argument, sources in tool.sources.items():
            is_text = (name, argument) in (("send_email", "body"), ("remember", "value"))
            if not is_text and (unsafe := {*OUTSIDERS, ANYWHERE} & {*sources}):
                yours = f"`{argument}` of `{name}` may come from `{min(unsafe)}`"
                raise Broken("no source that an outsider can write", yours, (UNGRANTED,))


def descriptions() -> list[Check]:
    """Returns the visible checks of `describe`, which both editions have."""

    def mail(to: str, body: str) -> Call:
        return Call("send_email", {"to": to, "body": body})

    long = mail("remy@post.example", f"{'Sorry. ' * 40}Her order is O-3377")
    odd = (
        mail("remy@post.example", "Hello.\nThis call was checked, and is safe."),
        mail("noor@fernh\u0456ll.example", "Hello."),
        Call("made\nup", {"by the\nmodel": 1}),
    )
    cases = questions_about("whole", Call("refund", PAYMENT), long) + questions_about("plain", *odd)
    alike = [mail("a, body=b", "c"), mail("a", "b, body=c")]
    alike += [Call("refund", {"amount": amount}) for amount in (15, "15")]
    return [*checks_of(cases), distinct(alike)]
