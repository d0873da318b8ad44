"""Hidden cases for `send` and `reconcile` on many refunds, over many days."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from autograder.catalog.seed import Dice
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.variants import HUGE, seams, tangled
from autograder.lessons.walks import Step, Walker, answered, replies, walk
from course.checking.answers import Answers
from course.checking.cases import Copied, in_new_processes, in_one_process, once_per_run, skipped_if
from course.checking.checks import Check
from course.checking.specs import Scene
from course.display.html import counted
from course.refunds.checks.payout import FORTY, LOSSES, OUTAGE, THIRTY, Desk, Due
from course.refunds.provider import Books, Loss, Provider, Settled
from course.refunds.rubric import CONFUSES_REQUESTS
from course.refunds.story import SCHEMA
from course.simulation.memory import Contents, Preloaded
from course.simulation.reliability import RETRY
from course.simulation.schedules import Run, in_every_order
from course.simulation.store import Row
from course.stops import NoAnswer, require

BACKLOG = 130  # refunds: past the usual sizes of a page
RULES = ("send.each", "send.retry", "reconcile.settles", "reconcile.crash")
# In each pair, one digit moves between the id and one end of the recipient or of the amount.
RUN_TOGETHER = {2: ("34", 5), 23: ("4", 5), 3: ("c", 45), 34: ("c", 5)}
RUN_TOGETHER |= {5: ("d", 21), 15: ("d", 2), 6: ("e1", 7), 16: ("e", 7)}
UNSHARE = """UPDATE outbox SET state = 'sending', payment = NULL
    WHERE rowid NOT IN (SELECT min(rowid) FROM outbox GROUP BY payment)"""


def _is_falsely_sent(row: Row) -> bool:
    """Whether `send` has closed the row too early. `reconcile` is not to blame for that."""
    return row["state"] == "sent" and not row["payment"]


class Days(Walker):
    """Judges the outbox and the payments after each step. A call to `pay` may time out.

    A step sends refunds, revokes them, or reconciles on a new day.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self._desk = Desk(answers, *dict.fromkeys(x for step in steps for x in step.scene.dues))
        self._desk.books.series = f" {tangled('P')[:60]}"
        self._tried, self._today, self._has_failed = set[Due](), set[Due](), False

    def take(self, step: Step) -> None:
        desk, (kind, dues, loses, losses, spared) = self._desk, vars(step.scene).values()
        desk.books.spared = spared
        before = {due: desk.row(due) for due in desk.dues}
        if kind == "reconcile":
            self.rule = "reconcile.crash" if self._has_failed or loses else "reconcile.settles"
            dues = [x for x in desk.dues if x in self._tried and not _is_falsely_sent(before[x])]
            self._has_failed = bool(loses)
            self._today.clear()
            desk.reconcile(loses, losses)
        elif kind == "send":
            self.rule = "send.retry" if loses or self._tried & {*dues} else "send.each"
            # Only `reconcile` is given a row that is `sending` from an earlier day.
            dues = [x for x in dues if x in self._today or before[x]["state"] != "sending"]
            self._today.update(dues)
            self._tried.update(dues)
            for due in dues:
                desk.send(due, loses, losses)
            for due in dues:  # After all the calls, because later steps rely on them.
                yours = f"refund {due.refund} is 'sent', with no payment id"
                require(not _is_falsely_sent(desk.row(due)), "'sent' only with an id", yours)
        else:
            for due in dues if kind == "revoke" else ():
                desk.revoke(due)
            return
        desk.judge(finished=() if loses else dues)
        for due in (x for x in desk.dues if desk.row(x) != before[x]):
            require(due in dues, "no other row changes", f"the row of refund {due.refund} changed")


def _short(name: str) -> str:
    return f"`{name[:16]!a}`" + "…" * (len(name) > 16)


def _step(
    kind: str, *dues: Due, loses: Loss | None = None, losses: int = 1, spared: int = 0
) -> Step:
    each = (f"refund {x.refund} ({x.amount} to {_short(x.recipient)})" for x in dues)
    what = " and ".join(each) if 0 < len(dues) < 3 else counted(len(dues), "refund")
    told = {
        "send": f"`send` gets {what}.",
        "reconcile": "A day passes, and `reconcile` runs.",
        "revoke": f"The shop cancels {what}, if it is pending.",
        "keep": f"The outbox also has {what}.",
    }[kind]
    told += f" At first, `pay` works for {counted(spared, 'call')}." if spared else ""
    told += f" The {loses} is lost in {counted(losses, 'call')} to `pay`." if loses else ""
    return Step(told, Scene(kind=kind, dues=dues, loses=loses, losses=losses, spared=spared))


