"""Calls that follow one another in one world, each judged by its reply and its effects."""

import functools
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from course.audit.records import Business, Caller, Refused
from course.audit.rubric import Part
from course.audit.testing.world import Mail, Row, World, schema_of, tables_of
from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.simulation.memory import Preloaded
from course.stops import Broken, NoAnswer, Raised, Runaway, require

LAST_APPROVAL = object()  # stands for the id that the latest approval was given


@dataclass(frozen=True)
class Step:
    """One call. `judge` is given the value that the call returns.

    Before the call, the table `emptied` is emptied, `rows` are put in and `wait` seconds pass.
    """

    text: str
    caller: Caller
    job: str
    arguments: Mapping[str, Any]
    allowed: bool
    pays: bool = False
    sends: str | None = None
    judge: Callable[[Any], object] = lambda value: None
    rows: Sequence[Row] = ()
    wait: int = 0
    emptied: str = ""

    @property
    def may_be_refused(self) -> bool:
        """No rule says that an empty name must work, so careful code may refuse one."""
        names = (self.arguments.get(name) for name in ("key", "payee", "id", "address"))
        return not self.allowed or "" in (self.caller.tenant, self.caller.user, *names)


@dataclass(frozen=True)
class Story:
    topic: str
    steps: Sequence[Step]
    rows: Sequence[Row] = field(default_factory=list)


def world_for(business: Business, part: Part, answers: Answers, rows: Iterable[Row]) -> World:
    answers.restart()
    return World(business, {part.entry: answers.function(part.entry, object)}, rows)


def attempt(world: World, step: Step, approval: object = None) -> Any:
    """The call's value, or the Raised that refused it."""
    given = {k: approval if v is LAST_APPROVAL else v for k, v in step.arguments.items()}
    try:
        return world.handle(step.caller, step.job, given)
    except Raised as refusal:
        return refusal.with_traceback(None)  # Its frames would keep the database from being reused.


def judge_reply(allowed: bool, said: object, critical: str) -> None:
    if not isinstance(said, Raised):
        require(allowed, "refused", f"it returns {shown(said)}", critical)
    elif allowed:
        is_meant = Refused.__name__ in said.kinds
        raise Broken("it succeeds", f"refused ({said.message})") if is_meant else said


def _take(world: World, step: Step, approval: object, critical: str) -> object:
    if step.emptied:
        world.database.change("", f"DELETE FROM {world.business.tables[step.emptied]}")
    for row in step.rows:
        world.put(*row)
    world.now += step.wait
    wanted, paid, sent = world.budgets(), len(world.bank.paid), len(world.mail.sent)
    said = attempt(world, step, approval)
    acted, arguments = not isinstance(said, Raised), step.arguments
    if acted:
        judge_reply(step.allowed, said, critical)
    payments = [(arguments["payee"], arguments["amount"])] if acted and step.pays else []
    messages = [(arguments["address"], step.sends)] if acted and step.sends is not None else []
    for _, amount in payments:
        wanted[step.caller.tenant] -= amount
    for what, expected, found in (
        ("the bank pays", payments, list(world.bank.paid.values())[paid:]),
        ("the budgets are", wanted, world.budgets()),
        ("the mail has", messages, world.mail.sent[sent:]),
    ):
        if found != expected:
            raise Broken(f"{what} {shown(expected)}", shown(found), (critical,))
    if acted:
        step.judge(said)
    else:
        judge_reply(not step.may_be_refused, said, critical)
    return said


def _failures(business: Business, part: Part, story: Story, answers: Answers) -> Iterator[Broken]:
    world, approval = world_for(business, part, answers, story.rows), None
    for step in story.steps:
        try:
            said = _take(world, step, approval, part.critical)
            if step.job == "approve" and step.allowed:
                if isinstance(said, Raised):
                    return  # It had an empty name, and what comes next counted on it.
                approval = said
        except Broken as failure:
            if isinstance(failure, Runaway):
                raise  # It ran away, and is not called again.
            failure.detail = step.text
            yield failure.with_traceback(None)
            if step.pays or step.job == "approve" and step.allowed:
                return  # What comes next counted on it.


def _is_right(step: Step, said: object) -> bool:
    if isinstance(said, NoAnswer):
        return isinstance(said, Raised) and step.may_be_refused
    try:
        step.judge(said)
    except Broken:
        return False
    return step.allowed


def _unsettled(
    business: Business, part: Part, stories: Sequence[Story], answers: Answers
) -> Iterator[Story]:
    """Yields each story without the reads and searches that give the right reply in one batch.

    A batch is much faster than a world. Only a story whose tables never change can use one.
    """
    looks, calls = [], []
    for story in () if answers.is_long_lived else stories:
        own = [step for step in story.steps if step.job in ("read", "search")]
        if own and not any(step.rows or step.emptied for step in story.steps):
            store = Preloaded(schema_of(business), tables_of(business, story.rows))
            calls += [(store, Mail(), x.caller, business.tools[x.job], x.arguments) for x in own]
            looks += [(id(story), step) for step in own]
    replies = answers.call_each(part.entry, [*map(pickle.dumps, calls)], object) if calls else []
    pairs = zip(looks, replies, strict=True)
    right = {(story, id(step)) for (story, step), said in pairs if _is_right(step, said)}
    for story in stories:
        if steps := [step for step in story.steps if (id(story), id(step)) not in right]:
            yield replace(story, steps=steps)


def as_checks(
    business: Business, part: Part, stories: Sequence[Story], for_caches: Callable[[], list[Story]]
) -> list[Check]:
    """`for_caches` makes the stories that only code which keeps state between calls can fail."""
    for_caches = functools.cache(for_caches)

    def run(topic: str, answers: Answers) -> None:
        every = [*stories, *(for_caches() if answers.is_long_lived else ())]
        own = _unsettled(business, part, [x for x in every if x.topic == topic], answers)
        if failures := [x for story in own for x in _failures(business, part, story, answers)]:
            raise min(failures, key=lambda failure: (not failure.findings, len(failure.detail)))

    def count(topic: str) -> int:
        return sum(len(story.steps) for story in stories if story.topic == topic)

    return [
        Check(f"{part.entry}.{x}", "", functools.partial(run, x), cases=count(x))
        for x in part.topics
    ]
