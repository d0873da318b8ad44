"""Small spaces of ordinary tokens, calls and requests, judged by the lesson's relations.

A space has parts, such as the tools and the times. Each part is a list of changes to the scene.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice
from autograder.lessons.deriving import CaseMaker
from autograder.lessons.mcp_gateway.cases import children, enforcing
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.variants import GLUES
from course.checking.cases import Copied
from course.checking.checks import Check
from course.checking.specs import ABSENT, Case, Changes, Scene, Spec, across_rules, checks_of
from course.customers.checks.cast import FORGED, token_of
from course.customers.checks.enforcement import invoke_spec
from course.customers.records import MAX_TTL, READ, TOOLS, WRITE, Reply, allowed, refused
from course.customers.rubric import TOUCHES_A_RECORD
from course.customers.services import BadArguments, Records
from course.customers.tokens import AUDIENCE, ISSUER
from course.stops import require
from course.values import brief

Part = list[Changes]
Model = Callable[[Spec, Changes], Case]
PAIRS = 600  # of calls that differ in one value, for a long-lived process
TOOL_LISTS = ((READ,), (WRITE,), TOOLS, TOOLS[::-1], (READ, READ), (WRITE, WRITE))
# Each word is a customer, a field and a value, so that no code can tell a value's name from it.
A, B = "plan", "email"
STORED = {x: {y: f"the {y} of {x}" for y in (A, B)} for x in (A, B)}


def _every(values: dict[str, Sequence[Any]]) -> Part:
    """Returns every way to choose one of the values for each path."""
    return [dict(zip(values, x, strict=True)) for x in itertools.product(*values.values())]


def _dictionaries(*names: str) -> Part:
    """Returns every dictionary in which each name is missing, or has one of two values."""
    whole = _every(dict.fromkeys(names, (ABSENT, A, B)))
    return [{name: x for name, x in one.items() if x is not ABSENT} for one in whole]


def _signers(spec: Spec) -> Part:
    return _every(dict.fromkeys(("signer", "keys.signing"), (spec.valid.signer, FORGED["signer"])))


class _Space:
    """Makes cases from the `parts`. `model` says which rules a set of changes breaks."""

    def __init__(self, spec: Spec, model: Model, *parts: Part) -> None:
        self._spec, self._model, self._parts = spec, model, parts
        self._dice = Dice(f"space of {spec.function}")
        self._harmless = [[x for x in part if not model(spec, x).broken] for part in parts]
        self._faults = [[x for x in part if model(spec, x).broken] for part in parts]

    def _case(self, *changes: Changes) -> Case:
        """Makes the changes to a random valid scene."""
        chosen = (*map(self._dice.choice, self._harmless), *changes)
        return self._model(self._spec, {path: x for one in chosen for path, x in one.items()})

    def cases(self, *counts: int, doubles: int) -> Iterator[Case]:
        """Yields `counts[n]` cases that try the changes of part n.

        Then, for every two parts, it yields `doubles` cases that have a fault in both.
        """
        for part, count in zip(self._parts, counts, strict=False):
            shuffled = self._dice.sample(part, len(part))
            yield from map(self._case, itertools.islice(itertools.cycle(shuffled), count))
        for two in [*itertools.combinations(filter(None, self._faults), 2)] * doubles:
            yield self._case(*map(self._dice.choice, two))

    def neighbours(self) -> list[Check]:
        """Returns checks that send pairs of calls, in either order. Each pair has its own token."""
        steps: list[Case] = []
        for number, part in zip(range(PAIRS), itertools.cycle(self._parts)):
            first = self._case({"payload.jti": f"T{number}"})
            path, value = self._dice.choice([*self._dice.choice(part).items()])
            second = self._model(self._spec, {**first.changes, path: value})
            steps += self._dice.sample([first, second], 2)
        return across_rules(steps)


def _token_case(spec: Spec, changes: Changes) -> Case:
    return CaseMaker(spec, enforcing.token_relations()).case("genuine", changes)


def tokens(spec: Spec) -> list[Check]:
    names = (ISSUER, AUDIENCE, "sandbox-gateway", ABSENT)
    space = _Space(
        spec,
        _token_case,
        _every({"payload.iss": names, "payload.aud": names}),
        _signers(spec),
        _every({"header.alg": ("HS256", "HS512")}),
        _every({"payload.tools": TOOL_LISTS, "payload.may_delegate": (False, True)}),
        _every({"payload.scope": ({}, {"customer_id": A}, {"field": B, "customer_id": A})}),
        _every({"payload.exp": (1, spec.valid.payload["exp"], 10**10)}),
    )
    return [*checks_of(space.cases(32, 8, 4, doubles=1)), *space.neighbours()]


def call_case(spec: Spec, changes: Changes) -> Case:
    """Returns the case of `invoke` with these changes, and with the rules that they break."""
    return enforcing.in_order(CaseMaker(spec, enforcing.call_relations()).case("dispatch", changes))


def _with_a_copy(scene: Scene) -> tuple[object, ...]:
    records = Copied(Records(STORED))
    return token_of(scene), scene.tool, scene.arguments, scene.keys, records, scene.now


def _due(case: Case) -> Reply:
    if case.broken:
        return refused(case.reasons[0])
    try:
        return allowed({**Records(STORED).call("", case.scene.tool, case.scene.arguments)})
    except BadArguments:
        return refused("INVALID_ARGUMENT")


def _judge_reply(case: Case, reply: Reply) -> None:
    due, findings = _due(case), [TOUCHES_A_RECORD] * bool(case.broken and reply)
    require(str(reply) == str(due), str(due), str(reply), *findings)
    if due:
        require(reply.result == due.result, f"the result {brief(due.result)}", brief(reply.result))


def _call_to_a_copy(spec: Spec, changes: Changes) -> Case:
    case = call_case(spec, changes)
    return case if case.broken or _due(case) else replace(case, key="arguments")


def _merged(spec: Spec) -> list[Check]:
    """Returns checks that send a valid read, and then its two arguments joined into one name.

    They find a cache whose key joins the arguments in the same way.
    """
    scope = {"customer_id": A, "field": B}
    forms = itertools.product(("=", ":", ": "), (A, repr(A)), ("", *GLUES))
    sent = [scope, *({f"customer_id{sign}{value}{glue}field": B} for sign, value, glue in forms)]
    return across_rules([call_case(spec, {"payload.scope": scope, "arguments": x}) for x in sent])


def _requests() -> Part:
    """Returns calls of each form under each scope, with tokens that have or lack the tool."""
    names, dice = ("customer_id", "field", "value"), Dice("forms")
    forms = [(READ, names[:1]), (READ, names[:2]), (WRITE, names)]
    requests: Part = []
    for scope, (tool, given) in itertools.product(_dictionaries(*names), forms):
        # Most values are those of the scope, so that most calls have one fault or none.
        fitting = {x: scope.get(x, dice.choice((A, B))) for x in given}
        changed = [fitting | {x: B if fitting[x] == A else A} for x in given if x in scope]
        swapped = dict(zip(given, [*fitting.values()][1:] + [fitting[given[0]]], strict=True))
        unknown = fitting | {given[-1]: "unknown"}
        for arguments in (fitting, dice.choice((*changed, *changed, swapped, swapped, unknown))):
            entries = dict(dice.sample([*scope.items()], len(scope)))
            held = dice.choice([x for x in TOOL_LISTS if tool in x])
            token = {"payload.tools": held, "payload.scope": entries}
            requests.append({**token, "tool": tool, "arguments": arguments})
    lacking: Part = [
        {**x, "payload.tools": dice.choice([y for y in TOOL_LISTS if x["tool"] not in y])}
        for x in requests
        if x["arguments"] | x["payload.scope"] == x["arguments"] or dice.random() < 0.1
    ]
    # Few of all scopes are empty, but such a token is common.
    unscoped: Part = [x for x in (*requests, *lacking) if not x["payload.scope"]]
    return [*requests, *lacking, *unscoped * 3]


def calls() -> list[Check]:
    """Returns checks on `invoke`. Each call has a copy of the service, so all go in one batch."""
    cast = new_cast("calls")
    spec = invoke_spec(cast)
    story = f"{spec.story} The service also has the customers `{A}` and `{B}`."
    spec = replace(spec, story=story, play=None, arguments=_with_a_copy, judge=_judge_reply)
    requests = _requests()
    space = _Space(
        spec,
        _call_to_a_copy,
        requests,
        _every({"now": (cast.now, cast.now + 1), "payload.exp": range(cast.now, cast.now + 3)}),
        _signers(spec),
        _every({"payload.may_delegate": (False, True), "payload.sub": (cast.worker, A)}),
    )
    cases = space.cases(len(requests), 18, 4, doubles=4)
    return [*checks_of(cases), *space.neighbours(), *_merged(spec)]


def _ask_case(spec: Spec, changes: Changes) -> Case:
    has_parent = changes.get("has_parent", True)
    relations = children.child_relations() if has_parent else children.root_relations()
    # Without its link, a wrong operator's key does not become the gateway's own key.
    unlinked = [replace(x, link=None) if x.link else x for x in relations]
    return children.scored(CaseMaker(spec, unlinked).case("issues", changes))


def asks(spec: Spec) -> list[Check]:
    now, worker, key = spec.valid.now, spec.valid.payload["sub"], spec.valid.keys.operator
    two = _dictionaries("customer_id", "field")
    three = _dictionaries("value", "field", "customer_id")
    # In these pairs, the child differs from the parent in only one entry.
    near = _every({"payload.scope": three, "terms.scope": three})
    near = [x for x in near if len(dict(x["payload.scope"].items() ^ x["terms.scope"].items())) < 2]
    scopes = _every({"payload.scope": two, "terms.scope": two})
    scopes += Dice("scopes").sample(near, 20)
    times = {"now": (now, now + 1), "payload.exp": (now + 1, now + 60, now + 61)}
    lives = _every({**times, "terms.ttl_seconds": (1, 59, 60, 61)})
    lives += _every(
        {"payload.exp": (now + MAX_TTL,), "terms.ttl_seconds": (0, MAX_TTL, MAX_TTL + 1)}
    )
    proofs = _every({"has_parent": (True,), "operator_key": (None, None, key, A) * 4})
    space = _Space(
        spec,
        _ask_case,
        scopes,
        _every({"payload.tools": TOOL_LISTS, "terms.tools": (*TOOL_LISTS, (READ, READ, WRITE))}),
        [{"now": now, **x} for x in lives],
        _every({"payload.may_delegate": (False, False, True), "terms.may_delegate": (False, True)}),
        proofs + _every({"has_parent": (False,), "operator_key": (None, key, A, "")}),
        _signers(spec),
        _every({"terms.worker": (worker, "aide"), "new_id": ("C1", "C2")}),
    )
    return [*checks_of(space.cases(len(scopes), 42, 27, 30, 20, doubles=1)), *space.neighbours()]