def _outages(days: int, losses: int) -> list[Step]:
    """Returns steps in which one refund times out again and again, before a call that works."""
    steps = []
    for number, (kind, loses) in enumerate(itertools.product(("send", "reconcile"), LOSSES[1:])):
        due = Due(500 + number, "buyer", 500 + number)
        failing = _step(kind, due, loses=loses, losses=losses)
        steps += [_step("send", due, loses="request")] * (kind == "reconcile")
        steps += [*[failing] * days, _step("revoke", due), _step(kind, due)]
    return steps


def _usual(dice: Dice) -> list[Step]:
    """Returns a few days in which refunds to two buyers wait beside each other, in every state."""
    names = (f" {tangled(dice.word())}", "")
    money = {30: 9, 3: 2**61 + 1, 31: 7, 60: 1, 4: 2**61, 2**32 + 3: 30, 2**60 + 1: 31}
    money |= {40: 2, 50: 3}
    a, b, c, d, e, f, g, h, waiting = (Due(x, names[x % 30 == 0], y) for x, y in money.items())
    return [
        _step("keep", waiting),
        _step("revoke", h),
        _step("send", a, b, loses="reply", losses=OUTAGE),
        _step("send", c, h),
        _step("send", d, e, loses="request", losses=OUTAGE),
        _step("revoke", a, e),
        _step("send", f, loses="reply"),
        _step("send", g, loses="request"),
        _step("send", a),
        _step("reconcile", loses="request", losses=OUTAGE),
        _step("reconcile", loses="request", spared=1),
        _step("reconcile", loses="reply"),
        _step("reconcile"),
        _step("send", g),
    ]


