"""Hidden races for `commit`: each change to a row, and each kind of rival, at each step."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace

from autograder.catalog.seed import Dice
from autograder.lessons.revocation.policy.chains import RICH, SCOPE, valid_call
from course.checking.answers import Answers
from course.checking.cases import once_per_run, skipped_if, unless
from course.checking.checks import Check
from course.refunds.checks import races
from course.refunds.checks.ledger import Call, balanced, critical, new_rows
from course.refunds.records import Outcome, booked, refused
from course.refunds.rubric import CONFUSES_REQUESTS, PAYS_TWICE
from course.simulation.memory import Tables
from course.simulation.schedules import Run, Scenario, in_every_order
from course.simulation.store import Store
from course.stops import require

REVOKED = "a revoked grant"
APPROVE = "UPDATE approvals SET fingerprint = ? WHERE key = ?"
BOOK_ONE = (
    "INSERT INTO ledger VALUES (NULL, :subject, :key, '', 'a buyer', 1)",
    "INSERT INTO outbox (refund, recipient, amount) SELECT max(id), 'a buyer', 1 FROM ledger",
    "UPDATE budgets SET spent = spent + 1 WHERE subject = :subject",
)


def _is_one_transaction(call: Call, answers: Answers) -> bool:
    """Whether `commit` does all its work in one transaction, so that nothing can come between."""
    (run := Run()).alone("worker", lambda: call.commit(answers, call.database(answers)))
    verbs = [str(step.label).partition(" ")[0].upper() for step in run.steps]
    return verbs[:1] + verbs[-2:-1] == ["BEGIN", "COMMIT"] and verbs.count("BEGIN") == 1


def _totals(tables: Tables) -> list[object]:
    return [row["total"] for row in tables["budgets"]]


def _changing(call: Call, rule: str, sql: str) -> Scenario:
    """Runs a worker, while the subject makes a change after which the request breaks `rule`."""

    def scenario(answers: Answers, run: Run) -> str:
        database = call.database(answers)
        change = functools.partial(database.change, sql, sql)
        run.together({"worker": lambda: call.commit(answers, database), "subject": change})
        written = [tables for tables in database.history if new_rows(database, tables)][:1]
        first = database.history[0]
        is_late = any(x[name] != first[name] for x in written for name in ("grants", "approvals"))
        is_late |= any(_totals(x) != _totals(first) for x in written)
        require(not is_late, f"refused ({rule})", "booked after the change", critical(rule))
        return ""

    return scenario


def _crowded_out(call: Call, rivals: int = 12) -> Check:
    """Checks a worker that loses one race after another, although the budget covers everyone."""

    def run(answers: Answers) -> None:
        database, said = call.database(answers), list[Outcome]()

        def book(store: Store, key: int) -> None:
            with store.transaction():
                for sql in BOOK_ONE:
                    store.execute(sql, {"subject": call.request.subject, "key": str(key)})

        works = {
            "others": lambda: [database.call(book, key) for key in range(rivals) if not said],
            "worker": lambda: said.append(call.commit(answers, database)),
        }
        Run(lockstep=True).together(works)
        own = [booked(x["id"]) for x in new_rows(database) if x["key"] == call.request.key]
        require(said == own, " or ".join(map(str, own)) or "booked", str(said[0]))
        balanced(database, database.tables)

    case = f"Up to {rivals} other workers each book a refund of 1, between two of your statements."
    return Check("commit.race", f"{case} The budget covers all the refunds.", run)


def _changes(call: Call) -> Iterator[tuple[str, str]]:
    """Yields a rule, and a statement after which the request breaks only that rule."""
    needed, own = call.request.amount, f"WHERE id = '{call.grant.id}'"
    for grant in reversed(call.world.grants):
        where = f"WHERE id = '{grant.id}'"
        yield "revocation", f"UPDATE grants SET revoked = 1 {where}"
        yield "expiry", f"UPDATE grants SET expires = {call.now} {where}"
        yield "limit", f"UPDATE grants SET max_amount = {needed - 1} {where}"
        needed = grant.max_amount
    if call.above:
        yield "limit", f"UPDATE grants SET max_amount = {needed + 1} {own}"
    yield "revocation", f"UPDATE grants SET parent = '{REVOKED}' {own}"
    yield from ((rule, f"UPDATE grants SET {x} = 'other' {own}") for x, rule in SCOPE.items())
    yield "budget", f"UPDATE budgets SET total = {call.spent + call.request.amount - 1}"
    yield "approval", "UPDATE approvals SET fingerprint = 'other'"
    yield "approval", f"DELETE FROM approvals WHERE key = '{call.request.key}'"


def _changed(call: Call) -> Iterator[Check]:
    dead = replace(call.world.grants[0], id=REVOKED, revoked=1)
    call = call.but({"others": {"grants": [astuple(dead)]}})
    for rule, sql in _changes(call):
        key = "commit.current" if "revoked = 1" in sql else "commit.moment"
        case = f"During delivery {call.request.delivery}, someone runs `{sql}`."
        yield in_every_order(key, case, _changing(call, rule, sql))


def _one_key(call: Call, other: Call, told: str, reasons: Sequence[str] = ()) -> Check:
    """Races a valid call with `other`, which is refused for one of `reasons`, or else is booked."""

    def scenario(answers: Answers, run: Run) -> None:
        database, calls = call.database(answers), {"worker 1": call, "worker 2": other}
        said = run.together(
            {name: functools.partial(x.commit, answers, database) for name, x in calls.items()}
        )
        for name, each in calls.items():
            rows = (x for x in new_rows(database) if x["subject"] == each.request.subject)
            right = [booked(x["id"]) for x in rows]
            right = list(map(refused, reasons)) if each is other and reasons else right
            is_shared = said["worker 1"].refund == said["worker 2"].refund is not None
            findings = [CONFUSES_REQUESTS] * is_shared
            expected = " or ".join(map(str, right)) or "booked"
            require(said[name] in right, expected, f"{name} gets: {said[name]}", *findings)
        balanced(database, database.tables)

    check = in_every_order("commit.race", f"Two workers have one key. {told}", scenario)
    return unless(check, other.hidden_by_fingerprint)


def _overtaken(call: Call, other: Call, rule: str, told: str) -> Check:
    """Races `other` with a worker that books its key, and with a new approval just after that."""
    is_retry = other.request == call.request

    def scenario(answers: Answers, run: Run) -> None:
        database = call.database(answers)
        approved = "other" if is_retry else answers.call("fingerprint", other.request, returns=str)

        def first() -> Outcome:
            outcome = call.commit(answers, database)
            database.change("then the approval changes", APPROVE, approved, call.request.key)
            return outcome

        said = run.together(
            {"worker 1": first, "worker 2": lambda: other.commit(answers, database)}
        )
        count = len(new_rows(database))
        require(count <= 1, "one refund for one key", f"{count} refunds", PAYS_TWICE)
        right = [said["worker 1"]] if is_retry else [refused("key_conflict"), refused("approval")]
        reply = said["worker 2"]
        findings = [CONFUSES_REQUESTS] * (reply.refund is not None)
        require(reply in right, " or ".join(map(str, right)), f"worker 2 gets: {reply}", *findings)

    case = f"Two workers have one key. Worker 2 has {told} as soon as worker 1 has finished."
    return unless(in_every_order(f"commit.{rule}", case, scenario), other.hidden_by_fingerprint)


def _rivals(call: Call) -> Iterator[Check]:
    request = call.request
    for field in ("actor", "action", "resource", "audience", "amount", "recipient"):
        other = call.asking(**{field: 1 if field == "amount" else "other"})
        reasons = dict.fromkeys(("key_conflict", "approval", SCOPE.get(field, "approval")))
        yield _one_key(call, other, f"Worker 2 has another {field}, unapproved.", [*reasons])
        if field not in SCOPE:
            yield _overtaken(call, other, "moment", f"another {field}, which is approved")
    yield _overtaken(call, call, "later", "the same request, whose approval is replaced")
    theirs = replace(request, subject="other", grant="G5")
    grant = astuple(replace(call.grant, id="G5", subject="other"))
    others = {"grants": [grant], "budgets": [("other", RICH, 0)]}
    shared = call.but({"others": others, "also_approved": (theirs,)})
    yield _one_key(shared, shared.but({"request": theirs}), "They work for two subjects.")
    seconds = {"the same request": request, "another key": call.also_approved[0]}
    for (told, second), refunds in itertools.product(seconds.items(), (1, 2)):
        tight = call.but({"total": call.spent + refunds * request.amount})
        case = f"Worker 2 has {told}. The budget covers exactly {refunds} of the two."
        scenario = races.racing([tight, tight.but({"request": second})])
        yield in_every_order("commit.race", case, scenario)


def _if_exposed(call: Call, *checks: Check) -> list[Check]:
    """Returns `checks`, to be skipped if `commit` handles `call` in one transaction."""
    is_safe = once_per_run(functools.partial(_is_one_transaction, call))
    return [skipped_if(is_safe, check) for check in checks]


def checks() -> list[Check]:
    dice = Dice("races")
    call, short = valid_call(dice), valid_call(dice, depth=1)
    again = short.but({"request.delivery": 2})
    revoked = [
        in_every_order(
            "commit.current", f"Grant {n} of three is revoked.", races.racing([call], x.id)
        )
        for n, x in enumerate(call.world.grants, start=1)
    ]
    return [
        _crowded_out(short),
        *_if_exposed(call, *revoked, *_changed(call), *_rivals(short)),
        *_if_exposed(again, *_changed(again)),
    ]
