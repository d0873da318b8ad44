"""Checks on `reserve`, judged by the rows that it commits."""

import contextlib
import functools
from collections.abc import Callable, Sequence

from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec
from course.simulation import reliability
from course.simulation.database import Database
from course.simulation.reliability import Replies, System
from course.simulation.schedules import MAX_STEPS, Run, Scenario, in_every_order
from course.simulation.sql import MAX_BYTES
from course.stops import Raised, require
from course.support.rubric import OVERSPENDS
from course.support.story import new_database, total_reserved

NEIGHBOUR = {"a neighbour": 1000}


def _database(tenant: str, budget: int, others: dict[str, int] = NEIGHBOUR) -> Database:
    return new_database(budgets=others | {tenant: budget})


def _job(answers: Answers, database: Database, *args: object) -> Callable[[], bool]:
    return functools.partial(database.call, answers.function("reserve", bool), *args)


def _within(database: Database, tenant: str, budget: int) -> None:
    total = total_reserved(database, tenant)
    require(total <= budget, f"at most {budget} reserved", f"{total} is reserved", OVERSPENDS)


def _books_balance(database: Database, tenant: str, budget: int) -> None:
    for tables in database.history:
        left = dict(map(tuple, tables["budgets"]))
        total = sum(row["amount"] for row in tables["reservations"])
        yours = f"after a commit, {left[tenant]} remains and {total} is reserved"
        spare = left.pop(tenant) + total - budget
        require(not spare, f"they always add up to {budget}", yours, *[OVERSPENDS] * (spare > 0))
        require(left == NEIGHBOUR, "no other budget changes", "another tenant's budget changed")


def _reserved(scene: Scene, answers: Answers) -> tuple[bool, Database]:
    database = _database(scene.budget.tenant, scene.budget.remaining, scene.other_budgets)
    return _job(answers, database, scene.tenant, scene.job, scene.amount)(), database


def judge_reply(case: Case, said: bool) -> None:
    overspends = [OVERSPENDS] * bool(said and case.scene.amount)
    require(said != bool(case.broken), str(not case.broken), str(said), *overspends)


def _judge_books(case: Case, reserved: tuple[bool, Database]) -> None:
    (said, database), scene = reserved, case.scene
    if case.broken:
        _within(
            database, scene.tenant, scene.budget.remaining * (scene.tenant == scene.budget.tenant)
        )
        judge_reply(case, said)
        require(database.tables == database.history[0], "no change", "False, but rows changed")
        return
    judge_reply(case, said)
    rows = [tuple(row) for row in database.tables["reservations"]]
    wanted = [(scene.tenant, scene.job, scene.amount)]
    require(rows == wanted, f"the reservations `{wanted}`", f"`{rows[:3]}`")
    left = dict(map(tuple, database.tables["budgets"]))
    after = scene.other_budgets | {scene.tenant: scene.budget.remaining - scene.amount}
    for name in after:
        expected, yours = (f"{name!a} has {books[name]} left" for books in (after, left))
        require(left[name] == after[name], expected, yours, OVERSPENDS)


RESERVE = Spec(
    "reserve",
    bool,
    Scene(
        tenant="north",
        job="job 1",
        amount=70,
        budget=Scene(tenant="north", remaining=100),
        other_budgets=NEIGHBOUR,
    ),
    "The tenant {tenant} has a budget of {budget.remaining}, and a job asks for {amount}.",
    allows="fits",
    play=_reserved,
    judge=_judge_books,
)


