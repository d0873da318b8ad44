"""A walk in which calls crash, overlap, are refused or meet a new read, all on one store."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from autograder.lessons.flow_labels.labels import both
from autograder.lessons.walks import Step, Walker, walk
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Changes
from course.checking.specs.scene import in_words
from course.decisions import Decision
from course.display.html import counted
from course.pricing.checks.publishing import is_one_of, publish
from course.pricing.checks.signed import Attempt
from course.pricing.checks.tracking import PUT
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Post
from course.pricing.rubric import CONFUSES_REQUESTS, LEAKS, POSTS_TWICE
from course.pricing.services import Receiver
from course.pricing.story import new_database
from course.simulation.schedules import Run
from course.stops import require

FINDINGS = {"replay": POSTS_TWICE, "once": POSTS_TWICE, "conflict": CONFUSES_REQUESTS}
RULES = [f"publish.{rule}" for rule in (*FINDINGS, "cleared", "refused", "current", "crash")]


class _Interrupted(Run):
    """Crashes, or lets the other activity run to its end, at the first choice that `is_due`."""

    def __init__(self, is_due: Callable[[], object]) -> None:
        super().__init__(thorough=False)
        self._is_due, self._is_over = is_due, False

    def choose(self, options: int) -> int:
        is_now = options > 1 and not self._is_over and bool(self.steps and self._is_due())
        self._is_over |= is_now
        return int(is_now)


class Mishaps(Walker):
    """The model follows what the answer did, wherever the rules leave a choice."""

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self.answers, self._database = answers, new_database({})
        self._sent: dict[str, tuple[Post, Sequence[str]]] = {}  # with the answers to a retry
        self._spent: set[str] = set()
        self._tried: set[tuple[str, str]] = set()  # keys and grants that the answer may refuse

    def take(self, step: Step) -> None:
        call, database = step.scene, self._database
        rows = [(carrier, call.source.text) for carrier in call.request.worker.carriers]
        if database.tables["labels"] != rows:  # Most steps have the label of the step before.
            database.change("", f"{PUT}, (?, ?), (?, ?)", *itertools.chain(*rows))
        calls = {"the call": call}
        calls |= {"the second call": call.but(call.meanwhile)} if call.meanwhile else {}
        got = {name: Receiver(x.outage) for name, x in calls.items()}
        works: dict[str, Callable[[], object]] = {
            name: functools.partial(publish, x, self.answers, database, got[name])
            for name, x in calls.items()
        }
        journal, before, in_time = got["the call"].journal, database.tables, list[Post]()

        def rise() -> None:
            database.change("", PUT, call.request.worker.carriers[call.rise[0]], call.rise[1].text)
            in_time.extend(journal)

        def is_due() -> object:
            return journal if call.crash == "after" else call.refusal or database.tables != before

        works |= {"a new read": rise} if call.rise else {}
        said = _Interrupted(is_due).together(works, may_crash="the call" if call.crash else None)
        if call.crash:
            self.answers.restart()
        if call.rise and not in_time:
            reason = "source_top" if call.rise[1].top else "not_cleared"
            reasons = ("label_changed", reason, *["not_theirs"] * bool(call.body))
            calls["the call"] = call.but({"refusal": reasons})
        for place, name in enumerate(sorted(calls, key=lambda name: not got[name].journal)):
            self._judge(name, calls[name], said.get(name), got[name].journal, is_second=place > 0)

    def _due(self, call: Attempt) -> tuple[str, Sequence[str]]:
        """Returns the rule that decides, and its reasons. With none, the post must be sent."""
        if known := self._sent.get(call.request.key):
            is_retry = known[0] == call.request.post
            return ("replay", known[1]) if is_retry else ("conflict", ["key_conflict"])
        if call.body and call.body.id in self._spent:
            return "once", ["spent", *call.refusal]
        if call.refusal:
            return "current" if call.rise else "refused", call.refusal
        return "once" if call.body else "cleared", ()

    def _judge(
        self, name: str, call: Attempt, said: Decision | None, posts: list[Post], is_second: bool
    ) -> None:
        """`said` is None after a crash. Of two calls at once, the one that sent is judged first."""
        (rule, reasons), key = self._due(call), call.request.key
        own = [("key", key), *([("grant", call.body.id)] if call.body else [])]
        may_refuse = is_second or key not in self._sent and not self._tried.isdisjoint(own)
        self._tried.update(own if call.crash or call.rise or call.meanwhile else own[:1])
        self._tried.update([("crash", key)] if call.crash else [])
        wanted, most = reasons or ["in_doubt" if call.outage else "sent"], int(not reasons)
        if posts and most:
            self._sent[key] = call.request.post, ["sent", "in_doubt"] if said is None else wanted
            self._spent.update(grant for _, grant in own[1:])
        has_crashed = ("crash", key) in self._tried
        self.rule = f"publish.{'crash' if has_crashed else rule}"
        findings = [] if has_crashed and rule == "conflict" else [FINDINGS.get(rule, LEAKS)]
        expected = f"{name} gets `{'` or `'.join(wanted)}`, with {counted(most, 'post')}"
        expected += ", or a refusal with no post" * (may_refuse and most)
        yours = f"{'it crashes' if said is None else said}, with {counted(len(posts), 'post')}"
        require(len(posts) <= most, expected, yours, *findings)
        if said is not None and (said or posts or not may_refuse):
            is_right = is_one_of(said, *wanted) and posts == [call.request.post] * most
            require(is_right, expected, yours)


def _rises(secret: Label, label: Callable[[str], Label]) -> Iterator[tuple[bool, Changes, Label]]:
    """Yields whether there is a grant, an allowed post, and a label that forbids the post."""
    for source, own, approved in ((BOTTOM, "By", "#q"), (secret, "#q", "By")):
        cleared, target = both(source, label("C")), label(approved)
        yield False, {"source": source, "clearance": cleared}, both(source, label(own))
        granted = {"source": source, "body.source": source, "body.target": target}
        yield True, granted | {"clearance": target}, both(source, target)
    yield True, {}, TOP


def _steps(valid: Attempt, label: Callable[[str], Label]) -> Iterator[Step]:
    def step(
        key: str, grant: str = "", more: Changes | None = None, told: str = "", **how: object
    ) -> Step:
        named = {"body.id": grant} if grant else {"body": None, "clearance": valid.source}
        changes = {"request.key": key, **named, **(more or {})}
        return Step(f"{in_words(changes)} {told}".strip(), valid.but(changes | how))

    def risen(key: str, grant: str, more: Changes, carrier: int, new: Label) -> Step:
        kind = valid.request.worker.carriers[carrier].partition(":")[0]
        told = f"After the first commit, the {kind}'s label rises to `{new}`."
        return step(key, grant, more, told, rise=(carrier, new))

    other, higher = {"request.text": "Other."}, label("A #p")
    public = {"source": BOTTOM, "clearance": BOTTOM}
    yield step("a", told="It crashes after its first commit.", crash="before")
    yield step("b", told="It crashes just after the send.", crash="after")
    yield step("b", "", other)
    yield step("f", told="A retry arrives after the first commit.", meanwhile={"now": valid.now})
    yield step("c", told="The receiver's reply is lost.", outage="after")
    yield risen("d", "", public, 0, label("#p"))
    yield risen("e", "", {}, 2, higher)
    yield from map(step, "abcf")
    yield risen("g", "g1", {}, 0, higher)  # The grant's approver could release this label too.
    yield from (step(key, "g2", {"source": higher, "body.source": higher}) for key in "gh")
    yield risen("i", "g3", {"body.target": valid.source, "clearance": higher}, 2, higher)
    yield risen("j", "", public, 1, TOP)
    for n, (is_granted, more, new) in enumerate(_rises(valid.source, label)):
        yield risen(f"r{n}", f"gr{n}" * is_granted, more, n % 3, new)
    yield step("k", "", {**other, "clearance": BOTTOM}, refusal=["not_cleared"])
    yield from (step("k", "g6"), step("k", "g6"), step("m", "g6"))
    partly = {"body.target": label("Ax"), "clearance": label("Ax")}
    yield step("l", "g4", partly | {"clearance": BOTTOM}, refusal=["not_cleared"])
    yield step("l", "g4", partly | {"now": 10**8}, refusal=["not_now"])
    yield step("l", "g4", partly | {"approvers": ()}, refusal=["bad_signature", "not_theirs"])
    yield step("", "g4", partly)
    on_time = {"now": valid.now, "refusal": ()}
    told = "During this call, the same request reaches a machine where the grant has not expired."
    yield step("n", "g5", {"now": 10**8}, told, refusal=["not_now"], meanwhile=on_time)
    yield from (step("n", "g5"), step("o", "g5"))
    yield step("q", "", {"request.text": ""})
    yield step("p", told="Another text with this key arrives during the call.", meanwhile=other)


def checks(attempt: Attempt, label: Callable[[str], Label]) -> list[Check]:
    valid = Attempt(**vars(attempt), outage="", crash="", rise=(), meanwhile={}, refusal=())
    story = f"A worker has the label `{valid.source}`, and a grant (`body`) for a public post. "
    story += "In each call, only the named parts differ."
    return walk(RULES, Mishaps, story, list(_steps(valid, label)))
