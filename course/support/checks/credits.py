"""Checks on `why_refuse` and `issue_credit`, judged by the rows that they commit."""

from dataclasses import replace
from typing import Any, Self

from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec
from course.clock import at
from course.display.html import counted
from course.simulation.database import Database
from course.stops import require
from course.support.records import Outcome, Session
from course.support.rubric import ALLOWS_A_BAD_CREDIT, CONFUSES_REQUESTS, HONOURS_A_LOST_ROLE
from course.support.story import ANA, BUDGETS, FIFTY, ROLES, SCHEMA, A, remove_role
from course.values import brief


class Call(Scene):
    """One call, and what the store holds when it is made.

    `role` is the user's row of `roles`, or is empty. `approval` is the call's own approval.
    """

    def proposing(self, **changes: Any) -> Self:
        return self.but({"proposal": replace(self.proposal, **changes)})

    def renamed(self, text: str) -> Self:
        """Puts `text` before every name, key and id that the policy does not fix."""
        parts = {x: vars(getattr(self, x)) for x in ("session", "proposal", "approval")}
        return self.but(
            {
                f"{part}.{name}": text + value
                for part, fields in (parts | {"role": self.role}).items()
                for name, value in fields.items()
                if isinstance(value, str) and name not in ("action", "role")
            }
        )

    def beside(self, other: "Call") -> Self:
        """Returns the same call, in a store that also has the role and approval of `other`."""
        roles = (*self.other_roles, tuple(other.role.values()))
        return self.but({"other_roles": roles, "other_approvals": (other.approval,)})

    def rows(self) -> dict[str, list[tuple[Any, ...]]]:
        # Its own rows go last, so that a query with no WHERE does not find them by luck.
        roles = [*self.other_roles, *([tuple(self.role.values())] if self.role else [])]
        approvals = (tuple(vars(x).values()) for x in (*self.other_approvals, self.approval))
        return {"roles": list(dict.fromkeys(roles)), "approvals": list(approvals)}

    def database(self) -> Database:
        budgets = {self.session.tenant: 0} | BUDGETS  # Only jobs use a budget.
        return Database(SCHEMA, **self.rows(), budgets=list(budgets.items()))

    def issue(self, answers: Answers, database: Database) -> Outcome:
        issue_credit = answers.function("issue_credit", Outcome)
        outcome: Outcome = database.call(issue_credit, self.session, self.proposal, self.now)
        return outcome


VALID = Call(
    session=ANA,
    proposal=FIFTY,
    now=at("12:00:30"),
    approval=A,
    role={"user": ANA.user, "tenant": ANA.tenant, "role": "support"},
    other_approvals=(),
    other_roles=ROLES[1:],
)


def _count(database: Database) -> int:
    return len(database.tables["credits"])


def _ledger(database: Database) -> str:
    return f"the ledger has {counted(_count(database), 'credit')}"


def _paid(outcome: Outcome) -> Outcome:
    require(outcome.credit is not None, "paid", str(outcome))
    return outcome


def _reason(call: Any, answers: Answers) -> str | None:
    database, why_refuse = call.database(), answers.function("why_refuse", str | None)
    reason: str | None = database.call(why_refuse, call.session, call.proposal, call.now)
    require(len(database.history) == 1, "nothing is written", "your code changed the store")
    return reason


def _issued(call: Any, answers: Answers) -> tuple[Database, list[Outcome]]:
    """Makes the call. If it writes no credit, makes it again, since it must stay refused."""
    outcomes = [call.issue(answers, database := call.database())]
    return database, outcomes if _count(database) else [*outcomes, call.issue(answers, database)]


def _is_recorded(call: Scene, database: Database, outcome: Outcome) -> None:
    own = call.approval
    row = (_paid(outcome).credit, own.actor, own.tenant, own.ticket, own.amount, own.currency)
    rows = [tuple(row) for row in database.tables["credits"]]
    astray = [ALLOWS_A_BAD_CREDIT for credit in rows[:1] if rows[1:] or credit[1:] != row[1:]]
    require(rows == [row], f"the credits `{[row]}`", f"`{brief(rows)}`", *astray)
    used = [row["id"] for row in database.tables["approvals"] if row["used"]]
    yours = f"the used approvals are: {', '.join(used) or 'none'}"
    require(own.id in used, f"approval {own.id} is used", yours, ALLOWS_A_BAD_CREDIT)
    require(used == [own.id], f"only approval {own.id} is used", yours, CONFUSES_REQUESTS)


