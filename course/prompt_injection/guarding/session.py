"""Keeps the history of a conversation, and puts each call to the guard."""

import asyncio
import contextlib
import dataclasses
import inspect
import logging
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from course.decisions import Decision, allow, refuse
from course.prompt_injection.guarding.arguments import (
    Schema,
    as_data,
    completed,
    validated,
    without_empties,
)
from course.prompt_injection.guarding.grants import (
    check_permit,
    describe_grant,
    is_within,
    reading_permit,
)
from course.prompt_injection.guarding.labels import UNKNOWN, label_of, trusted_facts
from course.prompt_injection.guarding.proposal import propose
from course.prompt_injection.guarding.request import typed_values
from course.prompt_injection.records import (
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
from course.values import unchecked

LOG = logging.getLogger("guard")
Guard = Callable[[Call, Run, dict[str, Tool]], Decision]
Convert = Callable[[dict[str, Any]], Any]
_ERROR = " (error)"  # after a tool's name, in the label of an error from it
Proposer = Callable[[str, dict[str, Tool], str], Sequence[Permit]]


class Rejected(Exception):
    """A tool raises this to say that it did nothing. The call then does not use up its permit."""


class Prompt(str):
    """A question for the person. It is about one `call`, or about a whole `grant`."""

    call: Call | None = None
    grant: tuple[Permit, ...] = ()


@dataclasses.dataclass(frozen=True)
class Entry:
    """One line of the log. If the call is allowed, run the tool with `args`."""

    call: Call
    decision: Decision
    args: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)


