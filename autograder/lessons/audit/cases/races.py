"""Payments that race and crash, with the model that judges how they come out."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.lessons.audit.cases import stories
from autograder.lessons.audit.cases.payments import RICH, YEARS, Payments
from autograder.lessons.audit.cases.stories import Step
from course.audit.rubric import PAYMENTS
from course.audit.testing.world import START, Bank, World
from course.checking.answers import Answers
from course.checking.cases import fails, unless
from course.checking.checks import Check
from course.simulation import reliability
from course.simulation.schedules import Run, in_every_order, keep_turn
from course.simulation.store import Store
from course.stops import Raised, require

Events = dict[str, reliability.Event]


class EqualPayments(Bank):
    """A bank for calls that pay the same amount. The order of their payments changes nothing."""

    def pay(self, reference: str, payee: str, amount: object) -> None:
        super().pay(reference, payee, amount)
        keep_turn()


def _watched(
    entry: Callable[..., object], changing: Sequence[str], store: Store, *arguments: object
) -> object:
    """Calls `entry`, which keeps its turn after it reads none of the `changing` tables."""
    methods = store.connection._methods

    def execute(*args: object, **named: object) -> object:
        rows, text = methods["execute"](*args, **named), str(args[0] if args else "").lower()
        if text.startswith("select") and not any(table in text for table in changing):
            keep_turn()
        return rows

    store.connection._methods = {**methods, "execute": execute}
    return entry(store, *arguments)


class Ledger(reliability.System[Step]):
    """Of the calls, `payments` must be made, once each. Those that were made succeed."""

    def __init__(self, world: World, tenant: str, payments: int, approval: object) -> None:
        self.world, self._tenant, self._payments, self._approval = world, tenant, payments, approval
        self._before, self._twins = world.remaining(tenant), 0
        self._changing = changing = ("budgets", "approvals", world.business.tables["payments"])
        self.state = lambda: (
            [[*map(tuple, world.database.tables[x])] for x in changing],
            world.bank.paid,
        )

    def skip_alike_orderings(self, has_one_amount: bool) -> None:
        """Lets no other call come right after a step that cannot affect it, nor be affected."""
        self.world.bank = EqualPayments() if has_one_amount else Bank()
        # The world must not refer to this ledger. A cycle would keep its database from reuse.
        watched = functools.partial(_watched, self.world.code[PAYMENTS.entry], self._changing)
        self.world.code = {PAYMENTS.entry: watched}

    def perform(self, call: Step) -> str:
        said = stories.attempt(self.world, call, self._approval)
        return "refused" if isinstance(said, Raised) else "paid"

    def meanwhile(self, other: Step) -> None:
        """A minute passes, and `other` is made, at another bank so as not to count."""
        self.world.now += 61
        bank, self.world.bank = self.world.bank, Bank()
        stories.attempt(self.world, other)
        self.world.bank = bank

    def pay_twin(self, twin: Step, approver: str) -> None:
        """Once a call is booked, pays its twin, with a budget and an approval of its own."""
        if self._totals()[1]:
            world, payee, amount = self.world, twin.arguments["payee"], twin.arguments["amount"]
            world.put("budgets", self._tenant, world.remaining(self._tenant) + amount)
            world.put("approvals", 2, self._tenant, approver, payee, amount, world.now, 0)
            require(self.perform(twin) == "paid", "a new key is paid", "it is refused")
            self._twins += amount

    def delay(self) -> None:
        """Years pass, unless the retry would be a new call, whose approval must be fresh."""
        self.world.now += YEARS * bool(self._totals()[1])

    def once_booked(self, other: Step, is_strict: bool) -> None:
        """Makes a call that must be refused. If `is_strict`, the bank must pay nothing for it."""
        if (before := self._totals())[1] and self.perform(other) == "refused" and is_strict:
            require(self._totals() == before, "a refused call changes nothing", "money moves")

    def finish_once_booked(self, retry: Step) -> None:
        if self._totals()[1]:
            require(self.perform(retry) == "paid", "a retry succeeds", "it is refused")

    def finish(self, retry: Step) -> None:
        """Makes a retry after a crash. If it is confirmed, the bank must have paid by then."""
        is_unpaid = self.perform(retry) == "paid" and not self._totals()[0]
        require(not is_unpaid, "a confirmed payment is made", "it is not", PAYMENTS.critical)

    def _totals(self) -> tuple[Any, Any]:
        amounts: list[Any] = [amount for _, amount in self.world.bank.paid.values()]
        return sum(amounts) - self._twins, self._before - self.world.remaining(self._tenant)

    def judge_crash(self) -> None:
        paid, booked = self._totals()
        told = f"the bank has paid {paid}, and {booked} is booked"
        require(paid <= booked, "only what is booked is paid", told, PAYMENTS.critical)

    def judge(self, replies: reliability.Replies[Step]) -> str:
        paid, booked = self._totals()
        made = {
            (c.arguments["key"], c.arguments["amount"])
            for c, said in replies.values()
            if said == "paid"
        }
        due = sum(amount for _, amount in made)
        told = f"{len(made)} confirmed for {due}, the bank has paid {paid}, and {booked} is booked"
        expected = f"{self._payments} confirmed, paid and booked"
        require(
            paid == booked == due and len(made) <= self._payments, expected, told, PAYMENTS.critical
        )
        require(len(made) == self._payments, expected, told)
        for call, said in replies.values():
            is_made = (call.arguments["key"], call.arguments["amount"]) in made
            require(said == "paid" or not is_made, "a retry succeeds", "it is refused")
        return told


def _ledger(p: Payments, budget: int, payments: int, answers: Answers) -> Ledger:
    approval = ("approvals", 1, p.payer.tenant, p.approver.user, p.payee, p.big, START, 0)
    rows = [*p.tenant(p.payer.tenant, budget), approval]
    world = stories.world_for(p.policy.business, PAYMENTS, answers, rows)
    return Ledger(world, p.payer.tenant, payments, 1)


def _races(p: Payments) -> Iterator[Check]:
    """The policy treats the two calls alike. So from edition 2, the first call starts first."""

    def racing(topic: str, text: str, budget: int, *calls: Step, payments: int = 1) -> Check:
        named = dict(zip(("first call", "second call"), calls, strict=True))
        twins = [*named] * (p.is_revised or calls[0] == calls[1])

        def race(answers: Answers, run: Run) -> str:
            ledger = _ledger(p, budget, payments, answers)
            ledger.skip_alike_orderings(len({call.arguments["amount"] for call in calls}) == 1)
            works = {name: functools.partial(ledger.perform, call) for name, call in named.items()}
            said = run.together(works, state=ledger.state, twins=twins, is_whole=True)
            return ledger.judge({name: (call, said[name]) for name, call in named.items()})

        return in_every_order(f"{PAYMENTS.entry}.{topic}", text, race)

    rival = replace(p.payer, user="rival") if p.is_revised else p.payer
    one, two, text = p.pay("", True), p.pay("", True, rival), "Two payments race,"
    large, other = p.approved("", True), p.approved("", True, rival)
    yield racing("budget", f"{text} and the budget covers one.", 2 * p.small - 1, one, two)
    yield racing("freshness", f"{text} with one approval.", RICH, large, other)
    if p.is_revised:
        text += " and the budget covers both."
        yield racing("crashes", text, 2 * p.small, one, two, payments=2)
    else:
        yield racing("retries", "A call races with its own retry.", RICH, one, one)
    less = replace(p.retry("", one, amount=1), caller=p.payer if p.policy.keys_by_user else rival)
    yield racing("retries", "Two amounts race under one key.", RICH, one, less)
    text = "A call that spends all there is races with its retry."
    yield racing("retries", text, p.big, large, large)


def _crashes(p: Payments) -> Iterator[Check]:
    def crashing(topic: str, text: str, budget: int, call: Step, later: Events) -> Check:
        scenario = reliability.crash(
            lambda x, run: _ledger(p, budget, 1, x), "the call", call, later
        )
        return in_every_order(f"{PAYMENTS.entry}.{topic}", text, scenario)

    one, large = p.pay("", True), p.approved("", True)
    key = large.arguments["key"] if p.is_revised else "another"
    elsewhere = p.pay("", True, replace(p.payer, tenant="north"), payee="acme", key=key)
    later: Events = {"three years": Ledger.delay} if p.is_revised else {}
    later["another tenant"] = lambda ledger: ledger.meanwhile(elsewhere)
    start = "An approved payment may crash at any step."
    text = f"{start} Another tenant pays, and it is sent again."
    text += " The tenants use one key. If it was booked, three years pass first." * p.is_revised
    yield (plain_crash := crashing("crashes", text, p.big, large, later))
    if p.is_revised:
        bare, twin = p.retry("", large, approval=None), p.approved("", True, approval=2)
        later = {"another key": lambda ledger: ledger.pay_twin(twin, p.approver.user)}
        later["a retry with no approval"] = lambda ledger: ledger.finish_once_booked(bare)
        text = f"{start} If it was booked, an equal payment is made with another key, and is left "
        text += "out of the totals. Then a retry that names no approval follows."
        yield crashing("crashes", text, p.big, large, later)
    less = p.retry("", one, amount=1)
    later = {"another amount": lambda ledger: ledger.once_booked(less, p.is_revised)}
    if not p.policy.keys_by_user:
        send = Ledger.finish if p.is_revised else Ledger.perform
        later["a colleague"] = lambda ledger: send(ledger, replace(one, caller=p.approver))
    text = f"A payment may crash at any step. Its key then comes with {', and from '.join(later)}."
    yield unless(crashing("retries", text, RICH, one, later), fails(plain_crash))


def checks(p: Payments) -> list[Check]:
    return [*_races(p), *_crashes(p)]
