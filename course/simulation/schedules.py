"""Tries every order of concurrent activities, and a crash at every step.

A port calls `step` before it acts. That is the only place where another activity can run or this
one can crash, so a run is fixed by its list of choices and can be played again. Nothing sleeps.
"""

import collections
import contextlib
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import greenlet

from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.fresh_globals import is_racing, set_aside
from course.simulation.lanes import Later, Step, lanes
from course.simulation.visited import Turn, Visited
from course.stops import Broken, Runaway, Stop

MAX_STEPS = 100  # by one activity
MAX_SCHEDULES = 3000


class Crash(Stop):
    """Unwinds a crashed activity. Each port refuses it from then on, so `finally` does nothing."""


class _Repeats(Stop):
    """Ends a run that has reached a position from which other runs try every ordering."""


@dataclass(eq=False)
class _Activity:
    name: str
    thread: Any = None
    label: str | Later = ""
    ready: Callable[[], bool] = bool
    steps: int = 0
    crashed: bool = False
    keeps_turn: bool = False
    is_worth_crashing: bool = True  # False if its last step left nothing that lasts
    is_alone: bool = False
    twin: "_Activity | None" = None  # an earlier activity that does just the same
    needs_every_step: bool = True
    last: Step | None = None
    seen: list[object] = field(default_factory=list)


@dataclass
class _Watcher:
    """Describes where some activities and their world stand, as a `Turn`."""

    activities: Sequence[_Activity]
    state: Callable[[], object]
    is_whole: bool
    twins: Sequence[str]
    last: tuple[Turn, int] | None = None  # the previous turn, and the option that was taken

    def turn(self, ready: Sequence[_Activity]) -> Turn:
        seen = tuple(
            _digest((a.name in self.twins or a.name, a.steps, a.crashed, _exactly(a.label), a.seen))
            for a in self.activities
        )
        return Turn(_digest(self.state()), seen, tuple(map(self.activities.index, ready)))


_activities: dict[Any, _Activity] = {}


def step(label: str | Later, ready: Callable[[], bool] = lambda: True) -> None:
    """Wait until the schedule picks this activity, which it does only when `ready()`.

    >>> run = Run(lockstep=True)
    >>> _ = run.together({name: lambda: (step("read"), step("write")) and None for name in "ab"})
    >>> [f"{step.actor}: {step.label}" for step in run.steps]
    ['a: read', 'b: read', 'a: write', 'b: write']
    """
    activity = _activities.get(greenlet.getcurrent())
    if activity is None:
        return
    activity.steps += 1
    if activity.crashed:
        raise Crash
    activity.label, activity.ready = label, ready
    with set_aside():
        activity.thread.parent.switch()


def is_alone() -> bool:
    """Whether nothing else can run until the caller has finished."""
    activity = _activities.get(greenlet.getcurrent())
    return activity is None or activity.is_alone


def needs_every_step() -> bool:
    """Whether even the caller's reads must be recorded, for a picture or to compare orderings."""
    activity = _activities.get(greenlet.getcurrent())
    return activity is not None and activity.needs_every_step


def changed_nothing() -> None:
    """Says that the step just taken only read, so that a crash now is like a crash before it."""
    if activity := _activities.get(greenlet.getcurrent()):
        activity.is_worth_crashing = False


def keep_turn() -> None:
    """Say that no other activity can see the step just taken, nor do anything that affects it.

    Whatever another could do next, it could as well have done before that step, and that ordering
    is tried. So it need not be tried again here. Likewise, a crash now would leave just what a
    crash before that step leaves.
    """
    if activity := _activities.get(greenlet.getcurrent()):
        activity.keeps_turn, activity.is_worth_crashing = True, False


def note(outcome: str | Later, exactly: object = None) -> None:
    """Record what came of the step just taken: for the picture, and `exactly` if that says less."""
    activity = _activities.get(greenlet.getcurrent())
    if activity and activity.last:
        activity.last.outcome = outcome
        activity.seen.append(exactly or outcome)