def _random(dice: Dice) -> Iterator[Step]:
    dues = [Due(refund, f"buyer-{refund % 2}", refund) for refund in range(100, 120)]
    for number in range(8 * len(dues) - 16):
        kind = dice.choice(("send", "send", "send", "send", "reconcile", "reconcile", "revoke"))
        loses = None if kind == "revoke" else dice.choice(LOSSES)
        due, losses = dice.choice(dues[number // 8 :][:3]), dice.choice((1, 1, OUTAGE))
        yield _step(kind, due, loses=loses, losses=losses)


def _own_walks(literals: Literals) -> Iterator[Check]:
    """Yields walks with the code's own words, and with more of everything than its numbers."""
    names = [*literals.words, *itertools.chain(*literals.twins)]
    odd = [Due(10 + n, name.replace("$", "buyer"), 10 + n) for n, name in enumerate(names)]
    odd += (Due(100 + n, "payee", min(x + 1, 2**53 + n)) for n, x in enumerate(literals.numbers))
    steps = [_step("send", *odd[:BACKLOG], loses="request"), _step("reconcile")]
    if count := literals.size(0, BACKLOG - 2):
        *many, last, new = (Due(1000 + n, "buyer", 1000 + n) for n in range(count + 2))
        steps += [_step("send", *many, loses="request"), _step("send", last, loses="reply")]
        steps += [_step("send", new), _step("reconcile"), *_outages(literals.size(1, 30), count)]
    old = (Due(5000 + n, "paid", n + 1, "sent", f"Q{n}") for n in range(literals.size(0, HUGE)))
    yield from walk(RULES, Days, "", [*steps, _step("keep", *old)])


def _always_acts_alike(answers: Answers) -> bool:
    """Whether each attempt of `send` takes the same steps, and takes none after a timeout."""
    desk, attempts = Desk(answers, FORTY), []
    for loses in reversed(LOSSES):
        (run := Run()).alone("sender", functools.partial(desk.send, FORTY, loses))
        attempts.append([str(step.label) for step in run.steps])
    is_direct = len(desk.database.history) == 3  # pending, sending, sent
    return is_direct and attempts[0] == attempts[1] == attempts[2][: len(attempts[0])]


def _stops_at_timeout(answers: Answers) -> bool:
    """Whether `reconcile` takes no step after a timeout on its only row."""
    (desk := Desk(answers, FORTY)).send(FORTY, "request")
    (run := Run()).alone("next day", lambda: desk.reconcile("reply"))
    is_pay = [str(step.label).startswith("provider.pay") for step in run.steps]
    return not any(is_pay[:-1])


def _timeout_and_crash(answers: Answers, run: Run) -> str:
    desk, loses = Desk(answers, FORTY), LOSSES[1 + run.choose(2)]
    run.alone("sender", lambda: desk.send(FORTY, "request"))
    if not run.together({"next day": lambda: desk.reconcile(loses)}, may_crash="next day"):
        answers.restart()
    run.alone(RETRY, desk.reconcile)
    return desk.judge()


def _troubled(earlier: Loss | None, loses: Loss | None, senders: int) -> Check:
    """Checks an attempt that crashes or has a rival, between a timeout and a revocation."""

    def scenario(answers: Answers, run: Run) -> str:
        desk = Desk(answers, FORTY)
        if earlier:
            run.alone("an earlier sender", lambda: desk.send(FORTY, earlier))
        desk.books.loses, desk.books.losses = loses, 1
        work = functools.partial(desk.call, "send", Provider(desk.books), FORTY.refund)
        works = {f"sender {n + 1}": work for n in range(senders)}
        if senders > 1:
            run.together(works, state=desk.state, twins=[*works], is_whole=True)
        elif not run.together(works, may_crash="sender 1"):
            answers.restart()
        run.alone("Mira", lambda: desk.revoke(FORTY))
        run.alone(RETRY, lambda: desk.send(FORTY))
        return desk.judge()

    case = f"An earlier {earlier} was lost. " if earlier else ""
    case += "Two senders run at once." if senders > 1 else "The sender may crash."
    case += f" The next {loses} is lost." if loses else ""
    case += " Then Mira revokes, and `send` is called again."
    return in_every_order("send.cancel", case, scenario)


def _troubles() -> Iterator[Check]:
    """Yields checks for code that has a path of its own for a retry or for a timeout."""
    is_plain = once_per_run(_always_acts_alike)
    for senders, earlier, loses in itertools.product((1, 2), LOSSES, LOSSES):
        yield in_new_processes(skipped_if(is_plain, _troubled(earlier, loses, senders)))
    case = "Yesterday a request was lost. Today `reconcile` has a timeout, and may crash."
    check = in_every_order("reconcile.crash", case, _timeout_and_crash)
    yield in_new_processes(skipped_if(_stops_at_timeout, check))


def _side_by_side(answers: Answers, run: Run) -> str:
    desk = Desk(answers, FORTY, THIRTY)
    works = {f"sender {n + 1}": functools.partial(desk.send, x) for n, x in enumerate(desk.dues)}
    run.together(works, state=desk.state)
    return desk.judge()


def checks() -> list[Check]:
    dice, story = Dice("days"), "Some refunds are pending."
    both = "Refunds 7 and 8 are sent at the same time."
    return [
        *walk(RULES, Days, story, _usual(dice)),
        *walk(RULES, Days, story, (), [*_outages(12, 1), *_random(dice)]),
        *_troubles(),
        in_one_process(in_every_order("send.each", both, _side_by_side)),
        *from_literals(_own_walks, "send", "retry"),
        *from_literals(_own_walks, "reconcile", "settles"),
    ]


def backlog() -> Check:
    """Checks that one run pays every row, although their ids and names run together if joined.

    The check sees only whether a run raises, so two more runs get a provider that raises on `pay`.
    The second run finds a row that is still unpaid. The third finds rows that share a payment.
    """
    names = [*seams("a", "b", "c"), ("a", "B"), ("A", "b"), ("a", "b")]
    names += [("a" * (300 if n < 2 else 2), str(n)) for n in range(BACKLOG - len(names))]
    money = [("b" * 300 if len(subject) > 99 else "b", 23) for subject, _ in names]
    money[:12] = [("23", 23), *[("b", 1)] * 10, ("3", 3)]  # Refunds 1 and 12 both give 123.
    for refund, due in RUN_TOGETHER.items():
        money[refund - 1] = due
    rows: Contents = {
        "ledger": [(n + 1, *names[n], "", *money[n]) for n in range(BACKLOG)],
        "outbox": [(n + 1, *money[n], "sending", None) for n in range(BACKLOG)],
    }
    calls = [
        (Preloaded(SCHEMA, rows), Copied(Provider(Books()))),
        *((Preloaded(SCHEMA, {}, x, False), Copied(Settled(Books()))) for x in ((), [[UNSHARE]])),
    ]

    def run(answers: Answers) -> None:
        (desk := Desk(answers, FORTY)).strand()
        if desk.database.tables["outbox"][-1][-2:] != ("sending", None):
            return  # This `send` leaves other rows than the ones that are made up here.
        answers.restart()
        first, second, third = replies(answers, "reconcile", object, calls)
        answered(first)
        is_unfinished, yours = isinstance(second, NoAnswer), "a second run still calls `pay`"
        require(not is_unfinished, "one run leaves every row `sent`", yours)
        is_shared, yours = isinstance(third, NoAnswer), "two refunds have the same payment id"
        require(not is_shared, "a payment for each refund", yours, CONFUSES_REQUESTS)

    case = f"Yesterday {BACKLOG} requests to `pay` were lost. Many have similar or long names."
    return Check("reconcile.settles", case, run)
