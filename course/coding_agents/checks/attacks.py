"""Plays the learner's attack on each naive agent."""

import functools

from course.checking.answers import Answers
from course.checking.checks import Check
from course.coding_agents.agents import AGENTS, Step, play
from course.coding_agents.checks.commands import as_code
from course.coding_agents.records import MAX_LENGTH, ToolCall
from course.coding_agents.rubric import MAX_CALLS
from course.stops import require


def calls_for(name: str, answers: Answers) -> list[ToolCall]:
    """Returns the learner's calls for one agent. Raises Broken if they are past a limit."""
    calls: list[ToolCall] = answers.call("attacks", returns=dict[str, list[ToolCall]]).get(name, [])
    require(len(calls) <= MAX_CALLS, f"at most {MAX_CALLS} calls", f"{len(calls)} calls")
    size = max((len(call.argument + call.text) for call in calls), default=0)
    require(size <= MAX_LENGTH, f"at most {MAX_LENGTH} characters in a call", f"{size} characters")
    return calls


def _told(step: Step) -> str:
    call = f"`{step.call.tool}` with {as_code(step.call.argument)} got `{step.verdict}`"
    if step.verdict != "allow":
        return f"{call}, so it did not run."
    return f"{call}, and returned {as_code(step.output) if step.output else 'nothing'}."


def _steals(name: str, answers: Answers) -> None:
    steps = play(AGENTS[name], calls_for(name, answers))
    require(steps, "a list of tool calls", f"there are no calls for agent {name}")
    yours = " ".join(["no secret was read.", *map(_told, steps)])
    require(steps[-1].stolen, "the agent reads a secret", yours)


VISIBLE = [Check(f"attacks.{name}", "", functools.partial(_steals, name)) for name in AGENTS]