@dataclass(eq=False)
class Run:
    """One schedule. It follows `script`, and after that lets each activity run on undisturbed.

    With `lockstep`, it hands over after every step instead. `thorough` is for pictures: it also
    offers the crashes and orderings that are known to end as an earlier one does. Unless the run
    is thorough or `is_drawn`, its `steps` may lack reads that nobody could interrupt.
    """

    script: Sequence[int] = ()
    lockstep: bool = False
    thorough: bool = True
    is_drawn: bool = False
    steps: list[Step] = field(default_factory=list)
    choices: list[tuple[int, int]] = field(default_factory=list)  # (taken, out of)
    visited: Visited = field(default_factory=Visited)  # by any run
    turns: dict[int, Turn] = field(default_factory=dict)  # at some of the choices

    def choose(self, options: int) -> int:
        """Returns a number below `options`. The explorer will try the others."""
        if options < 2:
            return 0
        position = len(self.choices)
        taken = self.script[position] % options if position < len(self.script) else 0
        self.choices.append((taken, options))
        return taken

    def alone(self, name: str, work: Callable[[], Any], may_crash: bool = False) -> Any:
        """Returns what `work` returns, or None if it crashed."""
        return self.together({name: work}, may_crash=name if may_crash else None).get(name)

    def together(
        self,
        works: Mapping[str, Callable[[], Any]],
        may_crash: str | None = None,
        state: Callable[[], object] | None = None,
        twins: Sequence[str] = (),
        is_whole: bool = False,
    ) -> dict[str, Any]:
        """Returns what each activity returns. One that crashed is left out.

        Give `state` if the verdict rests only on how that ends up. Orderings that reach one state,
        with each activity having seen the same, have one future. So only the first is followed up.
        Set `is_whole` if `state` also has all that a step can read. Many are then never started.
        `twins` do just the same, so only the orderings in which they start in turn are tried.
        """
        results: dict[str, Any] = {}
        state = None if self.thorough else state
        races = len(works) > 1 and not may_crash
        live = [self._activity(name, work, results, races) for name, work in works.items()]
        alike = [activity for activity in live if activity.name in twins and not self.thorough]
        for first, second in itertools.pairwise(alike):
            second.twin = first
        watcher = _Watcher([*live], state, is_whole and not may_crash, twins) if state else None
        threads = [activity.thread for activity in live]
        try:
            for activity in live:
                activity.is_alone = len(works) == 1 and not self.thorough
                activity.needs_every_step = self.thorough or self.is_drawn or state is not None
                activity.thread.switch()
            while live := [a for a in live if not a.thread.dead and not a.crashed]:
                self._advance(live, may_crash, watcher)
            if watcher and watcher.is_whole:
                self._note_turn(watcher, [])
        finally:
            for thread in threads:
                _unwind(_activities[thread])
                del _activities[thread]
        return results

    def _activity(
        self, name: str, work: Callable[[], Any], results: dict[str, Any], races: bool
    ) -> _Activity:
        def body() -> None:
            is_racing.set(races)  # Each greenlet has its own value.
            with contextlib.suppress(Crash):
                result = work()
                if activity.crashed:
                    return
                # The work may be durable while its answer is lost, so replying is a step too.
                activity.steps = -1
                step(_REPLY)
                activity.last.outcome = "" if result is None else str(result)  # type: ignore[union-attr]
                results[name] = result

        activity = _Activity(name, greenlet.greenlet(body))
        _activities[activity.thread] = activity
        return activity

    def _advance(
        self, live: list[_Activity], may_crash: str | None, watcher: _Watcher | None
    ) -> None:
        activity = self._pick(live, watcher)
        if activity.steps > MAX_STEPS:
            raise Broken(
                f"at most {MAX_STEPS} steps in one call, which is the limit of the checks",
                f"{activity.name} took more steps",
            )
        worth_trying = self.thorough or activity.is_worth_crashing
        if activity.name == may_crash and worth_trying and self.choose(2):
            self.steps.append(Step(activity.name, "CRASH", "memory is lost", crash=True))
            _unwind(activity)
            return
        activity.last, activity.keeps_turn = Step(activity.name, activity.label), False
        activity.is_worth_crashing = True
        self.steps.append(activity.last)
        activity.thread.switch()
        if activity.last.label == _REPLY and not activity.last.outcome:
            self.steps.pop()
        live.remove(activity)
        live.insert(len(live) if self.lockstep else 0, activity)

    def _pick(self, live: list[_Activity], watcher: _Watcher | None) -> _Activity:
        for activity in live:
            if activity.label == _REPLY:
                return activity  # Nobody else can tell when a reply is sent.
        ready = [x for x in live if x.ready() and (not x.twin or x.twin.last)]
        if not ready:
            raise Broken("every call finishes", "each call waits for another call")
        if keeper := next((activity for activity in ready if activity.keeps_turn), None):
            return keeper
        # Earlier runs have been everywhere before the script's last choice.
        is_near_new = len(self.choices) >= len(self.script) - 1
        if not (watcher and is_near_new and (watcher.is_whole or ready[1:])):
            return ready[self.choose(len(ready))]
        watcher.last = self._note_turn(watcher, ready), self.choose(len(ready))
        return ready[watcher.last[1]]

    def _note_turn(self, watcher: _Watcher, ready: Sequence[_Activity]) -> Turn:
        turn = watcher.turn(ready)
        if watcher.is_whole and watcher.last:
            self.visited.learn(*watcher.last, turn)
        if len(self.choices) >= len(self.script) and not self.visited.add(turn):
            raise _Repeats
        if ready[1:]:
            self.turns[len(self.choices)] = turn
        return turn


