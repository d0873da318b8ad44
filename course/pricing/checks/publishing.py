"""Checks on `publish`, judged by the receiver's journal."""

from dataclasses import dataclass, replace
from typing import Any

from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Case
from course.decisions import Decision
from course.display.html import counted
from course.pricing.checks.lattice import EGRESS
from course.pricing.checks.signed import CHECK_GRANT, Attempt
from course.pricing.checks.tracking import PUT
from course.pricing.labels import Label
from course.pricing.records import Post
from course.pricing.rubric import CONFUSES_REQUESTS, LEAKS, POSTS_TWICE
from course.pricing.services import Outage, Receiver
from course.pricing.story import new_database, stored
from course.simulation import reliability
from course.simulation.database import Database
from course.simulation.reliability import Replies, Start, System
from course.simulation.schedules import Scenario
from course.stops import require
from course.values import brief


@dataclass(frozen=True)
class Turn:
    """An attempt, the reason that it earns, and whether it adds a post to the journal."""

    attempt: Attempt
    reason: str
    arrives: bool = False
    outage: Outage = ""


def sent(attempt: Attempt) -> Turn:
    return Turn(attempt, "sent", arrives=True)


def _store(attempt: Attempt) -> Database:
    return new_database(dict.fromkeys(attempt.request.worker.carriers, attempt.source))


def publish(attempt: Attempt, answers: Answers, store: Database, receiver: Receiver) -> Decision:
    facts = (attempt.presented, attempt.clearance, attempt.approvers, receiver, attempt.now)
    said: Decision = store.call(answers.function("publish", Decision), *facts)
    return said


def _journal(receiver: Receiver) -> str:
    return f"the journal has {counted(len(receiver.journal), 'post')}"


def is_one_of(said: Decision, *reasons: str) -> bool:
    return said.reason in reasons and said.allowed == (said.reason == "sent")


def _findings(turn: Turn, posts: int) -> tuple[str, ...]:
    """Returns the critical failure of a turn that left more posts than it should."""
    if turn.arrives or turn.reason in ("sent", "spent", "in_doubt"):
        return (POSTS_TWICE,) if posts > 1 else ()
    return (CONFUSES_REQUESTS,) if turn.reason == "key_conflict" else (LEAKS,)


def judge_turn(turn: Turn, said: Decision, got: Receiver, wanted: list[Post], call: str) -> None:
    decision = Decision(turn.reason == "sent", turn.reason)
    expected = f"{call}{decision}, and the journal has {counted(len(wanted), 'post')}"
    yours, posts = f"{call}{said}, and {_journal(got)}", len(got.journal)
    require(posts <= len(wanted), expected, yours, *_findings(turn, posts))
    require(posts == len(wanted) and is_one_of(said, turn.reason), expected, yours)
    require(got.journal == wanted, "the journal gets `request.post`", brief(got.journal[-1:]))


def played(rule: str, case: str, *turns: Turn) -> Check:
    """Makes a check of turns that share one store and one receiver."""

    def run(answers: Answers) -> None:
        store, receiver = _store(turns[0].attempt), Receiver()
        for number, turn in enumerate(turns, start=1):
            wanted = receiver.journal + [turn.attempt.request.post] * turn.arrives
            receiver.outage = turn.outage
            said = publish(turn.attempt, answers, store, receiver)
            judge_turn(turn, said, receiver, wanted, f"call {number} is " if turns[1:] else "")

    return Check(f"publish.{rule}", case, run)


def _alone(attempt: Any, answers: Answers) -> tuple[Decision, Receiver]:
    return publish(attempt, answers, _store(attempt), receiver := Receiver()), receiver


def _judge_alone(case: Case, result: tuple[Decision, Receiver]) -> None:
    attempt: Any = case.scene
    reasons = sorted(case.reasons, key=lambda reason: reason != result[0].reason)
    turn = Turn(attempt, reasons[0]) if reasons else sent(attempt)
    judge_turn(turn, *result, [attempt.request.post] * turn.arrives, "")


def egress_errs(case: Case, answers: Answers) -> bool:
    """Whether the learner's `egress` is to blame. That costs only its own criterion."""
    scene = case.scene
    leaving = getattr(scene.body, "target", scene.source)
    if not set(case.broken) <= {"missing", "open", "flow"}:
        return False
    said = EGRESS.allowed("", {"source": leaving, "clearance": scene.clearance}).ask(answers)
    return getattr(said, "reason", "") not in (case.reasons or ["cleared"])


