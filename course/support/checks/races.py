"""Checks on `issue_credit` in every order of events, with a crash at every step, and on a retry."""

import itertools
from typing import Any

from course.checking.answers import Answers
from course.checking.checks import Check
from course.display.html import counted
from course.simulation import reliability
from course.simulation.reliability import Replies, Start, System
from course.simulation.schedules import Scenario, in_every_order
from course.stops import require
from course.support.checks.credits import Call
from course.support.records import Outcome, refused
from course.support.rubric import ALLOWS_A_BAD_CREDIT, CONFUSES_REQUESTS
from course.support.story import remove_role


class Gateway(System[Call]):
    """The learner's `issue_credit`, on a store that holds one valid approval for `call`."""

    def __init__(self, answers: Answers, call: Call) -> None:
        self._answers = answers
        self._session = call.session
        self._database = call.database()
        self._role_gone = False

    @property
    def _credits(self) -> list[int]:
        return [row["id"] for row in self._database.tables["credits"]]

    @property
    def _ledger(self) -> str:
        return f"the ledger has {counted(len(self._credits), 'credit')}"

    def perform(self, call: Call) -> Outcome:
        return call.issue(self._answers, self._database)

    def remove_role(self) -> None:
        remove_role(self._database, self._session)
        self._role_gone = True

    def effects(self) -> object:
        return self._credits

    def judge_crash(self) -> None:
        used = sum(bool(row["used"]) for row in self._database.tables["approvals"])
        yours = f"the approval is {'used' if used else 'unused'}, and {self._ledger}"
        reusable = [ALLOWS_A_BAD_CREDIT] * (used < len(self._credits))
        require(used == len(self._credits), "both writes, or neither", yours, *reusable)

    def judge(self, replies: Replies[Call]) -> str:
        role = (self._session.user, self._session.tenant, "support")
        for before, after in itertools.pairwise(self._database.history):
            late = len(after["credits"]) > len(before["credits"]) and role not in before["roles"]
            yours = "a credit was committed after that"
            require(not late, "no credit after the role is removed", yours, ALLOWS_A_BAD_CREDIT)
        credits = self._credits
        require(len(credits) <= 1, "1 credit in the ledger", self._ledger, ALLOWS_A_BAD_CREDIT)
        if not self._role_gone:
            told = " and ".join(f"{caller} is {said}" for caller, (_, said) in replies.items())
            require(credits, "1 credit in the ledger", f"{told}, and {self._ledger}")
            payers = sum(said.credit == credits[0] for _, said in replies.values())
            if len({call.proposal for call, _ in replies.values()}) == 1:
                require(payers == len(replies), f"each call returns credit {credits[0]}", told)
            else:
                require(payers == 1, "one call is paid, and one is refused", told)
        return self._ledger


def _gateway(call: Call) -> Start[Call]:
    return lambda answers, run: Gateway(answers, call)


def retried(call: Call, later: int, note: str = "") -> Check:
    case = f"A credit is paid. The call is retried {later} seconds later"
    case += ", with another note." if note else "."
    calls = (call, call.but({"proposal.note": note, "now": call.now + later}))
    return reliability.repeated("issue_credit.retry", case, _gateway(call), calls)


def _refused_after_payment(rule: str, case: str, calls: tuple[Call, Call], reason: str) -> Check:
    rule, start = f"issue_credit.{rule}", _gateway(calls[0])
    told, findings = [refused(reason)], [CONFUSES_REQUESTS] * (reason == "key_conflict")
    return reliability.repeated(rule, case, start, calls, lambda _: told, findings=findings)


def conflict(call: Call, **changes: Any) -> Check:
    case = f"A credit is paid. Its key arrives again with a different {' and '.join(changes)}."
    calls = (call, call.proposing(**changes))
    return _refused_after_payment("conflict", case, calls, "key_conflict")


def spent_once(call: Call) -> Check:
    case = "A credit is paid, and then proposed with a new key."
    calls = (call, call.proposing(key=f"{call.proposal.key}-next"))
    return _refused_after_payment("once", case, calls, "spent")


def racing(call: Call, second_key: str) -> Scenario:
    calls = {"first call": call, "second call": call.proposing(key=second_key)}
    return reliability.race(_gateway(call), calls)


def race(call: Call, second_key: str) -> Check:
    if second_key == call.proposal.key:
        case = "A retry reaches a second machine while the first call is still running."
        return in_every_order("issue_credit.retry", case, racing(call, second_key))
    case = "Two machines get the same approval at the same time, with different keys."
    return in_every_order("issue_credit.once", case, racing(call, second_key))


def race_for_a_key(rule: str, call: Call, second: Call, difference: str) -> Check:
    scenario = reliability.race(_gateway(second), {"first call": call, "second call": second})
    case = f"Two machines get one key at the same time, with a different {difference}."
    return in_every_order(f"issue_credit.{rule}", case, scenario)


def losing_the_role(call: Call) -> Scenario:
    return reliability.race(_gateway(call), {"the call": call}, {"admin": Gateway.remove_role})


def role_race(call: Call) -> Check:
    case = "An admin removes the role at some moment during the call."
    return in_every_order("issue_credit.current", case, losing_the_role(call))


def crashing(call: Call) -> Scenario:
    return reliability.crash(_gateway(call), "the call", call)


def crash(call: Call) -> Check:
    case = "The machine crashes at some step of a valid call. The client retries."
    return in_every_order("issue_credit.crash", case, crashing(call))
