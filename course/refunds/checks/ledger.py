"""Checks on `why_refuse` and `commit` when nothing else is going on, judged by what they commit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from course.checking.answers import Answers
from course.checking.specs import Case, Scene, Spec
from course.refunds.checks.binding import alike
from course.refunds.oracle import audit
from course.refunds.records import INTENT, Outcome, Request, booked, refused
from course.refunds.rubric import (
    ALLOWS_A_BAD_REFUND,
    CONFUSES_REQUESTS,
    OVERSPENDS,
    PAYS_TWICE,
    WRITES_AFTER_REVOCATION,
)
from course.refunds.story import FORTY, MIRA, World
from course.simulation.database import Database, Tables
from course.simulation.store import Row
from course.stops import Broken, require
from course.values import brief

CRITICAL = {"revocation": WRITES_AFTER_REVOCATION, "key": PAYS_TWICE, "budget": OVERSPENDS}


def critical(rule: str) -> str:
    """Returns the critical failure of letting through a request that breaks `rule`."""
    return CRITICAL.get(rule, ALLOWS_A_BAD_REFUND)


class Call(Scene):
    """A request, and the world and moment in which it reaches a worker.

    `above` has the ancestors of `grant`, from the top. `approved` has the fields of the request
    that had other values when it was approved, or is None if it never was.
    """

    @property
    def approval(self) -> Request:
        request: Request = self.request
        return replace(request, **self.approved) if self.approved else request

    @property
    def world(self) -> World:
        approved = (*self.also_approved, *[self.approval] * (self.approved is not None))
        books = (self.total, self.spent, self.stranger_key, self.others)
        return World((*self.above, self.grant), approved, *books)

    def asking(self, **changes: Any) -> Self:
        """Returns the call with a request that has changed since it was approved."""
        approved = {field: getattr(self.request, field) for field in changes}
        return self.but({"request": replace(self.request, **changes), "approved": approved})

    def renamed(self, text: str) -> Self:
        """Puts `text` before every name, key and id."""

        def record(value: Any) -> Any:
            texts = {name: text + x for name, x in vars(value).items() if isinstance(x, str)}
            return replace(value, **texts)

        own = {"request": record(self.request), "grant": record(self.grant)}
        return self.but(own | {"above": tuple(map(record, self.above))})

    def database(self, answers: Answers) -> Database:
        return self.world.database(answers.remembered("fingerprint", str))

    def commit(self, answers: Answers, database: Database) -> Outcome:
        function = answers.function("commit", Outcome)
        outcome: Outcome = database.call(function, self.request, self.now)
        return outcome

    def deliverable(self, answers: Answers) -> Self:
        """Returns a first delivery if `fingerprint` mishandles later ones, to charge that once."""
        if self.request.delivery == 1:
            return self
        first = self.asking(delivery=1)
        return self if alike(answers, self.request, first.request) else first

    def hidden_by_fingerprint(self, answers: Answers) -> bool:
        """Whether `fingerprint` misses the change of intent. That costs only its own criterion."""
        is_changed = any(field in INTENT for field in self.approved or ())
        return is_changed and alike(answers, self.approval, self.request)


VALID = Call(
    request=FORTY,
    now=100,
    grant=MIRA.grants[1],
    above=MIRA.grants[:1],
    approved={},
    also_approved=MIRA.approved[1:],
    total=MIRA.budget,
    spent=0,
    stranger_key=MIRA.stranger_key,
    others={},
)


def new_rows(database: Database, tables: Tables | None = None) -> list[Row]:
    old = database.history[0]["ledger"]
    return [row for row in (tables or database.tables)["ledger"] if row not in old]


def safe(
    database: Database, calls: Sequence[Call], false: Mapping[str, int], *findings: str
) -> None:
    """Requires that the oracle finds nothing wrong with any write. `false` is as in `audit`."""
    requests = [call.request for call in calls]
    for write in audit(database.history, calls[0].world, requests, false):
        if broken := write.broken:
            seen = (*map(critical, broken), *findings)
            raise Broken("no write that breaks a rule", str(write), seen)


def balanced(database: Database, tables: Tables) -> None:
    """Requires that the budgets and the outbox agree with the ledger, in this committed state."""
    rows = new_rows(database, tables)
    for before, after in zip(database.history[0]["budgets"], tables["budgets"], strict=True):
        whose, rise = before["subject"], after["spent"] - before["spent"]
        total = sum(row["amount"] for row in rows if row["subject"] == whose)
        yours = f"for {whose}, the ledger grew by {total}, but `spent` grew by {rise}"
        theirs = whose != database.history[0]["budgets"][-1]["subject"]
        findings = [OVERSPENDS] * (rise < total) + [CONFUSES_REQUESTS] * theirs
        require(rise == total, "`spent` and the ledger grow together", yours, *findings)
    due = [(row["id"], row["recipient"], row["amount"], "pending", None) for row in rows]
    outbox = [tuple(row) for row in tables["outbox"]]
    if outbox != due:
        astray = [ALLOWS_A_BAD_REFUND for row in outbox if row[1:3] not in [d[1:3] for d in due]]
        yours = f"after a commit, the outbox is `{outbox[:3]}`"
        raise Broken(f"the outbox is `{due}`", yours, tuple(astray[:1]))


def booked_once(database: Database, call: Call, outcome: Outcome) -> None:
    request, rows = call.request, new_rows(database)
    safe(database, [call], {})
    require(len(rows) == 1, "one new ledger row", f"{outcome}, and {len(rows)} new rows")
    wanted = (request.subject, request.key, request.recipient, request.amount)
    got = tuple(rows[0][column] for column in ("subject", "key", "recipient", "amount"))
    require(got == wanted, f"a row with `{wanted}`", f"`{brief(got)}`")
    require(outcome == booked(rows[0]["id"]), str(booked(rows[0]["id"])), str(outcome))


def _unchanged(database: Database, said: object) -> None:
    require(len(database.history) == 1, "nothing is written", f"{said}, but rows changed")


def reason_for(call: Any, answers: Answers, database: Database) -> str | None:
    function = answers.function("why_refuse", str | None)
    reason: str | None = database.call(function, call.request, call.now)
    return reason


def _explained(call: Any, answers: Answers) -> str | None:
    reason = reason_for(call, answers, database := call.database(answers))
    _unchanged(database, brief(reason))
    return reason


def _committed(call: Any, answers: Answers) -> tuple[Database, Outcome]:
    return (database := call.database(answers)), call.commit(answers, database)


def _judge_commit(case: Case, committed: tuple[Database, Outcome]) -> None:
    call: Any = case.scene
    database, outcome = committed
    if not case.broken:
        booked_once(database, call, outcome)
        balanced(database, database.tables)
        return
    safe(database, [call], dict.fromkeys(case.broken, 0), *case.findings)
    right = list(map(refused, case.reasons))
    require(outcome in right, " or ".join(map(str, right)), str(outcome))
    _unchanged(database, outcome)


WHY_REFUSE = Spec(
    "why_refuse",
    str | None,
    VALID,
    "At {now} ms, {request.actor} asks for a refund of {request.amount}, which {request.subject} "
    "has approved. The limit is {grant.max_amount}. She has spent {spent} of {total}.",
    allows="valid",
    play=_explained,
    findings={"*": ALLOWS_A_BAD_REFUND, "chain": WRITES_AFTER_REVOCATION, **CRITICAL},
    excused=lambda case, answers: case.scene.hidden_by_fingerprint(answers),
)
COMMIT = replace(
    WHY_REFUSE,
    function="commit",
    returns=Outcome,
    play=_committed,
    judge=_judge_commit,
    findings={},
    single_use=("request.key",),
)


def withheld(case: Case, finding: str = "") -> Case:
    """Returns a refusal by `why_refuse` as a case of `commit`. `finding` is for a wrong write."""
    return replace(case, spec=replace(COMMIT, findings={"*": finding}), key="policy")


def books(answers: Answers) -> None:
    database, outcome = _committed(VALID, answers)
    require(new_rows(database), "a refund in the ledger", f"{outcome}, but no new row")