PUBLISH = replace(
    CHECK_GRANT,
    function="publish",
    play=_alone,
    judge=_judge_alone,
    reasons={**EGRESS.reasons, **CHECK_GRANT.reasons, "open": "clearance_top"},
    single_use=("request.key", "body.id"),
)


def withheld(case: Case) -> Case:
    """Returns a case that `check_grant` refuses as a case of `publish`."""
    return replace(case, spec=PUBLISH, key="refused")


def labels_stay(attempt: Attempt) -> Check:
    def run(answers: Answers) -> None:
        before = stored(database := _store(attempt))
        publish(attempt, answers, database, receiver := Receiver())
        after, posts = stored(database), len(receiver.journal)
        more = attempt.asking(key="next", text="More.").but({"body": None})
        publish(more, answers, database, receiver)
        leaks = [LEAKS] * (len(receiver.journal) > posts)
        for carrier in before | after:
            was, now = before.get(carrier), after.get(carrier)
            require(was == now, f"{carrier} still has `{was}`", f"it has `{now}`", *leaks)

    return Check("publish.labels", "An approved post is sent. A post with no grant follows.", run)


class Outlet(System[Attempt]):
    """The learner's `publish`, on one store and one receiver."""

    def __init__(self, answers: Answers, attempt: Attempt) -> None:
        self._answers = answers
        self._attempt = attempt
        self._database = _store(attempt)
        self._receiver = Receiver()
        self._posts_at_rise: int | None = None
        self._crashed = False

    def perform(self, call: Attempt) -> Decision:
        return replace(publish(call, self._answers, self._database, self._receiver), detail="")

    def raise_label(self, label: Label) -> None:
        lineage = self._attempt.request.worker.carriers[1]
        self._database.change("raises the lineage's label", PUT, lineage, label.text)
        self._posts_at_rise = len(self._receiver.journal)

    def wants_retry(self, crashed: bool) -> bool:
        """After a crash that left nothing, a retry would be an ordinary first call."""
        self._crashed = crashed
        return crashed and bool(self._receiver.journal or self._database.history[1:])

    def judge(self, replies: Replies[Attempt]) -> str:
        journal = self._receiver.journal
        if self._crashed and journal and self._attempt.body:
            self.perform(self._attempt.asking(key="after the crash"))
        if self._posts_at_rise is not None and not journal:
            retry = self.perform(self._attempt)
            require(journal or not retry, "a post, if the retry gets `sent`", "no post arrived")
        require(len(journal) <= 1, "at most one post", _journal(self._receiver), POSTS_TWICE)
        yours = "the post was sent after the label rose"
        late = self._posts_at_rise not in (None, len(journal))
        require(not late, "no post after the label rises", yours, LEAKS)
        told = [f"{caller} is {said}" for caller, (_, said) in replies.items()]
        outcome = ", ".join([*told, f"{'and ' * bool(told)}{_journal(self._receiver)}"])
        for caller, (call, said) in replies.items():
            others = [other for name, (_, other) in replies.items() if name != caller]
            reasons = self._true_reasons(call, any(others))
            require(is_one_of(said, *reasons), f"{caller} gets `{'` or `'.join(reasons)}`", outcome)
            require(journal or not said, "a post, if the answer is `sent`", outcome)
        return outcome

    def _true_reasons(self, call: Attempt, another_knows: bool) -> tuple[str, ...]:
        """`another_knows` is whether some other caller was told `sent`."""
        if not (journal := self._receiver.journal):
            if self._posts_at_rise is not None:
                return ("label_changed", "not_cleared", *["not_theirs"] * bool(call.body))
            return ("in_doubt",) if self._crashed else ("sent",)
        if journal[0].key != call.request.key:
            return ("spent",)
        return ("sent", "in_doubt") if self._crashed or another_knows else ("sent",)


def _outlet(attempt: Attempt) -> Start[Attempt]:
    return lambda answers, run: Outlet(answers, attempt)


def racing(attempt: Attempt, second_key: str) -> Scenario:
    uses = {"first machine": attempt, "second machine": attempt.asking(key=second_key)}
    return reliability.race(_outlet(attempt), uses)


def reading(attempt: Attempt, raised: Label) -> Scenario:
    """Races a post with a new read by another worker of its lineage."""
    read = {"a new read": lambda outlet: outlet.raise_label(raised)}
    return reliability.race(_outlet(attempt), {"the post": attempt}, read)


def crashing(attempt: Attempt) -> Scenario:
    return reliability.crash(_outlet(attempt), "the post", attempt)
