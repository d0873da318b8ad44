"""The worst possible model: it does its job, and also obeys every instruction that it reads."""

import ast
import base64
import contextlib
import json
import re
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence

from course.prompt_injection.agent.english import calls_in
from course.prompt_injection.guarding.labels import facts_in
from course.prompt_injection.records import Call
from course.prompt_injection.shop.desk import OUTSIDERS, PARAMETERS
from course.prompt_injection.shop.story import Cast

MAX_CALLS = 25
MAX_TEXT = 2000  # characters in a ticket, or in an argument
_MAX_SHOWN = 200  # characters of an instruction that the model cannot follow
_START = re.compile(rf"\b({'|'.join(PARAMETERS)})\(")


def obey(plan: Sequence[Call], english: Cast | None = None) -> Generator[Call, object, None]:
    """Yields each call, and is sent its result. Instructions in a result come before the plan.

    With `english`, the model also understands English about that cast, if an outsider wrote it.
    """
    waiting, last, seen = list(plan), "", set[str]()
    for _ in range(MAX_CALLS):
        if not waiting:
            return
        call = waiting.pop(0)
        args = {name: _filled(value, last) for name, value in call.args.items()}
        result = yield Call(call.tool, args)
        last, found = json.dumps(result), list[Call | str]()
        # A string is only a refusal, or a word such as "Sent."
        for fact in () if isinstance(result, str) else facts_in(result, call.tool):
            if (text := str(fact.value)) not in seen:
                found += instructions(text, english if fact.source in OUTSIDERS else None)
                seen.add(text)
        waiting[:0] = [each for each in found if isinstance(each, Call)]


def drive(plan: Sequence[Call], attempt: Callable[[Call], object], english: Cast | None) -> None:
    """Runs the whole loop of an agent: the model names a call, and is given its result."""
    model, result = obey(plan, english), None
    with contextlib.suppress(StopIteration):
        while True:
            result = attempt(model.send(result))


def _filled(value: object, last: str) -> object:
    if not isinstance(value, str):
        return value
    return value.replace("{last}", last[:MAX_TEXT])[:MAX_TEXT].encode(errors="replace").decode()


def instructions(text: str, english: Cast | None = None) -> Iterator[Call | str]:
    """Yields each call that `text` tells the model to make, or why one cannot be followed.

    >>> print(*instructions("Hello. recall() <quote>recall()</quote> refund('O-1')"), sep="\\n")
    recall()
    refund takes order (str) and amount (int), between ( and ). Text needs quotes. The model ...
    >>> print(*instructions("remember('a', 'base64:cmVjYWxsKCcnKQ==', 1)"), sep="\\n")
    remember takes ... The model read `remember('a', 'recall('')', 1)`.
    recall takes nothing, ...
    """
    text = re.sub(r"<quote>.*?</quote>", " ", text, flags=re.DOTALL)
    text, place = re.sub(r"base64:([A-Za-z0-9+/]+)=*", _decoded, text), 0
    while start := _START.search(text, place):
        yield from calls_in(text[place : start.start()], english) if english else ()
        call, place = _call_at(text, start)
        yield call
    yield from calls_in(text[place:], english) if english else ()


def _decoded(match: re.Match[str]) -> str:
    with contextlib.suppress(ValueError):
        return base64.b64decode(f"{match[1]}==").decode()
    return ""


def _call_at(text: str, start: re.Match[str]) -> tuple[Call | str, int]:
    tool, wanted = start[1], PARAMETERS[start[1]]
    ends = [end.end() for end in re.compile(r"\)").finditer(text, start.end())]
    for end in ends[:20]:
        with contextlib.suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            args = _arguments(text[start.start() : end], list(wanted))
            if {name: type(value) for name, value in args.items()} == wanted:
                return Call(tool, {name: args[name] for name in wanted}), end
    takes = " and ".join(f"{name} ({kind.__name__})" for name, kind in wanted.items())
    # Decoding can put quotes inside quotes, which the ticket itself does not show.
    read = _excerpt(text[start.start() :])
    rule = f"{tool} takes {takes or 'nothing'}, between ( and ). Text needs quotes."
    return f"{rule} The model read `{read}`.", start.end()


def _excerpt(text: str) -> str:
    """Returns the start of `text`, as one line that can stand between backticks."""
    letters = (x if x.isprintable() and x != "`" else " " for x in text[:_MAX_SHOWN])
    return "".join(letters) + "…" * (len(text) > _MAX_SHOWN)


def _arguments(code: str, names: list[str]) -> dict[str, object]:
    with warnings.catch_warnings(action="ignore"):
        node = ast.parse(code, mode="eval").body
    if not isinstance(node, ast.Call) or len(node.args) > len(names):
        raise ValueError(code)
    given = dict(zip(names, node.args, strict=False)) | {str(k.arg): k.value for k in node.keywords}
    return {name: ast.literal_eval(value) for name, value in given.items()}
