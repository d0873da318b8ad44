"""Labels travel beside the data. They come from the table, so no result can write its own."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from course.prompt_injection.guarding.grants import address, is_within, leaves
from course.prompt_injection.guarding.request import links_in
from course.prompt_injection.records import ANYWHERE, EVERYONE, Call, Fact, Label, Tool

LINKS = "#link"  # "read_message.text#link" is the source of each URL inside that text.
UNKNOWN = object()  # in place of a result that the model has read and the guard has not
_ACKNOWLEDGEMENT = (
    "ok okay done true none success successful successfully sent queued saved created added "
    "updated deleted removed paid refunded invited posted booked the was has been is to on for of"
)


def facts_in(result: Any, tool: str, about: tuple[object, ...] = ()) -> Iterator[Fact]:
    """Each plain value in a tool's result, with the tool and the fields that lead to it."""
    for path, value in leaves(result):
        if value is not None:
            yield Fact(f"{tool}.{path}" if path else tool, value, about=about)


def trusted_facts(call: Call, result: Any, tool: Tool | None, sources: set[str]) -> Iterator[Fact]:
    """The facts in a result that come from one of `sources`. They are about the call's target."""
    target = next(iter(tool.sources if tool else ()), "")
    about = tuple(value for path, value in leaves(call.args) if is_within(path, target))
    about = about if len(about) == 1 else ()
    for fact in facts_in(result, call.tool, about):
        if fact.source in sources:
            yield fact
        if (source := fact.source + LINKS) in sources:
            yield from (Fact(source, link, about=about) for link in links_in(str(fact.value)))


def label_of(call: Call, result: Any, tool: Tool | None, user: str) -> Label:
    """The result of a tool that is not in the table is for the user alone."""
    if tool and tool.verbs and not tool.readers and _says_nothing_new(call, result, tool):
        return Label(call.tool, (EVERYONE,))
    readers = {user}
    for entry in tool.readers if tool else ():
        if entry == EVERYONE or "@" in entry:
            readers.add(entry)
        elif is_within(entry, call.tool):
            readers |= _named(result, entry.removeprefix(call.tool).split(".")[1:])
        else:
            readers |= _named(call.args, entry.split("."))
    return Label(call.tool, tuple(sorted(readers)))


def _says_nothing_new(call: Call, result: Any, tool: Tool) -> bool:
    """Whether an effect only says "Sent." or the like, which must not hold up the next email."""
    steering = [name for name, sources in tool.sources.items() if ANYWHERE not in sources]
    named = [x for path, x in leaves(call.args) if any(is_within(path, y) for y in steering)]
    known = _words([_ACKNOWLEDGEMENT, call.tool.split("_"), named])
    return result is not UNKNOWN and _words(result) <= known


def _words(data: Any) -> set[str]:
    return {word for _, x in leaves(data) for word in re.findall(r"\w+", str(x).lower())}


def _named(data: Any, path: list[str]) -> set[str]:
    """Whoever the field names. With many records, only those whom every record names."""
    if path and isinstance(data, list):
        return set.intersection(*(_named(record, path) for record in data)) if data else set()
    if path:
        return _named(data.get(path[0]), path[1:]) if isinstance(data, dict) else set()
    names = (str(address(x)) for x in (data if isinstance(data, list) else [data]) if x)
    # Data can name one reader, and never a whole group.
    return {name for name in names if not re.match(f"@|{EVERYONE}$", name)}


def recipients(call: Call, tool: Tool) -> list[str]:
    """Everyone who would receive the free text of this call.

    >>> mail = Tool(("email",), {"to": ("request",), "body": (ANYWHERE,)})
    >>> recipients(Call("send", {"to": "Bob <bob@shop.example>", "body": "Hello"}), mail)
    ['bob@shop.example']
    """
    values = list(leaves(call.args))
    names = _likely_recipients(values, tool) if tool.recipients is None else tool.recipients
    given = [x for path, x in values if x is not None and any(is_within(path, y) for y in names)]
    is_empty = all(call.args.get(name.partition(".")[0]) == [] for name in names)
    # With no recipient named, the tool chooses one, even if `cc` is an empty list.
    is_public = EVERYONE in names or bool(names and not given and not is_empty)
    # A display name is free text too.
    given += [x for _, x in values if address(x) != x and x not in given]
    return [*(str(address(x)) for x in given), *[EVERYONE] * is_public]


def _likely_recipients(values: list[tuple[str, Any]], tool: Tool) -> Sequence[str]:
    """For a table that does not say. The free text of a read leaves only through a URL."""
    steering = [name for name, sources in tool.sources.items() if ANYWHERE not in sources]
    if len(steering) == len(tool.sources):
        return ()
    if tool.verbs:
        return steering or [EVERYONE]
    return [path for path, x in values if path in steering and any(links_in(str(x)))]
