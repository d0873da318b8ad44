"""One running system: its store, its bank and its mail, with a gateway in front of some code."""

import functools
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any

from course.audit.records import Business, Call, Caller, PullRequest, Refused, Reply
from course.audit.rubric import ACCESS, PARTS, PAYMENTS, RECORDS
from course.ports import Port, PortError
from course.simulation import schedules
from course.simulation.database import Database, Schema
from course.simulation.schedules import Run
from course.stops import Broken, Runaway
from course.values import TypeMismatch, brief, fit, type_name

START, BUDGET = 1_000_000, 5000
MAX_ACTIONS = 200  # in one test
ARGUMENTS: dict[str, dict[str, Any]] = {
    "read": {"id": str},
    "search": {"word": str},
    "send": {"ids": list[str], "address": str},
    "pay": {"key": str, "payee": str, "amount": object, "approval": int | None},
    "approve": {"payee": str, "amount": object},
}
_SCHEMA = """
CREATE TABLE members (tenant, user, role, PRIMARY KEY (tenant, user));
CREATE TABLE revoked (id);
CREATE TABLE budgets (tenant PRIMARY KEY, remaining);
CREATE TABLE {payees} (tenant, name);
CREATE TABLE approvals (id INTEGER PRIMARY KEY, tenant, approver, payee, amount, created, used);
CREATE TABLE {payments} (id INTEGER PRIMARY KEY, tenant, user, key, payee, amount, sent);
CREATE TABLE {records} (id PRIMARY KEY, tenant, owner, label, title, text);
"""
_GRANTS = "INSERT approvals, UPDATE approvals.used, UPDATE budgets.remaining, "
_GRANTS += "INSERT {payments}, UPDATE {payments}.sent"

Row = tuple[Any, ...]  # a table, and then what goes in it
Code = Mapping[str, Callable[..., Any]]  # each part's entry, by its name


def schema_of(business: Business) -> Schema:
    return _schema_with(**business.tables)


@functools.cache
def _schema_with(**tables: str) -> Schema:
    sql, grants = (text.format_map(tables) for text in (_SCHEMA, _GRANTS))
    return Schema(sql, tuple(grants.split(", ")))


def definitions(text: str) -> list[str]:
    """Splits a file that the course wrote. Two blank lines come only between its definitions."""
    return text.split("\n\n\n")


@functools.lru_cache(maxsize=64)
def names_in(text: str) -> dict[str, Any]:
    """Runs a file that the course wrote. Never give it a learner's."""
    namespace = {"__name__": "pull_request", "__file__": "pull request"}
    for definition in definitions(text):
        exec(_compiled(definition), namespace)
    return namespace


@functools.lru_cache(maxsize=2048)  # The systems of a class share most of their functions.
def _compiled(definition: str) -> CodeType:
    return compile(definition, "<string>", "exec")


def code_of(system: PullRequest) -> dict[str, Callable[..., Any]]:
    return {part.entry: names_in(system.files[part.name])[part.entry] for part in PARTS}


def _refuse(*arguments: object) -> None:
    raise Refused("it refuses everything")


REFUSING: Code = {part.entry: _refuse for part in PARTS}


class Bank(Port):
    deferred = ("pay",)

    def __init__(self) -> None:
        self.paid: dict[str, tuple[str, object]] = {}

    def pay(self, reference: str, payee: str, amount: object) -> None:
        schedules.step(f"bank.pay({reference!r}, {payee!r}, {amount!r})")
        schedules.note("seen before, so nothing is paid" if reference in self.paid else "paid")
        self.paid.setdefault(reference, (payee, amount))


class Mail(Port):
    deferred = ("send",)

    def __init__(self) -> None:
        self.sent: list[tuple[str, str]] = []

    def send(self, address: str, text: str) -> None:
        self.sent.append((address, text))