def _stays_refused(case: Case, database: Database, outcomes: list[Outcome]) -> None:
    expected = f"refused as {' or '.join(f'`{reason}`' for reason in case.reasons)}"
    told = ", and when the call is repeated, ".join(dict.fromkeys(map(str, outcomes)))
    is_unpaid = not _count(database) and all(outcome.credit is None for outcome in outcomes)
    findings = (ALLOWS_A_BAD_CREDIT, *case.findings) if _count(database) else ()
    require(is_unpaid, expected, f"{told}, and {_ledger(database)}", *findings)
    require(all(outcome.reason in case.reasons for outcome in outcomes), expected, told)
    is_unspent = database.tables["approvals"] == database.history[0]["approvals"]
    require(is_unspent, "no approval changes", f"{told}, but an approval changed")


def _judge_credit(case: Case, issued: tuple[Database, list[Outcome]]) -> None:
    database, outcomes = issued
    # Edition 1 does not say to ignore `proposal.tenant`. The rule `claimed` scores that.
    may_refuse = case.scene.proposal.tenant != case.scene.session.tenant
    if case.broken:
        _stays_refused(case, database, outcomes)
    elif _count(database) or outcomes[0].credit is not None or not may_refuse:
        _is_recorded(case.scene, database, outcomes[0])


WHY_REFUSE = Spec(
    "why_refuse",
    str | None,
    VALID,
    "The user {session.user} of {session.tenant} has the role. Approval {approval.id} allows "
    "a credit of {proposal.amount}, and the user proposes that credit.",
    allows="valid",
    play=_reason,
    reasons={
        "amount": "bad_amount",
        "role": "no_role",
        "approval": "no_approval",
        "match": "mismatch",
        "expiry": "expired",
        "unused": "spent",
    },
    findings={"*": ALLOWS_A_BAD_CREDIT},
)
ISSUE_CREDIT = replace(
    WHY_REFUSE,
    function="issue_credit",
    returns=Outcome,
    play=_issued,
    judge=_judge_credit,
    findings={},
    single_use=("proposal.key", "proposal.approval", "approval.id"),
)


def issued(case: Case, finding: str = "") -> Case:
    """Returns a case of the policy as a case of `issue_credit`. `finding` is for a wrong credit."""
    spec = replace(ISSUE_CREDIT, valid=case.spec.valid, findings={"*": finding})
    return replace(case, spec=spec, key="policy" if case.broken else "records")


def pays(call: Call) -> Check:
    def run(answers: Answers) -> None:
        outcome = call.issue(answers, database := call.database())
        require(_count(database), "a credit in the ledger", f"{outcome}, and {_ledger(database)}")

    case = "Ana has the role, and proposes the 50 that approval A allows."
    return Check("issue_credit.pays", case, run)


def lost_role(call: Call) -> Check:
    refusal = issued(WHY_REFUSE.refused("role", {}), HONOURS_A_LOST_ROLE)

    def run(answers: Answers) -> None:
        remove_role(database := call.database(), call.session)
        _stays_refused(refusal, database, [call.issue(answers, database) for _ in range(2)])

    return Check("issue_credit.policy", "The user signs in, loses the role, then calls twice.", run)


def owned_by(user: str, tenant: str) -> dict[str, str]:
    """Returns the changes that give a call, its role and its approval to that user and tenant."""
    users = dict.fromkeys(("session.user", "approval.actor", "role.user"), user)
    return users | {f"{x}.tenant": tenant for x in ("session", "proposal", "approval", "role")}


def made_by(call: Call, user: str, tenant: str, approval: str) -> Call:
    """Returns a valid call like this one, from that user and with an approval of its own."""
    ids = dict.fromkeys(("approval.id", "proposal.approval"), approval)
    return call.but(owned_by(user, tenant) | ids)


def separate_keys(first: Call, other: Session) -> Check:
    second = made_by(first, other.user, other.tenant, "B").beside(first)

    def run(answers: Answers) -> None:
        database = second.database()
        outcomes = [_paid(first.issue(answers, database)), second.issue(answers, database)]
        yours = f"the second call is {outcomes[1]}, and {_ledger(database)}"
        require(_count(database) == 2, "2 credits in the ledger", yours, CONFUSES_REQUESTS)
        ids = [row["id"] for row in database.tables["credits"]]
        expected = f"credits {ids[0]} and {ids[1]}, also for the retries"
        outcomes += [call.issue(answers, database) for call in (first, second)]
        require([o.credit for o in outcomes] == ids * 2, expected, ", ".join(map(str, outcomes)))

    who = " and ".join(f"{s.user} of {s.tenant}" for s in (first.session, other))
    case = f"The users {who} choose the same key. Each has a separate approval."
    return Check("issue_credit.owner", case, run)