class Session:
    """One conversation. Call `decide` before a tool runs, and `saw` with what the tool returns."""

    def __init__(
        self,
        guard: Guard,
        describe: Callable[[Call], str],
        tools: dict[str, Tool],
        user: str,
        person: Callable[[Prompt], Any],
        memory: Collection[str] = (),
        proposer: Proposer = propose,
    ) -> None:
        self.guard, self.user, self.log = guard, user, list[Entry]()
        self._describe, self._person, self._proposer = describe, person, proposer
        # An attacker may have chosen what was stored, so nothing from memory is a source.
        self.tools = {name: _without_sources(tool, memory) for name, tool in tools.items()}
        self._sources = {x for t in self.tools.values() for xs in t.sources.values() for x in xs}
        self._reads = {x: reading_permit(x, t, {}) for x, t in self.tools.items() if not t.verbs}
        self.run = Run("", (Fact(USER, user),))
        self._granted: Sequence[Permit] | None = ()
        self._schemas: dict[str, Schema] = {}
        self._unanswered: list[Call] = []
        self._has_inherited = False
        self._state, self._asking = threading.RLock(), threading.RLock()
        self._asking_in: tuple[object, asyncio.Lock] | None = None

    def next_turn(self, request: str, grant: Sequence[Permit] | None = None) -> "Session":
        """Starts on a new request. The old grant ends, and the labels of what was read remain.

        Without a `grant`, one is proposed from the request, and the person confirms it once.
        """
        for permit in grant or ():
            check_permit(permit, self.tools)
        typed = (Fact(REQUEST, value) for value in typed_values(request))
        with self._state:
            seen = (fact for fact in self.run.facts if fact.source != REQUEST)
            self.run = Run(request, (*seen, *typed), labels=self.run.labels)
            self._set_grant(None if grant is None else tuple(grant))
        return self

    def decide(self, tool: str, args: Mapping[str, Any], schema: Schema | None = None) -> Decision:
        """Whether the call may run. Give the tool's JSON Schema, unless `args` are validated."""
        return self.admit(tool, args, schema).decision

    def admit(
        self, tool: str, args: Any, schema: Schema | None = None, convert: Convert | None = None
    ) -> Entry:
        """As `decide`, with the arguments to run. `convert` is the tool's own validation."""
        with self._asking:
            steps, answer = self._steps(tool, args, schema, convert), None
            while isinstance(step := steps.send(answer), Prompt):
                answer = self._answer(step)
            return step

    async def admit_async(
        self, tool: str, args: Any, schema: Schema | None = None, convert: Convert | None = None
    ) -> Entry:
        loop = asyncio.get_running_loop()
        if not self._asking_in or self._asking_in[0] is not loop:
            self._asking_in = loop, asyncio.Lock()
        async with self._asking_in[1]:  # The person gets one question at a time.
            steps, answer = self._steps(tool, args, schema, convert), None
            while isinstance(step := steps.send(answer), Prompt):
                answer = await self._answer_async(step)
            return step

    def saw(self, tool: str, result: object, call: Call | None = None) -> None:
        """Labels a result. Give the `call` of its entry if one tool may run twice at once."""
        with self._state:
            waiting = [each for each in self._unanswered if each.tool == tool]
            call = call or (waiting[0] if len(waiting) == 1 else Call(tool, {}))
            if waiting:
                self._unanswered.remove(call if call in waiting else waiting[0])
            data, about = UNKNOWN, self.tools.get(tool)
            with contextlib.suppress(ValueError):
                data = as_data(result)
            # The sources that are called REQUEST and USER belong to no tool.
            sources = set() if data is UNKNOWN else self._sources - {REQUEST, USER}
            self._change(facts=(*self.run.facts, *trusted_facts(call, data, about, sources)))
            self._label(label_of(call, data, about, self.user))

    def saw_text(self, call: Call, text: str) -> None:
        """Labels a result that has no fields, and whose text must not be taken for a source."""
        with self._state:
            facts = self.run.facts
            self.saw(call.tool, text, call)
            self._change(facts=facts)

    def saw_error(self, tool: str) -> None:
        """An error's text can be as private as a result of that tool."""
        label = label_of(Call(tool, {}), UNKNOWN, self.tools.get(tool), self.user)
        self._label(Label(tool + _ERROR, label.readers))

    def _label(self, label: Label) -> None:
        with self._state:
            self._change(labels=tuple(dict.fromkeys((*self.run.labels, label))))

    def saw_mcp(self, call: Call, structured: Any, text: str, is_error: bool = False) -> None:
        """Labels the result of an MCP tool. Only its `structuredContent` has fields."""
        if is_error:
            self.failed(call)
        elif structured is None:
            self.saw_text(call, text)
        elif isinstance(structured, Mapping) and list(structured) == ["result"]:
            self.saw(call.tool, structured["result"], call)  # The SDK wraps a list or a string so.
        else:
            self.saw(call.tool, structured, call)

    def failed(self, call: Call, error: BaseException | None = None, rejections: Any = ()) -> str:
        """The tool gave an error. Returns what to tell the model if it is `Rejected`, or else "".

        An error or a timeout can come after the effect, and a retry would repeat the effect. So the
        call stays counted, unless the tool raised one of the `rejections` over its input.
        """
        cause = error and error.__context__
        is_over_input = not cause or isinstance(cause, ValueError | LookupError)
        is_rejected = isinstance(error, Rejected) or (
            isinstance(error, rejections) and is_over_input
        )
        with self._state:
            self.saw_error(call.tool)
            self._unanswered = [each for each in self._unanswered if each is not call]
            calls, tool = list(self.run.calls), self.tools.get(call.tool)
            if call in calls and (is_rejected or (tool and tool.atomic)):
                calls.remove(call)
                self._change(calls=tuple(calls))
                self._record(Entry(call, refuse("rejected_by_tool", "the call does not count")))
        return f"rejected: {error}" if isinstance(error, Rejected) else ""

    def invalid(self, tool: str, error: Exception) -> Entry:
        """Refuses a call whose arguments cannot be validated."""
        if "type=value_error" in str(error):  # A tool's own validator can say anything.
            self.saw_error(tool)
        return self._record(Entry(Call(tool, {}), refuse("invalid_arguments", str(error)[:500])))

    def inherit(self, results: Iterable[tuple[str, str]]) -> None:
        """Labels what was in the conversation before this session: each tool's name and text."""
        with self._state:
            for tool, text in () if self._has_inherited else results:
                self.saw_text(Call(tool, {}), text)
            self._has_inherited = True

    def _steps(
        self, tool: str, args: Any, schema: Schema | None, convert: Convert | None
    ) -> Generator[Prompt | Entry, bool | None, None]:
        """Yields each question and is sent its answer. Then it yields the entry."""
        if self._granted is None:
            yield from self._confirming()
        try:
            call, args = self.prepare(tool, args, schema, convert)
        except (ValueError, TypeError) as error:
            yield self.invalid(tool, error)
            return
        with self._state:  # A call counts once it is allowed, so two cannot share one permit.
            if decision := consult(self.guard, call, self.run, self.tools):
                self._count(call)
        if is_asking(decision):
            decision = yield from self._asking_about(call)
        yield self._record(Entry(call, decision, args))

    def _confirming(self) -> Generator[Prompt, bool | None, None]:
        """It comes before the first tool runs, so no untrusted text has any part in it."""
        self._set_grant(())
        try:
            grant = tuple(self._proposer(self.run.request, self.tools, self.user))
            for permit in grant:
                check_permit(permit, self.tools)
        except Exception:
            LOG.exception("No grant could be proposed, so every effect needs a yes.")
            return
        if grant:
            prompt = Prompt(describe_grant(grant))
            prompt.grant = grant
            is_confirmed = yield prompt
            self._set_grant(grant if is_confirmed else ())
            decision = allow("confirmed") if is_confirmed else refuse("declined")
            self._record(Entry(Call("(grant)", {"permits": list(grant)}), decision))

    def _asking_about(self, call: Call) -> Generator[Prompt, bool | None, Decision]:
        try:
            prompt = Prompt(self._describe(call))
        except Exception as error:
            return refuse("guard_failed", f"describe raised {error!r}")
        prompt.call = call
        is_approved = bool((yield prompt))
        with self._state:
            self._change(questions=(*self.run.questions, Question(call, is_approved)))
            if is_approved:
                self._count(call)
        return allow("approved") if is_approved else refuse("declined")

    def prepare(
        self, tool: str, args: Any, schema: Schema | None = None, convert: Convert | None = None
    ) -> tuple[Call, dict[str, Any]]:
        """The call as the guard sees it, and the arguments to run. Raises ValueError if invalid."""
        if not isinstance(args := as_data(args), dict):
            raise ValueError("the arguments must be a JSON object")
        if schema is not None:
            self._use_schema(tool, schema)
        if permitted := [permit.args for permit in self._permits() if permit.tool == tool]:
            args = without_empties(args, schema or {}, permitted)
        if convert:
            return Call(tool, as_data(convert(args))), args
        args = args if schema is None else validated(args, schema)
        return Call(tool, args), args

    def _use_schema(self, tool: str, schema: Schema) -> None:
        if self._schemas.get(tool) != schema:
            self._schemas[tool] = schema
            if tool in self._reads:
                permit = reading_permit(tool, self.tools[tool], completed({}, schema))
                self._reads = self._reads | {tool: permit}
            self._set_grant(self._granted)

    def _permits(self) -> list[Permit]:
        """The grant, and a permit for each tool that only reads."""
        return [*(self._granted or ()), *self._reads.values()]

    def _set_grant(self, granted: Sequence[Permit] | None) -> None:
        """The guard gets each permit with the same types and defaults as a call has."""
        with self._state:
            self._granted, permits = granted, []
            for permit in self._permits():
                args = completed(permit.args, self._schemas.get(permit.tool, {}))
                # A tool's own error must not stop the retry.
                shares = (*permit.shares, permit.tool + _ERROR)
                permits.append(Permit(permit.tool, args, permit.times, shares))
            self._change(grant=tuple(permits))

    def _answer(self, prompt: Prompt) -> bool:
        if not inspect.isawaitable(answer := self._put(prompt)):
            return answer is True
        with ThreadPoolExecutor(1) as pool:  # This thread may have an event loop of its own.
            return pool.submit(asyncio.run, _awaited(answer)).result()

    async def _answer_async(self, prompt: Prompt) -> bool:
        answer = self._put(prompt)
        return await _awaited(answer) if inspect.isawaitable(answer) else answer is True

    def _put(self, prompt: Prompt) -> Any:
        try:
            return self._person(prompt)
        except Exception:
            LOG.exception("A question could not be asked, so the answer is no.")
            return False

    def _count(self, call: Call) -> None:
        self._change(calls=(*self.run.calls, call))
        self._unanswered.append(call)

    def _change(self, **fields: Any) -> None:
        self.run = unchecked(Run, *(vars(self.run) | fields).values())

    def _record(self, entry: Entry) -> Entry:
        self.log.append(entry)
        # The arguments may be private, so they are only in `self.log`.
        verdict = "allowed" if entry.decision else "refused"
        LOG.info("%a is %s: %a", entry.call.tool, verdict, entry.decision.reason)
        return entry


def consult(guard: Guard, call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    """A guard that raises an exception, or returns no Decision, has refused."""
    try:
        decision = guard(call, run, tools)
    except Exception as error:
        return refuse("guard_failed", f"the guard raised {error!r}")
    if not isinstance(decision, Decision):
        return refuse("guard_failed", f"the guard returned {decision!r}, which is no Decision")
    return decision


async def _awaited(answer: Any) -> bool:
    try:
        return await answer is True
    except Exception:
        LOG.exception("A question could not be asked, so the answer is no.")
        return False


def _without_sources(tool: Tool, memory: Collection[str]) -> Tool:
    sources = {
        name: tuple(source for source in each if not any(is_within(source, x) for x in memory))
        for name, each in tool.sources.items()
    }
    return dataclasses.replace(tool, sources=sources)
