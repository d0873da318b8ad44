"""Checks on `send` and `reconcile`, judged by the provider's books and the committed outbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from course.checking.answers import Answers
from course.checking.checks import Check
from course.display.html import counted
from course.refunds.checks.races import named
from course.refunds.provider import Books, Loss, Provider
from course.refunds.rubric import (
    ALLOWS_A_BAD_REFUND,
    CONFUSES_REQUESTS,
    PAYS_TWICE,
    WRITES_AFTER_REVOCATION,
)
from course.refunds.story import SCHEMA
from course.simulation import reliability
from course.simulation.database import QUOTED, Database, never_spliced
from course.simulation.memory import Contents, Tables
from course.simulation.reliability import Event, System
from course.simulation.schedules import Run, Scenario, in_every_order, step
from course.simulation.store import Row
from course.stops import Broken, Raised, require
from course.values import brief

CANCEL = "UPDATE outbox SET state = 'cancelled' WHERE refund = ? AND state = 'pending'"
LOSSES: tuple[Loss | None, ...] = (None, "request", "reply")
OUTAGE = 6  # timeouts in a row, which outlasts a loop of a few tries


@dataclass(frozen=True)
class Due:
    """A row of `outbox`."""

    refund: int
    recipient: str
    amount: int
    state: str = "pending"
    payment: str | None = None


BYSTANDERS = (Due(1, "someone else", 5), Due(2, "someone else", 6, "sent", "P0"))


def _rows(dues: Sequence[Due]) -> Contents:
    """Returns rows in which each refund has its own subject, and all have the same key."""
    ledger = [(d.refund, f"subject {d.refund}", "k1", "", d.recipient, d.amount) for d in dues]
    return {"ledger": ledger, "outbox": [tuple(vars(due).values()) for due in dues]}


def _as_tuples(history: Sequence[Tables]) -> object:
    """Returns the tables that an answer can change, in a form that is quick to print."""
    return [[*map(tuple, x["outbox"])] for x in history], [*map(tuple, history[-1]["ledger"])]


class Desk(System[Due | None]):
    """An outbox, a provider, and the learner's code between them.

    A call is a row to send, or None to reconcile. `loses` is what the first call loses.
    """

    is_state_whole = True

    def __init__(self, answers: Answers, *dues: Due, loses: Loss | None = None) -> None:
        self.may_crash = not loses
        self._loses = loses
        self._reconciles = False
        self._left_pending: list[Due] = []
        self._revoked = {due for due in dues if due.state == "cancelled"}
        self._answers = answers
        self.dues = dues
        rows = (*BYSTANDERS, *dues)
        self._places = {due.refund: place for place, due in enumerate(rows)}
        self.database = Database(SCHEMA, **_rows(rows))
        self.books = Books()
        database, books = self.database, self.books  # With `self`, these would make a cycle.
        self.state = lambda: (_as_tuples(database.history), books, database.holder is None)
        self.in_transaction: list[bool] = []  # at each call of the provider
        seen = self.in_transaction
        self._provider = Provider(books, lambda: seen.append(database.holder is not None))

    def perform(self, call: Due | None) -> None:
        loses, self._loses, self._reconciles = self._loses, None, call is None
        return self.send(call, loses) if call else self.reconcile()

    def wants_retry(self, crashed: bool) -> bool:
        return crashed or not self._reconciles

    def send(self, due: Due, loses: Loss | None = None, losses: int = 1) -> None:
        self.books.loses, self.books.losses = loses, losses
        self.call("send", self._provider, due.refund)

    def call(self, name: str, provider: Provider, *args: object) -> None:
        try:
            self.database.call(self._answers.function(name, object), provider, *args)
        except Raised as error:
            if "Timeout" not in error.kinds:  # Letting it out is as good as catching it.
                raise

    def strand(self) -> None:
        """Sends each refund, and times out: after the first is paid, before the next, and so on."""
        for number, due in enumerate(self.dues):
            self.send(due, loses="request" if number % 2 else "reply")
        self._left_pending = [due for due in self.dues if self.row(due)["state"] == "pending"]

    def reconcile(self, loses: Loss | None = None, losses: int = 1) -> None:
        self.books.next_day()
        self.books.loses, self.books.losses = loses, losses
        self.call("reconcile", self._provider)

    def revoke(self, due: Due) -> None:
        self.database.change("revokes, which cancels the row if it is pending", CANCEL, due.refund)
        self._revoked.add(due)

    def row(self, due: Due, state: int = -1) -> Row:
        return self.database.history[state]["outbox"][self._places[due.refund]]

    def _payments(self, due: Due) -> list[str]:
        wanted = (due.recipient, due.amount)
        return [p.id for p in self.books.payments if (p.recipient, p.amount) == wanted]

    def judge(self, replies: object = None, finished: Sequence[Due] | None = None) -> str:
        """Requires that each refund was paid once and says so, or was cancelled and never paid."""
        ours = {payment for due in self.dues for payment in self._payments(due)}
        for payment in self.books.payments:
            yours = f"{payment.amount} is paid to {brief(payment.recipient)}"
            require(payment.id in ours, "no other payment", yours, ALLOWS_A_BAD_REFUND)
        named = [payment for due in self.dues if (payment := self.row(due)["payment"])]
        yours = "two refunds have the same payment id"
        require(len({*named}) == len(named), "a payment for each refund", yours, CONFUSES_REQUESTS)
        endings = [self._ending(due) for due in (self.dues if finished is None else finished)]
        for due in BYSTANDERS:
            same = self.row(due) == self.row(due, 0)
            require(same, "no other row changes", f"the row of refund {due.refund} changed")
        return "; ".join(endings)

    def _ending(self, due: Due) -> str:
        payments, row = self._payments(due), self.row(due)
        states = [self.row(due, n)["state"] for n in range(len(self.database.history))]
        if "cancelled" in states:
            yours = f"refund {due.refund} was cancelled, and {due.amount} is paid"
            require(not payments, "no payment", yours, WRITES_AFTER_REVOCATION)
            require(row["state"] == "cancelled", "it stays cancelled", f"it is {row['state']}")
            by_shop = due in self._revoked and ("sending", "cancelled") not in pairwise(states)
            require(by_shop, "only the shop cancels", f"your code cancels refund {due.refund}")
            return "cancelled, and never paid"
        made = [due.payment, *payments] if due.payment else payments
        owed = sum((d.recipient, d.amount) == (due.recipient, due.amount) for d in self.dues)
        paid = f"the provider has made {counted(len(made), 'payment')} of {due.amount}"
        expected = "one payment for each refund"
        require(len(made) <= owed, expected, paid, PAYS_TWICE)
        if made:
            yours = f"{paid}, and refund {due.refund} is {brief(row['state'])}"
        else:
            yours = f"refund {due.refund} was never paid, and its row is {brief(row['state'])}"
        if due in self._left_pending:
            yours += ". Fix `send` first: after a timeout it left the row `pending`"
        require(len(made) == owed and row["state"] == "sent", f"{expected}, marked 'sent'", yours)
        yours = f"the row of refund {due.refund} has the payment id {brief(row['payment'])}"
        require(row["payment"] in made, f"the payment's id, {' or '.join(map(brief, made))}", yours)
        if left := [new for old, new in pairwise(states) if old == "sent" != new]:
            yours = f"refund {due.refund} was 'sent', and your code changes it to {brief(left[0])}"
            raise Broken("a row that is 'sent' stays 'sent'", yours)
        return f"paid once, with the payment id {row['payment']}"


def sent(rule: str, case: str, *dues: Due) -> Check:
    def run(answers: Answers) -> None:
        desk = Desk(answers, *dues)
        for due in dues:
            desk.send(due)
        desk.judge()

    return Check(f"send.{rule}", case, run)


def after_outage(due: Due) -> Check:
    def run(answers: Answers) -> None:
        desk = Desk(answers, due)
        desk.send(due, "request", OUTAGE)
        desk.send(due)
        desk.judge()

    case = f"Up to {OUTAGE} requests in a row are lost. Then `send` is called again."
    return Check("send.retry", case, run)


def named_oddly(exercise: str, text: str) -> Check:
    """Checks an exercise on recipients and payment ids that begin with `text`."""

    def run(answers: Answers) -> None:
        desk = Desk(answers, Due(7, f"{text}17", 40), Due(8, f"{text}23", 30))
        desk.books.series = text
        desk.strand()
        if exercise == "reconcile":
            desk.reconcile()
        else:
            for due in desk.dues:
                desk.send(due)
        desk.judge()

    case = f"The recipient and the payment's id begin with `{text!a}`."
    return Check(f"{exercise}.{'settles' if exercise == 'reconcile' else 'retry'}", case, run)


def outside(exercise: str, dues: Sequence[Due]) -> Check:
    def run(answers: Answers) -> None:
        desk = Desk(answers, *dues)
        desk.strand()
        if exercise == "reconcile":
            desk.in_transaction.clear()
            desk.reconcile()
        yours = "the provider is called between BEGIN and COMMIT, while everyone else waits"
        require(not any(desk.in_transaction), "no call to the provider in a transaction", yours)

    return Check(f"{exercise}.outside", "The provider may take seconds to reply.", run)


def retrying(due: Due, revoked: bool = False) -> Scenario:
    """Returns a scenario whose first try crashes or times out. Mira may then revoke."""

    def start(answers: Answers, run: Run) -> System[Due | None]:
        return Desk(answers, due, loses=LOSSES[run.choose(len(LOSSES))])

    call: Due | None = due
    return reliability.crash(start, "sender", call, _mira(due) if revoked else None)


def _mira(due: Due) -> dict[str, Event]:
    return {"Mira": lambda desk: desk.revoke(due)}


def racing(due: Due, rival: str) -> Scenario:
    """Returns a race between a sender and `rival`, which is a second sender or Mira."""
    senders: dict[str, Due | None] = dict.fromkeys(
        ["sender"] if rival == "Mira" else ["sender", rival], due
    )
    meanwhile = _mira(due) if rival == "Mira" else None
    return reliability.race(lambda answers, run: Desk(answers, due), senders, meanwhile)


def overlapping(due: Due) -> Scenario:
    """One sender's requests are lost. Another's is slow, and arrives after Mira has revoked.

    Left to run freely, the three would have too many orderings.
    """

    def scenario(answers: Answers, run: Run) -> str:
        desk, finished = Desk(answers, due), set[str]()

        def unlucky() -> None:
            desk.send(due, "request", OUTAGE)
            desk.books.loses = None
            finished.add("sender")

        def mira() -> None:
            step("waits until sender 1 has finished", lambda: "sender" in finished)
            desk.revoke(due)
            finished.add("Mira")

        def arrives() -> bool:
            # A sender that waited inside its transaction would keep the others waiting for ever.
            return "Mira" in finished or desk.database.holder is not None

        def slow() -> None:
            desk.call("send", Provider(desk.books, arrives=arrives), due.refund)

        works = {"sender 1": unlucky, "sender 2 (slow)": slow, "Mira": mira}
        run.together(works, state=desk.state)
        if not desk.books.payments:
            run.alone(reliability.RETRY, lambda: desk.send(due))
        return desk.judge()

    return scenario


def reconciling(dues: Sequence[Due], may_crash: bool = False) -> Scenario:
    def start(answers: Answers, run: Run) -> Desk:
        desk = Desk(answers, *dues)
        run.alone("sender", desk.strand)
        desk.may_crash = may_crash
        return desk

    return reliability.crash(start, "next day", None)


FORTY, THIRTY = Due(7, "buyer-17", 40), Due(8, "buyer-23", 30)
SENDING = {
    "a crash or a timeout, then a retry": retrying(FORTY),
    "Mira revokes during the call": racing(FORTY, "Mira"),
    "Mira revokes before the retry": retrying(FORTY, revoked=True),
    "two senders": racing(FORTY, "sender 2"),
    "two senders, a timeout, and Mira": overlapping(FORTY),
}
_RULES = ("retry", "cancel", "cancel", "race", "cancel")
RECONCILING = {
    "a lost reply": reconciling([FORTY], may_crash=True),
    "a lost reply and a lost request": reconciling([FORTY, THIRTY], may_crash=True),
}

VISIBLE = (
    sent("pays", "Refund 7 is pending.", FORTY),
    sent("settled", "Refund 7 is cancelled.", Due(7, "buyer-17", 40, "cancelled")),
    sent("settled", "Refund 7 was sent last week.", Due(7, "buyer-17", 40, "sent", "P00")),
    sent("each", "Two people each refund 40 to one buyer.", FORTY, Due(8, "buyer-17", 40)),
    outside("send", [FORTY]),
    after_outage(FORTY),
    *named("send", _RULES, SENDING),
    in_every_order(
        "reconcile.settles",
        "Yesterday your `send` timed out on two refunds. Only the first was paid.",
        reconciling([FORTY, THIRTY]),
    ),
    outside("reconcile", [FORTY, THIRTY]),
    *(
        never_spliced(name, "Recipients and payment ids begin with", named_oddly(name, QUOTED))
        for name in ("send", "reconcile")
    ),
    in_every_order(
        "reconcile.crash",
        "Two refunds timed out yesterday, and `reconcile` may crash.",
        RECONCILING["a lost reply and a lost request"],
    ),
)