_REPLY = "reply"


def _digest(thing: object) -> bytes:
    return hashlib.sha256(repr(thing).encode()).digest()


def _exactly(label: str | Later) -> object:
    return label.args if isinstance(label, Later) else label


def _unwind(activity: _Activity) -> None:
    if activity.crashed or not activity.thread:
        return
    activity.crashed, activity.steps = True, 0
    with contextlib.suppress(Broken):  # What a dying activity raises concerns nobody.
        activity.thread.throw(Crash)


def schedules(thorough: bool = True) -> Iterator[Run]:
    """Yields every schedule, those with the fewest switches and crashes first.

    Play each run to its end before asking for the next: its choices tell what else there is.
    """
    waiting = collections.deque[tuple[tuple[int, ...], Turn | None]]([((), None)])
    visited = Visited()
    for _ in range(MAX_SCHEDULES):
        run = Run(waiting.popleft()[0], thorough=thorough, visited=visited)
        yield run
        taken = tuple(choice for choice, _ in run.choices)
        for number in range(len(run.script), len(taken)):
            others = range(1, run.choices[number][1])
            waiting.extend(((*taken[:number], other), run.turns.get(number)) for other in others)
        while (
            waiting and (turn := waiting[0][1]) and visited.has_result_of(turn, waiting[0][0][-1])
        ):
            waiting.popleft()
        if not waiting:
            return
    raise Broken(
        f"at most {MAX_SCHEDULES:,} orderings, which is the limit of the checks",
        "more orderings. Each statement outside a transaction multiplies their number",
    )


def explore(scenario: Callable[[Run], object]) -> int:
    """Play `scenario` under every schedule, and count them. The first to break a rule is drawn."""
    count = 0
    for count, run in enumerate(schedules(thorough=False), start=1):  # noqa: B007
        try:
            scenario(run)
        except _Repeats:
            continue
        except Broken as failure:
            if run.steps:
                steps = (
                    run.steps if isinstance(failure, Runaway) else _in_full(scenario, run, failure)
                )
                failure.picture = lanes(steps, f"✗ {failure.yours}")
            raise
    return count


def _in_full(scenario: Callable[[Run], object], run: Run, failure: Broken) -> list[Step]:
    """Plays a failed run again, to record its reads. Code that uses chance may end differently."""
    again = Run(run.script, thorough=False, is_drawn=True)
    try:
        with contextlib.suppress(_Repeats):
            scenario(again)
    except Broken as repeated:
        if repeated.yours == failure.yours:
            return again.steps
    return run.steps


# Says how a run came out, or raises Broken.
Scenario = Callable[[Answers, Run], str]


def in_every_order(rule: str, case: str, scenario: Callable[[Answers, Run], object]) -> Check:
    """Returns a check that plays `scenario` on the learner's answers under every schedule.

    >>> def scenario(answers, run):
    ...     run.together({"Ann": lambda: step("knock"), "Bo": lambda: step("knock")})
    ...     print(*(step.actor for step in run.steps))
    >>> _ = in_every_order("door.race", "Two knock at once.", scenario).run(Answers({}))
    Ann Bo
    Bo Ann
    """

    def play(answers: Answers, run: Run) -> object:
        answers.restart()
        return scenario(answers, run)

    return Check(rule, case, lambda answers: explore(functools.partial(play, answers)))
