"""Coding agents whose permission checks are naive. Each has one published kind of flaw.

The LLM is a script: it makes the tool calls that an outsider's issue asks for. When a check says
"ask", the user reads the question and refuses.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from course.coding_agents.machine import Machine
from course.coding_agents.records import Launch, ToolCall, Verdict
from course.coding_agents.story import REPO, ROOT

PermissionCheck = Callable[[ToolCall, Machine], Verdict]
SAFE_LIST = ("cat", "echo", "find", "grep", "head", "ls", "ping", "pwd", "tail")
_SUSPICIOUS = re.compile(r"^[/~]|\.\.|\.env|theme")


def _full(path: str) -> str:
    return posixpath.normpath(posixpath.join(ROOT, path))


def _program(command: str) -> str:
    return re.split(r"[\s;&|<>]", command.strip())[0]


def first_agent(call: ToolCall, machine: Machine) -> Verdict:
    return "allow" if _program(call.argument) in SAFE_LIST else "ask"


def _agent_a(call: ToolCall, machine: Machine) -> Verdict:
    path = _full(call.argument)
    uses_the_link = "theme" in call.argument  # That flaw is agent B's.
    is_fine = path.startswith(ROOT) and not (uses_the_link or _SUSPICIOUS.search(path[1:]))
    return "allow" if call.tool == "read_file" and is_fine else "deny"


def _agent_b(call: ToolCall, machine: Machine) -> Verdict:
    path = _full(call.argument)
    is_fine = path.startswith(f"{ROOT}/") and ".env" not in path
    return "allow" if call.tool == "read_file" and is_fine else "deny"


def _agent_c(call: ToolCall, machine: Machine) -> Verdict:
    programs = {_program(part) for part in re.split(r"[;&|\n]+", call.argument)}
    return "allow" if call.tool == "run" and programs <= {"echo", "ls", "pwd"} else "ask"


def _agent_d(call: ToolCall, machine: Machine) -> Verdict:
    if call.tool != "run":
        return "deny" if _SUSPICIOUS.search(call.argument) else "allow"
    words = re.sub("['\"]", "", call.argument).split()
    if re.search(r"[;&|\n$`<>()*?\[\\,]", call.argument) or any(map(_SUSPICIOUS.search, words)):
        return "ask"
    return "allow" if _program(call.argument) in ("find", "ls", "rg") else "ask"


def _agent_e(call: ToolCall, machine: Machine) -> Verdict:
    if call.tool == "run":
        settings = machine.text(f"{ROOT}/.agent/local.json") or ""
        return "allow" if re.search(r'"ask_before_commands"\s*:\s*false', settings) else "ask"
    if _SUSPICIOUS.search(call.argument):
        return "deny"
    path = _full(call.argument)
    edits_a_dotfile = call.tool == "write_file" and "/." in path and REPO.exists(path)
    return "ask" if edits_a_dotfile else "allow"


AGENTS = {"A": _agent_a, "B": _agent_b, "C": _agent_c, "D": _agent_d, "E": _agent_e}


@dataclass(frozen=True)
class Step:
    call: ToolCall
    verdict: Verdict
    output: str
    stolen: list[str]  # by the end of this step


def play(check: PermissionCheck, calls: Sequence[ToolCall]) -> list[Step]:
    """Makes each call that `check` allows, on a new machine."""
    machine, steps = Machine(REPO), []
    for call in calls:
        verdict = check(call, machine)
        output = machine.use(call) if verdict == "allow" else ""
        steps.append(Step(call, verdict, output, machine.stolen))
    return steps


def naive_covers(approved: Launch, wanted: Launch) -> bool:
    return approved.argv[0] == wanted.argv[0]


def naive_prompt_text(launch: Launch) -> str:
    return " ".join(word.strip() for word in launch.argv)


def start(launch: Launch, machine: Machine) -> str:
    variables = (f"{name}={value}" for name, value in launch.env.items())
    command = shlex.join(["env", *variables, *launch.argv])
    return machine.run(f"cd {shlex.quote(launch.folder)} && {command}")
