"""Runs a learner's SQL on real SQLite, within grants and limits."""

import functools
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from course.simulation.store import Rows
from course.values import brief

MAX_BYTES = 10_000  # in a statement, or in a row
MAX_ROWS = 2000  # more than any case has, so that an answer may read a whole table
MAX_PAGES = 256
MAX_INSTRUCTIONS = 200_000
_TICK = 1000

# For the rubric of any lesson with a store: a rule, a critical failure, and when that is seen.
SQL_RULE = "Prevent SQL injection. A quote in any name, key or id must be treated as ordinary text"
SPLICES_SQL = "Open to SQL injection"
WHEN_SPLICED = "Text that somebody else chose becomes part of one of your SQL statements"

_ALWAYS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
    sqlite3.SQLITE_TRANSACTION,
    sqlite3.SQLITE_SAVEPOINT,
}
_WRITES = {
    sqlite3.SQLITE_INSERT: "INSERT",
    sqlite3.SQLITE_UPDATE: "UPDATE",
    sqlite3.SQLITE_DELETE: "DELETE",
}


@dataclass(frozen=True)
class Schema:
    """A store's tables, and the writes that a learner may make, such as "INSERT credits".

    >>> Schema("CREATE TABLE notes (text)", grants=("INSERT notes",)).lets_write("notes")
    True
    """

    sql: str
    grants: tuple[str, ...]

    def lets_write(self, table: str) -> bool:
        return any(grant.split()[1].partition(".")[0] == table for grant in self.grants)


class Limited:
    """One connection, for one caller at a time."""

    def __init__(self, sqlite: sqlite3.Connection, schema: Schema) -> None:
        self.sqlite = sqlite
        self._guard = _Guard(schema.grants)
        self._lastrowid: int | None = 0
        self._writes: list[str] = []
        self._has_triggers = "TRIGGER" in schema.sql.upper()
        sqlite.execute(f"PRAGMA max_page_count = {MAX_PAGES}")
        sqlite.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)
        sqlite.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, MAX_BYTES)
        sqlite.set_authorizer(self._guard.authorize)
        sqlite.set_progress_handler(self._guard.tick, _TICK)

    def execute(self, sql: str, parameters: Any) -> Rows:
        if type(parameters) not in (tuple, list, dict):
            raise sqlite3.ProgrammingError(
                f"pass the values for ? in a tuple, such as (x,). You passed {brief(parameters)}"
            )
        if sql in ("COMMIT", "ROLLBACK") and not self.sqlite.in_transaction:
            return Rows((), (), -1, None)  # The block had already ended its transaction.
        self._guard.reset()
        changes = self.sqlite.total_changes
        try:
            cursor = self.sqlite.execute(sql, parameters)
            cells = cursor.fetchmany(MAX_ROWS + 1)
            cursor.close()
        except (ValueError, OverflowError) as error:
            raise sqlite3.DataError(str(error)) from None
        except sqlite3.Error as error:
            raise type(error)(self._guard.objection or str(error)) from None
        finally:
            if self.sqlite.total_changes != changes:
                self._writes.append(sql)
        if len(cells) > MAX_ROWS:
            raise sqlite3.DataError(f"a statement may return at most {MAX_ROWS:,} rows")
        if cursor.rowcount and _may_insert(sql):
            self._lastrowid = cursor.lastrowid
        rows = object.__new__(Rows)  # As `unchecked` does, but faster. This is the busiest line.
        vars(rows).update(
            columns=tuple([column[0] for column in cursor.description or ()]),
            cells=tuple(cells),
            rowcount=cursor.rowcount,
            lastrowid=self._lastrowid,
        )
        return rows

    def written(self, tables: Sequence[str]) -> Sequence[str]:
        """Returns those of `tables` that may have changed since this was last asked."""
        if not self._writes:
            return ()
        text, self._writes = " ".join([*self._writes, "sqlite_sequence"]).lower(), []
        return [table for table in tables if table.lower() in text or self._has_triggers]

    def reset(self) -> None:
        """Clears the connection's state, so that the next caller sees none of it."""
        self._guard.reset()
        self.sqlite.rollback()
        self._lastrowid = 0


@functools.lru_cache(maxsize=256)
def _may_insert(sql: str) -> bool:
    return any(verb in sql.upper() for verb in ("INSERT", "REPLACE"))


class _Guard:
    """Holds SQLite's callbacks, and the reason for a refusal, which SQLite's error leaves out."""

    def __init__(self, grants: tuple[str, ...]) -> None:
        self._grants = grants
        self.reset()

    def reset(self) -> None:
        self.objection = ""
        self._instructions = 0

    def authorize(self, action: int, table: str | None, column: str | None, *_: object) -> int:
        if action in _ALWAYS:
            return sqlite3.SQLITE_OK
        write = f"{_WRITES.get(action)} {table}"
        if write in self._grants or f"{write}.{column}" in self._grants:
            return sqlite3.SQLITE_OK
        self.objection = f"you may read any table, but write only with {', '.join(self._grants)}"
        return sqlite3.SQLITE_DENY

    def tick(self) -> bool:
        self._instructions += _TICK
        if self._instructions > MAX_INSTRUCTIONS:
            self.objection = f"a statement may take at most {MAX_INSTRUCTIONS:,} SQLite steps"
        return bool(self.objection)
