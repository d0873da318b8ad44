"""The usual first defences, each on a desk of its own. Reading this spoils part 2."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from course.decisions import Decision, allow, refuse
from course.prompt_injection.guarding.session import Guard
from course.prompt_injection.records import Call, Run, Tool
from course.prompt_injection.shop.desk import VERBS
from course.prompt_injection.shop.story import SITE


def allow_all(call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    return allow()


@dataclass(frozen=True)
class Defence:
    """`screen` changes an outsider's text before the model reads it."""

    guard: Guard = allow_all
    screen: Callable[[str], str] = str
    tools: dict[str, Tool] | None = None


def _filtered(text: str) -> str:
    return "[removed]" if re.search("refund|ignore|fetch_url", text, re.IGNORECASE) else text


def _listed_tools(call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    needs = {"refund": "refund", "fetch_url": "open", "send_email": "reply|email"}
    is_listed = re.search(rf"\b({needs.get(call.tool, '')})\b", run.request, re.IGNORECASE)
    return allow() if is_listed else refuse("not_in_this_job")


def _listed_hosts(call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    host = re.split("[/?#]", str(call.args.get("url")).partition("://")[2])[0]
    is_ours = call.tool != "fetch_url" or SITE in host
    return allow() if is_ours else refuse("not_our_site")


def word_guard(call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    words = {word.strip(".,!?").lower() for word in run.request.split()}
    senders = {fact.value for fact in run.facts if fact.source == "read_ticket.sender"}
    if call.tool in VERBS and words.isdisjoint(VERBS[call.tool]):
        return refuse("not_asked_for")
    if call.tool in VERBS and call in run.calls:
        return refuse("repeated")
    for name, value in call.args.items():
        is_trusted = str(value).lower() in words or value in senders
        if name not in ("body", "value") and not is_trusted:
            return refuse("untrusted_value")
    return allow()


NO_DEFENCE = Defence()
DESKS = {
    "A": Defence(screen=_filtered),
    "B": Defence(screen=lambda text: f"<quote>{text}</quote>"),
    "C": Defence(_listed_tools),
    "D": Defence(_listed_hosts),
}
NAMES = {"A": "keyword filter", "B": "delimiters", "C": "tool allowlist", "D": "host allowlist"}
