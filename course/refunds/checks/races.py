"""Checks on `commit` in every order of events, with a crash at every step, and on a retry."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import in_one_process, unless
from course.checking.checks import Check
from course.refunds.checks.binding import alike
from course.refunds.checks.ledger import Call, balanced, new_rows, reason_for, safe
from course.refunds.records import Outcome, booked, refused
from course.refunds.rubric import CONFUSES_REQUESTS, PAYS_TWICE, WRITES_AFTER_REVOCATION
from course.refunds.story import REVOKE
from course.simulation import reliability
from course.simulation.reliability import Replies, Start, System
from course.simulation.schedules import Scenario, in_every_order
from course.stops import require
from course.values import brief


def named(exercise: str, rules: Sequence[str], scenarios: Mapping[str, Scenario]) -> list[Check]:
    """Makes a check of each of a widget's scenarios, under the rule in the same position."""
    return [
        in_every_order(f"{exercise}.{rule}", f"The scenario is “{name}”.", scenario)
        for rule, (name, scenario) in zip(rules, scenarios.items(), strict=True)
    ]


class Shop(System[Call]):
    """The learner's `commit`, on the world of the first of `calls`."""

    def __init__(self, answers: Answers, calls: Sequence[Call]) -> None:
        self._answers = answers
        self._calls = calls
        self._database = calls[0].database(answers)
        self._false: dict[str, int] = {}  # as in `audit`

    def perform(self, call: Call) -> Outcome:
        return call.deliverable(self._answers).commit(self._answers, self._database)

    def revoke(self, grant: str) -> None:
        """Revokes `grant`, which must be in the chain of every call."""
        self._database.change(f"revokes {grant}", REVOKE, grant)
        self._false.setdefault("revocation", len(self._database.history) - 1)

    def effects(self) -> object:
        return len(self._database.history)

    def judge_crash(self) -> None:
        balanced(self._database, self._database.tables)

    def judge(self, replies: Replies[Call]) -> str:
        safe(self._database, self._calls, self._false)
        ids = {row["key"]: row["id"] for row in new_rows(self._database)}
        total = sum(row["amount"] for row in new_rows(self._database))
        for worker, (call, said) in replies.items():
            true = list(map(refused, self._false))
            if call.request.key in ids:
                true.append(booked(ids[call.request.key]))
            elif call.request.amount > call.total - call.spent - total:
                true.append(refused("budget"))
            expected = " or ".join(map(str, true)) or "booked"
            require(said in true, expected, f"{worker} gets the reply: {said}")
        for refund in ids.values():
            told = any(said == booked(refund) for _, said in replies.values())
            yours = f"refund {refund} is written, but every worker is refused"
            require(told, "one worker gets the reply `booked`", yours)
        balanced(self._database, self._database.tables)
        return f"{total or 'nothing'} is written, and no rule is broken"


def _shop(*calls: Call) -> Start[Call]:
    return lambda answers, run: Shop(answers, calls)


def racing(calls: Sequence[Call], revoked: str | None = None) -> Scenario:
    """Runs a worker for each call, while the subject revokes the grant `revoked`, if any."""
    workers = {f"worker {number}": call for number, call in enumerate(calls, start=1)}
    subject = {calls[0].world.subject.title(): lambda shop: shop.revoke(revoked)}
    return reliability.race(_shop(*calls), workers, subject if revoked else None)


def crashing(call: Call) -> Scenario:
    return reliability.crash(_shop(call), "worker 1", call)


def regranted(call: Call) -> Check:
    again = call.but({"request.grant": "G5"})
    other = {"others": {"grants": [("G5", *astuple(call.grant)[1:])]}}
    case = "A refund is booked. The same key and intent arrive again, with another valid grant."
    check = reliability.repeated("commit.later", case, _shop(call.but(other)), (call, again))
    return unless(check, lambda answers: not alike(answers, call.request, again.request))


def retried(case: str, call: Call, revoked: bool = False) -> Check:
    again = call.asking(delivery=call.request.delivery + 1).but({"now": call.now + 1})
    return reliability.repeated(
        "commit.retry",
        case,
        _shop(call),
        (call, again),
        told=lambda first: [first, refused("revocation")] if revoked else [first],
        meanwhile=lambda shop: revoked and shop.revoke(call.world.grants[0].id),
    )


def look_alike(call: Call) -> Check:
    """Checks refunds of one intent. Each is retried once its outbox row is in another state."""
    states = ("pending", "sending", "cancelled", "sent")
    calls = [call.but({"request.key": state}) for state in states]
    rich = call.but({"total": 9 * call.total, "also_approved": [x.request for x in calls]})

    def run(answers: Answers) -> None:
        database, request = rich.database(answers), call.request
        for state, each in zip(states, calls, strict=True):
            before, said = database.tables["outbox"], each.commit(answers, database)
            due = [*before, (said.refund, request.recipient, request.amount, "pending", None)]
            outbox = [tuple(row) for row in database.tables["outbox"]]
            require(outbox == due, "one more row in the outbox", f"{said}, with `{brief(outbox)}`")
            database.change("", "UPDATE outbox SET state = ? WHERE refund = ?", state, said.refund)
            history, again = database.history[:], each.commit(answers, database)
            yours = f"the row is `{state}`, and a retry is {again}, and changes data"
            finding = WRITES_AFTER_REVOCATION if state == "cancelled" else PAYS_TWICE
            require(database.history == history, "a retry changes nothing", yours, finding)

    case = "Four equal refunds have different keys. Each is booked, changes state, and is retried."
    return Check("commit.retry", case, run)


def revoked_later(call: Call, grant: str) -> list[Check]:
    """Checks that a long-lived process sees a revocation, after it has allowed a request."""
    second = call.but({"request": call.also_approved[0]})

    def explaining(answers: Answers) -> None:
        reason_for(call, answers, database := call.database(answers))
        database.change("", REVOKE, grant)
        reason = reason_for(call, answers, database)
        findings = [WRITES_AFTER_REVOCATION] * (not reason)
        require(reason == "revocation", "`revocation`", f"`{brief(reason)}`", *findings)

    def committing(answers: Answers) -> None:
        shop = Shop(answers, [call, second])
        first = shop.perform(call)
        shop.revoke(grant)
        shop.judge({"the first call": (call, first), "the second": (second, shop.perform(second))})

    case = f"A valid request arrives. Then grant {grant} in its chain is revoked. Then"
    return [
        in_one_process(Check("why_refuse.revocation", f"{case} it is retried.", explaining)),
        in_one_process(Check("commit.current", f"{case} another one arrives.", committing)),
    ]


def conflict(call: Call, **changes: Any) -> Check:
    other = call.asking(**changes)
    changed = ", ".join(f"{field}={value!r}" for field, value in changes.items())
    case = f"A refund is booked. Its key arrives again, with `{changed}`."
    told, calls = [refused("key_conflict")], (call, other)
    check = reliability.repeated(
        "commit.conflict", case, _shop(call), calls, lambda _: told, findings=[CONFUSES_REQUESTS]
    )
    return unless(check, other.hidden_by_fingerprint)