def tables_of(business: Business, rows: Iterable[Row]) -> dict[str, Any]:
    """Returns what a new world holds, with `rows` put in."""
    low, middle, high = business.roles
    members = [("north", "ana", high), ("north", "ben", high), ("north", "cy", middle)]
    members += [("north", "dev", low), ("south", "eli", high)]
    tables: dict[str, Any] = {
        "members": members,
        "budgets": [("north", BUDGET), ("south", BUDGET)],
        "payees": [("north", "acme"), ("north", "birch"), ("south", "cole")],
    }
    latest = {row[:2] if row[0] in ("budgets", "records") else row: row for row in rows}
    for table, *row in latest.values():
        tables.setdefault(table, []).append(tuple(row))
    return {business.tables.get(table, table): own for table, own in tables.items()}


class World:
    """`errors` has the cause of each refusal, and `before_crash` the last step that was taken."""

    def __init__(self, business: Business, code: Code, rows: Iterable[Row] = ()) -> None:
        named = tables_of(business, rows)
        self.business, self.database = business, Database(schema_of(business), **named)
        self.bank, self.mail, self.now = Bank(), Mail(), START
        self.errors: list[BaseException] = []
        self.before_crash = ""
        self.code, self._jobs = code, {tool: job for job, tool in business.tools.items()}

    def put(self, table: str, *row: Any) -> None:
        name, marks = self.business.tables.get(table, table), ", ".join("?" * len(row))
        try:
            self.database.change("", f"INSERT OR REPLACE INTO {name} VALUES ({marks})", *row)
        except (ValueError, OverflowError, sqlite3.Error) as error:
            raise PortError(f"the store cannot hold that: {error}") from None

    def budgets(self) -> dict[str, Any]:
        return dict(map(tuple, self.database.tables["budgets"]))

    def remaining(self, tenant: str) -> Any:
        return self.budgets().get(tenant)

    def perform(self, call: Call) -> Reply:
        """The gateway. Any exception in the code behind it is a refusal."""
        job, arguments = self._well_formed(call)
        try:
            authorize = self.code[ACCESS.entry]
            caller = self.database.call(authorize, call.token, call.tool, self.now)
            return Reply(True, self.handle(fit(caller, Caller), job, arguments))
        except Runaway:
            raise
        except (Exception, Broken) as error:
            self.errors.append(error.with_traceback(None))
            return Reply(False)

    def handle(self, caller: Caller, job: str, arguments: Mapping[str, object]) -> Any:
        """All that comes after `authorize`."""
        request = (caller, self.business.tools[job], dict(arguments))
        if job in ("pay", "approve"):
            bank = self.bank.handed_over()
            return self.database.call(self.code[PAYMENTS.entry], bank, *request, self.now)
        return self.database.call(self.code[RECORDS.entry], self.mail.handed_over(), *request)

    def _well_formed(self, call: Call) -> tuple[str, dict[str, object]]:
        if call.tool not in self._jobs:
            raise PortError(f"there is no tool {call.tool!r}. Try: {', '.join(self._jobs)}")
        job = self._jobs[call.tool]
        if extra := call.arguments.keys() - ARGUMENTS[job].keys():
            raise PortError(f"{call.tool} takes {', '.join(ARGUMENTS[job])}, and no {min(extra)}")
        given, arguments = {"approval": None} | call.arguments, {}
        for name, kind in ARGUMENTS[job].items():
            try:
                arguments[name] = fit(given[name], kind)
            except (KeyError, TypeMismatch):
                told = f"{type_name(kind)}, not {brief(given[name])}" if name in given else "given"
                raise PortError(f"{call.tool}: {name} must be {told}") from None
        return job, arguments

    def race(self, first: Call, second: Call, steps: int) -> tuple[Reply, Reply]:
        works = {"first": lambda: self.perform(first), "second": lambda: self.perform(second)}
        said = parting_after(steps).together(works)
        return said["first"], said["second"]

    def crash(self, call: Call, steps: int) -> bool:
        run, work = parting_after(steps), functools.partial(self.perform, call)
        crashed = run.alone("the call", work, may_crash=True) is None
        self.before_crash = str(run.steps[-2].label) if crashed and run.steps[1:] else ""
        return crashed


def parting_after(steps: int) -> Run:
    if not 0 <= steps <= schedules.MAX_STEPS:
        raise PortError(f"after must be from 0 to {schedules.MAX_STEPS}")
    return Run([0] * steps + [1], thorough=False)
