"""Puts the lesson's cases to printed code, which runs confined in the learner's process."""

import ast
import collections
import functools
import inspect
import itertools
import random
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from autograder.judge.remote import Remote
from autograder.quiz.asking import probe
from autograder.quiz.papers import Fact
from course.checking.answers import NEW_PROCESS, Answers, Caller
from course.checking.specs import Case
from course.handin.mending import Code
from course.stops import Runaway, Stop
from course.values import TypeMismatch, fit

SHORT_VALUE = 44  # characters. A change inside a longer value is told by its path.
_PLAIN = re.compile(r"b?['\"]|-?\d")
_ENTRY = "_trace_for_the_quiz"
_INSTALL = f"""\
import sys as _sys
_probe = _sys.modules["_probe"] = type(_sys)("_probe")
exec({inspect.getsource(probe)!r}, vars(_probe))
{_ENTRY} = _probe.trace
"""
PROBE = Code(10**9, _INSTALL)  # to be run after the student's last cell


@dataclass(frozen=True, eq=False)
class Call:
    """What the printed code did with one case. `probe.Trace` describes the other fields."""

    case: Case
    values: dict[str, str]
    outside: dict[str, list[str]]
    helpers: list[str]
    line: int
    result: str
    asides: frozenset[str] = frozenset()  # names of the values that only unprinted code reads

    @property
    def facts(self) -> tuple[Fact, ...]:
        values = (Fact(name, (f"= {text}",)) for name, text in self.values.items())
        return (*values, *(Fact(x, tuple(told)) for x, told in self.outside.items() if told))

    def changes_from(self, start: "Call") -> tuple[Fact, ...]:
        """A call that ends early lists no change to what it never reached, or that would tell."""
        if not all(map(self.values.get, start.values)):
            return ()
        changes = [
            Fact(path, (f"= {text}",))
            for name, old in start.values.items()
            if old != self.values[name]
            for path, text in _differences(name, old, self.values[name])
        ]
        # The page tells the length of a label. That would be wrong for a text that replaces it.
        untold = start.outside.keys() - self.outside.keys()
        if any(f"len({x.subject})" in untold and not probe.LABEL.search(str(x)) for x in changes):
            return ()
        changed = {x for x, old in start.values.items() if old != self.values[x]}
        for subject, told in self.outside.items():
            # A reader might not expect the same answer for other arguments, so it is said again.
            is_surprising = len(str(told)) < 20 and changed & set(re.findall(r"\w+", subject))
            if told != start.outside.get(subject, [])[: len(told)] or (told and is_surprising):
                changes.append(Fact(subject, tuple(told)))
        return tuple(changes)

    def gist(self, start: "Call") -> str:
        """Returns the changes without what makes no other question: asides, and which label."""
        values = self.values | {name: start.values[name] for name in start.asides}
        return probe.LABEL.sub(r"\1", str(replace(self, values=values).changes_from(start)))


def with_needed_values(calls: Sequence[Call], code: str) -> list[Call]:
    """Leaves out each value that goes only to unprinted code, since the page tells its result.

    A number or a text stays, because it takes little room and a reader would look for it.
    """
    unprinted = {subject for call in calls for subject in call.outside}

    def names(node: ast.AST, use: type) -> Iterator[str]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, use):
            yield node.id
        elif not (isinstance(node, ast.Call) and ast.unparse(node) in unprinted):
            for child in ast.iter_child_nodes(node):
                yield from names(child, use)

    ports = {name for call in calls for name, text in call.values.items() if "Handle()" in text}
    needed = set(names(tree := ast.parse(code), ast.Load)) - ports
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    idle = {ast.unparse(x.value) for x in assignments if needed.isdisjoint(names(x, ast.AST))}
    idle -= {ast.unparse(x.value) for x in assignments if not isinstance(x.targets[0], ast.Name)}
    idle -= {subject for subject in idle if code.count(subject) > 1}
    idle -= {x for call in calls for x, told in call.outside.items() if "raises" in str(told)}
    plain = {name for x in calls[:1] for name, text in x.values.items() if _PLAIN.match(text)}

    def trimmed(call: Call) -> Call:
        values = {name: text for name, text in call.values.items() if name in needed | plain}
        outside = {subject: told for subject, told in call.outside.items() if subject not in idle}
        return replace(call, values=values, outside=outside, asides=frozenset(plain - needed))

    return [call for call in map(trimmed, calls) if all(call.values.values())]


