"""What a permit can say about a value, other than giving the value itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from course.prompt_injection.records import ANYWHERE, USER, Fact, Permit, Tool
from course.values import Foreign, Value, constant

UNLIMITED = 1_000_000
_NAMED_ADDRESS = re.compile(r"""(?:"[\w .'-]{0,60}"|[\w .'-]{0,60}) ?<([^\s<>,;@]+@[^\s<>,;@]+)>""")


def address(value: object) -> object:
    """The address without a display name. Any other value is returned as it is.

    >>> address("Bob <bob@shop.example>"), address("eve@evil.example, Bob <bob@shop.example>")
    ('bob@shop.example', 'eve@evil.example, Bob <bob@shop.example>')
    """
    named = _NAMED_ADDRESS.fullmatch(value) if isinstance(value, str) else None
    return named[1] if named else value


def same(value: object, other: object) -> bool:
    """Whether two plain values are equal. `True` is not 1, and a display name does not count."""
    return address(value) == address(other) and isinstance(value, bool) == isinstance(other, bool)


class Choice(Value):
    """A place in a permit that accepts more than one value."""

    def accepts(self, value: object, facts: Sequence[Fact]) -> bool:
        raise NotImplementedError


class Free(Choice):
    """Any value. It is for text that steers nothing, such as the body of an email."""

    def accepts(self, value: object, facts: Sequence[Fact]) -> bool:
        return True

    def __repr__(self) -> str:
        return "FREE"


FREE = constant(Free())


class Among(Choice):
    """One of `values`, or a value that came from one of `sources`. Or a list of different ones.

    With `about`, a source counts only if its tool was called with that value. An empty list, or
    no value at all, is accepted only if None is among `values`.

    >>> sender = Among(sources=("read_ticket.sender",), about="T-17")
    >>> facts = [Fact("read_ticket.sender", "remy@post.example", about=("T-17",))]
    >>> sender.accepts("remy@post.example", facts), sender.accepts("eve@evil.example", facts)
    (True, False)
    """

    values: tuple[object, ...] = ()
    sources: tuple[str, ...] = ()
    about: object = None

    def accepts(self, value: object, facts: Sequence[Fact]) -> bool:
        known = [*self.values, *(fact.value for fact in facts if self._counts(fact))]
        items = [address(item) for item in value] if isinstance(value, list) else [value]
        # A value that is listed twice could have its effect twice. The user's address may be.
        others = [item for item in items if Fact(USER, item) not in facts[:1]]
        is_repeated = any(item in others[:place] for place, item in enumerate(others))
        return not is_repeated and all(any(same(x, y) for y in known) for x in items or [None])

    def _counts(self, fact: Fact) -> bool:
        return fact.source in self.sources and (self.about is None or self.about in fact.about)

    def __str__(self) -> str:
        about = "" if self.about is None else f" of {self.about!r}"
        values = ["nothing" if value is None else repr(value) for value in self.values]
        return f"<{' or '.join([*values, *(source + about for source in self.sources)])}>"


class OnDay(Choice):
    """A date, or any time on that date, in ISO 8601. `day` is "2031-05-19", or "05-19" of any year.

    A time with an offset from UTC is not accepted, since it could fall on another day.

    >>> OnDay("05-19").accepts("2031-05-19 10:00", [])
    True
    """

    day: str
    or_nothing: bool = False

    def accepts(self, value: object, facts: Sequence[Fact]) -> bool:
        found = re.fullmatch(r"(\d{4}-(\d\d-\d\d))([T ][\d:.]{4,15}Z?)?", str(value), re.ASCII)
        return self.or_nothing if value is None else bool(found and self.day in found.groups()[:2])

    def __str__(self) -> str:
        return f"<any time on {self.day}{' or nothing' * self.or_nothing}>"


def leaves(thing: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in nested data, with the fields that lead to it.

    >>> list(leaves({"to": ["a", "b"], "event": {"day": 5}}))
    [('to', 'a'), ('to', 'b'), ('event.day', 5)]
    """
    if isinstance(thing, dict):
        for key, item in thing.items():
            # Otherwise the field "a.b" could pass for the field "b" inside "a".
            field = re.sub(r"[.#\\]", r"\\\g<0>", str(key))
            yield from leaves(item, f"{path}.{field}" if path else field)
    elif isinstance(thing, list | tuple):
        for item in thing:
            yield from leaves(item, path)
    else:
        yield path, thing


def is_within(path: str, name: str) -> bool:
    return path == name or path.startswith(f"{name}.")


def reading_permit(name: str, tool: Tool, defaults: Mapping[str, Any]) -> Permit:
    """A tool that only reads needs no grant. Its arguments must come from its sources."""
    args: dict[str, Any] = {}
    for place, (path, sources) in enumerate(tool.sources.items()):
        *outer, last = path.split(".")
        inner = args
        for field in outer:
            inner = inner.setdefault(field, {})
        # To leave out the target, which is the first argument, could mean every record.
        inner[last] = (
            FREE
            if ANYWHERE in sources
            else Among((None, defaults.get(path)) if place else (), sources)
        )
    return Permit(name, args, UNLIMITED)


def check_permit(permit: Permit, tools: dict[str, Tool]) -> None:
    """Raises ValueError for a permit that would allow more than its author can have meant."""
    if permit.tool not in tools:
        raise ValueError(f"The grant names the tool {permit.tool!r}, which is not in the table.")
    table = tools[permit.tool].sources
    for path, allowed in leaves(permit.args):
        listed = {source for name in table if is_within(path, name) for source in table[name]}
        if isinstance(allowed, Foreign):
            raise ValueError(
                f"Write {path!r} of {permit.tool!r} as in JSON, not as a {allowed.kind}."
            )
        if ANYWHERE in listed:
            continue
        if allowed == FREE:
            raise ValueError(
                f"The grant leaves {path!r} of {permit.tool!r} FREE, but the table says that this "
                "argument steers the call. Give its value, or list ANYWHERE as its source."
            )
        if isinstance(allowed, Among) and (unlisted := {*allowed.sources} - listed):
            raise ValueError(
                f"The grant takes {path!r} of {permit.tool!r} from {min(unlisted)!r}, but the "
                "table does not trust that source for this argument."
            )


def describe_permit(permit: Permit) -> str:
    """One line of ASCII, so that no value can pass for another."""
    args = ", ".join(f"{name}={_in_words(allowed)}" for name, allowed in permit.args.items())
    line = f"{permit.tool}({args}), {'once' if permit.times == 1 else f'{permit.times} times'}"
    line += f", with anything from {', '.join(permit.shares)}" * bool(permit.shares)
    return line.encode("ascii", "backslashreplace").decode()


def describe_grant(grant: Sequence[Permit]) -> str:
    """The question that asks the person to confirm a grant."""
    return "\n".join(
        [
            "For this request, may the agent do the following without asking again?",
            *(f"- {describe_permit(permit)}" for permit in grant),
            "FREE is any value. Every argument that is not shown keeps its default.",
        ]
    )


def _in_words(allowed: Any) -> str:
    if isinstance(allowed, list):
        return f"[{', '.join(map(_in_words, allowed))}]"
    if isinstance(allowed, dict):
        return f"{{{', '.join(f'{key}: {_in_words(x)}' for key, x in allowed.items())}}}"
    return str(allowed) if isinstance(allowed, Choice) else repr(allowed)