def asked_again(tenant: str, budget: int) -> Check:
    def run(answers: Answers) -> None:
        job = _job(answers, database := _database(tenant, budget), tenant, "job 1", budget // 2)
        said = [job() for _ in range(3)]
        require(
            said == [True, True, False], "True, True, False", str(said), *[OVERSPENDS] * said[2]
        )
        _books_balance(database, tenant, budget)

    case = f"The budget is {budget}. One job asks for {budget // 2} three times."
    return Check("reserve.refuses", case, run)


def each_recorded(tenant: str) -> Check:
    (other,) = NEIGHBOUR
    calls = [(tenant, "j", 2), (other, "j", 2), (tenant, "k", 2), (tenant, "j", 3)]

    def run(answers: Answers) -> None:
        database = _database(tenant, 9)
        for call in calls:
            _job(answers, database, *call)()
        rows = [tuple(row) for row in database.tables["reservations"]]
        require(rows == calls, "one reservation for each call", f"`{rows[:5]}`")

    return Check("reserve.fits", f"These calls (tenant, job, amount) all fit: `{calls}`.", run)


def too_long(tenant: str, budget: int) -> Check:
    def run(answers: Answers) -> None:
        with contextlib.suppress(Raised):
            _job(answers, database := _database(tenant, budget), tenant, "j" * MAX_BYTES, 1)()
        _books_balance(database, tenant, budget)

    case = "A job's name is too long for the store, so the INSERT raises an error. You may raise."
    return Check("reserve.crash", case, run)


def overtaken(tenant: str) -> Check:
    def run(answers: Answers) -> None:
        database, turns, said = _database(tenant, 1000), Run(lockstep=True), list[bool]()

        def others() -> None:
            sql = "UPDATE budgets SET remaining = remaining - 1 WHERE tenant = ?"
            while not said and len(turns.steps) < MAX_STEPS * 0.9:
                database.change("takes 1", sql, tenant)

        job = _job(answers, database, tenant, "job 1", 5)
        turns.together({"job 1": lambda: said.append(job()), "other jobs": others})
        require(said[0], "True, because more than 900 remains", "False")

    case = "A job asks for 5 of 1,000. Other jobs take 1 whenever it is outside a transaction."
    return Check("reserve.race", case, run)


class Jobs(System[tuple[str, int]]):
    """The learner's `reserve`, on one budget. A call is a job and its amount, and `fit` succeed."""

    def __init__(self, answers: Answers, tenant: str, budget: int, fit: int = 1) -> None:
        self._answers, self._tenant, self._budget, self._fit = answers, tenant, budget, fit
        self._database = _database(tenant, budget)

    def perform(self, call: tuple[str, int]) -> bool:
        return _job(self._answers, self._database, self._tenant, *call)()

    def judge_crash(self) -> None:
        _books_balance(self._database, self._tenant, self._budget)

    def wants_retry(self, crashed: bool) -> bool:
        return False  # A job has no key, so asking again would be another reservation.

    def judge(self, replies: Replies[tuple[str, int]]) -> str:
        database, tenant, budget = self._database, self._tenant, self._budget
        _within(database, tenant, budget)
        if replies:
            told = sorted(job for (job, _), said in replies.values() if said)
            expected = f"{self._fit} of the jobs get True"
            require(len(told) == self._fit, expected, f"{len(told)} get True")
            booked = sorted(row["job"] for row in database.tables["reservations"])
            require(booked == told, f"reservations for {told}", f"reservations for {booked[:4]}")
        total, left = total_reserved(database, tenant), dict(map(tuple, database.tables["budgets"]))
        outcome = f"{total} is reserved, and {left[tenant]} remains"
        spare = [OVERSPENDS] * (left[tenant] > budget - total)
        require(left[tenant] == budget - total, f"{budget - total} remains", outcome, *spare)
        return outcome


def racing(tenant: str, budget: int, amounts: Sequence[int], fit: int) -> Scenario:
    """A scenario in which exactly `fit` of the jobs should succeed."""
    calls = {f"job {n}": (f"job {n}", amount) for n, amount in enumerate(amounts, start=1)}
    return reliability.race(lambda answers, run: Jobs(answers, tenant, budget, fit), calls)


def race(tenant: str, budget: int, amounts: Sequence[int], fit: int) -> Check:
    scenario = racing(tenant, budget, amounts, fit)
    asks = " and ".join(map(str, amounts))
    case = f"{tenant.title()} has {budget}. Jobs ask for {asks} at the same time."
    return in_every_order("reserve.race", case, scenario)


def crashing(tenant: str, budget: int, amount: int) -> Scenario:
    call = ("job 1", amount)
    return reliability.crash(lambda answers, run: Jobs(answers, tenant, budget), "job 1", call)


def crash(tenant: str, budget: int, amount: int) -> Check:
    scenario = crashing(tenant, budget, amount)
    case = f"{tenant.title()} has {budget}. A job asks for {amount}, and its machine may crash."
    return in_every_order("reserve.crash", case, scenario)