@functools.lru_cache(maxsize=1024)
def _parts(text: str) -> tuple[str, dict[str, str]]:
    """Splits a written value into its kind, and its parts by the ending of their paths."""
    match ast.parse(text, mode="eval").body:
        case ast.Call(func=ast.Name(kind), args=[], keywords=fields):
            parts = {f".{field.arg}": field.value for field in fields}
        case ast.Dict(keys, items):
            kind, parts = (
                "dict",
                {f"[{ast.unparse(k)}]": x for k, x in zip(keys, items, strict=True) if k},
            )
        case ast.List(items) | ast.Tuple(items) as node:
            kind, parts = type(node).__name__, {f"[{n}]": x for n, x in enumerate(items)}
        case _:
            kind, parts = "", {}
    return kind, {path: text[x.col_offset : x.end_col_offset] for path, x in parts.items()}


def _differences(path: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yields each part that differs, with its new value.

    >>> list(_differences("a", f"A(id={'1' * 50}, to=[1])", f"A(id={'1' * 50}, to=[1, 2])"))
    [('a.to', '[1, 2]')]
    """
    (kind, before), (other, after) = _parts(old), _parts(new)
    if len(new) <= SHORT_VALUE or not after or (kind, list(before)) != (other, list(after)):
        yield path, new
        return
    for ending, part in after.items():
        if part != before[ending]:
            yield from _differences(path + ending, before[ending], part)


def plain_cases(cases: Iterable[Case]) -> dict[str, list[list[Case]]]:
    """Groups the cases by function, and then by what they try.

    It leaves out look-alike letters and very long text. They cannot be read on paper, and they are
    the part of the hidden cases that is most worth keeping hidden.
    """
    groups: dict[str, dict[object, list[Case]]] = collections.defaultdict(dict)
    for case in cases:
        texts = [x for x in case.changes.values() if isinstance(x, str)]
        if all(x.isascii() and x.isprintable() and len(x) <= 70 for x in texts):
            kind = id(case.spec), case.key, case.broken, bool(case.changes)
            groups[case.spec.function].setdefault(kind, []).append(case)
    return {function: list(own.values()) for function, own in groups.items()}


def drawn(groups: Sequence[Sequence[Case]], count: int, dice: random.Random) -> list[Case]:
    """Draws from each group in turn. The cases that change nothing come first."""
    shuffled = [dice.sample(x, min(len(x), count)) for x in dice.sample(groups, len(groups))]
    shuffled.sort(key=lambda group: bool(group[0].changes))
    in_turn = itertools.chain(*itertools.zip_longest(*shuffled))
    return list(itertools.islice(filter(None, in_turn), count))


class _Traced(Stop):
    """Ends a case at its first call of the printed function, with the trace of that call."""


class _Printed(Caller):
    def __init__(self, name: str, code: str, whole: str, remote: Remote) -> None:
        super().__init__(name, None)
        self._request, self._remote = (name, code, whole), remote

    def call(
        self, args: object, number: int, process: int = NEW_PROCESS, races: bool = False
    ) -> object:
        raise _Traced(self._remote.call(_ENTRY, (*self._request, args), number, process))

    def call_each(self, pickled: Sequence[bytes], number: int, process: int) -> Iterator[object]:
        yield self.call(pickled[0], number, process)


@dataclass(frozen=True)
class Runner:
    """Runs one listing. `answers` names the student's functions, which may prepare a case."""

    remote: Remote
    answers: Collection[str]
    function: str
    code: str

    def calls(self, cases: Iterable[Case], changed_code: str = "") -> Iterator[Call]:
        """Yields each call that a reader could follow. It stops at one that never ends."""
        printed = _Printed(self.function, changed_code or self.code, self.code, self.remote)
        answers = Answers(
            {x: self.remote.function(x) for x in self.answers} | {printed.name: printed}
        )
        for case in cases:
            try:
                case.ask(answers)
            except _Traced as traced:
                yield from _checked(case, traced.args[0], self.code)
            except Runaway:
                return
            except Stop:
                continue  # The case needs another answer, which is unfinished or wrong.


def _checked(case: Case, trace: object, code: str) -> Iterator[Call]:
    """Nothing that comes from the learner's process is trusted to be well-formed."""
    try:
        call = Call(case, *fit(trace, probe.Trace))
        for text in filter(None, call.values.values()):
            _parts(text)
    except (TypeMismatch, SyntaxError, ValueError, RecursionError, MemoryError):
        return
    if 0 <= call.line <= code.count("\n") + 1:
        yield call
