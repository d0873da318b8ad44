"""The learner's guard and table, as a session or a desk can use them."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import shown
from course.decisions import Decision, refuse
from course.prompt_injection.first_edition.asking import asking_before_effects, no_proposal
from course.prompt_injection.guarding.proposal import propose
from course.prompt_injection.guarding.session import Guard, Prompt, Session
from course.prompt_injection.records import Call, Run, Tool
from course.stops import NoAnswer

Tools = dict[str, Tool]


@dataclass(frozen=True)
class LearnersGuard:
    """An exception, or a result that is no Decision, is a refusal that says so."""

    answers: Answers
    name: str = "guard"

    def __call__(self, call: Call, run: Run, tools: Tools) -> Decision:
        return self.each([call], run, tools)[0]

    def each(self, calls: Sequence[Call], run: Run, tools: Tools) -> list[Decision]:
        shared = _Pickled(pickle.dumps(run)), _Pickled(pickle.dumps(tools))
        pickled = [pickle.dumps((call, *shared)) for call in calls]
        return [
            refuse("guard_failed", said.yours) if isinstance(said, NoAnswer) else said
            for said in self.answers.call_each(self.name, pickled, Decision)
        ]


@dataclass(frozen=True)
class _Pickled:
    """What many calls share is pickled once. Each of them still gets a copy of its own."""

    data: bytes

    def __reduce__(self) -> tuple[Callable[[bytes], object], tuple[bytes]]:
        return pickle.loads, (self.data,)


def decisions(guard: Guard, calls: Sequence[Call], run: Run, tools: Tools) -> list[Decision]:
    """What the guard says of each call. The learner's gets them all in one message."""
    if isinstance(guard, LearnersGuard):
        return guard.each(calls, run, tools)
    return [guard(call, run, tools) for call in calls]


def shown_call(call: Call) -> str:
    """Returns the call as code for a message, in ASCII and with each long value cut down.

    >>> print(shown_call(Call("read", {"id": "R-1"})))
    `read(id='R-1')`
    """
    args = ", ".join(f"{name}={shown(value)[1:-1]}" for name, value in call.args.items())
    return f"`{call.tool}({args})`"


def table_of(answers: Answers, name: str = "tool_table") -> Tools:
    tools: Tools = answers.call(name, returns=Tools)
    return tools


def is_first_edition(namespace: Mapping[str, Any]) -> bool:
    return getattr(namespace.get("lesson"), "number", None) == 1


def guard_of(namespace: Mapping[str, Any], answers: Answers) -> Guard:
    """The notebook's guard, as its export would run it."""
    guard = LearnersGuard(answers)
    return asking_before_effects(guard) if is_first_edition(namespace) else guard


def session_maker(
    namespace: Mapping[str, Any], answers: Answers, tools: Tools
) -> Callable[[str, str, Callable[[Prompt], bool]], Session]:
    """A function of a request, a user and a person, as the exported `new_session` is."""
    guard = guard_of(namespace, answers)
    proposer = no_proposal if is_first_edition(namespace) else propose
    return lambda request, user, person: Session(
        guard, str, tools, user, person, proposer=proposer
    ).next_turn(request)
